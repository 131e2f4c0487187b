"""Submits jobs to Slurm as job arrays. Their state comes from the store and `squeue`, so no accounting is needed."""

import getpass
import os
import re
import shlex
import shutil
import subprocess
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import batched

import submitit
from filelock import FileLock
from submitit.core.utils import FailedJobError

from benchmark.errors import InputError, build_unknown_name_error
from benchmark.log import logger
from benchmark.methods.loader import compute_package_digest
from benchmark.progress import show_progress
from benchmark.runner.executors.worker import MALLOC_ENVIRONMENT, JobFailedError, Worker, summarize_exception
from benchmark.runner.job import Job
from benchmark.storage.records import Attempt
from benchmark.storage.store import ResultsStore
from benchmark.text import format_count
lazy from benchmark.methods.device import configure_device
lazy from benchmark.runner.execute import execute_job

DEFAULT_OPTIONS = {"job-name": "escbench", "time": "4:00:00", "cpus-per-task": "2", "mem": "12G"}
CONFLICTING_OPTIONS = {"mem": ("mem-per-cpu", "mem-per-gpu"), "cpus-per-task": ("cpus-per-gpu",)}
"""For a default option, the options that sbatch rejects in combination with it."""
RESERVED_OPTIONS = ("array", "dependency", "error", "output", "signal", "wait", "wrap")
MAX_ARRAY_SIZE = 1000
SIGNAL_DELAY_SECONDS = 30
MAX_STALL_COUNT = 5


@dataclass(frozen=True)
class SlurmTask:
    """The callable that a compute node runs."""

    job: Job
    device: str | None
    package_digest: str
    """The digest of escbench's code at submission."""
    checkpoint_mtime: float | None = None
    stall_count: int = 0
    """The number of consecutive interruptions without a new checkpoint."""

    def __call__(self) -> None:
        """Execute the job. An exception is stored as the job's failure and raised again."""
        try:
            if compute_package_digest() != self.package_digest:
                raise RuntimeError("escbench changed while the job was queued; submit it again")
            if self.stall_count >= MAX_STALL_COUNT:
                raise RuntimeError(
                    f"interrupted {self.stall_count} times without a new checkpoint; raise --slurm-set time=..."
                )
            with show_progress(self.job.label) as bar:
                on_progress = partial(self.job.report_progress, bar)
                execute_job(self.job, device=configure_device(self.device), on_progress=on_progress)
        except Exception as error:
            self.job.record_failure(summarize_exception(error))
            raise

    def checkpoint(self) -> submitit.helpers.DelayedSubmission:
        """Return the task to requeue. submitit calls this hook, by its name, on a timeout or a preemption."""
        path = self.job.store.get_checkpoint_path(self.job.attempt)
        mtime = path.stat().st_mtime if path.exists() else None
        stall_count = self.stall_count + 1 if mtime == self.checkpoint_mtime else 0
        return submitit.helpers.DelayedSubmission(replace(self, checkpoint_mtime=mtime, stall_count=stall_count))


def build_sbatch_options(user_options: Mapping[str, object], devices: Sequence[str]) -> dict[str, object]:
    """Merge the user's sbatch options with the defaults.

    Args:
        user_options: Values by long option name. The value `true` denotes a flag.
        devices: The requested devices, at most one.

    Returns:
        The options for sbatch.

    Raises:
        InputError: If Slurm is not installed, there are several devices, or an option is unknown or malformed.
    """
    if not all(shutil.which(program) for program in ("sbatch", "srun", "squeue")):
        raise InputError("--slurm needs Slurm's sbatch, srun and squeue. Run this on the cluster's login node.")
    if len(devices) > 1:
        raise InputError("Each Slurm job takes one device. Request a GPU with --slurm-set gpus=1.")
    documented_names = re.findall(r"--([a-z][a-z-]+)", _run_slurm_command("sbatch", "--help"))
    valid_names = sorted(set(documented_names) - set(RESERVED_OPTIONS))
    options: dict[str, object] = {}
    for key, value in user_options.items():
        name = key.lstrip("-").replace("_", "-")
        if name not in valid_names:
            raise build_unknown_name_error("sbatch option", name, valid_names)
        if not str(value).isprintable():
            raise InputError(f"The value of --slurm-set {name} must be one line of text.")
        options[name] = True if value == "true" else value
    defaults = {
        name: value
        for name, value in DEFAULT_OPTIONS.items()
        if options.keys().isdisjoint(CONFLICTING_OPTIONS.get(name, ()))
    }
    return defaults | options


def submit_jobs(jobs: Collection[Job], options: Mapping[str, object], device: str | None) -> list[Attempt]:
    """Cache the features of the jobs that are neither done nor queued, and submit those jobs.

    A job with dependencies starts after all jobs of the store that are queued at its submission.

    Args:
        jobs: At least one job. All must use the same store.
        options: The result of `build_sbatch_options`.
        device: The torch device on the nodes, or None for the default.

    Returns:
        The attempts whose features failed.

    Raises:
        InputError: If Slurm rejects the jobs.
    """
    store = next(iter(jobs)).store
    with FileLock(store.slurm_directory / "submitting.lock"):
        queued_ids = find_queued_jobs(store)
        new_jobs = [job for job in jobs if _get_job_key(job) not in queued_ids and not job.is_done()]
        if len(new_jobs) < len(jobs):
            logger.info(f"{format_count(len(jobs) - len(new_jobs), 'run')} already queued.")
        independent_jobs = [job for job in new_jobs if not job.dependencies]
        dependent_jobs = [job for job in new_jobs if job.dependencies]

        failures = _cache_features(independent_jobs)
        for array_jobs in batched(
            (job for job in independent_jobs if job not in failures), MAX_ARRAY_SIZE, strict=False
        ):
            _submit_array(array_jobs, options, device)
        for array_jobs in batched(dependent_jobs, MAX_ARRAY_SIZE, strict=False):
            _submit_array(array_jobs, {**options, **_build_dependency_option(store)}, device)
    return list(failures.values())


