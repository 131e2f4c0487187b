"""The tables of our results on published data sets that may not stand beside a published figure."""

from collections.abc import Sequence

from benchmark.analysis.claims import list_ablation_pairs
from benchmark.analysis.comparability import list_deviations
from benchmark.analysis.comparison import Comparison, ComparisonEntry
from benchmark.data.published import load_published_results
from benchmark.report.formatting import describe_intervals, format_data_and_profile, list_method_caveats
from benchmark.report.tables.footnotes import Footnotes
from benchmark.report.tables.published import build_measured_cell
from benchmark.report.tables.results import build_difference_cell
from benchmark.report.tables.table import Cell, Table
from benchmark.splits import CUSTOM, FILE, OFFICIAL, RANDOM

SPLIT_KINDS_OF_PAPERS = (OFFICIAL, CUSTOM, FILE, RANDOM)
"""The kinds of split whose figures a reader might set against published ones."""


def build_not_comparable_table(comparisons: Sequence[Comparison]) -> Table:
    """Build the table of the complete rows of `comparisons` that the papers' tables exclude, with the reasons."""
    entries_by_comparison = {
        comparison: entries for comparison in comparisons if (entries := _list_excluded_entries(comparison))
    }
    all_entries = [entry for entries in entries_by_comparison.values() for entry in entries]
    split_names = list(dict.fromkeys(entry.split.name for entry in all_entries))
    footnotes = Footnotes()
    rows: list[list[Cell]] = []
    for comparison, entries in entries_by_comparison.items():
        rows.append([_build_heading(comparison, footnotes)])
        for label in dict.fromkeys(entry.method.label for entry in entries):
            by_split = {entry.split.name: entry for entry in entries if entry.method.label == label}
            reasons = dict.fromkeys(reason for entry in by_split.values() for reason in list_deviations(entry))
            name = f"{label}, self-reported" if any(e.method.self_reported for e in by_split.values()) else label
            rows.append(
                [name, *(build_measured_cell(by_split.get(split)) for split in split_names), ", ".join(reasons)]
            )
    return Table(
        name="not-comparable",
        caption="Our accuracies, in percent, that cannot be compared with published ones.",
        header=["Method", *(f"{name} split" for name in split_names), "Reason"],
        align=f"l{'r' * len(split_names)}l",
        rows=rows,
        notes=[*footnotes.format_notes(), *list_method_caveats(all_entries)],
        citation_keys=["escbench"],
    )


def build_not_comparable_effects_table(comparisons: Sequence[Comparison]) -> Table:
    """Build the table of the claimed effects, as measured by rows of `comparisons` that allow no verdict."""
    footnotes = Footnotes()
    rows: list[list[Cell]] = []
    entries: list[ComparisonEntry] = []
    for comparison in comparisons:
        effect_rows: list[list[Cell]] = []
        for effect in load_published_results().effects:
            for entry, ablation in list_ablation_pairs(comparison, effect):
                if list_deviations(entry) or list_deviations(ablation):
                    methods = f"{entry.method.label} − {ablation.method.label}"
                    effect_rows.append(
                        [effect.name, methods, build_difference_cell(entry.accuracy - ablation.accuracy)]
                    )
                    entries += [entry, ablation]
        if effect_rows:
            rows += [[_build_heading(comparison, footnotes)], *effect_rows]
    return Table(
        name="not-comparable-effects",
        caption="The claimed effects, in points of accuracy, in runs of ours that allow no verdict on them.",
        header=["Effect", "Difference", "Ours"],
        align="llr",
        rows=rows,
        notes=[*filter(None, [describe_intervals(entries)]), *footnotes.format_notes()],
        citation_keys=["guzhov2020", "escbench"],
    )


def _list_excluded_entries(comparison: Comparison) -> list[ComparisonEntry]:
    if not comparison.data.release:
        return []
    return [
        entry
        for entry in comparison.entries
        if entry.split.kind in SPLIT_KINDS_OF_PAPERS and entry.row.is_complete and list_deviations(entry)
    ]


def _build_heading(comparison: Comparison, footnotes: Footnotes) -> str:
    heading = f"{comparison.name}, {comparison.profile_description}"
    return footnotes.mark_cell(heading, f"{format_data_and_profile(comparison)}.")
