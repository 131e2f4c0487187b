"""Fixtures for the tests of the data package."""

import os
from pathlib import Path

import pytest
from samples import make_noise, write_audio

from benchmark.data.options import DatasetOptions
from benchmark.data.reader import read_dataset


@pytest.fixture
def read_clips():
    """Return a function that reads the clips at a path, with keyword arguments for `DatasetOptions`."""

    def read_clips_at(path, **options):
        return read_dataset(Path(path), DatasetOptions(**options)).clips

    return read_clips_at


@pytest.fixture
def write_clips():
    """Return a function that writes a distinct clip at each relative path in `set`, and returns that directory."""

    def write_audio_files(*relative_paths):
        for seed, relative_path in enumerate(relative_paths):
            write_audio(f"set/{relative_path}", make_noise(seed, 0.3), format="WAV")
        return Path("set")

    return write_audio_files


@pytest.fixture
def overwrite_clip():
    """Return a function that sets every sample of a clip of `table` to 0.25, preserving the file's size and mtime."""

    def overwrite_file(path):
        status = path.stat()
        write_audio(path, [0.25] * 19200)
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
        assert path.stat().st_size == status.st_size

    return overwrite_file


@pytest.fixture
def write_files():
    """Return a function that writes each text at its relative path in `set`, and returns that directory."""

    def write_texts(texts_by_path):
        for relative_path, text in texts_by_path.items():
            path = Path("set", relative_path)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, "utf-8")
        return Path("set")

    return write_texts
