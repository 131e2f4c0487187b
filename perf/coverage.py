"""Measure the error rates of intervals and tests in seeded simulations: python -m perf.coverage UrbanSound8K.csv

Each repetition draws recordings, with their sizes and classes, from the table, and assigns them to folds. A recording's
accuracy comes from a beta distribution, which correlates its clips.
"""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from benchmark.analysis.comparison import is_behind_best
from benchmark.analysis.metrics import ACCURACY, METRICS, compute_clip_weights
from benchmark.analysis.statistics import SIGNIFICANCE_LEVEL, Estimate, estimate_weighted_mean
from benchmark.files import StrPath

REPETITION_COUNT = 2000
RECORDING_COUNTS = (20, 50, 200, 1297)
FOLD_COUNTS = (1, 10)
ACCURACIES = (60, 85, 95, 98, 99.5)
ACCURACY_PAIRS = ((87, 85), (95, 60), (99.5, 95), (99.5, 98))
CLASS_COUNT = 10
QUANTILE_COUNT = 20_000


@dataclass(frozen=True, kw_only=True)
class Scenario:
    """The parameters of a simulation."""

    recording_sizes: np.ndarray
    """The clip counts that recordings are drawn from, without replacement."""
    recording_count: int
    fold_count: int = 1
    correlation: float = 0.5
    """The correlation between two clips of one recording."""
    shared_fraction: float = 0.5
    """The probability that a method finds a recording as difficult as the other methods do."""
    seed_count: int = 1
    seed_deviation: float = 0
    """The standard deviation of a trained model's true accuracy, in points."""
    metric: str = ACCURACY
    repetition_count: int = REPETITION_COUNT


def load_recording_sizes(table_path: StrPath) -> np.ndarray:
    """Return the clip count of each recording in UrbanSound8K's table at `table_path`."""
    return pd.read_csv(table_path)["fsID"].value_counts().sort_index().to_numpy()


