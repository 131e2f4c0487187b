"""Decodes one clip: an audio file, or a segment of one.

A waveform is a float32 array of shape `(channel, sample)`, with one or two channels. Audio is processed in blocks, so
only the resampled clip is ever in memory.
"""

import hashlib
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soxr

from benchmark.data.decoding import AudioDecodeError, AudioStream, open_audio_stream
from benchmark.files import compute_file_sha256

__all__ = [
    "AUDIO_SUFFIXES",
    "DECODING_REVISION",
    "AudioDecodeError",
    "AudioInfo",
    "Segment",
    "compute_clip_sha256",
    "decode_audio",
    "open_clip_blocks",
    "probe_audio",
    "read_duration_seconds",
    "resample_blocks",
]

DECODING_REVISION = 2
"""Increment this whenever a file could decode to different samples. It invalidates the cache."""
AUDIO_SUFFIXES = frozenset(
    {".wav", ".wave", ".bwf", ".rf64", ".w64", ".aif", ".aiff", ".aifc", ".au", ".sph", ".caf", ".flac", ".wv"}
    | {".ogg", ".oga", ".opus", ".mp3", ".aac", ".m4a", ".mp4", ".3gp", ".amr", ".webm", ".weba", ".mka", ".wma"}
)
MAX_DURATION_SECONDS = 3600
MAX_AMPLITUDE = 2.0**31
SEGMENT_END_TOLERANCE_SECONDS = 0.1
"""How far a segment may extend past the end of its file, since annotation tools round times."""


@dataclass(frozen=True)
class Segment:
    """A time interval of an audio file. Both times are rounded to the nearest sample."""

    start_seconds: float
    end_seconds: float

    def __str__(self) -> str:
        return f"the segment from {self.start_seconds:.10g} to {self.end_seconds:.10g} s"


@dataclass(frozen=True)
class AudioInfo:
    """The properties of a readable clip.

    Attributes:
        sha256: The checksum of the file's bytes or, for a segment, of its sample rate, channel count and samples.
        samples_digest: The digest of the sample rate and the decoded samples, independent of the container.
        rate_hz: The native sample rate.
        channels: The channel count of the waveform: 1 or 2.
        samples: The sample count per channel.
        encoding: The format and the sample type, such as `WAV PCM_16`.
        silent: Whether every channel is constant.
    """

    sha256: str
    samples_digest: str
    rate_hz: int
    channels: int
    samples: int
    encoding: str
    silent: bool


def probe_audio(path: Path, segment: Segment | None = None) -> AudioInfo:
    """Decode the file at `path`, or only `segment` of it, and return the clip's properties.

    Raises:
        AudioDecodeError: If the file is missing, empty, damaged or truncated, the clip is too long or has non-finite
            samples, or `segment` is outside the file.
    """
    with open_audio_stream(path) as stream:
        digest = hashlib.sha256(b"%d " % stream.rate_hz)
        sample_count = 0
        is_silent = True
        for block in _read_clip_blocks(path, stream, segment):
            if not sample_count:
                first_samples = block[0]
            digest.update(block.data)
            sample_count += len(block)
            is_silent = is_silent and bool((block == first_samples).all())
    samples_digest = digest.hexdigest()[:32]
    digest.update(b" %d" % len(first_samples))
    return AudioInfo(
        sha256=digest.hexdigest() if segment else compute_file_sha256(path),
        samples_digest=samples_digest,
        rate_hz=stream.rate_hz,
        channels=len(first_samples),
        samples=sample_count,
        encoding=stream.encoding,
        silent=is_silent,
    )


def compute_clip_sha256(path: Path, segment: Segment | None) -> str:
    """Return the clip's `AudioInfo.sha256`, decoding it only if it is a segment."""
    return probe_audio(path, segment).sha256 if segment else compute_file_sha256(path)


def decode_audio(path: Path, rate_hz: int, segment: Segment | None = None) -> np.ndarray:
    """Decode the file at `path`, or only `segment` of it, and resample it to `rate_hz`.

    Returns:
        The waveform. More than two channels are averaged to one.

    Raises:
        AudioDecodeError: In the same cases as `probe_audio`.
    """
    with open_clip_blocks(path, segment) as (native_rate_hz, native_blocks):
        blocks = resample_blocks(native_blocks, native_rate_hz, rate_hz)
        # Each block is copied into channel-major order, so that the concatenation is contiguous.
        return np.concatenate([np.ascontiguousarray(block.T) for block in blocks], axis=1)


