"""Builds the stored records of data sets and splits."""

from benchmark.data.dataset import Dataset
from benchmark.data.releases import find_release_differences
from benchmark.splits import Split
from benchmark.storage.records import DataRecord, SplitRecord


def build_data_record(dataset: Dataset) -> DataRecord:
    """Build the record of `dataset`, comparing it with its official release if it has one."""
    recording_count = int(dataset.recordings.max()) + 1 if dataset.has_column("recording") else None
    return DataRecord(
        name=dataset.name,
        metadata_digest=dataset.metadata_digest,
        audio_digest=dataset.audio_digest,
        classes=tuple(dataset.classes),
        clips=len(dataset.clips),
        recordings=recording_count,
        release=dataset.manifest.title if dataset.manifest else None,
        differences=tuple(find_release_differences(dataset)),
        synthetic=dataset.synthetic,
        skipped=len(dataset.skipped_clip_names),
        recording_origin=dataset.recording_origin if dataset.has_column("recording") else None,
    )


def build_split_record(split: Split) -> SplitRecord:
    """Build the record of `split`."""
    fold_names = tuple(fold.name for fold in split.folds)
    return SplitRecord(kind=split.kind, name=split.name, digest=split.digest, folds=fold_names)
