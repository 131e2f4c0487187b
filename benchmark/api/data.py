"""The functions behind `bench data`: fetch, verify and list data sets."""

from collections.abc import Mapping
from pathlib import Path

lazy import pandas as pd

from benchmark.api.arguments import OneOrMore, build_dataset_options
from benchmark.commands import DataSource
from benchmark.data.manifest import Manifest, load_manifests
from benchmark.errors import build_unknown_name_error
from benchmark.files import StrPath
from benchmark.storage.records import DataRecord
lazy from benchmark.data.download import fetch_dataset
lazy from benchmark.data.export import export_clips
lazy from benchmark.data.options import SOURCE_AUTO
lazy from benchmark.data.reader import read_dataset
lazy from benchmark.data.validation import validate_audio
lazy from benchmark.matching.groups import attach_inferred_recordings
lazy from benchmark.storage.builders import build_data_record


def fetch(name: str, origin: StrPath | None = None) -> DataRecord:
    """Download a published data set, unless it is already fetched, and verify it.

    Args:
        name: `urbansound8k`, `esc50` or `esc10`.
        origin: A local archive or directory to use instead of a download.

    Returns:
        The result of `verify` for the fetched copy.

    Raises:
        InputError: If `name` is unknown, the download fails, or the content is not that data set.
    """
    manifests = load_manifests()
    if name not in manifests:
        raise build_unknown_name_error("data set", name, manifests)
    fetch_dataset(manifests[name], origin=Path(origin).expanduser() if origin else None)
    return verify(manifests[name].directory)


def load_dataset(
    data: DataSource | None = None,
    *,
    columns: Mapping[str, str] | None = None,
    source: str | None = None,
    train: OneOrMore[DataSource] | None = None,
    validation: OneOrMore[DataSource] | None = None,
    test: OneOrMore[DataSource] | None = None,
    audio_directory: StrPath | None = None,
    label_separator: str | None = None,
    group: OneOrMore[str] | None = None,
) -> pd.DataFrame:
    """Read a data set as every command does, into a DataFrame that the other functions take as `data`.

    Args:
        data: The name of a data set, the path of a directory or a table, or a DataFrame.
        columns: Maps a column role, such as `label`, to its header in the table.
        source: How to derive each clip's recording: `folder`, `clip`, `auto` or a regular expression.
        train: The tables, lists, directories or data sets of the training clips.
        validation: The same for the validation clips.
        test: The same for the test clips.
        audio_directory: Where a table's audio is, if not under the table's directory.
        label_separator: The text between several labels in one cell.
        group: The columns to keep as groups, such as `site` or `uploader`.

    Returns:
        One row per row of the table, in its order, with the columns `path`, `label`, `recording`, `fold`, `start` and
        `end`, which are missing values where unknown. Numbered folds are integers, and multiple labels are tuples.
        Segments add `segment_start` and `segment_end`, and each group adds its column. A DataFrame's paths and index
        are kept. Other paths are absolute, unless they are right relative to the working directory.

    Raises:
        InputError: If the metadata is invalid or ambiguous.
    """
    options = build_dataset_options(
        columns,
        source,
        skip_bad=False,
        train=train,
        validation=validation,
        test=test,
        audio_directory=audio_directory,
        label_separator=label_separator,
        group=group,
    )
    dataset = read_dataset(data, options, require_labels=False)
    if source == SOURCE_AUTO:
        dataset = attach_inferred_recordings(validate_audio(dataset, skip_bad=False))
    return export_clips(dataset, data if isinstance(data, pd.DataFrame) else None)


def verify(
    data: DataSource,
    *,
    columns: Mapping[str, str] | None = None,
    source: str | None = None,
    skip_bad: bool = False,
    audio_directory: StrPath | None = None,
) -> DataRecord:
    """Decode every clip of a data set, and compare the data set with its official release, if it has one.

    Args:
        data: `demo`, the name of a fetched data set, the path of a directory or a table, or a DataFrame.
        columns: Maps a column role, such as `label`, to its header in the table.
        source: How to derive each clip's recording: `folder`, `clip` or a regular expression.
        skip_bad: Whether to skip unreadable audio files instead of raising an error.
        audio_directory: Where a table's audio is, if not under the table's directory.

    Returns:
        The data set's size, digests and `differences` from the release.

    Raises:
        InputError: If the metadata is invalid, or an audio file is unreadable without `skip_bad`.
    """
    dataset = read_dataset(data, build_dataset_options(columns, source, skip_bad, audio_directory=audio_directory))
    return build_data_record(validate_audio(dataset, skip_bad=skip_bad))


def list_datasets() -> dict[str, Manifest]:
    """Return the manifests of the published data sets, by name. A data set is fetched if its `directory` exists."""
    return dict(load_manifests())
