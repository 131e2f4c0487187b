"""Decodes with libsndfile."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import soundfile

from benchmark.data.decoding.stream import AudioDecodeError, AudioStream, ByteRange, FileView, build_format_change_error

_BLOCK_SAMPLES = 2**16
# libsndfile 1.2 seeks to a wrong sample within the last page of Ogg Vorbis, which has up to 255 packets of 4,096.
_VORBIS_LAST_PAGE_SAMPLES = 2**20


@contextmanager
def open_sndfile_stream(path: Path, byte_ranges: Sequence[ByteRange]) -> Iterator[AudioStream]:
    """Open the `byte_ranges` of the file at `path`, each of which is a complete audio file, as one stream."""
    with _open_range(path, byte_ranges[0]) as first_file:
        sample_counts = [first_file.frames]
        for byte_range in byte_ranges[1:]:
            with _open_range(path, byte_range) as file:
                if (file.samplerate, file.channels) != (first_file.samplerate, first_file.channels):
                    raise build_format_change_error(path)
                sample_counts.append(file.frames)

        def read_blocks(start_sample: int) -> Iterator[np.ndarray]:
            yield from _read_file_blocks(path, first_file, start_sample)
            for byte_range, previous_sample_count in zip(byte_ranges[1:], sample_counts, strict=False):
                start_sample = max(0, start_sample - previous_sample_count)
                with _open_range(path, byte_range) as file:
                    yield from _read_file_blocks(path, file, start_sample)

        yield AudioStream(
            rate_hz=first_file.samplerate,
            encoding=f"{first_file.format} {first_file.subtype}",
            sample_count=sum(sample_counts),
            read_blocks=read_blocks,
        )


@contextmanager
def _open_range(path: Path, byte_range: ByteRange) -> Iterator[soundfile.SoundFile]:
    # Given a path, libsndfile does not call back into Python, so threads decode in parallel. But soundfile cannot
    # encode every name, and takes the extension .raw to mean that the file has no header.
    is_plain_path = str(path).isascii() and path.suffix.lower() != ".raw"
    if is_plain_path and byte_range == ByteRange(0, path.stat().st_size):
        with soundfile.SoundFile(path) as file:
            yield file
    else:
        with FileView(path, byte_range) as view, soundfile.SoundFile(view) as file:
            yield file


def _read_file_blocks(path: Path, file: soundfile.SoundFile, start_sample: int) -> Iterator[np.ndarray]:
    if start_sample >= file.frames:
        return
    position = start_sample if file.seekable() else 0
    if file.subtype == "VORBIS":
        position = min(position, max(0, file.frames - _VORBIS_LAST_PAGE_SAMPLES))
    if position:
        file.seek(position)
    while position < file.frames:
        block = file.read(min(_BLOCK_SAMPLES, file.frames - position), dtype="float32", always_2d=True)
        if not len(block):
            raise AudioDecodeError(path, f"truncated or damaged at {position / file.samplerate:.1f} s")
        yield block[max(0, start_sample - position) :]
        position += len(block)
