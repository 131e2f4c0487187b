"""Windowing, padding and scaling."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reimplementations import waveform


@given(st.integers(1, 60), st.integers(1, 20))
def test_windows_cover_the_is_global_clip(length, width):
    windows = list(waveform.iterate_windows(np.arange(length), width))
    assert {len(window) for window in windows} == {width}
    assert set(np.concatenate(windows)) == set(range(length))


def test_a_short_clip_is_padded_with_its_edge_values():
    assert waveform.pad_or_crop_centered(np.array([1, 2]), 6).tolist() == [1, 1, 1, 2, 2, 2]


def test_a_long_clip_is_cropped_to_its_center():
    assert waveform.pad_or_crop_centered(np.arange(7), 3).tolist() == [2, 3, 4]


@pytest.mark.parametrize(
    ("samples", "scaling", "expected"),
    [
        ([[0.0, 0.1], [0.2, 0.2]], "min-max", [[-32768, -0.5], [32767, 32767]]),
        ([[0.3, 0.3]], "min-max", [[0, 0]]),
        ([[0.5]], "full-scale", [[16384]]),
    ],
)
def test_scaling_to_the_int16_range(samples, scaling, expected):
    assert waveform.scale_to_int16_range(np.array(samples), scaling).tolist() == expected
