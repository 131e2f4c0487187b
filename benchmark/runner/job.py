"""A job holds everything that one run needs. It is picklable, so it can be sent to another process or machine."""

import shutil
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout

from benchmark.data.cache import AudioFile
from benchmark.log import logger
from benchmark.method import Cost, Task
from benchmark.methods.config import MethodConfig
from benchmark.progress import ProgressBar
from benchmark.storage.records import Attempt
from benchmark.storage.store import ResultsStore
from benchmark.storage.weights import is_complete_weights_file

StageCallback = Callable[[str, float], None]
"""Takes a job's stage (`features`, `resuming`, `restarting` or `training`) and the completed fraction of that stage."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Job:
    """One method on one fold with one seed. `audio_files`, `labels`, `recordings` and `groups` cover all clips."""

    store: ResultsStore
    attempt: Attempt
    config: MethodConfig
    cost: Cost | None
    """None if the method declares no cost."""
    task: Task
    audio_files: Sequence[AudioFile]
    labels: np.ndarray
    recordings: np.ndarray
    groups: np.ndarray
    """What a validation subset keeps whole: the groups that the split was drawn from, or else the recordings."""
    train_indices: np.ndarray
    validation_indices: np.ndarray
    """The split's own validation subset, which may be empty."""
    test_indices: np.ndarray
    dependencies: Sequence[Job] = ()
    """The jobs that must finish first, because their stored probabilities are this job's input."""
    pretrained_paths: Mapping[str, Path] = field(default_factory=dict)
    """The files of the pretrained weights, by name."""
    record_curve: bool = True
    keep_weights: bool = False
    requires_probabilities: bool = False
    """Whether an unfinished job depends on this one, so that a stored run without probabilities must be repeated."""

    @property
    def label(self) -> str:
        """The job's name in messages."""
        experiment = self.attempt.experiment
        label = f"{experiment.method.label} on {experiment.data.name}, {experiment.split.name} fold {self.attempt.fold}"
        if self.attempt.seed:
            label += f", seed {self.attempt.seed}"
        return label

    @property
    def train_classes(self) -> np.ndarray:
        """The sorted indices of the classes that occur among the training clips."""
        return np.unique(self.labels[self.train_indices])

    def is_done(self) -> bool:
        """Return whether the store holds every output that this job must produce."""
        if self.keep_weights and not is_complete_weights_file(self.store.get_weights_path(self.attempt)):
            return False
        if self.requires_probabilities and not _is_complete_array(self.store.get_probabilities_path(self.attempt)):
            return False
        return self.store.get_run_path(self.attempt).exists()

    def report_progress(self, bar: ProgressBar, stage: str, fraction: float) -> None:
        """Show on `bar` that `fraction` of `stage` is complete."""
        if stage == "resuming":
            logger.info(f"{self.label}: resuming from its checkpoint at {fraction:.0%}")
        elif stage == "restarting":
            path = self.store.get_checkpoint_path(self.attempt)
            logger.warning(f"{self.label}: the checkpoint {path} is empty or truncated, so training starts again")
        bar.label = f"{self.label} ({stage})"
        bar(fraction)

    def record_failure(self, message: str) -> Attempt:
        """Log and store the error `message`, and return the failed attempt."""
        logger.error(f"FAILED {self.label}: {message}")
        attempt = replace(self.attempt, error=message)
        # A full disk may be the cause of the failure.
        with suppress(OSError):
            self.store.save_attempt(attempt)
        return attempt

    def delete_checkpoint(self) -> None:
        """Delete the checkpoint directory if the job is done and no other process holds its lock."""
        directory = self.store.get_checkpoint_path(self.attempt).parent
        if not directory.exists():
            return
        with suppress(Timeout), FileLock(self.store.get_lock_path(self.attempt), blocking=False):
            if self.is_done():
                shutil.rmtree(directory, ignore_errors=True)


def _is_complete_array(path: Path) -> bool:
    try:
        np.load(path, mmap_mode="r")
    except FileNotFoundError, EOFError, ValueError:
        return False
    return True
