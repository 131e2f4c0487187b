"""Converts the rows of a table to clips: paths, labels, recordings, folds, times and groups."""

import re
from dataclasses import replace
from pathlib import Path

import pandas as pd

from benchmark.data.collection import ClipCollection
from benchmark.data.dataset import SUBSET_ALIASES, TEST, TRAIN, format_group_column, normalize_fold_names
from benchmark.data.directories import list_directory_names, pop_split_directories
from benchmark.data.discovery import AudioLocator, format_path, get_absolute_path, get_table_root, parse_file_name
from benchmark.data.known_names import add_published_metadata
from benchmark.data.labels import get_spelling_key
from benchmark.data.manifest import Manifest
from benchmark.data.options import DatasetOptions
from benchmark.data.releases import find_manifest_by_header
from benchmark.data.segments import (
    SEGMENT_ROLES,
    check_segment_times,
    explain_times_as_segments,
    parse_time_column,
    read_segment_times,
    select_segment_headers,
)
from benchmark.data.subset_names import find_subset_in_path
from benchmark.data.table import HeadersByRole, InputTable, check_cells_filled, is_raven_table, normalize_header
from benchmark.data.table_formats import EMBEDDED_AUDIO_HEADER
from benchmark.errors import InputError
from benchmark.log import logger
from benchmark.text import format_count, format_truncated_list

CLIP_ROLES = ("path", "label", "fold", "split", "source", "start", "end")
SUBSET_HEADERS = ("subset", "set", "partition", "usage")
"""These have other meanings too, so such a column is the split only if all its cells name subsets."""
ROW_NUMBER_HEADERS = ("", "index", "unnamed0", "view")
"""The normalized headers of columns that may differ between two rows of one clip. `view` is Raven's."""
MAX_SPLIT_DIRECTORY_DEPTH = 3


def build_locator(
    table: InputTable, options: DatasetOptions, *, subset: str | None = None, search_directory: Path | None = None
) -> AudioLocator:
    """Build the locator of the audio of `table`.

    Args:
        table: The table. The paths in a DataFrame are relative to the working directory.
        options: Its `audio_directory` overrides the other directories.
        subset: The table's subset, if it is known. Else the table's name may tell it.
        search_directory: Where to search for files, instead of the table's own directory.
    """
    base_directory = get_absolute_path(table.path).parent
    if options.audio_directory:
        base_directory = search_directory = get_absolute_path(options.audio_directory)
    elif not table.is_in_memory:
        search_directory = search_directory or get_table_root(get_absolute_path(table.path))
    # The name has priority, because a table named val.csv can be given as --test.
    subset = find_subset_in_path([table.path.name]) or subset
    return AudioLocator(table.path, base_directory=base_directory, search_directory=search_directory, subset=subset)


def read_table_clips(
    table: InputTable, locator: AudioLocator, options: DatasetOptions, *, is_subset: bool
) -> ClipCollection:
    """Convert each row of `table` to a clip.

    Args:
        table: A table with a path column.
        locator: Resolves the cells of that column to files.
        options: Defines the header of each role, and the groups.
        is_subset: Whether `table` is one subset, which may lack labels and whose paths define no split.

    Raises:
        InputError: If a column that `options` names is missing, a cell is empty or invalid, or two rows of one clip
            differ.
    """
    publisher = find_manifest_by_header(table)
    headers_by_role = _select_headers(table, publisher, options)
    required_roles = [role for role in (*CLIP_ROLES, *SEGMENT_ROLES) if role in options.columns and role != "label"]
    if "label" in options.columns and not is_subset:
        required_roles.append("label")
    if EMBEDDED_AUDIO_HEADER not in table.headers:
        required_roles.append("path")
    rows = table.select_columns(headers_by_role, required=required_roles)
    if "selection" in rows:
        # Raven repeats a selection for each view of the sound.
        rows = rows.drop_duplicates()

    clips = _locate_clips(rows, locator, has_published_names=publisher is not None)
    if "label" in rows:
        clips["label"] = rows["label"].mask(rows["label"] == "")
    for role in rows.columns:
        if role == "source" or role.startswith(format_group_column("")):
            check_cells_filled(rows, table.path, [role])
            clips["recording" if role == "source" else role] = _normalize_identifiers(rows[role])
    if "source" in rows:
        clips["recording"] = clips["recording"].map(get_spelling_key)
    if "start" in rows and "end" in rows:
        clips["start"], clips["end"] = _read_source_times(rows, table.path)

    collection = ClipCollection(
        name=table.path.stem,
        path=table.path,
        clips=clips,
        table_paths=() if table.is_in_memory else (table.path,),
        missing_label_error=_explain_missing_labels(table, rows, options),
        ambiguous_path_errors=tuple(locator.ambiguous_path_errors),
    )
    collection = _add_folds(collection, rows, use_directories=not is_subset and not options.subset_sources)
    collection = add_published_metadata(collection, publisher=publisher, headers=table.headers)
    collection = _add_segments(collection, rows, options)
    unused_indices = _list_unused_columns(table, headers_by_role, rows, collection.clips)
    _check_repeated_rows(collection.clips, table, unused_indices)
    if unused_indices and not collection.manifest:
        unused_headers = format_truncated_list((table.headers[index] for index in unused_indices), 8)
        collection = collection.add_note(f"Columns not used: {unused_headers}.")
    return collection


