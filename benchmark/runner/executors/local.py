"""Runs jobs on this machine, in worker processes: one per device, or several on the CPU."""

import threading
from collections import deque
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, field

from benchmark.log import logger
from benchmark.parallel import get_cpu_count
from benchmark.progress import ProgressBar, show_progress
from benchmark.runner.executors.worker import JobFailedError, Worker
from benchmark.runner.job import Job, StageCallback
from benchmark.runner.remaining_time import RemainingTime
from benchmark.runner.resources import choose_worker_count, group_by_thread_count
from benchmark.storage.records import Attempt
from benchmark.text import format_duration, format_percent


def run_jobs(estimates: Mapping[Job, float], devices: Sequence[str]) -> list[Attempt]:
    """Run jobs in order. Jobs that another process has locked are deferred, and jobs with dependencies run last.

    Args:
        estimates: The jobs, each with its estimated seconds.
        devices: One device per worker. If empty, one worker selects its own. A single worker on the CPU is joined by
            others for the jobs that do not fill the machine.

    Returns:
        The failed attempts.

    Raises:
        InputError: If a device does not exist.
        OSError: If a worker cannot start, or the results directory or the cache cannot be written.
    """
    thread_count = max(1, get_cpu_count() // len(devices)) if len(devices) > 1 else None
    workers = [Worker(device, thread_count) for device in devices] or [Worker(device=None)]
    independent_estimates = {job: seconds for job, seconds in estimates.items() if not job.dependencies}
    with show_progress("All runs") as bar, ThreadPoolExecutor(len(workers) + get_cpu_count()) as pool:
        scheduler = JobScheduler(estimates, RemainingTime(estimates), bar=bar, workers=workers, pool=pool)
        try:
            list(pool.map(Worker.start_process, workers))
            logger.info(f"Running on {', '.join(str(worker.device) for worker in workers)}.")
            if [worker.device for worker in workers] == ["cpu"]:
                for group in group_by_thread_count(independent_estimates):
                    scheduler.run_side_by_side(group)
            else:
                scheduler.drain_queue(deque(independent_estimates), blocking=False)
            scheduler.drain_queue(scheduler.deferred_jobs, blocking=True)
            scheduler.drain_queue(deque(job for job in estimates if job.dependencies), blocking=True)
        except JobFailedError as error:
            raise OSError(f"A worker could not start: {error}.") from None
        finally:
            scheduler.is_stopped = True
            for worker in scheduler.workers:
                worker.stop_process()
    return scheduler.failed_attempts


@dataclass
class JobScheduler:
    """Dispatches jobs to workers, from one thread per worker, and tracks the overall progress."""

    estimates: Mapping[Job, float]
    remaining_time: RemainingTime
    bar: ProgressBar
    workers: list[Worker]
    pool: ThreadPoolExecutor
    deferred_jobs: deque[Job] = field(default_factory=deque)
    """The jobs whose lock another process held."""
    failed_attempts: list[Attempt] = field(default_factory=list)
    finished_count: int = 0
    is_stopped: bool = False
    feature_lock: threading.Lock = field(default_factory=threading.Lock)
    cached_feature_keys: set[tuple[str | None, str, str]] = field(default_factory=set)

    def run_side_by_side(self, estimates: Mapping[Job, float]) -> None:
        """Run the jobs of `estimates`, adding CPU workers to the one in `workers` for as long as they take."""
        worker_count = choose_worker_count(estimates)
        if worker_count > 1:
            logger.info(f"{len(estimates):,} runs do not fill the machine, so {worker_count} run at a time.")
        self.workers += [Worker("cpu") for _ in range(worker_count - 1)]
        self.drain_queue(deque(estimates), blocking=False)
        while len(self.workers) > 1:
            self.workers.pop().stop_process()

    def drain_queue(self, jobs: deque[Job], *, blocking: bool) -> None:
        """Call `process_queue` for every worker at once, and wait until all have returned."""
        futures = [self.pool.submit(self.process_queue, worker, jobs, blocking=blocking) for worker in self.workers]
        for future in as_completed(futures):
            future.result()

    def process_queue(self, worker: Worker, jobs: deque[Job], *, blocking: bool) -> None:
        """Run `jobs` on `worker` until none is left. Unless `blocking`, a locked job moves to `deferred_jobs`."""
        while not self.is_stopped:
            try:
                job = jobs.popleft()
            except IndexError:
                return
            self._run_job(worker, job, blocking=blocking)

    def _run_job(self, worker: Worker, job: Job, *, blocking: bool) -> None:
        with show_progress(job.label) as bar:

            def report_progress(stage: str, fraction: float) -> None:
                job.report_progress(bar, stage, fraction)
                self._update_total_progress(job, stage, fraction)

            try:
                if len(self.workers) > 1 and not job.dependencies:
                    self._cache_features(worker, job, report_progress)
                is_done = worker.run_job(job, on_progress=report_progress, blocking=blocking)
            except JobFailedError as error:
                # After a stop, the failure is only the result of killing the worker.
                if not self.is_stopped:
                    self.finished_count += 1
                    self.failed_attempts.append(job.record_failure(str(error)))
                return
        if not is_done:
            self.deferred_jobs.append(job)
            return
        self.finished_count += 1
        self._log_accuracy(job)
        self._update_total_progress(job, "training", 1)

    def _cache_features(self, worker: Worker, job: Job, on_progress: StageCallback) -> None:
        """Compute the features of `job` in one worker at a time. That uses every CPU, and others would repeat it."""
        key = (job.attempt.experiment.data.audio_digest, job.attempt.profile, job.config.record.label)
        if key in self.cached_feature_keys:
            return
        worker.start_process()
        with self.feature_lock:
            if key not in self.cached_feature_keys and not self.is_stopped:
                worker.cache_features(job, on_progress)
                self.cached_feature_keys.add(key)

    def _log_accuracy(self, job: Job) -> None:
        run = job.store.load_run(job.attempt)
        correct_count = sum(label == prediction for label, prediction in zip(run.labels, run.predictions, strict=True))
        accuracy_percent = 100 * correct_count / len(run.labels)
        logger.info(f"[{self.finished_count}/{len(self.estimates)}] {job.label}: {format_percent(accuracy_percent)} %")

    def _update_total_progress(self, job: Job, stage: str, fraction: float) -> None:
        self.remaining_time.record_progress(job, stage, fraction)
        self.bar.label = f"All runs, about {format_duration(self.remaining_time.estimate_seconds())} left"
        self.bar(self.remaining_time.completed_fraction)
