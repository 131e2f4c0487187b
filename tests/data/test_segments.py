"""Rows of a table as segments of longer files."""

from pathlib import Path

import pandas as pd
import pytest
from samples import make_noise, write_audio

from benchmark import api
from benchmark.errors import InputError


@pytest.mark.parametrize(
    ("headers", "last_time", "columns"),
    [
        ("onset,offset", 3.5, {}),
        ("offset,duration", 1.5, {}),
        ("Begin Time (s),End Time (s)", 3.5, {}),
        ("start,end", 3.5, {}),
        ("start,duration", 1.5, {}),
        ("t0,t1", 3.5, {"segment_start": "t0", "segment_end": "t1"}),
        ("t0,length", 1.5, {"segment_start": "t0", "segment_duration": "length"}),
    ],
)
def test_each_row_is_a_segment_of_its_recording(read_clips, headers, last_time, columns):
    Path("t.csv").write_text(f"file,label,{headers}\na.wav,dog,0,1\na.wav,dog,2,{last_time}\n")
    clips = read_clips("t.csv", columns=columns)
    assert clips[["name", "recording", "segment_start", "segment_end"]].to_numpy().tolist() == [
        ["a.wav#t=0,1", "a.wav", 0, 1],
        ["a.wav#t=2,3.5", "a.wav", 2, 3.5],
    ]


@pytest.mark.parametrize(
    ("file_seconds", "source_header", "expected_name"),
    [(2.5, "other", "a.wav#t=1,2"), (1, "other", "a.wav"), (2.5, "source", "a.wav")],
)
def test_start_and_end_crop_only_long_files_without_a_source(read_clips, file_seconds, source_header, expected_name):
    write_audio("a.wav", make_noise(0, file_seconds))
    Path("t.csv").write_text(f"path,label,start,end,{source_header}\na.wav,dog,1,2,x\n")
    assert read_clips("t.csv")["name"].tolist() == [expected_name]


def test_raven_tables_are_joined_and_named_after_their_audio(write_files, read_clips):
    text = "Selection\tView\tBegin Time (s)\tEnd Time (s)\tPower\tSpecies\n1\tWaveform 1\t1\t2\t\towl\n"
    text += "1\tSpectrogram 1\t1\t2\t60\towl\n"
    files = {f"{stem}{suffix}": text for stem in "ab" for suffix in (".wav", ".Table.1.selections.txt")}
    assert read_clips(write_files(files))["name"].tolist() == ["a.wav#t=1,2", "b.wav#t=1,2"]


def test_raven_times_in_a_sequence_of_files_count_from_each_file(read_clips):
    Path("t.txt").write_text(
        "Begin Time (s)\tEnd Time (s)\tFile Offset (s)\tBegin File\tclass\n61\t63\t1\tb.wav\towl\n"
    )
    assert read_clips("t.txt")["name"].tolist() == ["b.wav#t=1,3"]


@pytest.mark.parametrize("header", ["t0", "onset", "start", "duration"])
def test_rows_that_differ_in_an_unused_column_are_not_merged(read_clips, header):
    Path("t.csv").write_text(f"path,label,{header}\na.wav,dog,0\na.wav,dog,5\n")
    with pytest.raises(InputError, match=rf"has the '{header}' 0 and 5 .line 2, 3.*--column segment_start"):
        read_clips("t.csv")


@pytest.mark.parametrize("times", ["2,1", "1,1", "-1,1", "1,"])
def test_an_invalid_segment_is_rejected(read_clips, times):
    Path("t.csv").write_text(f"path,label,onset,offset\na.wav,dog,0,1\na.wav,dog,{times}\n")
    with pytest.raises(InputError, match="line 3: a segment needs"):
        read_clips("t.csv")


@pytest.mark.parametrize(
    ("selector", "expected"),
    [
        ({"path": ["a.wav"]}, ["test", "test", "train"]),
        ({"clip": ["x/a.wav#t=2.0,3.00"]}, ["train", "test", "train"]),
        ({"path": ["a.wav"], "onset": [2], "offset": [3]}, ["train", "test", "train"]),
    ],
)
def test_a_subset_selects_files_or_segments(selector, expected):
    events = pd.DataFrame({"path": ["a.wav", "a.wav", "b.wav"], "onset": [0, 2, 0], "offset": [1, 3, 1]})
    assert api.load_dataset(events, test=pd.DataFrame(selector))["fold"].tolist() == expected


def test_columns_named_as_start_and_end_do_not_crop(read_clips):
    Path("t.csv").write_text("path,label,source,onset,offset\na.wav,dog,x,5,6\n")
    clips = read_clips("t.csv", columns={"start": "onset", "end": "offset"})
    assert clips[["name", "start"]].to_numpy().tolist() == [["a.wav", 5]]


@pytest.mark.parametrize("time_headers", ["start_sec,end_sec", "Start Time (s),End Time (s)"])
def test_times_with_a_unit_in_the_header_are_segments(write_files, read_clips, time_headers):
    directory = write_files({"events.csv": f"file,{time_headers},label\na.wav,0,1,dog\na.wav,2,3.5,cat\n"})
    assert read_clips(directory)["name"].tolist() == ["a.wav#t=0,1", "a.wav#t=2,3.5"]


def test_single_events_are_segments_if_the_path_column_is_named_recording(write_clips, read_clips):
    directory = write_clips("a.wav", "b.wav")
    (directory / "events.csv").write_text("Recording,start,end,label\na.wav,0,0.1,dog\nb.wav,0.1,0.2,cat\n")
    clips = read_clips(directory / "events.csv", columns={"path": "Recording"})
    assert clips["name"].tolist() == ["a.wav#t=0,0.1", "b.wav#t=0.1,0.2"]
