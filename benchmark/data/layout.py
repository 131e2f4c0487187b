"""Finds the tables of clips in a directory, and tells those of the whole data set from those of one subset."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmark.data.discovery import get_table_root, has_audio_suffix
from benchmark.data.options import DEFAULT_HEADERS, DatasetOptions
from benchmark.data.releases import find_manifest_by_header
from benchmark.data.subset_names import find_subset_word, is_plain_subset_name, parse_subset_names, split_words
from benchmark.data.table import (
    JSON_SUFFIXES,
    LIST_SUFFIXES,
    PARQUET_SUFFIXES,
    TABLE_SUFFIXES,
    InputTable,
    MissingColumnError,
    get_table_suffix,
    is_raven_table,
    open_table,
)
from benchmark.data.table_formats import KALDI_TABLE_NAME
from benchmark.errors import InputError
from benchmark.files import walk_files
from benchmark.text import format_truncated_list

MAX_TEXT_FILE_COUNT = 100
"""More text or JSON files than this in one directory are notes on single clips, not tables."""
TEXT_SUFFIXES = (*LIST_SUFFIXES, *JSON_SUFFIXES)


@dataclass(frozen=True)
class DirectoryLayout:
    """The files under a data set's directory.

    Attributes:
        directory: That directory.
        audio_files: Its audio files.
        table_paths: Every file that is or may be a table of clips.
        main_tables: The table of the whole data set, or its shards. Empty if there is none.
        subset_tables: The tables that are named after a subset, or are in the directory of one.
    """

    directory: Path
    audio_files: list[Path]
    table_paths: list[Path]
    main_tables: list[InputTable]
    subset_tables: list[InputTable]

    def assign_subsets(self) -> list[tuple[str, InputTable]]:
        """Return the subset of each of `subset_tables`.

        Raises:
            InputError: If their names do not give each subset exactly one table.
        """
        names = [_find_subset_name(table.path, self.directory) or "" for table in self.subset_tables]
        subset_by_name = parse_subset_names(names)
        if subset_by_name:
            tables_by_subset = defaultdict(list)
            for name, table in zip(names, self.subset_tables, strict=True):
                tables_by_subset[subset_by_name[name]].append(table)
            if all(map(_are_shards, tables_by_subset.values())):
                return [(subset, table) for subset, tables in tables_by_subset.items() for table in tables]
        raise self.build_split_error()

    def build_split_error(self) -> InputError:
        """Build the error for `subset_tables` that do not define one split."""
        return InputError(
            f"{self.directory} has tables that may define its split: "
            f"{_format_tables(self.subset_tables, self.directory)}. Name the subsets with --train and --test, or give "
            "the path of the one table to read."
        )


def scan_directory(directory: Path, options: DatasetOptions) -> DirectoryLayout:
    """List the audio under `directory`, and open its tables of clips.

    Of the tables of a whole data set, a publisher's has priority, then one with labels, and then the outermost.

    Raises:
        InputError: If several tables have the highest priority, or a CSV file is malformed.
    """
    files = list(walk_files(directory))
    audio_files = [path for path in files if has_audio_suffix(path.name)]
    table_paths = _filter_table_paths(files)
    tables = [table for path in table_paths if (table := _try_open_table(path, directory, options))]
    table_paths = [path for path in table_paths if get_table_suffix(path) not in TEXT_SUFFIXES]
    table_paths = sorted({*table_paths, *(table.path for table in tables)})

    tables = [table for table in tables if not _holds_predictions(table, options)]
    subset_tables = [table for table in tables if _find_subset_name(table.path, directory)]
    candidates = [table for table in tables if not _find_subset_name(table.path, directory)]
    if any(has_labels(table, options) for table in tables):
        candidates = [table for table in candidates if has_labels(table, options)]
    elif audio_files:
        candidates = [
            table
            for table in candidates
            if len(table.headers) > 1 and all(path.is_relative_to(get_table_root(table.path)) for path in audio_files)
        ]
    return DirectoryLayout(
        directory=directory,
        audio_files=audio_files,
        table_paths=table_paths,
        main_tables=_select_main_tables(candidates, directory),
        subset_tables=subset_tables,
    )


def has_labels(table: InputTable, options: DatasetOptions) -> bool:
    """Return whether `table` has a label column."""
    return table.has_any_column(options.get_headers("label")) or find_manifest_by_header(table) is not None


def _filter_table_paths(files: Sequence[Path]) -> list[Path]:
    paths = [
        path
        for path in files
        if not has_audio_suffix(path.name)
        and not path.name.startswith("~$")  # The lock file of an open workbook.
        and (get_table_suffix(path) in TABLE_SUFFIXES or path.name == KALDI_TABLE_NAME)
    ]
    text_paths = {path for path in paths if get_table_suffix(path) in TEXT_SUFFIXES and "selections" not in path.name}
    text_file_counts = Counter(path.parent for path in text_paths)
    return [path for path in paths if path not in text_paths or text_file_counts[path.parent] <= MAX_TEXT_FILE_COUNT]


def _try_open_table(path: Path, directory: Path, options: DatasetOptions) -> InputTable | None:
    """Open `path` if it is a table of clips. A malformed file is an error only where such a table is expected."""
    subset_name = _find_subset_name(path, directory)
    headers = options.get_headers("path", include_defaults=subset_name is not None)
    try:
        return open_table(path, headers, allow_stems=subset_name is not None and is_plain_subset_name(subset_name))
    except MissingColumnError:
        return None
    except InputError:
        if (subset_name and is_plain_subset_name(subset_name)) or (
            get_table_root(path) == directory and get_table_suffix(path) not in TEXT_SUFFIXES
        ):
            raise
        return None


def _holds_predictions(table: InputTable, options: DatasetOptions) -> bool:
    if "submission" in split_words(table.path.name):
        return True
    if not table.has_any_column(DEFAULT_HEADERS["prediction"]):
        return False
    return not has_labels(table, options) or any(word.startswith("pred") for word in split_words(table.path.name))


def _find_subset_name(table_path: Path, directory: Path) -> str | None:
    """Return the table's own name if that denotes a subset, and else that of a directory above it which does."""
    stem = table_path.name.lower().removesuffix(".gz").rpartition(".")[0]
    if find_subset_word(stem):
        return stem
    return next(filter(is_plain_subset_name, table_path.relative_to(directory).parts[:-1]), None)


