"""The Python API of `bench compare`."""

from dataclasses import dataclass

from benchmark.api.arguments import OneOrMore, convert_to_list, open_store
from benchmark.commands import DEFAULT_RESULTS_DIRECTORY
from benchmark.errors import build_unknown_name_error
from benchmark.files import StrPath
lazy from benchmark.analysis.method_pair import MethodPair, find_method_pair
lazy from benchmark.analysis.metrics import METRICS
lazy from benchmark.analysis.selection import select_results
lazy from benchmark.report.pair_summary import format_pair_summary, list_pair_notes
lazy from benchmark.storage.snapshot import load_snapshot


@dataclass(frozen=True, eq=False)
class CompareResult:
    """The result of `compare`. The interval and the p-value are None where the difference cannot be tested."""

    pair: MethodPair

    def __repr__(self) -> str:
        return self.summary()

    @property
    def difference(self) -> float:
        """The first method's metric minus the second's, in points."""
        return self.pair.difference.value

    @property
    def ci_low(self) -> float | None:
        """The lower end of the 95 % interval of `difference`."""
        return (self.pair.difference.interval or (None, None))[0]

    @property
    def ci_high(self) -> float | None:
        """The upper end of the 95 % interval of `difference`."""
        return (self.pair.difference.interval or (None, None))[1]

    @property
    def p_value(self) -> float | None:
        """The two-sided p-value of a true difference of zero."""
        return self.pair.difference.p_value

    def summary(self) -> str:
        """Return the text that `bench compare` prints."""
        return format_pair_summary(self.pair)

    def to_dict(self) -> dict[str, object]:
        """Return the object that `bench compare --json` prints."""
        pair = self.pair
        first, second = (
            {
                "method": entry.method.label,
                "profile": entry.profile,
                "value": estimate.value,
                "seeds": estimate.seed_count,
                "seed_deviation": estimate.seed_deviation,
                "self_reported": entry.method.self_reported,
            }
            for entry, estimate in zip((pair.first, pair.second), pair.estimates, strict=True)
        )
        return {
            "difference": self.difference,
            "ci_low": self.ci_low,
            "ci_high": self.ci_high,
            "p_value": self.p_value,
            "metric": pair.metric,
            "dataset": pair.comparison.name,
            "split": pair.first.split.name,
            "first": first,
            "second": second,
            "notes": list_pair_notes(pair),
        }


def compare(
    first: str,
    second: str,
    results: OneOrMore[StrPath] = DEFAULT_RESULTS_DIRECTORY,
    *,
    data: str | None = None,
    split: str | None = None,
    metric: str = "accuracy",
    profile: str | None = None,
) -> CompareResult:
    """Test the difference between two methods on the same clips.

    Args:
        first: A method's name, or its label with changed settings, as the tables show it.
        second: The method whose metric is subtracted.
        results: The results directories to merge.
        data: The data set's name. It is needed if both methods have results on several.
        split: The split's name. Default: the most trusted split that both methods have completed.
        metric: `accuracy`, `macro-f1` or `balanced-accuracy`.
        profile: The profile of both rows. Default: one that they share, with the longest training.

    Returns:
        `.difference`, `.ci_low` and `.ci_high` in points, `.p_value`, and `.summary()`.

    Raises:
        InputError: A name is unknown or ambiguous, or the methods have no complete split in common.
    """
    if metric not in METRICS:
        raise build_unknown_name_error("metric", metric, METRICS)
    selection = select_results(
        load_snapshot([open_store(directory) for directory in convert_to_list(results)]),
        method_names=[first, second],
        profile=profile,
        include_all=True,
    )
    pair = find_method_pair(selection.comparisons, first, second, dataset_name=data, split_name=split, metric=metric)
    return CompareResult(pair)
