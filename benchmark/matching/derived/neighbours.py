"""Nearest neighbours among translated vectors, with a bounded number of comparisons for each vector.

This is an inverted file index: k-means divides the vectors into cells, and each query is compared with the members of
its nearest cells only. Up to 2,000 vectors those are all cells, so the result is exact.
"""

import math
from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

MAX_NEIGHBOURS = 8
NEIGHBOUR = np.dtype([("query", np.int32), ("match", np.int32), ("shift_bins", np.int32), ("similarity", np.float32)])

_MEAN_CELL_SIZE = 200
_MAX_CELL_SIZE = 2000
_MAX_CELL_COUNT = 2048
_PROBED_CELL_COUNT = 10
_KMEANS_ITERATIONS = 3
_BATCH_QUERIES = 16384
_BLOCK_QUERIES = 1024


def find_neighbours(
    vectors: np.ndarray, clip_indices: np.ndarray, *, max_shift_bins: int, min_similarity: float
) -> np.ndarray:
    """Find, for each vector, the most similar vectors of other clips.

    Args:
        vectors: Float32 `(vector, bin)` unit vectors.
        clip_indices: The clip of each vector.
        max_shift_bins: The largest translation, in either direction.
        min_similarity: The smallest dot product to report.

    Returns:
        Up to `MAX_NEIGHBOURS` `NEIGHBOUR` records for each query, ordered by query and then by descending similarity.
        Bin `i` of vector `query` corresponds to bin `i + shift_bins` of vector `match`.
    """
    centroids, cells = _build_cells(vectors)
    shift_count = max_shift_bins + 1
    batch_size = _BATCH_QUERIES // shift_count
    batches = []
    for start in range(0, len(vectors), batch_size):
        # Queries are only translated upwards: a downward shift is found with the roles of the two vectors exchanged.
        padded = np.pad(vectors[start : start + batch_size], ((0, 0), (max_shift_bins, 0)))
        queries = sliding_window_view(padded, vectors.shape[1], axis=1)[:, ::-1].reshape(-1, vectors.shape[1])
        query_clips = np.repeat(clip_indices[start : start + batch_size], shift_count)
        blocks = [np.empty(0, NEIGHBOUR)]
        for rows, members in _assign_queries(queries, centroids, cells):
            similarities = queries[rows] @ vectors[members].T
            similarities[query_clips[rows, None] == clip_indices[members]] = -1
            row_indices, column_indices = _select_largest(similarities, min_similarity)
            block = np.empty(len(row_indices), NEIGHBOUR)
            block["query"], block["shift_bins"] = np.divmod(start * shift_count + rows[row_indices], shift_count)
            block["match"] = members[column_indices]
            block["similarity"] = similarities[row_indices, column_indices]
            blocks.append(block)
        batches.append(_keep_nearest(np.concatenate(blocks)))
    upward = np.concatenate(batches)
    downward = upward.copy()
    downward["query"], downward["match"], downward["shift_bins"] = (
        upward["match"],
        upward["query"],
        -upward["shift_bins"],
    )
    return _keep_nearest(np.concatenate([upward, downward]))


def _build_cells(vectors: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
    """Return the `(cell, bin)` centroids of spherical k-means, and the indices of each cell's vectors."""
    cell_count = min(math.ceil(len(vectors) / _MEAN_CELL_SIZE), _MAX_CELL_COUNT)
    centroids = np.random.default_rng(0).choice(vectors, cell_count, replace=False)
    blocks = np.array_split(vectors, math.ceil(len(vectors) / _BLOCK_QUERIES))
    for _ in range(_KMEANS_ITERATIONS):
        labels = np.concatenate([(block @ centroids.T).argmax(axis=1) for block in blocks])
        cells = _group_indices(labels, cell_count)
        sums = np.array([vectors[members].sum(axis=0) for members in cells])
        centroids = sums / np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), 1e-9)
    return centroids, cells


def _assign_queries(
    queries: np.ndarray, centroids: np.ndarray, cells: list[np.ndarray]
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield the indices of a block of queries, and those of the vectors to compare them with."""
    probe_count = min(_PROBED_CELL_COUNT, len(cells))
    probed_cells = np.argpartition(queries @ centroids.T, -probe_count, axis=1)[:, -probe_count:]
    rng = np.random.default_rng(0)
    for members, probes in zip(cells, _group_indices(probed_cells.ravel(), len(cells)), strict=True):
        if not len(members):
            continue
        for start in range(0, len(probes), _BLOCK_QUERIES):
            # Thousands of nearly equal vectors share one cell. A sample of them keeps the time linear.
            sample = members if len(members) <= _MAX_CELL_SIZE else rng.choice(members, _MAX_CELL_SIZE, replace=False)
            yield probes[start : start + _BLOCK_QUERIES] // probe_count, sample


def _group_indices(labels: np.ndarray, label_count: int) -> list[np.ndarray]:
    """Return, for each label, the indices at which `labels` holds it."""
    return np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels, minlength=label_count))[:-1])


def _select_largest(similarities: np.ndarray, min_similarity: float) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows and columns of each row's `MAX_NEIGHBOURS` largest values, if they reach `min_similarity`."""
    rows = np.flatnonzero(similarities.max(axis=1) >= min_similarity)
    count = min(MAX_NEIGHBOURS, similarities.shape[1])
    columns = np.argpartition(similarities[rows], -count, axis=1)[:, -count:].ravel()
    rows = np.repeat(rows, count)
    is_similar = similarities[rows, columns] >= min_similarity
    return rows[is_similar], columns[is_similar]


def _keep_nearest(neighbours: np.ndarray) -> np.ndarray:
    """Keep the best shift of each pair and the best `MAX_NEIGHBOURS` pairs of each query, in order."""
    neighbours = neighbours[np.lexsort((-neighbours["similarity"], neighbours["query"]))]
    _, first_indices = np.unique(neighbours["query"].astype(np.int64) << 32 | neighbours["match"], return_index=True)
    neighbours = neighbours[np.sort(first_indices)]
    ranks = np.arange(len(neighbours)) - np.searchsorted(neighbours["query"], neighbours["query"])
    return neighbours[ranks < MAX_NEIGHBOURS]
