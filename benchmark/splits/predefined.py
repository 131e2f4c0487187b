"""The splits that come from the user: the data set's own, and split tables. This module decides what is `official`."""

import numpy as np
import pandas as pd

from benchmark.commands import DataSource
from benchmark.data.clip_lookup import append_table_segments, check_all_clips_listed, find_unique_clip_indices
from benchmark.data.dataset import TEST, TRAIN, Dataset
from benchmark.data.options import DatasetOptions
from benchmark.data.releases import attach_official_folds, has_official_folds
from benchmark.data.table import InputTable, check_cells_filled, get_table_path, open_table
from benchmark.data.table_clips import read_secondary_folds, read_table_split
from benchmark.errors import InputError
from benchmark.log import logger
from benchmark.splits.split import CUSTOM, FILE, OFFICIAL, SPLIT_KINDS, Split
from benchmark.text import format_count, format_truncated_list


def get_predefined_split(dataset: Dataset) -> str | None:
    """Return the name or path of the split that comes with `dataset`, if it has one."""
    if dataset.is_split_listing:
        return str(dataset.table_path)
    if dataset.has_column("fold"):
        return read_fold_column(dataset).kind
    return None


def read_fold_column(dataset: Dataset) -> Split:
    """Return the split in the column `fold` of `dataset`, without validating it.

    The split of a published data set is `custom` unless its folds are verified as the publisher's.
    """
    kind = OFFICIAL if not (dataset.manifest or dataset.has_published_clips) or has_official_folds(dataset) else CUSTOM
    return Split(kind=kind, name=kind, assignment=dataset.clips["fold"].to_numpy(object))


def build_predefined_split(dataset: Dataset) -> Split:
    """Return the `official` or `custom` split of `dataset`. Raise `InputError` if it is missing or unusable."""
    if dataset.has_column("fold"):
        split = read_fold_column(dataset)
        _validate_split(split, source_name=dataset.name)
        return split
    if dataset.manifest:
        raise InputError(
            f"The official folds of {dataset.name} are not in these files. Fetch it, or give a split file."
        )
    raise InputError(f"{dataset.name} has no predefined folds or subsets. Use --split grouped or inferred, or a file.")


def build_user_split(dataset: Dataset, assignment: np.ndarray, name: str) -> Split:
    """Build a split from an assignment that the user supplied.

    Args:
        dataset: The data set that the assignment covers.
        assignment: The name of each clip's fold or subset.
        name: The name of the table that holds the assignment.

    Returns:
        The data set's own split or the publisher's, if `assignment` is the same partition. Otherwise a split of the
        kind `FILE`.

    Raises:
        InputError: The assignment leaves no training clips or no test clips.
    """
    display_name = f"{name} (file)" if name in SPLIT_KINDS else name
    split = Split(kind=FILE, name=display_name, assignment=assignment)
    _validate_split(split, source_name=name)
    for candidate in (dataset, attach_official_folds(dataset, pd.Series(assignment))):
        if candidate.has_column("fold"):
            predefined_split = read_fold_column(candidate)
            if _compute_partition_key(predefined_split) == _compute_partition_key(split):
                return predefined_split
    return split


def read_split_table(dataset: Dataset, source: DataSource, options: DatasetOptions) -> Split:
    """Read the file or DataFrame `source`, which must assign every clip of `dataset` to exactly one fold or subset."""
    path = get_table_path(source)
    fold_names = read_fold_names(dataset, source, options)
    check_all_clips_listed(fold_names.index.to_series(), dataset.clips["name"], path, "clip")
    return build_user_split(dataset, fold_names.to_numpy(object), path.name)


