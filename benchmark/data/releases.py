"""Recognizes copies of UrbanSound8K and ESC, and compares a copy with the official release.

`RESAMPLED` is stored in results and compared with them, so it must not change.
"""

from dataclasses import asdict, replace
from pathlib import PurePosixPath

import pandas as pd

from benchmark.data.dataset import SUBSETS, Dataset
from benchmark.data.manifest import AudioFormat, Manifest, Release, load_manifests
from benchmark.data.table import InputTable, normalize_header
from benchmark.files import compute_digest
from benchmark.text import format_count

RESAMPLED = "audio resampled"
REENCODED = "audio re-encoded"
NOT_VERIFIED = "audio not verified"

# What augmentation scripts and file managers append: `_pitch2`, `-noise`, ` (1)`. `#` would begin a segment.
_NAME_SUFFIX_PATTERN = r"(?:(?:[_ .]|-[A-Za-z])[^#]*)?"


def find_manifest_by_header(table: InputTable) -> Manifest | None:
    """Return the manifest of the largest data set whose publisher's headers `table` has, if any."""
    for manifest in reversed(load_manifests().values()):
        if all(table.has_column(manifest.columns[role]) for role in ("path", "label", "source")):
            return manifest
    return None


def find_smallest_manifest(manifest: Manifest, labels: pd.Series) -> Manifest:
    """Return the smallest data set in the archive of `manifest` that has all `labels`, such as ESC-10 in ESC-50's."""
    for candidate in load_manifests().values():
        if candidate.download == manifest.download and set(labels) <= set(candidate.classes.values()):
            return candidate
    return manifest


def parse_file_names(names: pd.Series, manifest: Manifest) -> pd.DataFrame:
    """Parse `names`, each of which may have a suffix such as `_pitch2`. A name that does not match gives NaN.

    Returns:
        One column per group of `manifest.name_pattern`, and `stem`: the publisher's file name without its extension.
    """
    stems = names.map(lambda name: PurePosixPath(name).stem)
    return stems.str.extract(f"^(?P<stem>{manifest.name_pattern}){_NAME_SUFFIX_PATTERN}$")


def correct_slice_times(clips: pd.DataFrame, manifest: Manifest) -> pd.DataFrame:
    """Return `clips` with `start` and `end` shifted by `manifest.slicing`, to match the audio.

    The hop between slices is 0.5 s in UrbanSound8K's table, but 2 s in its audio.
    """
    if not manifest.slicing or "start" not in clips:
        return clips
    slice_indices = parse_file_names(clips["name"], manifest)["slice"].astype(float).fillna(0)
    shift_seconds = (manifest.slicing.hop_seconds - manifest.slicing.printed_hop_seconds) * slice_indices
    return clips.assign(start=clips["start"] + shift_seconds, end=clips["end"] + shift_seconds)


def infer_metadata_from_names(clips: pd.DataFrame) -> tuple[pd.DataFrame, Manifest | None]:
    """Add the metadata that a published data set encodes in its file names.

    Args:
        clips: The clips, with a `name` column. Existing columns are preserved, except that `label` gets the
            publisher's spelling.

    Returns:
        The extended clips and the manifest, if every name matches one manifest's pattern and no label contradicts
        its name. Otherwise `clips` and None.
    """
    for manifest in load_manifests().values():
        # Testing the first name avoids parsing all the names of an unrelated data set.
        if parse_file_names(clips["name"][:1], manifest).isna().any(axis=None):
            continue
        fields = parse_file_names(clips["name"], manifest)
        class_names = fields["class"].astype(float).map(manifest.classes)
        if class_names.isna().any():
            continue
        if "label" in clips and not _has_matching_labels(clips["label"], class_names, fields["class"]):
            continue
        return _add_inferred_columns(clips, fields, manifest).assign(label=class_names), manifest
    return clips, None


def parse_published_names(names: pd.Series) -> pd.DataFrame:
    """Return the `recording` and `class` in each of `names` that has a published data set's format, and else NaN."""
    fields = pd.DataFrame(index=names.index, columns=["recording", "class"], dtype=object)
    for manifest in {manifest.name_pattern: manifest for manifest in load_manifests().values()}.values():
        fields = fields.fillna(parse_file_names(names, manifest)[fields.columns])
    return fields


def _has_matching_labels(labels: pd.Series, class_names: pd.Series, class_numbers: pd.Series) -> bool:
    """Return whether each of `labels` is its clip's class number or, ignoring case and punctuation, its class name."""
    matches_name = labels.map(normalize_header) == class_names.map(normalize_header)
    return bool(((labels == class_numbers) | matches_name).all())


def _add_inferred_columns(clips: pd.DataFrame, fields: pd.DataFrame, manifest: Manifest) -> pd.DataFrame:
    """Add the recording, fold and times from the parsed file names `fields`, where `clips` lacks them."""
    columns = {"recording": fields["recording"]}
    if "fold" in fields:
        columns["fold"] = fields["fold"]
    if manifest.slicing and "start" not in clips:
        columns["start"] = fields["slice"].astype(float) * manifest.slicing.hop_seconds
        columns["end"] = columns["start"] + manifest.clip_seconds
        columns["timeline"] = fields["recording"] + "-" + fields["class"] + "-" + fields["occurrence"]
    return clips.assign(**{name: values for name, values in columns.items() if name not in clips})


