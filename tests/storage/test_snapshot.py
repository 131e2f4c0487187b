"""Loading results directories for a report."""

import pytest
from samples import make_runs_with_accuracy, store_runs


@pytest.fixture
def run_path():
    runs = make_runs_with_accuracy(80)
    return store_runs("results", runs).get_run_path(runs[0])


def test_run_in_a_newer_format_is_an_error(run_path, expect_input_error):
    run_path.write_text(run_path.read_text().replace('"format":1', '"format":99'))
    assert "newer escbench" in expect_input_error("report", "--out", "out")


def test_corrupt_run_is_named(run_path, expect_input_error):
    run_path.write_text("{")
    assert f"{run_path.name} is damaged" in expect_input_error("report", "--out", "out")


def test_missing_results_directory_is_an_error(expect_input_error):
    assert "no results directory" in expect_input_error("report", "--out", "out")