def build_secondary_split(dataset: Dataset, source: DataSource, options: DatasetOptions) -> Split | None:
    """Return the partition that a split leaves unused because its table has both a `fold` and a `split` column.

    Args:
        dataset: The data set.
        source: A value that `build_split` has accepted.
        options: The column names. If they or the subsets choose the split, there is no secondary one.

    Returns:
        A split with one fold per distinct cell of the other column, or None if there are fewer than two.
    """
    if isinstance(source, pd.DataFrame) or source not in SPLIT_KINDS:
        table = open_table(source, options.get_listing_headers())
        cells = read_secondary_folds(table, options)
        if cells is None:
            return None
        clip_names = read_clip_column(table, dataset, options).drop_duplicates()
        clip_indices = find_unique_clip_indices(clip_names, dataset, table.path, skip_unknown=True)
        cells = cells[clip_indices.index].set_axis(pd.Index(clip_indices)).sort_index()
    elif source in (OFFICIAL, CUSTOM) and dataset.has_column("secondary_fold") and not options.subset_sources:
        cells = dataset.clips["secondary_fold"]
    else:
        return None
    if cells.nunique() < 2:
        return None
    role = cells.dropna().iloc[0].partition("=")[0]
    return Split(kind=FILE, name=f"{role} column", assignment=cells.fillna(f"{role}=").to_numpy(object))


def read_fold_names(
    dataset: Dataset, source: DataSource, options: DatasetOptions, *, skip_unknown: bool = False
) -> pd.Series:
    """Read the rows of a split table.

    Args:
        dataset: The data set whose clips the table names.
        source: The table's path, or a DataFrame.
        options: The column names with which the table is read.
        skip_unknown: Whether to omit, with a warning, the rows whose clips `dataset` lacks.

    Returns:
        The fold or subset of each listed clip, indexed and sorted by clip index.

    Raises:
        InputError: A column is missing, a cell is empty, or a clip is unknown or repeated.
    """
    table = open_table(source, options.get_listing_headers())
    rows = pd.DataFrame({"clip": read_clip_column(table, dataset, options)})
    fold_names = read_table_split(table, options)
    if fold_names is None:
        raise InputError(
            f"{table.path} has no column 'fold' or 'split'. Rename one, or name it with --column fold=NAME."
        )
    rows = drop_mirrored_duplicates(rows.assign(fold=fold_names), dataset)
    clip_indices = find_unique_clip_indices(rows["clip"], dataset, table.path, skip_unknown=skip_unknown)
    omitted_clips = rows["clip"].drop(clip_indices.index)
    if skip_unknown and len(omitted_clips):
        logger.warning(
            f"Omitting {format_count(len(omitted_clips), 'clip')} of {table.path} that {dataset.name} lacks: "
            f"{format_truncated_list(omitted_clips)}."
        )
    return fold_names[clip_indices.index].set_axis(pd.Index(clip_indices)).sort_index()


def read_clip_column(table: InputTable, dataset: Dataset, options: DatasetOptions) -> pd.Series:
    """Return the clip that each line of `table` names, with its segment if the clips of `dataset` are segments."""
    cells = table.select_columns({"clip": options.get_listing_headers()}, required=["clip"])
    check_cells_filled(cells, table.path, ["clip"])
    if dataset.has_column("segment_start"):
        return append_table_segments(cells["clip"], table, options)
    return cells["clip"]


def drop_mirrored_duplicates(rows: pd.DataFrame, dataset: Dataset) -> pd.DataFrame:
    """Drop the duplicates among `rows` whose `clip` also has duplicate rows in the table of `dataset`.

    A table with one row for each row of the data, such as the output of `bench split`, repeats them too.
    """
    spellings = pd.Series(dataset.input_spellings)
    return rows[~(rows.duplicated() & rows["clip"].isin(spellings[spellings.duplicated()]))]


def _validate_split(split: Split, source_name: str) -> None:
    """Raise `InputError`, naming the data set or file `source_name`, if `split` lacks training or test clips."""
    names = sorted(set(split.assignment))
    if split.has_subsets and not {TRAIN, TEST} <= set(names):
        raise InputError(
            f"{source_name} has only {' and '.join(names)} clips, and a split needs both train and test. Validation "
            "clips are never scored: rename the subset to test, or use --split grouped, inferred or random."
        )
    if len(names) < 2:
        raise InputError(
            f"{source_name} has one fold only, which leaves no training clips. Add folds, or use --split grouped."
        )


def _compute_partition_key(split: Split) -> set[tuple[bytes, bytes]]:
    """Return a value that is equal for splits that differ only in the names of their folds."""
    return {(fold.train.tobytes(), fold.test.tobytes()) for fold in split.folds}
