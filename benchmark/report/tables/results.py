"""The tables of our own results."""

from collections.abc import Sequence

import pandas as pd

from benchmark.analysis.comparison import PROFILE_CAVEATS, Comparison, ComparisonEntry, Gap
from benchmark.analysis.selection import Selection
from benchmark.analysis.statistics import Difference
from benchmark.report.formatting import (
    build_file_stem,
    describe_checkpoints,
    describe_intervals,
    describe_invalid_reference,
    describe_leak_kind,
    describe_missing_interval,
    format_accuracy,
    format_accuracy_interval,
    format_data_and_profile,
    format_difference,
    format_difference_from_best,
    format_difference_interval,
    format_fold_count,
    format_leaked_percent,
    format_signed,
    get_audit_caveat,
    list_citation_keys,
    list_method_caveats,
    list_row_notes,
    list_table_notes,
)
from benchmark.report.tables.cells import Number, build_interval_values
from benchmark.report.tables.table import Cell, Table
from benchmark.splits import GROUPED, INFERRED, RANDOM
from benchmark.storage.records import Attempt, SplitRecord
from benchmark.text import format_count, format_percent, round_half_up

RESULT_COLUMN_TYPES = {
    "dataset": "str",
    "profile": "str",
    "method": "str",
    "split": "str",
    "accuracy": "float64",
    "ci_low": "float64",
    "ci_high": "float64",
    "folds": "int64",
    "seeds": "int64",
    "clips": "int64",
    "macro_f1": "float64",
    "seed_deviation": "float64",
    "total_folds": "int64",
    "recordings": "Int64",
    "gap": "float64",
    "gap_low": "float64",
    "gap_high": "float64",
    "leaked_percent": "float64",
    "data": "str",
    "notes": "str",
}


def build_results_frame(selection: Selection) -> pd.DataFrame:
    """Build results.csv from `selection`: one row per data set, profile, method and split."""
    records = [
        _build_result_record(entry, comparison) for comparison in selection.comparisons for entry in comparison.entries
    ]
    return pd.DataFrame(records, columns=list(RESULT_COLUMN_TYPES)).astype(RESULT_COLUMN_TYPES)


def round_results_frame(frame: pd.DataFrame) -> pd.DataFrame:
    """Round the floating-point columns of `frame`, from `build_results_frame`, to two decimals for results.csv."""
    columns = frame.select_dtypes("float64").columns
    return frame.assign(
        **{name: frame[name].map(lambda value: round_half_up(value, 2), na_action="ignore") for name in columns}
    )


def _build_result_record(entry: ComparisonEntry, comparison: Comparison) -> dict[str, object]:
    """Build one row of results.csv. Only the random split's row has the gap columns."""
    row = entry.row
    notes = list_row_notes(entry)
    if entry.is_shortened:
        notes.insert(0, PROFILE_CAVEATS[entry.profile])
    if audit_caveat := get_audit_caveat(entry):
        notes.append(audit_caveat)
    if entry.split.kind == INFERRED:
        notes.append("recordings inferred from the audio")
    record: dict[str, object] = {
        "dataset": comparison.name,
        "profile": entry.profile,
        "method": entry.method.label,
        "split": entry.split.name,
        "accuracy": entry.accuracy.value,
        "folds": row.fold_count,
        "seeds": len(row.seeds),
        "clips": row.clip_count,
        "macro_f1": entry.macro_f1,
        "seed_deviation": entry.seed_deviation,
        "total_folds": len(entry.split.folds),
        "recordings": row.recording_count if comparison.data.recordings else None,
        "leaked_percent": entry.leaked_percent,
        "data": row.experiment.data.provenance,
        "notes": "; ".join(notes),
    }
    record["ci_low"], record["ci_high"] = entry.interval or (None, None)
    for gap in comparison.gaps:
        if gap.random is entry:
            if not gap.has_valid_reference:
                record["notes"] = "; ".join([*notes, f"in the gap, {describe_invalid_reference(gap)}"])
            record["gap"] = gap.difference.value
            record["gap_low"], record["gap_high"] = gap.difference.interval or (None, None)
    return record


def build_results_table(comparison: Comparison) -> Table:
    """Build the table of every entry of `comparison`, by split."""
    rows: list[list[Cell]] = []
    for split in comparison.splits:
        entries = comparison.get_entries(split)
        heading = f"{split.name} split"
        if leaked := format_leaked_percent(entries[0]):
            heading += f": {leaked} of test clips {describe_leak_kind(entries[0])}"
        rows.append([heading])
        rows += [_format_entry_row(entry) for entry in entries]
    notes = list_table_notes(comparison)
    if any(format_difference_from_best(entry) for entry in comparison.entries):
        notes.insert(
            1, "A difference from the best is shown if it is significant at 5 % for all of a split's rows together."
        )
    return Table(
        name=build_file_stem("results", comparison),
        caption=_format_accuracy_caption(comparison),
        header=["Method", "Accuracy", "95 % interval", "Macro-F1", "From the best", "Seeds", "Note"],
        align="lrrrrrl",
        rows=rows,
        notes=notes,
        citation_keys=list_citation_keys(comparison),
    ).drop_empty_columns()


def build_difference_cell(difference: Difference) -> Number:
    """Build the cell of `difference` with its interval."""
    return Number(format_difference(difference), {"": difference.value, **build_interval_values(difference.interval)})


def _build_accuracy_cell(entry: ComparisonEntry) -> Number:
    return Number(format_accuracy(entry), {"": entry.accuracy.value})


def _format_accuracy_caption(comparison: Comparison) -> str:
    checkpoints = describe_checkpoints(comparison.entries)
    return f"Accuracy in percent on {format_data_and_profile(comparison)}: the mean over folds{checkpoints}."


