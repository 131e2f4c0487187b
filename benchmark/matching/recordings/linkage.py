"""Average-linkage clustering on a sparse graph of pair probabilities."""

import heapq

import numpy as np
from scipy.sparse import coo_array


def merge_groups(
    sizes: np.ndarray, pairs: np.ndarray, probabilities: np.ndarray, *, min_probability: float, pseudocount: float
) -> list[tuple[int, int]]:
    """Merge groups greedily while their mean pair probability is at least `min_probability`.

    Args:
        sizes: For each group, the count of its clips that could be paired.
        pairs: `(pair, 2)` group indices, one row per scored pair of clips. An unscored pair has probability 0.
        probabilities: For each pair, the probability that its clips come from one recording.
        min_probability: The lowest mean probability at which two groups merge.
        pseudocount: Pairs of probability 0 that are added to each mean, so that small groups need stronger evidence.

    Returns:
        The merges, most probable first, each as the indices of one original group from either side.
    """
    group_count = len(sizes)
    graph = coo_array((probabilities, tuple(pairs.T)), shape=(group_count, group_count))
    graph = (graph + graph.T).todok()
    sums: list[dict[int, float]] = [{} for _ in range(group_count)]
    for (first, second), total in graph.items():
        sums[first][int(second)] = float(total)
    clip_counts = sizes.tolist()
    queue: list[tuple[float, int, int]] = []

    def get_mean(first: int, second: int) -> float:
        return sums[first][second] / (clip_counts[first] * clip_counts[second] + pseudocount)

    def enqueue_pair(first: int, second: int) -> None:
        if (mean := get_mean(first, second)) >= min_probability:
            heapq.heappush(queue, (-mean, first, second))

    for first, neighbours in enumerate(sums):
        for second in neighbours:
            if first < second:
                enqueue_pair(first, second)

    merges = []
    while queue:
        negative_mean, kept, absorbed = heapq.heappop(queue)
        if absorbed not in sums[kept]:
            continue
        if get_mean(kept, absorbed) < -negative_mean:  # a group has grown since this entry was queued
            enqueue_pair(kept, absorbed)
            continue
        if len(sums[kept]) < len(sums[absorbed]):
            kept, absorbed = absorbed, kept
        merges.append((kept, absorbed))
        clip_counts[kept] += clip_counts[absorbed]
        del sums[kept][absorbed], sums[absorbed][kept]
        for neighbour, total in sums[absorbed].items():
            del sums[neighbour][absorbed]
            sums[kept][neighbour] = sums[neighbour][kept] = sums[kept].get(neighbour, 0.0) + total
            enqueue_pair(kept, neighbour)
        sums[absorbed] = {}
    return merges
