"""Metrics, against scikit-learn."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import make_runs
from sklearn.metrics import accuracy_score, balanced_accuracy_score, confusion_matrix, f1_score, recall_score

from benchmark.analysis.details import compute_confusion_cells
from benchmark.analysis.metrics import estimate_class_recalls, estimate_metric
from benchmark.analysis.rows import build_rows

SEEDS = st.integers(0, 10**6)


def build_random_row(seed):
    """Build a row with random predictions on three folds of unequal size."""
    rng = np.random.default_rng(seed)
    runs = make_runs(np.ones(30, bool), rng.integers(12, size=30), np.repeat([0, 1, 2], [3, 7, 20]))
    (row,) = build_rows([replace(run, predictions=rng.integers(3, size=len(run.rows)).tolist()) for run in runs], {})
    return row


@given(SEEDS)
def test_accuracy_matches_scikit_learn(seed):
    row = build_random_row(seed)
    expected = 100 * np.mean([accuracy_score(run.labels, run.predictions) for run in row.runs])
    assert estimate_metric(row, "accuracy", None).value == pytest.approx(expected)


@given(SEEDS)
def test_macro_f1_matches_scikit_learn(seed):
    row = build_random_row(seed)
    expected = 100 * np.mean([f1_score(run.labels, run.predictions, average="macro") for run in row.runs])
    assert estimate_metric(row, "macro-f1", None).value == pytest.approx(expected)


@given(SEEDS)
def test_confusion_counts_match_scikit_learn(seed):
    row = build_random_row(seed)
    expected = sum(confusion_matrix(run.labels, run.predictions, labels=range(3)) for run in row.runs)
    actual = {(cell.true_class, cell.predicted_class): cell.clip_count for cell in compute_confusion_cells(row)}
    assert actual == {index: count for index, count in np.ndenumerate(expected) if count}


@pytest.mark.filterwarnings("ignore:y_pred contains classes", "ignore:A single label")
@given(SEEDS)
def test_balanced_accuracy_matches_scikit_learn(seed):
    row = build_random_row(seed)
    expected = 100 * np.mean([balanced_accuracy_score(run.labels, run.predictions) for run in row.runs])
    assert estimate_metric(row, "balanced-accuracy", None).value == pytest.approx(expected)


@given(SEEDS)
def test_class_recalls_match_scikit_learn(seed):
    row = build_random_row(seed)
    labels, predictions = ([*getattr(run, name) for run in row.runs] for name in ("labels", "predictions"))
    expected = 100 * recall_score(labels, predictions, labels=sorted(set(labels)), average=None)
    assert [recall.value for recall in estimate_class_recalls(row).values()] == pytest.approx(expected)
