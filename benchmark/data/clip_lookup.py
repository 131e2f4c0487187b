"""Matches the clip names in a split file, a prediction file or a file of pairs to the clips of a data set."""

from collections import defaultdict
from functools import cached_property
from pathlib import Path

import pandas as pd

from benchmark.data.dataset import Dataset
from benchmark.data.discovery import (
    SEGMENT_FRAGMENT,
    format_path,
    has_same_suffix,
    normalize_path_components,
    parse_path_cell,
)
from benchmark.data.options import DatasetOptions
from benchmark.data.segments import append_segment_fragments, read_segment_times, select_segment_headers
from benchmark.data.table import InputTable, escape_csv_cell
from benchmark.errors import InputError
from benchmark.text import format_count, format_truncated_list

NO_MATCH = -1


def find_clip_indices(cells: pd.Series, dataset: Dataset, table_path: Path, *, skip_unknown: bool = False) -> pd.Series:
    """Find the clip that each cell identifies, by its exact name or by the last components of its path.

    Args:
        cells: Clip names or paths.
        dataset: The data set to search.
        table_path: The origin of `cells`, for messages.
        skip_unknown: Whether to omit the cells that match no clip, instead of raising an error.

    Returns:
        Row indices into `dataset.clips`, with the index of `cells`.

    Raises:
        InputError: If a cell matches no clip, or several.
    """
    indices = cells.map(_ClipMatcher(dataset, table_path).find_index)
    if skip_unknown:
        return indices[indices != NO_MATCH]
    reject_clips(cells[indices == NO_MATCH], table_path, f"that {dataset.name} lacks")
    return indices


def find_unique_clip_indices(
    cells: pd.Series, dataset: Dataset, table_path: Path, *, skip_unknown: bool = False
) -> pd.Series:
    """Call `find_clip_indices`, omitting the cells that name a clip in `dataset.skipped_clip_names`.

    Raises:
        InputError: If a cell matches no clip or several, or two cells match one clip.
    """
    if dataset.skipped_clip_names:
        skipped_stems = set(map(_normalize_stem, dataset.skipped_clip_names)) - set(
            map(_normalize_stem, dataset.clips["name"])
        )
        is_skipped = cells.isin(dataset.skipped_clip_names) | cells.map(_normalize_stem).isin(skipped_stems)
        cells = cells[~is_skipped]
    indices = find_clip_indices(cells, dataset, table_path, skip_unknown=skip_unknown)
    reject_clips(cells[indices.index[indices.duplicated()]], table_path, "twice")
    return indices


def append_table_segments(cells: pd.Series, table: InputTable, options: DatasetOptions) -> pd.Series:
    """Complete the paths in a table that lists segments to their names, `FILE#t=START,END`.

    Args:
        cells: The clip column of `table`, for a data set of segments.
        table: The table. Its times are in the segment columns, or else in `start` and `end`.
        options: Defines the headers of those columns.

    Returns:
        The names, or `cells` if they are names already or the table has no times.
    """
    if any(map(SEGMENT_FRAGMENT.search, cells)):
        return cells
    times = read_segment_times(table.select_columns(select_segment_headers(table, options), []), table.path)
    if times is None:
        headers = {"segment_start": options.get_headers("start"), "segment_end": options.get_headers("end")}
        times = read_segment_times(table.select_columns(headers, []), table.path)
    if times is None:
        return cells
    return pd.Series(append_segment_fragments(cells, times[0][cells.index], times[1][cells.index]), cells.index)


def reject_clips(cells: pd.Series, table_path: Path, reason: str) -> None:
    """Raise `InputError`, "`table_path` names N clips `reason`", unless `cells` is empty."""
    if len(cells):
        raise InputError(
            f"{table_path} names {format_count(len(cells), 'clip')} {reason}: {format_truncated_list(cells)}."
        )


def check_all_clips_listed(indices: pd.Series, expected_names: pd.Series, table_path: Path, noun: str) -> None:
    """Check that a table lists every expected clip.

    Args:
        indices: The row indices of the clips that the table lists.
        expected_names: The names of the expected clips, indexed by row.
        table_path: The table's path, for the message.
        noun: What the message calls an expected clip, such as "test clip".

    Raises:
        InputError: If an expected clip is not in `indices`.
    """
    missing_names = expected_names[~expected_names.index.isin(indices)]
    if len(missing_names):
        raise InputError(
            f"{table_path} leaves out {format_count(len(missing_names), noun)}: {format_truncated_list(missing_names)}."
        )


class _ClipMatcher:
    """Looks up clips by exact name or spelling, and else by normalized path components."""

    def __init__(self, dataset: Dataset, table_path: Path) -> None:
        self.names = list(dataset.clips["name"])
        self.paths = list(dataset.clips["path"])
        self.table_path = table_path
        self.index_by_name = {}
        spellings = zip(dataset.input_indices.tolist(), dataset.input_spellings, strict=True)
        for index, name in [*spellings, *enumerate(self.names)]:
            self.index_by_name[escape_csv_cell(name)] = index
            self.index_by_name[name] = index

    @cached_property
    def _candidates_by_stem(self) -> dict[str, list[tuple[int, tuple[str, ...]]]]:
        """The row index and the normalized name components of each clip."""
        candidates = defaultdict(list)
        for index, name in enumerate(self.names):
            components = _normalize_cell(name)
            candidates[components[-1]].append((index, components))
        return candidates

    @cached_property
    def _path_components(self) -> list[tuple[str, ...]]:
        return [_normalize_cell(format_path(path)) for path in self.paths]

    def find_index(self, cell: str) -> int:
        """Return the row index of the clip that `cell` identifies, or `NO_MATCH`."""
        if cell in self.index_by_name:
            return self.index_by_name[cell]
        components = _normalize_cell(cell)
        candidates = self._candidates_by_stem.get(components[-1], [])
        matches = [index for index, name_components in candidates if has_same_suffix(name_components, components)]
        if len(matches) > 1:
            path_matches = [index for index in matches if has_same_suffix(self._path_components[index], components)]
            matches = path_matches or matches
        if len(matches) > 1:
            raise InputError(f"{self.table_path}: '{cell}' matches {len(matches)} clips. Include its directory.")
        return matches[0] if matches else NO_MATCH


def _normalize_cell(cell: str) -> tuple[str, ...]:
    return normalize_path_components(parse_path_cell(cell))


def _normalize_stem(cell: str) -> str:
    return _normalize_cell(cell)[-1]
