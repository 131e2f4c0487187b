"""A linear SVM with the squared hinge loss, one class against the rest, solved for all classes at once.

It is the model of scikit-learn's `LinearSVC`, whose solver takes hours on thousands of dense vectors. With the Gram
matrix K and a class's targets y of +1 and -1, the dual problem is to minimize b'(K + I / 2C)b / 2 - y'b subject to
y * b >= 0. ADMM solves it with one Cholesky factorization, which every class shares.
"""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import scipy.linalg
from sklearn.model_selection import GroupKFold

COSTS = tuple(10.0**power for power in range(-4, 4))
INNER_FOLDS = 5
RELAXATION = 1.8
SCORE_TOLERANCE = 1e-4
MAX_ITERATIONS = 1000


def compute_gram_matrix(vectors: np.ndarray) -> np.ndarray:
    """Return the inner products of `vectors`, each extended by a constant 1, whose weight is the intercept."""
    return vectors @ vectors.T + 1


def solve_svm_path(gram: np.ndarray, labels: np.ndarray, costs: Sequence[float]) -> Iterator[np.ndarray]:
    """Solve the SVM for each of `costs`, starting from the solution of the one before.

    Args:
        gram: The training clips' `compute_gram_matrix`.
        labels: Their classes.
        costs: The values of C.

    Yields:
        The dual coefficients, `(clip, class)`, for the sorted classes that occur in `labels`.
    """
    targets = np.where(labels[:, None] == np.unique(labels), 1, -1).astype(gram.dtype)
    feasible, multipliers = np.zeros_like(targets), np.zeros_like(targets)
    for cost in costs:
        ridge = 0.5 / cost
        penalty = float(gram.diagonal().mean()) + ridge
        system = gram.copy()
        system[np.diag_indices_from(system)] += ridge + penalty
        factor = scipy.linalg.cho_factor(system.T, overwrite_a=True)
        previous_scores = np.zeros_like(targets)
        for _ in range(MAX_ITERATIONS):
            right_side = targets + penalty * feasible - multipliers
            coefficients = scipy.linalg.cho_solve(factor, right_side, check_finite=False)
            relaxed = RELAXATION * coefficients + (1 - RELAXATION) * feasible + multipliers / penalty
            feasible = np.where(relaxed * targets > 0, relaxed, 0)
            multipliers = penalty * (relaxed - feasible)
            # This equals `gram @ coefficients`.
            scores = right_side - (ridge + penalty) * coefficients
            if np.abs(scores - previous_scores).max() < SCORE_TOLERANCE:
                break
            previous_scores = scores
        yield coefficients


def select_svm_cost(
    gram: np.ndarray, labels: np.ndarray, recordings: np.ndarray, on_progress: Callable[[float], None]
) -> float:
    """Select the SVM's C by cross-validation on the training clips, grouped by recording. Ties go to the smaller."""
    groups = recordings if len(set(recordings)) > 1 else np.arange(len(labels))
    folds = list(GroupKFold(min(INNER_FOLDS, len(set(groups)))).split(labels, labels, groups))
    correct_counts = np.zeros(len(COSTS), int)
    for fold_index, (train, held_out) in enumerate(folds):
        classes = np.unique(labels[train])
        if len(classes) > 1:
            held_out_gram = gram[np.ix_(held_out, train)]
            for index, coefficients in enumerate(solve_svm_path(gram[np.ix_(train, train)], labels[train], COSTS)):
                predictions = classes[(held_out_gram @ coefficients).argmax(axis=1)]
                correct_counts[index] += (predictions == labels[held_out]).sum()
        on_progress((fold_index + 1) / (len(folds) + 1))
    return COSTS[correct_counts.argmax()]