@contextmanager
def open_clip_blocks(path: Path, segment: Segment | None) -> Iterator[tuple[int, Iterator[np.ndarray]]]:
    """Yield a clip's native sample rate in Hz, and its consecutive blocks `(sample, channel)`.

    Raises:
        AudioDecodeError: In the same cases as `probe_audio`.
    """
    with open_audio_stream(path) as stream:
        yield stream.rate_hz, _read_clip_blocks(path, stream, segment)


def read_duration_seconds(path: Path) -> float | None:
    """Return the duration of the file at `path`, or None if it is unreadable. It is decoded only if it states none."""
    try:
        with open_audio_stream(path) as stream:
            return (stream.sample_count or sum(map(len, stream.read_blocks(0)))) / stream.rate_hz
    except AudioDecodeError:
        return None


def resample_blocks(blocks: Iterator[np.ndarray], native_rate_hz: int, rate_hz: int) -> Iterator[np.ndarray]:
    """Resample one or more consecutive `blocks`, `(sample, channel)`, from `native_rate_hz` to `rate_hz`."""
    if native_rate_hz == rate_hz:
        yield from blocks
        return
    block = next(blocks)
    resampler = soxr.ResampleStream(native_rate_hz, rate_hz, num_channels=block.shape[1])
    sample_count = len(block)
    yield resampler.resample_chunk(block)
    for block in blocks:
        sample_count += len(block)
        yield resampler.resample_chunk(block)
    # Without padding, a clip of a few samples could be resampled to none.
    padding_samples = max(0, math.ceil(native_rate_hz / rate_hz) - sample_count)
    yield resampler.resample_chunk(block[-1:].repeat(padding_samples, axis=0), last=True)


def _read_clip_blocks(path: Path, stream: AudioStream, segment: Segment | None) -> Iterator[np.ndarray]:
    """Yield the clip as one or more checked, non-empty blocks `(sample, channel)` with one or two channels."""
    if segment:
        blocks = _read_segment_blocks(path, stream, segment)
    else:
        _check_duration(path, (stream.sample_count or 0) / stream.rate_hz)
        blocks = stream.read_blocks(0)
    sample_count = 0
    for block in filter(len, blocks):
        sample_count += len(block)
        _check_duration(path, sample_count / stream.rate_hz)
        peak_amplitude = max(block.max(), -block.min())
        if np.isnan(peak_amplitude) or peak_amplitude > MAX_AMPLITUDE:
            raise AudioDecodeError(path, "contains NaN or infinite samples")
        yield block if block.shape[1] <= 2 else block.mean(axis=1, keepdims=True)
    if not sample_count:
        raise AudioDecodeError(path, f"{segment} contains no samples" if segment else "contains no samples")


def _read_segment_blocks(path: Path, stream: AudioStream, segment: Segment) -> Iterator[np.ndarray]:
    if not 0 <= segment.start_seconds < segment.end_seconds:
        raise AudioDecodeError(path, f"{segment} must start at 0 s or later, and before its end")
    if segment.end_seconds - segment.start_seconds > MAX_DURATION_SECONDS:
        raise AudioDecodeError(path, f"{segment} is longer than the limit of {MAX_DURATION_SECONDS // 60} minutes")
    start_sample = round(segment.start_seconds * stream.rate_hz)
    remaining_samples = round(segment.end_seconds * stream.rate_hz) - start_sample
    for block in stream.read_blocks(start_sample):
        yield block[:remaining_samples]
        remaining_samples -= len(block)
        if remaining_samples <= 0:
            return
    if remaining_samples > SEGMENT_END_TOLERANCE_SECONDS * stream.rate_hz:
        duration = f" at {stream.sample_count / stream.rate_hz:.2f} s" if stream.sample_count else ""
        raise AudioDecodeError(path, f"{segment} extends past the end of the file{duration}")


def _check_duration(path: Path, seconds: float) -> None:
    if seconds > MAX_DURATION_SECONDS:
        raise AudioDecodeError(
            path,
            f"longer than the limit of {MAX_DURATION_SECONDS // 60} minutes for a clip; "
            "list its segments in a table, with the columns segment_start and segment_end",
        )
