"""Derives each clip's recording from its path, as `--source` specifies."""

import re
from pathlib import Path

import pandas as pd

from benchmark.data.discovery import find_common_directory, format_path
from benchmark.errors import InputError
from benchmark.text import format_count, format_truncated_list


def derive_recordings(clips: pd.DataFrame, file_names: pd.Series, source: str) -> list[str]:
    """Return the name of each clip's recording.

    Args:
        clips: The clips, with the columns `name` and `path`.
        file_names: The name of each clip's file, without directories.
        source: `clip` for one recording per clip, `folder` for the name of the parent directory, or a regular
            expression whose groups capture the recording in the file name or else in the directories that tell
            the clips apart.

    Raises:
        InputError: If `source` is an invalid regular expression, or does not give every clip a recording.
    """
    if source == "clip":
        return list(clips["name"])
    if source == "folder":
        return _derive_from_directories(clips)
    return _derive_from_pattern(clips, file_names, source)


def _derive_from_directories(clips: pd.DataFrame) -> list[str]:
    recordings = [format_path(Path(path.parent.name)) for path in clips["path"]]
    if len(set(recordings)) <= (clips["label"].nunique() if "label" in clips else 1):
        raise InputError("--source folder needs a directory for each recording, such as dog/park/1.wav.")
    return recordings


def _derive_from_pattern(clips: pd.DataFrame, file_names: pd.Series, source: str) -> list[str]:
    try:
        pattern = re.compile(source)
    except re.error as error:
        raise InputError(f"--source '{source}' is not folder, clip or a regular expression: {error}.") from None
    common_directory = find_common_directory(clips["path"].tolist())
    matches = [
        pattern.search(file_name) or _search_path(pattern, path, common_directory)
        for file_name, path in zip(file_names, clips["path"], strict=True)
    ]
    recordings = [_format_match(match) if match else "" for match in matches]
    unmatched_names = [name for name, recording in zip(clips["name"], recordings, strict=True) if not recording]
    if unmatched_names:
        raise InputError(
            f"--source '{source}', as a regular expression, does not match "
            f"{format_count(len(unmatched_names), 'clip')}: {format_truncated_list(unmatched_names)}. "
            "If it is a column's header, write --column source=NAME."
        )
    return recordings


def _search_path(pattern: re.Pattern[str], path: Path, common_directory: Path) -> re.Match[str] | None:
    """Search the part of `path` below `common_directory`. The directories above may give context, but no capture."""
    own_length = len(path.relative_to(common_directory).as_posix())
    for directory in (common_directory, *common_directory.parents):
        relative_path = path.relative_to(directory).as_posix()
        for text in (relative_path, f"/{relative_path}"):
            for match in pattern.finditer(text):
                capture_starts = [start for start, end in match.regs[1:] if end > start] or [match.start()]
                if max(capture_starts) >= len(text) - own_length:
                    return match
    return None


def _format_match(match: re.Match[str]) -> str:
    """Return the non-empty groups joined by slashes, or else the whole match."""
    return "/".join(group for group in match.groups() if group) or match[0]
