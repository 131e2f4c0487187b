"""Rounding, and the statements that captions and notes make."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import make_runs_with_accuracy

from benchmark.analysis.comparison import build_comparisons
from benchmark.analysis.rows import build_rows
from benchmark.method import BEST_VALIDATION, LAST_EPOCH, NO_EPOCHS
from benchmark.report.formatting import format_p_value, format_signed, list_table_notes
from benchmark.report.tables.results import build_results_table
from benchmark.text import format_percent


def build_table(*run_lists):
    (comparison,) = build_comparisons(build_rows([*runs for runs in run_lists], {}))
    return build_results_table(comparison)


def make_user_runs(name, checkpoint_rule):
    runs = make_runs_with_accuracy(80, name)
    experiment = replace(runs[0].experiment, method=replace(runs[0].experiment.method, revision="0+digest"))
    return [replace(run, experiment=experiment, checkpoint_rule=checkpoint_rule) for run in runs]


@given(st.integers(0, 999), st.floats(-1e-12, 1e-12))
def test_tie_rounds_up_whatever_its_floating_point_error(tenths, error):
    assert format_percent(tenths / 10 + 0.05 + error) == f"{(tenths + 1) // 10}.{(tenths + 1) % 10}"


@pytest.mark.parametrize(("value", "expected"), [(0.25, "+0.3"), (-0.25, "−0.3"), (-0.01, "+0.0")])
def test_signed_tie_rounds_away_from_zero(value, expected):
    assert format_signed(value) == expected


@pytest.mark.parametrize(("p_value", "expected"), [(0.0321, "0.032"), (0.0004, "< 0.001"), (1, "1.000")])
def test_p_value_has_three_decimals(p_value, expected):
    assert format_p_value(p_value) == expected


@pytest.mark.parametrize(
    ("rules", "expected_ending"),
    [
        ([LAST_EPOCH], "over folds, at the last epoch."),
        ([LAST_EPOCH, NO_EPOCHS], "over folds, at the last epoch of each network."),
        ([BEST_VALIDATION], "over folds, at the epoch that validation clips selected."),
        ([LAST_EPOCH, BEST_VALIDATION], "over folds."),
        ([LAST_EPOCH, None], "over folds."),
        ([NO_EPOCHS], "over folds."),
    ],
)
def test_caption_names_the_checkpoint_only_if_that_holds_for_every_row(rules, expected_ending):
    table = build_table(*(make_user_runs(f"method{index}", rule) for index, rule in enumerate(rules)))
    assert table.caption.endswith(expected_ending)


@pytest.mark.parametrize(("seed_count", "is_conditional"), [(1, True), (2, False)])
def test_note_says_that_intervals_of_one_seed_are_conditional(seed_count, is_conditional):
    table = build_table(*(make_runs_with_accuracy(80 + seed, seed=seed) for seed in range(seed_count)))
    assert ("conditional on the trained models" in table.notes[0]) == is_conditional


def test_upper_bound_on_known_recordings_does_not_call_them_unknown():
    assert "unknown" not in " ".join(build_table(make_runs_with_accuracy(80, split="no-overlap")).notes)


def test_cells_keep_their_numbers():
    table = build_table(make_runs_with_accuracy(79), make_runs_with_accuracy(81, seed=1))
    cells = dict(zip(table.header, table.rows[1], strict=True))
    assert (cells["Seeds"], cells["Seeds"].values) == ("2, ±1.4", pytest.approx({"": 2, "deviation": 2**0.5}))


@pytest.mark.parametrize("seed_count", [1, 2, 3])
def test_only_two_seeds_get_the_note_on_wide_intervals(seed_count):
    runs = [run for seed in range(seed_count) for run in make_runs_with_accuracy(70 + seed, seed=seed)]
    (comparison,) = build_comparisons(build_rows(runs, {}))
    assert any("Two seeds" in note for note in list_table_notes(comparison)) == (seed_count == 2)
