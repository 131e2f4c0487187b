"""Reads one table or one directory into a `ClipCollection`."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from benchmark.data.collection import ClipCollection, concatenate_collections
from benchmark.data.dataset import SUBSETS, TEST, TRAIN, VALIDATION
from benchmark.data.directories import read_class_directories
from benchmark.data.discovery import METADATA_DIRECTORY_NAMES, AudioLocator, format_path, get_table_root
from benchmark.data.known_names import add_published_metadata
from benchmark.data.layout import DirectoryLayout, has_labels, scan_directory
from benchmark.data.options import DatasetOptions
from benchmark.data.releases import find_manifest_by_header
from benchmark.data.subset_names import find_subset_word, is_plain_subset_name
from benchmark.data.subsets import combine_subsets, select_subsets
from benchmark.data.summary import format_paths
from benchmark.data.table import InputTable, MissingColumnError, get_table_suffix, open_table
from benchmark.data.table_clips import build_locator, read_table_clips
from benchmark.data.table_formats import KALDI_TABLE_NAME
from benchmark.errors import InputError
from benchmark.text import format_count


def read_table(table: InputTable, options: DatasetOptions, *, subset: str | None = None) -> ClipCollection:
    """Read a table that the user named, which is the whole data set or the whole `subset`."""
    locator = build_locator(table, options, subset=subset)
    collection = _read_rows(table, options, subset=subset, locator=locator)
    if table.is_in_memory:
        return collection
    if find_manifest_by_header(table):
        collection = replace(collection, name=get_table_root(table.path).name)
    elif table.path.name == KALDI_TABLE_NAME:
        collection = replace(collection, name=table.path.parent.name)
    siblings = [
        path for path in table.path.parent.glob("[!.]*") if get_table_suffix(path) == get_table_suffix(table.path)
    ]
    collection = replace(collection, unread_tables=tuple(siblings))
    if locator.search_directory and collection.clips["path"].iloc[0].is_relative_to(locator.search_directory):
        collection = replace(collection, audio_files=tuple(locator.audio_files))
    return collection


def read_directory(directory: Path, options: DatasetOptions) -> ClipCollection:
    """Read the tables in `directory` or, without any, its class directories.

    Raises:
        InputError: If the directory has no clips, or what would be left out could hold the test subset or the split.
    """
    layout = scan_directory(directory, options)
    has_subset_labels = any(has_labels(table, options) for table in layout.subset_tables)
    if not layout.main_tables and layout.subset_tables and (has_subset_labels or not layout.audio_files):
        collection = _read_subset_tables(layout, options)
        if not options.subset_sources and not _has_test_clips(collection):
            collection = _add_subset_directories(collection, layout, options)
    else:
        main_tables = layout.main_tables or _find_publisher_tables(directory, options)
        if main_tables:
            collections = [_read_layout_table(table, layout, options) for table in main_tables]
            collection = concatenate_collections(collections, name=directory.name, path=directory)
        else:
            collection = _read_audio_files(layout, options)
        if layout.subset_tables and not options.subset_sources and not _has_test_clips(collection):
            selectors = layout.assign_subsets()
            if all(subset == TRAIN for subset, _ in selectors):
                raise layout.build_split_error()
            collection = select_subsets(replace(collection, audio_files=tuple(layout.audio_files)), selectors, options)
            return replace(collection, unread_tables=tuple(layout.table_paths))
    collection = replace(collection, audio_files=tuple(layout.audio_files), unread_tables=tuple(layout.table_paths))
    if collection.table_paths and not options.subset_sources and not _has_test_clips(collection):
        _check_unlisted_files(collection)
    return collection


def _read_layout_table(
    table: InputTable, layout: DirectoryLayout, options: DatasetOptions, subset: str | None = None
) -> ClipCollection:
    locator = build_locator(table, options, subset=subset, search_directory=layout.directory)
    if not options.audio_directory:
        locator.audio_files = layout.audio_files
    return _read_rows(table, options, subset=subset, locator=locator)


def _read_rows(
    table: InputTable, options: DatasetOptions, *, subset: str | None, locator: AudioLocator
) -> ClipCollection:
    """Read `table`. If it is a bare list of files, their class directories supply the labels."""
    collection = read_table_clips(table, locator, options, is_subset=subset is not None)
    clips = collection.clips
    if len(table.headers) > 1 or "label" in clips:
        return collection
    # A list may be drawn from any directories, in which case it has no labels.
    with suppress(InputError):
        directory_clips = read_class_directories(clips["path"].tolist(), options)
        if "label" in directory_clips:
            collection = replace(collection, clips=clips.assign(label=directory_clips["label"].to_numpy()))
            return collection.add_note("The labels are the names of the directories in the paths.")
    return collection


def _read_subset_tables(layout: DirectoryLayout, options: DatasetOptions) -> ClipCollection:
    """Read a data set that has no table but those of its subsets. A single subset is no split."""
    directory = layout.directory
    if len(layout.subset_tables) == 1:
        return replace(
            _read_layout_table(layout.subset_tables[0], layout, options), name=directory.name, path=directory
        )
    parts = [(subset, _read_layout_table(table, layout, options, subset)) for subset, table in layout.assign_subsets()]
    if len({subset for subset, _ in parts}) == 1:
        return concatenate_collections([part for _, part in parts], name=directory.name, path=directory)
    return combine_subsets(parts, options, name=directory.name, path=directory)


def _add_subset_directories(
    collection: ClipCollection, layout: DirectoryLayout, options: DatasetOptions
) -> ClipCollection:
    """Add the test and validation directories that have no table, such as `test/` beside `train.csv` and `train/`.

    Returns:
        The joined subsets, or `collection` unless it has a training table and one directory is the test subset.
    """
    directory = layout.directory
    listed_files = set(collection.clips["path"])
    files_by_directory = defaultdict(list)
    for path in layout.audio_files:
        components = path.relative_to(directory).parts[:-1]
        if name := next(filter(is_plain_subset_name, components), None):
            files_by_directory[Path(*components[: components.index(name) + 1])].append(path)
    unlisted_directories = [
        (subset, relative_path)
        for relative_path, files in files_by_directory.items()
        if (subset := find_subset_word(relative_path.name)) in (VALIDATION, TEST) and listed_files.isdisjoint(files)
    ]
    if [subset for subset, _ in unlisted_directories].count(TEST) != 1:
        return collection
    subset_tables = layout.assign_subsets()
    if all(subset != TRAIN for subset, _ in subset_tables):
        return collection
    parts = [(subset, _read_layout_table(table, layout, options, subset)) for subset, table in subset_tables]
    for subset, relative_path in unlisted_directories:
        files = files_by_directory[relative_path]
        subset_layout = replace(layout, directory=directory / relative_path, audio_files=files, table_paths=[])
        note = f"No table lists the audio in {relative_path}/, so it is read as the {subset} subset."
        parts.append((subset, _read_audio_files(subset_layout, options).add_note(note)))
    return combine_subsets(parts, options, name=directory.name, path=directory)


def _find_publisher_tables(directory: Path, options: DatasetOptions) -> list[InputTable]:
    """Find the publisher's table of UrbanSound8K or ESC-50, if `directory` is the `audio` directory beside it."""
    if directory.name != "audio":
        return []
    for path in (path for name in METADATA_DIRECTORY_NAMES for path in directory.parent.glob(f"{name}/[!.]*.csv")):
        with suppress(MissingColumnError):
            table = open_table(path, options.get_headers("path"))
            if find_manifest_by_header(table):
                return [table]
    return []


