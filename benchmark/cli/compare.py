"""The command `bench compare`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from benchmark import api
from benchmark.cli.options import build_repeatable_option
from benchmark.commands import DEFAULT_RESULTS_DIRECTORY
from benchmark.text import escape_control_characters


def compare_command(
    first: Annotated[str, typer.Argument(metavar="A", help="A method, as the tables name it.")],
    second: Annotated[str, typer.Argument(metavar="B", help="The method whose metric is subtracted.")],
    results: Annotated[
        list[Path] | None, build_repeatable_option("--results", "DIR", "A results directory. Default: results.")
    ] = None,
    data: Annotated[str | None, typer.Option(metavar="NAME", help="The data set, if both have several.")] = None,
    split: Annotated[
        str | None, typer.Option(metavar="NAME", help="Default: the most trusted split that both have completed.")
    ] = None,
    metric: Annotated[str, typer.Option(metavar="M", help="accuracy, macro-f1 or balanced-accuracy.")] = "accuracy",
    profile: Annotated[str | None, typer.Option(metavar="P", help="Only this profile.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON instead of text.")] = False,
) -> None:
    """Test the difference A minus B on the same clips: its size, 95 % interval and p-value."""
    result = api.compare(
        first, second, results or DEFAULT_RESULTS_DIRECTORY, data=data, split=split, metric=metric, profile=profile
    )
    print(json.dumps(result.to_dict(), indent=2) if as_json else escape_control_characters(result.summary()))
