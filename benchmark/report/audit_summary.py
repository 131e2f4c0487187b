"""The tables and notes of an audit, for the terminal and the HTML page."""

from collections.abc import Mapping
from dataclasses import replace

from benchmark.audit.checks import SAME_SOURCE, SUSPECTED_SAME_SOURCE
from benchmark.audit.conflicts import find_metadata_conflicts, select_label_conflicts
from benchmark.audit.leaks import LeakCounts
from benchmark.audit.result import MAX_LISTED_PAIR_COUNT, AuditResult
from benchmark.matching.pairs import DERIVED, IDENTICAL, OVERLAPPING
from benchmark.report.formatting import REAL_DATA_HINT, format_percent
from benchmark.report.tables.table import Table
from benchmark.storage.builders import build_data_record
from benchmark.text import format_count, format_truncated_list

KIND_HEADERS = {
    IDENTICAL: "Identical",
    OVERLAPPING: "Overlapping",
    DERIVED: "Derived",
    SAME_SOURCE: "Same recording",
    SUSPECTED_SAME_SOURCE: "Suspected",
}
UNKNOWN_COUNT = "?"
EXAMPLE_PAIR_COUNT = 2


def build_audit_tables(result: AuditResult) -> list[Table]:
    """Build the table of all splits of `result`, then tables by fold and by class for each audited split that leaks."""
    tables = [_build_overview_table(result)]
    for leaks in result.audited_splits:
        breakdowns = {"fold": leaks.count_by_fold(), "class": leaks.count_by_class(result.matches.dataset)}
        for unit, counts_by_row in breakdowns.items():
            leaking_rows = {name: counts for name, counts in counts_by_row.items() if counts.leaked_count}
            # The overview already has the counts of a single fold.
            if leaking_rows and len(counts_by_row) > 1:
                caption = f"The {leaks.split.name} split, by each {unit} that leaks."
                tables.append(_build_count_table(leaking_rows, result, unit=unit, caption=caption))
    return tables


def list_audit_notes(result: AuditResult) -> list[str]:
    """List the conflicts, the silent clips and the waived pairs of `result`, as sentences."""
    matches = result.matches
    notes = _list_conflict_notes(result)
    if silent_names := result.silent_clip_names:
        notes.append(
            f"Digital silence, which is excluded from matching: {format_count(len(silent_names), 'clip')}, "
            f"{format_truncated_list(silent_names)}."
        )
    if result.waived_pairs:
        notes.append(f"Pairs waived as reviewed: {len(result.waived_pairs):,}.")
    if result.has_unlisted_pairs:
        notes.append(
            f"There are over {MAX_LISTED_PAIR_COUNT:,} matches, so only some pairs of each clip are listed. "
            "The leak counts cover them all."
        )
    if matches.has_timestamps and not matches.has_audio:
        notes.append("Overlap is a lower bound: it comes from the metadata alone.")
    return notes


def _build_overview_table(result: AuditResult) -> Table:
    dataset = result.matches.dataset
    counts_by_row = {leaks.split.name: leaks.test_counts for leaks in result.audited_splits}
    counts_by_row |= {f"{leaks.split.name} (for comparison)": leaks.test_counts for leaks in result.comparison_splits}
    provenance = build_data_record(dataset).provenance
    caption = f"Test clips of {dataset.name} with a matching clip in their training set ({provenance})."
    table = _build_count_table(counts_by_row, result, unit="split", caption=caption)
    notes = []
    if any(UNKNOWN_COUNT in row for row in table.rows):
        notes.append(f"{UNKNOWN_COUNT}: not checked, or not for enough of the clips.")
    if SUSPECTED_SAME_SOURCE in _list_shown_kinds(result):
        notes.append("Suspected: the audio suggests a shared recording. It does not count as leaked.")
    if dataset.synthetic:
        notes.append(REAL_DATA_HINT)
    return replace(table, notes=notes)


def _build_count_table(
    counts_by_row: Mapping[str, LeakCounts], result: AuditResult, *, unit: str, caption: str
) -> Table:
    """Build a table with one row for each split, fold or class, whichever `unit` names."""
    kinds = _list_shown_kinds(result)
    group_headers = [f"Same {name}" for name in result.matches.dataset.group_names]
    header = [unit.capitalize(), "Clips", "Leaked", "%", *(KIND_HEADERS[kind] for kind in kinds), *group_headers]
    rows = []
    for row_name, counts in counts_by_row.items():
        total_cells = [f"{counts.leaked_count:,}", format_percent(counts.percent)]
        if not counts.leaked_count and counts.by_kind[SAME_SOURCE] is None:
            total_cells = [UNKNOWN_COUNT, UNKNOWN_COUNT]
        values = [*(counts.by_kind[kind] for kind in kinds), *counts.by_group.values()]
        cells = [UNKNOWN_COUNT if value is None else f"{value:,}" for value in values]
        rows.append([row_name, f"{counts.clip_count:,}", *total_cells, *cells])
    return Table(name=unit, caption=caption, header=header, align="l".ljust(len(header), "r"), rows=rows)


def _list_shown_kinds(result: AuditResult) -> list[str]:
    """Return the kinds that have a column. Where recordings are suspected, the metadata names none to count."""
    has_suspicions = result.audited_splits[0].test_counts.by_kind[SUSPECTED_SAME_SOURCE] is not None
    return [IDENTICAL, OVERLAPPING, DERIVED, SUSPECTED_SAME_SOURCE if has_suspicions else SAME_SOURCE]


def _list_conflict_notes(result: AuditResult) -> list[str]:
    """Return one sentence, with example pairs, for each kind of label or metadata conflict that occurs."""
    names = result.clip_spellings
    conflicts = {
        "share sound under two different labels": select_label_conflicts(result.pair_details, result.matches.dataset),
        **find_metadata_conflicts(result.pair_details, result.matches),
    }
    notes = []
    for description, pairs in conflicts.items():
        if pairs.empty:
            continue
        examples = [f"{names[pair.a]} and {names[pair.b]}" for pair in pairs.head(EXAMPLE_PAIR_COUNT).itertuples()]
        notes.append(f"Pairs that {description}: {len(pairs):,}, such as {'; '.join(examples)}.")
    return notes
