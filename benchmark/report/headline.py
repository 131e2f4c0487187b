"""The report's main finding, as sentences."""

from collections.abc import Sequence
from dataclasses import dataclass

from benchmark.analysis.comparison import Comparison, ComparisonEntry, Gap
from benchmark.analysis.leakage import compute_gap_range
from benchmark.analysis.selection import Selection
from benchmark.method import SMOKE
from benchmark.report.formatting import (
    AUDIO_NOT_CHECKED,
    describe_invalid_reference,
    describe_missing_interval,
    format_accuracy,
    format_accuracy_interval,
    format_data_caveat,
    format_difference_interval,
    format_leaked_percent,
    format_signed,
    get_audit_caveat,
    list_row_notes,
)
from benchmark.text import format_count


@dataclass(frozen=True)
class Headline:
    """The main finding and its supporting sentences."""

    sentence: str
    details: list[str]
    caveat: str = ""
    comparison: Comparison | None = None
    """The comparison that the sentences describe."""


def build_headline(selection: Selection) -> Headline:
    """Describe the best method on the reference split, on the largest current data set of `selection` that has a gap.

    The gap is the finding only if it has an interval and its reference split is valid. Otherwise the accuracy is.
    """
    failure_sentences = []
    if selection.unfinished_attempts:
        failure_sentences.append(f"{format_count(len(selection.unfinished_attempts), 'run')} failed or did not finish.")
    if not selection.comparisons:
        return Headline("No run has finished.", failure_sentences)
    comparison = max(selection.comparisons, key=_get_headline_priority)
    data_name = "the synthetic demo" if comparison.data.synthetic else comparison.name
    if gaps := _list_reportable_gaps(comparison):
        finding, gap_sentence = _describe_gap(gaps[0]), _describe_gap_range(gaps)
    else:
        finding, gap_sentence = _describe_entry(comparison.entries[0]), _explain_missing_gap(comparison)
    details = [gap_sentence, _describe_leaks(comparison), *failure_sentences]
    return Headline(
        sentence=f"On {data_name}, {finding}.",
        details=[sentence for sentence in details if sentence],
        caveat=format_data_caveat(comparison),
        comparison=comparison,
    )


def _list_reportable_gaps(comparison: Comparison) -> list[Gap]:
    return [gap for gap in comparison.gaps if gap.has_valid_reference and gap.difference.interval]


def _get_headline_priority(comparison: Comparison) -> tuple[bool, bool, bool, bool, bool, int, str]:
    return (
        not comparison.is_superseded,
        bool(_list_reportable_gaps(comparison)),
        bool(comparison.gaps),
        comparison.profile != SMOKE,
        bool(comparison.data.recordings),
        comparison.data.clips,
        comparison.request_time,
    )


def _describe_gap(gap: Gap) -> str:
    size = f"{format_signed(gap.difference.value)} points {format_difference_interval(gap.difference)}"
    if gap.difference.sign == 0:
        size += ", not distinguishable from none"
    finding = (
        f"{gap.method.label} scores {format_accuracy(gap.reference)} % on the {gap.reference.split.name} split and "
        f"{format_accuracy(gap.random)} % when the clips are shuffled: a gap of {size}"
    )
    caveat = "self-reported" if gap.method.self_reported else gap.method.caveat
    return f"{finding} ({caveat})" if caveat else finding


def _describe_entry(entry: ComparisonEntry) -> str:
    accuracy = f"{format_accuracy(entry)} %"
    if entry.interval:
        accuracy += f" {format_accuracy_interval(entry)}"
    return ", ".join(
        [f"{entry.method.label} scores {accuracy} on the {entry.split.name} split", *list_row_notes(entry)]
    )


def _explain_missing_gap(comparison: Comparison) -> str:
    if not comparison.gaps:
        return "No method has finished both the random split and another, so there is no gap to show."
    gap = comparison.gaps[0]
    if not gap.has_valid_reference:
        return f"What shuffling adds is not measured: {describe_invalid_reference(gap)}."
    return f"What shuffling adds cannot be tested. {describe_missing_interval(comparison, gap.reference)}"


def _describe_gap_range(gaps: Sequence[Gap]) -> str:
    if len(gaps) == 1:
        return ""
    gap_range = compute_gap_range(gaps)
    return (
        f"Over {len(gaps)} methods the gap ranges from {format_signed(gap_range.minimum)} to "
        f"{format_signed(gap_range.maximum)} points; "
        f"for {gap_range.positive_count} of them its interval lies above zero."
    )


def _describe_leaks(comparison: Comparison) -> str:
    entries = {entry.split.name: entry for entry in comparison.entries if entry.audit}
    if not entries:
        return ""
    clauses = []
    for split_name, entry in entries.items():
        clause = f"{format_leaked_percent(entry)} under {split_name}"
        caveat = get_audit_caveat(entry)
        clauses.append(f"{clause} ({caveat})" if caveat else clause)
    has_audio_check = any(get_audit_caveat(entry) != AUDIO_NOT_CHECKED for entry in entries.values())
    shared = "sound or a recording" if has_audio_check else "a recording"
    return f"Test clips that share {shared} with their training set: {', '.join(clauses)}."
