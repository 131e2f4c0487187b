"""Runs the overlap search on audio files, over every view of each clip."""

import tempfile
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from benchmark.data.array_files import load_array, save_array
from benchmark.data.cache import AudioFile, load_features
from benchmark.files import get_cache_directory
from benchmark.matching.fingerprints import PATCH_SAMPLES
from benchmark.matching.overlaps import RATE_HZ, Overlap, find_overlaps, select_longest_overlaps
from benchmark.matching.short_clips import MIN_SOUND_SAMPLES, find_sound_range
from benchmark.matching.views import render_view, select_extra_views
from benchmark.method import Feature
from benchmark.parallel import map_parallel
from benchmark.progress import ProgressCallback

_PROGRESS_AFTER_DECODING = 0.2
_PROGRESS_AFTER_VIEWS = 0.3


@dataclass(frozen=True)
class ClipOverlaps:
    """The result of the search.

    Attributes:
        overlaps: The longest overlap of each pair of clips, sorted by `(a, b)`.
        unsearched_indices: The clips that are too short to be searched.
    """

    overlaps: list[Overlap]
    unsearched_indices: list[int]


@dataclass(frozen=True)
class _Signals(Sequence):
    """The mono signals of one band, each of which is loaded from its array file on access."""

    paths: list[Path]

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, index):  # type: ignore[no-untyped-def]
        waveform = load_array(self.paths[index])
        return waveform[0] if len(waveform) == 1 else waveform.mean(axis=0)


def find_clip_overlaps(audio_files: Sequence[AudioFile], on_progress: ProgressCallback) -> ClipOverlaps:
    """Find the pairs of clips that share audio, at any frequency and with any polarity of their channels.

    Args:
        audio_files: The clips, which the result's indices refer to.
        on_progress: Receives the completed fraction of the work.
    """
    waveforms = load_features(
        Feature(rate_hz=RATE_HZ), audio_files, _scale_progress(on_progress, 0, _PROGRESS_AFTER_DECODING)
    )
    get_cache_directory().mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=get_cache_directory()) as directory:
        signals_by_clip = map_parallel(
            lambda index: _write_views(audio_files[index], waveforms.files[index], Path(directory, str(index))),
            range(len(audio_files)),
            _scale_progress(on_progress, _PROGRESS_AFTER_DECODING, _PROGRESS_AFTER_VIEWS),
        )
        return ClipOverlaps(
            overlaps=_search_bands(signals_by_clip, _scale_progress(on_progress, _PROGRESS_AFTER_VIEWS, 1)),
            unsearched_indices=[index for index, signals in enumerate(signals_by_clip) if not _is_searchable(signals)],
        )


def _write_views(audio_file: AudioFile, waveform_path: Path, path_prefix: Path) -> list[tuple[int, Path]]:
    """Save a clip's extra views. Return the band and the array file of each view, with the default view first."""
    signals = [(0, waveform_path)]
    for view in select_extra_views(audio_file):
        path = path_prefix.with_suffix(f".{len(signals)}.npy")
        save_array(path, render_view(audio_file, view)[None])
        signals.append((view.band, path))
    return signals


def _is_searchable(signals: list[tuple[int, Path]]) -> bool:
    """Return whether a clip's sound is long enough. The search for short sounds does not work on a shifted band."""
    bands, paths = zip(*signals, strict=True)
    min_sample_count = PATCH_SAMPLES if any(bands) else MIN_SOUND_SAMPLES
    return any(len(find_sound_range(signal)) >= min_sample_count for signal in _Signals(list(paths)))


def _search_bands(signals_by_clip: list[list[tuple[int, Path]]], on_progress: ProgressCallback) -> list[Overlap]:
    """Search each band separately, and keep the longest overlap of each pair of clips."""
    entries_by_band = defaultdict(list)
    for clip_index, signals in enumerate(signals_by_clip):
        for band, path in signals:
            entries_by_band[band].append((clip_index, path))
    signal_count = sum(map(len, signals_by_clip))
    done_count = 0
    overlaps = []
    for entries in entries_by_band.values():
        clip_indices, paths = zip(*entries, strict=True)
        on_band_progress = _scale_progress(
            on_progress, done_count / signal_count, (done_count + len(paths)) / signal_count
        )
        for overlap in find_overlaps(_Signals(list(paths)), on_band_progress):
            if clip_indices[overlap.a] != clip_indices[overlap.b]:
                overlaps.append(replace(overlap, a=clip_indices[overlap.a], b=clip_indices[overlap.b]))
        done_count += len(paths)
    return select_longest_overlaps(overlaps)


def _scale_progress(on_progress: ProgressCallback, start: float, stop: float) -> ProgressCallback:
    return lambda fraction: on_progress(start + (stop - start) * fraction)
