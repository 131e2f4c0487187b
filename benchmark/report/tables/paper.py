"""The table that `bench table` writes: our methods and published figures, by data set."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from benchmark.analysis.comparability import find_manifest, has_measured_leak, list_evaluation_deviations
from benchmark.analysis.comparison import PROFILE_CAVEATS
from benchmark.analysis.paper_table import MeasuredCell, MeasuredColumn, get_longest_profile
from benchmark.data.published import RELEASE_TITLES, PublishedBaseline, load_published_results
from benchmark.data.table import normalize_header
from benchmark.log import logger
from benchmark.report.formatting import describe_checkpoints, format_accuracy, format_leaked_percent
from benchmark.report.tables.cells import Number
from benchmark.report.tables.table import EMPTY_CELL, P_VALUE_SUFFIX, BoldNumber, Cell, Table
from benchmark.splits import INFERRED, OFFICIAL, RANDOM
from benchmark.text import format_count, format_percent

SIGNIFICANCE_MARK = "*"
SHORTENED_MARK = "†"


@dataclass(frozen=True)
class _Column:
    """A column of the table. It has no `measured` cells if its figures may not stand beside ours."""

    title: str
    measured: MeasuredColumn | None = None
    published_by_row: dict[int, str] = field(default_factory=dict)


def build_paper_table(
    name: str,
    measured_columns: Sequence[MeasuredColumn],
    titles_by_label: Mapping[str, str],
    *,
    reference_label: str | None,
    baselines: Sequence[PublishedBaseline],
) -> Table:
    """Build the table of `bench table`.

    Args:
        name: The table's name, for its LaTeX label.
        measured_columns: Our cells, by data set.
        titles_by_label: The title of each method's row, by its label, in row order.
        reference_label: The label of the method against which the cells were tested.
        baselines: The published rows.

    Returns:
        The table. Its notes state every qualification of its figures.
    """
    columns = _build_columns(measured_columns, baselines)
    rows: list[list[Cell]] = []
    if baselines:
        rows.append(["Published"])
        for index, baseline in enumerate(baselines):
            figures = [column.published_by_row.get(index) for column in columns]
            rows.append(
                [baseline.model, *(Number(text, {"": float(text)}) if text else EMPTY_CELL for text in figures)]
            )
        rows.append(["Measured"])
    for label, title in titles_by_label.items():
        cells = [column.measured.cells.get(label) if column.measured else None for column in columns]
        rows.append([title, *(_format_cell(cell) if cell else EMPTY_CELL for cell in cells)])
    notes = [_describe_column(column.title, column.measured) for column in columns if column.measured]
    if reference_label:
        notes += _describe_tests(columns, titles_by_label, reference_label)
    notes += _describe_methods(measured_columns, titles_by_label)
    notes += _describe_baselines(baselines)
    return Table(
        name=name,
        caption=_build_caption(measured_columns),
        header=["Method", *(column.title for column in columns)],
        align="l" + "r" * len(columns),
        rows=rows,
        notes=notes,
    )


def _accepts_published_figures(column: MeasuredColumn) -> bool:
    """Return whether `column` is on the official folds of an unchanged release, or on the user's data without leaks."""
    if not column.comparison.data.release:
        return column.first_entry.split.kind != RANDOM and not has_measured_leak(column.first_entry)
    return all(
        cell.entry.split.kind == OFFICIAL and not list_evaluation_deviations(cell.entry)
        for cell in column.cells.values()
    )


def _build_columns(measured_columns: Sequence[MeasuredColumn], baselines: Sequence[PublishedBaseline]) -> list[_Column]:
    """Return our columns with the published figures that may join them, then a column for each other data set."""
    columns = []
    columns_by_dataset: dict[str, _Column] = {}
    table_datasets = set()
    for measured in measured_columns:
        manifest = find_manifest(measured.comparison.data)
        dataset_name = manifest.title if manifest else measured.comparison.name
        dataset_key = normalize_header(dataset_name)
        table_datasets.add(dataset_key)
        if dataset_key not in columns_by_dataset and _accepts_published_figures(measured):
            columns_by_dataset[dataset_key] = _Column(dataset_name, measured)
            columns.append(columns_by_dataset[dataset_key])
        else:
            columns.append(_Column(measured.comparison.name, measured))
    for index, baseline in enumerate(baselines):
        figures = {RELEASE_TITLES.get(name, name): figure for name, figure in baseline.figures.items()}
        titles = [title for title in figures if normalize_header(title) in table_datasets] or list(figures)
        if omitted_titles := [title for title in figures if title not in titles]:
            logger.info(f"Omitting {baseline.model} on {', '.join(omitted_titles)}, on which no chosen method ran.")
        for title in titles:
            dataset_key = normalize_header(title)
            if dataset_key not in columns_by_dataset:
                columns_by_dataset[dataset_key] = _Column(f"{title}, published")
                columns.append(columns_by_dataset[dataset_key])
            columns_by_dataset[dataset_key].published_by_row[index] = figures[title]
    return columns


