"""The leak counts of each kind."""

import shutil

import numpy as np
import pandas as pd
import pytest
from samples import edit_table, make_noise, write_audio

from benchmark import api


def test_urbansound8k_metadata_gives_the_reference_counts(shared, count_leaks):
    counts = count_leaks(shared / "us8k/UrbanSound8K.csv")
    assert counts == {"official": [None, 67, 152], "random": [None, 4877, 8425]}


def test_esc50_metadata_gives_the_reference_counts(shared, count_leaks):
    assert count_leaks(shared / "esc/esc50.csv") == {"official": [None, None, 9], "random": [None, None, 711]}


def test_split_file_without_data_is_audited_from_its_clip_names(shared, bench):
    metadata = pd.read_csv(shared / "us8k/UrbanSound8K.csv")
    metadata["fold"] = np.arange(len(metadata)) % 2
    pd.DataFrame({"clip": metadata["slice_file_name"], "fold": metadata["fold"]}).to_csv("custom.csv", index=False)
    expected_count = (metadata.groupby("fsID")["fold"].transform("nunique") > 1).sum()
    output = bench("audit", "custom.csv").out
    assert f"{expected_count:,} of 8,732 test clips" in output
    assert "Overlap is a lower bound" in output


@pytest.mark.parametrize(("suffix", "gain", "expected"), [("flac", 1, [2, 3, 0]), ("mp3", 0.3, [0, 3, 0])])
def test_copy_is_detected_regardless_of_its_metadata(table, add_cross_fold_copy, count_leaks, suffix, gain, expected):
    add_cross_fold_copy(suffix, gain)
    assert count_leaks(table)["official"] == expected


def test_silent_clips_are_counted_separately_from_leaks(table, count_leaks):
    for name in ("r00_0", "r01_0"):
        write_audio(table.parent / f"audio/{name}.wav", np.zeros(19200))
    assert count_leaks(table)["official"] == [0, 0, 0]
    assert api.audit(table).summary()["silent_clips"] == 2


def test_same_source_count_is_null_without_recordings(table_without_recordings, count_leaks):
    _, _, same_source_count = count_leaks(table_without_recordings)["random"]
    assert same_source_count is None


def test_validation_clips_are_checked_against_the_train_subset(bench):
    for seed, subset in enumerate(("train", "val", "test")):
        write_audio(f"set/{subset}/a/{subset}.wav", make_noise(seed))
        write_audio(f"set/{subset}/b/{subset}-b.wav", make_noise(10 + seed))
    shutil.copy("set/train/a/train.wav", "set/val/a/val.wav")
    result = bench("audit", "set")
    assert result.status == 1
    assert "0 of 2 test clips (0.0 %) leak into training, and 1 in validation against train" in result.out


def test_reversed_copy_is_derived(table, add_cross_fold_copy, audit_json):
    add_cross_fold_copy(transform=np.flip)
    summary = audit_json(table)
    counts = summary["splits"]["official"]
    # The copy reverses r00_0, and so most of r00_1 too.
    assert (summary["verdict"], counts["overlapping"], counts["derived"]) == ("leak", 0, 3)


def test_overlapping_clips_are_not_also_derived(table, audit_json):
    assert audit_json(table, "--split", "random")["splits"]["random"]["derived"] == 0


def test_each_group_has_its_own_count(table, audit_json):
    # Recordings 0 and 1 are in folds 1 and 2, and have 2 clips each.
    edit_table(table, lambda frame: frame.assign(site=frame["source"].replace("r01", "r00"), day=frame["fold"]))
    summary = audit_json(table, "--group", "site", "--group", "day")
    assert (summary["verdict"], summary["splits"]["official"]["same_group"]) == ("leak", {"site": 4, "day": 0})


@pytest.mark.parametrize(("table_path", "expected"), [("us8k/UrbanSound8K.csv", 6627), ("esc/esc50.csv", 1002)])
def test_uploaders_give_the_reference_counts(shared, audit_json, table_path, expected):
    counts = audit_json(shared / table_path, "--group", "uploader")["splits"]["official"]
    assert counts["same_group"] == {"uploader": expected}


def test_esc50_against_urbansound8k_gives_the_shared_recordings(shared):
    leaks = api.audit(train=shared / "us8k/UrbanSound8K.csv", test=shared / "esc/esc50.csv").leaks
    assert (len(leaks), leaks["recording"].nunique()) == (106, 94)


def test_multi_label_clip_counts_under_each_label(table, audit_json):
    edit_table(table, lambda frame: frame.assign(label=frame["label"].replace("hiss", "hiss|rumble")))
    classes = audit_json(table, "--label-separator", "|")["splits"]["official"]["classes"]
    assert {label: counts["clips"] for label, counts in classes.items()} == {"hiss": 12, "rumble": 24}


def test_lists_without_labels_are_audited_by_their_audio(table, audit_json):
    (table.parent / "train.txt").write_text("audio/r00_0.wav\naudio/r01_0.wav\n")
    (table.parent / "test.txt").write_text("audio/r00_1.wav\naudio/r02_0.wav\n")
    summary = audit_json("--train", table.parent / "train.txt", "--test", table.parent / "test.txt")
    counts = next(iter(summary["splits"].values()))
    assert (summary["verdict"], counts["test_clips"], counts["overlapping"]) == ("leak", 2, 1)


def test_file_in_both_lists_leaks_without_audio(tmp_path):
    (tmp_path / "train.txt").write_text("a.wav\nb.wav\n")
    (tmp_path / "test.txt").write_text("b.wav\nc.wav\n")
    leaks = api.audit(train="train.txt", test="test.txt", source="clip", metadata_only=True).leaks
    assert leaks[["clip", "kind"]].to_numpy().tolist() == [["b.wav", "identical"]]


def test_segments_of_one_file_leak_by_recording_and_by_overlap(tmp_path, count_leaks):
    for index in range(2):
        write_audio(f"long{index}.wav", make_noise(index, seconds=6))
    rows = [("long0.wav", 0, 2, "train"), ("long0.wav", 1, 3, "test"), ("long0.wav", 4, 6, "test")]
    rows += [("long1.wav", 0, 2, "test")]
    pd.DataFrame(rows, columns=["path", "segment_start", "segment_end", "split"]).to_csv("events.csv", index=False)
    assert count_leaks("events.csv", "--split", "official") == {"official": [0, 1, 2]}


def test_thousands_of_rows_with_equal_times_are_counted_without_listing_every_pair(monkeypatch):
    monkeypatch.setattr("benchmark.audit.result.MAX_LISTED_PAIR_COUNT", 10_000)
    rows = np.arange(5000)
    columns = {"path": [f"{row}.wav" for row in rows], "label": rows % 2, "fold": rows % 5 + 1}
    pd.DataFrame(columns).assign(source="one", start=0, end=4).to_csv("rows.csv", index=False)
    summary = api.audit("rows.csv", "official").summary()
    assert summary["splits"]["official"]["overlapping"] == 5000
    assert summary["pairs_truncated"]
    assert summary["pairs"] <= 10_000
