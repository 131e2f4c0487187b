"""Reads a data set's metadata into a `Dataset`, from any of the ways in which users give it."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from benchmark.commands import DataSource
from benchmark.data.assembly import build_dataset
from benchmark.data.collection import ClipCollection
from benchmark.data.dataset import Dataset
from benchmark.data.demo import DEMO_NAME, ensure_demo_dataset
from benchmark.data.discovery import get_absolute_path
from benchmark.data.layout import has_labels, scan_directory
from benchmark.data.listings import read_listings
from benchmark.data.location import find_manifest_by_directory, resolve_dataset_path
from benchmark.data.manifest import Manifest
from benchmark.data.options import DatasetOptions
from benchmark.data.sources import read_directory, read_table
from benchmark.data.subsets import combine_subsets, select_subsets
from benchmark.data.summary import log_summary
from benchmark.data.table import InputTable, open_table
from benchmark.errors import InputError

LISTING_ROLES = ("clip", "fold", "split", "prediction", "seed")
"""The column roles that a split file or a prediction file can use, whatever the data is."""


def read_dataset(
    data: DataSource | None, options: DatasetOptions, *, require_labels: bool = True, has_listings: bool = False
) -> Dataset:
    """Read the metadata of a data set, and log a summary of it. No audio is decoded.

    Args:
        data: `demo`, the name of a fetched data set, the path of a directory or a table, or a DataFrame. The subsets
            of `options` select its clips. If it is None, they define the data.
        options: How to read the data.
        require_labels: Whether every clip must have a label.
        has_listings: Whether the caller reads other tables, to which `options.columns` may refer.

    Returns:
        The data set, without the columns that `validate_audio` adds.

    Raises:
        InputError: If `data` does not exist, its metadata is invalid or ambiguous, or an option does not apply to it.
    """
    if options.audio_directory and not options.audio_directory.is_dir():
        raise InputError(f"--audio-directory {options.audio_directory} is not a directory.")
    if data is None:
        collection = _read_subsets(options)
    elif options.subset_sources:
        collection = _read_selection(data, options)
    else:
        collection = _read_source(data, options)
        if _is_split_listing(collection, options):
            dataset = read_listings([collection.path], options)
            log_summary(dataset)
            return dataset
    if "spelling" not in collection.clips and not has_listings:
        _check_no_table_options(collection, options)
    dataset = replace(build_dataset(collection, options, require_labels=require_labels), synthetic=_is_demo(data))
    log_summary(dataset, collection)
    return dataset


def read_demo(options: DatasetOptions) -> Dataset:
    """Read the synthetic demo data set with `options`, even if a file is named `demo`."""
    collection = _read_demo(options)
    dataset = replace(build_dataset(collection, options, require_labels=True), synthetic=True)
    log_summary(dataset, collection)
    return dataset


def read_path(path: Path, options: DatasetOptions, *, expected_manifest: Manifest | None = None) -> Dataset:
    """Read the metadata in a directory or a table, without logging a summary.

    Args:
        path: The directory or the table.
        options: How to read it.
        expected_manifest: The data set that `path` must be a copy of. Clips of other classes are excluded.

    Raises:
        InputError: If the metadata is invalid or ambiguous, or does not match `expected_manifest`.
    """
    collection = _read_path(path, options)
    if expected_manifest:
        collection = _restrict_to_manifest(collection, expected_manifest)
    return build_dataset(collection, options, require_labels=True)


def _is_demo(data: DataSource | None) -> bool:
    return isinstance(data, str) and data == DEMO_NAME and not Path(data).exists()


def _read_demo(options: DatasetOptions) -> ClipCollection:
    return replace(_read_path(ensure_demo_dataset(), options), name=DEMO_NAME)


def _read_source(source: DataSource, options: DatasetOptions, subset: str | None = None) -> ClipCollection:
    """Read one value of `--data`, `--train`, `--validation` or `--test`."""
    if isinstance(source, pd.DataFrame):
        return read_table(open_table(source, options.get_listing_headers()), options, subset=subset)
    if _is_demo(source):
        return _read_demo(options)
    path = resolve_dataset_path(source)
    collection = _read_path(path, options, subset)
    manifest = find_manifest_by_directory(path)
    return _restrict_to_manifest(collection, manifest) if manifest else collection


def _read_path(path: Path, options: DatasetOptions, subset: str | None = None) -> ClipCollection:
    path = get_absolute_path(path)
    if path.is_dir():
        return read_directory(path, options)
    return read_table(open_table(path, options.get_listing_headers()), options, subset=subset)


def _read_subsets(options: DatasetOptions) -> ClipCollection:
    """Read the data set that `--train`, `--validation` and `--test` define. It is named after them."""
    if not options.subset_sources:
        raise InputError("Give a data set, or its subsets with --train and --test.")
    parts = [(subset, _read_source(source, options, subset)) for subset, source in options.subset_sources]
    if "label" in options.columns and not any("label" in part.clips for _, part in parts):
        raise InputError(f"--column label={options.columns['label']} was not used: no subset has that column.")
    name = "+".join(dict.fromkeys(part.name for _, part in parts))
    return combine_subsets(parts, options, name=name, path=Path(name))


def _read_selection(data: DataSource, options: DatasetOptions) -> ClipCollection:
    """Read the clips of `data` that `--train`, `--validation` and `--test` select."""
    if options.train and not isinstance(data, pd.DataFrame) and Path(data).expanduser().is_dir():
        layout = scan_directory(get_absolute_path(Path(data).expanduser()), options)
        if not layout.main_tables and any(has_labels(table, options) for table in layout.subset_tables):
            # The subsets' own tables hold the labels, and the directory only tells where the audio is.
            collection = _read_subsets(replace(options, audio_directory=options.audio_directory or layout.directory))
            return replace(collection, name=layout.directory.name, unread_tables=tuple(layout.table_paths))
    selectors = [(subset, _open_selector(source, options)) for subset, source in options.subset_sources]
    return select_subsets(_read_source(data, options), selectors, options)


def _open_selector(source: DataSource, options: DatasetOptions) -> InputTable | Path:
    if not isinstance(source, pd.DataFrame):
        source = get_absolute_path(resolve_dataset_path(source))
        if source.is_dir():
            return source
    return open_table(source, options.get_listing_headers())


def _restrict_to_manifest(collection: ClipCollection, manifest: Manifest) -> ClipCollection:
    """Keep the clips of the classes of `manifest`. Raise `InputError` if `collection` is no copy of that data set."""
    if collection.manifest and collection.manifest.download == manifest.download:
        clips = collection.clips[collection.clips["label"].isin(manifest.classes.values())]
        if not clips.empty:
            return replace(collection, name=manifest.name, clips=clips, manifest=manifest)
    raise InputError(f"{collection.path} is not a copy of {manifest.title}.")


def _is_split_listing(collection: ClipCollection, options: DatasetOptions) -> bool:
    """Return whether `collection` is a split file of a published data set: a table with folds, but without labels."""
    if not collection.manifest or not collection.missing_label_error or collection.table_paths != (collection.path,):
        return False
    table = open_table(collection.path, options.get_listing_headers())
    has_split = table.has_any_column([*options.get_headers("fold"), *options.get_headers("split")])
    return has_split and not table.has_any_column(options.get_headers("start")) and not options.groups


def _check_no_table_options(collection: ClipCollection, options: DatasetOptions) -> None:
    """Raise `InputError` if an option applies only to a table of clips, which `collection` does not come from."""
    arguments = [
        f"--column {role}={header}"
        for role, header in options.columns.items()
        if role not in LISTING_ROLES and not (role == "label" and header.isdecimal())
    ]
    if "path" in options.columns and options.subset_sources:
        arguments.remove(f"--column path={options.columns['path']}")
    if options.audio_directory:
        arguments.append("--audio-directory")
    if arguments:
        raise InputError(
            f"{arguments[0]} was not used, because no table of clips in {collection.path} fits it. Check the header, "
            "give the table's path, or omit the option."
        )
