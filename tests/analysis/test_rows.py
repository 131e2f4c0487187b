"""Grouping runs into rows."""

from dataclasses import replace

import pytest
from samples import make_runs_with_accuracy

from benchmark.analysis.metrics import estimate_metric
from benchmark.analysis.rows import build_rows


def test_incomplete_seed_is_excluded_from_the_mean():
    complete_runs = make_runs_with_accuracy(80) + make_runs_with_accuracy(84, seed=1)
    (row,) = build_rows(complete_runs + make_runs_with_accuracy(10, seed=2)[:2], {})
    assert estimate_metric(row, "accuracy", None).value == pytest.approx(82)
    assert row.excluded_run_count == 2


def test_scored_row_and_trained_method_of_one_name_are_both_kept():
    trained_runs = make_runs_with_accuracy(80, "Net", profile="own")
    experiment = trained_runs[0].experiment
    scored = replace(experiment, method=replace(experiment.method, revision="1+later", self_reported=True))
    scored_runs = [replace(run, experiment=scored) for run in make_runs_with_accuracy(60)]
    accuracies = {
        row.experiment.method.label: estimate_metric(row, "accuracy", None).value
        for row in build_rows(trained_runs + scored_runs, {})
    }
    assert accuracies == pytest.approx({"Net": 80, "Net (scored)": 60})
