"""The files that a user's settings or features name. Their content is part of a revision or of a cache key."""

import os
from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

from benchmark.files import compute_file_sha256, walk_files

PATH_WORDS = ("path", "dir", "folder", "file", "root", "checkpoint", "ckpt", "weights", "pretrained")
"""A field whose name contains one of these holds a path."""
DATA_SUFFIXES = {
    *(".pt", ".pth", ".ckpt", ".bin", ".safetensors", ".onnx", ".h5", ".pb", ".pkl", ".joblib", ".npy", ".npz"),
    *(".wav", ".flac", ".ogg", ".mp3"),
}
"""The suffixes of the weights, arrays and audio that a method may load."""


def hash_named_files(dataclass_instance: Any, values: Mapping[str, object]) -> list[str]:
    """Hash the files that the fields of a dataclass refer to.

    Args:
        dataclass_instance: Supplies the fields' types. A `Literal` is a choice among words, and never a path.
        values: The value of each field. The working directory and its parents are ignored.

    Returns:
        The SHA-256 of each named file, and of each file under a named directory.
    """
    return [
        compute_file_sha256(file)
        for path in list_named_paths(dataclass_instance, values)
        for file in (walk_files(path) if path.is_dir() else [path])
    ]


def list_named_paths(dataclass_instance: Any, values: Mapping[str, object]) -> list[Path]:
    """List the files and directories that `values` refer to. The parameters are those of `hash_named_files`."""
    choice_names = {field.name for field in fields(dataclass_instance) if "Literal[" in str(field.type)}
    paths = [_find_named_path(name, value) for name, value in values.items() if name not in choice_names]
    return [path for path in paths if path is not None]


def _find_named_path(field_name: str, value: object) -> Path | None:
    if not isinstance(value, str | Path) or value == "~":
        return None
    # Unlike these functions, Path treats "" as existing, and raises an error for the home of an unknown user.
    expanded_value = os.path.expanduser(value)  # noqa: PTH111
    if not os.path.exists(expanded_value):  # noqa: PTH110
        return None
    path = Path(expanded_value)
    if Path.cwd().is_relative_to(path.resolve()):
        return None
    # A single word, as in `variant="paper"`, may equal the name of a directory by coincidence.
    is_single_word = value == path.name
    is_path_field = any(word in field_name.lower() for word in PATH_WORDS)
    if path.is_dir() and is_single_word and not is_path_field:
        return path if any(file.suffix.lower() in DATA_SUFFIXES for file in walk_files(path)) else None
    return path
