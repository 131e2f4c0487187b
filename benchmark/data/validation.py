"""Decodes every clip of a data set before training. Each clip's `AudioInfo` is cached until its file changes."""

import os
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import pandas as pd

from benchmark.data.audio import DECODING_REVISION, AudioDecodeError, AudioInfo, Segment, probe_audio
from benchmark.data.cache_files import load_cached_value, save_cached_value
from benchmark.data.cache_paths import get_audio_info_path
from benchmark.data.dataset import Dataset
from benchmark.data.decoding.stream import get_file_version
from benchmark.errors import InputError
from benchmark.files import compute_digest
from benchmark.log import logger
from benchmark.parallel import map_parallel
from benchmark.progress import show_progress
from benchmark.text import format_count

MAX_LISTED_ERROR_COUNT = 200


def validate_audio(dataset: Dataset, skip_bad: bool) -> Dataset:
    """Check that the audio of every clip can be decoded.

    Args:
        dataset: The data set.
        skip_bad: Whether to exclude unreadable clips, with a warning, instead of raising an error.

    Returns:
        The readable clips, with one more column for each field of `AudioInfo`. `skipped` names the others.

    Raises:
        InputError: If a clip's path is ambiguous, no file is readable, or a file is unreadable without `skip_bad`.
            The message lists the unreadable files together.
    """
    if dataset.ambiguous_path_errors:
        raise InputError(dataset.ambiguous_path_errors[0])
    infos, errors = _probe_clips(
        list(dataset.clips["path"]),
        list_segments(dataset.clips),
        progress_label=f"Checking the audio of {dataset.name}",
    )
    if errors:
        message = _format_errors(errors)
        if not any(infos):
            raise InputError(f"{message}\nNo clip is readable. Check the location of the audio.")
        if not skip_bad:
            raise InputError(f"{message}\nFix them, or skip them with --skip-bad.")
        logger.warning(f"{message}\nThey are skipped.")
    is_readable = pd.Series([info is not None for info in infos])
    info_columns = pd.DataFrame(asdict(info) for info in infos if info is not None)
    clips = dataset.clips[is_readable].reset_index(drop=True).join(info_columns)
    skipped_clips = dataset.clips[~is_readable]
    return replace(
        dataset,
        clips=clips,
        skipped_clip_names=tuple(skipped_clips["name"]),
        skipped_clip_folds=tuple(skipped_clips.get("fold", ())),
    )


def list_segments(clips: pd.DataFrame) -> list[Segment | None]:
    """Return the segment of each row of `clips`, or None where the clip is a whole file."""
    if "segment_start" not in clips:
        return [None] * len(clips)
    return [
        None if pd.isna(start) else Segment(float(start), float(end))
        for start, end in zip(clips["segment_start"], clips["segment_end"], strict=True)
    ]


def check_audio_readable(paths: Sequence[Path]) -> None:
    """Raise `InputError`, listing the files, if any of `paths` cannot be decoded. The cache is not used."""
    results = map_parallel(_try_probe_audio, paths, on_progress=lambda fraction: None)
    errors = [result for result in results if isinstance(result, AudioDecodeError)]
    if errors:
        raise InputError(_format_errors(errors))


def _probe_clips(
    paths: list[Path], segments: list[Segment | None], progress_label: str
) -> tuple[list[AudioInfo | None], list[AudioDecodeError]]:
    """Probe the clips that are not cached. Return each clip's `AudioInfo`, or None, and the decoding errors."""
    cache_path = get_audio_info_path(compute_digest(os.fsencode(os.path.commonpath(paths)), DECODING_REVISION))
    info_by_key = load_cached_value(cache_path, dict[str, AudioInfo]) or {}
    clips = list(zip(paths, segments, strict=True))
    keys = [_compute_clip_key(path, segment) for path, segment in clips]
    uncached_clips = {key: clip for key, clip in zip(keys, clips, strict=True) if key not in info_by_key}
    with show_progress(progress_label) as on_progress:
        results = map_parallel(lambda clip: _try_probe_audio(*clip), list(uncached_clips.values()), on_progress)

    errors = []
    for key, result in zip(uncached_clips, results, strict=True):
        if isinstance(result, AudioInfo):
            info_by_key[key] = result
        else:
            errors.append(result)
    if len(errors) < len(results):
        save_cached_value(cache_path, info_by_key)
    return [info_by_key.get(key) for key in keys], errors


def _compute_clip_key(path: Path, segment: Segment | None) -> str:
    """Return a cache key that changes whenever the file does."""
    try:
        file_version = get_file_version(path)
    except OSError:
        file_version = None
    return compute_digest(os.fsencode(path), file_version, segment)


def _try_probe_audio(path: Path, segment: Segment | None = None) -> AudioInfo | AudioDecodeError:
    try:
        return probe_audio(path, segment)
    except AudioDecodeError as error:
        # The original's traceback and context would keep decoded samples in memory.
        return AudioDecodeError(error.path, error.reason)


def _format_errors(errors: Sequence[AudioDecodeError]) -> str:
    # All segments of an unreadable file have the same error.
    messages = list(dict.fromkeys(map(str, errors)))
    file_count = len({error.path for error in errors})
    lines = [f"{format_count(file_count, 'audio file')} cannot be read:", *messages[:MAX_LISTED_ERROR_COUNT]]
    if len(messages) > MAX_LISTED_ERROR_COUNT:
        lines.append(f"and {len(messages) - MAX_LISTED_ERROR_COUNT:,} more")
    return "\n  ".join(lines)
