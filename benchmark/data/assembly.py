"""Turns a `ClipCollection` into a `Dataset`: it names the clips, checks the labels and applies the options."""

import re
from pathlib import Path

import pandas as pd

from benchmark.data.collection import ClipCollection
from benchmark.data.credits import UPLOADER, read_uploaders
from benchmark.data.dataset import SUBSETS, Dataset, RecordingOrigin, format_group_column
from benchmark.data.discovery import find_common_directory, format_path
from benchmark.data.labels import check_label_case, describe_label_lists, get_spelling_key, split_labels
from benchmark.data.options import SOURCE_AUTO, SOURCE_CLIP, DatasetOptions
from benchmark.data.recordings import derive_recordings
from benchmark.data.segments import append_segment_fragments
from benchmark.errors import InputError
from benchmark.log import logger
from benchmark.text import format_count, format_truncated_list


def build_dataset(collection: ClipCollection, options: DatasetOptions, *, require_labels: bool) -> Dataset:
    """Build the data set of `collection`, with its clips sorted by name and without duplicate rows.

    Args:
        collection: The clips.
        options: The label separator, the groups, and how to derive recordings.
        require_labels: Whether every clip must have a label. If not, incomplete labels are dropped.

    Raises:
        InputError: If the labels are invalid, a group is missing, or two rows give one clip different values.
    """
    clips = add_groups(collection, options).reset_index(drop=True)
    clips = _prepare_labels(clips, collection, options, require_labels=require_labels)
    for column in map(format_group_column, options.groups):
        clips[column] = clips[column].groupby(clips[column].map(get_spelling_key)).transform("first")
    bare_names = clips["name"]
    file_names = build_file_names(clips)
    clips["name"] = build_segment_names(file_names, clips)
    clips = _add_recordings(clips, bare_names=bare_names, file_names=file_names, options=options)
    clips["name"] = _rename_copies_in_subsets(clips)
    input_rows = _build_input_rows(clips) if "spelling" in clips else None
    clips = _drop_duplicate_rows(clips.drop(columns="spelling", errors="ignore"), collection.path)
    return Dataset(
        name=format_path(Path(collection.name)),
        clips=clips.sort_values("name").reset_index(drop=True),
        manifest=collection.manifest,
        table_path=collection.table_paths[0] if collection.table_paths else None,
        table_paths=collection.table_paths,
        ambiguous_path_errors=collection.ambiguous_path_errors,
        group_names=options.groups,
        recording_origin=_get_recording_origin(clips, options),
        has_published_clips=collection.manifest is not None or collection.has_published_part,
        input_rows=input_rows,
    )


def add_groups(collection: ClipCollection, options: DatasetOptions) -> pd.DataFrame:
    """Return the clips with a column for each `--group`. A published data set's credits file supplies `uploader`.

    Raises:
        InputError: If a group has no column.
    """
    clips = collection.clips
    for group in options.groups:
        column = format_group_column(group)
        if column in clips and clips[column].notna().all():
            continue
        if group.casefold() != UPLOADER or not collection.manifest:
            raise InputError(f"--group {group} needs a table with the column '{group}'; {collection.path} lacks it.")
        clips = clips.assign(**{column: read_uploaders(clips["name"], collection.manifest, collection.path)})
    return clips


def build_file_names(clips: pd.DataFrame) -> pd.Series:
    """Return the bare names of `clips` if each is one file's, and else the paths below their common directory."""
    files = pd.DataFrame({"name": clips["name"], "path": clips["path"].map(str)})
    if clips["name"].is_unique or files.drop_duplicates()["name"].is_unique:
        return clips["name"]
    depth = len(find_common_directory(clips["path"].tolist()).parts)
    return clips["path"].map(lambda path: format_path(Path(*path.parts[depth:])))


def build_segment_names(file_names: pd.Series, clips: pd.DataFrame) -> pd.Series:
    """Return `file_names`, with the times appended for those of `clips` that are segments."""
    if "segment_start" not in clips:
        return file_names
    return pd.Series(append_segment_fragments(file_names, clips["segment_start"], clips["segment_end"]), clips.index)


