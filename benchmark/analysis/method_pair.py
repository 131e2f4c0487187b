"""Finding the two rows that `bench compare` compares."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

from benchmark.analysis.comparison import PROFILE_ORDER, SPLIT_ORDER, Comparison, ComparisonEntry
from benchmark.analysis.statistics import Difference, Estimate
from benchmark.errors import InputError, build_unknown_name_error
from benchmark.method import SMOKE


@dataclass(frozen=True, eq=False)
class MethodPair:
    """Two methods' complete rows on one split of one data set, and the metric on which they are compared."""

    comparison: Comparison
    """The comparison that holds `first`. `second` may be from another profile."""
    first: ComparisonEntry
    second: ComparisonEntry
    metric: str

    @cached_property
    def estimates(self) -> tuple[Estimate, Estimate]:
        return self.first.estimate_metric(self.metric), self.second.estimate_metric(self.metric)

    @cached_property
    def difference(self) -> Difference:
        """`first` minus `second`, in points."""
        return Difference(*self.estimates)


def find_method_pair(
    comparisons: Sequence[Comparison],
    first_name: str,
    second_name: str,
    *,
    dataset_name: str | None,
    split_name: str | None,
    metric: str,
) -> MethodPair:
    """Find the rows of two methods to compare.

    Args:
        comparisons: The results to search.
        first_name: A method's label or, if it has only one choice of settings, its name.
        second_name: The other method's.
        dataset_name: The data set. It is needed if the methods have several in common.
        split_name: The split. By default, the most trusted one that both methods have completed.
        metric: One of `METRICS`.

    Returns:
        The pair. Rows of one profile are preferred, and then longer training.

    Raises:
        InputError: A name is ambiguous, or the methods have no complete split in common, or have several data sets.
    """
    if dataset_name is not None:
        comparisons = _select_dataset(comparisons, dataset_name)
    labels = [_resolve_label(comparisons, name) for name in (first_name, second_name)]
    if labels[0] == labels[1]:
        raise InputError(f"Both names mean {labels[0]}. Give two different methods.")
    pairs = [
        MethodPair(comparison, first, second, metric)
        for comparison, other in product(comparisons, repeat=2)
        if comparison.name == other.name
        for first, second in product(_list_entries(comparison, labels[0]), _list_entries(other, labels[1]))
        if first.split == second.split
    ]
    if not pairs:
        raise InputError(f"{labels[0]} and {labels[1]} have no data set and split in common.")
    if split_name is not None:
        split_names = list(dict.fromkeys(pair.first.split.name for pair in pairs))
        pairs = [pair for pair in pairs if pair.first.split.name == split_name]
        if not pairs:
            raise build_unknown_name_error("split of both methods", split_name, split_names)
    _check_single_dataset(pairs)
    pair = min(pairs, key=_get_preference_order)
    for entry in (pair.first, pair.second):
        if not entry.row.is_complete:
            raise InputError(
                f"{entry.method.label} has {entry.row.fold_count} of the {len(entry.split.folds)} folds of the "
                f"{entry.split.name} split. Only complete rows are compared."
            )
    return pair


def _select_dataset(comparisons: Sequence[Comparison], name: str) -> list[Comparison]:
    selected = [comparison for comparison in comparisons if name in (comparison.name, comparison.data.name)]
    if not selected:
        raise build_unknown_name_error("data set of these methods", name, sorted({item.name for item in comparisons}))
    return selected


def _resolve_label(comparisons: Sequence[Comparison], name: str) -> str:
    methods = [entry.method for comparison in comparisons for entry in comparison.entries]
    if any(method.label == name for method in methods):
        return name
    labels = sorted({method.label for method in methods if method.name == name})
    if not labels:
        raise InputError(f"{name} has no finished run on the chosen data and profile.")
    if len(labels) > 1:
        raise InputError(f"{name} has several choices of settings. Name one: {'; '.join(labels)}.")
    return labels[0]


def _list_entries(comparison: Comparison, label: str) -> list[ComparisonEntry]:
    return [entry for entry in comparison.entries if entry.method.label == label]


def _check_single_dataset(pairs: Sequence[MethodPair]) -> None:
    names = sorted({pair.comparison.name for pair in pairs})
    if len(names) > 1:
        raise InputError(f"Both methods have results on {', '.join(names)}. Choose one with --data.")


def _get_preference_order(pair: MethodPair) -> tuple[bool, bool, int, bool, int]:
    entries = pair.first, pair.second
    return (
        not all(entry.row.is_complete for entry in entries),
        any(entry.profile == SMOKE for entry in entries),
        SPLIT_ORDER.index(pair.first.split.kind),
        pair.second not in pair.comparison.entries,
        max(PROFILE_ORDER.index(entry.profile) for entry in entries),
    )
