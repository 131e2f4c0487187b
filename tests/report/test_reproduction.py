"""What the report says that a stored command needs."""

from dataclasses import replace

import pytest
from samples import make_runs_with_accuracy

from benchmark.analysis.comparison import build_comparisons
from benchmark.analysis.rows import build_rows
from benchmark.report.reproduction import list_requirements


@pytest.mark.parametrize(
    ("data_argument", "options", "expected"),
    [
        ("esc50", {"release": "ESC-50"}, "first run bench data fetch esc50."),
        ("copies/ESC", {"release": "ESC-50"}, "first run bench data fetch esc50, and give --data esc50."),
        ("esc50", {"release": "ESC-50", "differences": ("audio re-encoded",)}, "audio re-encoded), which this report"),
        ("birds", {}, "the user's own data), which this report does not include"),
        ("demo", {"synthetic": True}, "generated on first use"),
    ],
)
def test_command_says_what_data_it_needs(data_argument, options, expected):
    runs = [replace(run, command=f"bench run --data {data_argument}") for run in make_runs_with_accuracy(70, **options)]
    (comparison,) = build_comparisons(build_rows(runs, {}))
    assert expected in " ".join(list_requirements(comparison.entries))
