"""Completes clips of UrbanSound8K and ESC with the metadata that their file names encode."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from benchmark.data.collection import ClipCollection
from benchmark.data.labels import check_labels_not_folds
from benchmark.data.manifest import Manifest
from benchmark.data.releases import (
    correct_slice_times,
    find_smallest_manifest,
    infer_metadata_from_names,
    parse_file_names,
    parse_published_names,
)

MIN_PUBLISHED_FRACTION = 0.5
"""With this fraction of published file names, a split is not the user's own `official` one."""
MIN_NAMED_RECORDING_FRACTION = 0.9
"""With fewer published file names, the recordings stay unknown."""


def add_published_metadata(
    collection: ClipCollection, *, publisher: Manifest | None = None, headers: Sequence[str] = ()
) -> ClipCollection:
    """Recognize the clips of a published data set, and add its manifest, labels, recordings and corrected times.

    Args:
        collection: The clips.
        publisher: The manifest whose publisher's headers the table has, if any. Else the file names decide.
        headers: The table's headers.

    Raises:
        InputError: If the labels are the names of folds or subsets.
    """
    clips = collection.clips
    is_labeled = "label" in clips and clips["label"].notna().all()
    if is_labeled:
        has_class_ids = infer_metadata_from_names(clips[["name"]][:1])[1] is not None
        check_labels_not_folds(set(clips["label"]), collection.path, has_class_ids=has_class_ids)
    elif "label" in clips:
        return _recognize_modified_copy(collection)

    has_times = "start" in clips
    manifest: Manifest | None
    if publisher and is_labeled:
        manifest = find_smallest_manifest(publisher, clips["label"])
    else:
        clips, manifest = infer_metadata_from_names(clips)
    if not manifest:
        return _recognize_modified_copy(collection)
    if has_times and _has_printed_times(
        clips, manifest, default=manifest.columns["path"] in headers or publisher is not None
    ):
        clips = correct_slice_times(clips, manifest)
    return replace(collection, clips=clips, manifest=manifest)


def _recognize_modified_copy(collection: ClipCollection) -> ClipCollection:
    """Set `has_published_part` and add recordings, if the clips are published ones that were relabelled or extended."""
    clips = collection.clips
    fields = parse_published_names(clips["name"])
    is_published = fields["recording"].notna()
    if not is_published.any() or is_published.mean() < MIN_PUBLISHED_FRACTION:
        return collection
    collection = replace(collection, has_published_part=True)
    # Unrelated names, such as dates, can have the same format. Their class field does not determine the label.
    has_consistent_labels = "label" not in clips or clips["label"].groupby(fields["class"]).nunique().max() <= 1
    if "recording" in clips or not has_consistent_labels or is_published.mean() < MIN_NAMED_RECORDING_FRACTION:
        return collection
    recordings = fields["recording"].fillna(clips["path"].map(str)).astype(str)
    note = f"{is_published.sum():,} of {len(clips):,} file names have UrbanSound8K's or ESC's format, with a recording."
    if not is_published.all():
        note += " By default, each other file is a recording of its own."
    return replace(collection, clips=clips.assign(recording=recordings)).add_note(note)


def _has_printed_times(clips: pd.DataFrame, manifest: Manifest, *, default: bool) -> bool:
    """Return whether `start` advances by the publisher's wrong hop, or `default` if no two slices can tell."""
    if not manifest.slicing:
        return False
    fields = parse_file_names(clips["name"], manifest)
    occurrences = [fields[field] for field in ("recording", "class", "occurrence")]
    spreads = []
    for hop_seconds in (manifest.slicing.printed_hop_seconds, manifest.slicing.hop_seconds):
        origins = (clips["start"] - hop_seconds * fields["slice"].astype(float)).groupby(occurrences)
        spreads.append((origins.max() - origins.min()).sum())
    return default if spreads[0] == spreads[1] else bool(spreads[0] < spreads[1])
