"""The cache of waveforms and features: one array per clip, keyed by the clip's checksum.

A clip is therefore decoded once per sample rate, and each feature is extracted once, whatever the data set, fold, split
or seed. Writes are atomic, so any number of processes can fill the cache concurrently.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from itertools import batched
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmark.data.array_files import is_complete_array_file, load_array, save_array
from benchmark.data.audio import DECODING_REVISION, AudioDecodeError, Segment, compute_clip_sha256, decode_audio
from benchmark.data.cache_files import log_damaged_cache_file
from benchmark.data.cache_paths import get_feature_directory
from benchmark.data.validation import list_segments
from benchmark.files import compute_digest
from benchmark.method import Feature
from benchmark.parallel import map_parallel
from benchmark.progress import ProgressCallback


@dataclass(frozen=True)
class AudioFile:
    """A clip's file, the checksum that the clip had when it was validated, and its segment unless it is the file."""

    path: Path
    sha256: str
    segment: Segment | None = None


def list_audio_files(clips: pd.DataFrame) -> list[AudioFile]:
    """Return the audio file of each row of `clips`, which must have passed `validate_audio`."""
    return list(map(AudioFile, clips["path"], clips["sha256"], list_segments(clips), strict=True))


@dataclass(frozen=True)
class CachedArrays(Sequence):
    """A sequence of arrays, each of which is loaded from its file on access."""

    files: list[Path]

    def __len__(self) -> int:
        return len(self.files)

    def __getitem__(self, index):  # type: ignore[no-untyped-def]
        if isinstance(index, slice):
            return CachedArrays(self.files[index])
        return load_array(self.files[index])

    def select_rows(self, rows: np.ndarray) -> CachedArrays:
        """Return the arrays at the indices `rows`, without loading them."""
        return CachedArrays([self.files[row] for row in rows])


def load_features(
    feature: Feature,
    audio_files: Sequence[AudioFile],
    on_progress: ProgressCallback,
    code_digest: str = "",
    *,
    caches_waveforms: bool = True,
) -> CachedArrays:
    """Return `feature` for each audio file, extracting in parallel what the cache does not have.

    Args:
        feature: The feature extractor. The base class `Feature` gives the waveform.
        audio_files: The clips' files.
        on_progress: Receives the completed fraction of the extraction.
        code_digest: The digest of a user-defined feature's code, so that an edit invalidates its cache entries.
        caches_waveforms: Whether to cache the waveforms too, for other features at the same sample rate.

    Raises:
        AudioDecodeError: If a file cannot be decoded, or no longer has its checksum.
    """
    feature_directory = _resolve_feature_directory(feature, code_digest)
    waveform_directory = _resolve_feature_directory(Feature(rate_hz=feature.rate_hz), code_digest="")

    def load_waveform(audio_file: AudioFile) -> np.ndarray:
        waveform_path = _get_array_path(waveform_directory, audio_file)
        if _is_cached(waveform_path):
            return load_array(waveform_path)
        waveform = _decode_unchanged_audio(audio_file, feature.rate_hz)
        if caches_waveforms or feature_directory == waveform_directory:
            save_array(waveform_path, waveform)
        return waveform

    def extract_batch(batch_paths: Sequence[Path]) -> None:
        waveforms = (load_waveform(file_by_array_path[path]) for path in batch_paths)
        for path, array in zip(batch_paths, feature.extract_batch(waveforms), strict=True):
            if feature_directory != waveform_directory:
                save_array(path, np.asarray(array))

    array_paths = [_get_array_path(feature_directory, audio_file) for audio_file in audio_files]
    # Keyed by array path, so that identical files are processed once.
    file_by_array_path = dict(zip(array_paths, audio_files, strict=True))
    # Rounding depends on a batch's size. So batches are taken from all files, and an interruption changes none.
    batches = batched(file_by_array_path, feature.clips_per_batch, strict=False)
    pending_batches = [batch_paths for batch_paths in batches if not all(map(_is_cached, batch_paths))]
    if pending_batches:
        with threadpool_limits(1):
            map_parallel(extract_batch, pending_batches, on_progress)
    return CachedArrays(array_paths)


def _decode_unchanged_audio(audio_file: AudioFile, rate_hz: int) -> np.ndarray:
    """Decode a clip, and raise `AudioDecodeError` if it no longer has its checksum."""
    waveform = decode_audio(audio_file.path, rate_hz, audio_file.segment)
    if compute_clip_sha256(audio_file.path, audio_file.segment) != audio_file.sha256:
        raise AudioDecodeError(audio_file.path, "changed during the run; run the command again")
    return waveform


def _resolve_feature_directory(feature: Feature, code_digest: str) -> Path:
    """Return the cache directory that is keyed by the class, the parameters and the code of `feature`."""
    feature_class = type(feature)
    if feature_class is Feature:
        code_digest = ""
    parameters = {field.name: repr(getattr(feature, field.name)) for field in fields(feature) if field.compare}
    key = compute_digest(
        feature_class.__module__, feature_class.__qualname__, parameters, code_digest, DECODING_REVISION
    )
    return get_feature_directory(feature_class.__name__, key)


def _get_array_path(directory: Path, audio_file: AudioFile) -> Path:
    return directory / f"{audio_file.sha256}.npy"


def _is_cached(array_path: Path) -> bool:
    """Return whether `array_path` is a complete array file. A damaged file, as a power failure leaves, is deleted."""
    try:
        if is_complete_array_file(array_path):
            return True
    except FileNotFoundError:
        return False
    log_damaged_cache_file(array_path)
    array_path.unlink(missing_ok=True)
    return False
