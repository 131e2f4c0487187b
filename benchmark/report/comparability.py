"""The statement, on the report's first screen, of whether its figures can be set against published ones."""

from collections.abc import Sequence

from benchmark.analysis.comparability import list_deviations
from benchmark.analysis.comparison import Comparison, ComparisonEntry
from benchmark.report.headline import Headline
from benchmark.splits import OFFICIAL


def describe_comparability(headline: Headline, comparisons: Sequence[Comparison]) -> str:
    """Say whether the figures of the headline's comparison, and then those of other `comparisons`, are comparable."""
    if headline.comparison is None:
        return ""
    entries = headline.comparison.entries
    reference_entries = headline.comparison.get_entries(entries[0].split)
    comparable_labels = [entry.method.label for entry in _list_comparable_entries(headline.comparison)]
    if not comparable_labels:
        reasons = list_deviations(entries[0]) or ["no official split"]
        sentences = [f"These figures cannot be set against published ones: {', '.join(reasons)}."]
    elif len(comparable_labels) == len(reference_entries):
        sentences = ["These figures on the official split can be set against published ones."]
    else:
        sentences = [
            f"Only the official-split figures of {', '.join(comparable_labels)} can be set against published ones."
        ]
    other_names = [
        f"{comparison.name} ({comparison.profile} profile)"
        for comparison in comparisons
        if comparison is not headline.comparison and _list_comparable_entries(comparison)
    ]
    if other_names:
        sentences.append(f"There are comparable rows on {', '.join(other_names)}.")
    return " ".join(sentences)


def _list_comparable_entries(comparison: Comparison) -> list[ComparisonEntry]:
    return [entry for entry in comparison.entries if entry.split.kind == OFFICIAL and not list_deviations(entry)]
