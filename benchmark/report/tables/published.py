"""The tables of published accuracies. Only our comparable rows appear in them, under a heading of their own."""

from collections.abc import Sequence
from itertools import groupby

from benchmark.analysis.comparability import list_comparable_entries, select_release_comparisons
from benchmark.analysis.comparison import Comparison, ComparisonEntry
from benchmark.data.published import (
    RELEASE_TITLES,
    UNOFFICIAL_COLUMN,
    URBANSOUND8K_COLUMN,
    PublishedResult,
    load_published_results,
)
from benchmark.report.formatting import format_accuracy, list_method_caveats
from benchmark.report.tables.cells import Number
from benchmark.report.tables.footnotes import Footnotes
from benchmark.report.tables.table import Cell, Citation, Table
from benchmark.splits import OFFICIAL, RANDOM

OUR_HEADING_PREFIX = "Ours"
MONO_GROUP = "Mono"


def build_citation(source: str) -> Citation:
    """Build the cell that cites `source`, a key of references.bib."""
    return Citation(text=load_published_results().authors[source], key=source)


def build_published_cell(accuracy: str | None) -> str:
    """Build the cell of a published `accuracy`, with the digits that its source prints."""
    return Number(accuracy, {"": float(accuracy)}) if accuracy else ""


def build_measured_cell(entry: ComparisonEntry | None) -> str:
    """Build the cell of the accuracy of `entry`."""
    return Number(format_accuracy(entry), {"": entry.accuracy.value}) if entry else ""


def build_comparison_table(comparisons: Sequence[Comparison]) -> Table:
    """Build the counterpart of Table I of Guzhov et al., with the comparable rows of `comparisons`."""
    footnotes = Footnotes()
    rows: list[list[Cell]] = []
    for group, results in groupby(load_published_results().results, lambda result: result.group):
        if group != MONO_GROUP:
            rows.append([f"Published: {group}"])
            rows += [_format_published_row(result, footnotes) for result in results]
    our_columns = [_find_entries(comparisons, release_name, OFFICIAL) for release_name in RELEASE_TITLES]
    our_columns.append(_find_entries(comparisons, URBANSOUND8K_COLUMN, RANDOM))
    entries_by_label = {label: entry for column in our_columns for label, entry in column.items()}
    if entries_by_label:
        rows.append([f"{OUR_HEADING_PREFIX}, on the complete data and without shortened training"])
    for label in sorted(entries_by_label):
        *cells, random_cell = (build_measured_cell(column.get(label)) for column in our_columns)
        if random_cell:
            random_cell = footnotes.mark_cell(random_cell, load_published_results().protocols[RANDOM])
        source = "self-reported" if entries_by_label[label].method.self_reported else "ours"
        rows.append([label, source, "", *cells, random_cell])
    return Table(
        name="comparison",
        caption=(
            "Accuracy in percent on the official folds. The last column is from unofficial splits of UrbanSound8K, "
            "and cannot be compared with the others."
        ),
        header=["Model", "Source", "Input", *RELEASE_TITLES.values(), "Unofficial"],
        align="lllrrrr",
        rows=rows,
        notes=[*footnotes.format_notes(), *list_method_caveats(list(entries_by_label.values()))],
        citation_keys=["guzhov2020", "demir2018", "piczak2015esc", "salamon2014", "escbench"],
    )


def build_channels_table(comparisons: Sequence[Comparison]) -> Table:
    """Build the counterpart of Table II of Guzhov et al., with the comparable rows of `comparisons`."""
    published = load_published_results()
    method_pairs = [(effect.without, effect.method) for effect in published.effects if effect.name == "Stereo"]
    rows: list[list[Cell]] = [["Published"]]
    for pair in method_pairs:
        rows.append(
            [pair[1], *(build_published_cell(published.get_accuracy(name, URBANSOUND8K_COLUMN)) for name in pair)]
        )
    entries = _find_entries(comparisons, URBANSOUND8K_COLUMN, OFFICIAL)
    our_rows: list[list[Cell]] = []
    for mono in entries.values():
        for stereo in entries.values():
            is_pair = (mono.method.name, stereo.method.name) in method_pairs
            is_trained = not (mono.method.self_reported or stereo.method.self_reported)
            if is_pair and is_trained and mono.method.changes == stereo.method.changes:
                our_rows.append([stereo.method.label, build_measured_cell(mono), build_measured_cell(stereo)])
    if our_rows:
        rows += [[OUR_HEADING_PREFIX], *sorted(our_rows, key=lambda row: str(row[0]))]
    return Table(
        name="channels",
        caption="ESResNet on mono and on stereo input: accuracy in percent on the official folds of UrbanSound8K.",
        header=["Model", "Mono", "Stereo"],
        align="lrr",
        rows=rows,
        citation_keys=["guzhov2020"],
    )


def build_pretrained_table() -> Table:
    """Build the table of later published models, with their protocols and pre-training data."""
    baselines = load_published_results().baselines
    footnotes = Footnotes()
    rows: list[list[Cell]] = [
        [
            footnotes.mark_cell(baseline.model, f"From {baseline.taken_from}."),
            *(build_published_cell(baseline.figures.get(release_name)) for release_name in RELEASE_TITLES),
            build_citation(baseline.source),
            baseline.protocol,
            baseline.pretraining,
        ]
        for baseline in baselines
    ]
    return Table(
        name="pretrained",
        caption="Published accuracy, in percent, of later pre-trained models. We have not rerun them.",
        header=["Model", *RELEASE_TITLES.values(), "Source", "Protocol", "Pre-training"],
        align="lrrrlll",
        rows=rows,
        notes=[
            "Pre-training data may include test recordings.",
            *footnotes.format_notes(),
        ],
    ).drop_empty_columns()


def _format_published_row(result: PublishedResult, footnotes: Footnotes) -> list[Cell]:
    published = load_published_results()
    model = footnotes.mark_cell(result.model, published.notes[result.note] if result.note else "")
    cells = [build_published_cell(result.figures.get(release_name)) for release_name in RELEASE_TITLES]
    unofficial_cell = footnotes.mark_cell(
        build_published_cell(result.figures.get(UNOFFICIAL_COLUMN)),
        published.protocols[result.protocol] if result.protocol else "",
    )
    return [model, build_citation(result.source), result.input, *cells, unofficial_cell]


def _find_entries(comparisons: Sequence[Comparison], release_name: str, split_kind: str) -> dict[str, ComparisonEntry]:
    """Return the comparable entries on one release and kind of split, by label."""
    entries: dict[str, ComparisonEntry] = {}
    for comparison in select_release_comparisons(comparisons, release_name):
        for entry in list_comparable_entries(comparison, split_kind):
            entries.setdefault(entry.method.label, entry)
    return entries
