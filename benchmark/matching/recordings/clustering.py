"""One stage of the inference: score candidate pairs, turn the scores into probabilities, and merge groups."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree
from scipy.special import expit

from benchmark.matching.recordings.calibration import estimate_prior_log_odds, estimate_score_offset
from benchmark.matching.recordings.candidates import NEIGHBOUR_COUNT, find_candidate_pairs
from benchmark.matching.recordings.linkage import merge_groups
from benchmark.matching.recordings.model import AcousticModel, compute_pair_features, compute_weighted_sums

_MIN_MERGE_PROBABILITY = 0.18
_NEGLIGIBLE_PROBABILITY = 0.001
_REPRESENTATIVE_COUNT = 12
_MAX_PASS_COUNT = 4
_SATURATED_COMPONENT_SIZE = 200


@dataclass(frozen=True, kw_only=True)
class DistinctClips:
    """Distinct, non-silent clips, sorted by the digest of their descriptors."""

    descriptors: np.ndarray
    formats: np.ndarray
    blocks: np.ndarray
    """One integer per clip. Only clips of one block are compared."""


def cluster_clips(
    clips: DistinctClips,
    groups: np.ndarray,
    *,
    model: AcousticModel,
    channel_weights: dict[str, float],
    pseudocount: float,
) -> np.ndarray:
    """Merge the groups that probably come from one recording.

    Each pass compares a bounded number of representatives per group. A recording with more clips than a clip has
    candidates leaves the first pass in several groups, which later passes merge.

    Args:
        clips: The clips to compare.
        groups: One integer per clip, from 0. Further entries, for silent clips, are only renumbered.
        model: The acoustic model that suits `clips.blocks`.
        channel_weights: The weights of the stereo and format features.
        pseudocount: How much more evidence small groups need; see `merge_groups`.

    Returns:
        The merged `groups`.
    """
    clip_count = len(clips.descriptors)
    offset = estimate_score_offset(
        clips.descriptors, clips.formats, groups[:clip_count], model=model, channel_weights=channel_weights
    )
    prior_log_odds = None
    for _ in range(_MAX_PASS_COUNT):
        # Links can join blocks, which are never compared, so the unit of clustering is a group's part in one block.
        part_keys, parts = np.unique(np.column_stack([groups[:clip_count], clips.blocks]), axis=0, return_inverse=True)
        rows = _select_representatives(parts)
        pairs = _find_block_candidates(clips, rows, parts, model)
        features = compute_pair_features(clips.descriptors, clips.formats, pairs)
        log_ratios = model.compute_log_ratios(features) + compute_weighted_sums(features, channel_weights) + offset
        if prior_log_odds is None:
            pair_count = _count_pairs(clips.blocks[rows]) - _count_pairs(parts[rows])
            prior_log_odds = estimate_prior_log_odds(log_ratios, pair_count)
        probabilities = expit(log_ratios + prior_log_odds)
        is_relevant = probabilities > _NEGLIGIBLE_PROBABILITY
        merges = merge_groups(
            np.bincount(parts[rows]),
            parts[pairs[is_relevant]],
            probabilities[is_relevant],
            min_probability=_MIN_MERGE_PROBABILITY,
            pseudocount=pseudocount,
        )
        merges += _link_saturated_clips(pairs[probabilities > 1 - _NEGLIGIBLE_PROBABILITY], parts)
        if not merges:
            break
        groups = join_groups(groups, part_keys[merges, 0])
        if np.bincount(groups).max() <= _REPRESENTATIVE_COUNT:
            break
    return groups


def join_groups(groups: np.ndarray, group_pairs: np.ndarray) -> np.ndarray:
    """Renumber `groups` from 0, so that both groups of each of the `(pair, 2)` `group_pairs` have one number."""
    group_count = groups.max() + 1
    graph = coo_array((np.ones(len(group_pairs)), tuple(group_pairs.T)), shape=(group_count, group_count))
    return connected_components(graph, directed=False)[1].astype(int)[groups]


def _link_saturated_clips(certain_pairs: np.ndarray, parts: np.ndarray) -> list[tuple[int, int]]:
    """Return pairs of parts that span each large, dense component of `certain_pairs`.

    Among thousands of near-identical clips, so few pairs are candidates that no mean reaches the merge threshold.
    """
    clip_count = len(parts)
    is_saturated = np.bincount(certain_pairs.ravel(), minlength=clip_count) >= NEIGHBOUR_COUNT
    edges = certain_pairs[is_saturated[certain_pairs].all(axis=1)]
    forest = minimum_spanning_tree(coo_array((np.ones(len(edges)), tuple(edges.T)), shape=(clip_count, clip_count)))
    components = connected_components(forest, directed=False)[1]
    is_large = np.bincount(components)[components] >= _SATURATED_COMPONENT_SIZE
    return [(parts[first], parts[second]) for first, second in np.transpose(forest.nonzero()) if is_large[first]]


def _select_representatives(parts: np.ndarray) -> np.ndarray:
    """Return the first rows of each part. Rows are sorted by digest, so these are a random sample."""
    members = _split_by_key(np.arange(len(parts)), parts)
    return np.concatenate([rows[:_REPRESENTATIVE_COUNT] for rows in members])


def _find_block_candidates(
    clips: DistinctClips, rows: np.ndarray, parts: np.ndarray, model: AcousticModel
) -> np.ndarray:
    """Return the candidate pairs among `rows` that share a block but no part."""
    return np.concatenate(
        [
            block_rows[find_candidate_pairs(model.embed_descriptors(clips.descriptors[block_rows]), parts[block_rows])]
            for block_rows in _split_by_key(rows, clips.blocks[rows])
        ]
    )


def _split_by_key(rows: np.ndarray, keys: np.ndarray) -> list[np.ndarray]:
    """Return the rows of each distinct key, in their given order."""
    order = np.argsort(keys, kind="stable")
    return np.split(rows[order], np.flatnonzero(np.diff(keys[order])) + 1)


def _count_pairs(keys: np.ndarray) -> int:
    """Count the pairs of rows with equal `keys`."""
    sizes = np.bincount(keys)
    return int(sizes @ (sizes - 1)) // 2
