"""A logistic regression on frozen embeddings, whose regularization is selected on grouped training folds."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import torch
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedGroupKFold
from sklearn.preprocessing import StandardScaler

from benchmark.method import NO_EPOCHS, Feature, Inputs, Report, Task, Training
from reimplementations.estimator import VECTOR, stack_vectors
from reimplementations.huggingface.embedding import EncoderEmbedding, load_feature_extractor
from reimplementations.huggingface.spec import ModelFiles, ProbeSettings

REGULARIZATIONS = (1000.0, 100.0, 10.0, 1.0, 0.1, 0.01)
"""The values of scikit-learn's `alpha`. Of two with equal accuracy, the stronger is selected."""
DEFAULT_REGULARIZATION = 1.0
MAX_ITERATIONS = 2000


@dataclass(frozen=True)
class LinearModel:
    """A softmax over a linear function of the embedding. `coefficients` has the shape `(class, dimension)`."""

    coefficients: np.ndarray
    intercepts: np.ndarray
    selected_values: dict[str, Any] = field(default_factory=dict)
    checkpoint_rule: ClassVar[str] = NO_EPOCHS
    extra_libraries: ClassVar[tuple[str, ...]] = ("transformers",)

    def compute_logits(self, vectors: np.ndarray) -> np.ndarray:
        return vectors @ self.coefficients.T + self.intercepts

    def predict(self, inputs: Inputs) -> np.ndarray:
        return softmax(self.compute_logits(stack_vectors(inputs)), axis=1)

    def weights(self) -> dict[str, torch.Tensor]:
        return {name: torch.tensor(getattr(self, name)).contiguous() for name in ("coefficients", "intercepts")}


@dataclass(frozen=True)
class LinearProbe:
    """The method of every `hf:` reference."""

    task: Task
    settings: ProbeSettings
    weights: Mapping[str, Path]
    files: ModelFiles

    def features(self) -> dict[str, Feature]:
        rate_hz = load_feature_extractor(self.files).sampling_rate
        return {VECTOR: EncoderEmbedding(rate_hz=rate_hz, digest=self.files.digest, files=self.files)}

    def fit(self, inputs: Inputs, labels: np.ndarray, recordings: np.ndarray, training: Training) -> LinearModel:
        vectors = stack_vectors(inputs).astype(np.float64)
        folds = build_inner_folds(labels, recordings, self.settings.inner_folds)
        return fit_linear_model(vectors, labels, select_regularization(vectors, labels, folds, training.report))

    def load(self, weights: Mapping[str, torch.Tensor], device: str) -> LinearModel:
        return LinearModel(weights["coefficients"].numpy(), weights["intercepts"].numpy())


def build_inner_folds(labels: np.ndarray, recordings: np.ndarray, max_count: int) -> list[tuple[np.ndarray, ...]]:
    """Return the training and held-out indices of up to `max_count` stratified folds that keep `recordings` whole."""
    fold_count = min(max_count, len(set(recordings)), int(np.bincount(labels).max()))
    if fold_count < 2:
        return []
    folds = StratifiedGroupKFold(fold_count).split(labels, labels, recordings)
    return [(train, held_out) for train, held_out in folds if len(held_out) and len(set(labels[train])) > 1]


def select_regularization(
    vectors: np.ndarray, labels: np.ndarray, folds: list[tuple[np.ndarray, ...]], on_progress: Report
) -> float:
    """Return the value that classifies the most held-out clips of `folds`, or the default if there are no folds."""
    if not folds:
        return DEFAULT_REGULARIZATION
    correct_counts = dict.fromkeys(REGULARIZATIONS, 0)
    for fold_index, (train, held_out) in enumerate(folds):
        for value in REGULARIZATIONS:
            logits = fit_linear_model(vectors[train], labels[train], value).compute_logits(vectors[held_out])
            predicted = np.unique(labels[train])[logits.argmax(axis=1)]
            correct_counts[value] += int((predicted == labels[held_out]).sum())
        on_progress((fold_index + 1) / (len(folds) + 1))
    return max(correct_counts, key=correct_counts.__getitem__)


def fit_linear_model(vectors: np.ndarray, labels: np.ndarray, regularization: float) -> LinearModel:
    """Fit a logistic regression on standardized `vectors`, and fold the standardization into its coefficients."""
    scaler = StandardScaler().fit(vectors)
    regression = LogisticRegression(alpha=regularization, max_iter=MAX_ITERATIONS)
    regression.fit(scaler.transform(vectors), labels)
    coefficients = regression.coef_ / scaler.scale_
    intercepts = regression.intercept_ - coefficients @ scaler.mean_
    if len(regression.classes_) == 2:
        # scikit-learn gives the log-odds of the second class alone.
        coefficients = np.concatenate([np.zeros_like(coefficients), coefficients])
        intercepts = np.concatenate([[0], intercepts])
    return LinearModel(coefficients, intercepts, {"regularization": regularization})
