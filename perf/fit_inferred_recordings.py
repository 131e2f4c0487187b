r"""Fit the coefficients of `benchmark.matching.recordings`.

    python -m perf.fit_inferred_recordings --urbansound8k us8k-3fold --esc ESC-50 \
        --mixed-formats UrbanSound8K/audio/fold1 --out benchmark/matching/recordings/coefficients.json

The acoustic models are fitted on `--urbansound8k` and `--esc`. The channel weights need stereo files of several
formats, so they are fitted on `--mixed-formats`, a directory of untouched UrbanSound8K files.
"""

import argparse
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec
import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import expit, logit

from benchmark.matching.recordings import RecordingDescriptor
from benchmark.matching.recordings.calibration import sample_random_pairs
from benchmark.matching.recordings.descriptor import VIEW_SIZES
from benchmark.matching.recordings.model import (
    ACOUSTIC_FEATURE_NAMES,
    CHANNEL_FEATURE_NAMES,
    FEATURE_NAMES,
    AcousticModel,
    Coefficients,
    compute_median_log_seconds,
    compute_pair_features,
    compute_weighted_sums,
)
from perf.inferred_corpus import Corpus, compute_features, read_formats

NEGATIVE_PAIR_COUNT = 40_000
WITHIN_CLASS_PRIOR, ANY_CLASS_PRIOR = 0.1, 0.01
"""The total weight of the same-recording pairs in each fit."""
L2_PENALTY = 0.01
DECIMAL_COUNT = 4


@dataclass(frozen=True)
class TrainingSet:
    descriptors: np.ndarray
    formats: np.ndarray
    labels: np.ndarray
    recordings: np.ndarray


@dataclass(frozen=True)
class TrainingVariants:
    """One data set in the three forms that the acoustic models are fitted on, with equal weights."""

    whole: TrainingSet
    excerpts: TrainingSet
    band_limited: TrainingSet


def build_training_set(corpus: Corpus) -> TrainingSet:
    """Compute the descriptors of `corpus`."""
    formats = pd.factorize(pd.Series(read_formats(corpus.paths)))[0]
    return TrainingSet(compute_features(corpus, RecordingDescriptor()), formats, corpus.labels, corpus.recordings)


def build_training_variants(corpus: Corpus) -> TrainingVariants:
    """Compute the descriptors of the whole clips, of 1 s excerpts, and of the clips at 8 kHz."""
    return TrainingVariants(
        whole=build_training_set(corpus),
        excerpts=build_training_set(replace(corpus, excerpt_seconds=1)),
        band_limited=build_training_set(replace(corpus, simulated_rate_hz=8000)),
    )


def sample_pairs(training_set: TrainingSet, *, within_class: bool, prior: float) -> tuple[np.ndarray, ...]:
    """Return the features, targets and weights of all same-recording pairs and of a sample of the other pairs.

    A pair's weight falls with the size of its recordings, so that a few long recordings do not decide the fit.
    """
    recordings = training_set.recordings
    is_audible = training_set.descriptors.any(axis=1)
    is_comparable = np.triu(np.outer(is_audible, is_audible), 1)
    if within_class:
        is_comparable &= training_set.labels[:, None] == training_set.labels
    is_same = recordings[:, None] == recordings
    positives = np.argwhere(is_comparable & is_same)
    negatives = np.argwhere(is_comparable & ~is_same)
    negatives = np.random.default_rng(0).choice(negatives, min(len(negatives), NEGATIVE_PAIR_COUNT), replace=False)
    pairs = np.concatenate([positives, negatives])
    targets = np.arange(len(pairs)) < len(positives)
    weights = np.bincount(recordings)[recordings][pairs].prod(axis=1) ** -0.5
    weights[targets] *= prior / weights[targets].sum()
    weights[~targets] *= (1 - prior) / weights[~targets].sum()
    return compute_pair_features(training_set.descriptors, training_set.formats, pairs), targets, weights


