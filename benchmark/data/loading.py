"""Loads a data set for the commands whose audio is optional: `audit`, `split` and `score`."""

import os
from collections.abc import Sequence
from pathlib import Path

from benchmark.commands import DataSource
from benchmark.data.dataset import Dataset
from benchmark.data.listings import read_listings
from benchmark.data.manifest import Manifest, find_manifest_by_name
from benchmark.data.options import DatasetOptions
from benchmark.data.reader import read_dataset
from benchmark.data.summary import log_summary
from benchmark.data.validation import validate_audio
from benchmark.errors import InputError
from benchmark.log import logger


def load_dataset_with_optional_audio(
    data: DataSource | None,
    listings: Sequence[DataSource],
    options: DatasetOptions,
    *,
    require_labels: bool = True,
    use_audio: bool = True,
) -> Dataset:
    """Read a data set, and validate its audio if at least half of the files exist (or any, with `skip_bad`).

    Args:
        data: The data set, as `read_dataset` takes it.
        listings: Split files or prediction files. Unless `options` has subsets, the clips are read from these if
            `data` is None or names a data set that is not fetched.
        options: How to read the data, and whether to skip unreadable files.
        require_labels: Whether every clip must have a label.
        use_audio: If false, the audio is not validated.

    Returns:
        The data set. It has the columns of `AudioInfo` only if its audio was validated.

    Raises:
        InputError: If the metadata is invalid, or validation fails.
    """
    dataset = _read_metadata(data, listings, options, require_labels=require_labels)
    if not use_audio:
        return dataset
    clip_count = len(dataset.clips)
    existing_file_count = sum(map(os.path.isfile, dataset.clips["path"]))
    has_enough_audio = existing_file_count > 0 and (options.skip_bad or 2 * existing_file_count >= clip_count)
    # A publisher's table next to several copies of its audio belongs to none of them.
    has_several_copies = dataset.manifest and dataset.ambiguous_path_errors
    if has_enough_audio and not has_several_copies:
        return validate_audio(dataset, skip_bad=options.skip_bad)

    if dataset.ambiguous_path_errors:
        reason = dataset.ambiguous_path_errors[0]
    else:
        reason = f"{existing_file_count:,} of {clip_count:,} audio files exist. "
        reason += "If they are elsewhere, pass --audio-directory."
    logger.warning(f"Using the metadata alone. {reason}")
    return dataset


def find_unfetched_manifest(data: DataSource | None) -> Manifest | None:
    """Return the manifest of the published data set that `data` names, if that is not fetched."""
    if not isinstance(data, str) or Path(data).exists():
        return None
    manifest = find_manifest_by_name(data)
    return manifest if manifest and not manifest.directory.exists() else None


def _read_metadata(
    data: DataSource | None, listings: Sequence[DataSource], options: DatasetOptions, *, require_labels: bool
) -> Dataset:
    unfetched_manifest = find_unfetched_manifest(data)
    if (data is not None and not unfetched_manifest) or not (listings or options.subset_sources):
        return read_dataset(data, options, require_labels=require_labels, has_listings=bool(listings))
    if options.subset_sources:
        dataset = read_dataset(None, options, require_labels=require_labels, has_listings=bool(listings))
    else:
        dataset = read_listings(listings, options)
        log_summary(dataset)
    if unfetched_manifest and not (dataset.manifest and dataset.manifest.download == unfetched_manifest.download):
        title = dataset.manifest.title if dataset.manifest else "another data set"
        raise InputError(
            f"{dataset.table_path or dataset.name} names clips of {title}, not of {unfetched_manifest.title}."
        )
    return dataset
