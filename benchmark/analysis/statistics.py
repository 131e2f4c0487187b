"""Confidence intervals and p-values for a weighted mean of correct predictions, and for the difference of two.

Values are in percent. Clips of one recording are not independent, so the sampling unit is the recording: the variance
is the sum of each recording's squared residual. The variance between seeds is added to it. docs/statistics.md gives the
formulas and their measured coverage.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy.optimize import brentq
from scipy.special import betaincinv, ndtr, ndtri, stdtrit

SIGNIFICANCE_LEVEL = 0.05
CRITICAL_Z = float(-ndtri(SIGNIFICANCE_LEVEL / 2))
MAX_Z = 12
"""The z of the smallest p-value that is computed, about 1e-32."""
MIN_RECORDING_COUNT = 20
PRIOR_RECORDING_COUNT = 10
"""The weight, in recordings, of the prior assumption that all clips of a recording are right or wrong together."""
DIFFERENCE_PRIOR_RECORDING_COUNT = 30
"""The same weight for a difference. Its interval has no skewed base distribution, so the prior alone adds the skew."""
NEGLIGIBLE_POINTS = 1e-9


@dataclass(frozen=True, eq=False)
class RecordingSample:
    """Each recording's part in an estimate. The arrays are indexed by recording, and are 0 for an untested one."""

    weights: np.ndarray
    """The sum of the weights of the recording's clips. The weights of all recordings sum to 1."""
    residuals: np.ndarray
    """The weighted sum of the clips' deviations from the estimate, in points, averaged over seeds."""
    correct_fractions: np.ndarray
    clip_concentration: float
    """The sum of the squared clip weights: the inverse of the sample size if clips were independent."""
    seed_interaction: float
    """The part of the variance between seeds that `residuals` contain too: that of single recordings' results."""


@dataclass(frozen=True, eq=False)
class Estimate:
    """A metric in percent. Subtracting another estimate on the same data set gives their paired `Difference`."""

    seed_values: np.ndarray
    sample: RecordingSample | None = None
    """None if the estimate has no interval."""

    def __sub__(self, other: Estimate) -> Difference:
        return Difference(self, other)

    @property
    def value(self) -> float:
        return float(self.seed_values.mean())

    @property
    def seed_count(self) -> int:
        return len(self.seed_values)

    @property
    def seed_deviation(self) -> float | None:
        """The sample standard deviation between seeds, or None with one seed."""
        return float(self.seed_values.std(ddof=1)) if self.seed_count > 1 else None

    @cached_property
    def interval(self) -> tuple[float, float] | None:
        """The 95 % Clopper-Pearson interval on the effective sample size (Korn and Graubard, 1998)."""
        if self.sample is None:
            return None
        proportion = self.value / 100
        size = self._compute_effective_size(self.sample)
        successes, failures = size * proportion, size * (1 - proportion)
        low = betaincinv(successes, failures + 1, SIGNIFICANCE_LEVEL / 2) if proportion > 0 else 0
        high = betaincinv(successes + 1, failures, 1 - SIGNIFICANCE_LEVEL / 2) if proportion < 1 else 1
        return float(100 * low), float(100 * high)

    def _compute_effective_size(self, sample: RecordingSample) -> float:
        """Return the number of independent clips whose mean would have the variance of this estimate."""
        recording_concentration = float(sample.weights @ sample.weights)
        clip_variance = self.value * (100 - self.value)
        if clip_variance <= 0:
            return 1 / recording_concentration
        measured_variance = max(float(sample.residuals @ sample.residuals), clip_variance * sample.clip_concentration)
        # Few recordings with errors say little about the correlation, and most often understate it.
        fractions = sample.correct_fractions[sample.weights > 0]
        informative_count = min(np.count_nonzero(fractions < 1), np.count_nonzero(fractions > 0))
        prior_weight = PRIOR_RECORDING_COUNT / (PRIOR_RECORDING_COUNT + informative_count)
        variance = (1 - prior_weight) * measured_variance + prior_weight * clip_variance * recording_concentration
        return clip_variance / (variance + _compute_seed_allowance([self], CRITICAL_Z))


