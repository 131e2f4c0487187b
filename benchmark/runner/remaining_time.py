"""The time that a command's jobs still need: their planned estimates, scaled by the speed measured so far."""

import time
from collections.abc import Mapping

from benchmark.runner.estimate import HardwareSpeed, estimate_training_seconds
from benchmark.runner.job import Job

PRIOR_WORK_FRACTION = 0.02
"""The weight of the planned estimate against the measured speed, as a fraction of the total work."""


class RemainingTime:
    """Tracks the progress of jobs, given the estimated seconds of each. One thread at a time reports on a job."""

    def __init__(self, estimates: Mapping[Job, float]) -> None:
        # A job without a cost counts as 1 second, which the measured speed then scales.
        job_seconds = {job: seconds or 1 for job, seconds in estimates.items()}
        self._training_seconds = {
            job: estimate_training_seconds(job, job.cost, HardwareSpeed()) if job.cost else seconds
            for job, seconds in job_seconds.items()
        }
        self._setup_seconds = {job: seconds - self._training_seconds[job] for job, seconds in job_seconds.items()}
        self._total_seconds = sum(job_seconds.values())
        self._completed_seconds = dict.fromkeys(estimates, 0.0)
        self._start_time = time.monotonic()

    @property
    def completed_fraction(self) -> float:
        return sum(self._completed_seconds.values()) / self._total_seconds

    def record_progress(self, job: Job, stage: str, fraction: float) -> None:
        """Record that `fraction` of the `stage` of `job` is complete. Only `features` and `training` count."""
        if stage == "features":
            seconds = fraction * self._setup_seconds[job]
        elif stage == "training":
            seconds = self._setup_seconds[job] + fraction * self._training_seconds[job]
        else:
            return
        # Each of a method's features starts again at 0.
        self._completed_seconds[job] = max(self._completed_seconds[job], seconds)

    def estimate_seconds(self) -> float:
        """Estimate the seconds until all jobs have finished."""
        completed_seconds = sum(self._completed_seconds.values())
        prior_seconds = PRIOR_WORK_FRACTION * self._total_seconds
        time_factor = (time.monotonic() - self._start_time + prior_seconds) / (completed_seconds + prior_seconds)
        return max(0, self._total_seconds - completed_seconds) * time_factor
