"""Diagnostics of one row: per-fold accuracy, the learning curve, the confusion matrix and the run time."""

from dataclasses import dataclass

import numpy as np

from benchmark.analysis.metrics import compute_confusion_matrix
from benchmark.analysis.rows import ResultRow

MAX_CURVE_POINT_COUNT = 100


@dataclass(frozen=True)
class ConfusionCell:
    """A nonzero cell of a confusion matrix."""

    true_class: int
    predicted_class: int
    clip_count: int
    fraction: float
    """`clip_count` as a fraction of the true class's clips."""


def compute_fold_accuracies(row: ResultRow) -> dict[str, float]:
    """Return the accuracy of each finished fold of `row` by fold name: the mean over seeds, in percent."""
    accuracies = {}
    for index, name in enumerate(row.experiment.split.folds):
        seed_accuracies = [fold.correct.mean() for fold in row.fold_predictions if fold.fold_index == index]
        if seed_accuracies:
            accuracies[name] = float(100 * np.mean(seed_accuracies))
    return accuracies


def compute_mean_curve(row: ResultRow) -> list[tuple[float, float]]:
    """Return `(fraction of training, test accuracy)` points, averaged over the runs of `row` that have a curve."""
    curves = [np.array(run.curve) for run in row.runs if len(run.curve) > 1]
    if not curves:
        return []
    first_fraction = max(curve[0, 0] for curve in curves)
    fractions = np.linspace(first_fraction, 1, min(MAX_CURVE_POINT_COUNT, len(curves[0])))
    accuracies = np.mean([np.interp(fractions, curve[:, 0], curve[:, 1]) for curve in curves], axis=0)
    return list(zip(fractions, accuracies, strict=True))


def compute_confusion_cells(row: ResultRow) -> list[ConfusionCell]:
    """Return the nonzero cells of the confusion matrix of `row`, summed over folds and seeds."""
    class_count = len(row.experiment.data.classes)
    matrix = np.sum([compute_confusion_matrix(fold, class_count) for fold in row.fold_predictions], axis=0)
    class_totals = matrix.sum(axis=1)
    return [
        ConfusionCell(
            true_class=true_class,
            predicted_class=predicted_class,
            clip_count=matrix[true_class, predicted_class],
            fraction=matrix[true_class, predicted_class] / class_totals[true_class],
        )
        for true_class, predicted_class in np.argwhere(matrix)
    ]


def compute_mean_seconds(row: ResultRow) -> float | None:
    """Return the mean duration of the runs of `row`, or None if none was timed."""
    durations = [run.seconds for run in row.runs if run.seconds is not None]
    return float(np.mean(durations)) if durations else None
