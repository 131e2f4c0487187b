"""The report's details on each method: folds, learning curves, confusion matrix, run time and commands."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from benchmark.analysis import details
from benchmark.analysis.comparison import Comparison, ComparisonEntry
from benchmark.commands import format_setting
from benchmark.files import compute_digest
from benchmark.report.formatting import build_file_stem, format_accuracy
from benchmark.report.reproduction import list_commands, list_requirements
from benchmark.report.tables.table import Table
from benchmark.storage.records import MethodRecord, SplitRecord
from benchmark.text import format_duration, format_percent


@dataclass(frozen=True)
class MethodView:
    """The values that templates/method.html displays."""

    method: MethodRecord
    anchor: str
    accuracy_summary: str
    fold_table: Table
    curves_by_split: dict[SplitRecord, list[tuple[float, float]]]
    confusion_cells: Sequence[details.ConfusionCell]
    confusion_split: SplitRecord
    requirements: list[str]
    commands: list[str]
    environments: list[str]


def build_method_views(comparison: Comparison) -> list[MethodView]:
    """Build one view per method label of `comparison`."""
    entries_by_label: dict[str, list[ComparisonEntry]] = {}
    for entry in comparison.entries:
        entries_by_label.setdefault(entry.method.label, []).append(entry)
    return [_build_method_view(entries, comparison) for entries in entries_by_label.values()]


def _build_anchor(label: str, comparison: Comparison) -> str:
    """Build a fragment identifier that is unique on the page. A digest follows a label that had to be altered."""
    slug = re.sub(r"[^A-Za-z0-9]+", "-", label).strip("-")
    suffix = "" if slug == label else f"-{compute_digest(label)[:6]}"
    return f"{build_file_stem('method', comparison)}-{slug}{suffix}"


def _build_method_view(entries: Sequence[ComparisonEntry], comparison: Comparison) -> MethodView:
    runs = [run for entry in entries for run in entry.row.runs]
    return MethodView(
        method=entries[0].method,
        anchor=_build_anchor(entries[0].method.label, comparison),
        accuracy_summary=", ".join(f"{entry.split.name} {format_accuracy(entry)}" for entry in entries),
        fold_table=_build_fold_table(entries),
        curves_by_split={entry.split: curve for entry in entries if (curve := details.compute_mean_curve(entry.row))},
        confusion_cells=details.compute_confusion_cells(entries[0].row),
        confusion_split=entries[0].split,
        requirements=list_requirements(entries),
        commands=list_commands(entries),
        environments=sorted({", ".join(map(" ".join, run.environment.items())) for run in runs if run.environment}),
    )


def _format_selected_values(entry: ComparisonEntry) -> str:
    """Format the distinct values that the runs of `entry` selected for each setting: `epoch=3/5, rate=0.1`."""
    values_by_key: dict[str, dict[str, None]] = {}
    for run in entry.row.runs:
        for key, value in run.selected.items():
            values_by_key.setdefault(key, {})[str(value)] = None
    return ", ".join(format_setting(key, "/".join(values)) for key, values in values_by_key.items())


def _build_fold_table(entries: Sequence[ComparisonEntry]) -> Table:
    rows = []
    for entry in entries:
        accuracies = details.compute_fold_accuracies(entry.row)
        seconds = details.compute_mean_seconds(entry.row)
        rows.append(
            [
                entry.split.name,
                ", ".join(f"{fold}:\u00a0{format_percent(accuracy)}" for fold, accuracy in accuracies.items()),
                "" if seconds is None else format_duration(seconds),
                _format_selected_values(entry),
            ]
        )
    header = ["Split", "Accuracy by fold, %", "Time per run", "Selected without test clips"]
    return Table(name="folds", caption="", header=header, align="llrl", rows=rows).drop_empty_columns()
