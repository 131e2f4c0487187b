"""Fixtures for the tests of `benchmark.analysis`."""

import pytest

from benchmark.analysis.comparison import build_comparisons
from benchmark.analysis.rows import build_rows


@pytest.fixture
def compare_runs():
    """Build the comparisons of several lists of runs."""

    def build_from_runs(*run_lists):
        return build_comparisons(build_rows((run for runs in run_lists for run in runs), {}))

    return build_from_runs
