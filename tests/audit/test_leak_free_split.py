"""The split that `bench split` writes."""

import re
import shlex

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from samples import ROOT, apply_recording_filters, make_noise, write_audio

from benchmark import api
from benchmark.errors import InputError


def make_frame(recording_count=100, first_recording=0):
    """Metadata without audio: 4 clips per recording, 2 classes, 10 sites."""
    recordings = np.repeat(np.arange(recording_count) + first_recording, 4)
    return pd.DataFrame(
        {
            "path": [f"./audio/r{recording}_{index % 4}.wav" for index, recording in enumerate(recordings)],
            "label": np.array(["bird", "frog"])[recordings % 2],
            "source": recordings,
            "site": [f"site {recording // 2 % 10}" for recording in recordings],
        }
    )


def test_recordings_with_matching_clips_are_in_one_fold(table, add_cross_fold_copy):
    add_cross_fold_copy()
    for seed in range(5):
        folds = api.split(table, seed=seed).set_index("clip")["fold"]
        assert folds[["audio/copy.wav", "audio/r00_0.wav", "audio/r00_1.wav"]].nunique() == 1


def test_overlapping_clips_are_in_one_fold_without_recordings(table_without_recordings, bench):
    assert bench("split", table_without_recordings, "--out", "split.csv").status == 0
    split = pd.read_csv("split.csv")
    recordings = split["clip"].str[:9]
    assert (split.groupby(recordings)["fold"].nunique() == 1).all()


@pytest.mark.slow
def test_accuracy_is_an_upper_bound_without_recordings(table_without_recordings, bench):
    table = table_without_recordings
    bench("split", table, "--source", "clip", "--out", "split.csv", "--folds", "3")
    output = bench("run", "--method", "memoriser", "--data", table, "--split", "split.csv", "--split", "no-overlap").out
    assert output.count("≤ 100.0") == 2
    assert "--source" in output


@pytest.mark.slow
def test_printed_run_command_measures_the_accuracy_gap(table_without_recordings, bench):
    split_output = bench("split", table_without_recordings, "--source", r"^r\d+", "--out", "folds.csv").out
    _, _, arguments = split_output.partition("To use it: bench")
    run_output = bench(*shlex.split(arguments), "--set", "trees=5").out
    assert "Random minus folds.csv" in run_output
    assert "upper bound" not in run_output


def test_output_says_that_the_recordings_are_inferred(table_without_recordings, bench):
    output = bench("split", table_without_recordings, "--out", "split.csv").out
    assert "The recordings are inferred from the audio." in output
    assert "--source auto" in output


def test_clips_whose_recordings_cannot_be_inferred_get_even_folds_and_no_claim(bench):
    paths = [write_audio(f"audio/{index}.wav", make_noise(index)) for index in range(20)]
    pd.DataFrame({"path": paths, "label": ["a;b", "b"] * 10}).to_csv("clips.csv", index=False)
    result = bench("split", "clips.csv", "--label-separator", ";", "--out", "split.csv")
    assert pd.read_csv("split.csv")["fold"].value_counts().tolist() == [4] * 5
    assert "may leak" in " ".join(result.err.split())
    assert "inferred" not in result.out


def test_split_does_not_overwrite_its_input(table, expect_input_error):
    original_content = table.read_bytes()
    assert "is an input" in expect_input_error("split", table, "--out", table)
    assert table.read_bytes() == original_content


def test_output_has_the_order_index_and_spelling_of_the_data():
    frame = make_frame().sample(frac=1, random_state=0)
    folds = api.split(frame)
    pd.testing.assert_series_equal(folds["clip"], frame["path"], check_names=False)
    assert folds["fold"].groupby(frame["source"]).nunique().max() == 1


def test_numbered_folds_are_integers():
    assert (api.split(make_frame())["fold"] == 1).sum() == 80


def test_folds_do_not_depend_on_the_row_order():
    frame = make_frame()
    pd.testing.assert_frame_equal(api.split(frame[::-1]).sort_index(), api.split(frame), check_index_type=False)


@pytest.mark.parametrize("dropped_columns", [[], ["source"]])
def test_a_group_is_in_one_fold(dropped_columns):
    frame = make_frame().drop(columns=dropped_columns)
    assert api.split(frame, group="site")["fold"].groupby(frame["site"]).nunique().tolist() == [1] * 10


def test_each_rare_label_of_multi_label_data_reaches_every_fold():
    rng = np.random.default_rng(0)
    labels = [[f"common{rng.integers(3)}"] for _ in range(200)]
    for rare_index in range(8):
        for clip_index in rng.choice(200, 5, replace=False):
            labels[clip_index].append(f"rare{rare_index}")
    frame = pd.DataFrame({"path": [f"{index}.wav" for index in range(200)], "label": map(";".join, labels)})
    folds = api.split(frame, label_separator=";", source="clip")["fold"]
    clip_labels = pd.Series(labels).explode()
    counts = pd.crosstab(clip_labels.to_numpy(), folds[clip_labels.index].to_numpy())
    assert (counts.filter(like="rare", axis=0) == 1).all(axis=None)
    assert folds.value_counts().tolist() == [40] * 5


