"""Splits that are given as one table, list or directory per subset, and what a directory's reader leaves out."""

from pathlib import Path

import pandas as pd
import pytest

from benchmark import api
from benchmark.errors import InputError


def list_clips(data=None, **options):
    clips = api.load_dataset(data, **options)
    paths = [Path(path).absolute().relative_to(Path("set").absolute()).as_posix() for path in clips["path"]]
    return sorted(zip(paths, clips["label"], clips["fold"], strict=True))


def list_empty_files(*paths):
    return dict.fromkeys(paths, "")


@pytest.mark.parametrize(
    ("train_table", "test_table", "train_audio", "test_audio"),
    [
        ("train.csv", "test.csv", "audio_train", "audio_test"),
        ("train/metadata.csv", "test/metadata.csv", "train", "test"),
        ("truth/dev.csv", "truth/eval.csv", "Birds.dev_audio", "Birds.eval_audio"),
        ("birds_train.csv", "birds_test.csv", "train/audio", "test/audio"),
    ],
)
def test_plainly_named_tables_are_the_split(write_files, train_table, test_table, train_audio, test_audio):
    tables = {train_table: "fname,label\n1.wav,dog\n", test_table: "fname,label\n1.wav,cat\n"}
    tables["sample_submission.csv"] = "fname,label\n1.wav,dog\n"
    directory = write_files(tables | list_empty_files(f"{train_audio}/1.wav", f"{test_audio}/1.wav"))
    expected = sorted([(f"{train_audio}/1.wav", "dog", "train"), (f"{test_audio}/1.wav", "cat", "test")])
    assert list_clips(directory) == expected
    assert list_clips(directory, train=directory / train_table, test=directory / test_table) == expected


@pytest.mark.parametrize(
    ("train", "other", "subset"),
    [
        ("train_set", "test_set", "test"),
        ("train/audio", "test/audio", "test"),
        ("train/train", "Test", "test"),
        ("training", "val", "validation"),
        ("train", "dev", "validation"),
    ],
)
def test_a_subset_directory_is_never_a_class(write_files, train, other, subset):
    rows = [(f"{train}/{label}/1.wav", label, "train") for label in ("car", "train")]
    rows += [(f"{other}/{label}/1.wav", label, subset) for label in ("car", "train")]
    assert list_clips(write_files(list_empty_files(*(row[0] for row in rows)))) == sorted(rows)


def test_classes_may_be_named_after_trains_and_tests(write_files, read_clips):
    labels = ["car", "test_tone", "train", "train_horn"]
    assert (
        read_clips(write_files(list_empty_files(*(f"{label}/1.wav" for label in labels))))["label"].tolist() == labels
    )


def test_versions_of_the_classes_are_not_classes(write_files, read_clips):
    paths = [f"{version}/{label}/1.wav" for version in ("original", "pitched") for label in ("cat", "dog")]
    assert set(read_clips(write_files(list_empty_files(*paths)))["label"]) == {"cat", "dog"}


def test_an_ambiguous_class_level_needs_an_option(write_files, read_clips):
    directory = write_files(list_empty_files("a/cat/1.wav", "a/dog/2.wav", "b/cat/3.wav", "b/dog/4.wav"))
    with pytest.raises(InputError, match="--column label=1"):
        read_clips(directory)
    assert read_clips(directory, columns={"label": "1"})["label"].tolist() == ["a", "a", "b", "b"]
    assert read_clips(directory, columns={"label": "2"})["label"].tolist() == ["cat", "dog", "cat", "dog"]


def test_directories_alone_define_the_data(write_files):
    write_files(list_empty_files("a/cat/1.wav", "a/dog/1.wav", "b/dog/1.wav"))
    expected = [("a/cat/1.wav", "cat", "train"), ("a/dog/1.wav", "dog", "train"), ("b/dog/1.wav", "dog", "test")]
    assert list_clips(train="set/a", test="set/b") == expected


@pytest.fixture
def listed_directory(write_files):
    audio = list_empty_files("cat/1.wav", "cat/2.wav", "dog/1.wav", "_noise_/1.wav")
    return write_files(audio | {"a.txt": "cat/1.wav\n", "b.txt": "dog/1\n"})


