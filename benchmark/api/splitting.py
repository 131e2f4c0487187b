"""The Python API of `bench split`, and the groups for scikit-learn's splitters."""

from collections.abc import Mapping, Sequence
from pathlib import Path

lazy import numpy as np
lazy import pandas as pd

from benchmark.api.arguments import OneOrMore, build_dataset_options, convert_to_list
from benchmark.commands import DataSource
from benchmark.errors import InputError
from benchmark.files import StrPath, check_outputs_not_inputs, write_bytes_atomic
lazy from benchmark.audit.leak_free_split import (
    SplitRequest,
    build_leak_free_split,
    find_leak_free_groups,
    has_inferred_groups,
)
lazy from benchmark.data.dataset import SKIPPED_INDEX
lazy from benchmark.data.loading import load_dataset_with_optional_audio
lazy from benchmark.data.table import format_csv
lazy from benchmark.splits import apply_source_auto


def split(
    data: DataSource | None = None,
    out: StrPath | None = None,
    *,
    folds: int | None = None,
    fractions: Sequence[float] | str | None = None,
    leave_one_out: str | None = None,
    extend: DataSource | None = None,
    seed: int = 42,
    train: OneOrMore[DataSource] | None = None,
    validation: OneOrMore[DataSource] | None = None,
    test: OneOrMore[DataSource] | None = None,
    audio_directory: StrPath | None = None,
    label_separator: str | None = None,
    group: OneOrMore[str] | None = None,
    columns: Mapping[str, str] | None = None,
    source: str | None = None,
    skip_bad: bool = False,
) -> pd.DataFrame:
    """Build a stratified split that divides no recording, no `group` and no chain of matching clips.

    If neither recordings nor a `group` are given, the recordings are inferred from the audio. `folds`, `fractions`,
    `leave_one_out` and `extend` exclude each other.

    Args:
        data: The data set's name, path or DataFrame. Optional with `train` and `test`.
        out: The path of a CSV file to which the split is written.
        folds: The number of folds. The default is the structure of the predefined split, or 5 folds if there is none.
        fractions: The sizes of the train and test subsets, or of train, validation and test: `(80, 10, 10)`.
        leave_one_out: A column, such as `site`, that gets one fold per value.
        extend: An earlier split, as a file or a DataFrame. Its clips keep their folds.
        seed: The random seed.
        train: The directories, tables or lists of the training clips.
        validation: The same for the validation clips.
        test: The same for the test clips.
        audio_directory: Where a table's audio is, if not under the table's directory.
        label_separator: The text between the labels in a cell of multi-label data.
        group: The columns, such as `site`, whose values the split must not divide.
        columns: The table's column name for each role, as for `--column`.
        source: How each clip's recording is identified: `folder`, `clip`, `auto` or a regular expression.
        skip_bad: Whether to omit clips that cannot be read instead of raising an error.

    Returns:
        One row per row of `data`, in its order and with its index, with the columns `clip` and either `fold` or, for
        subsets, `split`. `leave_one_out` adds `left_out`. `extend` adds `joins` if a new clip joins several folds.
        `attrs["has_inferred_recordings"]` tells whether the recordings were inferred.

    Raises:
        InputError: An argument or the data is invalid, or `out` is also an input.
    """
    request = SplitRequest(
        fold_count=folds,
        fractions=_parse_fractions(fractions) if isinstance(fractions, str) else fractions,
        leave_one_out=leave_one_out,
        extend=extend,
        seed=seed,
    )
    options = build_dataset_options(
        columns,
        source,
        skip_bad,
        train=train,
        validation=validation,
        test=test,
        audio_directory=audio_directory,
        label_separator=label_separator,
        group=[*convert_to_list(group), *convert_to_list(leave_one_out)],
    )
    output_path = Path(out).expanduser() if out else None
    extended_path = None if extend is None or isinstance(extend, pd.DataFrame) else Path(extend).expanduser()
    listings = [] if extend is None or data is None else [extend]
    dataset = load_dataset_with_optional_audio(data, listings, options)
    input_paths = [dataset.table_path, *dataset.table_paths, extended_path, *dataset.clips["path"]]
    check_outputs_not_inputs([output_path], input_paths)

    dataset = apply_source_auto(dataset, options)
    table = build_leak_free_split(dataset, request, options)
    table.attrs["has_inferred_recordings"] = has_inferred_groups(dataset)
    if output_path:
        write_bytes_atomic(output_path, format_csv(table).encode())
    if isinstance(data, pd.DataFrame):
        return table.set_axis(data.index[table.index])
    return table


def find_groups(
    data: DataSource,
    *,
    audio_directory: StrPath | None = None,
    label_separator: str | None = None,
    group: OneOrMore[str] | None = None,
    columns: Mapping[str, str] | None = None,
    source: str | None = None,
    skip_bad: bool = False,
) -> np.ndarray:
    """Find the groups that `split` keeps in one fold, for `groups=` in scikit-learn's splitters.

    Args:
        data: The data set's name, path or DataFrame. It needs no labels.
        audio_directory: Where a table's audio is, if not under the table's directory.
        label_separator: The text between the labels in a cell of multi-label data.
        group: The columns, such as `site`, whose values must not be divided.
        columns: The table's column name for each role, as for `--column`.
        source: How each clip's recording is identified: `folder`, `clip`, `auto` or a regular expression.
        skip_bad: Whether a clip that cannot be read gets a group of its own instead of raising an error.

    Returns:
        One integer per row of `data`, in its order. For a directory or a name, that is the order of `load_dataset`.

    Raises:
        InputError: An argument or the data is invalid.
    """
    options = build_dataset_options(
        columns, source, skip_bad, audio_directory=audio_directory, label_separator=label_separator, group=group
    )
    dataset = apply_source_auto(load_dataset_with_optional_audio(data, [], options, require_labels=False), options)
    groups = find_leak_free_groups(dataset)
    clip_indices = dataset.input_indices
    is_skipped = clip_indices == SKIPPED_INDEX
    return np.where(is_skipped, groups.max() + is_skipped.cumsum(), groups[clip_indices])


def _parse_fractions(text: str) -> list[float]:
    try:
        return [float(fraction) for fraction in text.split(",")]
    except ValueError:
        raise InputError(f"--fractions takes numbers separated by commas, such as 80,10,10, not '{text}'.") from None
