"""Converts the arguments that several API functions share."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from benchmark.commands import DataSource
from benchmark.errors import InputError
from benchmark.files import StrPath
from benchmark.storage.store import ResultsStore
lazy from benchmark.data.options import DatasetOptions

type OneOrMore[Item] = Item | Iterable[Item]


def open_store(directory: StrPath) -> ResultsStore:
    """Return the store in `directory`, which need not exist yet. Raise `InputError` if it is a file."""
    path = Path(directory).expanduser().absolute()
    if path.is_file():
        raise InputError(f"{directory} is a file. --results must be a directory.")
    return ResultsStore(path)


def build_dataset_options(
    columns: Mapping[str, str] | None,
    source: str | None,
    skip_bad: bool,
    *,
    train: OneOrMore[DataSource] | None = None,
    validation: OneOrMore[DataSource] | None = None,
    test: OneOrMore[DataSource] | None = None,
    audio_directory: StrPath | None = None,
    label_separator: str | None = None,
    group: OneOrMore[str] | None = None,
) -> DatasetOptions:
    """Combine the arguments of an API function that control how data is read. `DatasetOptions` documents them."""
    return DatasetOptions(
        columns=columns or {},
        source=source,
        skip_bad=skip_bad,
        train=tuple(convert_to_list(train)),
        validation=tuple(convert_to_list(validation)),
        test=tuple(convert_to_list(test)),
        audio_directory=Path(audio_directory).expanduser() if audio_directory else None,
        label_separator=label_separator,
        groups=tuple(dict.fromkeys(convert_to_list(group))),
    )


def convert_to_list(values: Any) -> list[Any]:
    """Convert the `OneOrMore` argument `values` to a list. A string or a DataFrame is one item, and None is none."""
    if values is None:
        return []
    # Testing for `columns` instead of the type avoids importing pandas.
    if isinstance(values, Iterable) and not isinstance(values, str) and not hasattr(values, "columns"):
        return list(values)
    return [values]
