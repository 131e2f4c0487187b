"""The options that several commands share."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup, TyperOption

from benchmark.errors import InputError

DATASET_PANEL = "Reading a data set"


class SingleValueGroup(TyperGroup):
    """A group whose commands refuse a second occurrence of an option that takes one value."""

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        """Find the subcommand, and raise `InputError` if `args` repeat one of its single-valued options."""
        name, command, command_arguments = super().resolve_command(ctx, args)
        if command and not isinstance(command, TyperGroup):
            # A resilient parser leaves usage errors to the command's own parsing, which follows.
            parser = command.make_parser(typer.Context(command, parent=ctx, resilient_parsing=True))
            _, _, occurrences = parser.parse_args(list(command_arguments))
            for option, count in Counter(occurrences).items():
                if count > 1 and isinstance(option, TyperOption) and not option.multiple and not option.is_flag:
                    raise InputError(f"{option.opts[0]} takes one value, but is given {count} times. Keep one.")
        return name, command, command_arguments


def build_repeatable_option(flag: str, metavar: str, help: str, panel: str | None = None) -> typer.models.OptionInfo:
    """Build the repeatable option `flag`, whose `metavar` and `help` appear in `panel` of the help page."""
    return typer.Option(flag, metavar=metavar, help=f"{help} May repeat.", show_default=False, rich_help_panel=panel)


def parse_key_value_pairs(arguments: Sequence[str] | None, option: str) -> dict[str, str]:
    """Parse the `NAME=VALUE` `arguments` of the flag `option`. Raise `InputError` for a malformed or repeated one."""
    values_by_name: dict[str, str] = {}
    for argument in arguments or ():
        if "=" not in argument.strip("="):
            raise InputError(f"{option} takes NAME=VALUE, not '{argument}'.")
        name, value = map(str.strip, argument.split("=", 1))
        if name in values_by_name:
            raise InputError(
                f"{option} takes one value for {name}, but is given '{values_by_name[name]}' and '{value}'. Keep one."
            )
        values_by_name[name] = value
    return values_by_name


ResultsOption = Annotated[Path, typer.Option(metavar="DIR", help="The results directory.")]
DataArgument = Annotated[str, typer.Argument(metavar="NAME|PATH", help="A fetched data set, a directory or a table.")]
OptionalDataArgument = Annotated[
    str | None,
    typer.Argument(
        metavar="[NAME|PATH]",
        help="A fetched data set, a directory or a table. Optional with --train and --test.",
        show_default=False,
    ),
]
TrainOption = Annotated[
    list[str] | None,
    build_repeatable_option(
        "--train", "PATH", "The training clips: a directory, a table, a list of files or a data set.", DATASET_PANEL
    ),
]
ValidationOption = Annotated[
    list[str] | None, build_repeatable_option("--validation", "PATH", "The validation clips.", DATASET_PANEL)
]
TestOption = Annotated[list[str] | None, build_repeatable_option("--test", "PATH", "The test clips.", DATASET_PANEL)]
AudioDirectoryOption = Annotated[
    Path | None,
    typer.Option(
        "--audio-directory",
        metavar="DIR",
        help="Where a table's audio is, if not under the table's directory.",
        rich_help_panel=DATASET_PANEL,
    ),
]
LabelSeparatorOption = Annotated[
    str | None,
    typer.Option(
        "--label-separator",
        metavar="SEP",
        help="The text between several labels in one cell.",
        rich_help_panel=DATASET_PANEL,
    ),
]
GroupOption = Annotated[
    list[str] | None,
    build_repeatable_option(
        "--group", "COLUMN", "A column, such as site or uploader, whose values a split must not divide.", DATASET_PANEL
    ),
]
ColumnsOption = Annotated[
    list[str] | None,
    build_repeatable_option(
        "--column",
        "ROLE=NAME",
        "The header of path, label, fold, split, source, start, end, segment_start, segment_end, segment_duration, "
        "clip, prediction or seed.",
        DATASET_PANEL,
    ),
]
SourceOption = Annotated[
    str | None,
    typer.Option(
        metavar="folder|clip|auto|REGEX",
        help="A clip's recording: its directory, itself, inferred from the audio, or the match of REGEX in its name.",
        rich_help_panel=DATASET_PANEL,
    ),
]
SkipBadOption = Annotated[
    bool, typer.Option("--skip-bad", help="Exclude unreadable audio.", rich_help_panel=DATASET_PANEL)
]
