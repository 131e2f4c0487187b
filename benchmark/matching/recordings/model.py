"""The fitted models, and the features of a pair of clips in which they are linear."""

from dataclasses import dataclass
from importlib.resources import files

import msgspec
import numpy as np

from benchmark.matching.recordings.descriptor import CONTEXT_NAMES, STEREO_VIEW_NAMES, VIEW_SIZES

FEATURE_NAMES = (
    *VIEW_SIZES,
    *(f"min_{name}" for name in CONTEXT_NAMES),
    *(f"max_{name}" for name in CONTEXT_NAMES),
    "format_mismatch",
)
CHANNEL_FEATURE_NAMES = (*STEREO_VIEW_NAMES, "format_mismatch")
"""The features that a conversion to one mono format erases."""
ACOUSTIC_FEATURE_NAMES = tuple(name for name in FEATURE_NAMES if name not in CHANNEL_FEATURE_NAMES)

_CONTEXT_SIZE = len(CONTEXT_NAMES)
_VIEW_STARTS = np.cumsum([0, *VIEW_SIZES.values()])[:-1]
_BATCH_PAIR_COUNT = 64  # keeps the differences in the CPU cache


@dataclass(frozen=True, kw_only=True)
class AcousticModel:
    """The log-likelihood ratio of one recording against two: a logistic model without its training prior."""

    intercept: float
    weights: dict[str, float]
    """By name in `ACOUSTIC_FEATURE_NAMES`."""
    search_scales: dict[str, float]
    """By view name. The Euclidean distance over the scaled views ranks pairs roughly as `weights` do."""
    reference_log_seconds: list[float]
    reference_medians: list[float]
    """The median ratio of random pairs in the training data, at each of the ascending `reference_log_seconds`."""

    def compute_log_ratios(self, features: np.ndarray) -> np.ndarray:
        """Return the log-likelihood ratio of each row of `(pair, feature)` values."""
        return compute_weighted_sums(features, self.weights) + self.intercept

    def embed_descriptors(self, descriptors: np.ndarray) -> np.ndarray:
        """Return one vector per descriptor, for the nearest-neighbour search."""
        scales = np.repeat([self.search_scales.get(name, 0) for name in VIEW_SIZES], list(VIEW_SIZES.values()))
        return descriptors[:, _CONTEXT_SIZE:] * scales.astype(np.float32)


@dataclass(frozen=True, kw_only=True)
class Coefficients:
    """The content of coefficients.json, which `python -m perf.fit_inferred_recordings` writes."""

    within_class: AcousticModel
    any_class: AcousticModel
    channel_weights: dict[str, float]
    """By name in `CHANNEL_FEATURE_NAMES`."""


def load_coefficients() -> Coefficients:
    """Read the coefficients that ship with the package."""
    content = files("benchmark.matching.recordings").joinpath("coefficients.json").read_bytes()
    return msgspec.json.decode(content, type=Coefficients)


def compute_pair_features(descriptors: np.ndarray, formats: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """Compute the features of pairs of clips, which are symmetric in the two clips.

    Args:
        descriptors: `(clip, value)` descriptors.
        formats: One integer per clip, equal for equal file formats.
        pairs: `(pair, 2)` clip indices.

    Returns:
        `(pair, feature)` values, in the order of `FEATURE_NAMES`. A view's feature is `log(1 + distance ** 2)`.
    """
    squared_distances = np.empty((len(pairs), len(VIEW_SIZES)), np.float32)
    for start in range(0, len(pairs), _BATCH_PAIR_COUNT):
        batch = slice(start, start + _BATCH_PAIR_COUNT)
        differences = descriptors[pairs[batch, 0], _CONTEXT_SIZE:] - descriptors[pairs[batch, 1], _CONTEXT_SIZE:]
        squared_distances[batch] = np.add.reduceat(np.square(differences), _VIEW_STARTS, axis=1)
    context = descriptors[:, :_CONTEXT_SIZE][pairs]
    is_mismatch = formats[pairs[:, 0]] != formats[pairs[:, 1]]
    return np.column_stack([np.log1p(squared_distances), context.min(axis=1), context.max(axis=1), is_mismatch])


def compute_weighted_sums(features: np.ndarray, weights: dict[str, float]) -> np.ndarray:
    """Return the dot product of each row of `features` with `weights`, in which a missing name has weight 0."""
    return features @ np.array([weights.get(name, 0) for name in FEATURE_NAMES], np.float32)


def compute_median_log_seconds(descriptors: np.ndarray) -> float:
    """Return the logarithm of the median duration of the clips' non-silent audio."""
    return float(np.median(descriptors[:, CONTEXT_NAMES.index("log_seconds")]))
