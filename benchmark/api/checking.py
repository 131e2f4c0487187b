"""The Python API of `bench check`."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from benchmark.api.arguments import OneOrMore, convert_to_list, open_store
from benchmark.api.reporting import check_selection_not_empty
from benchmark.commands import DEFAULT_RESULTS_DIRECTORY
from benchmark.errors import InputError, build_unknown_name_error
from benchmark.files import StrPath
from benchmark.log import logger
lazy from benchmark.analysis.regression import (
    CHECKED_METRICS,
    DEFAULT_METRICS,
    Delta,
    compare_with_baseline,
    list_stored_metrics,
    measure_figures,
)
lazy from benchmark.analysis.selection import select_results
lazy from benchmark.methods.environment import get_software_versions
lazy from benchmark.methods.staleness import list_software_changes
lazy from benchmark.report.tables.check import describe_stale_runs
lazy from benchmark.storage.baseline import (
    Baseline,
    BaselineFigure,
    load_baseline,
    load_existing_baseline,
    save_baseline,
)
lazy from benchmark.storage.snapshot import load_snapshot


def check(
    baseline: StrPath,
    results: StrPath = DEFAULT_RESULTS_DIRECTORY,
    *,
    tolerance: float | None = None,
    update: bool = False,
    metrics: OneOrMore[str] = (),
    allow_gain: bool = False,
) -> list[Delta]:
    """Compare the metrics and gaps of stored results with a baseline file.

    Args:
        baseline: The path of the baseline file.
        results: The results directory.
        tolerance: The allowed change in points. By default, the larger of one point and three standard deviations
            between the baseline's seeds.
        update: Whether to write the baseline from the results first.
        metrics: `accuracy`, `macro-f1`, `balanced-accuracy`, or `recall` for a floor on each class's recall. Default:
            those that the baseline was written with, which by default are accuracy and macro-F1.
        allow_gain: Whether only a decrease fails. Gaps are then not compared.

    Returns:
        One delta per figure and metric, with `.metric`, `.before`, `.now`, `.status` and `.passed`. The check passes
        if `passed` is true for all. It is false for runs that predate the installed code or libraries.

    Raises:
        InputError: `tolerance` or a metric is invalid, no run has finished, the baseline is missing, invalid or lacks
            a metric, or `update` is true and runs predate the installed software.
    """
    metric_names = list(dict.fromkeys(convert_to_list(metrics)))
    _check_arguments(metric_names, tolerance)
    store = open_store(results)
    selection = select_results(load_snapshot([store]), include_all=True)
    check_selection_not_empty(selection, [store])
    measured_figures = measure_figures(selection.comparisons)
    if not measured_figures:
        raise InputError(f"No run in {results} has finished.")
    figures = [item.figure for item in measured_figures]
    versions = get_software_versions()
    software_changes = {item.figure.key: list_software_changes(item.runs, versions) for item in measured_figures}
    path = Path(baseline).expanduser()
    if update:
        _update_baseline(path, figures, metric_names=metric_names, software_changes=software_changes)
    expected = load_baseline(path)
    metric_names = metric_names or list(expected.metrics)
    if missing_metrics := [name for name in metric_names if name not in list_stored_metrics(expected)]:
        raise InputError(f"The baseline {path} has no {' or '.join(missing_metrics)}. Write it again with --update.")
    return compare_with_baseline(
        expected,
        figures,
        metrics=metric_names,
        tolerance=tolerance,
        allow_gain=allow_gain,
        software_changes=software_changes,
    )


def _check_arguments(metric_names: Sequence[str], tolerance: float | None) -> None:
    if tolerance is not None and not tolerance >= 0:
        raise InputError(f"--tolerance must be at least 0 points, not {tolerance}.")
    for name in metric_names:
        if name not in CHECKED_METRICS:
            raise build_unknown_name_error("metric", name, CHECKED_METRICS)


def _update_baseline(
    path: Path,
    figures: list[BaselineFigure],
    *,
    metric_names: Sequence[str],
    software_changes: Mapping[str, Sequence[str]],
) -> None:
    """Write `figures` to `path`. Without `metric_names`, it keeps checking what the file that it replaces did."""
    previous = load_existing_baseline(path)
    if changes := [change for figure_changes in software_changes.values() for change in figure_changes]:
        raise InputError(f"The baseline {path} was not written. {describe_stale_runs(changes)}")
    inherited_names = dict.fromkeys([*DEFAULT_METRICS, *(previous.metrics if previous else ())])
    save_baseline(path, Baseline(figures, metrics=tuple(metric_names or inherited_names)))
    logger.info(f"Wrote the baseline {path}.")
