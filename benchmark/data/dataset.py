"""The `Dataset` class, and the canonical names of folds and of the train/validation/test subsets."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from benchmark.data.manifest import Manifest
from benchmark.errors import InputError
from benchmark.files import compute_digest
from benchmark.text import format_truncated_list

TRAIN = "train"
VALIDATION = "validation"
TEST = "test"
SUBSETS = (TRAIN, VALIDATION, TEST)
SUBSET_ALIASES = {
    **dict.fromkeys(("train", "training"), TRAIN),
    **dict.fromkeys(("val", "valid", "validate", "validation"), VALIDATION),
    **dict.fromkeys(("test", "testing", "eval", "evaluation"), TEST),
}
FOLD_NUMBER = re.compile(r"(?:fold[ _-]?)?(\d+)(?:[.,]0*)?", re.IGNORECASE)
SKIPPED_INDEX = -1

type RecordingOrigin = Literal["unknown", "metadata", "declared", "inferred"]


@dataclass(frozen=True, eq=False)
class Dataset:
    """A table of clips, sorted by name, and its provenance.

    The columns of `clips` are:

        name          A string. A segment's is `FILE#t=START,END`.
        label         A string. Absent if the data has no labels, which only `audit` accepts.
        labels        A sorted tuple of strings. Only in multi-label data, where `label` joins them.
        path          The audio file, which need not exist.
        recording     A string. Absent if the recordings are unknown.
        fold          A fold's name, or one of `SUBSETS`. Absent if the data has no split.
        secondary_fold
                      `ROLE=CELL` of the other column, if a table has both `fold` and `split`. Only `audit` uses it.
        start, end    Seconds within the timeline. Absent if unknown.
        timeline      The recording or, if the times come from file names, one occurrence of a sound in it.
        segment_start, segment_end
                      Seconds within the file at `path`, of which the clip is that segment. Absent if every clip is
                      a whole file, and NaN in the rows that are.
        group:NAME    A string, for each of `group_names`.

    `validate_audio` adds one column for each field of `AudioInfo`.

    Attributes:
        name: The name that results show.
        clips: One row per clip.
        manifest: The manifest of the published data set that this is a copy of, if any.
        synthetic: Whether this is the generated demo.
        table_path: The table that the clips were read from, if any.
        is_split_listing: Whether that table is a split file or a prediction file, whose folds need not be official.
        ambiguous_path_errors: One message for each row whose path matches several files.
        skipped_clip_names: The names of the unreadable clips that `--skip-bad` excluded.
        skipped_clip_folds: The fold of each of `skipped_clip_names`, if the data has folds.
        table_paths: Every table and list that was read. No output may overwrite one.
        group_names: The values of `--group`.
        recording_origin: Where `recording` comes from: the metadata, `--source clip` (`declared`) or the audio
            (`inferred`). It is `unknown` exactly if that column is absent.
        has_published_clips: Whether some clips are a published data set's, also if they are joined with others.
        input_rows: One row per row of the caller's table, in its order, with the clip's `name` and the caller's
            `spelling` of its path. None if the clips were not read from a table.
    """

    name: str
    clips: pd.DataFrame
    manifest: Manifest | None = None
    synthetic: bool = False
    table_path: Path | None = None
    is_split_listing: bool = False
    ambiguous_path_errors: tuple[str, ...] = ()
    skipped_clip_names: tuple[str, ...] = ()
    skipped_clip_folds: tuple[str, ...] = ()
    table_paths: tuple[Path, ...] = ()
    group_names: tuple[str, ...] = ()
    recording_origin: RecordingOrigin = "unknown"
    has_published_clips: bool = False
    input_rows: pd.DataFrame | None = None

    def __post_init__(self) -> None:
        if not self.has_column("recording"):
            object.__setattr__(self, "recording_origin", "unknown")
        elif self.recording_origin == "unknown":
            object.__setattr__(self, "recording_origin", "metadata")

    def has_column(self, column: str) -> bool:
        """Return whether `clips` has `column`."""
        return column in self.clips

    def get_group_values(self, group_name: str) -> pd.Series:
        """Return each clip's value of `group_name`, which is one of `group_names`."""
        return self.clips[format_group_column(group_name)]

    @property
    def is_multi_label(self) -> bool:
        """Whether a clip can have several labels."""
        return self.has_column("labels")

    @property
    def input_indices(self) -> np.ndarray:
        """The index in `clips` of each of the caller's rows, or `SKIPPED_INDEX` if `--skip-bad` excluded its clip."""
        if self.input_rows is None:
            return np.arange(len(self.clips))
        return pd.Index(self.clips["name"]).get_indexer(pd.Index(self.input_rows["name"]))

    @property
    def input_spellings(self) -> list[str]:
        """The path in each of the caller's rows as it was written, with `#t=START,END` for a segment."""
        if self.input_rows is None:
            return self.clips["name"].tolist()
        return self.input_rows["spelling"].tolist()

    @property
    def classes(self) -> list[str]:
        """The distinct values of `label`, sorted. The list is empty if the data has no labels."""
        if not self.has_column("label"):
            return []
        return sorted(set(self.clips["label"]))

    @property
    def labels(self) -> np.ndarray:
        """Each clip's index in `classes`, or 0 if the data has no labels."""
        if not self.has_column("label"):
            return np.zeros(len(self.clips), int)
        return pd.factorize(self.clips["label"], sort=True)[0]

    @property
    def recordings(self) -> np.ndarray:
        """Each clip's recording index. If the recordings are unknown, every clip has a different index."""
        if self.has_column("recording"):
            return pd.factorize(self.clips["recording"])[0]
        return np.arange(len(self.clips))

    @property
    def metadata_digest(self) -> str:
        """The digest of the clips' names, labels and recording indices."""
        recordings = self.recordings.tolist() if self.has_column("recording") else None
        labels = self.clips["label"].tolist() if self.has_column("label") else None
        return compute_digest(self.clips["name"].tolist(), labels, recordings)

    @property
    def audio_digest(self) -> str | None:
        """The digest of the audio files' checksums, or None if the audio has not been validated."""
        return compute_digest(self.clips["sha256"].tolist()) if self.has_column("sha256") else None


