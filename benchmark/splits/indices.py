"""Builds a split from a scikit-learn splitter, or from pairs of index arrays."""

import os
from collections.abc import Iterable, Iterator
from typing import Any
from warnings import catch_warnings

import numpy as np
import pandas as pd

from benchmark.data.dataset import SKIPPED_INDEX, Dataset
from benchmark.errors import InputError
from benchmark.splits.split import FILE, Fold, Split
from benchmark.text import format_count, format_truncated_list

INDEX_PAIRS_NAME = "index pairs"


def is_index_split(value: object) -> bool:
    """Return whether `value` is a splitter, or a sequence or iterator of `(train, test)` index arrays.

    An iterator is not consumed, so it always counts as one of index pairs.
    """
    if _is_splitter(value) or isinstance(value, Iterator):
        return True
    return isinstance(value, list | tuple) and (_is_index_pair(value) or any(map(_is_index_pair, value)))


def build_index_split(dataset: Dataset, splitter_or_pairs: Any, groups: np.ndarray | None) -> Split:
    """Build a split whose folds have exactly the given training and test clips.

    Args:
        dataset: The data set to split.
        splitter_or_pairs: A scikit-learn splitter, one `(train, test)` pair, or an iterable of pairs. Each array
            holds positions among the caller's rows, or is a boolean mask of them.
        groups: The group index of each clip of `dataset`, which a splitter receives as `groups`.

    Returns:
        A split of the kind `FILE`, with one fold per pair, numbered from 1.

    Raises:
        InputError: The splitter rejects the data, or a pair is empty, out of range, or trains on a test clip.
    """
    if _is_splitter(splitter_or_pairs):
        name = type(splitter_or_pairs).__name__
        pairs = _run_splitter(dataset, splitter_or_pairs, groups)
    else:
        name = INDEX_PAIRS_NAME
        pairs = [splitter_or_pairs] if _is_index_pair(splitter_or_pairs) else list(splitter_or_pairs)
    if not pairs:
        raise InputError("The split has no (train, test) pair. If it is an iterator, it was already consumed.")

    input_indices = dataset.input_indices
    assignment = np.full(len(dataset.clips), "", object)
    folds = []
    for number, pair in enumerate(pairs, start=1):
        if not _is_index_pair(pair):
            raise InputError(f"Fold {number} of the split is not a (train, test) pair of index arrays.")
        train, test = (_select_clips(input_indices, rows, fold_number=number) for rows in pair)
        shared_names = dataset.clips["name"].iloc[np.intersect1d(train, test)]
        if len(shared_names):
            raise InputError(
                f"Fold {number} of the split both trains and tests on {format_count(len(shared_names), 'clip')}: "
                f"{format_truncated_list(shared_names)}. Remove the repeated rows or indices."
            )
        assignment[test] = str(number)
        folds.append(Fold(str(number), train=train, test=test))
    return Split(kind=FILE, name=name, assignment=assignment, explicit_folds=tuple(folds))


def _is_splitter(value: object) -> bool:
    return hasattr(value, "get_n_splits") and not isinstance(value, type)


def _is_index_pair(value: object) -> bool:
    return isinstance(value, list | tuple) and len(value) == 2 and all(map(_is_flat_array, value))


def _is_flat_array(value: object) -> bool:
    if isinstance(value, str | os.PathLike | pd.DataFrame | Iterator) or not isinstance(value, Iterable):
        return False
    return isinstance(next(iter(value), 0), int | float | np.number | np.bool_)


def _run_splitter(dataset: Dataset, splitter: Any, groups: np.ndarray | None) -> list[Any]:
    """Return the pairs that `splitter` gives for the caller's rows, in the caller's order."""
    input_indices = dataset.input_indices
    if (input_indices == SKIPPED_INDEX).any():
        raise InputError(
            f"skip_bad excluded rows of {dataset.name}, so a splitter would not give the folds that it gives on all "
            "rows. Pass list(splitter.split(X, y, groups)) instead."
        )
    row_groups = None if groups is None else groups[input_indices]
    try:
        # Splitters that ignore `groups` warn about it.
        with catch_warnings(action="ignore", category=UserWarning):
            return list(splitter.split(input_indices, dataset.labels[input_indices], row_groups))
    except ValueError as error:
        raise InputError(f"{type(splitter).__name__} cannot split {dataset.name}: {error}") from None


def _select_clips(input_indices: np.ndarray, rows: Any, *, fold_number: int) -> np.ndarray:
    """Return the sorted indices of the clips in the caller's `rows`, given each row's clip in `input_indices`."""
    rows = np.asarray(rows)
    try:
        clip_indices = np.setdiff1d(input_indices[rows] if len(rows) else [], [SKIPPED_INDEX])
    except IndexError as error:
        raise InputError(
            f"Fold {fold_number} of the split must hold row positions from 0 to {len(input_indices) - 1}: {error}."
        ) from None
    if not len(clip_indices):
        raise InputError(f"Fold {fold_number} of the split has no training clips or no test clips.")
    return clip_indices
