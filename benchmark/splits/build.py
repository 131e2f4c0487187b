"""Builds the split that a value of `--split` names."""

import os
from pathlib import Path

import pandas as pd

from benchmark.commands import DataSource
from benchmark.data.dataset import Dataset
from benchmark.data.options import DatasetOptions
from benchmark.errors import InputError, build_unknown_name_error
from benchmark.log import logger
from benchmark.matching.groups import find_groups
from benchmark.splits.assignment import assign_folds
from benchmark.splits.groups import RECORDINGS_HINT, find_split_groups
from benchmark.splits.predefined import build_predefined_split, get_predefined_split, read_split_table
from benchmark.splits.split import (
    CUSTOM,
    DRAWN_KINDS,
    GROUPED,
    INFERRED,
    NO_OVERLAP,
    OFFICIAL,
    RANDOM,
    SPLIT_KINDS,
    Split,
)


def get_default_splits(dataset: Dataset) -> list[str]:
    """Return the names of the best reference split that `dataset` supports and of the random split."""
    if predefined_split := get_predefined_split(dataset):
        return [predefined_split, RANDOM]
    if dataset.group_names or dataset.recording_origin in ("metadata", "declared"):
        return [GROUPED, RANDOM]
    if dataset.recording_origin == "unknown" and dataset.has_column("sha256") and _has_one_group_per_class(dataset):
        logger.warning(
            f"Each class of {dataset.name} sounds like one recording, so only overlapping clips are grouped and every "
            f"split may leak. {RECORDINGS_HINT}"
        )
        return [NO_OVERLAP, RANDOM]
    return [INFERRED, RANDOM]


def _has_one_group_per_class(dataset: Dataset) -> bool:
    """Return whether an `inferred` split would leave no training clip in the class of any test clip."""
    return bool(pd.Series(find_groups(dataset)).groupby(dataset.labels).nunique().max() == 1)


def build_split(dataset: Dataset, name: DataSource, options: DatasetOptions) -> Split:
    """Build a split of a given kind, or read one from a table.

    Args:
        dataset: The data set to split.
        name: One of `SPLIT_KINDS`, the path of a split file, or a split table as a DataFrame. `official` and `custom`
            both select the data set's own split, and the result has the kind that is true of it.
        options: The column names with which a split table is read.

    Returns:
        The split.

    Raises:
        InputError: `name` is unknown, the data set does not support the split, or the split table is invalid.
    """
    if isinstance(name, pd.DataFrame):
        return read_split_table(dataset, name, options)
    if not isinstance(name, str | os.PathLike):
        raise InputError(
            f"A split of the type {type(name).__name__} is not accepted here. Put each clip's test fold in a column "
            "'fold' of the data or the predictions, or pass a DataFrame with the columns 'clip' and 'fold'."
        )
    name = str(name)
    if name in (OFFICIAL, CUSTOM):
        split = build_predefined_split(dataset)
        if name == OFFICIAL and split.kind == CUSTOM:
            logger.warning(f"The split of {dataset.name} is not verified as the publisher's, so it is named {CUSTOM}.")
        return split
    if name in DRAWN_KINDS:
        groups = find_split_groups(dataset, kind=name)
        assignment = assign_folds(dataset, groups)
        return Split(kind=name, name=_build_drawn_split_name(dataset, name), assignment=assignment, groups=groups)
    path = Path(name).expanduser()
    if path.is_file():
        return read_split_table(dataset, path, options)
    if path.suffix:
        raise InputError(f"There is no file {name}.")
    raise build_unknown_name_error("split", name, SPLIT_KINDS)


def _build_drawn_split_name(dataset: Dataset, kind: str) -> str:
    """Name the groups that a grouped split keeps whole. Reports take splits of one name for versions of one split."""
    if kind == GROUPED and dataset.group_names:
        return f"{'+'.join(sorted(dataset.group_names))}-{GROUPED}"
    return kind
