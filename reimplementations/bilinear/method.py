"""Compact bilinear pooling of two frozen networks' vectors, and a linear SVM on the result."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import numpy as np
from scipy.special import softmax
from sklearn.kernel_approximation import AdditiveChi2Sampler
from sklearn.preprocessing import normalize

from benchmark.method import NO_EPOCHS, Feature, Inputs, Task, Training
from reimplementations.bilinear.features import DeepSpectrum
from reimplementations.bilinear.spec import NETWORKS, BilinearSettings
from reimplementations.bilinear.svm import compute_gram_matrix, select_svm_cost, solve_svm_path
from reimplementations.pretrained import VGGM

VGG_M_SIZE_REDUCTION = 3


def apply_random_maclaurin(x: np.ndarray, y: np.ndarray, dimensions: int, seed: int) -> np.ndarray:
    """Pool `x` and `y` to `(clip, dimensions)` vectors whose inner products approximate `<x, x'> <y, y'>`."""
    rng = np.random.default_rng(seed)

    def project_randomly(vectors: np.ndarray) -> np.ndarray:
        signs = rng.integers(2, size=(vectors.shape[1], dimensions), dtype=np.int8) * 2 - 1
        return vectors @ signs.astype(np.float32)

    return project_randomly(x) * project_randomly(y) / dimensions**0.5


def apply_kernel_map(pooled: np.ndarray) -> np.ndarray:
    """Apply a signed square root, L2 normalization and the homogeneous chi-squared map, then restore the signs."""
    mapped = AdditiveChi2Sampler(sample_steps=2).fit_transform(normalize(np.sqrt(np.abs(pooled))))
    return mapped * np.tile(np.sign(pooled), 3)


@dataclass(frozen=True)
class BilinearModel:
    """A linear classifier. `coefficients` has the shape `(dimension, class)`."""

    extract_features: Callable[[Inputs], np.ndarray]
    coefficients: np.ndarray
    intercepts: np.ndarray
    selected_values: dict[str, float]
    checkpoint_rule: ClassVar[str] = NO_EPOCHS

    def predict(self, inputs: Inputs) -> np.ndarray:
        scores = self.extract_features(inputs) @ self.coefficients + self.intercepts
        return softmax(scores.astype(np.float64), axis=1)


@dataclass(frozen=True)
class BilinearMethod:
    task: Task
    settings: BilinearSettings
    weights: Mapping[str, Path]
    streams: tuple[str, str]

    def features(self) -> dict[str, Feature]:
        return {
            name: DeepSpectrum(
                network=name,
                sha256=NETWORKS[name].sha256,
                pixels=self.settings.pixels - (VGG_M_SIZE_REDUCTION if name == VGGM.name else 0),
                file=self.weights[name],
            )
            for name in self.streams
        }

    def fit(self, inputs: Inputs, labels: np.ndarray, recordings: np.ndarray, training: Training) -> BilinearModel:
        def extract_features(inputs: Inputs) -> np.ndarray:
            x, y = (np.stack(list(inputs[name])) for name in self.streams)
            return apply_kernel_map(apply_random_maclaurin(x, y, self.settings.dimensions, training.seed))

        vectors = extract_features(inputs)
        gram = compute_gram_matrix(vectors)
        cost = select_svm_cost(gram, labels, recordings, training.report)
        (dual_coefficients,) = solve_svm_path(gram, labels, [cost])
        return BilinearModel(
            extract_features=extract_features,
            coefficients=vectors.T @ dual_coefficients,
            intercepts=dual_coefficients.sum(axis=0),
            selected_values={"cost": cost},
        )
