"""Matching pairs that contradict the labels or the metadata. The tables of pairs come from `build_pair_table`."""

import numpy as np
import pandas as pd

from benchmark.data.dataset import Dataset
from benchmark.matching.pair_table import METADATA_EVIDENCE, SOUND_EVIDENCE
from benchmark.matching.pairs import DERIVED, ClipMatches, get_intervals

OFFSET_TOLERANCE_SECONDS = 0.05
MIN_DETECTABLE_SECONDS = 0.5
"""The shortest overlap for which the search's recall is measured."""


def select_label_conflicts(pairs: pd.DataFrame, dataset: Dataset) -> pd.DataFrame:
    """Return the rows of `pairs` whose clips in `dataset` have no label in common."""
    if not dataset.is_multi_label:
        return pairs[dataset.labels[pairs["a"]] != dataset.labels[pairs["b"]]]
    labels = [set(clip_labels) for clip_labels in dataset.clips["labels"]]
    is_disjoint = [labels[a].isdisjoint(labels[b]) for a, b in zip(pairs["a"], pairs["b"], strict=True)]
    return pairs[np.array(is_disjoint, bool)]


def find_metadata_conflicts(pairs: pd.DataFrame, matches: ClipMatches) -> dict[str, pd.DataFrame]:
    """Find the pairs whose audio contradicts their recordings or timestamps.

    Args:
        pairs: The pairs to check.
        matches: The matches that they come from.

    Returns:
        The rows of `pairs` for each kind of conflict that occurs. The keys are descriptions, and are also the keys of
        `contradictions` in `bench audit --json`.
    """
    dataset = matches.dataset
    if not (matches.has_audio and dataset.has_column("recording")):
        return {}
    a, b = pairs["a"], pairs["b"]
    timelines, starts, _ = get_intervals(dataset)
    is_comparable = (timelines[a] == timelines[b]) & ~np.isnan(starts[a] + starts[b]) & (pairs["kind"] != DERIVED)
    is_searched = ~matches.lacks_overlap_search[a] & ~matches.lacks_overlap_search[b]
    is_detectable = is_searched & (pairs["seconds"] >= MIN_DETECTABLE_SECONDS)
    is_undeclared = is_comparable & (pairs["evidence"] == SOUND_EVIDENCE)
    is_undetected = is_detectable & (pairs["evidence"] == METADATA_EVIDENCE)
    is_misaligned = (pairs["offset"] - pairs["metadata_offset"]).abs() > OFFSET_TOLERANCE_SECONDS
    conflicts = {
        "share sound although their recordings differ": pairs[dataset.recordings[a] != dataset.recordings[b]],
        "share sound although their times do not overlap": pairs[is_undeclared],
        "overlap by their times, but no shared sound was found": pairs[is_undetected],
        "share sound at another offset than their times give": pairs[is_misaligned],
    }
    return {description: rows for description, rows in conflicts.items() if len(rows)}
