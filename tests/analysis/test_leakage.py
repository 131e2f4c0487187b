"""Breakdowns of the gap, on runs with exactly known accuracies."""

import numpy as np
import pytest
from samples import make_runs_with_accuracy

from benchmark.analysis import leakage


@pytest.fixture
def comparison(compare_runs):
    return compare_runs(
        make_runs_with_accuracy(80, "a"),
        make_runs_with_accuracy(85, "a", "random"),
        make_runs_with_accuracy(60, "b"),
        make_runs_with_accuracy(95, "b", "random"),
    )[0]


def test_gap_is_random_minus_reference(comparison):
    assert [gap.difference.value for gap in comparison.gaps] == pytest.approx([5, 35])


def test_gap_range_spans_all_methods(comparison):
    gap_range = leakage.compute_gap_range(comparison.gaps)
    assert (gap_range.minimum, gap_range.maximum, gap_range.positive_count) == pytest.approx((5, 35, 2))


def test_rank_reversal_is_detected(comparison):
    (reversal,) = leakage.find_rank_reversals(comparison)
    assert (reversal.reference_difference.value, reversal.random_difference.value) == pytest.approx((20, -10))


def test_group_gaps_compare_the_same_clips(comparison):
    # Method b gains exactly the clips ranked 600 to 949 by this permutation: 350 of the upper 500.
    ranks = np.random.default_rng(0).permutation(1000)
    group_gaps = leakage.compute_group_gaps(comparison.gaps[1], ranks >= 500, min_recording_count=50)
    assert [(gap.clip_count, gap.difference.value) for gap in group_gaps.values()] == [(500, 0), (500, 70)]


def test_best_epoch_gain_is_the_curve_maximum_minus_its_last_value(comparison):
    assert leakage.compute_best_epoch_gain(comparison.entries[0].row) == pytest.approx(1)
