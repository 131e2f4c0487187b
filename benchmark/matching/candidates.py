"""Candidate generation: the clip pairs and lags whose fingerprints match, to be verified on the waveforms.

This is an approximate nearest-neighbor search in Hamming space. Each round sorts all codes by a random subset of their
bytes and compares each code with the next few. The cost per code is constant, however many codes are similar.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from benchmark.matching.fingerprints import CODE_BYTES, HOP_SAMPLES, PATCH_SAMPLES

_ROUND_COUNT = 48
_NEIGHBOR_COUNT = 4
_MAX_MATCHES_PER_CODE = 16  # bounds the memory use for thousands of copies of one sound
_MAX_DISTANCE_BITS = 32
_CHANCE_DISTANCE_BITS = 40  # unrelated codes are rarely closer; a match scores this minus its Hamming distance
_MIN_SCORE = 16  # one close match, or two distant matches at the same lag
_MAX_LAGS_PER_PAIR = 3

# Two similar codes: their clips `a < b`, the lag and the position in `a` in hops, and the score.
_CODE_MATCH_DTYPE = np.dtype([(name, np.int32) for name in ("a", "b", "lag", "frame", "score")])


@dataclass(frozen=True)
class Candidate:
    """The hypothesis that sample `t` of clip `a` corresponds to about sample `t - lag_samples` of clip `b`.

    The first, median and last sample are the centers of the matching patches in `a`.
    """

    a: int
    b: int
    lag_samples: int
    first_sample: int
    median_sample: int
    last_sample: int


def find_candidates(fingerprints: list[list[np.ndarray]]) -> list[list[Candidate]]:
    """Find the clip pairs that may overlap.

    Args:
        fingerprints: The result of `compute_fingerprint` for each clip.

    Returns:
        For each pair, up to three candidates with different lags. Pairs and lags are in descending order of score.
    """
    matches_by_band = [_match_codes(codes_by_clip) for codes_by_clip in zip(*fingerprints, strict=True)]
    return _vote_on_lags(np.concatenate([np.empty(0, _CODE_MATCH_DTYPE), *matches_by_band]))


def _match_codes(codes_by_clip: tuple[np.ndarray, ...]) -> np.ndarray:
    """Return a `_CODE_MATCH_DTYPE` row for each pair of similar codes from different clips, within one band."""
    codes = np.concatenate(codes_by_clip)
    code_counts = [len(clip_codes) for clip_codes in codes_by_clip]
    clip_indices = np.repeat(np.arange(len(codes_by_clip), dtype=np.int32), code_counts)
    bits = np.ascontiguousarray(codes["bits"])
    match_counts = np.zeros(len(codes), np.int32)
    pair_keys = []
    for i, j in _find_similar_codes(bits):
        is_below_limit = np.minimum(match_counts[i], match_counts[j]) < _MAX_MATCHES_PER_CODE
        is_accepted = (clip_indices[i] != clip_indices[j]) & is_below_limit
        np.add.at(match_counts, np.r_[i[is_accepted], j[is_accepted]], 1)
        pair_keys.append(i[is_accepted] * len(codes) + j[is_accepted])
    i, j = np.divmod(np.unique(np.concatenate(pair_keys)), len(codes))
    matches = np.empty(len(i), _CODE_MATCH_DTYPE)
    matches["a"] = clip_indices[i]
    matches["b"] = clip_indices[j]
    matches["frame"] = codes["frame"][i]
    matches["lag"] = codes["frame"][i] - codes["frame"][j]
    matches["score"] = _CHANCE_DISTANCE_BITS - np.bitwise_count(bits[i] ^ bits[j]).sum(axis=1)
    return matches


def _find_similar_codes(bits: np.ndarray) -> Iterator[np.ndarray]:
    """Yield batches of row indices `i < j` of similar codes, `(2, pair)`. A pair may occur in several batches."""
    rng = np.random.default_rng(0)
    for _ in range(_ROUND_COUNT):
        sort_keys = bits.take(rng.choice(CODE_BYTES, 4, replace=False), axis=1).view(np.uint32)[:, 0]
        # Random tie-breaking gives each of many identical codes different neighbors in each round.
        tie_breakers = rng.integers(2**32, size=len(sort_keys), dtype=np.uint64)
        order = np.argsort(sort_keys.astype(np.uint64) << 32 | tie_breakers)
        low, high = np.ascontiguousarray(bits.view(np.uint64).take(order, axis=0).T)
        for step in range(1, _NEIGHBOR_COUNT + 1):
            distances = np.bitwise_count(low[step:] ^ low[:-step]) + np.bitwise_count(high[step:] ^ high[:-step])
            positions = np.flatnonzero(distances <= _MAX_DISTANCE_BITS)
            yield np.sort([order[positions], order[positions + step]], axis=0)


def _vote_on_lags(matches: np.ndarray) -> list[list[Candidate]]:
    """Cluster each clip pair's code matches by lag, to within one hop, and keep the clusters that score highest."""
    if not len(matches):
        return []
    matches = matches[np.lexsort((matches["lag"], matches["b"], matches["a"]))]
    is_boundary = (np.diff(matches["a"]) != 0) | (np.diff(matches["b"]) != 0) | (np.diff(matches["lag"]) > 1)
    boundaries = np.flatnonzero(np.r_[True, is_boundary, True])
    scores = np.add.reduceat(matches["score"], boundaries[:-1])
    accepted_count = np.count_nonzero(scores >= _MIN_SCORE)
    candidates_by_pair: dict[tuple[int, int], list[Candidate]] = {}
    for index in np.argsort(-scores, kind="stable")[:accepted_count]:
        cluster = matches[boundaries[index] : boundaries[index + 1]]
        candidates = candidates_by_pair.setdefault((int(cluster["a"][0]), int(cluster["b"][0])), [])
        if len(candidates) < _MAX_LAGS_PER_PAIR:
            candidates.append(_build_candidate(cluster))
    return list(candidates_by_pair.values())


def _build_candidate(cluster: np.ndarray) -> Candidate:
    """Summarize a cluster of code matches, with the lag of its best match."""
    best_match = cluster[cluster["score"].argmax()]
    patch_centers = np.sort(cluster["frame"]).astype(np.int64) * HOP_SAMPLES + PATCH_SAMPLES // 2
    return Candidate(
        a=int(best_match["a"]),
        b=int(best_match["b"]),
        lag_samples=int(best_match["lag"]) * HOP_SAMPLES,
        first_sample=int(patch_centers[0]),
        median_sample=int(patch_centers[len(patch_centers) // 2]),
        last_sample=int(patch_centers[-1]),
    )
