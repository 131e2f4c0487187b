"""Adds new clips to an existing split, without moving an assigned clip."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from benchmark.data.dataset import SUBSETS, Dataset
from benchmark.splits.assignment import build_label_matrix
from benchmark.splits.split import sort_fold_names
from benchmark.splits.stratification import UNASSIGNED, assign_groups_greedily


@dataclass(frozen=True, eq=False)
class ExtendedAssignment:
    """The result of `extend_assignment`.

    Attributes:
        assignment: The name of each clip's fold or subset.
        joined_folds: For each new clip whose group has assigned clips in several folds, their names, by clip index.
    """

    assignment: np.ndarray
    joined_folds: dict[int, list[str]]


def extend_assignment(dataset: Dataset, old_folds: pd.Series, groups: np.ndarray, *, seed: int) -> ExtendedAssignment:
    """Assign the clips that `old_folds` lacks.

    A new clip goes to the fold with the most assigned clips of its recording or, failing that, of its group. Groups
    without an assigned clip are stratified, towards folds of equal size or subsets in their old proportions.

    Args:
        dataset: The data set, with old and new clips.
        old_folds: The fold or subset of each assigned clip, by clip index.
        groups: The group index of each clip.
        seed: The random seed.

    Returns:
        The assignment of all clips, and the new clips that join folds.
    """
    fold_names = sort_fold_names(old_folds)
    old_indices = old_folds.map({name: index for index, name in enumerate(fold_names)})
    fold_indices = old_indices.reindex(dataset.clips.index)
    for keys in (dataset.recordings, groups):
        fold_indices = fold_indices.fillna(pd.Series(keys).map(_find_majority_folds(old_indices, keys)))
    fixed_folds = fold_indices.fillna(UNASSIGNED).to_numpy(int)

    proportions = np.bincount(old_indices) if fold_names[0] in SUBSETS else np.ones(len(fold_names))
    # A group that spans folds cannot be fixed as a whole, so each of its clips is fixed separately.
    independent_groups = np.where(fixed_folds == UNASSIGNED, groups, -1 - np.arange(len(groups)))
    all_indices = assign_groups_greedily(
        build_label_matrix(dataset),
        independent_groups,
        target_sizes=len(groups) * proportions / proportions.sum(),
        seed=seed,
        fixed_folds=fixed_folds,
    )
    return ExtendedAssignment(
        assignment=np.array(fold_names, object)[all_indices], joined_folds=_find_joined_folds(old_folds, groups)
    )


def _find_majority_folds(old_indices: pd.Series, keys: np.ndarray) -> pd.Series:
    """Return the most frequent of the fold indices `old_indices` for each of `keys`, which has one key per clip."""
    counts = pd.DataFrame({"key": keys[old_indices.index], "fold": old_indices}).value_counts(sort=False).sort_index()
    majorities = counts.sort_values(ascending=False, kind="stable").reset_index().drop_duplicates("key")
    return majorities.set_index("key")["fold"]


def _find_joined_folds(old_folds: pd.Series, groups: np.ndarray) -> dict[int, list[str]]:
    memberships = pd.DataFrame({"group": groups[old_folds.index], "fold": old_folds}).drop_duplicates()
    divided = memberships[memberships.duplicated("group", keep=False)]
    folds_by_group = {group: sort_fold_names(folds) for group, folds in divided.groupby("group")["fold"]}
    new_clips = np.setdiff1d(np.arange(len(groups)), old_folds.index)
    return {int(clip): folds_by_group[groups[clip]] for clip in new_clips if groups[clip] in folds_by_group}
