"""The clips of one table or directory, before they become a `Dataset`."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from benchmark.data.manifest import Manifest
from benchmark.data.releases import find_smallest_manifest
from benchmark.text import format_truncated_list


@dataclass(frozen=True, eq=False)
class ClipCollection:
    """Clips in the caller's order, with what was and was not read to find them.

    `clips` has the columns that `Dataset` documents, but `name` is the bare file name, which need not be unique, and
    `label` may be NaN. It also has `spelling`, the path as a table has it, unless it is from a directory.

    Attributes:
        name: The data set's name.
        path: The table or directory, for messages.
        clips: One row per row of the table, or per file of the directory.
        manifest: The manifest of the published data set that the clips are from, if any.
        has_published_part: Whether it holds published clips, also if they were relabelled or joined with others.
        table_paths: The tables and lists that were read.
        missing_label_error: Why some or all clips have no label.
        ambiguous_path_errors: One message for each row whose path matches several files.
        audio_files: The audio files beside the clips. Those that no clip uses are reported.
        unread_tables: The tables beside the clips that were not read.
        notes: Sentences for the summary, on how the input was interpreted.
    """

    name: str
    path: Path
    clips: pd.DataFrame
    manifest: Manifest | None = None
    has_published_part: bool = False
    table_paths: tuple[Path, ...] = ()
    missing_label_error: str = ""
    ambiguous_path_errors: tuple[str, ...] = ()
    audio_files: tuple[Path, ...] = ()
    unread_tables: tuple[Path, ...] = ()
    notes: tuple[str, ...] = ()

    def add_note(self, note: str) -> ClipCollection:
        """Return a copy with one more sentence in `notes`."""
        return replace(self, notes=(*self.notes, note))

    def list_unused_audio_files(self) -> list[Path]:
        """Return those of `audio_files` that no clip uses."""
        if not self.audio_files:
            return []
        used_paths = set(self.clips["path"])
        unmatched_files = [path for path in dict.fromkeys(self.audio_files) if path not in used_paths]
        if not unmatched_files:
            return []
        # A table may reach a file through other links than the search did.
        linked_paths = set(map(os.path.realpath, used_paths.difference(self.audio_files)))
        return [path for path in unmatched_files if not linked_paths or os.path.realpath(path) not in linked_paths]


def concatenate_collections(collections: Sequence[ClipCollection], *, name: str, path: Path) -> ClipCollection:
    """Join `collections` into one with `name` and `path`. Recordings and folds are dropped unless all have them."""
    if len(collections) == 1:
        return replace(collections[0], name=name, path=path)
    clips = pd.concat([collection.clips for collection in collections], ignore_index=True)
    notes = [note for collection in collections for note in collection.notes]
    for column in ("recording", "fold"):
        lacking_paths = [collection.path for collection in collections if column not in collection.clips]
        if column in clips and lacking_paths:
            clips = clips.drop(columns=column)
            notes.append(f"No {column}s are used, because those of {format_truncated_list(lacking_paths)} are unknown.")
    return ClipCollection(
        name=name,
        path=path,
        clips=clips,
        manifest=_find_common_manifest([collection.manifest for collection in collections], clips),
        has_published_part=any(collection.manifest or collection.has_published_part for collection in collections),
        table_paths=tuple(table_path for collection in collections for table_path in collection.table_paths),
        missing_label_error=next(filter(None, (collection.missing_label_error for collection in collections)), ""),
        ambiguous_path_errors=tuple(error for collection in collections for error in collection.ambiguous_path_errors),
        audio_files=tuple(file for collection in collections for file in collection.audio_files),
        unread_tables=tuple(table_path for collection in collections for table_path in collection.unread_tables),
        notes=tuple(dict.fromkeys(notes)),
    )


def _find_common_manifest(manifests: Sequence[Manifest | None], clips: pd.DataFrame) -> Manifest | None:
    first = manifests[0]
    if first and all(manifest and manifest.download == first.download for manifest in manifests):
        return find_smallest_manifest(first, clips["label"])
    return None
