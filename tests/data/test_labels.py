"""Labels that are lists, or that are not classes at all."""

from pathlib import Path

import pandas as pd
import pytest

from benchmark.errors import InputError


def write_labels(labels):
    pd.DataFrame({"path": [f"{index}.wav" for index in range(len(labels))], "label": labels}).to_csv("t.csv")
    return "t.csv"


@pytest.mark.parametrize("cell", ["dog,cat", "dog, cat", "dog;owl", "dog|cat", "dog+cat", "dog cat"])
def test_a_list_of_labels_is_not_a_class(read_clips, cell):
    with pytest.raises(InputError, match="multi-label"):
        read_clips(write_labels(["dog", "cat", cell]))


def test_a_name_with_a_comma_is_a_class(read_clips):
    labels = ["Chirp, tweet", "dog", "dog bark"]
    assert read_clips(write_labels(labels))["label"].tolist() == labels


def test_a_separator_that_never_occurs_keeps_the_cells_whole(read_clips):
    assert read_clips(write_labels(["a", "a,b"]), label_separator="none")["label"].tolist() == ["a", "a,b"]


@pytest.mark.parametrize(("cell", "separator"), [("dog; cat;", ";"), ("['dog', 'cat']", None)])
def test_a_list_is_split_into_labels(read_clips, cell, separator):
    clips = read_clips(write_labels([cell, "dog"]), label_separator=separator)
    assert clips["labels"].tolist() == [("cat", "dog"), ("dog",)]


def test_json_lists_keep_commas_within_labels(read_clips):
    Path("t.jsonl").write_text('{"wav": "a.wav", "labels": ["Chirp, tweet", "dog"], "snr": NaN}\n')
    assert read_clips("t.jsonl")["labels"].tolist() == [("Chirp, tweet", "dog")]


@pytest.mark.parametrize(("labels", "kind"), [(["fold1", "fold2"], "fold"), (["audio_train", "audio_test"], "subset")])
def test_folds_and_subsets_are_not_classes(read_clips, labels, kind):
    with pytest.raises(InputError, match=f"are {kind} names"):
        read_clips(write_labels(labels))