def _format_entry_row(entry: ComparisonEntry) -> list[Cell]:
    difference, deviation, seed_count = entry.difference_from_best, entry.seed_deviation, len(entry.row.seeds)
    difference_values: dict[str, float | None] = {"": None, "significant": None}
    if difference and difference.interval:
        difference_values = {"": difference.value, "significant": int(entry.is_behind)}
    return [
        entry.method.label,
        _build_accuracy_cell(entry),
        Number(format_accuracy_interval(entry), build_interval_values(entry.interval)),
        Number(format_percent(entry.macro_f1), {"": entry.macro_f1}),
        Number(format_difference_from_best(entry), difference_values),
        Number(
            "" if deviation is None else f"{seed_count}, ±{format_percent(deviation)}",
            {"": seed_count, "deviation": deviation},
        ),
        "; ".join(list_row_notes(entry)),
    ]


def build_gap_table(comparison: Comparison) -> Table | None:
    """Build the table of the gaps of `comparison`, or return None if it has none."""
    gaps = comparison.gaps
    if not gaps:
        return None
    reference_name = gaps[0].reference.split.name
    control_heading = f"{_get_control_name(gaps).capitalize()} − {reference_name}"
    return Table(
        name=build_file_stem("gap", comparison),
        caption=f"Random minus {reference_name}, in points of accuracy, on {format_data_and_profile(comparison)}.",
        header=["Method", reference_name.capitalize(), "Random", "Gap", "95 % interval", control_heading],
        align="lrrrrr",
        rows=[_format_gap_row(gap) for gap in gaps],
        notes=_list_gap_notes(comparison),
        citation_keys=list_citation_keys(comparison),
    ).drop_empty_columns()


def _get_control_name(gaps: Sequence[Gap]) -> str:
    return next((gap.control.split.name for gap in gaps if gap.control), "")


def _list_gap_notes(comparison: Comparison) -> list[str]:
    gaps = comparison.gaps
    notes = []
    if not gaps[0].has_valid_reference:
        notes.append(f"The gap does not measure what leaks add: {describe_invalid_reference(gaps[0])}.")
    notes.append(
        describe_intervals([e for gap in gaps if gap.difference.interval for e in (gap.reference, gap.random)])
    )
    if untested_gap := next((gap for gap in gaps if gap.difference.interval is None), None):
        notes.append("A gap without an interval may be chance.")
        notes.append(describe_missing_interval(comparison, untested_gap.reference))
    if control_name := _get_control_name(gaps):
        units = "recording" if control_name == GROUPED else "recording and each group"
        notes.append(
            f"The {control_name} split is the control: it is drawn at random too, but keeps each {units} whole."
        )
    notes += list_method_caveats([gap.reference for gap in gaps])
    return [note for note in notes if note]


def _format_gap_row(gap: Gap) -> list[Cell]:
    difference = gap.difference
    return [
        gap.method.label,
        _build_accuracy_cell(gap.reference),
        _build_accuracy_cell(gap.random),
        Number(format_signed(difference.value), {"": difference.value}),
        Number(format_difference_interval(difference) or "no interval", build_interval_values(difference.interval)),
        build_difference_cell(gap.control_difference) if gap.control_difference else "",
    ]


def build_column_table(comparison: Comparison) -> Table:
    """Build a table for one column of a paper: each method of `comparison` on its first and its random split."""
    first_split, *other_splits = comparison.splits
    splits = [first_split, *(split for split in other_splits if split.kind == RANDOM)]
    cells_by_method: dict[str, dict[SplitRecord, Cell]] = {}
    for entry in comparison.entries:
        if entry.split in splits:
            label = f"{entry.method.label} (self-reported)" if entry.method.self_reported else entry.method.label
            cells_by_method.setdefault(label, {})[entry.split] = _format_column_cell(entry)
    return Table(
        name=build_file_stem("column", comparison),
        caption=_format_accuracy_caption(comparison),
        header=["Method", *(f"{split.name} split" for split in splits)],
        align="l" + "r" * len(splits),
        rows=[
            [label, *(cells.get(split, Number("–", {"": None})) for split in splits)]
            for label, cells in cells_by_method.items()
        ],
        notes=[*list_table_notes(comparison), *list_method_caveats(comparison.entries)],
        citation_keys=list_citation_keys(comparison),
    )


def _format_column_cell(entry: ComparisonEntry) -> Number:
    interval = format_accuracy_interval(entry)
    cell = f"{format_accuracy(entry)} {interval if entry.interval else f'({interval})'}"
    if not entry.row.is_complete:
        cell += f", {format_fold_count(entry)}"
    return Number(
        cell, {"": entry.accuracy.value, **build_interval_values(entry.interval), "folds": entry.row.fold_count}
    )


def build_failures_table(attempts: Sequence[Attempt]) -> Table:
    """Build the table of failed and unfinished `attempts`, with one row per experiment and error."""
    folds_by_failure: dict[tuple[str, ...], list[str]] = {}
    for attempt in attempts:
        experiment = attempt.experiment
        status = f"failed: {attempt.error}" if attempt.error else "unfinished"
        key = (experiment.method.label, experiment.data.name, attempt.profile, experiment.split.name, status)
        folds_by_failure.setdefault(key, []).append(attempt.fold)
    return Table(
        name="failures",
        caption=f"{format_count(len(attempts), 'run')} failed or did not finish.",
        header=["Method", "Data", "Profile", "Split", "Folds", "What happened"],
        align="llllll",
        rows=[
            [*names, ", ".join(dict.fromkeys(folds)), status]
            for (*names, status), folds in sorted(folds_by_failure.items())
        ],
        notes=["The same command retries them. With BENCH_DEBUG=1 it prints tracebacks."],
    )
