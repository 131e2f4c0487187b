"""The tables of one comparison's leakage analysis."""

from collections.abc import Sequence

from benchmark.analysis import leakage
from benchmark.analysis.comparison import Comparison, Gap
from benchmark.analysis.statistics import MIN_RECORDING_COUNT
from benchmark.report.formatting import (
    build_file_stem,
    describe_intervals,
    format_data_and_profile,
    format_leaked_percent,
    format_signed,
    get_audit_caveat,
    list_citation_keys,
)
from benchmark.report.tables.cells import Number
from benchmark.report.tables.results import build_difference_cell
from benchmark.report.tables.table import Cell, Table
from benchmark.storage.records import OVERLAPPING, SAME_RECORDING, UNSEEN, AuditRecord, SplitRecord

EXPOSURE_TITLES = {OVERLAPPING: "Overlapping", SAME_RECORDING: "Same recording only", UNSEEN: "Unseen"}
MAX_CLASS_TABLE_METHOD_COUNT = 4


def build_leakage_tables(comparison: Comparison) -> list[Table]:
    """Build the non-empty leakage tables of `comparison`. Only gaps that have an interval are broken down."""
    tables = [_build_leak_count_table(comparison)]
    if gaps := [gap for gap in comparison.gaps if gap.difference.interval]:
        if audit := gaps[0].random.audit:
            tables.append(_build_exposure_table(comparison, gaps, audit))
        tables.append(_build_reversal_table(comparison))
        tables.append(_build_class_table(comparison, gaps[:MAX_CLASS_TABLE_METHOD_COUNT]))
    tables.append(_build_best_epoch_table(comparison))
    return [table.drop_empty_columns() for table in tables if table.rows]


def _build_table(
    comparison: Comparison,
    *,
    kind: str,
    subject: str,
    header: Sequence[str],
    rows: Sequence[Sequence[Cell]],
    notes: Sequence[str] = (),
) -> Table:
    return Table(
        name=build_file_stem(kind, comparison),
        caption=f"{subject}, on {format_data_and_profile(comparison)}.",
        header=header,
        align="l".ljust(len(header), "r"),
        rows=rows,
        notes=notes,
        citation_keys=list_citation_keys(comparison),
    )


def _build_leak_count_table(comparison: Comparison) -> Table:
    entries = [comparison.get_entries(split)[0] for split in comparison.splits]
    counts_by_entry = {entry: _list_leak_counts(entry.audit) for entry in entries if entry.audit}
    titles = list(dict.fromkeys(title for counts in counts_by_entry.values() for title in counts))
    rows = [
        [
            entry.split.name,
            *(_build_count_cell(counts.get(title)) for title in titles),
            Number(format_leaked_percent(entry), {"percent": entry.leaked_percent}),
        ]
        for entry, counts in counts_by_entry.items()
    ]
    return _build_table(
        comparison,
        kind="leaks",
        subject="Test clips with a matching clip in their training set",
        header=["Split", *titles, "Leaked"],
        rows=rows,
        notes=[f"{entry.split.name} split: {caveat}." for entry in entries if (caveat := get_audit_caveat(entry))],
    )


def _list_leak_counts(audit: AuditRecord) -> dict[str, int | None]:
    """Return the counts of `audit` by column title. The checks that only some audits run are listed where they ran."""
    counts = {"Test clips": audit.tested, "Identical": audit.identical, "Overlapping": audit.overlapping}
    if audit.derived is not None:
        counts["Derived"] = audit.derived
    counts["Same recording"] = audit.same_source
    if audit.suspected_same_source is not None:
        counts["Suspected same recording"] = audit.suspected_same_source
    return counts | {f"Same group ({name})": count for name, count in audit.same_group.items()}


def _build_count_cell(count: int | None) -> Number:
    return Number("not checked" if count is None else f"{count:,}", {"": count})


def _describe_gap_intervals(gaps: Sequence[Gap]) -> str:
    return describe_intervals([entry for gap in gaps for entry in (gap.reference, gap.random)])


def _build_exposure_table(comparison: Comparison, gaps: Sequence[Gap], audit: AuditRecord) -> Table:
    breakdowns = [leakage.compute_exposure_gaps(gap, audit) for gap in gaps]
    levels = [level for level in EXPOSURE_TITLES if level in breakdowns[0]]
    titles = EXPOSURE_TITLES if comparison.data.recordings else EXPOSURE_TITLES | {UNSEEN: "Not overlapping"}
    return _build_table(
        comparison,
        kind="exposure",
        subject="The points that the same clips gain from the random split, by what it puts into their training set",
        header=["Method", *(f"{titles[level]} ({breakdowns[0][level].clip_count:,})" for level in levels)],
        rows=[
            [gap.method.label, *(build_difference_cell(breakdown[level].difference) for level in levels)]
            for gap, breakdown in zip(gaps, breakdowns, strict=True)
            if breakdown
        ],
        notes=[
            "The groups differ in their classes, so compare each with zero, and not with another. The number of clips "
            f"is in parentheses. A group of under {MIN_RECORDING_COUNT} recordings has no interval.",
            _describe_gap_intervals(gaps),
        ],
    )


def _build_reversal_table(comparison: Comparison) -> Table:
    return _build_table(
        comparison,
        kind="reversals",
        subject="Methods whose order the random split clearly reverses",
        header=["Difference", comparison.gaps[0].reference.split.name.capitalize(), "Random"],
        rows=[
            [
                f"{reversal.first.method.label} − {reversal.second.method.label}",
                build_difference_cell(reversal.reference_difference),
                build_difference_cell(reversal.random_difference),
            ]
            for reversal in leakage.find_rank_reversals(comparison)
        ],
        notes=["The pairs are selected at 5 % for all pairs together.", _describe_gap_intervals(comparison.gaps)],
    )


def _build_class_table(comparison: Comparison, gaps: Sequence[Gap]) -> Table:
    breakdowns = [leakage.compute_class_gaps(gap) for gap in gaps]
    rows = []
    for class_index in breakdowns[0]:
        cells = [build_difference_cell(breakdown[class_index].difference) for breakdown in breakdowns]
        rows.append([comparison.data.classes[class_index], *cells])
    return _build_table(
        comparison,
        kind="classes",
        subject="The gap per class, in points, for the leading methods",
        header=["Class", *(gap.method.label for gap in gaps)],
        rows=rows,
        notes=[
            "A class has few recordings, so intervals are approximate, and omitted under "
            f"{leakage.MIN_CLASS_RECORDING_COUNT} recordings.",
            _describe_gap_intervals(gaps),
        ],
    )


def _build_best_epoch_table(comparison: Comparison) -> Table:
    cells_by_method: dict[str, dict[SplitRecord, Cell]] = {}
    for entry in comparison.entries:
        gain = leakage.compute_best_epoch_gain(entry.row)
        if gain is not None:
            cells_by_method.setdefault(entry.method.label, {})[entry.split] = Number(format_signed(gain), {"": gain})
    return _build_table(
        comparison,
        kind="best-epoch",
        subject="The points that selecting the best epoch on each test fold would have added",
        header=["Method", *(split.name for split in comparison.splits)],
        rows=[
            [label, *(cells.get(split, "") for split in comparison.splits)] for label, cells in cells_by_method.items()
        ],
        notes=["These points are not part of the accuracies in the results tables."],
    )
