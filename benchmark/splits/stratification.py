"""Stratified assignment of groups of clips to folds, on plain arrays.

Stored results are keyed by the digest of an assignment, so for single-label data the output of these functions must
not change.
"""

import numpy as np
from scipy.sparse import csr_array

UNASSIGNED = -1
# The tolerances of `numpy.isclose`, within which scikit-learn considers two folds equally good.
_RELATIVE_TOLERANCE = 1e-5
_ABSOLUTE_TOLERANCE = 1e-8


def build_indicator_matrix(indices: np.ndarray) -> csr_array:
    """Return the one-hot encoding of `indices`, with shape `(len(indices), indices.max() + 1)`."""
    return csr_array((np.ones(len(indices)), (np.arange(len(indices)), indices)))


def assign_stratified_group_folds(labels: np.ndarray, groups: np.ndarray, *, fold_count: int, seed: int) -> np.ndarray:
    """Compute the folds of `StratifiedGroupKFold(fold_count, shuffle=True, random_state=seed)`.

    scikit-learn makes several NumPy calls for each group and fold, which takes minutes for 100,000 groups. This
    function evaluates all folds of a group in one array.

    Args:
        labels: The class index of each clip. Every class from 0 to the maximum must occur.
        groups: The group index of each clip.
        fold_count: The number of folds.
        seed: The random seed, which orders groups that are equally unbalanced.

    Returns:
        The fold index of each clip. A fold may be empty.
    """
    groups = np.unique(groups, return_inverse=True)[1]
    group_class_counts = (build_indicator_matrix(groups).T @ build_indicator_matrix(labels)).toarray(order="C")
    class_sizes = group_class_counts.sum(axis=0)
    shuffled_groups = np.random.RandomState(seed).permutation(len(group_class_counts))
    imbalances = group_class_counts.std(axis=1)[shuffled_groups]

    fold_class_counts = np.zeros((fold_count, len(class_sizes)))
    group_folds = np.zeros(len(group_class_counts), int)
    is_candidate = np.eye(fold_count)[:, :, None]
    for group in shuffled_groups[np.argsort(-imbalances, kind="stable")]:
        # (candidate fold, fold, class)
        class_fractions = (fold_class_counts + is_candidate * group_class_counts[group]) / class_sizes
        costs = class_fractions.std(axis=1).mean(axis=1)
        fold_index = _select_fold(costs.tolist(), fold_class_counts.sum(axis=1).tolist())
        fold_class_counts[fold_index] += group_class_counts[group]
        group_folds[group] = fold_index
    return group_folds[groups]


def assign_groups_greedily(
    label_matrix: csr_array,
    groups: np.ndarray,
    *,
    target_sizes: np.ndarray,
    seed: int,
    fixed_folds: np.ndarray | None = None,
) -> np.ndarray:
    """Assign whole groups, one at a time, each to the fold with capacity where its classes are least represented.

    The largest groups come first. If a clip has several labels, each class is weighted by the inverse of its size,
    and the groups that hold the largest fractions of their classes come first, so that rare classes reach every fold.

    Args:
        label_matrix: 1 where a clip has a class, with shape `(clip, class)`.
        groups: The group index of each clip.
        target_sizes: The desired number of clips in each fold.
        seed: The random seed, which orders groups of equal priority.
        fixed_folds: The fold index of each clip that is already assigned, and `UNASSIGNED` for the others. A group
            must be assigned entirely or not at all.

    Returns:
        The fold index of each clip. No fold is empty if there are at least as many groups as folds.
    """
    groups = np.unique(groups, return_inverse=True)[1]
    group_sizes = np.bincount(groups)
    group_class_counts = csr_array(build_indicator_matrix(groups).T @ label_matrix)
    class_weights, priorities = np.ones(label_matrix.shape[1]), group_sizes
    if label_matrix.sum(axis=1).max() > 1:
        class_weights = 1 / label_matrix.sum(axis=0)
        priorities = group_class_counts @ class_weights

    group_folds = np.full(len(group_sizes), UNASSIGNED)
    if fixed_folds is not None:
        group_folds[groups] = fixed_folds
    is_in_fold = group_folds == np.arange(len(target_sizes))[:, None]
    fold_sizes = is_in_fold @ group_sizes
    fold_class_counts = is_in_fold @ group_class_counts

    shuffled_groups = np.random.default_rng(seed).permutation(len(group_sizes))
    pending_groups = shuffled_groups[group_folds[shuffled_groups] == UNASSIGNED]
    pending_groups = pending_groups[np.argsort(-priorities[pending_groups], kind="stable")]
    for assigned_count, group in enumerate(pending_groups):
        is_empty = fold_sizes == 0
        if is_empty.sum() == len(pending_groups) - assigned_count:
            # Each remaining group is needed to fill an empty fold.
            is_eligible = is_empty
        else:
            capacities = target_sizes - fold_sizes
            is_eligible = capacities >= min(group_sizes[group], capacities.max())
        entries = slice(*group_class_counts.indptr[group : group + 2])
        classes, counts = group_class_counts.indices[entries], group_class_counts.data[entries]
        costs = (fold_class_counts[:, classes] + counts / 2) @ (counts * class_weights[classes]) / target_sizes
        fold_index = np.where(is_eligible, costs, np.inf).argmin()
        group_folds[group] = fold_index
        fold_sizes[fold_index] += group_sizes[group]
        fold_class_counts[fold_index, classes] += counts
    return group_folds[groups]


def _select_fold(costs: list[float], fold_sizes: list[float]) -> int:
    """Return the index of the lowest of `costs`. A later fold of nearly equal cost wins if it is smaller."""
    best = 0
    for index in range(1, len(costs)):
        is_tied = costs[index] - costs[best] <= _ABSOLUTE_TOLERANCE + _RELATIVE_TOLERANCE * costs[best]
        if costs[index] < costs[best] or (is_tied and fold_sizes[index] < fold_sizes[best]):
            best = index
    return best
