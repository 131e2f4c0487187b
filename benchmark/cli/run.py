"""The `bench run` command."""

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
    build_repeatable_option,
    parse_key_value_pairs,
)
from benchmark.cli.output import print_results
from benchmark.commands import DEFAULT_RESULTS_DIRECTORY
from benchmark.errors import InputError
from benchmark.report.renderers.terminal import print_table
from benchmark.report.tables.table import Table
from benchmark.text import escape_control_characters, format_duration


def run_command(
    all_methods: Annotated[bool, typer.Option("--all", help="Every method that can run here.")] = False,
    methods: Annotated[
        list[str] | None,
        build_repeatable_option(
            "--method", "NAME", "A method from bench list, hf:REPOSITORY, or yours as file.py:Name or module:Name."
        ),
    ] = None,
    data: Annotated[
        list[str] | None,
        build_repeatable_option("--data", "NAME|PATH", "Default: every fetched data set, else a synthetic demo."),
    ] = None,
    splits: Annotated[
        list[str] | None,
        build_repeatable_option(
            "--split",
            "SPLIT",
            "official, random, grouped, inferred, no-overlap or a file. Default: the reference split, and random.",
        ),
    ] = None,
    folds: Annotated[list[str] | None, build_repeatable_option("--fold", "K", "Only this fold.")] = None,
    seeds: Annotated[list[int] | None, build_repeatable_option("--seed", "N", "The training seed. Default: 0.")] = None,
    profile: Annotated[
        str | None, typer.Option(metavar="smoke|quick|paper", help="Default: quick, and smoke for the demo.")
    ] = None,
    settings: Annotated[
        list[str] | None, build_repeatable_option("--set", "[METHOD.]KEY=VALUE", "Override a setting.")
    ] = None,
    weights: Annotated[
        list[str] | None, build_repeatable_option("--weights", "NAME=FILE", "A local file of pretrained weights.")
    ] = None,
    results: ResultsOption = Path(DEFAULT_RESULTS_DIRECTORY),
    devices: Annotated[
        list[str] | None,
        build_repeatable_option("--device", "D", "cpu, cuda or cuda:N. Default: CUDA if available."),
    ] = None,
    slurm: Annotated[bool, typer.Option("--slurm", help="Submit the unfinished runs to Slurm, and return.")] = False,
    slurm_options: Annotated[
        list[str] | None,
        build_repeatable_option(
            "--slurm-set", "KEY=VALUE", "An option of sbatch, such as partition, gpus, time or mem."
        ),
    ] = None,
    keep_weights: Annotated[
        bool, typer.Option("--keep-weights", help="Save the trained networks for bench predict.")
    ] = False,
    no_curve: Annotated[bool, typer.Option("--no-curve", help="Evaluate the test clips only after training.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the plan and its time, and train nothing.")] = False,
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
    """Train and test methods under reference and leaky splits. Repeat the command to resume."""
    if all_methods == bool(methods):
        raise InputError("Give either --all or --method NAME. For the names, run: bench list")
    if slurm_options and not slurm:
        raise InputError("--slurm-set needs --slurm.")
    result = api.run(
        methods or (),
        data or (),
        splits=splits or (),
        folds=folds or (),
        seeds=seeds or (),
        profile=profile,
        settings=parse_key_value_pairs(settings, "--set"),
        weights=parse_key_value_pairs(weights, "--weights"),
        results=results,
        devices=devices or (),
        slurm=parse_key_value_pairs(slurm_options, "--slurm-set") if slurm else None,
        keep_weights=keep_weights,
        curve=not no_curve,
        dry_run=dry_run,
        columns=parse_key_value_pairs(columns, "--column"),
        source=source,
        skip_bad=skip_bad,
        train=train,
        validation=validation,
        test=test,
        audio_directory=audio_directory,
        label_separator=label_separator,
        group=group,
    )
    if dry_run:
        _print_plan(result)
        return
    print_results(result, results, result.failed)
    if slurm and result.plan["to_do"].any():
        print("Follow the jobs with squeue. The same command submits only what is neither done nor queued.")
    for label, path in result.weights.items():
        print(escape_control_characters(f"Weights of {label}: {path}"))
    if result.failed:
        raise typer.Exit(1)


def _print_plan(result: api.RunResult) -> None:
    rows = [
        [*names, f"{pending_count} of {run_count}", format_duration(seconds) if pending_count else ""]
        for *names, run_count, pending_count, seconds in result.plan.itertuples(index=False)
    ]
    total_duration = format_duration(result.plan["seconds"].sum())
    caption = f"The plan: about {total_duration} on this machine's CPU. Nothing was trained."
    headers = ["Data", "Profile", "Method", "Split", "Runs to do", "Time"]
    print_table(Table("plan", caption, headers, "llllrr", rows))
