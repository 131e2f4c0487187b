"""Loads the table formats that have typed cells, through pandas: Parquet, JSON, JSON Lines, spreadsheets and Kaldi."""

import hashlib
import json
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
lazy import pyarrow as pa
lazy import python_calamine
lazy from pyarrow import parquet

from benchmark.data.discovery import parse_file_name
from benchmark.errors import InputError
from benchmark.files import get_cache_directory, write_bytes_atomic

MAX_ROW_COUNT = 1_000_000
MAX_FILE_BYTES = 500_000_000
PARQUET_BATCH_ROW_COUNT = 64
PARQUET_BUFFER_BYTES = 2**20
EMBEDDED_AUDIO_HEADER = "embedded audio"
"""The header of the added column that has the path of each row's extracted audio."""
NON_SPACE = re.compile(r"\S")
KALDI_TABLE_NAME = "wav.scp"
KALDI_LABEL_NAMES = ("label", "class", "lang")


def build_size_error(path: Path) -> InputError:
    """Build the error for a table at `path` that exceeds `MAX_ROW_COUNT` or `MAX_FILE_BYTES`."""
    return InputError(f"{path} is too large: a table may have {MAX_ROW_COUNT:,} rows and {MAX_FILE_BYTES // 10**6} MB.")


def format_cell(value: object) -> str:
    """Format a typed cell as a CSV file would have it: a missing value as empty, 3.0 as `3`, and a list as JSON."""
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, dict):
        return format_cell(value.get("path"))
    if isinstance(value, list | tuple | set | np.ndarray):
        return json.dumps(sorted(map(format_cell, value)), ensure_ascii=False) if len(value) else ""
    if pd.isna(value):  # type: ignore[call-overload]
        return ""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return str(value)


def load_sheets(path: Path) -> dict[str, str]:
    """Return each sheet of the workbook at `path` as CSV text, by name."""
    try:
        sheets = pd.read_excel(path, sheet_name=None, header=None, dtype=object, na_filter=False, engine="calamine")
    except python_calamine.CalamineError as error:
        raise InputError(f"{path} is not a readable workbook: {error}. Save it again as xlsx or CSV.") from None
    return {name: sheet.to_csv(index=False, header=False) for name, sheet in sheets.items()}


def load_json_frame(text: str, path: Path, has_header: Callable[[Sequence[str]], bool]) -> pd.DataFrame:
    """Load JSON Lines, a JSON list of records, an object around such a list, or an object of records or columns.

    Args:
        text: The file's content.
        path: The file, for messages.
        has_header: Whether a list of keys is that of a row, which distinguishes records from columns.

    Raises:
        InputError: If `text` is not JSON, or has none of these shapes.
    """
    try:
        values = list(_decode_json_values(text))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}.") from None
    document = values[0] if len(values) == 1 else values
    if isinstance(document, dict):
        if _is_record_list(document.get("data")):
            document = document["data"]
        elif len(record_lists := list(filter(_is_record_list, document.values()))) == 1:
            document = record_lists[0]
        elif _is_record_list(records := list(document.values())) and has_header(list(records[0])):
            document = records
        elif all(isinstance(column, dict | list) for column in document.values()):
            return pd.DataFrame({header: pd.Series(column, dtype=object) for header, column in document.items()})
        else:
            document = [document]
    if isinstance(document, list) and all(isinstance(item, str) for item in document):
        return pd.DataFrame({"path": document})
    if not _is_record_list(document):
        raise InputError(f'{path} is not a JSON table. Write one object per row: [{{"path": ..., "label": ...}}].')
    return pd.DataFrame(document, dtype=object)


def _decode_json_values(text: str) -> Iterator[Any]:
    """Yield each top-level value. The standard library, unlike msgspec, accepts the `NaN` that it writes itself."""
    decoder = json.JSONDecoder()
    position = 0
    while match := NON_SPACE.search(text, position):
        value, position = decoder.raw_decode(text, match.start())
        yield value


def _is_record_list(value: object) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, dict) for item in value)