def format_group_column(group_name: str) -> str:
    """Return the column of `Dataset.clips` that holds the group `group_name`."""
    return f"group:{group_name}"


def normalize_fold_names(cells: pd.Series, table_path: Path) -> pd.Series:
    """Convert fold and subset names to their canonical form: `fold1` and `1.0` to `1`, `Val` to `validation`.

    Args:
        cells: The names as the user wrote them.
        table_path: The origin of `cells`, for messages.

    Returns:
        The canonical names, with the index of `cells`.

    Raises:
        InputError: If `cells` mixes subsets with folds, or numbered folds with named ones.
    """
    names = cells.map({cell: _normalize_fold_name(cell) for cell in set(cells)}).astype(str)
    distinct_names = set(names)
    fold_names = distinct_names - set(SUBSETS)
    if fold_names and fold_names != distinct_names:
        raise InputError(
            f"{table_path} mixes train/validation/test subsets with {format_truncated_list(sorted(fold_names))}. "
            "Use only train, val and test, or only folds."
        )
    non_numeric_names = names[~names.str.isdecimal()]
    if 0 < len(non_numeric_names) < len(names):
        invalid_cells = format_truncated_list(cells[non_numeric_names.index].unique())
        raise InputError(f"{table_path} mixes numbered folds with {invalid_cells}. Give each clip a fold number.")
    return names


def _normalize_fold_name(cell: str) -> str:
    if match := FOLD_NUMBER.fullmatch(cell):
        return str(int(match[1]))
    return SUBSET_ALIASES.get(cell.casefold(), cell.casefold())
