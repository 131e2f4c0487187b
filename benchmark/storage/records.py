"""The records in a results directory. docs/results.md describes them for users.

Field names are JSON keys of format 1, and the `key` digests name stored files: changing either needs a migration.
"""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from benchmark.commands import format_setting
from benchmark.files import compute_digest
from benchmark.method import LAST_EPOCH, NO_EPOCHS, Notes

FORMAT_VERSION = 1
BUILT_IN_FUSION = "tscnn-ds"
"""The one built-in method whose revision has a digest, as those of users' methods do."""

# The values of `AuditRecord.exposure`, in order of severity.
UNSEEN = 0
SAME_RECORDING = 1
OVERLAPPING = 2


def get_timestamp() -> str:
    """Return the current UTC time in ISO 8601 with microseconds, so that timestamps sort as strings."""
    return datetime.now(UTC).isoformat(timespec="microseconds")


@dataclass(frozen=True)
class DataRecord:
    """The identity and provenance of a data set.

    Attributes:
        name: The data set's display name.
        metadata_digest: The digest of the clips' names, labels and recordings.
        audio_digest: The digest of the audio, or `None` if only metadata was read.
        classes: The class names, in index order.
        clips: The clip count.
        recordings: The recording count, or `None` if the recordings are unknown.
        release: The title of the published data set that this is a copy of, if any.
        differences: How this copy differs from `release`.
        synthetic: Whether this is the generated demo data.
        skipped: The count of unreadable clips that were excluded.
        recording_origin: "metadata", "declared" (by `--source clip`) or "inferred" (from the audio). `None` if the
            recordings are unknown, or the record does not say.
    """

    name: str
    metadata_digest: str
    audio_digest: str | None
    classes: tuple[str, ...]
    clips: int
    recordings: int | None
    release: str | None = None
    differences: tuple[str, ...] = ()
    synthetic: bool = False
    skipped: int = 0
    recording_origin: str | None = None

    @property
    def has_inferred_recordings(self) -> bool:
        """Whether the recordings were inferred from the audio."""
        return self.recording_origin == "inferred"

    @property
    def key(self) -> str:
        """The digest that identifies this data set in experiments and audits."""
        return compute_digest(self.metadata_digest, self.audio_digest, self.release)

    @property
    def size_summary(self) -> str:
        """The clip, class and recording counts, as display text."""
        recordings = f"{self.recordings:,} recordings" if self.recordings else "recordings unknown"
        return f"{self.clips:,} clips, {len(self.classes)} classes, {recordings}"

    @property
    def provenance(self) -> str:
        """The origin of the data, which is displayed with every result computed from it."""
        if self.synthetic:
            origin = "synthetic demo data"
        elif not self.release:
            origin = "the user's own data"
        elif self.differences:
            origin = f"not the official {self.release} release: {'; '.join(self.differences)}"
        elif self.audio_digest:
            origin = f"the official {self.release} release"
        else:
            origin = f"the official {self.release} metadata; audio not seen"
        if self.has_inferred_recordings:
            origin += "; recordings inferred from the audio"
        if self.skipped:
            origin += f"; unreadable clips left out: {self.skipped:,}"
        return origin


@dataclass(frozen=True)
class SplitRecord:
    """The identity of a split.

    Attributes:
        kind: How the folds were assigned, such as "official" or "random".
        name: The display name. Equality ignores it, because files with different names can define the same split.
        digest: The digest of the assignment of clips to folds.
        folds: The fold names, in order.
    """

    kind: str
    name: str = field(compare=False)
    digest: str
    folds: tuple[str, ...]


@dataclass(frozen=True)
class MethodRecord:
    """The identity and configuration of a method.

    Attributes:
        name: The registered name, a user's class name, or the label of scored predictions.
        revision: The revision number, followed by `+DIGEST` for a user's code or predictions.
        profiles: Every profile that the runs are valid for.
        changes: The settings that differ from the profile's.
        settings: All settings.
        weights: The checksums of the pretrained weights, by name.
        notes: The method's description, source and assumptions.
        self_reported: Whether the predictions were imported by `bench score`.
        source_files: The code digest of each of a user's source files, by `TrackedFile.stored_name`.
        named_files: Likewise, the digest of each file or directory that the settings name, and of a local model.
    """

    name: str
    revision: str
    profiles: tuple[str, ...]
    changes: dict[str, Any] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    weights: dict[str, str] = field(default_factory=dict)
    notes: Notes | None = None
    self_reported: bool = False
    source_files: dict[str, str] = field(default_factory=dict, compare=False)
    named_files: dict[str, str] = field(default_factory=dict, compare=False)

    @property
    def caveat(self) -> str:
        """The clause that is displayed with every result of this method, or ""."""
        if self.notes and self.notes.pretrained_on_audio:
            return "pre-training data may include test recordings"
        return ""

    @property
    def label(self) -> str:
        """The name with any changed settings: `forest (trees=20)`."""
        changes = ", ".join(format_setting(key, value) for key, value in sorted(self.changes.items()))
        return f"{self.name} ({changes})" if changes else self.name