def _read_audio_files(layout: DirectoryLayout, options: DatasetOptions) -> ClipCollection:
    """Read a data set without a table. Directories that are named like `_background_noise_` are not classes."""
    directory = layout.directory
    table_hint = ""
    if layout.table_paths:
        table_hint = f" If the clips are listed in {format_paths(layout.table_paths)}, pass --column path=NAME."
    if not layout.audio_files:
        raise InputError(f"{directory} contains neither audio files nor a table of clips.{table_hint}")
    depth = len(directory.parts)
    paths = [
        path
        for path in layout.audio_files
        if not any(name.startswith("_") and name.endswith("_") for name in path.parts[depth:-1])
    ]
    clips = read_class_directories(paths or layout.audio_files, options)
    clips["name"] = clips["path"].map(lambda path: format_path(Path(path.name)))
    subject = f"Some clips of {directory}" if "label" in clips else f"The clips of {directory}"
    error = (
        f"{subject} have no labels. Put them in one directory per class, or add a table with the columns path and "
        f"label.{table_hint}"
    )
    collection = ClipCollection(name=directory.name, path=directory, clips=clips, missing_label_error=error)
    return add_published_metadata(collection)


def _has_test_clips(collection: ClipCollection) -> bool:
    """Return whether `collection` has folds or a test subset."""
    if "fold" not in collection.clips:
        return False
    fold_names = set(collection.clips["fold"])
    return TEST in fold_names or fold_names.isdisjoint(SUBSETS)


def _check_unlisted_files(collection: ClipCollection) -> None:
    """Raise `InputError` if audio that no table lists is named after a subset, or has a directory to itself."""
    listed_directories = {path.parent for path in collection.clips["path"]}
    depth = len(collection.path.parts)
    candidates = [
        path
        for path in collection.list_unused_audio_files()
        if path.parent not in listed_directories or not set(map(find_subset_word, path.parts[depth:])) <= {None, TRAIN}
    ]
    if candidates and any(path.is_file() for path in collection.clips["path"]):
        raise InputError(
            f"{collection.path} has {format_count(len(candidates), 'audio file')} that "
            f"{format_paths(collection.table_paths)} does not list, and that may be the test subset: "
            f"{format_paths(candidates, 3)}. Name the subsets with --train and --test or, to use the listed clips "
            "alone, give the table's path."
        )
