"""The command `bench table`."""

from pathlib import Path
from typing import Annotated

import typer

from benchmark import api
from benchmark.cli.options import build_repeatable_option
from benchmark.commands import DEFAULT_RESULTS_DIRECTORY
from benchmark.text import escape_control_characters
lazy from benchmark.report.renderers.terminal import print_table


def table_command(
    out: Annotated[Path, typer.Option(metavar="FILE", help="The file to write: .tex, .md or .csv.")],
    results: Annotated[
        list[Path] | None, build_repeatable_option("--results", "DIR", "A results directory. Default: results.")
    ] = None,
    methods: Annotated[
        list[str] | None, build_repeatable_option("--method", "NAME[=LABEL]", "A row. Default: all.")
    ] = None,
    data: Annotated[list[str] | None, build_repeatable_option("--data", "NAME", "A column. Default: all.")] = None,
    reference: Annotated[
        str | None, typer.Option(metavar="NAME", help="Mark the rows that differ significantly from this one.")
    ] = None,
    published: Annotated[
        list[str] | None,
        build_repeatable_option("--published", "NAME|FILE", "A published row, such as ast, or a table of your own."),
    ] = None,
    split: Annotated[
        str | None, typer.Option(metavar="NAME", help="Default: the most trusted split that most rows have completed.")
    ] = None,
    profile: Annotated[str | None, typer.Option(metavar="P", help="Default: each method's longest training.")] = None,
) -> None:
    """Write a table of methods by data sets that fits one column of a paper."""
    paper_table = api.table(
        out,
        results or DEFAULT_RESULTS_DIRECTORY,
        methods=methods or (),
        data=data or (),
        reference=reference,
        published=published or (),
        split=split,
        profile=profile,
    )
    print_table(paper_table)
    print(escape_control_characters(f"The table is {out}"))
