"""The `bench audit` command."""

import json
from pathlib import Path
from typing import Annotated

import typer

from benchmark import api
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
    build_repeatable_option,
    parse_key_value_pairs,
)
from benchmark.report.renderers.terminal import print_table
from benchmark.text import escape_control_characters
lazy from benchmark.audit.result import AuditResult
lazy from benchmark.report.audit_commands import list_next_steps
lazy from benchmark.report.audit_paragraph import format_reviewer_paragraph
lazy from benchmark.report.audit_summary import build_audit_tables, list_audit_notes
lazy from benchmark.report.audit_verdict import format_verdict, list_remedies

EXIT_STATUSES = {"clean": 0, "leak": 1, "inconclusive": 3}


def audit_command(
    data: OptionalDataArgument = None,
    splits: Annotated[
        list[str] | None,
        build_repeatable_option(
            "--split",
            "SPLIT",
            "official, random, grouped, no-overlap, inferred or a file. Default: the predefined split.",
        ),
    ] = None,
    allow: Annotated[float, typer.Option(metavar="PERCENT", help="The percentage of test clips that may leak.")] = 0,
    ignore: Annotated[
        list[str] | None,
        build_repeatable_option("--ignore", "PAIRS.csv", "Reviewed pairs to waive, in the columns clip_a and clip_b."),
    ] = None,
    metadata_only: Annotated[
        bool, typer.Option("--metadata-only", help="Waive the audio checks, and read no audio.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the verdict and the counts as JSON.")] = False,
    pairs_path: Annotated[
        Path | None,
        typer.Option("--pairs", metavar="FILE", help="Write all identical, overlapping and derived pairs as CSV."),
    ] = None,
    leaks_path: Annotated[
        Path | None,
        typer.Option("--leaks", metavar="FILE", help="Write each leaked clip and one matching training clip as CSV."),
    ] = None,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write an HTML page with the leaked clips and their audio.")
    ] = None,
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
    """Find test clips that leak into training. Exit with 0 if clean, 1 on a leak, and 3 if inconclusive."""
    result = api.audit(
        data,
        splits or (),
        allow=allow,
        ignore=ignore,
        metadata_only=metadata_only,
        pairs=pairs_path,
        leaks=leaks_path,
        html=html,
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
    if as_json:
        print(json.dumps(result.summary(), indent=2))
    else:
        _print_audit(result)
    raise typer.Exit(EXIT_STATUSES[result.verdict])


def _print_audit(result: AuditResult) -> None:
    for table in build_audit_tables(result):
        print_table(table)
    paragraphs = [
        list_audit_notes(result),
        [f"Verdict: {result.verdict}. {format_verdict(result)}", *list_remedies(result)],
        *([step.purpose, *(f"  {command}" for command in step.commands)] for step in list_next_steps(result)),
        ["For a review:", format_reviewer_paragraph(result)],
    ]
    print(escape_control_characters("\n\n".join("\n".join(lines) for lines in paragraphs if lines)))
