"""`api.audit` on DataFrames, scikit-learn splitters and index arrays."""

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GroupKFold, KFold, ShuffleSplit

from benchmark import api


@pytest.fixture
def frame(table):
    """The rows of `table` in a shuffled order, with absolute paths."""
    frame = pd.read_csv(table).sample(frac=1, random_state=0).drop(columns="fold")
    return frame.assign(path=[str(table.parent / path) for path in frame["path"]])


def list_paths_with_trained_recording(frame, index_pairs):
    paths, sources = frame["path"].to_numpy(), frame["source"].to_numpy()
    return sorted(paths[row] for train, test in index_pairs for row in test if sources[row] in sources[train])


def test_output_of_split_is_clean(frame):
    assert api.audit(frame, api.split(frame, folds=3)).verdict == "clean"


@pytest.mark.parametrize("splitter", [KFold(3), ShuffleSplit(2, test_size=0.3, train_size=0.4, random_state=0)])
def test_splitter_is_audited_in_the_row_order_of_the_frame(frame, splitter):
    expected = list_paths_with_trained_recording(frame, splitter.split(frame))
    assert sorted(api.audit(frame, splitter).leaks["clip"]) == expected != []


def test_group_splitter_receives_leak_free_groups(frame):
    assert api.audit(frame, GroupKFold(3)).verdict == "clean"


@pytest.mark.parametrize("wrap", [tuple, lambda pair: [pair], lambda pair: iter([pair])])
def test_index_arrays_are_positions_in_the_frame(frame, wrap):
    pair = (np.arange(16), np.arange(16, 24))
    assert sorted(api.audit(frame, wrap(pair)).leaks["clip"]) == list_paths_with_trained_recording(frame, [pair])


def test_splits_with_one_name_are_reported_separately(frame):
    assert len(api.audit(frame, [KFold(2), KFold(3)]).summary()["splits"]) == 2
