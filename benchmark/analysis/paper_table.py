"""Selecting and testing the cells of `bench table`: the chosen methods on the chosen data sets."""

from collections.abc import Sequence
from dataclasses import dataclass

from benchmark.analysis.comparison import PROFILE_ORDER, SPLIT_ORDER, Comparison, ComparisonEntry
from benchmark.analysis.statistics import SIGNIFICANCE_LEVEL, adjust_p_values
from benchmark.method import SMOKE
from benchmark.splits import RANDOM
from benchmark.storage.records import SplitRecord


@dataclass(frozen=True, eq=False)
class MeasuredCell:
    """One method's complete row on one data set."""

    entry: ComparisonEntry
    is_best: bool
    p_value: float | None
    """That of the difference from the reference, adjusted for the column. None if it is not tested."""

    @property
    def is_significant(self) -> bool:
        return self.p_value is not None and self.p_value < SIGNIFICANCE_LEVEL


@dataclass(frozen=True, eq=False)
class MeasuredColumn:
    """The cells of one data set, by method label. All are on one split."""

    comparison: Comparison
    """Any comparison of the data set, for its name and provenance."""
    cells: dict[str, MeasuredCell]

    @property
    def first_entry(self) -> ComparisonEntry:
        """An entry that stands for the column's data, split and audit."""
        return next(iter(self.cells.values())).entry


def get_longest_profile(entry: ComparisonEntry) -> str:
    """Return the profile with the longest training among those for which the runs of `entry` are valid."""
    return min(entry.method.profiles, key=PROFILE_ORDER.index)


def build_measured_columns(
    comparisons: Sequence[Comparison], labels: Sequence[str], *, reference_label: str | None, split_name: str | None
) -> list[MeasuredColumn]:
    """Build one column for each data set on which one of the methods is complete.

    Args:
        comparisons: The results to search.
        labels: The labels of the methods.
        reference_label: The label of the method against which the others are tested.
        split_name: The split. By default, the one that most of the methods have completed, and among those the most
            trusted. The random split is the last resort.

    Returns:
        The columns, in the order of `comparisons`. A method with several profiles is shown with its longest training.
    """
    columns = []
    for name in dict.fromkeys(comparison.name for comparison in comparisons):
        dataset_comparisons = [comparison for comparison in comparisons if comparison.name == name]
        if entries := _select_entries(dataset_comparisons, labels, split_name):
            columns.append(MeasuredColumn(dataset_comparisons[0], _build_cells(entries, reference_label)))
    return columns


def _select_entries(
    comparisons: Sequence[Comparison], labels: Sequence[str], split_name: str | None
) -> dict[str, ComparisonEntry]:
    entries = [
        entry
        for comparison in comparisons
        for entry in comparison.entries
        if entry.method.label in labels and entry.row.is_complete and split_name in (None, entry.split.name)
    ]
    entries_by_split: dict[SplitRecord, dict[str, ComparisonEntry]] = {}
    for entry in sorted(entries, key=lambda entry: PROFILE_ORDER.index(get_longest_profile(entry))):
        entries_by_split.setdefault(entry.split, {}).setdefault(entry.method.label, entry)
    if not entries_by_split:
        return {}
    split = min(
        entries_by_split,
        key=lambda split: (split.kind == RANDOM, -len(entries_by_split[split]), SPLIT_ORDER.index(split.kind)),
    )
    return entries_by_split[split]


def _build_cells(entries: dict[str, ComparisonEntry], reference_label: str | None) -> dict[str, MeasuredCell]:
    """Rank `entries` and test them against the reference. Rows of the smoke profile are compared with nothing."""
    ranked = {label: entry for label, entry in entries.items() if get_longest_profile(entry) != SMOKE}
    p_values: dict[str, float | None] = {}
    if reference_label in ranked:
        reference = ranked[reference_label]
        differences = {label: entry.accuracy - reference.accuracy for label, entry in ranked.items()}
        del differences[reference_label]
        adjusted_p_values = adjust_p_values([difference.p_value for difference in differences.values()])
        p_values = dict(zip(differences, adjusted_p_values, strict=True))
    best_labels = []
    if len(ranked) > 1:
        best = max(ranked.values(), key=lambda entry: entry.accuracy.value)
        best_labels = [label for label, entry in ranked.items() if (entry.accuracy - best.accuracy).value == 0]
    return {
        label: MeasuredCell(entry, is_best=label in best_labels, p_value=p_values.get(label))
        for label, entry in entries.items()
    }