def _select_main_tables(tables: list[InputTable], directory: Path) -> list[InputTable]:
    tables = [table for table in tables if find_manifest_by_header(table)] or tables
    if not tables or _are_shards(tables):
        return tables
    min_depth = min(len(get_table_root(table.path).parts) for table in tables)
    tables = [table for table in tables if len(get_table_root(table.path).parts) == min_depth]
    # A table that was exported as CSV stands beside its original.
    if len({table.path.with_suffix("") for table in tables}) == 1:
        tables = [table for table in tables if table.path.suffix.lower() in (".csv", ".tsv")] or tables
    if not _are_shards(tables):
        raise InputError(
            f"{directory} contains several tables of clips: {_format_tables(tables, directory)}. "
            "Give the path of the one to read, or name the subsets with --train and --test."
        )
    return tables


def _are_shards(tables: Sequence[InputTable]) -> bool:
    """Return whether `tables` are one table: Parquet files that differ only in their numbers, or Raven's tables."""
    if len(tables) == 1 or all(map(is_raven_table, tables)):
        return True
    are_parquet = all(get_table_suffix(table.path) in PARQUET_SUFFIXES for table in tables)
    kinds = {(table.path.parent, split_words(table.path.stem.partition("-of-")[0])) for table in tables}
    return are_parquet and len(kinds) == 1


def _format_tables(tables: Sequence[InputTable], directory: Path) -> str:
    return format_truncated_list((table.path.relative_to(directory) for table in tables), 8)