def read_table_split(table: InputTable, options: DatasetOptions) -> pd.Series | None:
    """Read each row's fold or subset from a split file or a prediction file.

    A column that `--column` names has priority, if `table` has it. Else, if there are both columns, `split` is used
    when it has a training subset and a test subset, and `fold` otherwise.

    Returns:
        The normalized names by line number, or None if `table` has neither column.

    Raises:
        InputError: If a cell is empty, or the column mixes kinds of name.
    """
    return _read_split_column(_select_split_columns(table, options), table.path)


def read_secondary_folds(table: InputTable, options: DatasetOptions) -> pd.Series | None:
    """Read the column, `fold` or `split`, that `read_table_split` does not use. Return None unless there are both."""
    return _read_secondary_column(_select_split_columns(table, options), table.path)


def _select_split_columns(table: InputTable, options: DatasetOptions) -> pd.DataFrame:
    named_roles = [
        role for role in ("fold", "split") if role in options.columns and table.has_column(options.columns[role])
    ]
    headers_by_role = options.get_headers_by_role(*named_roles or ("fold", "split"), include_defaults=True)
    return table.select_columns(headers_by_role, required=[])


def _select_split_role(rows: pd.DataFrame, table_path: Path) -> str:
    """Return the column that is the split of `rows`, which have both `fold` and `split`."""
    subsets = normalize_fold_names(rows["split"][rows["split"] != ""], table_path)
    return "split" if {TRAIN, TEST} <= set(subsets) else "fold"


def _read_secondary_column(rows: pd.DataFrame, table_path: Path) -> pd.Series | None:
    """Return the column that `_select_split_role` does not select, as `ROLE=CELL`. Any cell is valid, also `""`."""
    if "split" not in rows or "fold" not in rows:
        return None
    role = "fold" if _select_split_role(rows, table_path) == "split" else "split"
    return f"{role}=" + _normalize_identifiers(rows[role]).str.casefold()


def _read_split_column(rows: pd.DataFrame, table_path: Path) -> pd.Series | None:
    """Normalize the `split` or the `fold` of `rows`, as `read_table_split` describes."""
    if "split" in rows and "fold" in rows:
        role = _select_split_role(rows, table_path)
        logger.warning(f"{table_path} has both folds and subsets. Its column '{role}' is used as its split.")
    elif "fold" in rows:
        role = "fold"
    elif "split" in rows:
        role = "split"
    else:
        return None
    check_cells_filled(rows, table_path, [role])
    return normalize_fold_names(rows[role], table_path)


