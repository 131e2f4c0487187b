"""Estimates the duration of jobs, which also determines their order."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from benchmark.data.cache_paths import get_estimate_marker_path
from benchmark.files import compute_digest, write_bytes_atomic
from benchmark.method import Cost
from benchmark.runner.job import Job

WORKER_STARTUP_SECONDS = 6
AUDIT_SECONDS_PER_CLIP = 0.02
GPU_SETUP_SECONDS = 1
GPU_STEP_SECONDS = 0.0015
"""The host's time to build a batch and launch a step, which a faster GPU does not shorten."""


@dataclass(frozen=True, kw_only=True)
class HardwareSpeed:
    """Times relative to the CPU for which a `Cost` is declared. The default is that CPU."""

    name: str = "2 typical CPU cores"
    cpu_time_factor: float = 1
    gpu_time_factor: float | None = None
    """None if the jobs run on the CPU."""


def estimate_job_seconds(jobs: Sequence[Job], speed: HardwareSpeed) -> dict[Job, float]:
    """Estimate the duration of each job. Work whose result is cached counts toward the first job that needs it.

    Args:
        jobs: The jobs that are not done.
        speed: The hardware that runs them.

    Returns:
        Seconds per job, 0 if it has no cost. The data set and method with the lowest total come first.
    """
    estimates = dict.fromkeys(jobs, 0.0)
    counted_markers: set[Path] = set()
    group_seconds: dict[tuple[str, str], float] = defaultdict(float)
    for index, job in enumerate(jobs):
        if job.cost:
            uncached_steps = {
                marker: seconds_per_clip
                for marker, seconds_per_clip in _list_cacheable_steps(job).items()
                if marker not in counted_markers and not marker.exists()
            }
            counted_markers.update(uncached_steps)
            setup_seconds = sum(uncached_steps.values()) * len(job.audio_files)
            if index == 0:
                setup_seconds += WORKER_STARTUP_SECONDS
            estimates[job] = setup_seconds * speed.cpu_time_factor + estimate_training_seconds(job, job.cost, speed)
        group_seconds[_get_group_key(job)] += estimates[job]
    ordered_jobs = sorted(jobs, key=lambda job: (group_seconds[_get_group_key(job)], _get_group_key(job)))
    return {job: estimates[job] for job in ordered_jobs}


def estimate_training_seconds(job: Job, cost: Cost, speed: HardwareSpeed) -> float:
    """Estimate the time to fit and test every point of the grid of `job`."""
    evaluation_count = cost.curve_points if job.record_curve else 1
    seconds = cost.fit + cost.predict_clip * len(job.test_indices) * evaluation_count
    if cost.step_count and speed.gpu_time_factor:
        seconds = GPU_SETUP_SECONDS + cost.step_count * GPU_STEP_SECONDS + seconds * speed.gpu_time_factor
    else:
        seconds *= speed.cpu_time_factor
    return seconds * len(job.config.grid_points)


def write_cache_markers(finished_jobs: Iterable[Job]) -> None:
    """Record that the features and the audit of `finished_jobs` are cached, so that later estimates omit them."""
    for marker in {marker for job in finished_jobs for marker in _list_cacheable_steps(job)}:
        write_bytes_atomic(marker, b"")


def build_plan_frame(jobs: Sequence[Job], estimates: Mapping[Job, float]) -> pd.DataFrame:
    """Summarize a plan.

    Args:
        jobs: All jobs, finished ones included.
        estimates: The seconds of the jobs that are not done, in execution order.

    Returns:
        One row per experiment, in execution order, with its counts of `runs` and runs `to_do`, and its `seconds`.
    """
    key_columns = ["dataset", "profile", "method", "split"]
    rows = [
        {
            "dataset": job.attempt.experiment.data.name,
            "profile": job.attempt.profile,
            "method": job.config.record.label,
            "split": job.attempt.experiment.split.name,
            "runs": 1,
            "to_do": job in estimates,
            "seconds": estimates.get(job, 0),
        }
        for job in dict.fromkeys([*estimates, *jobs])
    ]
    frame = pd.DataFrame(rows, columns=[*key_columns, "runs", "to_do", "seconds"])
    return frame.groupby(key_columns, sort=False).sum().reset_index()


def _list_cacheable_steps(job: Job) -> dict[Path, float]:
    """Return the seconds per clip of each feature and of the audit, by the path of the step's marker file."""
    if not job.cost:
        return {}
    steps = {**job.cost.describe_clip, "audit": AUDIT_SECONDS_PER_CLIP}
    audio_digest = job.attempt.experiment.data.audio_digest
    return {get_estimate_marker_path(compute_digest(audio_digest, name)): seconds for name, seconds in steps.items()}


def _get_group_key(job: Job) -> tuple[str, str]:
    return job.attempt.experiment.data.name, job.config.record.label
