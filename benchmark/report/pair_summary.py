"""The text that `bench compare` prints."""

from benchmark.analysis.comparison import PROFILE_CAVEATS, ComparisonEntry
from benchmark.analysis.method_pair import MethodPair
from benchmark.analysis.statistics import Estimate
from benchmark.report.formatting import (
    describe_intervals,
    describe_leak_kind,
    describe_missing_interval,
    format_difference_interval,
    format_leaked_percent,
    format_p_value,
    format_signed,
    list_row_notes,
)
from benchmark.splits import INFERRED
from benchmark.text import format_count, format_percent


def format_pair_summary(pair: MethodPair) -> str:
    """Format the finding on `pair`, then each method's figure, then the notes."""
    entries = pair.first, pair.second
    rows = [_format_entry(entry, estimate) for entry, estimate in zip(entries, pair.estimates, strict=True)]
    return "\n".join([_format_finding(pair), *rows, *list_pair_notes(pair)])


def list_pair_notes(pair: MethodPair) -> list[str]:
    """List the sentences that must accompany the figures of `pair`."""
    notes = [f"Data: {pair.comparison.data.provenance}."]
    if pair.first.split.kind == INFERRED:
        notes.append("The split's recordings are inferred from the audio.")
    if leaked := format_leaked_percent(pair.first):
        notes.append(f"In this split, {leaked} of the test clips {describe_leak_kind(pair.first)}.")
    if pair.difference.interval:
        notes.append(describe_intervals([pair.first, pair.second]))
    else:
        notes.append(describe_missing_interval(pair.comparison, pair.first))
    return notes


def _format_finding(pair: MethodPair) -> str:
    difference = pair.difference
    subject = (
        f"{pair.first.method.label} − {pair.second.method.label}, in {pair.metric} on the {pair.first.split.name} "
        f"split of {pair.comparison.name}: {format_signed(difference.value)} points"
    )
    if difference.p_value is None:
        return f"{subject}. The difference cannot be tested, and may be chance."
    p_value = format_p_value(difference.p_value)
    verdict = "The two are not distinguishable."
    if difference.sign:
        verdict = f"{(pair.first if difference.sign > 0 else pair.second).method.label} is better."
    relation = "" if p_value.startswith("<") else "= "
    return f"{subject} {format_difference_interval(difference)}, p {relation}{p_value}. {verdict}"


def _format_entry(entry: ComparisonEntry, estimate: Estimate) -> str:
    seeds = format_count(estimate.seed_count, "seed")
    if estimate.seed_deviation is not None:
        seeds += f", ±{format_percent(estimate.seed_deviation)}"
    profile = f"{entry.profile} profile"
    if entry.is_shortened:
        profile += f": {PROFILE_CAVEATS[entry.profile]}"
    notes = "; ".join([seeds, profile, *list_row_notes(entry)])
    return f"  {entry.method.label}: {format_percent(estimate.value)} % ({notes})"