@dataclass(frozen=True)
class Experiment:
    """One method on one split of one data set."""

    data: DataRecord
    split: SplitRecord
    method: MethodRecord

    @property
    def key(self) -> str:
        """The digest of every input that determines the results, except the fold and the seed."""
        return compute_digest(
            self.data.key,
            self.split.kind,
            self.split.digest,
            self.method.name,
            self.method.revision,
            self.method.settings,
            self.method.changes,
            self.method.weights,
        )


@dataclass(frozen=True)
class Attempt:
    """One experiment on one fold with one seed, which may not have finished.

    Attributes:
        experiment: The data set, split and method.
        fold: The name of the test fold.
        seed: The training seed.
        profile: The requested profile.
        command: The command line that reproduces the run.
        began: The start timestamp.
        error: The error message, if the attempt failed.
        format: The version of the storage format.
    """

    experiment: Experiment
    fold: str
    seed: int
    profile: str
    command: str
    began: str = field(default_factory=get_timestamp)
    error: str | None = None
    format: int = FORMAT_VERSION

    @property
    def relative_path(self) -> Path:
        """The stem of this attempt's files, `EXPERIMENT/FOLD-SEED`, where `FOLD` is the fold's 1-based index."""
        fold_number = self.experiment.split.folds.index(self.fold) + 1
        return Path(self.experiment.key, f"{fold_number}-{self.seed}")


@dataclass(frozen=True, kw_only=True)
class Run(Attempt):
    """A finished attempt.

    Attributes:
        rows: The index of each test clip in the data set.
        labels: The true class index of each test clip.
        predictions: The predicted class index of each test clip.
        recordings: The recording index of each test clip.
        curve: The learning curve: pairs of the completed fraction of training and the test accuracy in percent.
        seconds: The wall time of training and testing, or `None` for scored predictions.
        finished: The end timestamp.
        environment: The device, thread count, precision and library versions.
        checkpoint_rule: `LAST_EPOCH`, `BEST_VALIDATION` or `NO_EPOCHS`, or `None` if the run does not say.
        selected: The values that were selected without the test clips, such as an `epoch` or the settings of a grid.
    """

    rows: list[int]
    labels: list[int]
    predictions: list[int]
    recordings: list[int]
    curve: list[tuple[float, float]]
    seconds: float | None
    finished: str
    environment: dict[str, str]
    checkpoint_rule: str | None = None
    selected: dict[str, Any] = field(default_factory=dict)

    def get_checkpoint_rule(self) -> str | None:
        """Return how the tested checkpoint was selected, or `None` if that is unknown.

        A built-in method's run without a `checkpoint_rule` is known too: every built-in network tests its last epoch.
        """
        method = self.experiment.method
        if self.checkpoint_rule or method.self_reported:
            return self.checkpoint_rule
        if method.name == BUILT_IN_FUSION:
            return LAST_EPOCH
        if "+" in method.revision:
            return None
        return LAST_EPOCH if "batch" in method.settings else NO_EPOCHS


@dataclass(frozen=True, kw_only=True)
class AuditRecord:
    """The leaks of one split of one data set. A leak count is `None` if its check could not run.

    Attributes:
        data: The data set's `DataRecord.key`.
        split: The split's digest.
        revision: The revision of the matching algorithm.
        tested: The count of test clips.
        leaked: The count of test clips with a leak of any kind. It is a lower bound if `same_source` is `None`.
        identical: The count of test clips that are identical to a training clip.
        overlapping: The count of test clips that overlap a training clip.
        same_source: The count of test clips whose recording also has a training clip.
        exposure: The most severe leak of each clip: `UNSEEN`, `SAME_RECORDING` or `OVERLAPPING`, which includes
            derived copies.
        example: The start and end in seconds, and the fold, of a few slices of one recording.
        derived: The count of test clips that are a transformed copy of a training clip.
        suspected_same_source: The count of test clips whose inferred recording also has a training clip. It is not
            part of `leaked`, and is `None` unless the recordings are unknown or declared with `--source clip`.
        same_group: The count of test clips that share a value with a training clip, for each `--group`.
        inputs_digest: The digest of the inputs that `data` and `split` do not cover: times, groups and revisions.
        audited: The timestamp of the audit.
        format: The version of the storage format.
    """

    data: str
    split: str
    revision: int
    tested: int
    leaked: int | None
    identical: int | None
    overlapping: int | None
    same_source: int | None
    exposure: list[int]
    example: list[tuple[float, float, str]]
    derived: int | None = None
    suspected_same_source: int | None = None
    same_group: dict[str, int] = field(default_factory=dict)
    inputs_digest: str | None = None
    audited: str | None = None
    format: int = FORMAT_VERSION


@dataclass(frozen=True)
class RequestTime:
    """The timestamp of the latest request for the experiment whose key is `experiment`."""

    experiment: str
    time: str
    format: int = FORMAT_VERSION
