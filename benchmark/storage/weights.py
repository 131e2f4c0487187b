"""The metadata in the header of a saved weights file, which inference needs in addition to the tensors."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
from safetensors import SafetensorError, safe_open

from benchmark.errors import InputError
from benchmark.method import Task
from benchmark.storage.records import FORMAT_VERSION

METADATA_KEY = "escbench"


@dataclass(frozen=True)
class WeightsMetadata:
    """The JSON object under `METADATA_KEY` in a safetensors header.

    Attributes:
        method: The method's name.
        revision: The method's revision at training time.
        settings: The method's settings at training time.
        task: The task that the network was built for.
        classes: The class names, in output order.
        trained_on: A description of the training run, for display.
        format: The version of the storage format.
    """

    method: str
    revision: str
    settings: dict[str, Any]
    task: Task
    classes: list[str]
    trained_on: str
    format: int = FORMAT_VERSION


def is_complete_weights_file(path: Path) -> bool:
    """Return whether `path` is a safetensors file that has the length that its header declares."""
    try:
        with safe_open(path, "numpy"):
            return True
    except FileNotFoundError, SafetensorError:
        return False


def read_weights_metadata(path: Path) -> WeightsMetadata:
    """Read the metadata of the weights file at `path`. Raise `InputError` if it is missing or invalid."""
    try:
        with safe_open(path, "pt") as weights_file:
            header = weights_file.metadata() or {}
        return msgspec.json.decode(header[METADATA_KEY], type=WeightsMetadata)
    except OSError, SafetensorError, KeyError, msgspec.DecodeError:
        raise InputError(
            f"{path} is not an escbench weights file. Give a path that bench run --keep-weights printed."
        ) from None
