"""Trains a job's method at each point of its grid, and selects one on validation clips. Test clips select nothing."""

import math
import platform
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import torch

from benchmark.data.cache import CachedArrays
from benchmark.method import DEFAULT_VALIDATION_FRACTION, Inputs, Method, Model, Training, ValidationSubset
from benchmark.methods.environment import get_software_versions
from benchmark.runner.candidate import TrainedCandidate
from benchmark.runner.features import load_job_features
from benchmark.runner.job import Job, StageCallback
from benchmark.runner.monitor import TrainingMonitor
from benchmark.runner.random_state import seed_global_generators
from benchmark.runner.validation import select_training_and_validation_indices


def train_best_candidate(
    job: Job, methods: Sequence[Method], device: str, on_progress: StageCallback
) -> tuple[TrainedCandidate, float]:
    """Train the method of `job`, from its checkpoint if it has one.

    Args:
        job: A job without dependencies.
        methods: Its method at each point of its grid.
        device: The torch device.
        on_progress: Receives the progress of each stage.

    Returns:
        The outputs of the grid point with the lowest validation errors, or of the only one; and the seconds that
        training and testing took.

    Raises:
        ValueError: If the method returns invalid probabilities, or no validation subset can be drawn.
    """
    features_by_candidate = [load_job_features(job, method, on_progress) for method in methods]
    has_grid = len(methods) > 1
    train_indices, validation_indices = job.train_indices, None
    if has_grid or getattr(methods[0], "uses_validation_subset", False):
        fraction = job.config.record.settings.get("validation_fraction", DEFAULT_VALIDATION_FRACTION)
        train_indices, validation_indices = select_training_and_validation_indices(job, fraction)
    # Renumbered by first appearance, so that the numbers reveal nothing about the test clips.
    train_recordings, _ = pd.factorize(job.recordings[train_indices])

    monitor = TrainingMonitor(job=job, on_progress=on_progress)
    state = monitor.restore_checkpoint()
    # Leaving the block waits for the last checkpoint, which would otherwise outlive the job's lock.
    with monitor.checkpoint_writer:
        for index in range(monitor.candidate_index, len(methods)):
            features = features_by_candidate[index]
            validation = (
                None if validation_indices is None else _build_validation_subset(job, features, validation_indices)
            )
            monitor.test_inputs = _select_inputs(features, job.test_indices)
            seed_global_generators(job.attempt.seed)
            model = methods[index].fit(
                _select_inputs(features, train_indices),
                _get_method_labels(job, train_indices),
                train_recordings,
                Training(seed=job.attempt.seed, device=device, state=state, report=monitor, validation=validation),
            )
            errors = validation.compute_errors(model) if validation and has_grid else ()
            best = monitor.best_candidate
            if math.inf not in errors and (best is None or errors < best.validation_errors):
                monitor.best_candidate = _test_candidate(model, monitor, errors=errors, device=device)
            monitor.finish_candidate()
            # The next point needs the device's memory, and starts from no checkpoint.
            del model
            state = None
    if monitor.best_candidate is None:
        raise ValueError("predict returned NaN or infinite probabilities at every point of the grid")
    return monitor.best_candidate, monitor.elapsed_seconds


def _select_inputs(features: Mapping[str, CachedArrays], indices: np.ndarray) -> Inputs:
    return {name: arrays.select_rows(indices) for name, arrays in features.items()}


def _get_method_labels(job: Job, indices: np.ndarray) -> np.ndarray:
    """Return the labels of the clips at `indices`, numbered among the classes that have training clips."""
    return np.searchsorted(job.train_classes, job.labels[indices])


def _build_validation_subset(job: Job, features: Mapping[str, CachedArrays], indices: np.ndarray) -> ValidationSubset:
    return ValidationSubset(
        inputs=_select_inputs(features, indices),
        labels=_get_method_labels(job, indices),
        metric=job.config.record.settings.get("validation_metric", ValidationSubset.metric),
    )


def _test_candidate(
    model: Model, monitor: TrainingMonitor, *, errors: tuple[float, ...], device: str
) -> TrainedCandidate:
    job = monitor.job
    probabilities = monitor.evaluate_model(model, progress=1.0)
    # A grid may be resumed by a command that adds --keep-weights.
    needs_weights = job.keep_weights or (job.config.can_save_weights and len(job.config.grid_points) > 1)
    get_weights = getattr(model, "weights", None)
    return TrainedCandidate(
        validation_errors=errors,
        grid_settings=job.config.grid_points[monitor.candidate_index],
        selected_values=dict(getattr(model, "selected_values", {})),
        checkpoint_rule=getattr(model, "checkpoint_rule", None),
        probabilities=torch.from_numpy(probabilities),
        curve=monitor.curve,
        environment=_describe_environment(device, model),
        weights=get_weights() if needs_weights and callable(get_weights) else None,
    )


def _describe_environment(device: str, model: Model) -> dict[str, str]:
    return {
        "device": device,
        "hardware": torch.cuda.get_device_name(device) if device.startswith("cuda") else platform.machine(),
        "threads": str(torch.get_num_threads()),
        "precision": getattr(model, "precision", "float32"),
        **get_software_versions(getattr(model, "extra_libraries", ())),
    }