@pytest.mark.parametrize(
    ("fractions", "expected_class_sizes"),
    [("80,10,10", {"train": 160, "validation": 20, "test": 20}), ((0.7, 0.3), {"train": 140, "test": 60})],
)
def test_fractions_give_stratified_subsets(fractions, expected_class_sizes):
    frame = make_frame()
    subsets = api.split(frame, fractions=fractions)["split"]
    assert pd.crosstab(subsets, frame["label"]).to_dict() == dict.fromkeys(["bird", "frog"], expected_class_sizes)
    assert subsets.groupby(frame["source"]).nunique().max() == 1


@pytest.mark.parametrize("fractions", ["80,10", "100", "80,20,0", "120,-20", "25,25,25,25", "80/20", "nan,1", ""])
def test_invalid_fractions_are_rejected(fractions):
    with pytest.raises(InputError, match="--fractions takes"):
        api.split(make_frame(), fractions=fractions)


def test_options_that_determine_the_folds_exclude_each_other():
    with pytest.raises(InputError, match="--folds and --leave-one-out"):
        api.split(make_frame(), folds=3, leave_one_out="site")


def test_leave_one_out_gives_one_fold_per_value():
    frame = make_frame()
    folds = api.split(frame, leave_one_out="site")
    assert folds["left_out"].tolist() == frame["site"].tolist()
    assert folds["fold"].tolist() == (frame["site"].str[-1].astype(int) + 1).tolist()


def test_values_that_share_a_recording_are_left_out_together():
    frame = make_frame()
    frame.loc[0, "site"] = "site 7"
    folds = api.split(frame, leave_one_out="site")
    assert set(frame["site"][folds["fold"] == 1]) == {"site 0", "site 7"}


@given(st.sets(st.integers(0, 119), max_size=50), st.sampled_from([{"folds": 3}, {"fractions": (60, 20, 20)}]))
@settings(max_examples=10, suppress_health_check=[HealthCheck.function_scoped_fixture])
def test_extend_moves_no_clip_and_divides_no_recording(new_rows, structure):
    frame = make_frame(30)
    old = api.split(frame.drop(index=list(new_rows)), **structure)
    extended = api.split(frame, extend=old, seed=7)
    pd.testing.assert_frame_equal(extended.loc[old.index], old)
    assert extended.iloc[:, 1].groupby(frame["source"]).nunique().max() == 1


def test_extend_keeps_the_proportions_of_the_subsets():
    old = api.split(make_frame(50), fractions=(80, 20))
    assert api.split(make_frame(100), extend=old)["split"].value_counts().to_dict() == {"train": 320, "test": 80}


def test_extend_omits_clips_that_left_the_data():
    frame = make_frame()
    old = api.split(frame)
    pd.testing.assert_frame_equal(api.split(frame[8:], extend=old), old[8:])


def test_extend_reports_a_new_clip_that_joins_two_folds(table, add_cross_fold_copy, bench):
    frame = pd.read_csv(table)
    frame[["path", "fold"]].to_csv("old.csv", index=False)
    add_cross_fold_copy()
    # The copy matches a clip of fold 1, and now belongs to a recording of fold 2.
    table.write_text(table.read_text().replace(",new,", ",r01,"))
    result = bench("split", table, "--extend", "old.csv", "--out", "new.csv")
    assert result.status == 1
    assert "copy.wav (1 + 2)" in " ".join(result.err.split())
    assert pd.read_csv("new.csv").dropna().to_numpy().tolist() == [["audio/copy.wav", 2, "1 + 2"]]


def test_extend_does_not_overwrite_the_old_split(table, expect_input_error):
    api.split(table, "old.csv")
    assert "is an input" in expect_input_error("split", table, "--extend", "old.csv", "--out", "old.csv")


def test_find_groups_gives_one_integer_per_row_in_the_order_of_the_data():
    frame = make_frame().sample(frac=1, random_state=0)
    groups = api.find_groups(frame)
    assert pd.factorize(groups)[0].tolist() == pd.factorize(frame["source"])[0].tolist()


def test_find_groups_gives_a_skipped_row_its_own_group(table):
    (table.parent / "audio/r00_1.wav").write_bytes(b"not audio")
    groups = api.find_groups(table, skip_bad=True)
    assert (len(groups), list(groups).count(groups[1])) == (24, 1)


def test_documented_example_cross_validates_on_leak_free_groups(table_without_recordings, monkeypatch):
    apply_recording_filters(table_without_recordings)
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/splits.md").read_text("utf-8"), re.DOTALL)
    assert len(example.splitlines()) <= 10
    monkeypatch.chdir(table_without_recordings.parent)
    variables = {}
    exec(example, variables)
    true_recordings = variables["clips"]["path"].str[:9]
    assert pd.Series(variables["groups"]).groupby(true_recordings).nunique().max() == 1
    assert len(variables["scores"]) == 5
