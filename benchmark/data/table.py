"""The one reader of tables, in any format: data sets, splits and predictions. It also writes CSV.

Every cell is read as a string. Columns are selected by header and returned under the name of their role. Rows are
indexed by line number, for error messages; in formats without lines, that is the row's number from 1.
"""

import gzip
import re
import unicodedata
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd
from bs4.dammit import UnicodeDammit

from benchmark.commands import DATAFRAME_NAME, DataSource
from benchmark.data.delimited import (
    SEPARATORS,
    TextLayout,
    convert_label_spaces_to_tabs,
    detect_header,
    detect_list,
    read_text_columns,
)
from benchmark.data.table_formats import (
    KALDI_TABLE_NAME,
    MAX_FILE_BYTES,
    MAX_ROW_COUNT,
    build_size_error,
    extract_embedded_audio,
    format_cell,
    load_json_frame,
    load_kaldi_frame,
    load_parquet_frame,
    load_sheets,
)
from benchmark.errors import InputError
from benchmark.text import format_truncated_list

FORMULA_PREFIXES = ("=", "+", "-", "@", "\t", "\r")
LIST_SUFFIXES = (".txt", ".lst", ".list")
JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
PARQUET_SUFFIXES = (".parquet", ".pq")
TABLE_SUFFIXES = (".csv", ".tsv", *WORKBOOK_SUFFIXES, *PARQUET_SUFFIXES, *JSON_SUFFIXES, *LIST_SUFFIXES)
RAVEN_TABLE_NAME = re.compile(r"(.+?)(?:\.Table\.\d+)?\.selections\.txt", re.IGNORECASE)
RAVEN_START_HEADER = "Begin Time (s)"
HeadersByRole = Mapping[str, Sequence[str]]
"""The candidate headers for each column role, in order of priority."""


class MissingColumnError(InputError):
    """A table lacks a required column."""


def normalize_header(header: str) -> str:
    """Case-fold `header` and remove its spaces and punctuation, so that `File Name` equals `file_name`."""
    return re.sub(r"[\W_]+", "", header).casefold()


@dataclass(frozen=True)
class InputTable:
    """A table whose headers are known, and whose rows are parsed on demand.

    Attributes:
        path: The table's file, or `DataFrame`.
        headers: The headers as they are written.
        read_columns: Returns the cells of the columns with the given indices, under those indices.
        is_in_memory: Whether the table is the caller's DataFrame.
    """

    path: Path
    headers: list[str]
    read_columns: Callable[[Sequence[int]], pd.DataFrame]
    is_in_memory: bool = False

    def has_column(self, header: str) -> bool:
        """Return whether a column has `header`, compared after `normalize_header`."""
        return normalize_header(header) in map(normalize_header, self.headers)

    def has_any_column(self, headers: Sequence[str]) -> bool:
        """Return whether a column has one of `headers`."""
        return any(self.has_column(header) for header in headers)

    def select_columns(self, headers_by_role: HeadersByRole, required: Sequence[str]) -> pd.DataFrame:
        """Parse the rows, and select one column for each role.

        Args:
            headers_by_role: The candidate headers for each role.
            required: The roles that must have a column. A column whose cells are all empty counts as absent.

        Returns:
            The cells as strings, with roles as column names and line numbers as the index.

        Raises:
            MissingColumnError: If a required role has no column.
            InputError: If the table has no rows, a malformed row, or two columns with a selected header.
        """
        index_by_role = {role: self.find_column_index(headers) for role, headers in headers_by_role.items()}
        cells = self.read_columns(sorted({index for index in index_by_role.values() if index is not None}))
        if not len(cells):
            raise InputError(f"{self.path} has no rows under its header.")
        columns = {}
        for role, index in index_by_role.items():
            if index is not None and any(cells[index]):
                columns[role] = cells[index]
            elif role in required:
                raise MissingColumnError(
                    f"{self.path} has no non-empty column '{headers_by_role[role][0]}'; its columns are "
                    f"{format_truncated_list(self.headers, 12)}. Rename one, or name it with --column {role}=NAME."
                )
        return pd.DataFrame(columns, index=cells.index, dtype=object)

    def find_column_index(self, candidate_headers: Sequence[str]) -> int | None:
        """Return the index of the column with the first of `candidate_headers` that the table has."""
        normalized_headers = [normalize_header(header) for header in self.headers]
        for candidate in map(normalize_header, candidate_headers):
            if candidate in normalized_headers:
                column_index = normalized_headers.index(candidate)
                if normalized_headers.count(candidate) > 1:
                    raise InputError(f"{self.path} has two columns named '{self.headers[column_index]}'. Remove one.")
                return column_index
        return None


