"""The `bench` command lines that we store with a run or print as a next step, quoted for a POSIX shell."""

import os
import shlex
from collections.abc import Mapping, Sequence

lazy import pandas as pd

from benchmark.files import StrPath, format_public_path
from benchmark.method import OWN

DEFAULT_RESULTS_DIRECTORY = "results"
DATAFRAME_NAME = "DataFrame"

type DataSource = StrPath | pd.DataFrame
"""A data set's name, the path of a directory or a table, or a table in memory."""


def format_data_source(source: DataSource, *, public: bool = True) -> str:
    """Format `source` as a command's argument. With `public`, it names no directory above the working directory."""
    if not isinstance(source, str | os.PathLike):
        return DATAFRAME_NAME
    return format_public_path(source) if public else os.fspath(source)


def format_setting(key: str, value: object) -> str:
    """Format a setting as `--set` takes it. `None` is written `auto`."""
    return f"{key}={'auto' if value is None else value}"


def format_run_command(
    *,
    method: str,
    data: DataSource | None,
    splits: Sequence[DataSource],
    dataset_arguments: Sequence[str],
    profile: str = OWN,
    changed_settings: Mapping[str, object] | None = None,
    seed: int = 0,
    public: bool = True,
) -> str:
    """Format a `bench run` command.

    Args:
        method: The method's name, or `FILE.py:Name`.
        data: The data set's name or path, or None if `dataset_arguments` define the data.
        splits: The names or paths of the splits.
        dataset_arguments: The options that control how `data` is read.
        profile: The profile. `OWN` needs no option.
        changed_settings: The settings that differ from the profile's.
        seed: The training seed.
        public: Whether the command is stored, and so must name no directory above the working directory.
    """
    arguments = ["bench", "run"]
    if data is not None:
        arguments += ["--data", format_data_source(data, public=public)]
    for split in splits:
        arguments += ["--split", format_data_source(split, public=public)]
    arguments += [*dataset_arguments, "--method", format_data_source(method, public=public)]
    if profile != OWN:
        arguments += ["--profile", profile]
    for key, value in (changed_settings or {}).items():
        arguments += ["--set", format_setting(key, value)]
    if seed:
        arguments += ["--seed", str(seed)]
    return shlex.join(arguments)


def format_score_command(
    *,
    predictions: DataSource | list[DataSource],
    name: str,
    data: DataSource | None,
    split: DataSource | None,
    dataset_arguments: Sequence[str],
) -> str:
    """Format the `bench score` command that is stored with scored predictions."""
    tables = predictions if isinstance(predictions, list) else [predictions]
    arguments = ["bench", "score", *map(format_data_source, tables)]
    if data is not None:
        arguments += ["--data", format_data_source(data)]
    if split is not None:
        arguments += ["--split", format_data_source(split)]
    return shlex.join([*arguments, *dataset_arguments, "--name", name])


def format_report_command(results_directory: StrPath) -> str:
    """Format the `bench report` command for the runs in `results_directory`."""
    arguments = ["bench", "report"]
    if str(results_directory) != DEFAULT_RESULTS_DIRECTORY:
        arguments += ["--results", str(results_directory)]
    return shlex.join([*arguments, "--out", "reports/"])
