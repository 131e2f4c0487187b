"""The Python API of `bench report`."""

from collections.abc import Sequence
from pathlib import Path

from benchmark.api.arguments import OneOrMore, convert_to_list, open_store
from benchmark.commands import DEFAULT_RESULTS_DIRECTORY
from benchmark.errors import InputError
from benchmark.files import StrPath
lazy from benchmark.analysis.selection import Selection, select_results
lazy from benchmark.api.results import ResultSet
lazy from benchmark.report.content import build_report_files
lazy from benchmark.report.output_directory import write_report_directory
lazy from benchmark.storage.snapshot import load_snapshot
lazy from benchmark.storage.store import ResultsStore


def report(
    out: StrPath,
    results: OneOrMore[StrPath] = DEFAULT_RESULTS_DIRECTORY,
    *,
    data: OneOrMore[str] = (),
    methods: OneOrMore[str] = (),
    profile: str | None = None,
) -> ResultSet:
    """Write the report: index.html, tables/, figures/, references.bib and digest.txt.

    Args:
        out: The output directory.
        results: The results directories to merge.
        data: The names of the data sets to include. By default all, except the demo beside real data.
        methods: The names or labels of the methods to include. By default all.
        profile: The only profile to include.

    Returns:
        The reported results.

    Raises:
        InputError: No results match, a record is corrupt, or writing would overwrite a file of the user's.
    """
    stores = [open_store(directory) for directory in convert_to_list(results)]
    selection = select_results(
        load_snapshot(stores),
        dataset_names=convert_to_list(data),
        method_names=convert_to_list(methods),
        profile=profile,
    )
    check_selection_not_empty(selection, stores)
    write_report_directory(Path(out).expanduser(), build_report_files(selection))
    return ResultSet(selection)


def check_selection_not_empty(selection: Selection, stores: Sequence[ResultsStore]) -> None:
    """Raise `InputError` if `selection`, from `stores`, has neither a run nor an attempt."""
    if not selection.comparisons and not selection.unfinished_attempts:
        raise InputError(f"There are no such results in {', '.join(str(store.directory) for store in stores)}.")