def test_unlisted_clips_are_training_clips_without_train(listed_directory):
    assert [fold for *_, fold in list_clips("set", test="set/b.txt")] == ["train", "train", "test"]


def test_unlisted_clips_are_reported_with_train(listed_directory, capfd):
    assert [path for path, *_ in list_clips("set", train="set/a.txt", test="set/dog")] == ["cat/1.wav", "dog/1.wav"]
    summary = capfd.readouterr().err
    assert "Not used: 1 clip that no subset lists." in summary
    assert "Not used: 1 audio file (_noise_/1.wav)." in summary


def test_plainly_named_lists_select_without_options(listed_directory):
    Path("set/b.txt").rename("set/testing_list.txt")
    assert [fold for *_, fold in list_clips("set")] == ["train", "train", "test"]


def test_a_list_with_an_unknown_clip_is_rejected(listed_directory):
    with pytest.raises(InputError, match=r"1 clip that set lacks: cow/7.wav"):
        api.load_dataset("set", test=pd.DataFrame({"path": ["cow/7.wav"]}))


@pytest.mark.parametrize("data", [None, "set"])
def test_a_file_in_two_subsets_is_a_leak(write_clips, data):
    write_clips("cat/1.wav", "dog/2.wav", "dog/3.wav")
    Path("set/a.txt").write_text("cat/1.wav\ndog/2.wav\n")
    Path("set/b.txt").write_text("cat/1.wav\ndog/3.wav\n")
    assert api.audit(data, train="set/a.txt", test="set/b.txt").table["identical"].iloc[-1] == 1


@pytest.mark.parametrize(
    "text",
    ["path,label\nx/train/1.wav,cat\nx/test/2.wav,dog\n", "path,label,subset\n1.wav,cat,Training\n2.wav,dog,eval\n"],
)
def test_subsets_in_the_paths_or_in_a_column_are_the_split(write_files, read_clips, text):
    assert read_clips(write_files({"clips.csv": text}))["fold"].tolist() == ["train", "test"]


@pytest.mark.parametrize("unlisted_path", ["val/2.wav", "held back/2.wav", "train/test_2.wav"])
def test_unlisted_audio_that_may_be_the_test_subset_stops_a_directory(write_files, read_clips, capfd, unlisted_path):
    directory = write_files({"train.csv": "path,label\n1.wav,dog\n"} | list_empty_files("train/1.wav", unlisted_path))
    with pytest.raises(InputError, match="may be the test subset"):
        read_clips(directory)
    assert len(read_clips(directory / "train.csv")) == 1
    assert f"Not used: 1 audio file ({unlisted_path})." in capfd.readouterr().err


@pytest.mark.parametrize("parent", ["", "audio/"])
def test_subset_directories_without_a_table_join_the_training_table(write_files, parent):
    subsets = {"train/1.wav": "train", "val/dog/2.wav": "validation", "Test/dog/1.wav": "test"}
    audio = list_empty_files(*(parent + path for path in subsets))
    directory = write_files({"train.csv": "fname,label\n1.wav,dog\n"} | audio)
    assert list_clips(directory) == sorted((parent + path, "dog", subset) for path, subset in subsets.items())


def test_a_test_directory_without_labels_is_audited_but_not_trained_on(write_clips, read_clips):
    directory = write_clips("train/1.wav", "train/2.wav", "test/3.wav")
    Path("set/test/copy.wav").write_bytes(Path("set/train/1.wav").read_bytes())
    Path("set/train.csv").write_text("fname,label\n1.wav,dog\n2.wav,cat\n")
    counts = api.audit(directory, "official").table.iloc[0]
    assert (counts["test_clips"], counts["identical"]) == (2, 1)
    with pytest.raises(InputError, match="test have no labels"):
        read_clips(directory)


