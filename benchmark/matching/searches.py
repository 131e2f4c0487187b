"""The cached searches of a data set's audio. Of clips with equal samples, only the first is searched."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmark.data.audio import DECODING_REVISION
from benchmark.data.cache import list_audio_files, load_features
from benchmark.data.cache_files import load_or_compute
from benchmark.data.cache_paths import get_matches_path
from benchmark.data.dataset import Dataset
from benchmark.files import compute_digest
from benchmark.matching import derived, recordings
from benchmark.matching.clip_overlaps import ClipOverlaps, find_clip_overlaps
from benchmark.matching.derived import DerivedPair
from benchmark.method import Feature
from benchmark.progress import show_progress

OVERLAP_REVISION = 3
"""Increment this whenever a change could alter the overlap search's result."""
SEARCH_REVISIONS = (DECODING_REVISION, OVERLAP_REVISION, derived.REVISION, recordings.REVISION)
NO_AUDIO_KEY = -1


@dataclass(frozen=True)
class DerivedSearchResult:
    """The pairs that the derived search found, and the audio that it cannot search. Both hold audio keys."""

    pairs: list[DerivedPair]
    unsearched_keys: list[int]


def compute_audio_keys(dataset: Dataset) -> np.ndarray:
    """Number the distinct audio of `dataset` from 0. A clip that is silent or has no audio gets `NO_AUDIO_KEY`."""
    clips = dataset.clips
    if not dataset.has_column("sha256"):
        return np.full(len(clips), NO_AUDIO_KEY)
    return pd.factorize(clips["samples_digest"].mask(clips["silent"]))[0]


def search_overlaps(dataset: Dataset) -> ClipOverlaps:
    """Return the overlaps in the audio of `dataset`. All its indices are audio keys, from `compute_audio_keys`."""
    distinct = _select_distinct_audio(dataset)
    if distinct.clips.empty:
        return ClipOverlaps(overlaps=[], unsearched_indices=[])

    def run_overlap_search() -> ClipOverlaps:
        with show_progress(f"Searching {dataset.name} for overlapping audio") as on_progress:
            return find_clip_overlaps(list_audio_files(distinct.clips), on_progress)

    cache_path = _compute_cache_path("overlaps", distinct, OVERLAP_REVISION)
    return _load_or_search(cache_path, ClipOverlaps, run_overlap_search)


def search_derived_copies(dataset: Dataset) -> DerivedSearchResult:
    """Return the transformed copies in the audio of `dataset`, including some that merely overlap."""
    distinct = _select_distinct_audio(dataset)
    if distinct.clips.empty:
        return DerivedSearchResult(pairs=[], unsearched_keys=[])

    def run_derived_search() -> DerivedSearchResult:
        waveforms = _load_features(distinct, Feature(rate_hz=derived.RATE_HZ))
        with show_progress(f"Searching {dataset.name} for derived copies") as on_progress:
            return DerivedSearchResult(
                pairs=derived.find_derived_copies(waveforms, on_progress),
                unsearched_keys=[key for key, waveform in enumerate(waveforms) if not derived.is_searchable(waveform)],
            )

    cache_path = _compute_cache_path("derived", distinct, derived.REVISION)
    return _load_or_search(cache_path, DerivedSearchResult, run_derived_search)


def search_recordings(dataset: Dataset, components: np.ndarray) -> np.ndarray:
    """Infer the recording index of each clip from the audio.

    Args:
        dataset: A data set with validated audio.
        components: The index of each clip's chain of matching clips, from 0. No chain is divided.
    """
    clips = dataset.clips
    labels = dataset.labels.tolist() if dataset.has_column("label") and not dataset.is_multi_label else None
    formats = list(zip(clips["rate_hz"].tolist(), clips["channels"].tolist(), clips["encoding"].tolist(), strict=True))

    def run_recording_inference() -> list[int]:
        descriptors = _load_features(dataset, recordings.RecordingDescriptor())
        _, first_clips = np.unique(components, return_index=True)
        linked_pairs = np.column_stack([np.arange(len(clips)), first_clips[components]])
        with show_progress(f"Inferring the recordings of {dataset.name}") as on_progress:
            return recordings.infer_recordings(
                descriptors, labels=labels, formats=formats, linked_pairs=linked_pairs, on_progress=on_progress
            ).tolist()

    cache_path = _compute_cache_path("recordings", dataset, recordings.REVISION, labels, formats, components.tolist())
    return np.array(_load_or_search(cache_path, list[int], run_recording_inference))


def _load_or_search[Result](cache_path: Path, result_type: type[Result], search: Callable[[], Result]) -> Result:
    def search_with_one_blas_thread() -> Result:
        # The matrix products are small, so more threads would only spin between them.
        with threadpool_limits(1):
            return search()

    return load_or_compute(cache_path, result_type, search_with_one_blas_thread)


def _compute_cache_path(search_name: str, dataset: Dataset, *other_inputs: object) -> Path:
    return get_matches_path(compute_digest(search_name, dataset.audio_digest, DECODING_REVISION, *other_inputs))


def _select_distinct_audio(dataset: Dataset) -> Dataset:
    """Return the data set whose clip `i` is the first clip with the audio key `i`."""
    keys, first_clips = np.unique(compute_audio_keys(dataset), return_index=True)
    return replace(dataset, clips=dataset.clips.iloc[first_clips[keys != NO_AUDIO_KEY]].reset_index(drop=True))


def _load_features(dataset: Dataset, feature: Feature) -> Sequence[np.ndarray]:
    with show_progress(f"Decoding {dataset.name}") as on_progress:
        return load_features(feature, list_audio_files(dataset.clips), on_progress, caches_waveforms=False)
