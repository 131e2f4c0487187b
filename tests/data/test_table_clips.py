"""Converting the rows of a table to clips."""

from pathlib import Path

import pytest
from samples import edit_table

from benchmark.errors import InputError


def test_labels_are_read_as_strings(table, read_clips):
    labels = ["NA", "None", "001", "1e3", "1", "nan"] * 4
    edit_table(table, lambda frame: frame.assign(label=labels))
    assert read_clips(table)["label"].tolist() == labels


def test_fold_names_are_normalized(table, read_clips):
    edit_table(table, lambda frame: frame.assign(fold=["1.0", "fold1", "Fold 2", "02"] * 6))
    assert read_clips(table)["fold"].tolist() == ["1", "1", "2", "2"] * 6


@pytest.mark.parametrize("cell", ["1200.5", "1200,5", "1,200.5", "1.200,5", "1\xa0200,5", "20:00.5"])
def test_a_time_may_be_written_in_several_ways(read_clips, cell):
    Path("t.csv").write_text(f"path;label;onset;offset\na.wav;dog;0;{cell}\n", "utf-8")
    assert read_clips("t.csv")["segment_end"].tolist() == [1200.5]


def test_a_no_break_space_does_not_make_a_second_class(read_clips):
    Path("t.csv").write_text("path,label\na.wav,dog bark\nb.wav,dog\xa0bark\n", "utf-8")
    with pytest.raises(InputError, match="differ only in case or spacing"):
        read_clips("t.csv")


def test_groups_that_differ_in_case_are_one_group(read_clips):
    Path("t.csv").write_text("path,label,site\na.wav,dog,North\nb.wav,dog,north\n")
    assert read_clips("t.csv", groups=("site",))["group:site"].tolist() == ["North", "North"]


@pytest.mark.parametrize(
    ("other_cell", "cell", "expected"),
    [("4.5", "1,204", 1204), ("4,5", "1,204", 1.204), ("4,5", "1.204", 1204), ("4", "1.204", 1.204)],
)
def test_the_rest_of_the_column_tells_the_decimal_mark(read_clips, other_cell, cell, expected):
    Path("t.csv").write_text(f"path;label;onset;offset\na.wav;dog;0;{cell}\nb.wav;dog;0;{other_cell}\n")
    assert read_clips("t.csv")["segment_end"][0] == expected


def test_an_ambiguous_comma_is_rejected(read_clips):
    Path("t.csv").write_text("path;label;onset;offset\na.wav;dog;0;1,204\nb.wav;dog;0;4\n")
    with pytest.raises(InputError, match="line 2: the comma in '1,204'"):
        read_clips("t.csv")