@pytest.mark.parametrize(
    "line",
    ["/home/My Data/fold1/{stem}.wav {label}\r\n", "spec\\fold1\\{stem}.png,{label}\n", "mel/{stem}.npy {label}\n"],
)
def test_lists_of_published_clips_are_audited_without_conversion(line):
    lists = {"train.txt": ["100-3-0-0", "200-8-0-0"], "test.txt": ["100-3-0-9", "300-8-0-0"]}
    for name, stems in lists.items():
        Path(name).write_text("".join(line.format(stem=stem, label=stem[4]) for stem in stems))
    counts = api.audit(train="train.txt", test="test.txt").table.iloc[0]
    assert (counts["test_clips"], counts["same_source"]) == (2, 1)


def test_tables_that_may_be_the_split_stop_a_directory(write_files, read_clips):
    lists = {f"setup/fold{fold}_{subset}.txt": "1.wav\n" for fold in (1, 2) for subset in ("train", "test")}
    with pytest.raises(InputError, match=r"setup/fold1_test.txt, setup/fold1_train.txt"):
        read_clips(write_files({"meta.csv": "path,label\n1.wav,dog\n", "1.wav": ""} | lists))


def test_predictions_beside_the_data_are_not_its_split(table, read_clips):
    pd.read_csv(table).drop(columns="fold").to_csv(table, index=False)
    table.with_name("test_predictions.csv").write_text("path,prediction\nr00_0.wav,hiss\n")
    assert "fold" not in read_clips(table.parent)


def test_a_test_table_without_labels_is_audited_but_not_trained_on(write_clips, expect_input_error):
    write_clips("train/1.wav", "train/2.wav", "test/3.wav")
    Path("set/train.csv").write_text("fname,label\n1.wav,dog\n2.wav,cat\n")
    Path("set/test.csv").write_text("fname\n3.wav\n")
    assert api.audit("set").table["identical"].iloc[-1] == 0
    assert "test.csv has no column 'label'" in expect_input_error("run", "--method", "forest", "--data", "set")


def test_recordings_are_unknown_unless_every_subset_has_them():
    train = pd.DataFrame({"path": ["long.wav"], "onset": [0], "offset": [1]})
    assert api.load_dataset(train=train, test=pd.DataFrame({"path": ["cut.wav"]}))["recording"].isna().all()


def test_lists_with_their_own_class_numbers_get_recordings_from_the_names():
    Path("a.txt").write_text("E:\\x\\7061-6-0-0_pitch2.wav\t0\n")
    Path("b.txt").write_text("E:\\x\\7061-6-0-1.wav\t0\n")
    assert api.load_dataset(train="a.txt", test="b.txt")["recording"].tolist() == ["7061", "7061"]


def test_two_published_data_sets_share_94_recordings(shared):
    clips = api.load_dataset(train=shared / "us8k/UrbanSound8K.csv", test=shared / "esc/esc50.csv")
    is_shared = clips.groupby("recording")["fold"].transform("nunique") == 2
    assert clips["recording"][is_shared].nunique() == 94
    assert clips["fold"][is_shared].value_counts().to_dict() == {"train": 474, "test": 106}


def test_the_summary_names_what_was_and_was_not_read(table, capfd):
    pd.read_csv(table)[:-2].assign(weather="wet").to_csv(table, index=False)
    table.with_name("sites.csv").write_text("site,latitude\n")
    api.load_dataset(table.parent)
    assert capfd.readouterr().err.splitlines() == [
        "Read data from data/clips.csv: 22 clips, 2 classes (hiss, rumble), 11 recordings; 3 folds.",
        "  Each clip is a whole file; start and end are its position in its recording.",
        "  Columns not used: weather.",
        "  Not used: 2 audio files (audio/r11_0.wav, audio/r11_1.wav).",
        "  Not read as data: data/sites.csv.",
    ]


def test_audio_that_a_table_reaches_through_a_link_counts_as_listed(write_files, read_clips):
    directory = write_files({"meta/clips.csv": "path,label\n../audio/1.wav,dog\n", "audio/1.wav": ""})
    Path("link").symlink_to(directory)
    assert len(read_clips("link")) == 1


def test_a_split_between_two_published_data_sets_is_not_official():
    train, test = pd.DataFrame({"path": ["7061-6-0-0.wav"]}), pd.DataFrame({"path": ["1-7061-A-0.wav"]})
    assert api.audit(train=train, test=test).table["split"].iloc[0] == "custom"
