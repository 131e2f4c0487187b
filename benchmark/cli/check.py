"""The command `bench check`."""

from pathlib import Path
from typing import Annotated

import typer

from benchmark import api
from benchmark.cli.options import ResultsOption, build_repeatable_option
from benchmark.commands import DEFAULT_RESULTS_DIRECTORY
from benchmark.report.renderers.markdown import render_markdown
lazy from benchmark.report.tables.check import build_check_table


def check_command(
    baseline: Annotated[Path, typer.Option(metavar="FILE", help="The file of expected metrics.")],
    results: ResultsOption = Path(DEFAULT_RESULTS_DIRECTORY),
    tolerance: Annotated[
        float | None,
        typer.Option(metavar="POINTS", help="Default: the larger of 1 and three standard deviations between seeds."),
    ] = None,
    update: Annotated[bool, typer.Option("--update", help="Write the baseline from the results.")] = False,
    metrics: Annotated[
        list[str] | None,
        build_repeatable_option(
            "--metric",
            "M",
            "accuracy, macro-f1, balanced-accuracy, or recall for a floor on each class's. "
            "Default: those of the baseline, which by default are the first two.",
        ),
    ] = None,
    allow_gain: Annotated[bool, typer.Option("--allow-gain", help="Fail only on a decrease.")] = False,
) -> None:
    """Exit with 1 if a metric or a gap differs from the baseline, is missing, or comes from outdated software."""
    deltas = api.check(
        baseline, results, tolerance=tolerance, update=update, metrics=metrics or (), allow_gain=allow_gain
    )
    print(render_markdown(build_check_table(deltas)), end="")
    if not all(delta.passed for delta in deltas):
        raise typer.Exit(1)
