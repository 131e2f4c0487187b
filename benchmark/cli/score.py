"""The `bench score` command."""

from pathlib import Path
from typing import Annotated

import typer

from benchmark import api
from benchmark.cli.options import (
    AudioDirectoryOption,
    ColumnsOption,
    GroupOption,
    LabelSeparatorOption,
    ResultsOption,
    SkipBadOption,
    SourceOption,
    TestOption,
    TrainOption,
    ValidationOption,
    parse_key_value_pairs,
)
from benchmark.cli.output import print_results
from benchmark.commands import DEFAULT_RESULTS_DIRECTORY


def score_command(
    predictions: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE...",
            help="Columns: clip, and prediction or one probability per class. Optional: fold, seed, label.",
        ),
    ],
    name: Annotated[str, typer.Option(metavar="LABEL", help="The method name in the results.")],
    data: Annotated[
        str | None, typer.Option(metavar="NAME|PATH", help="Not needed with UrbanSound8K's or ESC-50's file names.")
    ] = None,
    split: Annotated[str | None, typer.Option(metavar="official|FILE", help="Not needed with a column 'fold'.")] = None,
    seed: Annotated[
        int | None, typer.Option(metavar="N", help="The training seed, if there is no column 'seed'. Default: 0.")
    ] = None,
    results: ResultsOption = Path(DEFAULT_RESULTS_DIRECTORY),
    train: TrainOption = None,
    validation: ValidationOption = None,
    test: TestOption = None,
    audio_directory: AudioDirectoryOption = None,
    label_separator: LabelSeparatorOption = None,
    group: GroupOption = None,
    columns: ColumnsOption = None,
    source: SourceOption = None,
    skip_bad: SkipBadOption = False,
) -> None:
    """Score predictions from any framework, with confidence intervals and a leak audit."""
    result_set = api.score(
        predictions,
        data,
        name=name,
        split=split,
        seed=seed,
        results=results,
        train=train,
        validation=validation,
        test=test,
        audio_directory=audio_directory,
        label_separator=label_separator,
        group=group,
        columns=parse_key_value_pairs(columns, "--column"),
        source=source,
        skip_bad=skip_bad,
    )
    print_results(result_set, results)
