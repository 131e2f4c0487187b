"""The assignment of clips to folds and subsets."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from samples import apply_recording_filters, edit_table
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

from benchmark import api
from benchmark.data.dataset import Dataset, format_group_column
from benchmark.data.loading import load_dataset_with_optional_audio
from benchmark.data.options import DatasetOptions
from benchmark.data.reader import read_dataset
from benchmark.errors import InputError
from benchmark.splits import apply_source_auto, build_split, get_default_splits


def make_dataset(labels, **columns):
    names = [f"{index:04}.wav" for index in range(len(labels))]
    return Dataset("set", pd.DataFrame({"name": names, "path": names, "label": list(map(str, labels)), **columns}))


def make_split(dataset, name):
    return build_split(dataset, name, DatasetOptions())


def test_random_split_equals_stratified_k_fold_with_the_official_fold_count():
    labels = np.arange(60) % 4
    folds = make_split(make_dataset(labels, fold=list("123" * 20)), "random").folds
    expected = StratifiedKFold(3, shuffle=True, random_state=42).split(labels, labels)
    assert [fold.test.tolist() for fold in folds] == [test.tolist() for _, test in expected]


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 25)), min_size=5, max_size=120))
def test_grouped_split_partitions_the_clips_without_dividing_a_recording(clips):
    labels, recordings = np.array(clips).T
    assume(len(set(recordings)) >= 5)
    folds = make_split(make_dataset(labels, recording=recordings), "grouped").folds
    assert len(folds) == 5
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(len(clips)))
    assert not any(set(recordings[fold.train]) & set(recordings[fold.test]) for fold in folds)


@pytest.mark.parametrize("name", ["random", "grouped", "no-overlap"])
def test_subsets_are_reassigned_with_the_same_sizes(name):
    subsets = ["train"] * 120 + ["validation"] * 40 + ["test"] * 40
    recordings = np.arange(200) // 4
    # The clips of each recording have the same timestamps, so they also form an overlap group.
    dataset = make_dataset(recordings % 2, fold=subsets, recording=recordings, timeline=recordings, start=0.0, end=1.0)
    split = make_split(dataset, name)
    (fold,) = split.folds
    assert (len(fold.train), len(fold.test)) == (120, 40)
    assert np.bincount(dataset.labels[fold.test]).tolist() == [20, 20]
    assert set(split.assignment[np.r_[fold.train, fold.test]]) == {"train", "test"}
    assert split.assignment.tolist() != subsets


def test_default_splits_are_the_best_reference_split_and_random():
    assert get_default_splits(make_dataset("ab", fold=["1", "2"], recording="r")) == ["official", "random"]
    assert get_default_splits(make_dataset("ab", recording="r")) == ["grouped", "random"]
    assert get_default_splits(make_dataset("ab")) == ["inferred", "random"]


def test_grouped_split_requires_recordings():
    with pytest.raises(InputError, match="--source"):
        make_split(make_dataset("ab"), "grouped")


@pytest.mark.parametrize(
    ("transform", "expected_message"),
    [
        (lambda frame: frame[2:], "leaves out 2 clips: r00_0.wav, r00_1.wav"),
        (lambda frame: pd.concat([frame, frame[:1]]), "1 clip twice"),
        (lambda frame: frame.replace("audio/r00_0.wav", "other.wav"), "1 clip that clips lacks: other.wav"),
    ],
)
def test_split_file_must_list_each_clip_once(table, transform, expected_message):
    transform(pd.read_csv(table)[["path", "fold"]]).to_csv("split.csv", index=False)
    with pytest.raises(InputError, match=expected_message):
        make_split(read_dataset(table, DatasetOptions()), "split.csv")


def test_split_file_is_official_only_if_it_equals_the_official_partition(table):
    dataset, frame = read_dataset(table, DatasetOptions()), pd.read_csv(table)
    frame.assign(fold=frame["fold"].map({1: "c", 2: "a", 3: "b"}))[["path", "fold"]].to_csv("same.csv")
    frame.assign(fold=[2, *frame["fold"][1:]])[["path", "fold"]].to_csv("official.csv")
    assert (make_split(dataset, "same.csv").kind, make_split(dataset, "official.csv").kind) == ("official", "file")


@given(st.lists(st.tuples(st.integers(0, 11), st.integers(0, 60)), min_size=70, max_size=150))
@pytest.mark.filterwarnings("ignore:The least populated class")
def test_grouped_split_equals_stratified_group_k_fold(clips):
    labels, recordings = np.array(clips).T
    assume(len(set(recordings)) >= 5)
    dataset = make_dataset(labels, recording=recordings)
    splitter = StratifiedGroupKFold(5, shuffle=True, random_state=42)
    expected = [test.tolist() for _, test in splitter.split(labels, dataset.labels, dataset.recordings)]
    assume(all(expected))
    assert [fold.test.tolist() for fold in make_split(dataset, "grouped").folds] == expected


def test_grouped_split_keeps_recordings_and_groups_whole_together():
    # Recordings and sites are offset, so that they chain in blocks of 12 clips.
    clips = np.arange(120)
    dataset = make_dataset(clips % 2, recording=clips // 4, **{format_group_column("site"): (clips // 6).astype(str)})
    assignment = make_split(replace(dataset, group_names=("site",)), "grouped").assignment
    assert pd.Series(assignment).groupby(clips // 12).nunique().tolist() == [1] * 10


def test_a_group_with_few_values_gives_one_fold_per_value():
    dataset = make_dataset("ab" * 6, **{format_group_column("site"): list("xxxxyyyyzzzz")})
    dataset = replace(dataset, group_names=("site",))
    folds = make_split(dataset, get_default_splits(dataset)[0]).folds
    assert sorted(fold.test.tolist() for fold in folds) == [[0, 1, 2, 3], [4, 5, 6, 7], [8, 9, 10, 11]]


def test_uneven_folds_are_reported(caplog):
    make_split(make_dataset("ab" * 12, recording=[*range(4), *[4] * 20]), "grouped")
    assert "have from 1 to 20 clips" in caplog.text


def test_a_class_with_too_few_recordings_is_named(caplog):
    make_split(make_dataset(["common"] * 10 + ["rare"] * 6, recording=[*range(10), *[10] * 6]), "grouped")
    assert "5 folds of set: rare." in caplog.text


@pytest.mark.parametrize("source", [None, "auto"])
def test_default_split_without_recordings_keeps_slices_of_one_recording_together(table, source):
    options = DatasetOptions(source=source)
    edit_table(table, lambda frame: frame[["path", "label"]])
    apply_recording_filters(table)
    dataset = apply_source_auto(load_dataset_with_optional_audio(table, [], options), options)
    split = build_split(dataset, get_default_splits(dataset)[0], options)
    true_recordings = dataset.clips["name"].str[:3]
    assert split.name == "inferred"
    assert pd.Series(split.assignment).groupby(true_recordings).nunique().max() == 1
    assert pd.Series(split.get_recordings(dataset)).groupby(true_recordings).nunique().max() == 1


def test_default_split_is_no_overlap_if_each_class_sounds_like_one_recording(table):
    # Within a class, these recordings are the same noise process.
    edit_table(table, lambda frame: frame[["path", "label"]])
    dataset = load_dataset_with_optional_audio(table, [], DatasetOptions())
    assert get_default_splits(dataset) == ["no-overlap", "random"]


def write_esc_table(transform=lambda frame: frame):
    rows = [
        (f"{fold}-{900000 + 100 * fold + index}-A-{index % 2}.wav", ("dog", "rooster")[index % 2], fold)
        for fold in range(1, 6)
        for index in range(4)
    ]
    transform(pd.DataFrame(rows, columns=["path", "label", "fold"])).to_csv("esc.csv", index=False)
    return read_dataset("esc.csv", DatasetOptions())


@pytest.mark.parametrize(
    ("transform", "expected_name"),
    [
        (lambda frame: frame, "official"),
        (lambda frame: frame.assign(fold=frame["fold"] - 1), "official"),
        (lambda frame: frame.assign(fold=np.roll(frame["fold"], 1)), "custom"),
        (lambda frame: frame.drop(columns="fold").assign(split=["train", "train", "train", "test"] * 5), "custom"),
    ],
)
def test_split_of_a_published_data_set_is_official_only_if_verified(transform, expected_name):
    dataset = write_esc_table(transform)
    split = make_split(dataset, "official")
    assert (split.kind, split.name, get_default_splits(dataset)[0]) == (expected_name,) * 3


def test_split_file_that_repeats_shuffled_folds_is_custom():
    dataset = write_esc_table(lambda frame: frame.assign(fold=np.roll(frame["fold"], 1)))
    assert make_split(dataset, "esc.csv").name == "custom"


def test_split_file_with_the_published_folds_is_official_beside_shuffled_folds():
    dataset = write_esc_table(lambda frame: frame.assign(fold=np.roll(frame["fold"], 1)))
    names = dataset.clips["name"]
    assert make_split(dataset, pd.DataFrame({"clip": names, "fold": names.str[0]})).name == "official"


def test_urbansound_folds_are_custom_once_two_clips_are_swapped(shared):
    frame = pd.read_csv(shared / "us8k/UrbanSound8K.csv")
    assert make_split(read_dataset(frame, DatasetOptions()), "official").name == "official"
    swapped_rows = frame.drop_duplicates("fold").index[:2]
    frame.loc[swapped_rows, "fold"] = frame["fold"][swapped_rows[::-1]].to_numpy()
    assert make_split(read_dataset(frame, DatasetOptions()), "official").name == "custom"


def test_a_named_fold_column_has_priority_over_a_split_column():
    dataset = make_dataset("abab")
    table = pd.DataFrame({"clip": dataset.clips["name"], "cv": [1, 1, 2, 2], "split": ["train", "test"] * 2})
    assert build_split(dataset, table, DatasetOptions(columns={"fold": "cv"})).assignment.tolist() == list("1122")


def test_output_of_split_is_read_back_with_duplicate_rows(table):
    edit_table(table, lambda frame: pd.concat([frame, frame[:1]]))
    folds = api.split(table, folds=4)
    split = make_split(read_dataset(table, DatasetOptions()), folds)
    assert split.assignment.tolist() == folds["fold"][:24].astype(str).tolist()


@pytest.mark.parametrize(("site_count", "has_warning"), [(5, True), (10, False)])
def test_fractions_that_whole_groups_cannot_meet_are_reported(capfd, site_count, has_warning):
    clips = pd.DataFrame({"path": [f"{index}.wav" for index in range(20)], "label": ["cat", "dog"] * 10})
    api.split(clips.assign(site=clips.index * site_count // 20), fractions=(80, 10, 10), group="site")
    assert ("train 60 % instead of 80 %" in capfd.readouterr().err) == has_warning
