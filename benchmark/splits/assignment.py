"""Draws stratified folds or subsets for a data set."""

from collections.abc import Mapping
from warnings import catch_warnings

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
lazy from sklearn.model_selection import StratifiedKFold

from benchmark.data.dataset import TEST, TRAIN, Dataset
from benchmark.errors import InputError
from benchmark.log import logger
from benchmark.splits.stratification import (
    assign_groups_greedily,
    assign_stratified_group_folds,
    build_indicator_matrix,
)
from benchmark.text import format_count, format_truncated_list

DEFAULT_SEED = 42
DEFAULT_FOLD_COUNT = 5
UNEVEN_FOLD_SIZE_RATIO = 3
SUBSET_FRACTION_TOLERANCE = 0.05


def assign_folds(
    dataset: Dataset, groups: np.ndarray | None, *, fold_count: int | None = None, seed: int = DEFAULT_SEED
) -> np.ndarray:
    """Assign the clips to folds or subsets at random, stratified by class.

    Args:
        dataset: The data set to split.
        groups: The group index of each clip; no group spans two folds. With `None`, clips are assigned independently.
        fold_count: The number of folds. With `None`, the result has the same number of folds, or the same subset
            sizes, as the data set's predefined split. If there is none, it has `DEFAULT_FOLD_COUNT` folds, or one
            for each value of a `--group` that has fewer values. There are no more folds than inferred recordings.
        seed: The random seed.

    Returns:
        The name of each clip's fold or subset. Folds are numbered from 1.

    Raises:
        InputError: There are fewer groups than folds or subsets.
    """
    predefined_sizes = {}
    if dataset.has_column("fold"):
        predefined_sizes = dataset.clips["fold"].value_counts().sort_index().to_dict()

    if fold_count is None and TRAIN in predefined_sizes and TEST in predefined_sizes:
        return assign_subsets(dataset, groups, subset_sizes=predefined_sizes, seed=seed)

    if fold_count is None:
        has_predefined_folds = len(predefined_sizes) > 1 and TRAIN not in predefined_sizes
        fold_count = len(predefined_sizes) if has_predefined_folds else _get_default_fold_count(dataset)
        if groups is not None and dataset.recording_origin in ("unknown", "inferred"):
            fold_count = max(2, min(fold_count, len(set(groups))))
    _check_group_counts(dataset, groups, fold_count)
    fold_indices = _assign_stratified_folds(dataset, groups, fold_count=fold_count, seed=seed)
    fold_sizes = np.bincount(fold_indices)
    if groups is not None and fold_sizes.max() > UNEVEN_FOLD_SIZE_RATIO * fold_sizes.min():
        logger.warning(
            f"The folds of {dataset.name} have from {fold_sizes.min():,} to {fold_sizes.max():,} clips, because "
            "large groups are kept whole."
        )
    return (fold_indices + 1).astype(str).astype(object)


def assign_subsets(
    dataset: Dataset, groups: np.ndarray | None, *, subset_sizes: Mapping[str, float], seed: int
) -> np.ndarray:
    """Assign the clips to subsets at random, stratified by class.

    Args:
        dataset: The data set to split.
        groups: The group index of each clip, or `None` to assign clips independently.
        subset_sizes: The desired number of clips, by subset name.
        seed: The random seed.

    Returns:
        The name of each clip's subset.

    Raises:
        InputError: There are fewer groups than subsets.
    """
    _check_group_counts(dataset, groups, len(subset_sizes))
    target_sizes = np.array(list(subset_sizes.values()))
    subset_indices = _assign_greedily(dataset, groups, target_sizes=target_sizes, seed=seed)
    fractions = np.bincount(subset_indices, minlength=len(target_sizes)) / len(subset_indices)
    target_fractions = target_sizes / target_sizes.sum()
    if groups is not None and np.abs(fractions - target_fractions).max() > SUBSET_FRACTION_TOLERANCE:
        sizes = ", ".join(
            f"{name} {100 * fraction:.0f} % instead of {100 * target_fraction:.0f} %"
            for name, fraction, target_fraction in zip(subset_sizes, fractions, target_fractions, strict=True)
        )
        logger.warning(f"The {len(set(groups)):,} groups of {dataset.name} are kept whole, which gives {sizes}.")
    return np.array(list(subset_sizes), object)[subset_indices]


