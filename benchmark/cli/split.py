"""The `bench split` command."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from benchmark import api
from benchmark.api.arguments import build_dataset_options
from benchmark.cli.options import (
    AudioDirectoryOption,
    ColumnsOption,
    GroupOption,
    LabelSeparatorOption,
    OptionalDataArgument,
    SkipBadOption,
    SourceOption,
    TestOption,
    TrainOption,
    ValidationOption,
    parse_key_value_pairs,
)
from benchmark.commands import format_run_command
from benchmark.text import escape_control_characters, format_truncated_list
lazy from benchmark.audit.leak_free_split import JOINS_COLUMN
lazy from benchmark.data.options import SOURCE_AUTO

MAX_PRINTED_FOLD_COUNT = 20


def split_command(
    out: Annotated[Path, typer.Option(metavar="FILE", help="The CSV file to write.")],
    data: OptionalDataArgument = None,
    folds: Annotated[
        int | None, typer.Option(metavar="K", help="The number of folds. Default: as in the predefined split, else 5.")
    ] = None,
    fractions: Annotated[
        str | None, typer.Option(metavar="80,10,10", help="The sizes of train, validation and test, or train and test.")
    ] = None,
    leave_one_out: Annotated[
        str | None, typer.Option(metavar="GROUP", help="Make one fold for each value of this column.")
    ] = None,
    extend: Annotated[
        Path | None, typer.Option(metavar="OLD.csv", help="Keep the folds of this split, and assign the new clips.")
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="The random seed.")] = 42,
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
    """Write stratified folds that divide no recording, no group and no chain of matching clips."""
    options = build_dataset_options(
        parse_key_value_pairs(columns, "--column"),
        source,
        skip_bad,
        train=train,
        validation=validation,
        test=test,
        audio_directory=audio_directory,
        label_separator=label_separator,
        group=group,
    )
    table = api.split(
        data,
        out,
        folds=folds,
        fractions=fractions,
        leave_one_out=leave_one_out,
        extend=extend,
        seed=seed,
        train=train,
        validation=validation,
        test=test,
        audio_directory=audio_directory,
        label_separator=label_separator,
        group=group,
        columns=options.columns,
        source=source,
        skip_bad=skip_bad,
    )
    fold_column = table.columns[1]
    clip_counts = table[fold_column].value_counts().sort_index()
    fold_sizes = format_truncated_list(
        (f"{name}: {clip_count:,}" for name, clip_count in clip_counts.items()), MAX_PRINTED_FOLD_COUNT
    )
    summary = f"Wrote {len(table):,} clips to {out} ({fold_column} {fold_sizes})."
    if table.attrs["has_inferred_recordings"]:
        summary += " The recordings are inferred from the audio."
        options = replace(options, source=SOURCE_AUTO)
    print(escape_control_characters(summary))
    if JOINS_COLUMN in table:
        raise typer.Exit(1)
    if not label_separator:
        dataset_arguments = options.format_cli_arguments(public=False)
        command = format_run_command(
            method="forest", data=data, splits=[out, "random"], dataset_arguments=dataset_arguments, public=False
        )
        print(escape_control_characters(f"To use it: {command}"))
