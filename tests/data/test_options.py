"""Column roles and their headers."""

import pandas as pd
import pytest
from samples import edit_table

from benchmark.data.options import DatasetOptions
from benchmark.data.table import open_table
from benchmark.data.table_clips import read_table_split


@pytest.mark.parametrize("header", ["file_name", "filename", "file", "Path"])
def test_the_path_column_has_several_default_headers(table, read_clips, header):
    expected = read_clips(table)
    edit_table(table, lambda frame: frame.rename(columns={"path": header}))
    pd.testing.assert_frame_equal(read_clips(table), expected)


def test_columns_overrides_the_default_headers(table, read_clips):
    expected = read_clips(table)
    columns = {"path": "wav", "label": "species", "source": "tape"}
    edit_table(table, lambda frame: frame.rename(columns=columns))
    pd.testing.assert_frame_equal(read_clips(table, columns=columns), expected)


def test_a_named_fold_column_has_priority_over_a_split_column(table, read_clips):
    expected = read_clips(table)["fold"].tolist()
    edit_table(table, lambda frame: frame.rename(columns={"fold": "cv"}).assign(split=["train", "test"] * 12))
    assert read_clips(table, columns={"fold": "cv"})["fold"].tolist() == expected
    assert read_table_split(open_table(table, ["path"]), DatasetOptions(columns={"fold": "cv"})).tolist() == expected


@pytest.mark.parametrize("column", ["label=species", "source=tape", "path=wav"])
def test_a_column_that_no_table_uses_is_rejected(write_clips, expect_input_error, column):
    directory = write_clips("cat/1.wav", "dog/2.wav")
    assert f"--column {column} was not used" in expect_input_error("data", "verify", directory, "--column", column)
