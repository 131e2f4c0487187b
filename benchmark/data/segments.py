"""Reads the times in a table, and decides whether its rows are segments of their files."""

import re
import unicodedata
from pathlib import Path

import numpy as np
import pandas as pd

from benchmark.data.audio import read_duration_seconds
from benchmark.data.discovery import format_segment_fragment
from benchmark.data.labels import get_spelling_key
from benchmark.data.options import DatasetOptions
from benchmark.data.table import HeadersByRole, InputTable, normalize_header
from benchmark.errors import InputError
from benchmark.text import format_truncated_list

SEGMENT_ROLES = ("segment_start", "segment_end", "segment_duration")
SAMPLED_FILE_COUNT = 25
GROUPED_INTEGER = r"[1-9]\d{0,2}(?:%s\d{3})+"
"""An integer with a separator, in place of `%s`, between groups of three digits."""
RAVEN_FILE_OFFSET_HEADER = "File Offset (s)"
"""A selection's start within its file. `Begin Time (s)` counts from the first file of a sequence."""


def select_segment_headers(table: InputTable, options: DatasetOptions) -> HeadersByRole:
    """Return the headers of the segment columns. `offset` is an end beside `onset`, and a start beside `duration`."""
    headers = dict(options.get_headers_by_role(*SEGMENT_ROLES))
    overridden_roles = set(options.columns)
    if not table.has_any_column(headers["segment_start"]) and "segment_start" not in overridden_roles:
        if table.has_column("offset") and table.has_any_column(headers["segment_duration"]):
            headers["segment_start"] = ["offset"]
        elif overridden_roles & {"segment_end", "segment_duration"}:
            headers["segment_start"] = options.get_headers("start")
    elif "segment_end" not in overridden_roles:
        headers["segment_end"] = [*headers["segment_end"], "offset", *options.get_headers("end")]
    if "segment_duration" in overridden_roles and "segment_end" not in overridden_roles:
        del headers["segment_end"]
    # With `--column start=onset`, that column is a position in the source.
    taken_headers = {normalize_header(options.columns[role]) for role in ("start", "end") if role in options.columns}
    if overridden_roles.isdisjoint(SEGMENT_ROLES):
        candidates = headers["segment_start"]
        headers["segment_start"] = [header for header in candidates if normalize_header(header) not in taken_headers]
    return {**headers, "file_offset": [RAVEN_FILE_OFFSET_HEADER]}


def read_segment_times(rows: pd.DataFrame, table_path: Path) -> tuple[pd.Series, pd.Series] | None:
    """Return the start and the end in the segment columns of `rows`, if there are any. NaN means the whole file.

    Raises:
        InputError: If a time is invalid, or a segment is empty.
    """
    if "segment_start" not in rows or not ("segment_end" in rows or "segment_duration" in rows):
        return None
    start = parse_time_column(rows["segment_start"], table_path)
    if "segment_end" in rows:
        end = parse_time_column(rows["segment_end"], table_path)
    else:
        # A manifest may give every row a duration, and an offset only where it is not 0.
        end = start.fillna(0) + parse_time_column(rows["segment_duration"], table_path)
        start = start.fillna(0).where(end.notna())
    if "file_offset" in rows:
        file_offset = parse_time_column(rows["file_offset"], table_path)
        start, end = file_offset, file_offset + end - start
    check_segment_times(start, end, table_path)
    return start, end


def check_segment_times(start: pd.Series, end: pd.Series, table_path: Path) -> None:
    """Raise `InputError` unless each row has 0 <= `start` < `end`, or neither time."""
    is_valid = ((start >= 0) & (end > start)) | (start.isna() & end.isna())
    if not is_valid.all():
        raise InputError(
            f"{table_path}, line {format_truncated_list(start.index[~is_valid])}: a segment needs a start of at least "
            "0 and a later end. Leave both empty for a whole file."
        )


def explain_times_as_segments(clips: pd.DataFrame, start: pd.Series, end: pd.Series) -> str | None:
    """Return the reason why `start` and `end` are times within the files of `clips`, or None if they are not."""
    distinct_rows = pd.DataFrame({"path": clips["path"].map(str), "start": start, "end": end}).drop_duplicates()
    if distinct_rows["path"].duplicated().any():
        return "rows repeat a file"
    # A source column that repeats the path column names no recording beyond the file.
    if "recording" in clips and (clips["recording"] != clips["spelling"].map(get_spelling_key)).any():
        return None
    are_longer = []
    for index in np.unique(np.linspace(0, len(clips) - 1, SAMPLED_FILE_COUNT).astype(int)):
        if file_seconds := read_duration_seconds(clips["path"].iloc[index]):
            are_longer.append(file_seconds > 2 * (end.iloc[index] - start.iloc[index]))
    if 2 * sum(are_longer) > len(are_longer):
        return "the files are over twice as long"
    return None


def append_segment_fragments(texts: pd.Series, start: pd.Series, end: pd.Series) -> list[str]:
    """Append `#t=START,END` to those of `texts` whose `start` is not NaN."""
    return [
        text if np.isnan(start_seconds) else text + format_segment_fragment(start_seconds, end_seconds)
        for text, start_seconds, end_seconds in zip(texts, start, end, strict=True)
    ]


def parse_time_column(cells: pd.Series, table_path: Path) -> pd.Series:
    """Parse times, with a decimal point or comma or as minutes:seconds, to seconds. An empty cell gives NaN.

    Raises:
        InputError: If a cell is no time, or it is unclear whether its comma separates thousands.
    """
    texts = cells.drop_duplicates().map(lambda cell: unicodedata.normalize("NFKC", cell))
    separator = _find_thousands_separator(texts, table_path)
    grouped_integer = re.compile(f"^{GROUPED_INTEGER % f'[ {separator}]'}(?!\\d)")
    seconds_by_cell = {}
    for (line_number, cell), text in zip(cells[texts.index].items(), texts, strict=True):
        number = grouped_integer.sub(lambda match: re.sub(r"\D", "", match[0]), text).replace(",", ".")
        seconds = 0.0
        try:
            for component in (number or "nan").split(":"):
                seconds = 60 * seconds + float(component)
        except ValueError:
            seconds = np.inf
        if np.isinf(seconds):
            raise InputError(f"{table_path}, line {line_number}: '{cell}' is not a time. Give it in seconds.")
        seconds_by_cell[cell] = seconds
    return cells.map(seconds_by_cell).astype(float)


def _find_thousands_separator(texts: pd.Series, table_path: Path) -> str:
    """Return the mark that is not the decimal mark of the column `texts`, or nothing if that cannot be told."""
    ambiguous_pattern = re.compile(GROUPED_INTEGER % "[.,]")
    ambiguous_texts = texts[[bool(ambiguous_pattern.fullmatch(text)) for text in texts]]
    decimal_marks = {
        match[1] for text in texts.drop(ambiguous_texts.index) if (match := re.search(r"([.,])\d+$", text))
    }
    if len(decimal_marks) == 1:
        return "," if decimal_marks == {"."} else "."
    # A column that is formatted to milliseconds has no bare integers.
    if any(text.isdecimal() for text in texts):
        for line_number, text in ambiguous_texts.items():
            if "," in text:
                raise InputError(
                    f"{table_path}, line {line_number}: the comma in '{text}' may separate thousands or decimals. "
                    "Write times with a decimal point and without separators."
                )
    return ""
