"""The baseline file of `bench check`. The field names are its JSON keys."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from benchmark.errors import InputError
from benchmark.files import compute_digest, write_bytes_atomic

FORMAT_VERSION = 1


@dataclass(frozen=True)
class BaselineValue:
    """A metric in percent, with its standard deviation between seeds."""

    value: float
    deviation: float | None = None


@dataclass(frozen=True)
class BaselineFigure:
    """A row's accuracy in percent or, with two `split_digests`, the gap between two accuracies in points."""

    data: str
    profile: str
    method: str
    split: str
    caveats: str
    value: float
    deviation: float | None
    """The standard deviation of `value` between seeds."""
    data_digest: str
    split_digests: tuple[str, ...]
    folds: tuple[str, ...]
    seeds: tuple[int, ...]
    settings: dict[str, Any]
    metrics: dict[str, BaselineValue] = field(default_factory=dict)
    """The row's metrics other than accuracy, by name."""
    recalls: dict[str, BaselineValue] = field(default_factory=dict)
    """The row's recall of each class, by class name."""

    @property
    def is_gap(self) -> bool:
        return len(self.split_digests) > 1

    @property
    def key(self) -> str:
        """The digest by which figures are matched. It excludes the display names and the measured values."""
        return compute_digest(
            self.profile, self.method, self.data_digest, self.split_digests, self.folds, self.seeds, self.settings
        )


@dataclass(frozen=True)
class Baseline:
    """The content of a baseline file."""

    figures: list[BaselineFigure]
    metrics: tuple[str, ...] = ("accuracy",)
    """The metrics that are checked by default."""
    format: int = FORMAT_VERSION


class _BaselineHeader(msgspec.Struct):
    """The only field that every version of the file has in common."""

    format: int = FORMAT_VERSION


def load_baseline(path: Path) -> Baseline:
    """Load the baseline at `path`.

    Raises:
        InputError: The file is missing, is not a baseline, is in a newer format, or is empty.
    """
    if not path.is_file():
        raise InputError(f"There is no baseline {path}. Write one with --update.")
    try:
        text = path.read_text("utf-8-sig")
        version = msgspec.json.decode(text, type=_BaselineHeader).format
        if version > FORMAT_VERSION:
            raise InputError(f"The baseline {path} is in format {version}, from a newer escbench. Upgrade to use it.")
        baseline = msgspec.json.decode(text, type=Baseline)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is not a baseline: {error}. Name another file, or delete this one.") from None
    if not baseline.figures or not baseline.metrics:
        raise InputError(f"The baseline {path} is empty. Delete it, and write one with --update.")
    return baseline


def load_existing_baseline(path: Path) -> Baseline | None:
    """Load the baseline at `path` as `load_baseline` does, or return None if the file is absent or has no bytes."""
    return load_baseline(path) if path.exists() and path.stat().st_size else None


def save_baseline(path: Path, baseline: Baseline) -> None:
    """Write `baseline` to `path`.

    Raises:
        InputError: `path` is a non-empty file that is not a baseline of this format. It is left unchanged.
    """
    load_existing_baseline(path)
    write_bytes_atomic(path, msgspec.json.format(msgspec.json.encode(baseline), indent=1) + b"\n")
