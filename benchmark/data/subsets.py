"""Builds a split from one table, list or directory per subset."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from benchmark.data.assembly import add_groups, build_file_names, build_segment_names
from benchmark.data.clip_lookup import append_table_segments, find_clip_indices
from benchmark.data.collection import ClipCollection, concatenate_collections
from benchmark.data.dataset import TRAIN, Dataset
from benchmark.data.discovery import SEGMENT_FRAGMENT, format_path
from benchmark.data.options import DatasetOptions
from benchmark.data.releases import infer_metadata_from_names
from benchmark.data.table import InputTable, check_cells_filled
from benchmark.errors import InputError
from benchmark.text import format_count


def combine_subsets(
    parts: Sequence[tuple[str, ClipCollection]], options: DatasetOptions, *, name: str, path: Path
) -> ClipCollection:
    """Join collections into one data set whose split they define.

    Args:
        parts: The subset and the clips of each table or directory.
        options: The groups, which each part must supply.
        name: The name of the result.
        path: The path by which messages refer to it.
    """
    known_labels = {label for _, part in parts if "label" in part.clips for label in part.clips["label"].dropna()}
    collections = []
    for subset, part in parts:
        clips = add_groups(part, options).assign(fold=subset)
        if "label" not in clips:
            # The directory of a subset's only class cannot be told from a data set's directory but by its name.
            directory_names = clips["path"].map(lambda file: format_path(Path(file.parent.name)))
            if directory_names.isin(known_labels).all():
                clips["label"] = directory_names
        elif "recording" not in clips:
            # Lists often number the classes in an order of their own, and the file names still give the recordings.
            clips = infer_metadata_from_names(clips.drop(columns="label"))[0].assign(label=clips["label"])
        collections.append(replace(part, clips=clips, missing_label_error=_get_label_error(part, clips)))
    return concatenate_collections(collections, name=name, path=path)


def select_subsets(
    collection: ClipCollection, selectors: Sequence[tuple[str, InputTable | Path]], options: DatasetOptions
) -> ClipCollection:
    """Replace the split of `collection` by one that tables or directories select.

    Args:
        collection: The whole data set.
        selectors: The subset and the table or directory of each selection. Without one for training, the clips that
            none selects are the training clips. With one, those clips are not used.
        options: Defines the headers of the tables.

    Raises:
        InputError: If a table names a clip that `collection` lacks, or a directory holds none.
    """
    clips = collection.clips.reset_index(drop=True)
    masks = [(subset, _select_clips(clips, selector, collection.name, options)) for subset, selector in selectors]
    is_unlisted = ~pd.concat([mask for _, mask in masks], axis=1).any(axis=1)
    unlisted_count = format_count(int(is_unlisted.sum()), "clip")
    if all(subset != TRAIN for subset, _ in selectors):
        masks.append((TRAIN, is_unlisted))
        collection = collection.add_note(f"The training subset is the {unlisted_count} that no other subset lists.")
    elif is_unlisted.any():
        collection = collection.add_note(f"Not used: {unlisted_count} that no subset lists.")

    selected_clips = pd.concat(clips[mask].assign(fold=subset) for subset, mask in masks).sort_index(kind="stable")
    is_repeated = pd.MultiIndex.from_arrays([selected_clips.index, selected_clips["fold"]]).duplicated()
    tables = [selector for _, selector in selectors if isinstance(selector, InputTable) and not selector.is_in_memory]
    return replace(
        collection,
        clips=selected_clips[~is_repeated].reset_index(drop=True),
        table_paths=(*collection.table_paths, *(table.path for table in tables)),
        audio_files=tuple(collection.list_unused_audio_files()),
    )


def _get_label_error(part: ClipCollection, clips: pd.DataFrame) -> str:
    if "label" in clips and clips["label"].notna().all():
        return ""
    return f"{part.missing_label_error} To use the labelled clips alone, give the path of their table or directory."


def _select_clips(
    clips: pd.DataFrame, selector: InputTable | Path, data_name: str, options: DatasetOptions
) -> pd.Series:
    """Return whether `selector` selects each of `clips`. A file's name selects all its segments."""
    if isinstance(selector, Path):
        directory = selector.resolve()
        parents = clips["path"].map(lambda path: path.parent)
        is_selected = parents.isin({parent for parent in set(parents) if parent.resolve().is_relative_to(directory)})
        if not is_selected.any():
            raise InputError(f"{selector} holds no clip of {data_name}. To join it with other data, omit {data_name}.")
        return is_selected

    rows = selector.select_columns({"clip": options.get_listing_headers()}, required=["clip"])
    check_cells_filled(rows, selector.path, ["clip"])
    cells, names = rows["clip"], build_file_names(clips)
    if "segment_start" in clips:
        cells = append_table_segments(cells, selector, options)
        if any(map(SEGMENT_FRAGMENT.search, cells)):
            names = build_segment_names(names, clips)
    candidates = pd.DataFrame({"name": names, "path": clips["path"]}).drop_duplicates("name").reset_index(drop=True)
    indices = find_clip_indices(cells, Dataset(name=data_name, clips=candidates), selector.path)
    return names.isin(candidates["name"][indices])
