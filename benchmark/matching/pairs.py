"""The clips of a data set that share audio, according to sample digests, the searches and the metadata's times."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from benchmark.data.dataset import Dataset
from benchmark.matching.derived import DerivedPair
from benchmark.matching.overlaps import Overlap
from benchmark.matching.pair_set import (
    PairSet,
    merge_pair_sets,
    pair_equal_keys,
    pair_intersecting_intervals,
    pair_linked_keys,
)
from benchmark.matching.searches import NO_AUDIO_KEY, compute_audio_keys, search_derived_copies, search_overlaps

IDENTICAL, OVERLAPPING, DERIVED = "identical", "overlapping", "derived"
MIN_OVERLAP_SECONDS = 0.001


@dataclass(frozen=True, eq=False)
class ClipMatches:
    """The pairs of clips that share audio.

    Attributes:
        dataset: The data set that the clip indices refer to.
        audio_keys: One integer per clip, which is equal for equal samples, or `NO_AUDIO_KEY`.
        overlaps: The result of the overlap search, between audio keys.
        derived_copies: The result of the derived search, between audio keys, without the pairs in `overlaps`.
        lacks_overlap_search: Whether each clip is without audio, or has too little sound for the overlap search.
        lacks_derived_search: The same for the derived search.
        identical: The pairs with equal samples or, without audio, with the same file and segment.
        overlapping: The pairs that share a segment by their audio or their times, including `identical`.
        derived: The pairs in which one clip is a transformed copy, excluding `overlapping`.
    """

    dataset: Dataset
    audio_keys: np.ndarray
    overlaps: list[Overlap]
    derived_copies: list[DerivedPair]
    lacks_overlap_search: np.ndarray
    lacks_derived_search: np.ndarray
    identical: PairSet
    overlapping: PairSet
    derived: PairSet

    @property
    def has_audio(self) -> bool:
        """Whether the audio was available for matching."""
        return self.dataset.has_column("sha256")

    @property
    def has_timestamps(self) -> bool:
        """Whether the metadata gives the clips' positions in their recordings."""
        return self.dataset.has_column("timeline")

    @cached_property
    def is_unsearched(self) -> np.ndarray:
        """Whether each clip could not be examined by one of the searches."""
        return self.lacks_overlap_search | self.lacks_derived_search

    @property
    def all_pairs(self) -> PairSet:
        """The pairs of every kind."""
        return merge_pair_sets(self.overlapping, self.derived)


def find_matches(dataset: Dataset) -> ClipMatches:
    """Find the identical, overlapping and derived pairs in `dataset`. The searches are cached."""
    audio_keys = compute_audio_keys(dataset)
    overlap_result = search_overlaps(dataset)
    overlaps = overlap_result.overlaps
    derived_result = search_derived_copies(dataset)
    overlapping_keys = {(overlap.a, overlap.b) for overlap in overlaps}
    derived_copies = [pair for pair in derived_result.pairs if (pair.a, pair.b) not in overlapping_keys]
    derived = _pair_search_results(audio_keys, derived_copies)
    if dataset.has_column("timeline"):
        index_pairs = derived.list_pairs()
        overlap_seconds, _ = measure_time_overlaps(dataset, *index_pairs.T)
        derived = derived.remove_pairs(index_pairs[~np.isnan(overlap_seconds)].tolist())
    return ClipMatches(
        dataset=dataset,
        audio_keys=audio_keys,
        overlaps=overlaps,
        derived_copies=derived_copies,
        lacks_overlap_search=np.isin(audio_keys, [NO_AUDIO_KEY, *overlap_result.unsearched_indices]),
        lacks_derived_search=np.isin(audio_keys, [NO_AUDIO_KEY, *derived_result.unsearched_keys]),
        identical=pair_equal_keys(compute_identity_keys(dataset)),
        overlapping=pair_overlapping_clips(dataset, overlaps),
        derived=derived,
    )


def pair_overlapping_clips(dataset: Dataset, overlaps: Sequence[Overlap]) -> PairSet:
    """Pair the clips that are identical, are in `overlaps`, which hold audio keys, or overlap by times."""
    return merge_pair_sets(
        _pair_search_results(compute_audio_keys(dataset), overlaps),
        pair_clips_by_times(dataset),
        pair_equal_keys(compute_identity_keys(dataset)),
    )


def compute_identity_keys(dataset: Dataset) -> np.ndarray:
    """Return one integer per clip that is equal for equal samples or, without audio, for equal files and segments."""
    if dataset.has_column("sha256"):
        return compute_audio_keys(dataset)
    locations = dataset.clips.filter(["path", "segment_start", "segment_end"]).astype({"path": str})
    return locations.groupby(list(locations), dropna=False).ngroup().to_numpy()


def pair_clips_by_times(dataset: Dataset) -> PairSet:
    """Pair the clips of `dataset` that share more than `MIN_OVERLAP_SECONDS` of one timeline."""
    timelines, starts, ends = get_intervals(dataset)
    return pair_intersecting_intervals(timelines, starts=starts, ends=ends - MIN_OVERLAP_SECONDS)


def measure_time_overlaps(dataset: Dataset, a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Measure how the clips `a` and `b` overlap according to the metadata.

    Returns:
        The duration of each overlap, and the start of `b` relative to that of `a`, in seconds. Both are NaN for a pair
        that does not overlap.
    """
    timelines, starts, ends = get_intervals(dataset)
    shared_starts, shared_ends = np.maximum(starts[a], starts[b]), np.minimum(ends[a], ends[b])
    is_overlap = (timelines[a] == timelines[b]) & (shared_starts < shared_ends - MIN_OVERLAP_SECONDS)
    return np.where(is_overlap, shared_ends - shared_starts, np.nan), np.where(
        is_overlap, starts[b] - starts[a], np.nan
    )


def get_intervals(dataset: Dataset) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each clip's timeline index, and its start and end in seconds. Unknown times are NaN."""
    clips = dataset.clips.reindex(columns=["timeline", "start", "end"])
    timelines, _ = pd.factorize(clips["timeline"])
    starts, ends = clips[["start", "end"]].to_numpy(float).T
    is_known = (timelines >= 0) & ~np.isnan(starts + ends)
    return timelines, np.where(is_known, starts, np.nan), np.where(is_known, ends, np.nan)


def _pair_search_results(audio_keys: np.ndarray, results: Sequence[Overlap] | Sequence[DerivedPair]) -> PairSet:
    return pair_linked_keys(audio_keys, np.array([(result.a, result.b) for result in results], int).reshape(-1, 2))
