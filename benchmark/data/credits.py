"""Reads each clip's Freesound uploader from the credits file of UrbanSound8K or ESC."""

import re
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from benchmark.data.manifest import Manifest
from benchmark.data.releases import parse_file_names
from benchmark.errors import InputError
from benchmark.text import format_count, format_truncated_list

UPLOADER = "uploader"
"""The name of the group."""


def read_uploaders(names: pd.Series, manifest: Manifest, data_path: Path) -> pd.Series:
    """Look up the uploader of each clip's recording.

    Args:
        names: The clips' file names.
        manifest: The data set that the clips belong to.
        data_path: The table or directory that the clips were read from. The credits file is searched for near it, and
            then in the fetched data set.

    Returns:
        The uploaders, with the index of `names`.

    Raises:
        InputError: If there is no credits file, or it lacks the recording of a clip.
    """
    for path in _list_credits_paths(manifest, data_path):
        entries = re.finditer(manifest.credits.pattern, path.read_text(encoding="utf-8", errors="replace"))
        uploader_by_recording = {entry["recording"]: entry["uploader"] for entry in entries}
        if uploader_by_recording:
            break
    else:
        raise InputError(
            f"--group {UPLOADER} needs the file {manifest.credits.file_name} of the {manifest.title} release. "
            f"Copy it into {data_path if data_path.is_dir() else data_path.parent}."
        )
    uploaders = parse_file_names(names, manifest)["recording"].map(uploader_by_recording)
    unknown_names = names[uploaders.isna()]
    if len(unknown_names):
        raise InputError(
            f"{path} has no uploader for {format_count(len(unknown_names), 'clip')}: "
            f"{format_truncated_list(unknown_names)}. Add a column named {UPLOADER} to the table."
        )
    return uploaders


def _list_credits_paths(manifest: Manifest, data_path: Path) -> Iterator[Path]:
    """Yield the files that have the credits file's name, nearest first. A project's own LICENSE may be among them."""
    directory = (data_path if data_path.is_dir() else data_path.parent).absolute()
    file_name = manifest.credits.file_name
    for root in (directory, directory.parent, manifest.directory):
        paths = [root / file_name, *sorted(root.glob(f"*/{file_name}"))]
        yield from (path for path in paths if path.is_file())
