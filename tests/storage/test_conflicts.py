"""Stored runs that contradict each other."""

from dataclasses import replace

import pytest
from samples import make_runs_with_accuracy, store_runs


@pytest.mark.parametrize(
    ("field_name", "expected"), [("labels", "labels"), ("recordings", "recordings"), ("rows", "test clips of fold 1")]
)
def test_runs_that_disagree_on_the_data_are_both_named(expect_input_error, field_name, expected):
    runs = make_runs_with_accuracy(80)
    other_run = make_runs_with_accuracy(70, "other")[0]
    damaged_run = replace(other_run, **{field_name: getattr(other_run, field_name)[::-1]})
    store = store_runs("results", runs, [damaged_run])
    message = expect_input_error("report", "--out", "out")
    assert f"differ in their {expected}" in message
    assert all(str(store.get_run_path(run)) in message for run in (runs[0], damaged_run))
