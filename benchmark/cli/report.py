"""The command `bench report`."""

from pathlib import Path
from typing import Annotated

import typer

from benchmark import api
from benchmark.cli.options import build_repeatable_option
from benchmark.commands import DEFAULT_RESULTS_DIRECTORY
from benchmark.text import escape_control_characters
lazy from benchmark.report.headline import build_headline


def report_command(
    out: Annotated[Path, typer.Option(metavar="DIR", help="The output directory for the page, tables and figures.")],
    results: Annotated[
        list[Path] | None, build_repeatable_option("--results", "DIR", "A results directory. Default: results.")
    ] = None,
    data: Annotated[list[str] | None, build_repeatable_option("--data", "NAME", "Only this data set.")] = None,
    methods: Annotated[list[str] | None, build_repeatable_option("--method", "NAME", "Only this method.")] = None,
    profile: Annotated[str | None, typer.Option(metavar="P", help="Only this profile.")] = None,
) -> None:
    """Write the report: one HTML page, and tables and figures for a paper."""
    result_set = api.report(
        out, results or DEFAULT_RESULTS_DIRECTORY, data=data or (), methods=methods or (), profile=profile
    )
    headline = build_headline(result_set.selection)
    lines = [headline.sentence, *headline.details, headline.caveat, f"The report is {out / 'index.html'}"]
    print(escape_control_characters("\n".join(lines)))
