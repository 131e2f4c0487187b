"""The table that `bench check` prints."""

from collections.abc import Iterable, Sequence

from benchmark.analysis.regression import RECALL, STALE, Delta
from benchmark.report.formatting import format_signed
from benchmark.report.tables.table import Table
from benchmark.text import format_count, format_percent

DECIMALS = 2


def build_check_table(deltas: Sequence[Delta]) -> Table:
    """Build a table of `deltas`, failures first. Class recalls that pass are only counted."""
    failed_count = sum(not delta.passed for delta in deltas)
    outcome = "Passed"
    if failed_count:
        outcome = f"FAILED: {failed_count} of {format_count(len(deltas), 'figure')} moved, went missing or are stale"
    listed_deltas = [delta for delta in deltas if not (delta.passed and delta.metric.startswith(RECALL))]
    notes = []
    if changes := [change for delta in deltas if delta.status == STALE for change in delta.software_changes]:
        notes.append(describe_stale_runs(changes))
    if unlisted_count := len(deltas) - len(listed_deltas):
        notes.append(f"Class recalls that pass, and are not listed: {unlisted_count:,}.")
    return Table(
        name="check",
        caption=f"{outcome}. Metrics are in percent, and gaps in points.",
        header=["Data", "Profile", "Method", "Split", "Metric", "Baseline", "Now", "Delta", "Tolerance", "Status"],
        align="lllllrrrrl",
        rows=[_format_delta_row(delta) for delta in sorted(listed_deltas, key=lambda delta: delta.passed)],
        notes=notes + sorted({f"{delta.figure.data}: {delta.figure.caveats}." for delta in deltas}),
    )


def describe_stale_runs(software_changes: Iterable[str]) -> str:
    """Return the sentences that name `software_changes`, and say how to test the installed software."""
    return (
        f"Stored runs predate the installed code or libraries: {'; '.join(sorted(set(software_changes)))}. "
        "Run them again into an empty results directory."
    )


def _format_delta_row(delta: Delta) -> list[str]:
    tolerance = f"{'−' if delta.allows_gain else '±'}{format_percent(delta.tolerance, DECIMALS)}"
    return [
        delta.figure.data,
        delta.figure.profile,
        delta.figure.method,
        delta.figure.split,
        delta.metric,
        "" if delta.before is None else format_percent(delta.before, DECIMALS),
        "" if delta.now is None else format_percent(delta.now, DECIMALS),
        "" if delta.change is None else format_signed(delta.change, DECIMALS),
        "" if delta.change is None else tolerance,
        delta.status,
    ]
