"""Data with fewer recordings than a default split has folds, and no `source` column."""

import numpy as np
import pandas as pd
import pytest
from samples import write_audio
from scipy.signal import lfilter

from benchmark import api

CLIPS_PER_RECORDING = 8


def write_table(recording_count):
    """Write clips of filtered noise, with one filter per recording, and return their table."""
    generator = np.random.default_rng(0)
    rows = []
    for recording in range(recording_count):
        coefficients = generator.normal(size=24)
        for index in range(CLIPS_PER_RECORDING):
            samples = lfilter(coefficients, 1, generator.normal(size=32000))
            path = write_audio(f"audio/{recording}_{index}.wav", 0.1 * samples / samples.std(), 16000)
            rows.append((str(path), "ab"[recording % 2]))
    return pd.DataFrame(rows, columns=["path", "label"])


@pytest.mark.parametrize("recording_count", [2, 4])
def test_the_default_split_has_one_fold_per_recording(recording_count):
    folds = api.split(write_table(recording_count))["fold"].to_numpy().reshape(recording_count, -1)
    assert sorted(folds.tolist()) == [[fold + 1] * CLIPS_PER_RECORDING for fold in range(recording_count)]


def test_every_test_clip_of_a_single_recording_leaks():
    table = write_table(1).assign(fold=[1, 2] * 4)
    assert api.audit(table, source="auto").table["leaked"][0] == CLIPS_PER_RECORDING


def test_more_folds_than_inferred_recordings_are_refused(expect_input_error):
    write_table(2).to_csv("clips.csv", index=False)
    assert "inferred from the audio. If" in expect_input_error("split", "clips.csv", "--folds", "3", "--out", "out.csv")


def test_run_defaults_to_no_overlap_if_each_class_is_one_recording(bench):
    write_table(2).to_csv("clips.csv", index=False)
    assert "no-overlap" in bench("run", "--method", "forest", "--data", "clips.csv", "--dry-run").out
