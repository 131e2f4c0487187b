"""The verdicts `leak`, `inconclusive` and `clean`, and their exit statuses."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from samples import edit_table, make_noise, write_audio

from benchmark import api


def get_outcome(summary):
    return summary["verdict"], summary["status"], summary["passed"]


def replace_with_short_clips(table, clip_count):
    for index, path in enumerate(sorted(table.parent.glob("audio/*.wav"))[:clip_count]):
        write_audio(path, make_noise(100 + index, seconds=0.02))


def test_split_without_leaks_is_clean(table, audit_json):
    assert get_outcome(audit_json(table)) == ("clean", 0, True)


def test_split_that_divides_recordings_is_a_leak(table, audit_json):
    assert get_outcome(audit_json(table, "--split", "random")) == ("leak", 1, False)


def test_most_severe_split_decides(table, audit_json):
    assert audit_json(table, "--split", "official", "--split", "random")["verdict"] == "leak"


def test_missing_audio_is_inconclusive(table, audit_json):
    shutil.rmtree(table.parent / "audio")
    assert get_outcome(audit_json(table)) == ("inconclusive", 3, False)


def test_leak_in_the_metadata_is_a_leak_although_audio_is_missing(table, audit_json):
    shutil.rmtree(table.parent / "audio")
    assert audit_json(table, "--split", "random")["verdict"] == "leak"


def test_allowance_does_not_waive_missing_audio(table, audit_json):
    shutil.rmtree(table.parent / "audio")
    assert audit_json(table, "--allow", 100)["verdict"] == "inconclusive"


def test_metadata_only_waives_the_audio_checks_and_says_so(table, add_cross_fold_copy, bench):
    add_cross_fold_copy()
    result = bench("audit", table, "--metadata-only")
    assert result.status == 0
    assert "the audio was not checked" in result.out


def test_metadata_only_is_refused_with_source_auto(table, expect_input_error):
    assert "--metadata-only" in expect_input_error("audit", table, "--metadata-only", "--source", "auto")


def test_unknown_recordings_are_inconclusive(table, bench):
    edit_table(table, lambda frame: frame[["path", "label", "fold"]])
    result = bench("audit", table)
    assert result.status == 3
    assert "the recordings are unknown" in result.out
    assert "no leak" not in result.out


def test_clean_sentence_names_every_check(table, bench):
    output = bench("audit", table, "--group", "fold").out
    [sentence] = [line for line in output.splitlines() if line.startswith("Verdict: clean.")]
    for check in ("identical", "overlapping", "derived", "times", "recordings", "values of fold"):
        assert check in sentence


@pytest.mark.parametrize(("short_clip_count", "expected"), [(2, "clean"), (3, "inconclusive")])
def test_over_a_tenth_of_unsearchable_test_clips_is_inconclusive(table, audit_json, short_clip_count, expected):
    replace_with_short_clips(table, short_clip_count)  # of 24
    summary = audit_json(table)
    assert (summary["verdict"], summary["unsearched_clip_count"]) == (expected, short_clip_count)


def test_counts_are_null_for_clips_that_cannot_be_searched(table, audit_json):
    replace_with_short_clips(edit_table(table, lambda frame: frame.drop(columns=["start", "end"])), 24)
    counts = audit_json(table)["splits"]["official"]
    assert (counts["identical"], counts["overlapping"], counts["derived"]) == (0, None, None)


@pytest.mark.parametrize(("missing_count", "expected"), [(2, "clean"), (3, "inconclusive")])
def test_skipping_over_a_tenth_of_the_clips_is_inconclusive(table, missing_count, expected):
    for path in sorted(table.parent.glob("audio/*.wav"))[:missing_count]:
        path.unlink()
    assert api.audit(table, skip_bad=True).verdict == expected


@pytest.mark.parametrize(("suspected_count", "expected"), [(2, "clean"), (3, "inconclusive")])
def test_over_a_fifth_of_suspected_clips_contradicts_source_clip(table, monkeypatch, suspected_count, expected):
    edit_table(table, lambda frame: frame.loc[::2, ["path", "label", "fold"]])
    # The first clips form one recording, which spans the three folds. 2 of 12 are 17 %, and 3 are 25 %.
    recordings = np.maximum(0, np.arange(12) - suspected_count + 1)
    monkeypatch.setattr("benchmark.matching.groups.search_recordings", lambda dataset, components: recordings)
    result = api.audit(table, source="clip")
    assert (result.verdict, result.table["suspected_same_source"][0]) == (expected, suspected_count)


def test_source_auto_is_named_in_the_verdict(table, bench):
    assert "inferred from the audio" in bench("audit", table, "--source", "auto", "--split", "random").out


def test_clips_that_only_the_overlap_search_can_examine_have_only_its_count(table, audit_json):
    edit_table(table, lambda frame: frame.drop(columns=["start", "end"]))
    for index, path in enumerate(table.parent.glob("audio/*.wav")):
        write_audio(path, make_noise(100 + index, seconds=0.15))
    counts = audit_json(table)["splits"]["official"]
    assert (counts["overlapping"], counts["derived"], counts["verdict"]) == (0, None, "inconclusive")


def test_esc10_with_one_clip_per_recording_is_clean_once_its_duplicates_are_waived(real_audio):
    metadata = pd.read_csv(real_audio / "esc10-official/meta/esc50.csv").query("esc10").drop_duplicates("src_file")
    names = metadata["filename"]
    for index, (name, label) in enumerate(zip(names, metadata["category"], strict=True)):
        Path("anonymized", label).mkdir(parents=True, exist_ok=True)
        Path("anonymized", label, f"{index}.wav").symlink_to(real_audio / "esc10-official/audio" / name)
    anonymized_names = {name: f"{index}.wav" for index, name in enumerate(names)}
    duplicates = [("3-151080-A-20.wav", "5-151085-A-20.wav"), ("2-28314-A-12.wav", "2-30322-A-12.wav")]
    waived = pd.DataFrame(duplicates, columns=["clip_a", "clip_b"]).map(anonymized_names.get)
    assert api.audit("anonymized", source="clip", ignore=waived).verdict == "clean"


@pytest.mark.parametrize("dropped_columns", [[], ["fold"]])
def test_the_verdict_says_whether_the_split_was_drawn_by_default(table, bench, dropped_columns):
    edit_table(table, lambda frame: frame.drop(columns=dropped_columns))
    output = " ".join(bench("audit", table, "--metadata-only").out.split())
    assert ("escbench drew a random one" in output) == bool(dropped_columns)