def compute_release_digest(dataset: Dataset) -> str:
    """Return the digest of the names, labels, recordings and folds of `dataset`."""
    folds = dataset.clips["fold"].tolist() if dataset.has_column("fold") else None
    return compute_digest(dataset.metadata_digest, folds)


def has_official_folds(dataset: Dataset, folds: pd.Series | None = None) -> bool:
    """Return whether `folds` is the publisher's partition of the clips of `dataset`, under any fold names.

    ESC's folds are verified by the fold in each file name, and UrbanSound8K's by the digest of each fold's names.

    Args:
        dataset: The data set. It may be a partial copy.
        folds: Each clip's fold. The default is the `fold` column.
    """
    return _identify_folds(dataset, folds) is not None


def attach_official_folds(dataset: Dataset, folds: pd.Series) -> Dataset:
    """Return a copy of `dataset` with the publisher's fold names if `folds` is official, or else `dataset` itself."""
    official_names = _identify_folds(dataset, folds)
    if official_names is None:
        return dataset
    return replace(dataset, clips=dataset.clips.assign(fold=folds.map(official_names)))


def _identify_folds(dataset: Dataset, folds: pd.Series | None) -> dict[str, str] | None:
    """Map each fold's name to the publisher's name for it. Return None unless all are distinct official folds."""
    if not dataset.manifest:
        return None
    names = dataset.clips["name"]
    if folds is None:
        if not dataset.has_column("fold"):
            return None
        folds = dataset.clips["fold"]
    if dataset.skipped_clip_folds and folds.tolist() == dataset.clips["fold"].tolist():
        names = pd.Series([*names, *dataset.skipped_clip_names])
        folds = pd.Series([*folds, *dataset.skipped_clip_folds])
    if folds.isna().any() or folds.isin(SUBSETS).any():
        return None
    official_names = {
        fold: _identify_fold(fold_clip_names, dataset.manifest) for fold, fold_clip_names in names.groupby(folds.array)
    }
    verified_names = {fold: name for fold, name in official_names.items() if name}
    return verified_names if len(set(verified_names.values())) == len(official_names) else None


def _identify_fold(names: pd.Series, manifest: Manifest) -> str | None:
    """Return the name of the official fold that consists of the clips `names`, if there is one."""
    fields = parse_file_names(names, manifest)
    if fields["stem"].isna().any():
        return None
    if "fold" in fields:
        return fields["fold"].iloc[0] if fields["fold"].nunique() == 1 else None
    names_digest = compute_digest(sorted(set(fields["stem"])))
    return next((name for name, fold in manifest.release.folds.items() if fold.names_digest == names_digest), None)


def find_release_differences(dataset: Dataset) -> list[str]:
    """Describe how `dataset` differs from its official release. The audio is compared only if it has been validated.

    Returns:
        One phrase per difference. The list is also empty if `dataset` is not a copy of a published data set.
    """
    if not dataset.manifest:
        return []
    differences = [_compare_metadata(dataset, dataset.manifest.release)]
    if dataset.has_column("sha256"):
        differences.append(_compare_audio(dataset.clips, dataset.manifest))
    return [difference for difference in differences if difference]


def _compare_metadata(dataset: Dataset, release: Release) -> str | None:
    clip_count = len(dataset.clips)
    if clip_count < release.clips:
        return f"{clip_count:,} of {release.clips:,} clips"
    if clip_count > release.clips:
        return f"{clip_count:,} clips instead of {release.clips:,}"
    if compute_release_digest(dataset) != release.metadata_digest:
        return "names, labels, recordings or folds changed"
    return None


def _compare_audio(clips: pd.DataFrame, manifest: Manifest) -> str | None:
    audio_format = manifest.release.audio_format
    if audio_format and (difference := _compare_audio_format(clips, audio_format)):
        return difference
    return _compare_fold_checksums(clips, manifest)


def _compare_audio_format(clips: pd.DataFrame, audio_format: AudioFormat) -> str | None:
    if (clips["rate_hz"] != audio_format.rate_hz).any():
        return RESAMPLED
    expected = asdict(audio_format)
    mismatch_count = int((clips[list(expected)] != pd.Series(expected)).any(axis=1).sum())
    if mismatch_count == 0:
        return None
    if mismatch_count < len(clips):
        return f"{REENCODED} in {format_count(mismatch_count, 'clip')}"
    return REENCODED


def _compare_fold_checksums(clips: pd.DataFrame, manifest: Manifest) -> str | None:
    """Compare the audio of each complete official fold with its digest. Other clips cannot be verified."""
    folds = parse_file_names(clips["name"], manifest).get("fold", clips.get("fold"))
    if folds is None:
        return NOT_VERIFIED
    changed_fold_names = []
    verified_clip_count = 0
    for _, fold_clips in clips.groupby(folds):
        name = _identify_fold(fold_clips["name"], manifest)
        fold = manifest.release.folds.get(name or "")
        if not fold or fold.clips != len(fold_clips):
            continue
        if compute_digest(fold_clips.sort_values("name")["sha256"].tolist()) == fold.audio_digest:
            verified_clip_count += fold.clips
        else:
            changed_fold_names.append(name)
    if not changed_fold_names:
        return None if verified_clip_count == len(clips) else NOT_VERIFIED
    # A release of mixed formats has been converted if the copy has one format.
    if not manifest.release.audio_format and clips["rate_hz"].nunique() == 1:
        return REENCODED
    return f"audio files changed in {len(changed_fold_names)} of {len(manifest.release.folds)} folds"
