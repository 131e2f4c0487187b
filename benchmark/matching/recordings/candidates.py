"""Candidate pairs: each clip's approximate nearest neighbours, in `O(n log n)` time."""

from collections.abc import Iterator

import numpy as np

NEIGHBOUR_COUNT = 48
_MAX_EXACT_ROW_COUNT = 3000
_MAX_LEAF_SIZE = 1024
_TREE_COUNT = 4


def find_candidate_pairs(embeddings: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Pair each row with its nearest rows from other groups.

    Up to `_MAX_EXACT_ROW_COUNT` rows, the search is exact. More rows are searched within the leaves of seeded random
    projection trees.

    Args:
        embeddings: `(row, value)` vectors, compared by Euclidean distance.
        groups: One integer per row. Rows of one group are not paired.

    Returns:
        Unique `(pair, 2)` row indices, the smaller first; at most `NEIGHBOUR_COUNT` times the row count.
    """
    row_count = len(embeddings)
    all_rows = np.arange(row_count)
    if row_count <= _MAX_EXACT_ROW_COUNT:
        trees = [[all_rows]]
    else:
        rng = np.random.default_rng(0)
        trees = [list(_split_into_leaves(embeddings, all_rows, rng)) for _ in range(_TREE_COUNT)]
    neighbour_count = min(NEIGHBOUR_COUNT, row_count)
    neighbours = np.empty((row_count, len(trees), neighbour_count), int)
    distances = np.empty(neighbours.shape, np.float32)
    for tree_index, leaves in enumerate(trees):
        for rows in leaves:
            leaf_distances = _compute_squared_distances(embeddings[rows])
            leaf_distances[groups[rows, None] == groups[rows]] = np.inf
            nearest = np.argpartition(leaf_distances, neighbour_count - 1, axis=1)[:, :neighbour_count]
            neighbours[rows, tree_index] = rows[nearest]
            distances[rows, tree_index] = np.take_along_axis(leaf_distances, nearest, axis=1)
    selected = _select_nearest(neighbours.reshape(row_count, -1), distances.reshape(row_count, -1), neighbour_count)
    pairs = np.column_stack([np.repeat(all_rows, neighbour_count), selected.ravel()])
    pairs = np.sort(pairs[groups[pairs[:, 0]] != groups[pairs[:, 1]]], axis=1)
    return np.column_stack(np.divmod(np.unique(pairs[:, 0] * row_count + pairs[:, 1]), row_count))


def _split_into_leaves(embeddings: np.ndarray, rows: np.ndarray, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Halve `rows` recursively, at the median along the line through two random rows."""
    if len(rows) <= _MAX_LEAF_SIZE:
        yield rows
        return
    first, second = embeddings[rng.choice(rows, 2, replace=False)]
    order = np.argsort(embeddings[rows] @ (first - second), kind="stable")
    for half in np.array_split(rows[order], 2):
        yield from _split_into_leaves(embeddings, half, rng)


def _compute_squared_distances(embeddings: np.ndarray) -> np.ndarray:
    centered = embeddings - embeddings.mean(axis=0)  # limits the rounding error in float32
    squared_norms = np.square(centered).sum(axis=1)
    return squared_norms[:, None] + squared_norms - 2 * (centered @ centered.T)


def _select_nearest(neighbours: np.ndarray, distances: np.ndarray, count: int) -> np.ndarray:
    """Return the `count` nearest distinct entries in each row of `neighbours`, which may hold repeats."""
    order = np.argsort(neighbours, axis=1)
    neighbours = np.take_along_axis(neighbours, order, axis=1)
    is_repeat = np.diff(neighbours, axis=1, prepend=-1) == 0
    distances = np.where(is_repeat, np.inf, np.take_along_axis(distances, order, axis=1))
    return np.take_along_axis(neighbours, np.argsort(distances, axis=1, kind="stable")[:, :count], axis=1)