def build_label_matrix(dataset: Dataset) -> csr_array:
    """Return the matrix of shape `(clip, class)` that is 1 where a clip of `dataset` has a class."""
    if not dataset.is_multi_label:
        return build_indicator_matrix(dataset.labels)
    labels = _list_labels(dataset)
    return csr_array((np.ones(len(labels)), (labels.index, pd.factorize(labels, sort=True, use_na_sentinel=False)[0])))


def _list_labels(dataset: Dataset) -> pd.Series:
    """Return one element per label of each clip, indexed by clip."""
    if dataset.is_multi_label:
        return dataset.clips["labels"].explode()
    return dataset.clips["label"]


def _get_default_fold_count(dataset: Dataset) -> int:
    value_counts = [dataset.get_group_values(name).nunique() for name in dataset.group_names]
    return max(2, min([DEFAULT_FOLD_COUNT, *value_counts]))


def _assign_stratified_folds(dataset: Dataset, groups: np.ndarray | None, *, fold_count: int, seed: int) -> np.ndarray:
    """Return each clip's fold index, as scikit-learn's splitters give it wherever they fill every fold."""
    labels = dataset.labels
    fold_indices = np.zeros(len(labels), int)
    # scikit-learn rejects several labels per clip, and data in which every class has fewer clips than there are folds.
    if not dataset.is_multi_label and np.bincount(labels).max() >= fold_count:
        if groups is None:
            splitter = StratifiedKFold(n_splits=fold_count, shuffle=True, random_state=seed)
            with catch_warnings(action="ignore", category=UserWarning):
                for fold_index, (_, test_indices) in enumerate(splitter.split(labels, labels)):
                    fold_indices[test_indices] = fold_index
        else:
            fold_indices = assign_stratified_group_folds(labels, groups, fold_count=fold_count, seed=seed)
    if len(set(fold_indices)) == fold_count:
        return fold_indices
    return _assign_greedily(dataset, groups, target_sizes=np.full(fold_count, len(labels) / fold_count), seed=seed)


def _assign_greedily(dataset: Dataset, groups: np.ndarray | None, *, target_sizes: np.ndarray, seed: int) -> np.ndarray:
    if groups is None:
        groups = np.arange(len(dataset.clips))
    return assign_groups_greedily(build_label_matrix(dataset), groups, target_sizes=target_sizes, seed=seed)


def _check_group_counts(dataset: Dataset, groups: np.ndarray | None, fold_count: int) -> None:
    """Raise `InputError` if there are fewer groups than folds, and warn about each class that has fewer."""
    group_noun = "independent group" if dataset.group_names else "independent recording"
    if groups is None:
        groups, group_noun = np.arange(len(dataset.clips)), "clip"
    group_count = len(set(groups))
    if group_count < fold_count:
        hint = ""
        if group_noun == "independent recording" and dataset.recording_origin in ("unknown", "inferred"):
            hint = " They were inferred from the audio. If that is wrong, add a column 'source' or use --source."
        raise InputError(
            f"{dataset.name} has only {format_count(group_count, group_noun)}, "
            f"too few for {fold_count} folds or subsets.{hint}"
        )
    if not dataset.has_column("label"):
        return
    labels = _list_labels(dataset)
    group_counts_by_class = pd.Series(groups[labels.index]).groupby(labels.to_numpy()).nunique()
    small_classes = group_counts_by_class.index[group_counts_by_class < fold_count]
    if len(small_classes):
        logger.warning(
            f"These classes have too few {group_noun}s to reach all {fold_count} folds of {dataset.name}: "
            f"{format_truncated_list(small_classes)}."
        )
