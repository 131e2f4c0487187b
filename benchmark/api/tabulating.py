"""The Python API of `bench table`."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from benchmark.api.arguments import OneOrMore, convert_to_list, open_store
from benchmark.commands import DEFAULT_RESULTS_DIRECTORY, DataSource
from benchmark.errors import InputError, build_unknown_name_error
from benchmark.files import StrPath, check_outputs_not_inputs, write_bytes_atomic
from benchmark.log import logger
lazy from benchmark.analysis.comparability import has_measured_leak
lazy from benchmark.analysis.comparison import Comparison
lazy from benchmark.analysis.paper_table import MeasuredColumn, build_measured_columns
lazy from benchmark.analysis.selection import select_results
lazy from benchmark.api.reporting import check_selection_not_empty
lazy from benchmark.data.published import PublishedBaseline, load_published_results
lazy from benchmark.data.published_file import read_published_file
lazy from benchmark.data.table import normalize_header
lazy from benchmark.report.renderers.csv import render_csv
lazy from benchmark.report.renderers.latex_column import render_latex_column
lazy from benchmark.report.renderers.markdown import render_markdown
lazy from benchmark.report.tables.paper import build_paper_table
lazy from benchmark.report.tables.table import Table
lazy from benchmark.storage.snapshot import load_snapshot


def table(
    out: StrPath,
    results: OneOrMore[StrPath] = DEFAULT_RESULTS_DIRECTORY,
    *,
    methods: OneOrMore[str] | Mapping[str, str] = (),
    data: OneOrMore[str] = (),
    reference: str | None = None,
    published: OneOrMore[DataSource] = (),
    split: str | None = None,
    profile: str | None = None,
) -> Table:
    """Write one table of accuracies, methods by data sets, that fits one column of a paper.

    Args:
        out: The file to write. Its suffix, `.tex`, `.md` or `.csv`, gives the format.
        results: The results directories to merge.
        methods: The rows, each `NAME` or `NAME=LABEL`, or a mapping of names to labels. By default all complete ones.
        data: The names of the data sets, in column order. By default all, except the demo beside real data.
        reference: The row against which the others are tested, by its name or label.
        published: Published rows, each a built-in name, or a table with `model`, `dataset` and `accuracy`.
        split: The split's name. Default: per data set, the most trusted one among those that most methods completed.
        profile: The only profile to include. Default: each method's longest training.

    Returns:
        The table's text: `.caption`, `.header`, `.rows` and `.notes`.

    Raises:
        InputError: A name is unknown or ambiguous, a method has no complete row, or a published table is malformed.
    """
    output_path = Path(out).expanduser()
    renderers = {".tex": render_latex_column, ".md": render_markdown, ".csv": render_csv}
    if output_path.suffix.lower() not in renderers:
        raise InputError(f"--out {out} must end in one of {', '.join(renderers)}.")
    sources = convert_to_list(published)
    baselines = [baseline for source in sources for baseline in _load_baselines(source)]
    check_outputs_not_inputs([output_path], [Path(s).expanduser() for s in sources if isinstance(s, str | Path)])
    dataset_names = convert_to_list(data)
    comparisons = _load_comparisons(convert_to_list(results), dataset_names, profile)
    titles_by_label = _resolve_methods(comparisons, methods)
    reference_label = _resolve_reference(titles_by_label, reference) if reference else None
    columns = build_measured_columns(
        comparisons, list(titles_by_label), reference_label=reference_label, split_name=split
    )
    if not dataset_names:
        columns = [column for column in columns if not column.comparison.data.synthetic] or columns
    _check_columns(columns, dataset_names, split)
    if baselines:
        _check_no_leaking_score(columns)
    required_labels = list(titles_by_label) if methods else [reference_label]
    paper_table = build_paper_table(
        re.sub(r"[^A-Za-z0-9]+", "-", output_path.stem),
        columns,
        _select_complete_rows(titles_by_label, columns, required_labels),
        reference_label=reference_label,
        baselines=baselines,
    )
    write_bytes_atomic(output_path, renderers[output_path.suffix.lower()](paper_table).encode())
    return paper_table


def _load_baselines(source: DataSource) -> list[PublishedBaseline]:
    """Return the built-in baseline that `source` names, or else those in the table `source`."""
    if isinstance(source, str) and not Path(source).suffix:
        baselines = load_published_results().list_baselines()
        for baseline in baselines:
            if normalize_header(baseline.name) == normalize_header(source):
                return [baseline]
        if not Path(source).expanduser().is_file():
            raise build_unknown_name_error("published result", source, [baseline.name for baseline in baselines])
    return read_published_file(source)


def _load_comparisons(
    directories: Sequence[StrPath], dataset_names: Sequence[str], profile: str | None
) -> list[Comparison]:
    stores = [open_store(directory) for directory in directories]
    selection = select_results(load_snapshot(stores), dataset_names=dataset_names, profile=profile, include_all=True)
    check_selection_not_empty(selection, stores)
    if not dataset_names:
        return selection.comparisons
    return sorted(selection.comparisons, key=lambda comparison: dataset_names.index(comparison.data.name))


def _resolve_methods(comparisons: Sequence[Comparison], methods: OneOrMore[str] | Mapping[str, str]) -> dict[str, str]:
    """Return the title of each row by its method's label."""
    labels = sorted({entry.method.label for comparison in comparisons for entry in comparison.entries})
    if not methods:
        return {label: label for label in labels}
    if isinstance(methods, Mapping):
        pairs = list(methods.items())
    else:
        pairs = [_split_method_argument(argument, labels) for argument in convert_to_list(methods)]
    titles_by_label: dict[str, str] = {}
    for label, title in pairs:
        if label not in labels:
            raise build_unknown_name_error("method in the results", label, labels)
        if label in titles_by_label or (title or label) in titles_by_label.values():
            raise InputError(f"--method gives {label} or the label '{title or label}' twice. Give each once.")
        titles_by_label[label] = title or label
    return titles_by_label


