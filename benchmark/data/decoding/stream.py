"""What both decoders share: the stream that they return, their error, and a view of part of a file."""

import io
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmark.errors import InputError


class AudioDecodeError(InputError):
    """The audio file at `path` cannot be used, for `reason`."""

    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(path, reason)
        self.path = path
        self.reason = reason

    def __str__(self) -> str:
        return f"{self.path}: {self.reason}"


@dataclass(frozen=True)
class AudioStream:
    """An open audio file.

    Attributes:
        rate_hz: The sample rate.
        encoding: The format and the sample type, such as `WAV PCM_16`.
        sample_count: The length per channel according to the container, or None if it states none.
        read_blocks: Takes a sample index, and yields float32 blocks `(sample, channel)` from there to the end of the
            audio. It may be called once.
    """

    rate_hz: int
    encoding: str
    sample_count: int | None
    read_blocks: Callable[[int], Iterator[np.ndarray]]


@dataclass(frozen=True)
class ByteRange:
    """The bytes `start:stop` of a file, in which `patch` replaces the bytes at the file offset `patch_offset`."""

    start: int
    stop: int
    patch_offset: int = 0
    patch: bytes = b""


class FileView(io.RawIOBase):
    """A read-only file object for a `ByteRange` of the file at `path`."""

    def __init__(self, path: Path, byte_range: ByteRange) -> None:
        self._range = byte_range
        self._file = path.open("rb")
        self._file.seek(byte_range.start)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        origins = {os.SEEK_SET: self._range.start, os.SEEK_CUR: self._file.tell(), os.SEEK_END: self._range.stop}
        position = min(max(origins[whence] + offset, self._range.start), self._range.stop)
        return self._file.seek(position) - self._range.start

    def readinto(self, buffer) -> int:  # type: ignore[no-untyped-def]
        position = self._file.tell()
        target = memoryview(buffer)[: self._range.stop - position]
        byte_count = self._file.readinto(target)
        for index, value in enumerate(self._range.patch, self._range.patch_offset - position):
            if 0 <= index < byte_count:
                target[index] = value
        return byte_count

    def close(self) -> None:
        self._file.close()
        super().close()


def get_file_version(path: Path) -> tuple[int, int, int]:
    """Return a value that changes whenever the file does. The ctime detects edits that restore the mtime."""
    status = path.stat()
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def build_format_change_error(path: Path) -> AudioDecodeError:
    """Build the error for concatenated audio whose parts differ in format."""
    return AudioDecodeError(path, "its sample rate or channel count changes midway; convert it to one format")