def find_queued_jobs(store: ResultsStore) -> dict[str, str]:
    """Return the Slurm job ID of each pending or running run of `store`, by the run's relative path."""
    output = _run_slurm_command(
        "squeue", "--noheader", "--array", "--all", "--format=%i", f"--user={getpass.getuser()}"
    )
    active_ids = set(output.split())
    return {key: job_id for key, job_id in store.load_slurm_job_ids().items() if job_id in active_ids}


def _cache_features(jobs: Sequence[Job]) -> dict[Job, Attempt]:
    """Compute the features of `jobs` once, on this machine, and return the failed attempts by job."""
    jobs_by_features = defaultdict(list)
    for job in jobs:
        experiment = job.attempt.experiment
        jobs_by_features[experiment.data.key, experiment.method.label, job.task].append(job)
    worker = Worker("cpu")
    failures: dict[Job, Attempt] = {}
    try:
        for (_, method_label, _), group_jobs in jobs_by_features.items():
            with show_progress(f"Features of {method_label}") as bar:
                try:
                    worker.cache_features(group_jobs[0], on_progress=lambda stage, fraction: bar(fraction))
                except JobFailedError as error:
                    failures |= {job: job.record_failure(str(error)) for job in group_jobs}
    finally:
        worker.stop_process()
    return failures


def _build_dependency_option(store: ResultsStore) -> dict[str, str]:
    """Return the sbatch option that delays a job until all queued jobs of `store` have ended."""
    array_ids = sorted({_get_array_id(job_id) for job_id in find_queued_jobs(store).values()})
    if not array_ids:
        return {}
    return {"dependency": ":".join(["afterany", *array_ids])}


def _submit_array(jobs: Sequence[Job], options: Mapping[str, object], device: str | None) -> None:
    store = jobs[0].store
    executor = _create_submitit_executor(store, options)
    package_digest = compute_package_digest()
    for job in jobs:
        store.save_attempt(job.attempt)
    tasks = [SlurmTask(job=job, device=device, package_digest=package_digest) for job in jobs]
    try:
        job_ids = [slurm_job.job_id for slurm_job in executor.submit_array(tasks)]
    except FailedJobError as error:
        raise InputError(
            f"Slurm rejected the jobs: {str(error).strip()}\nChange the requested resources with --slurm-set."
        ) from None
    store.save_slurm_job_ids({_get_job_key(job): job_id for job, job_id in zip(jobs, job_ids, strict=True)})
    options_text = " ".join(f"{name}={value}" for name, value in options.items())
    logger.info(
        f"Submitted {format_count(len(jobs), 'run')} as Slurm job {_get_array_id(job_ids[0])} ({options_text})."
    )


def _create_submitit_executor(store: ResultsStore, options: Mapping[str, object]) -> submitit.SlurmExecutor:
    # Timeouts are effectively unlimited: `SlurmTask` fails only after `MAX_STALL_COUNT` of them without progress.
    executor = submitit.SlurmExecutor(store.slurm_directory, max_num_timeout=10**6)
    environment = {name: os.environ.get(name, value) for name, value in MALLOC_ENVIRONMENT.items()}
    environment["PYTHONSAFEPATH"] = "1"
    # From Slurm 22.05 to 23.11, srun does not inherit --cpus-per-task from sbatch.
    srun_arguments = [f"--cpus-per-task={options['cpus-per-task']}"] if "cpus-per-task" in options else []
    # submitit always writes a --job-name of its own, which would override an additional parameter.
    additional_options = {name: value for name, value in options.items() if name != "job-name"}
    executor.update_parameters(
        job_name=options["job-name"],
        srun_args=srun_arguments,
        setup=[f"export {name}={shlex.quote(value)}" for name, value in environment.items()],
        additional_parameters={"requeue": True, **additional_options},
        signal_delay_s=SIGNAL_DELAY_SECONDS,
        stderr_to_stdout=True,
        wckey=None,
    )
    return executor


def _get_job_key(job: Job) -> str:
    return job.attempt.relative_path.as_posix()


def _get_array_id(job_id: str) -> str:
    """Return `ARRAY` from a Slurm job ID of the form `ARRAY_INDEX`."""
    return job_id.partition("_")[0]


def _run_slurm_command(*command: str) -> str:
    """Run `command` and return its standard output. Raise `OSError` if it fails."""
    # SQUEUE_* variables would filter the output of squeue.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("SQUEUE_")}
    result = subprocess.run(command, capture_output=True, text=True, env=environment, check=False)
    if result.returncode:
        raise OSError(f"{command[0]} failed: {result.stderr.strip()}")
    return result.stdout
