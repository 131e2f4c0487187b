"""Compact bilinear pooling and its SVM."""

import numpy as np
import pytest
import scipy.signal
from scipy.optimize import nnls
from scipy.special import softmax
from sklearn.svm import LinearSVC

from benchmark.method import Training
from reimplementations.bilinear import method as bilinear
from reimplementations.bilinear import svm
from reimplementations.bilinear.features import compute_log_density


def test_the_spectrogram_equals_scipys():
    samples = np.random.default_rng(0).standard_normal(5000)
    density = scipy.signal.spectrogram(samples, 44100, np.hamming(1024), noverlap=256, detrend=False)[2]
    np.testing.assert_allclose(compute_log_density(samples), 10 * np.log10(density + 2.2e-16), atol=1e-6)


def test_random_maclaurin_converges_on_the_second_order_kernel():
    x, y = np.random.default_rng(0).random((2, 12, 30))
    exact = (x @ x.T) * (y @ y.T)

    def measure_error(dimensions):
        pooled = [bilinear.apply_random_maclaurin(x, y, dimensions, seed) for seed in range(8)]
        return np.mean([np.abs(p @ p.T / exact - 1).mean() for p in pooled])

    errors = [measure_error(dimensions) for dimensions in (64, 1024, 16384)]
    assert errors[0] > 2 * errors[1] > 4 * errors[2]
    assert errors[2] < 0.03


def solve_dual_exactly(gram, targets, cost):
    """Solve one class's dual problem as non-negative least squares."""
    factor = np.linalg.cholesky((gram + np.eye(len(gram)) / (2 * cost)) * np.outer(targets, targets))
    return targets * nnls(factor.T, np.linalg.solve(factor, np.ones(len(gram))))[0]


@pytest.mark.parametrize("seed", range(3))
def test_the_svm_path_gives_the_scores_of_the_exact_solution(seed):
    rng = np.random.default_rng(seed)
    labels = np.arange(120) % 4
    vectors = rng.random((120, 300)) + np.eye(300)[labels]
    # A repeated clip with another label makes the Gram matrix singular.
    vectors[1] = vectors[0]
    gram = vectors @ vectors.T + 1
    path = svm.solve_svm_path(gram[:90, :90].astype(np.float32), labels[:90], svm.COSTS)
    for cost, coefficients in zip(svm.COSTS, path, strict=True):
        for label in range(4):
            expected = solve_dual_exactly(gram[:90, :90], np.where(labels[:90] == label, 1, -1), cost)
            np.testing.assert_allclose(gram[90:, :90] @ coefficients[:, label], gram[90:, :90] @ expected, atol=0.005)


def test_the_svm_cost_is_selected_on_folds_that_keep_recordings_whole(monkeypatch):
    recordings = np.arange(60) // 3
    trained_recordings, solve_svm_path = [], svm.solve_svm_path

    def record_recordings(gram, labels, costs):
        trained_recordings.append(gram.diagonal().astype(int) - 1)
        return solve_svm_path(gram, labels, costs)

    monkeypatch.setattr(svm, "solve_svm_path", record_recordings)
    cost = svm.select_svm_cost(np.diag(recordings + 1.0), recordings % 3, recordings, lambda fraction: None)
    assert len(trained_recordings) == 5
    assert all(set(np.bincount(fold_recordings)) == {0, 3} for fold_recordings in trained_recordings)
    # Every cost scores each held-out clip 0, and a tie goes to the smallest.
    assert cost == pytest.approx(1e-4)


@pytest.mark.parametrize("class_count", [2, 3])
def test_the_model_predicts_like_scikit_learn_at_the_selected_cost(build_method, class_count):
    rng = np.random.default_rng(0)
    recordings = np.arange(60) // 3
    labels = recordings % class_count
    inputs = {"vgg16": list(rng.random((60, 20)) + np.eye(20)[labels])}
    unseen = {"vgg16": list(rng.random((30, 20)))}
    model = build_method("bilinear-dd", "smoke").fit(inputs, labels, recordings, Training())
    reference = LinearSVC(C=model.selected_values["cost"], dual=True).fit(model.extract_features(inputs), labels)
    scores = reference.decision_function(model.extract_features(unseen))
    expected = softmax(scores if class_count > 2 else np.stack([-scores, scores], axis=1), axis=1)
    np.testing.assert_allclose(model.predict(unseen), expected, atol=0.002)
