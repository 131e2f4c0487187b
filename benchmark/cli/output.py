"""The terminal output that `bench run` and `bench score` share."""

from collections.abc import Sequence
from pathlib import Path

from benchmark import api
from benchmark.commands import format_report_command
from benchmark.report.renderers.terminal import print_table
from benchmark.storage.records import Attempt
from benchmark.text import escape_control_characters
lazy from benchmark.report.tables.results import build_failures_table, build_gap_table, build_results_table


def print_results(result_set: api.ResultSet, results_directory: Path, failed_attempts: Sequence[Attempt] = ()) -> None:
    """Print the tables of `result_set`, any `failed_attempts`, and the report command for `results_directory`."""
    for comparison in result_set.selection.comparisons:
        for table in (build_results_table(comparison), build_gap_table(comparison)):
            if table:
                print_table(table)
    if failed_attempts:
        print_table(build_failures_table(failed_attempts))
    print(escape_control_characters(f"For the report, run: {format_report_command(results_directory)}"))
