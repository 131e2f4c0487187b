"""Comparing results with a baseline. By default an increase fails like a decrease, because a leak raises accuracy."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from benchmark.analysis.comparison import Comparison, ComparisonEntry
from benchmark.analysis.metrics import ACCURACY, MACRO_F1, METRICS, estimate_class_recalls
from benchmark.analysis.statistics import Estimate
from benchmark.storage.baseline import Baseline, BaselineFigure, BaselineValue
from benchmark.storage.records import Run

RECALL = "recall"
CHECKED_METRICS = (*METRICS, RECALL)
DEFAULT_METRICS = (ACCURACY, MACRO_F1)
MIN_TOLERANCE_POINTS = 1.0
TOLERANCE_DEVIATIONS = 3
STORED_DECIMALS = 6
PASSED, MOVED, MISSING, STALE, NEW = "ok", "MOVED", "MISSING", "STALE", "new"


@dataclass(frozen=True)
class Delta:
    """One metric of a figure in the baseline (`before`) and in the results (`now`); None where it is absent."""

    figure: BaselineFigure
    metric: str
    """One of `METRICS`, or `recall of CLASS`."""
    before: float | None
    now: float | None
    tolerance: float
    allows_gain: bool = False
    software_changes: tuple[str, ...] = ()
    """How the installed software differs from that of the runs behind `now`."""

    @property
    def change(self) -> float | None:
        """`now` minus `before` in points, if both exist."""
        if self.before is None or self.now is None:
            return None
        return round(self.now - self.before, STORED_DECIMALS)

    @property
    def status(self) -> str:
        if self.change is None:
            return NEW if self.before is None else MISSING
        if self.software_changes:
            return STALE
        if self.change < -self.tolerance or (self.change > self.tolerance and not self.allows_gain):
            return MOVED
        return PASSED

    @property
    def passed(self) -> bool:
        return self.status in (PASSED, NEW)


@dataclass(frozen=True, eq=False)
class MeasuredFigure:
    """A figure of the results under test, with the runs behind it."""

    figure: BaselineFigure
    runs: list[Run]
    request_time: str
    """When any of its rows was last requested."""


def measure_figures(comparisons: Sequence[Comparison]) -> list[MeasuredFigure]:
    """Return every row and gap of `comparisons`, on the version of its data that was requested last."""
    measured = [item for comparison in comparisons for item in _iterate_figures(comparison)]
    measured.sort(key=lambda item: item.request_time)
    # A figure's key covers the metadata but not the audio. One command reads one version of both at a time.
    newest_by_command = {_get_command_key(item): item for item in measured}
    newest = {
        item.figure.key: item
        for item in measured
        if item.figure.data_digest == newest_by_command[_get_command_key(item)].figure.data_digest
    }
    return sorted(
        newest.values(), key=lambda item: (item.figure.data, item.figure.profile, item.figure.method, item.figure.split)
    )


def _get_command_key(item: MeasuredFigure) -> tuple[str, ...]:
    """Return what `item` has in common with the same figure on another version of its table."""
    run = item.runs[0]
    return run.experiment.data.name, run.command, item.figure.profile, item.figure.method, item.figure.split


def list_stored_metrics(baseline: Baseline) -> list[str]:
    """List those of `CHECKED_METRICS` for which `baseline` has values."""
    return [metric for metric in CHECKED_METRICS if any(_get_values(figure, metric) for figure in baseline.figures)]


def compare_with_baseline(
    baseline: Baseline,
    current_figures: Sequence[BaselineFigure],
    *,
    metrics: Sequence[str],
    tolerance: float | None,
    allow_gain: bool,
    software_changes: Mapping[str, Sequence[str]],
) -> list[Delta]:
    """Match the current figures with a baseline's.

    Args:
        baseline: The expected figures.
        current_figures: The figures of the results under test.
        metrics: The members of `CHECKED_METRICS` to compare. A class's recall may always rise.
        tolerance: The allowed change in points. By default, the larger of one point and three standard deviations
            between the baseline's seeds.
        allow_gain: Whether only a decrease fails. Gaps are then not compared, since a gain on one side moves them.
        software_changes: How the installed software differs from that of each current figure, by the figure's key.

    Returns:
        One delta per metric of each figure of the baseline, then those of the new figures.
    """
    expected = {figure.key: figure for figure in baseline.figures}
    current = {figure.key: figure for figure in current_figures}
    deltas = []
    for key in expected | current:
        figure = expected.get(key) or current[key]
        if allow_gain and figure.is_gap:
            continue
        for metric in metrics:
            current_values = _get_values(current[key], metric) if key in current else {}
            for name, value in _get_values(figure, metric).items():
                default_tolerance = max(MIN_TOLERANCE_POINTS, TOLERANCE_DEVIATIONS * (value.deviation or 0))
                delta = Delta(
                    figure=figure,
                    metric=name,
                    before=value.value if key in expected else None,
                    now=current_values[name].value if name in current_values else None,
                    tolerance=default_tolerance if tolerance is None else tolerance,
                    allows_gain=allow_gain or metric == RECALL,
                    software_changes=tuple(software_changes.get(key, ())),
                )
                deltas.append(delta)
    return deltas


def _get_values(figure: BaselineFigure, metric: str) -> dict[str, BaselineValue]:
    """Return the values that `figure` has for `metric`, by `Delta.metric`."""
    if metric == ACCURACY:
        return {ACCURACY: BaselineValue(figure.value, figure.deviation)}
    if metric == RECALL:
        return {f"{RECALL} of {class_name}": value for class_name, value in figure.recalls.items()}
    return {metric: figure.metrics[metric]} if metric in figure.metrics else {}


def _iterate_figures(comparison: Comparison) -> Iterator[MeasuredFigure]:
    for entry in comparison.entries:
        yield _measure_figure(
            comparison,
            [entry],
            split_name=entry.split.name,
            accuracy=entry.accuracy.value,
            metrics={metric: entry.estimate_metric(metric) for metric in METRICS if metric != ACCURACY},
            recalls=estimate_class_recalls(entry.row),
        )
    for split in comparison.splits:
        for gap in comparison.get_gaps(split):
            yield _measure_figure(
                comparison,
                [gap.reference, gap.random],
                split_name=f"random − {split.name}",
                accuracy=gap.difference.value,
                metrics={},
                recalls={},
            )


def _measure_figure(
    comparison: Comparison,
    entries: Sequence[ComparisonEntry],
    *,
    split_name: str,
    accuracy: float,
    metrics: Mapping[str, Estimate],
    recalls: Mapping[str, Estimate],
) -> MeasuredFigure:
    def build_values(estimates: Mapping[str, Estimate]) -> dict[str, BaselineValue]:
        # The seeds of an incomplete row may have different folds, so their deviation is not that between seeds.
        is_complete = entries[0].row.is_complete
        return {
            name: _build_value(estimate.value, estimate.seed_deviation if is_complete else None)
            for name, estimate in estimates.items()
        }

    runs = [run for entry in entries for run in entry.row.runs]
    accuracy_value = _build_value(accuracy, math.hypot(*(entry.seed_deviation or 0 for entry in entries)))
    figure = BaselineFigure(
        data=comparison.name,
        profile=entries[0].profile,
        method=entries[0].method.label,
        split=split_name,
        caveats="; ".join([comparison.data.size_summary, *comparison.caveats]),
        value=accuracy_value.value,
        deviation=accuracy_value.deviation,
        data_digest=comparison.data.metadata_digest,
        split_digests=tuple(entry.split.digest for entry in entries),
        folds=tuple(sorted({run.fold for run in runs})),
        seeds=tuple(sorted({run.seed for run in runs})),
        settings=entries[0].method.settings,
        metrics=build_values(metrics),
        recalls=build_values(recalls),
    )
    return MeasuredFigure(figure, runs, request_time=max(entry.row.request_time for entry in entries))


def _build_value(value: float, deviation: float | None) -> BaselineValue:
    return BaselineValue(round(value, STORED_DECIMALS), round(deviation or 0, STORED_DECIMALS) or None)
