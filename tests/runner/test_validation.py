"""Drawing a validation subset from the training clips."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmark.runner.validation import draw_validation_mask

RECORDING_SIZES_BY_CLASS = st.lists(st.lists(st.integers(1, 30), min_size=2, max_size=8), min_size=2, max_size=4)


@given(RECORDING_SIZES_BY_CLASS, st.floats(0.01, 0.99), st.integers(0, 9))
def test_recordings_stay_whole_and_each_class_is_on_both_sides(sizes_by_class, fraction, seed):
    sizes = np.concatenate(sizes_by_class)
    recordings = np.repeat(np.arange(len(sizes)), sizes)
    labels = np.repeat(np.arange(len(sizes_by_class)), list(map(sum, sizes_by_class)))
    mask = draw_validation_mask(labels, recordings, fraction=fraction, seed=seed)
    assert set(recordings[mask]).isdisjoint(recordings[~mask])
    assert set(labels[mask]) == set(labels[~mask]) == set(labels)


def test_each_class_contributes_the_fraction():
    labels = np.repeat([0, 1], [100, 40])
    mask = draw_validation_mask(labels, np.arange(140) // 2, fraction=0.2, seed=0)
    assert np.bincount(labels[mask]).tolist() == [20, 8]


def test_one_recording_per_class_is_refused():
    labels = np.repeat([0, 1], 5)
    with pytest.raises(ValueError, match="--validation"):
        draw_validation_mask(labels, labels, fraction=0.2, seed=0)
