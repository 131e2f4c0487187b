"""Reads and writes the `.npy` files of the cache."""

import io
import math
import os
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from tokenize import TokenError
from typing import BinaryIO, Literal

import numpy as np

from benchmark.files import atomic_output_path

MEMORY_MAP_THRESHOLD_BYTES = 8_000_000
_PREFIX_BYTES = 10  # the magic string, the version and, in the last two, the header's length


@dataclass(frozen=True)
class _Header:
    shape: tuple[int, ...]
    order: Literal["C", "F"]
    dtype: np.dtype
    file_bytes: int


def load_array(path: Path) -> np.ndarray:
    """Load the array file at `path`, memory-mapped if it is large."""
    with path.open("rb") as file:
        header = _read_header(file)
        if header.file_bytes > MEMORY_MAP_THRESHOLD_BYTES:
            return np.load(path, mmap_mode="c")
        return np.fromfile(file, header.dtype).reshape(header.shape, order=header.order)


def save_array(path: Path, array: np.ndarray) -> None:
    """Write `array` to `path` atomically."""
    with atomic_output_path(path, durable=False) as temporary_path:
        np.save(temporary_path, array, allow_pickle=False)


def is_complete_array_file(path: Path) -> bool:
    """Return whether the file at `path` has a valid header, and the size that the header states.

    Raises:
        FileNotFoundError: If there is no such file.
    """
    with path.open("rb") as file:
        try:
            return _read_header(file).file_bytes == file.seek(0, os.SEEK_END)
        except ValueError, TokenError:
            return False


def _read_header(file: BinaryIO) -> _Header:
    prefix = file.read(_PREFIX_BYTES)
    return _parse_header(prefix + file.read(int.from_bytes(prefix[-2:], "little")))


@lru_cache(maxsize=4096)  # parsing takes longer than reading the array, and most clips have the same shape
def _parse_header(header: bytes) -> _Header:
    file = io.BytesIO(header)
    np.lib.format.read_magic(file)
    shape, is_fortran_order, dtype = np.lib.format.read_array_header_1_0(file)
    return _Header(shape, "F" if is_fortran_order else "C", dtype, len(header) + math.prod(shape) * dtype.itemsize)
