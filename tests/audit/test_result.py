"""The verdict, exit status and output files of `bench audit`."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from samples import edit_table
from scipy.signal import resample_poly

from benchmark import api


def test_split_without_leaks_passes_although_the_comparison_split_leaks(table, bench):
    result = bench("audit", table)
    assert result.status == 0
    assert "Found no leak in the official split of clips" in result.out


def test_random_split_fails_when_it_is_requested(table, bench):
    assert bench("audit", table, "--split", "random").status == 1


def test_official_split_of_urbansound8k_fails(shared, bench):
    assert bench("audit", shared / "us8k/UrbanSound8K.csv", "--json").status == 1


@pytest.mark.parametrize(("percent", "expected_status"), [(11, 1), (12, 0)])
def test_allow_sets_the_leak_threshold(table, add_cross_fold_copy, bench, percent, expected_status):
    add_cross_fold_copy()  # 3 of 25 clips leak, which is 12 %.
    assert bench("audit", table, "--allow", percent).status == expected_status


def test_ignore_waives_reviewed_pairs(table, add_cross_fold_copy, bench):
    add_cross_fold_copy()
    assert bench("audit", table, "--pairs", "pairs.csv").status == 1
    edit_table(Path("pairs.csv"), lambda pairs: pairs[pairs["clip_a"] == "audio/copy.wav"])
    assert bench("audit", table, "--ignore", "pairs.csv").status == 0


def test_pairs_file_lists_every_overlapping_pair_of_urbansound8k(shared, bench):
    bench("audit", shared / "us8k/UrbanSound8K.csv", "--pairs", "pairs.csv")
    pairs = pd.read_csv("pairs.csv")
    assert list(pairs.columns[:6]) == ["clip_a", "clip_b", "kind", "evidence", "seconds", "offset"]
    assert len(pairs) == 4098


@pytest.mark.parametrize(("option", "input_name"), [("--pairs", "clips.csv"), ("--html", "audio/r00_0.wav")])
def test_audit_does_not_overwrite_its_input(table, expect_input_error, option, input_name):
    input_path = table.parent / input_name
    original_content = input_path.read_bytes()
    assert "is an input" in expect_input_error("audit", table.parent, option, input_path)
    assert input_path.read_bytes() == original_content


def test_two_outputs_cannot_share_a_file(table, expect_input_error):
    assert "different files" in expect_input_error("audit", table, "--pairs", "out.csv", "--leaks", "out.csv")


def test_leaks_file_names_each_leaked_clip_with_a_matching_training_clip(table, add_cross_fold_copy, bench):
    add_cross_fold_copy()
    bench("audit", table, "--leaks", "leaks.csv")
    assert pd.read_csv("leaks.csv")[["clip", "kind", "matching_clip", "fold"]].to_numpy().tolist() == [
        ["audio/r00_0.wav", "identical", "audio/copy.wav", 1],
        ["audio/r00_1.wav", "overlapping", "audio/copy.wav", 1],
        ["audio/copy.wav", "identical", "audio/r00_0.wav", 2],
    ]


def test_derived_pair_has_the_transformation_from_its_first_clip(table, add_cross_fold_copy):
    add_cross_fold_copy(transform=lambda samples: resample_poly(samples, 5, 6))
    pairs = api.audit(table).pairs.set_index(["clip_a", "clip_b"])
    kind, transformation = pairs.loc[("audio/copy.wav", "audio/r00_0.wav"), ["kind", "transformation"]]
    assert kind == "derived"
    assert float(transformation.removeprefix("speed ")) == pytest.approx(5 / 6, abs=0.02)


def test_ignore_waives_derived_pairs_given_as_a_dataframe(table, add_cross_fold_copy):
    add_cross_fold_copy(transform=np.flip)
    assert api.audit(table, ignore=api.audit(table).pairs.query("kind == 'derived'")).verdict == "clean"


def test_ignore_waives_pairs_of_a_group(table):
    edit_table(table, lambda frame: frame.assign(site=frame["source"].replace("r01", "r00")))
    waived = pd.DataFrame({"clip_a": ["r00_0.wav", "r00_0.wav"], "clip_b": ["r01_0.wav", "r01_1.wav"]})
    leaked_clips = api.audit(table, group="site", ignore=waived).leaks["clip"]
    assert leaked_clips.tolist() == ["audio/r00_1.wav", "audio/r01_0.wav", "audio/r01_1.wav"]


def test_the_repr_has_the_verdict_and_one_line_per_split(table):
    lines = repr(api.audit(table, metadata_only=True)).splitlines()
    assert lines[0] == "AuditResult(verdict='clean')"
    assert [line.split()[0] for line in lines[1:]] == ["split", "official", "random"]
