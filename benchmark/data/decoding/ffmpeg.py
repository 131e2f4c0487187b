"""Decodes with FFmpeg, through PyAV."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain, islice
from pathlib import Path

import av
import numpy as np

from benchmark.data.decoding.demuxing import Demuxer, find_indexed_frame, open_demuxer
from benchmark.data.decoding.stream import AudioDecodeError, AudioStream, ByteRange, build_format_change_error

_PREROLL_SECONDS = 1  # a decoder's output depends on the preceding frames
_LENGTH_TOLERANCE_SECONDS = 0.25  # a declared length may include the encoder's delay and padding
_BLOCK_SAMPLES = 2**15


@contextmanager
def open_ffmpeg_stream(path: Path, byte_range: ByteRange) -> Iterator[AudioStream]:
    """Open the first audio stream in `byte_range` of the file at `path`."""
    with ExitStack() as stack:
        demuxer = stack.enter_context(open_demuxer(path, byte_range))
        frames = _decode_frames(demuxer)
        # The header of HE-AAC may state half of the true sample rate, so the format is taken from a frame.
        first_frame = next(frames, None)
        if first_frame is None:
            raise AudioDecodeError(path, "damaged, or not audio")
        rate_hz = first_frame.sample_rate
        sample_count = demuxer.get_declared_sample_count(rate_hz)

        def seek_frames(seconds: float) -> tuple[float, Iterator[av.AudioFrame]]:
            """Return a time before `seconds`, or 0, and the frames from that time on."""
            if seconds <= _PREROLL_SECONDS:
                return 0, chain([first_frame], frames)
            if demuxer.is_frame_sequence:
                frame_seconds, frame_range = find_indexed_frame(path, byte_range, seconds - _PREROLL_SECONDS)
                return frame_seconds, _decode_frames(stack.enter_context(open_demuxer(path, frame_range)))
            if result := _seek_by_timestamp(demuxer, seconds, origin_seconds=first_frame.time or 0):
                return result
            return 0, _decode_frames(stack.enter_context(open_demuxer(path, byte_range)))

        def read_blocks(start_sample: int) -> Iterator[np.ndarray]:
            start_seconds, remaining_frames = seek_frames(start_sample / rate_hz)
            position = round(start_seconds * rate_hz)
            for block in _convert_frames(path, remaining_frames, first_frame):
                yield block[max(0, start_sample - position) :]
                position += len(block)
            tolerance_samples = 0 if demuxer.is_flac else _LENGTH_TOLERANCE_SECONDS * rate_hz
            if sample_count and position < sample_count - tolerance_samples:
                raise AudioDecodeError(
                    path, f"truncated or damaged: its header declares {sample_count / rate_hz:.1f} s"
                )

        encoding = f"{demuxer.stream.codec_context.codec.canonical_name.upper()} {first_frame.format.name}"
        yield AudioStream(rate_hz=rate_hz, encoding=encoding, sample_count=sample_count, read_blocks=read_blocks)


def _seek_by_timestamp(
    demuxer: Demuxer, seconds: float, *, origin_seconds: float
) -> tuple[float, Iterator[av.AudioFrame]] | None:
    """Seek to a frame before `seconds`, counted from the first sample, whose timestamp is `origin_seconds`.

    Returns:
        That frame's time and the frames from it on, or None if decoding must start at the beginning.
    """
    preroll_seconds = _PREROLL_SECONDS
    while preroll_seconds < seconds:
        timestamp = int((origin_seconds + seconds - preroll_seconds) / demuxer.time_base)
        demuxer.container.seek(timestamp, stream=demuxer.stream)
        # After a seek, a decoder may trim its first frame.
        frames = islice(_decode_frames(demuxer), 1, None)
        frame = next(frames, None)
        if frame is not None and frame.time is not None and frame.time - origin_seconds <= seconds:
            return frame.time - origin_seconds, chain([frame], frames)
        preroll_seconds *= 2
    return None


def _decode_frames(demuxer: Demuxer) -> Iterator[av.AudioFrame]:
    """Yield the decoded frames. Invalid data is accepted only after the last frame of a frame sequence."""
    invalid_offset = None
    for packet in demuxer.read_packets():
        try:
            frames = demuxer.stream.decode(packet)
        except av.FFmpegError:
            if not demuxer.is_frame_sequence:
                raise
            # A packet without a position is the remainder of one that began in a tag.
            if invalid_offset is None:
                invalid_offset = packet.pos
            continue
        if frames and invalid_offset is not None:
            raise AudioDecodeError(demuxer.path, f"damaged at byte {demuxer.byte_range.start + invalid_offset:,}")
        yield from frames


def _convert_frames(path: Path, frames: Iterator[av.AudioFrame], first_frame: av.AudioFrame) -> Iterator[np.ndarray]:
    """Convert `frames` to float32 blocks `(sample, channel)`, checking that they have the format of `first_frame`."""
    channel_count = first_frame.layout.nb_channels
    converter = av.AudioResampler(format="flt", frame_size=_BLOCK_SAMPLES)
    for frame in chain(frames, [None]):
        if frame is not None:
            if (frame.sample_rate, frame.layout.nb_channels) != (first_frame.sample_rate, channel_count):
                raise build_format_change_error(path)
            frame.pts = None
        for block in converter.resample(frame):
            yield block.to_ndarray().reshape(-1, channel_count)