def _split_method_argument(argument: str, known_names: Sequence[str]) -> tuple[str, str]:
    """Split `NAME[=LABEL]` after the longest known name, because both parts may contain `=`."""
    names = [name for name in known_names if f"{argument}=".startswith(f"{name}=")]
    name = max(names, key=len, default=argument)
    return name, argument.removeprefix(name).removeprefix("=").strip()


def _resolve_reference(titles_by_label: Mapping[str, str], reference: str) -> str:
    if reference in titles_by_label:
        return reference
    for label, title in titles_by_label.items():
        if title == reference:
            return label
    raise InputError(f"--reference {reference} is not a row of the table. Its rows are {'; '.join(titles_by_label)}.")


def _check_columns(columns: Sequence[MeasuredColumn], dataset_names: Sequence[str], split_name: str | None) -> None:
    split = f"the {split_name} split" if split_name else "a split"
    for name in dataset_names:
        if not any(column.comparison.data.name == name for column in columns):
            raise InputError(f"None of the table's methods has completed {split} of {name}.")
    if not columns:
        raise InputError(f"None of the table's methods has completed {split} of any data set.")


def _check_no_leaking_score(columns: Sequence[MeasuredColumn]) -> None:
    for column in columns:
        for label, cell in column.cells.items():
            if cell.entry.method.self_reported and has_measured_leak(cell.entry):
                raise InputError(
                    f"{label} is self-reported on a split of {column.comparison.name} that leaks, so it cannot stand "
                    "beside published figures. Omit --published, or choose other rows with --method."
                )


def _select_complete_rows(
    titles_by_label: Mapping[str, str], columns: Sequence[MeasuredColumn], required_labels: Sequence[str | None]
) -> dict[str, str]:
    """Drop the rows that have no cell in `columns`. Raise `InputError` if one of `required_labels` has none."""
    complete_titles = {}
    for label, title in titles_by_label.items():
        if any(label in column.cells for column in columns):
            complete_titles[label] = title
            continue
        splits = " or ".join(f"the {c.first_entry.split.name} split of {c.comparison.name}" for c in columns)
        if label in required_labels:
            raise InputError(f"{label} has not completed {splits}. Finish its runs, or choose --data or --split.")
        logger.info(f"Omitting {label}, which has not completed {splits}.")
    return complete_titles
