"""Intervals and p-values, against closed-form values and in seeded simulations."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from benchmark.analysis.statistics import adjust_p_values, estimate_weighted_mean
from perf import coverage

SKEWED_SIZES = np.clip(np.random.default_rng(0).lognormal(1.2, 1.2, 1300).round(), 1, 100).astype(int)
"""Like UrbanSound8K's recordings: most have a few clips, and some have 100."""
SCENARIO = coverage.Scenario(recording_sizes=SKEWED_SIZES, recording_count=50, repetition_count=400)


def estimate(correct, recordings=None):
    correct = np.atleast_2d(correct)
    recordings = np.arange(correct.shape[1]) if recordings is None else recordings
    return estimate_weighted_mean(correct, np.ones(correct.shape), recordings)


@pytest.mark.parametrize("correct_count", [0, 1, 60, 99, 100])
def test_interval_of_independent_clips_is_clopper_pearson(correct_count):
    expected = 100 * np.array(stats.binomtest(correct_count, 100).proportion_ci())
    assert estimate(np.arange(100) < correct_count).interval == pytest.approx(expected)


@pytest.mark.parametrize("correct_count", [50, 100])
def test_recordings_that_are_wholly_right_or_wrong_count_once(correct_count):
    recordings = np.arange(2000) // 20
    expected = 100 * np.array(stats.binomtest(correct_count, 100).proportion_ci())
    assert estimate(recordings < correct_count, recordings).interval == pytest.approx(expected)


def test_seed_deviation_is_the_sample_standard_deviation():
    assert estimate([np.arange(100) < 80, np.arange(100) < 84]).seed_deviation == pytest.approx(8**0.5)


def test_interval_over_many_clips_is_the_t_interval_of_its_seeds():
    correct = [np.arange(100_000) < 1000 * percent for percent in (48, 49, 50, 51, 52)]
    assert estimate(correct).interval == pytest.approx(stats.t.interval(0.95, 4, 50, 0.5**0.5), abs=0.05)


def test_identical_seeds_change_no_interval():
    correct = np.arange(100) < 80
    assert estimate([correct] * 3).interval == pytest.approx(estimate(correct).interval)


def test_difference_within_the_variance_between_seeds_is_not_significant():
    first, second = ([np.arange(10_000) < 100 * (percent + gain) for percent in (75, 80, 85)] for gain in (2, 0))
    assert ((estimate(first[0]) - estimate(second[0])).sign, (estimate(first) - estimate(second)).sign) == (1, 0)


def test_p_value_of_independent_clips_is_mcnemars():
    clips = np.arange(200)
    # 30 clips are right only for the first method, and 15 only for the second.
    difference = estimate(clips >= 15) - estimate((clips < 15) | (clips >= 45))
    assert difference.p_value == pytest.approx(stats.chi2.sf((30 - 15) ** 2 / (30 + 15), df=1))


def test_identical_predictions_leave_room_for_an_unobserved_difference():
    difference = estimate(np.arange(100) < 80) - estimate(np.arange(100) < 80)
    # The rule of three: an event that 100 trials did not show may still have a rate of about 3 %.
    assert (difference.p_value, *difference.interval) == pytest.approx((1, -3.5, 3.5), abs=0.5)


def test_difference_has_no_interval_if_one_recording_has_most_clips():
    recordings = np.minimum(np.arange(1000), 30)
    assert (estimate(recordings > 5, recordings) - estimate(recordings > 9, recordings)).interval is None


@given(st.integers(0, 10**6), st.integers(1, 3), st.floats(0, 1), st.floats(0, 1))
def test_interval_excludes_zero_exactly_if_the_p_value_is_below_five_percent(seed, seed_count, first_rate, second_rate):
    rng = np.random.default_rng(seed)
    recordings = np.arange(120) // 3
    first, second = (estimate(rng.random((seed_count, 120)) < rate, recordings) for rate in (first_rate, second_rate))
    difference = first - second
    low, high = difference.interval
    assert -100 <= low <= difference.value <= high <= 100
    assert (low > 0 or high < 0) == (difference.p_value < 0.05)
    assert (second - first).interval == pytest.approx((-high, -low), abs=1e-6)


def test_holm_adjustment_matches_a_worked_example():
    assert adjust_p_values([0.04, None, 0.01, 0.03]) == pytest.approx([0.06, None, 0.03, 0.06])


@pytest.mark.parametrize(("recording_count", "accuracy"), [(50, 60), (50, 95), (200, 85), (200, 99.5)])
def test_accuracy_interval_covers(recording_count, accuracy):
    assert coverage.measure_coverage(replace(SCENARIO, recording_count=recording_count), accuracy) >= 93


@pytest.mark.parametrize(("recording_count", "accuracy"), [(50, 60), (50, 95), (200, 99.5)])
def test_accuracy_interval_covers_with_ten_folds(recording_count, accuracy):
    scenario = replace(SCENARIO, recording_count=recording_count, fold_count=10)
    assert coverage.measure_coverage(scenario, accuracy) >= 93


def test_accuracy_interval_is_not_needlessly_wide():
    assert 93 <= coverage.measure_coverage(replace(SCENARIO, recording_count=1300), 85) <= 97.5


@pytest.mark.parametrize("accuracies", [(87, 85), (99.5, 95)])
def test_difference_interval_covers(accuracies):
    assert coverage.measure_difference_coverage(SCENARIO, *accuracies) >= 93


def test_accuracy_interval_covers_when_seeds_differ():
    scenario = replace(SCENARIO, recording_count=400, seed_count=3, seed_deviation=5)
    assert coverage.measure_coverage(scenario, 70) >= 93


def test_equal_methods_differ_significantly_in_about_five_percent_of_repetitions():
    scenario = replace(SCENARIO, recording_sizes=np.arange(200) % 10 + 1, recording_count=100, repetition_count=1500)
    assert 3 <= coverage.measure_false_positive_rate(scenario, 80) <= 7


def test_thirteen_equal_methods_rarely_have_one_behind():
    scenario = replace(SCENARIO, recording_count=200, repetition_count=200)
    assert coverage.measure_false_behind_rate(scenario, 85, method_count=13) <= 7
