"""Checkpoints and test-set evaluation during training."""

import io
import os
import time
import zipfile
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch.utils.serialization import config as serialization_config

from benchmark.files import write_bytes_atomic
from benchmark.method import Inputs, Model
from benchmark.runner.candidate import TrainedCandidate
from benchmark.runner.job import Job, StageCallback
from benchmark.runner.random_state import preserve_random_state

DEFAULT_CHECKPOINT_SECONDS = 60
NUMPY_SCALAR_GLOBALS: list[Any] = [
    np.float64(0).__reduce__()[0],
    np.dtype,
    np.dtypes.Float64DType,
    np.dtypes.Int64DType,
]
"""What unpickles a NumPy number, such as the learning rate of a schedule that calls `np.cos`."""


@dataclass
class TrainingMonitor:
    """The `Report` callback of one job. It saves checkpoints and the learning curve, and returns no test result."""

    job: Job
    on_progress: StageCallback
    test_inputs: Inputs = field(default_factory=dict)
    candidate_index: int = 0
    """The index of the grid point that is being trained."""
    best_candidate: TrainedCandidate | None = None
    """The best of the grid points before `candidate_index`."""
    curve: list[tuple[float, float]] = field(default_factory=list)
    """Pairs of training progress, from 0 to 1, and test accuracy in percent."""
    start_time: float = field(default_factory=time.monotonic)
    last_checkpoint_time: float = field(default_factory=time.monotonic)
    checkpoint_writer: ThreadPoolExecutor = field(default_factory=lambda: ThreadPoolExecutor(1))
    """Writes checkpoints while training continues."""
    pending_write: Future[None] | None = None

    @property
    def elapsed_seconds(self) -> float:
        """The training time, including that before the checkpoint from which the job resumed."""
        return time.monotonic() - self.start_time

    def __call__(
        self, progress: float, model: Model | None = None, state: Callable[[], dict[str, Any]] | None = None
    ) -> None:
        """Handle a method's progress report. `benchmark.method.Report` documents the parameters."""
        progress = float(progress)
        if self.pending_write and self.pending_write.done():
            # This raises the write's `OSError`, if it had one.
            self.pending_write.result()
        if progress < 1:
            if model is not None and self.job.record_curve:
                self.evaluate_model(model, progress)
            if state and self._is_checkpoint_due():
                self._save_checkpoint(state(), progress)
        self.on_progress("training", self._get_total_progress(progress))

    def finish_candidate(self) -> None:
        """Advance to the next point of the grid, and save a checkpoint if there is one."""
        self.candidate_index += 1
        self.curve = []
        if self.candidate_index < len(self.job.config.grid_points):
            self._save_checkpoint(state=None, progress=0)

    def restore_checkpoint(self) -> Mapping[str, Any] | None:
        """Restore this monitor, and return the method's state, or None without a whole checkpoint."""
        path = self.job.store.get_checkpoint_path(self.job.attempt)
        if not path.exists():
            return None
        # A checkpoint is a ZIP archive, whose directory is its last part.
        if not zipfile.is_zipfile(path):
            self.on_progress("restarting", 0)
            return None
        with torch.serialization.safe_globals(NUMPY_SCALAR_GLOBALS):
            checkpoint = torch.load(path, map_location="cpu", weights_only=True)
        self.candidate_index = checkpoint.get("candidate_index", 0)
        if best_fields := checkpoint.get("best_candidate"):
            self.best_candidate = TrainedCandidate(**best_fields)
        self.curve = checkpoint["curve"]
        self.start_time -= checkpoint["seconds"]
        self.on_progress("resuming", self._get_total_progress(checkpoint["progress"]))
        return checkpoint["state"]

    def evaluate_model(self, model: Model, progress: float) -> np.ndarray:
        """Predict the test clips, and append the accuracy to the curve.

        Args:
            model: The model to evaluate.
            progress: The completed fraction of training.

        Returns:
            Probabilities, `(clip, class)`, over all classes of the data set. A class without training clips gets 0.

        Raises:
            ValueError: If the model does not return valid probabilities.
        """
        job = self.job
        clip_count = len(job.test_indices)
        # A `predict` that draws random numbers must not affect training.
        with preserve_random_state():
            predicted = validate_probabilities(model.predict(self.test_inputs), (clip_count, job.task.classes))
        probabilities = np.zeros((clip_count, len(job.attempt.experiment.data.classes)), np.float32)
        probabilities[:, job.train_classes] = predicted
        accuracy = float(np.mean(probabilities.argmax(axis=1) == job.labels[job.test_indices]))
        self.curve.append((progress, 100 * accuracy))
        return probabilities

    def _get_total_progress(self, candidate_progress: float) -> float:
        return (self.candidate_index + candidate_progress) / len(self.job.config.grid_points)

    def _is_checkpoint_due(self) -> bool:
        interval_seconds = float(os.environ.get("BENCH_CHECKPOINT_SECONDS", DEFAULT_CHECKPOINT_SECONDS))
        return time.monotonic() - self.last_checkpoint_time >= interval_seconds

    def _save_checkpoint(self, state: dict[str, Any] | None, progress: float) -> None:
        checkpoint = {
            "state": state,
            "curve": self.curve,
            "seconds": self.elapsed_seconds,
            "progress": progress,
            "candidate_index": self.candidate_index,
            "best_candidate": vars(self.best_candidate) if self.best_candidate else None,
        }
        if self.pending_write:
            self.pending_write.result()
        path = self.job.store.get_checkpoint_path(self.job.attempt)
        self.pending_write = self.checkpoint_writer.submit(write_bytes_atomic, path, serialize_checkpoint(checkpoint))
        self.last_checkpoint_time = time.monotonic()


def serialize_checkpoint(checkpoint: Mapping[str, Any]) -> bytes:
    """Return the content of the file that holds `checkpoint`."""
    # torch reports a failed write to a file as a RuntimeError that names neither the file nor the cause.
    buffer = io.BytesIO()
    # The checksums take most of the time of saving, and `torch.load` does not verify them.
    with serialization_config.patch({"save.compute_crc32": False}):  # type: ignore[attr-defined]
        torch.save(checkpoint, buffer)
    return buffer.getvalue()


def validate_probabilities(predicted: Any, expected_shape: tuple[int, int]) -> np.ndarray:
    """Check the output of a method.

    Args:
        predicted: The array that the method returned.
        expected_shape: The numbers of clips and classes.

    Returns:
        `predicted` as a float32 array.

    Raises:
        ValueError: If the shape is wrong, or a row is not a probability distribution.
    """
    probabilities = np.asarray(predicted, np.float32)
    if probabilities.shape != expected_shape:
        raise ValueError(f"predict returned the shape {probabilities.shape}, not (clip, class) = {expected_shape}")
    if not np.isfinite(probabilities).all():
        raise ValueError("predict returned NaN or infinite probabilities")
    if probabilities.min() < 0 or not np.allclose(probabilities.sum(axis=1), 1, atol=0.02):
        raise ValueError("predict returned scores that are not probabilities; take their softmax")
    return probabilities
