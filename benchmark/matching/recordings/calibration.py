"""Adapting the fitted models to the input data, without knowing its recordings."""

import numpy as np
from scipy.special import expit, logit, logsumexp

from benchmark.matching.recordings.model import (
    AcousticModel,
    compute_median_log_seconds,
    compute_pair_features,
    compute_weighted_sums,
)

_RANDOM_PAIR_COUNT = 4000
_MAX_SIMILARITY_EXCESS = 4.0  # beyond it, the clips are taken to be alike because they do share a recording
_MAX_PRIOR = 0.2
_PRIOR_ITERATION_COUNT = 30


def sample_random_pairs(groups: np.ndarray) -> np.ndarray:
    """Return a seeded sample of `(pair, 2)` indices whose `groups` differ."""
    pairs = np.random.default_rng(0).integers(len(groups), size=(_RANDOM_PAIR_COUNT, 2))
    return pairs[groups[pairs[:, 0]] != groups[pairs[:, 1]]]


def estimate_score_offset(
    descriptors: np.ndarray,
    formats: np.ndarray,
    groups: np.ndarray,
    *,
    model: AcousticModel,
    channel_weights: dict[str, float],
) -> float:
    """Return the constant that turns acoustic plus channel scores into log-likelihood ratios for these clips.

    Random pairs, which mostly span two recordings, give two corrections:

    - Where they score higher than in the training data, as in a data set of speech, similarity is weaker evidence.
    - Channel scores are penalties, at most 0. Escaping them is evidence to the degree that random pairs do not, so the
      mean of their likelihood ratio is normalized to 1. Data of one mono format is unaffected.
    """
    pairs = sample_random_pairs(groups)
    if len(pairs) == 0:
        return 0.0
    features = compute_pair_features(descriptors, formats, pairs)
    reference = np.interp(compute_median_log_seconds(descriptors), model.reference_log_seconds, model.reference_medians)
    excess = np.clip(np.median(model.compute_log_ratios(features)) - reference, 0, _MAX_SIMILARITY_EXCESS)
    # One added pair without penalty bounds the normalizer by the sample size.
    channel_scores = np.append(compute_weighted_sums(features, channel_weights), 0)
    return float(-excess - logsumexp(channel_scores, b=1 / len(channel_scores)))


def estimate_prior_log_odds(log_ratios: np.ndarray, pair_count: int) -> float:
    """Estimate by expectation-maximization the log odds that one of `pair_count` pairs shares a recording.

    Only candidate pairs have `log_ratios`; the other pairs count as different recordings.
    """
    log_odds = logit(_MAX_PRIOR)
    for _ in range(_PRIOR_ITERATION_COUNT):
        prior = (expit(log_ratios + log_odds).sum() + 0.1) / (pair_count + 1)
        log_odds = logit(min(prior, _MAX_PRIOR))
    return float(log_odds)
