"""Breaking down the gap between the random and the reference split. Both sides always use the same clips."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from benchmark.analysis.comparison import Comparison, Gap
from benchmark.analysis.rows import ResultRow
from benchmark.analysis.statistics import MIN_RECORDING_COUNT, Difference, estimate_weighted_mean
from benchmark.method import SMOKE
from benchmark.storage.records import AuditRecord

MIN_CLASS_RECORDING_COUNT = 10


@dataclass(frozen=True)
class GroupGap:
    """The gap on one group of clips, pooled over folds."""

    clip_count: int
    difference: Difference


@dataclass(frozen=True)
class GapRange:
    """A summary of several methods' gaps, in points."""

    minimum: float
    maximum: float
    positive_count: int
    """The number of gaps whose interval is above zero."""


@dataclass(frozen=True)
class RankReversal:
    """`first` is significantly better than `second` on the reference split, and significantly worse on the random."""

    first: Gap
    second: Gap

    @property
    def reference_difference(self) -> Difference:
        return self.first.reference.accuracy - self.second.reference.accuracy

    @property
    def random_difference(self) -> Difference:
        return self.first.random.accuracy - self.second.random.accuracy


def compute_gap_range(gaps: Sequence[Gap]) -> GapRange:
    """Summarize `gaps`, which must not be empty."""
    differences = sorted((gap.difference for gap in gaps), key=lambda difference: difference.value)
    positive_count = sum(difference.sign > 0 for difference in differences)
    return GapRange(minimum=differences[0].value, maximum=differences[-1].value, positive_count=positive_count)


def compute_exposure_gaps(gap: Gap, audit: AuditRecord) -> dict[int, GroupGap]:
    """Break down `gap` by the clips' exposure level in `audit`, the audit of the random split."""
    return compute_group_gaps(gap, np.array(audit.exposure), MIN_RECORDING_COUNT)


def compute_class_gaps(gap: Gap) -> dict[int, GroupGap]:
    """Break down `gap` by class index."""
    return compute_group_gaps(gap, gap.random.row.labels, MIN_CLASS_RECORDING_COUNT)


def compute_group_gaps(gap: Gap, groups: np.ndarray, min_recording_count: int) -> dict[int, GroupGap]:
    """Break down a gap by groups of clips, over the clips that both splits test.

    Args:
        gap: One method's results on the two splits.
        groups: The group index of each clip of the data set.
        min_recording_count: A group with fewer recordings gets no interval.

    Returns:
        The gap of each non-empty group, by group index.
    """
    is_tested = gap.reference.row.is_tested.all(axis=0) & gap.random.row.is_tested.all(axis=0)
    group_gaps = {}
    for group in np.unique(groups[is_tested]).tolist():
        is_member = is_tested & (groups == group)
        random, reference = (
            estimate_weighted_mean(
                entry.row.correct, entry.row.is_tested & is_member, entry.recordings, min_recording_count
            )
            for entry in (gap.random, gap.reference)
        )
        group_gaps[int(group)] = GroupGap(int(is_member.sum()), random - reference)
    return group_gaps


def find_rank_reversals(comparison: Comparison) -> list[RankReversal]:
    """Return the pairs of methods in `comparison` whose order the random split significantly reverses.

    The error rate is 5 % for all pairs together.
    """
    if comparison.profile == SMOKE:
        return []
    pairs = [RankReversal(first, second) for first, second in combinations(comparison.gaps, 2)]
    return [
        pair
        for pair in pairs
        if pair.reference_difference.value > 0 > pair.random_difference.value
        and pair.reference_difference.is_significant(len(pairs))
        and pair.random_difference.is_significant(len(pairs))
    ]


def compute_best_epoch_gain(row: ResultRow) -> float | None:
    """Return the points that selecting each run's best epoch on its test fold would add to `row`, if it has curves."""
    if not row.is_complete or any(len(run.curve) < 2 for run in row.runs):
        return None
    return float(np.mean([max(accuracy for _, accuracy in run.curve) - run.curve[-1][1] for run in row.runs]))