def fit_logistic_regression(
    features: np.ndarray,
    targets: np.ndarray,
    pair_weights: np.ndarray,
    *,
    names: Sequence[str],
    offsets: np.ndarray | float = 0.0,
) -> tuple[dict[str, float], float]:
    """Return the weights of the features `names`, and the intercept. No view's distance gets a positive weight.

    scikit-learn's `LogisticRegression` supports neither those bounds nor fixed `offsets` of the logits.
    """
    values = features[:, [FEATURE_NAMES.index(name) for name in names]].astype(float)
    means, deviations = values.mean(axis=0), values.std(axis=0) + 1e-6
    design = np.column_stack([(values - means) / deviations, np.ones(len(values))])
    penalties = np.append(np.full(len(names), L2_PENALTY), 0)
    pair_weights = pair_weights / pair_weights[targets].sum()

    def compute_loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        logits = design @ parameters + offsets
        loss = pair_weights @ (np.logaddexp(0, logits) - targets * logits) + penalties @ parameters**2 / 2
        return loss, (pair_weights * (expit(logits) - targets)) @ design + penalties * parameters

    bounds = [(None, 0 if name in VIEW_SIZES else None) for name in (*names, "intercept")]
    parameters = minimize(compute_loss, np.zeros(len(bounds)), jac=True, method="L-BFGS-B", bounds=bounds).x
    weights = parameters[:-1] / deviations
    return dict(zip(names, weights.round(DECIMAL_COUNT).tolist(), strict=True)), float(parameters[-1] - weights @ means)


def compute_random_pair_median(training_set: TrainingSet, weights: dict[str, float]) -> float:
    """Return the median weighted sum of the features of random pairs."""
    pairs = sample_random_pairs(np.arange(len(training_set.descriptors)))
    features = compute_pair_features(training_set.descriptors, training_set.formats, pairs)
    return float(np.median(compute_weighted_sums(features, weights)))


def fit_acoustic_model(datasets: Sequence[TrainingVariants], *, within_class: bool, prior: float) -> AcousticModel:
    """Fit one acoustic model on every variant of `datasets`."""
    samples = [
        sample_pairs(training_set, within_class=within_class, prior=prior)
        for variants in datasets
        for training_set in (variants.whole, variants.excerpts, variants.band_limited)
    ]
    features, targets, pair_weights = (np.concatenate(arrays) for arrays in zip(*samples, strict=True))
    weights, intercept = fit_logistic_regression(features, targets, pair_weights, names=ACOUSTIC_FEATURE_NAMES)
    intercept -= logit(prior)

    # A view's scale is the root of the logit's slope in its squared distance, at the typical same-recording distance.
    typical_features = np.average(features[targets], axis=0, weights=pair_weights[targets])
    search_scales = {
        name: round(float(np.sqrt(abs(weights[name]) / np.exp(typical_feature))), DECIMAL_COUNT)
        for name, typical_feature in zip(VIEW_SIZES, typical_features, strict=False)
        if name in weights
    }
    references = [
        [
            (compute_median_log_seconds(subset.descriptors), compute_random_pair_median(subset, weights) + intercept)
            for subset in (variants.excerpts, variants.whole)
        ]
        for variants in datasets
    ]
    reference_log_seconds, reference_medians = np.mean(references, axis=0).T.round(DECIMAL_COUNT).tolist()
    return AcousticModel(
        intercept=round(float(intercept), DECIMAL_COUNT),
        weights=weights,
        search_scales=search_scales,
        reference_log_seconds=reference_log_seconds,
        reference_medians=reference_medians,
    )


def fit_coefficients(datasets: Sequence[TrainingVariants], mixed_formats: TrainingSet) -> Coefficients:
    """Fit both acoustic models on `datasets`, then the channel weights on `mixed_formats`."""
    within_class = fit_acoustic_model(datasets, within_class=True, prior=WITHIN_CLASS_PRIOR)
    features, targets, pair_weights = sample_pairs(mixed_formats, within_class=True, prior=WITHIN_CLASS_PRIOR)
    # The intercept depends on the data set's mixture of formats, so the inference estimates its own.
    channel_weights, _ = fit_logistic_regression(
        features, targets, pair_weights, names=CHANNEL_FEATURE_NAMES, offsets=within_class.compute_log_ratios(features)
    )
    return Coefficients(
        within_class=within_class,
        any_class=fit_acoustic_model(datasets, within_class=False, prior=ANY_CLASS_PRIOR),
        channel_weights=channel_weights,
    )


def add_data_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the directories of the three training data sets."""
    for option in ("--urbansound8k", "--esc", "--mixed-formats"):
        parser.add_argument(option, type=Path, required=True, metavar="DIRECTORY")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add_data_arguments(parser)
    parser.add_argument("--out", type=Path, required=True)
    arguments = parser.parse_args()
    coefficients = fit_coefficients(
        [
            build_training_variants(Corpus.from_directory(arguments.urbansound8k, "urbansound8k")),
            build_training_variants(Corpus.from_directory(arguments.esc, "esc")),
        ],
        build_training_set(Corpus.from_directory(arguments.mixed_formats, "urbansound8k")),
    )
    arguments.out.write_bytes(msgspec.json.format(msgspec.json.encode(coefficients)) + b"\n")


if __name__ == "__main__":
    main()
