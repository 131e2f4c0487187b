"""Which rows are compared, and which get an interval."""

from dataclasses import replace

import numpy as np
import pytest
from samples import make_runs, make_runs_with_accuracy


def test_no_interval_under_20_recordings(compare_runs):
    clips = np.arange(190)
    (comparison,) = compare_runs(make_runs(clips % 2 == 0, clips // 10, clips % 5))
    assert comparison.entries[0].interval is None


def test_no_interval_with_unknown_recordings(compare_runs):
    runs = make_runs_with_accuracy(80)
    experiment = replace(runs[0].experiment, data=replace(runs[0].experiment.data, recordings=None))
    (comparison,) = compare_runs([replace(run, experiment=experiment) for run in runs])
    assert comparison.entries[0].interval is None


def test_interval_without_errors_has_a_lower_end(compare_runs):
    (comparison,) = compare_runs(make_runs_with_accuracy(100))
    # 200 recordings without an error: 0.025 ** (1 / 200) is 98.17 %.
    assert comparison.entries[0].interval == pytest.approx((98.17, 100), abs=0.01)


def test_paired_difference_is_significant_despite_overlapping_intervals(compare_runs):
    (comparison,) = compare_runs(make_runs_with_accuracy(82, "a"), make_runs_with_accuracy(80, "b"))
    best, second = comparison.entries
    assert second.interval[1] > best.interval[0]
    assert (second.difference_from_best.value, second.difference_from_best.sign) == (pytest.approx(-2), -1)


def test_only_complete_paper_and_own_rows_are_compared(compare_runs):
    (comparison,) = compare_runs(
        make_runs_with_accuracy(80, "a"),
        make_runs_with_accuracy(90, "partial")[:2],
        make_runs_with_accuracy(85, "custom", profile="own"),
    )
    is_compared = {entry.method.name: bool(entry.difference_from_best) for entry in comparison.entries}
    assert is_compared == {"custom": True, "a": True, "partial": False}


def test_incomplete_row_has_no_gap(compare_runs):
    (comparison,) = compare_runs(make_runs_with_accuracy(90)[:2], make_runs_with_accuracy(95, split="random"))
    assert comparison.gaps == []


def test_rows_are_not_compared_across_profiles_or_under_smoke(compare_runs):
    _, quick, smoke = compare_runs(
        make_runs_with_accuracy(80, "a"),
        make_runs_with_accuracy(70, "b", profile="quick"),
        make_runs_with_accuracy(20, "c", profile="smoke"),
        make_runs_with_accuracy(30, "d", profile="smoke"),
    )
    assert [entry.difference_from_best for entry in quick.entries + smoke.entries] == [None] * 3


def test_difference_from_the_best_is_corrected_for_the_number_of_rows(compare_runs):
    # Six clips of six recordings differ: p is 0.014, which is below 5 % alone but not among the 78 pairs of 13 rows.
    pair = [make_runs_with_accuracy(80.6, "best"), make_runs_with_accuracy(80, "second")]
    others = [make_runs_with_accuracy(50, f"other{index}") for index in range(11)]
    assert [compare_runs(*run_lists)[0].entries[1].is_behind for run_lists in (pair, pair + others)] == [True, False]