def _select_headers(table: InputTable, publisher: Manifest | None, options: DatasetOptions) -> HeadersByRole:
    """Return each role's headers: those from `--column`, else the publisher's, else the defaults."""
    headers_by_role = dict(options.get_headers_by_role(*CLIP_ROLES))
    if "path" not in options.columns:
        headers_by_role["path"] = [*headers_by_role["path"], "clip"]
    if publisher:
        for role, header in publisher.columns.items():
            if role not in options.columns:
                headers_by_role[role] = [header]
    for role, other_role in (("fold", "split"), ("split", "fold")):
        if role in options.columns:
            del headers_by_role[other_role]
    if not table.has_any_column([*options.get_headers("fold"), *options.get_headers("split")]):
        headers_by_role["subset"] = SUBSET_HEADERS
    if is_raven_table(table):
        headers_by_role["selection"] = ["selection"]
    for group in options.groups:
        headers_by_role[format_group_column(group)] = [group]
    return {**headers_by_role, **select_segment_headers(table, options), "embedded": [EMBEDDED_AUDIO_HEADER]}


def _locate_clips(rows: pd.DataFrame, locator: AudioLocator, *, has_published_names: bool) -> pd.DataFrame:
    """Return the columns `path`, `name` and `spelling`."""
    if "embedded" in rows:
        check_cells_filled(rows.rename(columns={"embedded": "audio"}), locator.table_path, ["audio"])
        numbered_names = f"{locator.table_path.stem}-" + rows.index.astype(str).to_series(index=rows.index)
        spellings = rows["path"].where(rows["path"] != "", numbered_names) if "path" in rows else numbered_names
        paths, names = rows["embedded"].map(Path), spellings.map(parse_file_name)
    else:
        check_cells_filled(rows, locator.table_path, ["path"])
        spellings = rows["path"]
        paths = spellings.map({cell: locator.locate_file(cell) for cell in spellings.unique()}.__getitem__)
        if has_published_names:
            names = spellings.map(parse_file_name)
        else:
            names = paths.map(lambda path: path.name if path.name.isascii() else format_path(Path(path.name)))
    return pd.DataFrame({"path": paths, "name": names, "spelling": spellings})


def _normalize_identifiers(cells: pd.Series) -> pd.Series:
    """Remove the zero fraction that a spreadsheet or pandas adds to an integer: `17367.0` becomes `17367`."""
    return cells.map({cell: re.sub(r"^(\d+)[.,]0$", r"\1", cell) for cell in cells.unique()}.__getitem__)


def _read_source_times(rows: pd.DataFrame, table_path: Path) -> tuple[pd.Series, pd.Series]:
    start, end = parse_time_column(rows["start"], table_path), parse_time_column(rows["end"], table_path)
    invalid_lines = rows.index[end < start]
    if len(invalid_lines):
        raise InputError(f"{table_path}, line {format_truncated_list(invalid_lines)}: the clip ends before it starts.")
    return start, end


def _explain_missing_labels(table: InputTable, rows: pd.DataFrame, options: DatasetOptions) -> str:
    if "label" not in rows:
        return (
            f"{table.path} has no column '{options.get_headers('label')[0]}', and not all of its file names are "
            f"UrbanSound8K's or ESC-50's. Its columns are {format_truncated_list(table.headers, 12)}. Name the label "
            "column with --column label=NAME or, for a split file or predictions, give their data set too."
        )
    empty_lines = rows.index[rows["label"] == ""]
    if len(empty_lines):
        return f"{table.path} has no label on line {format_truncated_list(empty_lines)}. Fill it in, or remove the row."
    return ""


def _add_folds(collection: ClipCollection, rows: pd.DataFrame, *, use_directories: bool) -> ClipCollection:
    """Add the split in a column or else, with `use_directories`, the one in the directories of the paths."""
    clips = collection.clips
    if "subset" in rows and set(map(str.casefold, rows["subset"].unique())) <= set(SUBSET_ALIASES):
        rows = rows.rename(columns={"subset": "split"})
    folds = _read_split_column(rows, collection.path)
    if folds is not None:
        if (secondary_folds := _read_secondary_column(rows, collection.path)) is not None:
            clips = clips.assign(secondary_fold=secondary_folds)
        return replace(collection, clips=clips.assign(fold=folds))
    if not use_directories:
        return collection
    directory_folds = pop_split_directories(list_directory_names(clips["path"].tolist()), MAX_SPLIT_DIRECTORY_DEPTH)
    if not directory_folds or len(set(directory_folds)) < 2:
        return collection
    collection = replace(collection, clips=clips.assign(fold=directory_folds))
    return collection.add_note("The split comes from the directories in the paths.")


