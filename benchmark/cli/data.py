"""The subcommands of `bench data`: `list`, `fetch` and `verify`."""

from pathlib import Path
from typing import Annotated

import typer

from benchmark import api
from benchmark.cli.options import (
    AudioDirectoryOption,
    ColumnsOption,
    DataArgument,
    SkipBadOption,
    SourceOption,
    parse_key_value_pairs,
)
from benchmark.report.renderers.terminal import print_table
from benchmark.report.tables.table import Table
from benchmark.storage.records import DataRecord
from benchmark.text import escape_control_characters


def list_datasets_command() -> None:
    """List the published data sets, and the directories of the fetched ones."""
    rows = [
        [
            name,
            f"{manifest.release.clips:,}",
            manifest.licence,
            manifest.credit,
            str(manifest.directory) if manifest.directory.is_dir() else "no",
        ]
        for name, manifest in api.list_datasets().items()
    ]
    notes = ["To download one: bench data fetch NAME. To check whether a copy is official: bench data verify NAME."]
    headers = ["Name", "Clips", "Licence", "Credit", "Fetched"]
    print_table(Table("data", "Data sets", headers, "lrlll", rows, notes))


def fetch_command(
    name: Annotated[str, typer.Argument(metavar="NAME", help="urbansound8k, esc50 or esc10.")],
    origin: Annotated[
        Path | None, typer.Option("--from", metavar="ARCHIVE|DIR", help="A local copy to use instead of a download.")
    ] = None,
) -> None:
    """Download and verify a data set."""
    _print_data_record(api.fetch(name, origin))


def verify_command(
    data: DataArgument,
    columns: ColumnsOption = None,
    source: SourceOption = None,
    skip_bad: SkipBadOption = False,
    audio_directory: AudioDirectoryOption = None,
) -> None:
    """Decode every clip, and exit with status 1 if this is a copy that differs from its official release."""
    record = api.verify(
        data,
        columns=parse_key_value_pairs(columns, "--column"),
        source=source,
        skip_bad=skip_bad,
        audio_directory=audio_directory,
    )
    _print_data_record(record)
    raise typer.Exit(1 if record.differences else 0)


def _print_data_record(record: DataRecord) -> None:
    print(escape_control_characters(f"{record.name}: {record.size_summary}; {record.provenance}."))