@dataclass(frozen=True, eq=False)
class Difference:
    """`first` minus `second` in points, paired by recording.

    The test is a score test: a hypothetical difference is rejected by the variance that would hold if it were true. At
    zero that is McNemar's test with recordings as units. The interval holds the differences that are not rejected, so
    it excludes zero exactly if the p-value is below 5 %.
    """

    first: Estimate
    second: Estimate

    @property
    def value(self) -> float:
        # Equal metrics that were summed in another order differ in their last bits.
        return round(self.first.value - self.second.value, 10)

    @property
    def seed_count(self) -> int:
        """The number of seeds of the side that has fewer."""
        return min(self.first.seed_count, self.second.seed_count)

    @cached_property
    def interval(self) -> tuple[float, float] | None:
        """The 95 % interval, or None if a side has none or a few recordings have most of the weight."""
        if self._test is None:
            return None
        return self._test.find_bound(-100), self._test.find_bound(100)

    @cached_property
    def p_value(self) -> float | None:
        """The two-sided p-value of a true difference of zero, or None if there is no interval."""
        return self._test.compute_p_value() if self._test else None

    @property
    def sign(self) -> int:
        """1 if the interval is above zero, -1 if it is below, and 0 if it contains zero or there is none."""
        return int(np.sign(self.value)) if self.is_significant() else 0

    def is_significant(self, comparison_count: int = 1) -> bool:
        """Return whether the difference is significant at 5 % for a family of `comparison_count` (Bonferroni)."""
        return self.p_value is not None and self.p_value * comparison_count < SIGNIFICANCE_LEVEL

    @cached_property
    def _test(self) -> _ScoreTest | None:
        first, second = self.first.sample, self.second.sample
        if first is None or second is None:
            return None
        weights = (first.weights + second.weights) / 2
        residuals = first.residuals - second.residuals
        concentration = float(weights @ weights)
        if CRITICAL_Z**2 * concentration >= 1:
            return None
        discordant_count = np.count_nonzero(~np.isclose(first.correct_fractions, second.correct_fractions))
        return _ScoreTest(
            difference=self,
            variance=float(residuals @ residuals),
            covariance=float(residuals @ weights),
            concentration=concentration,
            prior_weight=DIFFERENCE_PRIOR_RECORDING_COUNT / (DIFFERENCE_PRIOR_RECORDING_COUNT + discordant_count),
        )


@dataclass(frozen=True)
class _ScoreTest:
    """The sums over recordings that testing a `difference` needs."""

    difference: Difference
    variance: float
    """The sum of the squared residuals."""
    covariance: float
    """The sum of the residuals times the weights."""
    concentration: float
    """The sum of the squared weights."""
    prior_weight: float

    def compute_p_value(self) -> float:
        """Return the smallest level at which zero is rejected."""
        if self.difference.value == 0:
            return 1.0
        z: float = MAX_Z
        if self._compute_rejection_margin(0, MAX_Z) < 0:
            z = brentq(lambda z: self._compute_rejection_margin(0, z), 1e-12, MAX_Z)
        return float(2 * ndtr(-z))

    def find_bound(self, limit: float) -> float:
        """Return the end of the interval on the side of `limit`, which is -100 or 100."""
        value = self.difference.value
        if value * limit < 0 and self._compute_rejection_margin(0, CRITICAL_Z) > 0:
            limit = 0
        if self._compute_rejection_margin(limit, CRITICAL_Z) <= 0:
            return float(limit)
        # Without any variance the margin is zero at `value` itself, which is not the bound.
        start = value + math.copysign(NEGLIGIBLE_POINTS, limit - value)
        if self._compute_rejection_margin(start, CRITICAL_Z) >= 0:
            return value
        return float(brentq(self._compute_rejection_margin, start, limit, args=(CRITICAL_Z,)))

    def _compute_rejection_margin(self, hypothesis: float, z: float) -> float:
        """Return a number that is positive if the true difference `hypothesis` is rejected at the quantile `z`."""
        value = self.difference.value
        distance = value - hypothesis
        variance = self.variance + 2 * distance * self.covariance + distance**2 * self.concentration
        # A difference further from zero than the observed one may lie in whole recordings that were not sampled.
        unobserved_points = max(0, hypothesis - max(value, 0), min(value, 0) - hypothesis)
        variance += self.prior_weight * 100 * unobserved_points * self.concentration
        variance += _compute_seed_allowance([self.difference.first, self.difference.second], z)
        return distance**2 - z**2 * variance


