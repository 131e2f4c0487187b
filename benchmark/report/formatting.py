"""Formatting of numbers, notes and names that all outputs share."""

import re
from collections.abc import Sequence

from benchmark.analysis.comparison import Comparison, ComparisonEntry, Gap, compute_leaked_percent
from benchmark.analysis.datasets import MAX_REFERENCE_LEAK_PERCENT, has_suspected_leaks
from benchmark.analysis.statistics import MIN_RECORDING_COUNT, Difference
from benchmark.data.manifest import load_manifests
from benchmark.data.published import load_published_results
from benchmark.files import compute_digest
from benchmark.method import BEST_VALIDATION, LAST_EPOCH, NO_EPOCHS
from benchmark.splits import NO_OVERLAP, RECORDINGS_HINT
from benchmark.text import format_count, format_percent, round_half_up

REAL_DATA_HINT = "For real data, run: bench data fetch urbansound8k (or esc10, esc50)."
AUDIO_NOT_CHECKED = "audio not checked"
MAX_SLUG_LENGTH = 40
MIN_DISPLAYED_P_VALUE = 0.001


def format_signed(value: float, decimals: int = 1) -> str:
    """Format `value` to `decimals` decimals, with a plus or a typographic minus sign."""
    return f"{round_half_up(value, decimals):+.{decimals}f}".replace("-", "−")


def format_p_value(p_value: float) -> str:
    """Format `p_value` as `0.032` or `< 0.001`."""
    if p_value < MIN_DISPLAYED_P_VALUE:
        return f"< {MIN_DISPLAYED_P_VALUE}"
    return format_percent(p_value, decimals=3)


def format_difference_interval(difference: Difference) -> str:
    """Format the interval of `difference` as `[−0.4, +1.2]`, or as an empty string if it has none."""
    if difference.interval is None:
        return ""
    low, high = difference.interval
    return f"[{format_signed(low)}, {format_signed(high)}]"


def format_difference(difference: Difference) -> str:
    """Format `difference` with its interval, or say that it has none."""
    return f"{format_signed(difference.value)} {format_difference_interval(difference) or '(no interval)'}"


def format_accuracy(entry: ComparisonEntry) -> str:
    """Format the accuracy of `entry`, with `≤` before an upper bound."""
    accuracy = format_percent(entry.accuracy.value)
    return f"≤ {accuracy}" if entry.is_upper_bound else accuracy


def format_accuracy_interval(entry: ComparisonEntry) -> str:
    """Format the accuracy interval of `entry` or, if it has none, its count of correct predictions."""
    if entry.interval is None:
        return f"{entry.row.correct_count:,} of {entry.row.prediction_count:,} correct"
    low, high = entry.interval
    return f"[{format_percent(low)}, {format_percent(high)}]"


def format_difference_from_best(entry: ComparisonEntry) -> str:
    """Format the difference between `entry` and the best entry on its split, if it can be tested."""
    difference = entry.difference_from_best
    if difference is None or difference.interval is None:
        return ""
    if entry.is_best:
        return "best"
    return format_signed(difference.value) if entry.is_behind else "not distinguishable"


def format_fold_count(entry: ComparisonEntry) -> str:
    """Format the number of finished folds of `entry`: `2 of 5 folds`."""
    return f"{entry.row.fold_count} of {len(entry.split.folds)} folds"


def list_row_notes(entry: ComparisonEntry) -> list[str]:
    """List the qualifications that apply to `entry` alone."""
    row = entry.row
    notes = []
    if not row.is_complete:
        notes.append(format_fold_count(entry))
    if entry.method.self_reported:
        notes.append("self-reported")
    if entry.method.caveat:
        notes.append(entry.method.caveat)
    if entry.is_upper_bound:
        notes.append("upper bound")
    if row.excluded_run_count:
        notes.append(f"{format_count(row.excluded_run_count, 'run')} of unfinished seeds left out")
    if row.superseded_run_count:
        notes.append(f"{format_count(row.superseded_run_count, 'run')} of older revisions left out")
    return notes


def list_method_caveats(entries: Sequence[ComparisonEntry]) -> list[str]:
    """List the caveats of the methods of `entries` as notes, for a table without a column for them."""
    return sorted({f"{entry.method.label}: {entry.method.caveat}." for entry in entries if entry.method.caveat})


def describe_checkpoints(entries: Sequence[ComparisonEntry]) -> str:
    """Return the clause on which checkpoints `entries` tested, after a comma, or "" unless one rule holds for all."""
    rules = {run.get_checkpoint_rule() for entry in entries for run in entry.row.runs}
    subject = " of each network" if NO_EPOCHS in rules else ""
    if rules - {NO_EPOCHS} == {LAST_EPOCH}:
        return f", at the last epoch{subject}"
    if rules - {NO_EPOCHS} == {BEST_VALIDATION}:
        return f", at the epoch{subject} that validation clips selected"
    return ""


def describe_intervals(entries: Sequence[ComparisonEntry]) -> str:
    """Return the note on which variation the intervals of `entries` include, or "" if they have none."""
    has_seeds = {entry.accuracy.seed_count > 1 for entry in entries if entry.interval}
    if not has_seeds:
        return ""
    subject = "Intervals are 95 %, and include the variance between recordings"
    if has_seeds == {True}:
        return f"{subject} and between seeds."
    if has_seeds == {False}:
        return f"{subject}. With one seed they are conditional on the trained models."
    return f"{subject} and between seeds. Those of rows with one seed are conditional on the trained models."


