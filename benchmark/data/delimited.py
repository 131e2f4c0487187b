"""Parses delimited text, in the variants that spreadsheets save, and lists of files without a header."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, takewhile
from pathlib import Path

import pandas as pd

from benchmark.data.discovery import has_audio_suffix
from benchmark.errors import InputError

HEADER_SEARCH_ROW_COUNT = 30
HEADER_SEARCH_CHARACTER_COUNT = 100_000
SEPARATORS = ",;\t|"
FEATURE_SUFFIXES = (".npy", ".npz", ".pt", ".pkl", ".png", ".jpg")
"""A list may name each clip by the file of its extracted features or spectrogram."""
PATH_AND_LABEL_LINE = re.compile(r"^(?P<path>[^\t\r\n]+\.\w+) +(?P<label>\S+) *(?=\r?$)", re.MULTILINE)


@dataclass(frozen=True)
class TextLayout:
    """A text table's separator and headers. The data follows `header_line_number`, also if the headers are implied."""

    separator: str
    header_line_number: int
    headers: list[str]


def detect_header(
    text: str, path: Path, *, separators: str, has_header: Callable[[Sequence[str]], bool]
) -> TextLayout | None:
    """Find the header row near the start of `text`, and its separator.

    Args:
        text: The table.
        path: Its file, for messages.
        separators: The candidate separators.
        has_header: Whether a row has an expected header. Of several such rows, the one with the most non-empty cells
            is chosen, and then the first.
    """
    layouts = [
        TextLayout(separator=separator, header_line_number=line_number, headers=row)
        for separator in separators
        for line_number, row in _parse_first_rows(text, separator, path)
        if has_header(row) and not any(map(has_audio_suffix, row))
    ]
    # The first cell is not counted, because the header of an index column is empty.
    return max(
        layouts, key=lambda layout: (sum(map(bool, layout.headers[1:])), -layout.header_line_number), default=None
    )


def detect_list(text: str, path: Path, *, allow_stems: bool) -> TextLayout | None:
    """Recognize a list of audio files without a header, below any comment lines.

    The column of files gets the header `path`, and a single column after it `label`. Any others are named by their
    number, from 1.

    Args:
        text: The list.
        path: Its file, for messages.
        allow_stems: Whether a list of single words or of feature files counts, although they have no audio suffix.
    """

    def is_clip_file(cell: str) -> bool:
        return has_audio_suffix(cell) or (allow_stems and cell.lower().endswith(FEATURE_SUFFIXES))

    lines = text[:HEADER_SEARCH_CHARACTER_COUNT].splitlines()
    preamble_line_count = len(list(takewhile(lambda line: line.startswith("#") or not line.strip(), lines)))
    lines = [line.strip() for line in lines[preamble_line_count:]]
    if not lines:
        return None
    for separator in SEPARATORS + " ":
        rows = _parse_first_rows(lines[0].rstrip(SEPARATORS), separator, path)
        cells = rows[0][1] if rows else []
        if len(cells) < 2 or not any(map(is_clip_file, cells)):
            continue
        path_index = [is_clip_file(cell) for cell in cells].index(True)
        # Spaces before the file's suffix belong to its name, and a later separator may be the right one.
        if (separator == " " and path_index > 0) or any(other in cells[path_index] for other in "\t|"):
            continue
        headers = [str(number + 1) for number in range(len(cells))]
        headers[path_index] = "path"
        if headers == ["path", "2"]:
            headers[1] = "label"
        return TextLayout(separator=separator, header_line_number=preamble_line_count, headers=headers)
    are_stems = not any(character in line for line in lines for character in SEPARATORS + " ")
    if is_clip_file(lines[0].strip('"')) or (allow_stems and are_stems):
        return TextLayout(separator="\t", header_line_number=preamble_line_count, headers=["path"])
    return None


def convert_label_spaces_to_tabs(text: str) -> str | None:
    """Convert a list of `PATH LABEL` lines, whose paths may contain spaces, to tab-separated text.

    Returns:
        The converted text, or None unless every line but comments is an audio file followed by one word.
    """
    for line in text.splitlines():
        if line.strip() and not line.startswith("#"):
            match = PATH_AND_LABEL_LINE.match(line)
            audio_file_count = sum(map(has_audio_suffix, line.split()))
            if not match or not has_audio_suffix(match["path"]) or audio_file_count > 1:
                return None
    return PATH_AND_LABEL_LINE.sub(r"\g<path>\t\g<label>", text)


def read_text_columns(text: str, path: Path, layout: TextLayout, indices: Sequence[int]) -> pd.DataFrame:
    """Parse the columns with `indices` below the header, skipping empty rows and repeated headers.

    Raises:
        InputError: If a row is malformed.
    """
    header_count = len(layout.headers)
    line_numbers = []
    columns: dict[int, list[str]] = {index: [] for index in indices}
    for line_number, row in _parse_rows(text, separator=layout.separator, path=path, check_quotes=True):
        if line_number <= layout.header_line_number or not any(row) or row == layout.headers:
            continue
        if any(row[header_count:]):
            raise InputError(
                f"{path}, line {line_number}: {len(row)} cells under {header_count} headers. "
                f"Put quotes around any cell that contains {layout.separator!r}."
            )
        row += [""] * (header_count - len(row))
        line_numbers.append(line_number)
        for index, cells in columns.items():
            cells.append(row[index])
    return pd.DataFrame(columns, index=line_numbers, dtype=object)


def _parse_first_rows(text: str, separator: str, path: Path) -> list[tuple[int, list[str]]]:
    rows = _parse_rows(text[:HEADER_SEARCH_CHARACTER_COUNT], separator=separator, path=path, check_quotes=False)
    return [(line_number, row) for line_number, row in islice(rows, HEADER_SEARCH_ROW_COUNT) if any(row)]


def _parse_rows(text: str, *, separator: str, path: Path, check_quotes: bool) -> Iterator[tuple[int, list[str]]]:
    """Yield the first line number and the stripped cells of each row in `text`. `path` is for messages."""
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    line_number = 1
    try:
        for row in reader:
            if check_quotes and _has_unclosed_quote(row, separator):
                raise csv.Error("a quote is never closed")
            yield line_number, [cell.strip() for cell in row]
            line_number = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{path}, line {line_number}: {error}. Fix the line, or save the table again as CSV."
        ) from None


def _has_unclosed_quote(row: list[str], separator: str) -> bool:
    """Detect an unclosed quote, after which `csv.reader` returns the remaining rows as one cell, without an error."""
    return any(cell.count(separator) > 1 and "\n" in cell for cell in row) and row[-1].endswith("\n")