def get_table_path(source: DataSource) -> Path:
    """Return the path by which messages refer to the table `source`: its own, or `DataFrame`."""
    return Path(DATAFRAME_NAME) if isinstance(source, pd.DataFrame) else Path(source).expanduser()


def get_table_suffix(path: Path) -> str:
    """Return the lower-case suffix that determines the format of `path`: `.csv` for `clips.CSV.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def open_table(source: DataSource, identifying_headers: Sequence[str], *, allow_stems: bool = True) -> InputTable:
    """Open a table in the format that its suffix implies, and find its headers.

    Args:
        source: The table's file, or a DataFrame.
        identifying_headers: The table must have one of these. Lines above the header row, such as a title, are
            ignored. If they include `path`, a list of files without a header is accepted too.
        allow_stems: Whether such a list, in a file with one of `LIST_SUFFIXES`, may omit the audio suffixes.

    Raises:
        MissingColumnError: If the table has none of `identifying_headers`.
        InputError: If the file is missing, too large or malformed.
    """
    path = get_table_path(source)
    if isinstance(source, pd.DataFrame):
        return _open_frame(source, path, identifying_headers, is_in_memory=True)
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    suffix = get_table_suffix(path)
    if suffix in PARQUET_SUFFIXES:
        return _open_frame(load_parquet_frame(path), path, identifying_headers)
    if path.stat().st_size > MAX_FILE_BYTES:
        raise build_size_error(path)
    if suffix in WORKBOOK_SUFFIXES:
        return _open_workbook(path, identifying_headers)
    if path.name == KALDI_TABLE_NAME:
        return _open_frame(load_kaldi_frame(path, _read_text), path, identifying_headers)
    text = _read_text(path)
    if suffix in JSON_SUFFIXES:
        frame = load_json_frame(text, path, _build_header_test(identifying_headers))
        return _open_frame(frame, path, identifying_headers)

    layout = detect_header(text, path, separators=SEPARATORS, has_header=_build_header_test(identifying_headers))
    if not layout and "path" in identifying_headers and (audio_stem := RAVEN_TABLE_NAME.fullmatch(path.name)):
        return _open_raven_table(text, path, audio_stem[1])
    if not layout and "path" in identifying_headers:
        if suffix in LIST_SUFFIXES:
            text = convert_label_spaces_to_tabs(text) or text
        layout = detect_list(text, path, allow_stems=allow_stems and suffix in LIST_SUFFIXES)
    if not layout:
        raise _build_header_error(path, identifying_headers, f"It begins: {text[:80].strip()!r}")
    return _open_text(text, path, layout)


def is_raven_table(table: InputTable) -> bool:
    """Return whether `table` is a selection table of Raven."""
    return table.has_column(RAVEN_START_HEADER)


def escape_csv_cell(text: str) -> str:
    """Prefix `text` with an apostrophe if a spreadsheet would evaluate it as a formula. Numbers are not changed."""
    if text.startswith(FORMULA_PREFIXES) and not re.fullmatch(r"[+-]?\d+(\.\d+)?", text):
        return f"'{text}"
    return text


def format_csv(frame: pd.DataFrame) -> str:
    """Format `frame` as CSV without its index, applying `escape_csv_cell` to the headers and the string cells."""
    headers = [escape_csv_cell(header) for header in frame.columns]
    rows = [
        [escape_csv_cell(cell) if isinstance(cell, str) else cell for cell in row]
        for row in frame.itertuples(index=False)
    ]
    return pd.DataFrame(rows, columns=headers, dtype=object).to_csv(index=False, lineterminator="\n")


def check_cells_filled(rows: pd.DataFrame, table_path: Path, roles: Sequence[str]) -> None:
    """Raise `InputError`, naming `table_path` and the lines, if `rows` has an empty cell under one of `roles`."""
    for role in roles:
        if role not in rows:
            continue
        empty_lines = rows.index[rows[role] == ""]
        if len(empty_lines):
            raise InputError(
                f"{table_path} has no {role} on line {format_truncated_list(empty_lines)}. "
                "Fill it in, or remove the row."
            )


def _build_header_test(identifying_headers: Sequence[str]) -> Callable[[Sequence[str]], bool]:
    expected_headers = set(map(normalize_header, identifying_headers))
    return lambda cells: not expected_headers.isdisjoint(map(normalize_header, cells))


def _build_header_error(path: Path, identifying_headers: Sequence[str], detail: str) -> MissingColumnError:
    option = "--column path=NAME" if "path" in identifying_headers else "--column"
    return MissingColumnError(
        f"{path} has no header with a column named {' or '.join(identifying_headers[:4])}. "
        f"{detail}. Add a header, or name the column with {option}."
    )


def _open_text(text: str, path: Path, layout: TextLayout) -> InputTable:
    return InputTable(path=path, headers=layout.headers, read_columns=partial(read_text_columns, text, path, layout))


def _open_raven_table(text: str, path: Path, audio_stem: str) -> InputTable:
    """Open a selection table without a file column. Raven names it after its one audio file, `audio_stem`."""
    layout = detect_header(text, path, separators=SEPARATORS, has_header=_build_header_test([RAVEN_START_HEADER]))
    if not layout:
        raise _build_header_error(path, [RAVEN_START_HEADER], "It is named like a selection table of Raven")
    cells = read_text_columns(text, path, layout, range(len(layout.headers))).set_axis(layout.headers, axis=1)
    return _open_frame(cells.assign(path=audio_stem), path, ["path"])


def _open_workbook(path: Path, identifying_headers: Sequence[str]) -> InputTable:
    """Open the one sheet that has one of `identifying_headers`."""
    sheets = load_sheets(path)
    tables_by_sheet = {}
    for name, text in sheets.items():
        if layout := detect_header(text, path, separators=",", has_header=_build_header_test(identifying_headers)):
            if text.count("\n") > MAX_ROW_COUNT + 1:
                raise build_size_error(path)
            tables_by_sheet[name] = _open_text(unicodedata.normalize("NFC", text), path, layout)
    if not tables_by_sheet:
        beginnings = (f"{name} ({text.partition('\n')[0][:80]!r})" for name, text in sheets.items())
        detail = f"Its sheets and their first rows are {format_truncated_list(beginnings)}"
        raise _build_header_error(path, identifying_headers, detail)
    if len(tables_by_sheet) > 1:
        raise InputError(
            f"{path} has a table in each of the sheets {format_truncated_list(tables_by_sheet)}. "
            "Save each sheet as a file of its own."
        )
    return next(iter(tables_by_sheet.values()))


def _open_frame(
    frame: pd.DataFrame, path: Path, identifying_headers: Sequence[str], *, is_in_memory: bool = False
) -> InputTable:
    """Wrap a table of typed cells. A named index counts as a column."""
    if len(frame) > MAX_ROW_COUNT:
        raise build_size_error(path)
    index_names = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = extract_embedded_audio(frame.reset_index(index_names) if index_names else frame)
    headers = [str(header).strip() for header in frame.columns]
    if not _build_header_test(identifying_headers)(headers):
        raise _build_header_error(path, identifying_headers, f"Its columns are {format_truncated_list(headers, 12)}")

    def read_columns(indices: Sequence[int]) -> pd.DataFrame:
        columns = {
            index: [unicodedata.normalize("NFC", format_cell(cell)) for cell in frame.iloc[:, index].tolist()]
            for index in indices
        }
        return pd.DataFrame(columns, index=range(1, len(frame) + 1), dtype=object)

    return InputTable(path=path, headers=headers, read_columns=read_columns, is_in_memory=is_in_memory)


def _read_text(path: Path) -> str:
    """Decompress and decode the file at `path`, and normalize it to Unicode NFC."""
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path} is not a complete gzip file: {error}.") from None
    # Indented JSON has several lines per row.
    has_line_per_row = get_table_suffix(path) != ".json"
    if len(content) > MAX_FILE_BYTES or (has_line_per_row and content.count(b"\n") > MAX_ROW_COUNT + 1):
        raise build_size_error(path)
    text = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"], is_html=False).unicode_markup
    if text is None or "\0" in text:
        raise InputError(f"{path} is not a text table. Save it as CSV in UTF-8.")
    return unicodedata.normalize("NFC", text)
