"""The metrics of a row: the unweighted mean over folds, then over seeds, in percent.

Each metric is exactly a weighted mean of the correct predictions, so one estimator gives the intervals of all.
"""

import numpy as np

from benchmark.analysis.rows import FoldPredictions, ResultRow
from benchmark.analysis.statistics import Estimate, estimate_weighted_mean

ACCURACY, MACRO_F1, BALANCED_ACCURACY = METRICS = ("accuracy", "macro-f1", "balanced-accuracy")


def compute_clip_weights(metric: str, labels: np.ndarray, predictions: np.ndarray) -> np.ndarray:
    """Return the weights with which `metric` on one fold is the weighted mean of the correct predictions.

    Args:
        metric: One of `METRICS`. Macro-F1 averages over the classes that the fold contains or predicts, and balanced
            accuracy over those that it contains.
        labels: The true class index of each clip.
        predictions: The predicted class index of each clip.

    Returns:
        One weight per clip. They sum to 1.
    """
    if metric == ACCURACY:
        weights = np.ones(len(labels))
    elif metric == BALANCED_ACCURACY:
        weights = 1 / np.bincount(labels)[labels]
    else:
        # A class's F1 is twice its correct clips over its count among the labels and the predictions together.
        class_counts = np.bincount(np.concatenate([labels, predictions]))
        weights = 1 / class_counts[labels] + 1 / class_counts[predictions]
    return weights / weights.sum()


def estimate_metric(row: ResultRow, metric: str, recordings: np.ndarray | None) -> Estimate:
    """Estimate a metric of a row.

    Args:
        row: The runs to score.
        metric: One of `METRICS`.
        recordings: The recording index of each clip of the data set, or None for an estimate without an interval.
    """
    weights = np.zeros(row.correct.shape)
    for fold in row.fold_predictions:
        weights[row.seeds.index(fold.seed), fold.clip_indices] = compute_clip_weights(
            metric, fold.labels, fold.predictions
        )
    return estimate_weighted_mean(row.correct, weights, recordings)


def estimate_class_recalls(row: ResultRow) -> dict[str, Estimate]:
    """Return the recall of each tested class of `row` by class name, pooled over folds and without an interval."""
    recalls = {}
    for index, name in enumerate(row.experiment.data.classes):
        is_member = row.is_tested & (row.labels == index)
        has_members = is_member.any(axis=1)
        if has_members.any():
            recalls[name] = estimate_weighted_mean(row.correct[has_members], is_member[has_members], recordings=None)
    return recalls


def compute_confusion_matrix(fold: FoldPredictions, class_count: int) -> np.ndarray:
    """Count the clips of `fold` by `(true class, predicted class)`, for `class_count` classes."""
    counts = np.bincount(fold.labels * class_count + fold.predictions, minlength=class_count**2)
    return counts.reshape(class_count, class_count)