def describe_missing_interval(comparison: Comparison, entry: ComparisonEntry) -> str:
    """Return the sentence on why `entry` of `comparison`, or a difference with it, has no interval."""
    if entry.split.kind == NO_OVERLAP:
        reason = f"The {NO_OVERLAP} split gives an upper bound, which has no interval."
        return reason if comparison.data.recordings else f"{reason} {RECORDINGS_HINT}"
    if comparison.has_contradicted_recordings:
        return (
            "Each clip is declared its own recording, but the audio contradicts that, so there are no intervals. "
            f"{RECORDINGS_HINT}"
        )
    if entry.recordings is None:
        return f"There is no interval where the recordings are unknown, and any such split may leak. {RECORDINGS_HINT}"
    if entry.interval is None:
        return f"There is no interval under {MIN_RECORDING_COUNT} tested recordings."
    return "A difference has no interval where a few recordings hold most of the test clips."


def describe_invalid_reference(gap: Gap) -> str:
    """Return the clause on why the reference split of `gap` does not count as free of leaks."""
    reference = gap.reference
    subject = f"the {reference.split.name} split"
    if gap.has_unequal_fold_counts:
        return f"{subject} and the random split differ in their fold counts, so training set sizes may differ too"
    if reference.audit is None:
        return f"{subject} has no stored audit"
    if (compute_leaked_percent(reference.audit) or 0) > MAX_REFERENCE_LEAK_PERCENT:
        return f"{format_leaked_percent(reference)} of the test clips of {subject} leak too"
    if has_suspected_leaks(reference.audit):
        return f"many test clips of {subject} seem to share a recording with their training set"
    return f"{subject} may leak too, as the recordings are unknown"


def list_table_notes(comparison: Comparison) -> list[str]:
    """List the notes under an accuracy table of `comparison`: what its intervals are, and why any is missing."""
    entries = comparison.entries
    notes = [describe_intervals(entries)]
    notes += [describe_missing_interval(comparison, entry) for entry in entries if entry.interval is None]
    if any(entry.interval and entry.accuracy.seed_count == 2 for entry in entries):
        notes.append("Two seeds estimate their variance poorly, which can make an interval wide. Train three or more.")
    if any(entry.is_upper_bound for entry in entries):
        notes.append("An upper bound comes from a split that may leave clips of one recording on both sides.")
    for entry in entries:
        if count := entry.row.superseded_split_count:
            notes.append(
                f"Runs on {format_count(count, 'other version')} of the {entry.split.name} split are left out."
            )
    if comparison.data.synthetic:
        notes.append(REAL_DATA_HINT)
    return [note for note in dict.fromkeys(notes) if note]


def format_leaked_percent(entry: ComparisonEntry) -> str:
    """Format the leaked percentage of the split of `entry`, or "" without an audit.

    Where the recordings are unknown, the leaks that were found are a lower bound.
    """
    if entry.audit is None:
        return ""
    if entry.leaked_percent is not None:
        return f"{format_percent(entry.leaked_percent)} %"
    if lower_bound := compute_leaked_percent(entry.audit):
        return f"at least {format_percent(lower_bound)} %"
    return "an unknown fraction"


def get_audit_caveat(entry: ComparisonEntry) -> str:
    """Return the clause on the audio that the audit of `entry` did not compare, or "" if there is none."""
    if entry.audit is None or (entry.audit.identical is not None and entry.audit.overlapping is not None):
        return ""
    if entry.audit.identical is None and not entry.row.experiment.data.audio_digest:
        return AUDIO_NOT_CHECKED
    return "audio not fully checked"


def describe_leak_kind(entry: ComparisonEntry) -> str:
    """Return the predicate for the test clips that `format_leaked_percent` counts: `leak`, or a narrower one."""
    caveat = get_audit_caveat(entry)
    if caveat == AUDIO_NOT_CHECKED and entry.audit and entry.audit.leaked == entry.audit.same_source:
        return f"share a recording ({caveat})"
    return f"leak ({caveat})" if caveat else "leak"


def list_citation_keys(comparison: Comparison) -> list[str]:
    """List the BibTeX keys of the data set of `comparison`, of its methods' papers, and of this package."""
    method_names = {entry.method.name for entry in comparison.entries}
    method_keys: dict[str | None, str] = {}
    for result in load_published_results().results:
        if result.method in method_names:
            method_keys.setdefault(result.method, result.source)
    manifests = load_manifests().values()
    data_keys = [manifest.reference for manifest in manifests if manifest.title == comparison.data.release]
    return [*data_keys, *sorted(set(method_keys.values())), "escbench"]


def format_data_caveat(comparison: Comparison) -> str:
    """Format the sentence that names the data and the profile of `comparison` under the headline."""
    sentence = f"Data and training: {format_data_and_profile(comparison)}."
    return f"{sentence} {REAL_DATA_HINT}" if comparison.data.synthetic else sentence


def format_data_and_profile(comparison: Comparison) -> str:
    """Format the data set's name with the caveats of `comparison`."""
    return f"{comparison.name} ({'; '.join(comparison.caveats)})"


def build_file_stem(kind: str, comparison: Comparison) -> str:
    """Build the ASCII file stem `KIND-DATA-PROFILE`. A digest follows DATA if its name had to be altered."""
    slug = re.sub(r"[^a-z0-9]+", "-", comparison.name.lower()).strip("-")[:MAX_SLUG_LENGTH]
    digest = "" if slug == comparison.name else compute_digest(comparison.name)[:6]
    return "-".join(filter(None, [kind, slug, digest, comparison.profile]))