def load_parquet_frame(path: Path) -> pd.DataFrame:
    """Load a Parquet file. Embedded audio is extracted a batch at a time, so that it is never all in memory."""
    try:
        with parquet.ParquetFile(path, pre_buffer=False, buffer_size=PARQUET_BUFFER_BYTES) as file:
            if file.metadata.num_rows > MAX_ROW_COUNT:
                raise build_size_error(path)
            has_bytes = any(
                column.physical_type == "BYTE_ARRAY" and column.logical_type.type == "NONE" for column in file.schema
            )
            if not has_bytes or not file.metadata.num_rows:
                return file.read().to_pandas()
            batches = file.iter_batches(PARQUET_BATCH_ROW_COUNT)
            return pd.concat(extract_embedded_audio(batch.to_pandas()) for batch in batches)
    except pa.ArrowException as error:
        raise InputError(f"{path} is not a readable Parquet file: {error}") from None


def extract_embedded_audio(frame: pd.DataFrame) -> pd.DataFrame:
    """Write the audio in a column of bytes, or of `{bytes, path}` records, to the cache directory.

    Returns:
        `frame` with file names in place of that column, and with the column `EMBEDDED_AUDIO_HEADER`. Without
        embedded audio, `frame` itself.
    """
    candidates = [header for header, cells in frame.items() if cells.dtype == object and any(map(_get_bytes, cells))]
    if not candidates:
        return frame
    header = "audio" if "audio" in candidates else candidates[0]
    names = [format_cell(cell) if isinstance(cell, dict) else "" for cell in frame[header]]
    paths = []
    for cell in frame[header]:
        content = _get_bytes(cell)
        paths.append(str(_write_embedded_file(content)) if content else "")
    return frame.assign(**{str(header): list(map(parse_file_name, names)), EMBEDDED_AUDIO_HEADER: paths})


def _get_bytes(cell: object) -> bytes | None:
    content = cell.get("bytes") if isinstance(cell, dict) else cell
    return content if isinstance(content, bytes) else None


def _write_embedded_file(content: bytes) -> Path:
    """Store `content` under its digest. A name from the table never becomes a path."""
    path = get_cache_directory() / "embedded" / hashlib.sha256(content).hexdigest()[:32]
    if not path.is_file() or path.stat().st_size != len(content):
        write_bytes_atomic(path, content)
    return path


def load_kaldi_frame(path: Path, read_text: Callable[[Path], str]) -> pd.DataFrame:
    """Join a Kaldi `wav.scp` with the `segments` file and the `utt2NAME` files beside it, which give the column NAME.

    Args:
        path: The `wav.scp` file.
        read_text: Decodes a file.

    Raises:
        InputError: If an entry of `wav.scp` is a command, or a key is repeated.
    """

    def read_mapping(mapping_path: Path) -> pd.Series:
        entries = [[*line.split(maxsplit=1), ""] for line in read_text(mapping_path).splitlines() if line.strip()]
        values = pd.Series([entry[1].strip() for entry in entries], [entry[0] for entry in entries], dtype=object)
        if values.index.has_duplicates:
            raise InputError(f"{mapping_path} has the key '{values.index[values.index.duplicated()][0]}' twice.")
        return values

    audio_paths = read_mapping(path)
    if any(audio_path.endswith("|") for audio_path in audio_paths):
        raise InputError(f"{path} is a Kaldi table of commands, which are never run. List the audio files instead.")
    frame = pd.DataFrame({"path": audio_paths})
    if path.with_name("segments").is_file():
        fields = read_mapping(path.with_name("segments")).str.split(expand=True).reindex(columns=range(3))
        frame = pd.DataFrame({"path": fields[0].map(audio_paths), "segment_start": fields[1], "segment_end": fields[2]})
    for mapping_path in sorted(path.parent.glob("utt2*")):
        frame[mapping_path.name.removeprefix("utt2")] = read_mapping(mapping_path)
    label_names = [name for name in KALDI_LABEL_NAMES if name in frame]
    return frame.rename(columns={label_names[0]: "label"}) if label_names else frame
