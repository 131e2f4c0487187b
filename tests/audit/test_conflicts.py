"""Matching pairs that contradict the labels or the metadata."""

import pandas as pd
import pytest

from benchmark import api


@pytest.mark.parametrize(("suffix", "gain"), [("flac", 1), ("mp3", 0.3)])
def test_copy_with_another_label_and_recording_is_reported(table, add_cross_fold_copy, bench, suffix, gain):
    add_cross_fold_copy(suffix, gain)
    output = bench("audit", table).out
    assert "Pairs that share sound under two different labels: 2" in output
    assert "Pairs that share sound although their recordings differ: 2" in output


def test_all_cross_fold_pairs_of_urbansound8k_have_conflicting_labels(shared):
    metadata_path = shared / "us8k/UrbanSound8K.csv"
    pairs = api.audit(metadata_path, "official").pairs
    folds = pd.read_csv(metadata_path, index_col=0)["fold"]
    cross_fold_pairs = pairs[pairs["clip_a"].map(folds) != pairs["clip_b"].map(folds)]
    assert (cross_fold_pairs["label_a"] != cross_fold_pairs["label_b"]).tolist() == [True] * 58