def _format_cell(cell: MeasuredCell) -> Number:
    entry = cell.entry
    text = format_accuracy(entry)
    if entry.seed_deviation is not None:
        text += f" ±{format_percent(entry.seed_deviation)}"
    if cell.is_significant:
        text += SIGNIFICANCE_MARK
    if get_longest_profile(entry) in PROFILE_CAVEATS:
        text += SHORTENED_MARK
    values = {
        "": entry.accuracy.value,
        "deviation": entry.seed_deviation,
        "seeds": entry.accuracy.seed_count,
        P_VALUE_SUFFIX: cell.p_value,
    }
    return BoldNumber(text, values) if cell.is_best else Number(text, values)


def _build_caption(columns: Sequence[MeasuredColumn]) -> str:
    cells = [cell for column in columns for cell in column.cells.values()]
    seed_counts = sorted({cell.entry.accuracy.seed_count for cell in cells})
    sentences = [f"Accuracy in percent{describe_checkpoints([cell.entry for cell in cells])}."]
    if repeated_counts := [str(count) for count in seed_counts if count > 1]:
        sentences.append(f"Mean ± standard deviation over {' or '.join(repeated_counts)} seeds.")
    if 1 in seed_counts:
        sentences.append("A measured figure without a deviation is from one seed.")
    if any(cell.is_best for cell in cells):
        sentences.append("The highest measured mean of a column is bold.")
    return " ".join(sentences)


def _describe_column(title: str, column: MeasuredColumn) -> str:
    entry = column.first_entry
    clauses = [
        column.comparison.data.provenance,
        f"{entry.split.name} split, {format_count(len(entry.split.folds), 'fold')}",
    ]
    if entry.split.kind == INFERRED and not column.comparison.data.has_inferred_recordings:
        clauses.append("recordings inferred from the audio")
    if has_measured_leak(entry):
        clauses.append(f"{format_leaked_percent(entry)} of the test clips leak")
    if entry.is_upper_bound:
        clauses.append("upper bounds, as a recording may be in both the training and the test set")
    return f"{title}: {'; '.join(clauses)}."


def _describe_tests(columns: Sequence[_Column], titles_by_label: Mapping[str, str], reference_label: str) -> list[str]:
    tested_seed_counts = set()
    untested_notes = []
    for column in columns:
        cells = dict(column.measured.cells) if column.measured else {}
        reference = cells.pop(reference_label, None)
        if untested_titles := [titles_by_label[label] for label, cell in cells.items() if cell.p_value is None]:
            untested_notes.append(f"No test is possible on {column.title} for {', '.join(untested_titles)}.")
        for cell in cells.values():
            if reference and cell.p_value is not None:
                tested_seed_counts |= {cell.entry.accuracy.seed_count, reference.entry.accuracy.seed_count}
    if not tested_seed_counts:
        return untested_notes
    note = (
        f"{SIGNIFICANCE_MARK}\u00a0Differs from {titles_by_label[reference_label]} at p < 0.05, paired by recording, "
        "with Holm's correction in each column."
    )
    if 1 in tested_seed_counts:
        note += " With one seed, a test is conditional on the trained models."
    return [note, *untested_notes]


def _describe_methods(columns: Sequence[MeasuredColumn], titles_by_label: Mapping[str, str]) -> list[str]:
    """Return one note for each qualification, with the rows to which it applies."""
    profiles = {get_longest_profile(cell.entry) for column in columns for cell in column.cells.values()}
    titles_by_clause: dict[str, dict[str, None]] = {}
    for label, title in titles_by_label.items():
        for entry in (column.cells[label].entry for column in columns if label in column.cells):
            profile = get_longest_profile(entry)
            clauses = []
            if profile in PROFILE_CAVEATS:
                clauses.append(f"{SHORTENED_MARK}\u00a0The {profile} profile ({PROFILE_CAVEATS[profile]})")
            elif len(profiles) > 1 and not entry.method.self_reported:
                clauses.append(f"The {profile} profile")
            if entry.method.self_reported:
                clauses.append("Self-reported")
            if entry.method.caveat:
                clauses.append(entry.method.caveat.capitalize())
            for clause in clauses:
                titles_by_clause.setdefault(clause, {})[title] = None
    return [f"{clause}: {'; '.join(titles)}." for clause, titles in titles_by_clause.items()]


def _describe_baselines(baselines: Sequence[PublishedBaseline]) -> list[str]:
    notes = []
    for baseline in baselines:
        source = load_published_results().authors.get(baseline.source, baseline.source)
        subject = f"{baseline.model} ({source})" if source else baseline.model
        notes.append(f"{subject}: protocol: {baseline.protocol}; pre-training: {baseline.pretraining}.")
    return notes
