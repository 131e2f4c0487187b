"""Subclass `EstimatorMethod` to put a scikit-learn classifier on one vector per clip."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from joblib import parallel_config
from scipy.special import softmax

from benchmark.method import NO_EPOCHS, Feature, Inputs, Task, Training

VECTOR = "vector"


class EstimatorMethod(ABC):
    """A scikit-learn classifier on one cached, flattened feature."""

    def __init__(self, task: Task, settings: Any, weights: Mapping[str, Path]) -> None:
        self.task, self.settings, self.weights = task, settings, weights

    @abstractmethod
    def feature(self) -> Feature:
        """Return the cached feature. Its shape must not depend on the clip's length."""

    @abstractmethod
    def estimator(self, seed: int) -> Any:
        """Build an unfitted classifier. Scaling belongs in its pipeline, to be fitted on training clips alone."""

    def features(self) -> dict[str, Feature]:
        return {VECTOR: self.feature()}

    def fit(self, inputs: Inputs, labels: np.ndarray, recordings: np.ndarray, training: Training) -> EstimatorModel:
        # Only fitting is parallel: a forest's threads would sum its predictions in a nondeterministic order.
        with parallel_config("threading", n_jobs=-1):
            return EstimatorModel(self.estimator(training.seed).fit(stack_vectors(inputs), labels))


@dataclass(frozen=True)
class EstimatorModel:
    estimator: Any
    checkpoint_rule: ClassVar[str] = NO_EPOCHS

    def predict(self, inputs: Inputs) -> np.ndarray:
        return predict_probabilities(self.estimator, stack_vectors(inputs))


def predict_probabilities(estimator: Any, vectors: np.ndarray) -> np.ndarray:
    """Return `predict_proba(vectors)` or, if `estimator` lacks it, the softmax of its decision function."""
    if hasattr(estimator, "predict_proba"):
        return estimator.predict_proba(vectors)
    scores = estimator.decision_function(vectors)
    return softmax(scores if scores.ndim == 2 else np.stack([-scores, scores], axis=1), axis=1)


def stack_vectors(inputs: Inputs) -> np.ndarray:
    """Return the flattened feature of each clip of `inputs`, `(clip, dimension)`."""
    return np.stack([clip.ravel() for clip in inputs[VECTOR]])