def _add_segments(collection: ClipCollection, rows: pd.DataFrame, options: DatasetOptions) -> ClipCollection:
    """Add `segment_start` and `segment_end` if the rows are segments. A file is by default a recording."""
    clips = collection.clips
    times = read_segment_times(rows, collection.path)
    note = "Each row is a segment of its file."
    if times is None and set(SEGMENT_ROLES) & set(options.columns):
        raise InputError(
            f"{collection.path}: a segment needs a start, and an end or a duration. Name the other column with "
            "--column segment_start=NAME, segment_end=NAME or segment_duration=NAME."
        )
    if times is None and "start" in rows and ("end" in rows or "segment_duration" in rows):
        start = parse_time_column(rows["start"], collection.path)
        if "end" in rows:
            end = parse_time_column(rows["end"], collection.path)
        else:
            end = start + parse_time_column(rows["segment_duration"], collection.path)
        if reason := explain_times_as_segments(clips, start, end):
            check_segment_times(start, end, collection.path)
            times, note = (start, end), f"Each row is a segment of its file, because {reason}."
    if times is not None:
        clips = clips.assign(segment_start=times[0], segment_end=times[1], start=times[0], end=times[1])
        if "recording" not in clips:
            clips["recording"] = clips["path"].map(str)
        return replace(collection, clips=clips).add_note(note)

    if "start" in rows and "end" in rows:
        return collection.add_note("Each clip is a whole file; start and end are its position in its recording.")
    if "start" in options.columns or "end" in options.columns:
        raise InputError(f"{collection.path} has only one of start and end. Name both with --column.")
    return collection


def _list_unused_columns(
    table: InputTable, headers_by_role: HeadersByRole, rows: pd.DataFrame, clips: pd.DataFrame
) -> list[int]:
    """Return the indices of the columns that did not reach `clips`. A role's empty column is not among them."""
    unused_roles: set[str] = set()
    if "segment_start" not in clips:
        unused_roles |= {*SEGMENT_ROLES, "file_offset"}
    if "start" not in clips:
        unused_roles |= {"start", "end"}
    if "fold" not in clips:
        unused_roles.add("subset")
    used_roles = set(headers_by_role) - unused_roles.intersection(rows.columns)
    used_indices = {table.find_column_index(headers_by_role[role]) for role in used_roles}
    if "embedded" in rows:
        used_indices.add(table.find_column_index(["audio"]))
    return [
        index
        for index, header in enumerate(table.headers)
        if index not in used_indices and normalize_header(header) not in ROW_NUMBER_HEADERS
    ]


def _check_repeated_rows(clips: pd.DataFrame, table: InputTable, unused_indices: list[int]) -> None:
    """Raise `InputError` if two rows of one clip differ in any column, so that they are not merged as duplicates."""
    key_columns = [column for column in ("name", "path", "segment_start", "segment_end") if column in clips]
    if clips["name"].is_unique:
        return
    repeated_clips = clips[clips.duplicated(key_columns, keep=False)].drop(columns="spelling")
    if repeated_clips.empty:
        return
    unused_cells = table.read_columns(unused_indices).rename(columns=lambda index: f"'{table.headers[index]}'")
    distinct_rows = repeated_clips.join(unused_cells).drop_duplicates()
    conflicts = distinct_rows[distinct_rows.duplicated(key_columns, keep=False)]
    if conflicts.empty:
        return
    clip_numbers = conflicts.groupby(key_columns, dropna=False, sort=False).ngroup()
    rows = conflicts[clip_numbers == clip_numbers.iloc[0]]
    column, values = next((column, values) for column, values in rows.items() if values.nunique(dropna=False) > 1)
    raise InputError(
        f"{table.path} lists {format_count(clip_numbers.nunique(), 'clip')} more than once: '{rows['name'].iloc[0]}' "
        f"has the {column} {' and '.join(map(str, values.unique()[:2]))} (line {format_truncated_list(rows.index)}). "
        "Keep one row per clip or, if the rows are segments, name their times with --column segment_start=NAME "
        "--column segment_end=NAME."
    )
