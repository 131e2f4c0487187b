"""Deriving recordings with `--source`."""

import pytest

from benchmark.errors import InputError


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("folder", ["farm", "farm", "park", "yard"]),
        (r"^(\w)_", ["a", "b", "a", "c"]),
        ("clip", ["a_1.wav", "b_1.wav", "a_2.wav", "c_1.wav"]),
    ],
)
def test_source_defines_the_recordings(write_clips, read_clips, source, expected):
    directory = write_clips("cow/farm/a_1.wav", "cow/farm/b_1.wav", "dog/park/a_2.wav", "dog/yard/c_1.wav")
    assert read_clips(directory, source=source).sort_values("path")["recording"].tolist() == expected


@pytest.mark.parametrize("source", [r"^(.*)_\d+", r"([a-z]+)_\d+", r"field_(.*)\.wav|(a)_1"])
def test_a_pattern_does_not_match_the_directories_above_the_clips(write_files, read_clips, source):
    directory = write_files({"field_2026/dog/a_1.wav": "", "field_2026/cat/other.wav": ""})
    with pytest.raises(InputError, match=r"does not match 1 clip: other.wav"):
        read_clips(directory, source=source)


@pytest.mark.parametrize("source", [r"^\w+/(\w+)/", r"set/\w+/(\w+)/", r"/(farm|park)/"])
def test_a_pattern_matches_the_directories_within_the_data_set(write_files, read_clips, source):
    directory = write_files({"cow/farm/1.wav": "", "dog/park/2.wav": ""})
    assert read_clips(directory, source=source)["recording"].tolist() == ["farm", "park"]


def test_sources_that_differ_in_a_zero_fraction_are_equal(write_files, read_clips):
    directory = write_files({"t.csv": "path,label,source\na.wav,dog,17367\nb.wav,dog,17367.0\n"})
    assert read_clips(directory)["recording"].tolist() == ["17367", "17367"]
