"""Writes the outputs of a job to the results directory: its run, its probabilities and its trained weights."""

import io
from collections.abc import Mapping
from typing import Any

import msgspec
import numpy as np
from safetensors.torch import save as serialize_tensors

from benchmark.files import write_bytes_atomic
from benchmark.runner.job import Job
from benchmark.storage.records import Run, get_timestamp
from benchmark.storage.weights import METADATA_KEY, WeightsMetadata


def save_job_run(
    job: Job,
    *,
    probabilities: np.ndarray,
    curve: list[tuple[float, float]],
    seconds: float,
    environment: Mapping[str, str],
    checkpoint_rule: str | None,
    selected: Mapping[str, Any],
) -> None:
    """Save a job's probabilities and then its run, whose file marks the job as done.

    Args:
        job: The finished job.
        probabilities: The probabilities of the test clips, `(clip, class)`.
        curve: Pairs of training progress and test accuracy.
        seconds: The training time.
        environment: The device, the precision and the software versions.
        checkpoint_rule: How the tested checkpoint was selected, if that is known.
        selected: The values that were selected without the test clips.
    """
    buffer = io.BytesIO()
    np.save(buffer, probabilities)
    write_bytes_atomic(job.store.get_probabilities_path(job.attempt), buffer.getvalue())
    run = Run(
        **vars(job.attempt),
        rows=job.test_indices.tolist(),
        labels=job.labels[job.test_indices].tolist(),
        predictions=probabilities.argmax(axis=1).tolist(),
        recordings=job.recordings[job.test_indices].tolist(),
        curve=curve,
        seconds=round(seconds, 2),
        finished=get_timestamp(),
        environment=dict(environment),
        checkpoint_rule=checkpoint_rule,
        selected=dict(selected),
    )
    job.store.save_run(run)


def save_job_weights(job: Job, weights: dict[str, Any], grid_settings: dict[str, Any]) -> None:
    """Save the `weights` that `job` trained under `grid_settings`, with the metadata that `bench predict` needs."""
    data = job.attempt.experiment.data
    method = job.config.record
    metadata = WeightsMetadata(
        method=method.name,
        revision=method.revision,
        settings=method.settings | grid_settings,
        task=job.task,
        classes=[data.classes[index] for index in job.train_classes],
        trained_on=f"{job.label}, {job.attempt.profile} profile ({data.provenance})",
    )
    content = serialize_tensors(weights, {METADATA_KEY: msgspec.json.encode(metadata).decode()})
    write_bytes_atomic(job.store.get_weights_path(job.attempt), content)