def _prepare_labels(
    clips: pd.DataFrame, collection: ClipCollection, options: DatasetOptions, *, require_labels: bool
) -> pd.DataFrame:
    """Validate `label`, and add `labels` if a clip has several."""
    if "label" not in clips or clips["label"].isna().any():
        if require_labels:
            raise InputError(collection.missing_label_error)
        if "label" in clips:
            logger.warning(f"No labels are used, because {clips['label'].isna().sum():,} of the clips have none.")
        return clips.drop(columns="label", errors="ignore")
    label_tuples = split_labels(clips["label"], options.label_separator)
    labels = {label for label_tuple in label_tuples.unique() for label in label_tuple}
    if require_labels:
        check_label_case(labels, collection.path)
    clips["label"] = label_tuples.map((options.label_separator or ",").join)
    if max(map(len, label_tuples)) > 1:
        clips["labels"] = label_tuples
    elif not options.label_separator and (message := describe_label_lists(labels, collection.path)):
        if require_labels:
            raise InputError(message)
        logger.warning(f"No labels are used. {message}")
        return clips.drop(columns="label")
    return clips


def _add_recordings(
    clips: pd.DataFrame, *, bare_names: pd.Series, file_names: pd.Series, options: DatasetOptions
) -> pd.DataFrame:
    """Apply `--source`, and set `timeline`. A segment's timeline is its file."""
    if options.source and options.source != SOURCE_AUTO:
        clips["recording"] = derive_recordings(clips, bare_names, options.source)
    elif "segment_start" in clips and "recording" in clips:
        # A recording that is a file gets the file's name, which does not depend on the data set's location.
        clips["recording"] = clips["recording"].mask(clips["recording"] == clips["path"].map(str), file_names)
    if "start" in clips and "recording" in clips:
        timelines = clips["timeline"].fillna(clips["recording"]) if "timeline" in clips else clips["recording"]
        if "segment_start" in clips:
            timelines = timelines.where(clips["segment_start"].isna(), file_names)
        clips["timeline"] = timelines
    return clips


def _get_recording_origin(clips: pd.DataFrame, options: DatasetOptions) -> RecordingOrigin:
    """Return where the recordings come from. Inferred ones stay so when `api.load_dataset`'s result is read back."""
    if options.source == SOURCE_CLIP:
        return "declared"
    if "recording" in clips and all(re.fullmatch(r"inferred-\d+", name) for name in clips["recording"]):
        return "inferred"
    return "metadata"


def _rename_copies_in_subsets(clips: pd.DataFrame) -> pd.Series:
    """Give a clip that is listed in several subsets one name in each: `a.wav (train)`, and `a.wav` in the last."""
    if "fold" not in clips or clips["name"].is_unique or clips["fold"].iloc[0] not in SUBSETS:
        return clips["name"]
    ranks = clips["fold"].map(SUBSETS.index)
    is_copy = ranks < ranks.groupby(clips["name"]).transform("max")
    if is_copy.any():
        names = clips["name"][is_copy].unique()
        logger.warning(
            f"Several subsets list the same {format_count(len(names), 'clip')}: {format_truncated_list(names)}."
        )
    return clips["name"].mask(is_copy, clips["name"] + " (" + clips["fold"] + ")")


def _build_input_rows(clips: pd.DataFrame) -> pd.DataFrame:
    """Pair each name with its spelling. The name stands in for a spelling that is missing or fits several clips."""
    spellings = build_segment_names(clips["spelling"].fillna(""), clips)
    rows = pd.DataFrame({"name": clips["name"], "spelling": spellings})
    distinct_spellings = rows.drop_duplicates()["spelling"]
    is_unusable = spellings.isin(distinct_spellings[distinct_spellings.duplicated()]) | clips["spelling"].isna()
    return rows.assign(spelling=spellings.mask(is_unusable, clips["name"]))


def _drop_duplicate_rows(clips: pd.DataFrame, path: Path) -> pd.DataFrame:
    """Drop exact duplicates, and raise `InputError` if two tables give one clip different values."""
    if clips["name"].is_unique:
        return clips
    unique_rows = clips.drop_duplicates()
    conflicting_names = unique_rows["name"][unique_rows["name"].duplicated()].unique()
    if len(conflicting_names):
        raise InputError(
            f"The tables of {path} disagree on {format_count(len(conflicting_names), 'clip')}: "
            f"{format_truncated_list(conflicting_names)}. Keep one row per clip."
        )
    duplicate_count = len(clips) - len(unique_rows)
    logger.warning(f"{path} has {format_count(duplicate_count, 'duplicate row')}. Each clip counts once.")
    return unique_rows
