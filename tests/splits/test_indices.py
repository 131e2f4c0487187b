"""Splits from scikit-learn's splitters and from index pairs."""

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GroupKFold, KFold, ShuffleSplit, StratifiedKFold, TimeSeriesSplit

from benchmark.data.options import DatasetOptions
from benchmark.data.reader import read_dataset
from benchmark.errors import InputError
from benchmark.splits import build_index_split, is_index_split

ORDER = np.random.default_rng(0).permutation(30)
FRAME = pd.DataFrame({"path": [f"{index:02}.wav" for index in ORDER], "label": ORDER % 3, "source": ORDER // 2})


@pytest.fixture
def dataset():
    return read_dataset(FRAME, DatasetOptions())


def list_fold_names(dataset, split):
    return [[dataset.clips["name"][clips].tolist() for clips in (fold.train, fold.test)] for fold in split.folds]


@pytest.mark.filterwarnings("ignore:The groups parameter is ignored")
@pytest.mark.parametrize("as_pairs", [False, True])
@pytest.mark.parametrize(
    "splitter",
    [
        KFold(3),
        StratifiedKFold(3, shuffle=True, random_state=1),
        GroupKFold(3),
        ShuffleSplit(4, test_size=10, train_size=10, random_state=1),
        TimeSeriesSplit(3),
    ],
)
def test_folds_are_those_of_the_splitter_on_the_rows_of_the_caller(dataset, splitter, as_pairs):
    pairs = list(splitter.split(FRAME, FRAME["label"], FRAME["source"]))
    split = build_index_split(dataset, iter(pairs) if as_pairs else splitter, dataset.recordings)
    assert list_fold_names(dataset, split) == [[sorted(FRAME["path"][rows]) for rows in pair] for pair in pairs]


def test_one_pair_of_masks_is_one_fold(dataset):
    is_test = FRAME["path"] < "02.wav"
    ((_, test_names),) = list_fold_names(dataset, build_index_split(dataset, (~is_test, is_test), None))
    assert test_names == ["00.wav", "01.wav"]


@pytest.mark.parametrize(
    ("value", "expected_message"),
    [
        ([([0, 1], [30])], "row positions from 0 to 29"),
        ([([0.5], [2])], "row positions"),
        ([([0, 1], [])], "no test clips"),
        ([([0, 1], [1, 2])], "both trains and tests on 1 clip"),
        ([([0], [1]), "random"], "Fold 2 of the split is not a"),
        (iter([]), "already consumed"),
        (KFold(31), "KFold cannot split"),
    ],
)
def test_invalid_folds_are_rejected(dataset, value, expected_message):
    with pytest.raises(InputError, match=expected_message):
        build_index_split(dataset, value, None)


@pytest.mark.parametrize("value", ["random", ["official", "random"], (), FRAME, [FRAME, FRAME]])
def test_names_and_tables_are_not_index_splits(value):
    assert not is_index_split(value)


@pytest.mark.parametrize("value", [KFold(), KFold(2).split(FRAME), [([0], [1])], (np.arange(2), pd.Index([3]))])
def test_splitters_and_pairs_are_index_splits(value):
    assert is_index_split(value)