def estimate_weighted_mean(
    correct: np.ndarray,
    weights: np.ndarray,
    recordings: np.ndarray | None,
    min_recording_count: int = MIN_RECORDING_COUNT,
) -> Estimate:
    """Estimate the weighted percentage of correct predictions.

    Args:
        correct: Whether each prediction is correct, `(seed, clip)`.
        weights: The weight of each prediction, `(seed, clip)`, in any scale. It is 0 for an untested clip.
        recordings: The recording index of each clip, or None if the recordings are unknown. Two estimates are
            paired by these indices.
        min_recording_count: With fewer tested recordings the estimate has no interval.

    Returns:
        The mean over seeds.
    """
    seed_values = 100 * ((weights * correct).sum(axis=1) / weights.sum(axis=1))
    if recordings is None:
        return Estimate(seed_values)
    weights = weights / weights.sum(axis=1, keepdims=True)
    clip_weights = weights.mean(axis=0)
    # No data set has more recordings than clips, so this length is the same for all its estimates.
    sum_by_recording = partial(np.bincount, recordings, minlength=len(recordings))
    recording_weights = sum_by_recording(clip_weights)
    if np.count_nonzero(recording_weights) < min_recording_count:
        return Estimate(seed_values)
    clip_residuals = weights * (100 * correct - seed_values[:, None])
    residuals = np.array([sum_by_recording(seed_residuals) for seed_residuals in clip_residuals])
    correct_weights = sum_by_recording((weights * correct).mean(axis=0))
    sample = RecordingSample(
        weights=recording_weights,
        residuals=residuals.mean(axis=0),
        correct_fractions=correct_weights / np.where(recording_weights > 0, recording_weights, 1),
        clip_concentration=float(clip_weights @ clip_weights),
        seed_interaction=float(residuals.var(axis=0, ddof=1).sum()) / len(residuals) if len(residuals) > 1 else 0,
    )
    return Estimate(seed_values, sample)


def adjust_p_values(p_values: Sequence[float | None]) -> list[float | None]:
    """Adjust a family of `p_values` by Holm's method, so that 5 % bounds the chance of any false finding in it."""
    ordered = sorted((p_value, index) for index, p_value in enumerate(p_values) if p_value is not None)
    adjusted: list[float | None] = [None] * len(p_values)
    running_maximum = 0.0
    for rank, (p_value, index) in enumerate(ordered):
        running_maximum = max(running_maximum, min(1.0, p_value * (len(ordered) - rank)))
        adjusted[index] = running_maximum
    return adjusted


def _compute_seed_allowance(estimates: Sequence[Estimate], z: float) -> float:
    """Return the variance to add for the seeds of `estimates`, in a test at the normal quantile `z`.

    Few seeds measure their variance poorly, so it is scaled to the matching quantile of Student's t.
    """
    components = [
        (estimate.seed_deviation**2 / estimate.seed_count, estimate.seed_count - 1)
        for estimate in estimates
        if estimate.seed_deviation and estimate.seed_deviation > NEGLIGIBLE_POINTS
    ]
    if not components:
        return 0.0
    total = sum(variance for variance, _ in components)
    degrees_of_freedom = total**2 / sum(variance**2 / degrees for variance, degrees in components)
    interaction = sum(estimate.sample.seed_interaction for estimate in estimates if estimate.sample)
    return max(0.0, float(total * (stdtrit(degrees_of_freedom, ndtr(-z)) / z) ** 2) - interaction)