def simulate_estimates(scenario: Scenario, accuracies: Sequence[float]) -> Iterator[list[Estimate]]:
    """Yield, for each repetition of `scenario`, the estimates of methods with the true `accuracies` in percent."""
    rng = np.random.default_rng(0)
    for _ in range(scenario.repetition_count):
        sizes = rng.choice(scenario.recording_sizes, scenario.recording_count, replace=False)
        recordings = np.repeat(np.arange(len(sizes)), sizes)
        labels = rng.integers(CLASS_COUNT, size=len(sizes))[recordings]
        fold_starts = np.searchsorted(recordings, np.arange(1, scenario.fold_count) * len(sizes) // scenario.fold_count)
        estimates = []
        for correct in _draw_correct(scenario, np.array(accuracies) / 100, recordings, rng):
            weights = _compute_weights(scenario.metric, correct, labels, fold_starts)
            estimates.append(estimate_weighted_mean(correct, weights, recordings))
        yield estimates


def _draw_correct(
    scenario: Scenario, accuracies: np.ndarray, recordings: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Draw whether each prediction is correct, `(method, seed, clip)`."""
    # A recording's difficulty is a quantile of each method's distribution. The methods share some of them.
    difficulties = rng.integers(QUANTILE_COUNT, size=(len(accuracies), scenario.recording_count))
    difficulties = np.where(rng.random(difficulties.shape[1]) < scenario.shared_fraction, difficulties[0], difficulties)
    probabilities = np.array(
        [
            _compute_quantiles(mean, scenario.correlation)[row]
            for mean, row in zip(accuracies, difficulties, strict=True)
        ]
    )
    # A better seed corrects a fraction of the errors, and a worse one loses a fraction of the correct clips.
    shifts = rng.normal(0, scenario.seed_deviation / 100, (len(accuracies), scenario.seed_count, 1))
    clip_probabilities = probabilities[:, None, recordings]
    if scenario.seed_deviation:
        means = accuracies[:, None, None]
        room = np.where(shifts > 0, (1 - clip_probabilities) / (1 - means), clip_probabilities / means)
        clip_probabilities = clip_probabilities + shifts * room
    return rng.random((len(accuracies), scenario.seed_count, len(recordings))) < clip_probabilities


@cache
def _compute_quantiles(mean: float, correlation: float) -> np.ndarray:
    """Tabulate the beta distribution of a recording's accuracy that gives its clips `mean` and `correlation`."""
    concentration = 1 / correlation - 1
    levels = (np.arange(QUANTILE_COUNT) + 0.5) / QUANTILE_COUNT
    return betaincinv(mean * concentration, (1 - mean) * concentration, levels)


def _compute_weights(metric: str, correct: np.ndarray, labels: np.ndarray, fold_starts: np.ndarray) -> np.ndarray:
    """Return the weights of `metric`, `(seed, clip)`, where each error predicts the next class."""
    predictions = np.where(correct, labels, (labels + 1) % CLASS_COUNT)
    folds = [slice(start, end) for start, end in zip([0, *fold_starts], [*fold_starts, None], strict=True)]
    return np.array(
        [np.concatenate([compute_clip_weights(metric, labels[f], seed[f]) for f in folds]) for seed in predictions]
    )


def _compute_coverage(intervals: Sequence[tuple[float, float] | None], truth: float) -> float:
    return 100 * float(np.mean([low <= truth <= high for low, high in filter(None, intervals)]))


def measure_coverage(scenario: Scenario, accuracy: float) -> float:
    """Return the percentage of intervals in `scenario` that contain the true `accuracy`."""
    return _compute_coverage([estimate.interval for (estimate,) in simulate_estimates(scenario, [accuracy])], accuracy)


def measure_difference_coverage(scenario: Scenario, first_accuracy: float, second_accuracy: float) -> float:
    """Return the percentage of intervals in `scenario` that contain the true difference of the two accuracies."""
    pairs = simulate_estimates(scenario, [first_accuracy, second_accuracy])
    return _compute_coverage([(first - second).interval for first, second in pairs], first_accuracy - second_accuracy)


def measure_false_positive_rate(scenario: Scenario, accuracy: float) -> float:
    """Return the percentage of p-values in `scenario` that are below 5 %, for two methods of the same `accuracy`."""
    p_values = [(first - second).p_value for first, second in simulate_estimates(scenario, [accuracy] * 2)]
    return 100 * float(np.mean([p_value < SIGNIFICANCE_LEVEL for p_value in p_values if p_value is not None]))


def measure_false_behind_rate(scenario: Scenario, accuracy: float, method_count: int) -> float:
    """Return the percentage of reports in `scenario` that mark one of `method_count` equal methods as behind."""
    outcomes = []
    for estimates in simulate_estimates(scenario, [accuracy] * method_count):
        best = max(estimates, key=lambda estimate: estimate.value)
        outcomes.append(any(is_behind_best(estimate - best, method_count) for estimate in estimates))
    return 100 * float(np.mean(outcomes))


def _print_row(label: str, percentages: Sequence[float]) -> None:
    print(f"{label:52}", *(f"{percentage:5.1f}" for percentage in percentages), flush=True)


def print_coverage_grid(recording_sizes: np.ndarray) -> None:
    """Print the coverage of accuracies and differences, by the number of recordings drawn from `recording_sizes`."""
    grid = {
        f"{recording_count} recordings, {fold_count} folds": Scenario(
            recording_sizes=recording_sizes, recording_count=recording_count, fold_count=fold_count
        )
        for recording_count, fold_count in product(RECORDING_COUNTS, FOLD_COUNTS)
    }
    base = Scenario(recording_sizes=recording_sizes, recording_count=200)
    grid |= {f"200 recordings, correlation {value}": replace(base, correlation=value) for value in (0.1, 0.9)}
    print(f"Coverage of an accuracy of {ACCURACIES}")
    for label, scenario in grid.items():
        _print_row(label, [measure_coverage(scenario, accuracy) for accuracy in ACCURACIES])
    print(f"Coverage of the difference of {ACCURACY_PAIRS}; p < 0.05 for equal methods at 85")
    for label, scenario in grid.items():
        coverages = [measure_difference_coverage(scenario, *pair) for pair in ACCURACY_PAIRS]
        _print_row(label, [*coverages, measure_false_positive_rate(scenario, 85)])


def print_special_cases(recording_sizes: np.ndarray) -> None:
    """Print the error rates for 13 methods, the other metrics and several seeds, with `recording_sizes`."""
    base = Scenario(recording_sizes=recording_sizes, recording_count=200, repetition_count=REPETITION_COUNT // 2)
    print("A false 'behind' among 13 equal methods at 85")
    for recording_count in (200, 1297):
        scenario = replace(base, recording_count=recording_count)
        _print_row(f"{recording_count} recordings", [measure_false_behind_rate(scenario, 85, method_count=13)])
    print(f"p < 0.05 for equal methods at 85, in {METRICS}")
    for label, scenario in (
        ("200 recordings", base),
        ("the same, of 5 clips", replace(base, recording_sizes=np.full(200, 5))),
    ):
        _print_row(label, [measure_false_positive_rate(replace(scenario, metric=metric), 85) for metric in METRICS])
    print("With seeds, on 200 recordings: coverage of 70, and of 72 - 70; p < 0.05 for equal methods")
    for seed_count, deviation in product((2, 3), (0, 3, 10)):
        scenario = replace(base, seed_count=seed_count, seed_deviation=deviation)
        coverages = [measure_coverage(scenario, 70), measure_difference_coverage(scenario, 72, 70)]
        label = f"{seed_count} seeds, deviation {deviation} points"
        _print_row(label, [*coverages, measure_false_positive_rate(scenario, 70)])


if __name__ == "__main__":
    print_coverage_grid(load_recording_sizes(sys.argv[1]))
    print_special_cases(load_recording_sizes(sys.argv[1]))
