"""The `bench list` command."""

from collections.abc import Mapping
from pathlib import Path

from benchmark import api
from benchmark.cli.data import list_datasets_command
from benchmark.cli.options import ResultsOption
from benchmark.commands import DEFAULT_RESULTS_DIRECTORY
from benchmark.methods.fusion import AnySpec, get_pretrained_weights
from benchmark.report.renderers.terminal import print_table
from benchmark.report.tables.table import Table


def list_command(results: ResultsOption = Path(DEFAULT_RESULTS_DIRECTORY)) -> None:
    """List the methods, the data sets and the stored runs."""
    catalog = api.load_catalog(results)
    _print_methods(catalog.methods)
    list_datasets_command()
    if catalog.run_counts:
        _print_run_counts(catalog.run_counts, results)


def _print_methods(methods: Mapping[str, AnySpec]) -> None:
    rows = []
    for name, spec in methods.items():
        weight_names = [weights.name for weights in get_pretrained_weights(spec)]
        rows.append([name, spec.notes.summary, ", ".join(weight_names)])
    print_table(Table("methods", "Methods", ["Name", "Description", "Weights"], "lll", rows))
    print("Any Hugging Face audio encoder runs with a linear probe: --method hf:REPOSITORY")


def _print_run_counts(run_counts: Mapping[tuple[str, str, str, str], int], results_directory: Path) -> None:
    header = ["Data", "Profile", "Method", "Split", "Runs"]
    rows = [[*key, str(run_count)] for key, run_count in sorted(run_counts.items())]
    print_table(Table("runs", f"Runs in {results_directory}", header, "llllr", rows))
