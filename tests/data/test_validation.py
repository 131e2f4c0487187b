"""Validating every audio file of a data set."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from samples import write_audio

from benchmark import api
from benchmark.data.dataset import Dataset
from benchmark.data.validation import validate_audio
from benchmark.errors import InputError


@pytest.fixture
def table_with_bad_audio(table):
    audio_directory = table.parent / "audio"
    (audio_directory / "r00_0.wav").unlink()
    (audio_directory / "r01_0.wav").write_bytes(b"")
    (audio_directory / "r02_0.wav").write_text("not audio")
    write_audio(audio_directory / "r03_0.wav", np.full(100, np.nan), subtype="FLOAT")
    return table


def test_one_error_lists_all_unreadable_files_before_any_training(table_with_bad_audio, expect_input_error):
    message = expect_input_error("run", "--method", "memoriser", "--data", table_with_bad_audio)
    assert "r00_0.wav: missing" in message
    assert "r01_0.wav: empty" in message
    assert "r02_0.wav: damaged" in message
    assert "r03_0.wav: contains NaN" in message
    assert "--skip-bad" in message
    assert not Path("results").exists()


@pytest.mark.slow
def test_the_report_counts_the_clips_that_skip_bad_excluded(table_with_bad_audio, bench):
    assert bench("run", "--method", "memoriser", "--data", table_with_bad_audio, "--skip-bad").status == 0
    assert "unreadable clips left out: 4" in bench("report", "--out", "out").out


def test_a_modified_file_changes_the_key_despite_equal_size_and_mtime(table, overwrite_clip):
    original_key = api.verify(table).key
    overwrite_clip(table.parent / "audio" / "r00_0.wav")
    assert api.verify(table).key != original_key


def test_an_unreadable_file_is_listed_once_for_all_its_segments():
    paths = [write_audio("good.wav", np.zeros(16000)), Path("absent.wav"), Path("absent.wav")]
    clips = pd.DataFrame({"name": list("abc"), "path": paths, "segment_start": [0, 0, 1], "segment_end": [1, 1, 2]})
    with pytest.raises(InputError, match=r"^1 audio file cannot be read:\n  absent.wav: missing\nFix"):
        validate_audio(Dataset("set", clips), skip_bad=False)
