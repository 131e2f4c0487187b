"""Reading data sets, splits and predictions in the CSV variants that spreadsheets save, and writing CSV."""

import csv
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from samples import edit_table

from benchmark import api
from benchmark.data.options import DatasetOptions
from benchmark.data.reader import read_dataset
from benchmark.data.table import format_csv, open_table
from benchmark.errors import InputError
from benchmark.splits import build_split


def format_table(frame, **options):
    return frame.to_csv(**{"index": False, "lineterminator": "\n"} | options)


def format_with_decimal_commas(frame):
    time_columns = [column for column in ("start", "end") if column in frame]
    return format_table(frame.astype(dict.fromkeys(time_columns, float)), sep=";", decimal=",")


VARIANTS = {
    "BOM": lambda frame: format_table(frame).encode("utf-8-sig"),
    "CRLF": lambda frame: format_table(frame, lineterminator="\r\n").encode(),
    "semicolons and decimal commas": lambda frame: format_with_decimal_commas(frame).encode(),
    "Windows-1252": lambda frame: format_with_decimal_commas(frame).encode("cp1252"),
    "UTF-16 with tabs": lambda frame: format_table(frame, sep="\t").encode("utf-16"),
    "headers": lambda frame: format_table(frame.rename(columns=lambda header: f" {header.upper()} ")).encode(),
    "empty rows": lambda frame: format_table(frame).replace("\n", "\n\n,,\n", 3).encode(),
    "title": lambda frame: f"Field recordings, 2026\n\n{format_table(frame)}".encode(),
    "index": lambda frame: format_table(frame, index=True).encode(),
    "backslashes": lambda frame: format_table(frame).replace("/", "\\").encode(),
    "order": lambda frame: format_table(frame.iloc[::-1, ::-1]).encode(),
    "quotes": lambda frame: format_table(frame, quoting=csv.QUOTE_ALL).encode(),
}


@pytest.fixture
def frame(table):
    return pd.read_csv(edit_table(table, lambda frame: frame.replace("hiss", "Grüße à l'été")), dtype=str)


@pytest.fixture(params=VARIANTS)
def save_variant(request):
    def write_variant(frame, file):
        Path(file).write_bytes(VARIANTS[request.param](frame))
        return file

    return write_variant


def test_every_variant_gives_the_same_dataset(table, frame, save_variant):
    expected = read_dataset(table, DatasetOptions()).clips
    pd.testing.assert_frame_equal(read_dataset(save_variant(frame, table), DatasetOptions()).clips, expected)


def test_every_variant_gives_the_same_split(table, frame, save_variant):
    folds = ["1", "2"] * 12
    file = save_variant(pd.DataFrame({"clip": frame["path"], "fold": folds}), "split.csv")
    assert build_split(read_dataset(table, DatasetOptions()), file, DatasetOptions()).assignment.tolist() == folds


def test_every_variant_gives_the_same_score(table, frame, save_variant):
    predictions = ["rumble"] * 6 + list(frame["label"][6:])
    file = save_variant(
        pd.DataFrame({"clip": frame["path"], "prediction": predictions, "fold": frame["fold"]}), "p.csv"
    )
    assert api.score(file, table, name="mine").table[["split", "accuracy"]].to_numpy().tolist() == [["official", 75]]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.text("abcé鳥Ж1,;|\t\"' NA.", min_size=1).map(str.strip).filter(bool), min_size=1, max_size=8),
    st.sampled_from(",;\t|"),
)
def test_arbitrary_cells_round_trip(cells, separator):
    Path("t.csv").write_text(format_table(pd.DataFrame({"path": "a.wav", "label": cells}), sep=separator), "utf-8")
    assert (
        open_table(Path("t.csv"), ["path"]).select_columns({"label": ["label"]}, ["label"])["label"].tolist() == cells
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_encoding_is_detected_from_few_non_ascii_characters(encoding):
    Path("t.csv").write_text("path,label\n" + "a.wav,鳥\n" * 12 + "b.wav,rumble\n" * 12, encoding)
    assert read_dataset("t.csv", DatasetOptions()).classes == ["rumble", "鳥"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "It begins: ''"),
        (b"path,label\na.wav,dog,extra\n", "line 2: 3 cells under 2 headers"),
        (b'path,label\na.wav,"dog\nb.wav,cat\nc.wav,cat\n', "line 2: a quote is never closed"),
        (b"path,label,Label\na.wav,dog,cat\n", "two columns named"),
        (b"path,label\n", "no rows"),
        (b"PK\x03\x04\x00\x00\x81\x8d\x00", "not a text table"),
    ],
)
def test_a_malformed_table_is_rejected_with_its_cause(content, cause):
    Path("t.csv").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        read_dataset("t.csv", DatasetOptions())


def test_a_table_over_a_million_rows_is_rejected(read_clips):
    Path("huge.csv").write_text("path,label\n" + "a.wav,dog\n" * 1_000_005)
    with pytest.raises(InputError, match="1,000,000 rows"):
        read_clips("huge.csv")


def test_format_csv_escapes_formulas_but_not_numbers():
    frame = pd.DataFrame({"=a": ["=SUM(A1)", "-1.5", "@x"], "n": pd.array([1, None, 3], "Int64"), "x": [0.5, None, -2]})
    assert format_csv(frame) == "'=a,n,x\n'=SUM(A1),1,0.5\n-1.5,,\n'@x,3,-2.0\n"
