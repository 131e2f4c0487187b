"""`api.load_dataset`, and DataFrames as data."""

from pathlib import Path

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from benchmark import api
from benchmark.errors import InputError


def test_the_result_reads_back_as_the_same_data_set(table):
    assert api.verify(api.load_dataset(table)).key == api.verify(table).key


def test_numbered_folds_are_integers(table):
    clips = api.load_dataset(table)
    assert list(clips) == ["path", "label", "recording", "fold", "start", "end"]
    assert (clips["fold"] == 1).sum() == 8


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=15)
@given(st.lists(st.integers(0, 5), min_size=1))
def test_a_frame_keeps_its_order_index_and_spelling(numbers):
    rows = [{"file": f".\\x/{number}.wav", "label": f"c{number}"} for number in numbers]
    frame = pd.DataFrame(rows, index=numbers)
    clips = api.load_dataset(frame)
    assert clips["path"].tolist() == frame["file"].tolist()
    assert clips["label"].tolist() == frame["label"].tolist()
    assert clips.index.tolist() == numbers


def test_a_frame_finds_its_audio_in_the_audio_directory(table):
    frame = pd.read_csv(table).assign(path=lambda frame: [Path(path).stem for path in frame["path"]])
    assert api.verify(frame, audio_directory=table.parent).audio_digest == api.verify(table).audio_digest


def test_a_group_is_a_column_of_the_table():
    frame = pd.DataFrame({"path": ["a.wav", "b.wav", "c.wav"], "Site": ["7", "7.0", "north"]})
    assert api.load_dataset(frame, group="site")["site"].tolist() == ["7", "7", "north"]
    with pytest.raises(InputError, match="--group device needs"):
        api.load_dataset(frame, group="device")


@pytest.mark.parametrize(("path", "count"), [("us8k/UrbanSound8K.csv", 488), ("esc/esc50.csv", 810)])
def test_the_uploader_comes_from_the_credits(shared, path, count):
    assert api.load_dataset(shared / path, group="uploader")["uploader"].nunique() == count


@pytest.mark.parametrize("missing_header", ["class", "fsID", "fold", None])
def test_urbansound_times_are_corrected_once_whichever_column_is_missing(write_files, missing_header):
    names = [f"7061-6-0-{index}.wav" for index in range(3)]
    frame = pd.DataFrame({"slice_file_name": names, "fsID": 7061, "start": [1, 1.5, 2], "end": [5, 5.5, 6]})
    frame = frame.assign(fold=[1, 1, 2], **{"class": "gun_shot"})
    files = {f"audio/fold{fold}/{name}": "" for name, fold in zip(names, frame["fold"], strict=True)}
    text = frame.drop(columns=missing_header or []).to_csv()
    directory = write_files(files | {"metadata/UrbanSound8K.csv": text})
    clips = api.load_dataset(api.load_dataset(directory / ("" if missing_header else "audio")))
    assert clips[["label", "recording", "fold", "start"]].to_numpy().tolist() == [
        ["gun_shot", "7061", fold, start] for fold, start in ((1, 1), (1, 3), (2, 5))
    ]


def test_inferred_recordings_stay_inferred_when_read_back(table):
    clips = api.load_dataset(table, source="auto")
    assert api.verify(clips).has_inferred_recordings
