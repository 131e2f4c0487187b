"""The schema and the loader of data_manifests/datasets, which describes each published data set."""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Literal

import msgspec

from benchmark.files import StrPath, get_data_directory


@dataclass(frozen=True)
class Download:
    """An archive's URL, with its size and checksum if those are stable."""

    url: str
    bytes: int | None = None
    md5: str | None = None


@dataclass(frozen=True)
class AudioFormat:
    """The values that these fields of `AudioInfo` have for every clip of a release."""

    rate_hz: int
    channels: int
    samples: int
    encoding: str


@dataclass(frozen=True)
class OfficialFold:
    """What identifies one of the publisher's folds.

    Attributes:
        clips: The clip count.
        audio_digest: The digest of the files' SHA-256 checksums, in the order of their names.
        names_digest: The digest of the sorted file stems. None if each file name states its fold.
    """

    clips: int
    audio_digest: str
    names_digest: str | None = None


@dataclass(frozen=True)
class Release:
    """What a copy must match to be the official release.

    Attributes:
        clips: The clip count.
        metadata_digest: The result of `compute_release_digest`.
        folds: The official folds by name.
        audio_format: The format of the audio, if all clips have the same.
    """

    clips: int
    metadata_digest: str
    folds: dict[str, OfficialFold]
    audio_format: AudioFormat | None = None


@dataclass(frozen=True)
class Credits:
    """A release's credits file, and a regular expression with the groups `recording` and `uploader` for its entries."""

    file_name: str
    pattern: str


@dataclass(frozen=True)
class Slicing:
    """The hop between consecutive slices of a recording: in the audio, and as printed in the publisher's table."""

    hop_seconds: float
    printed_hop_seconds: float


@dataclass(frozen=True)
class Manifest:
    """The description of a published data set.

    Attributes:
        name: The identifier that commands take.
        title: The publisher's name for it.
        credit: The attribution that its license requires.
        licence: The name of that license.
        reference: Its key in references.bib.
        clip_seconds: The maximum duration of a clip.
        scaling: The amplitude scaling of its waveforms, which methods receive as `Task.scaling`.
        classes: The class names, by the class number in the file names.
        columns: The headers of the publisher's table, by role.
        name_pattern: A regular expression for a file's stem. It has the groups `recording` and `class`, and may have
            `fold`, `occurrence` and `slice`.
        credits: The file that names each recording's uploader.
        download: The publisher's archive.
        release: The properties of an unmodified copy.
        slicing: How clips were cut from their recordings, if they overlap.
    """

    name: str
    title: str
    credit: str
    licence: str
    reference: str
    clip_seconds: float
    scaling: Literal["full-scale", "min-max"]
    classes: dict[int, str]
    columns: dict[str, str]
    name_pattern: str
    credits: Credits
    download: Download
    release: Release
    slicing: Slicing | None = None

    @property
    def directory(self) -> Path:
        """The directory in which `bench data fetch` stores the data set."""
        return get_data_directory() / self.name


@cache
def load_manifests() -> dict[str, Manifest]:
    """Return the manifests by name, in ascending clip count, so that ESC-10 is matched before its superset ESC-50."""
    paths = (files("data_manifests") / "datasets").iterdir()
    manifests = [msgspec.toml.decode(path.read_bytes(), type=Manifest) for path in paths]
    manifests.sort(key=lambda manifest: manifest.release.clips)
    return {manifest.name: manifest for manifest in manifests}


def find_manifest_by_name(data: StrPath) -> Manifest | None:
    """Return the manifest that `data` names, if any. Only a string can be a name; a path object is always a path."""
    return load_manifests().get(data) if isinstance(data, str) else None
