"""Executes one job, from features to a stored run. Local workers and Slurm nodes both call `execute_job`."""

from contextlib import nullcontext

import numpy as np
from filelock import FileLock, Timeout

from benchmark.methods.device import limit_threads
from benchmark.methods.environment import get_software_versions
from benchmark.methods.fusion import combine_probabilities
from benchmark.methods.registry import resolve_method
from benchmark.runner.features import build_job_methods
from benchmark.runner.job import Job, StageCallback
from benchmark.runner.monitor import validate_probabilities
from benchmark.runner.outputs import save_job_run, save_job_weights
from benchmark.runner.resources import choose_thread_count
from benchmark.runner.training import train_best_candidate


def execute_job(job: Job, *, device: str, on_progress: StageCallback, blocking: bool = True) -> bool:
    """Execute a job under its file lock, unless it is already done.

    Args:
        job: The job.
        device: The torch device to train on.
        on_progress: Receives the progress of each stage.
        blocking: Whether to wait for the lock if another process holds it.

    Returns:
        True if the job is done; False if it is locked and `blocking` is false.
    """
    try:
        with FileLock(job.store.get_lock_path(job.attempt), blocking=blocking):
            if not job.is_done():
                job.store.save_attempt(job.attempt)
                if job.dependencies:
                    _combine_dependencies(job)
                else:
                    _train_and_save_model(job, device, on_progress)
    except Timeout:
        return False
    job.delete_checkpoint()
    return True


def _train_and_save_model(job: Job, device: str, on_progress: StageCallback) -> None:
    # This imports the method's libraries. A limit applies only to those that are already loaded.
    methods = build_job_methods(job)
    with limit_threads(choose_thread_count(job.cost)) if device == "cpu" else nullcontext():
        candidate, seconds = train_best_candidate(job, methods, device, on_progress)
    save_job_run(
        job,
        probabilities=candidate.probabilities.numpy(),
        curve=candidate.curve,
        seconds=seconds,
        environment=candidate.environment,
        checkpoint_rule=candidate.checkpoint_rule,
        selected=candidate.grid_settings | candidate.selected_values,
    )
    if job.keep_weights:
        if candidate.weights is None:
            raise TypeError("--keep-weights needs weights() on the model that fit() returns. The run itself is stored")
        save_job_weights(job, candidate.weights, candidate.grid_settings)


def _combine_dependencies(job: Job) -> None:
    """Compute and save the run of `job` from the stored probabilities of its dependencies."""
    inputs = []
    for dependency in job.dependencies:
        path = job.store.get_probabilities_path(dependency.attempt)
        if not path.exists():
            raise ValueError(f"its member {dependency.config.reference} did not finish")
        inputs.append(np.load(path))
    combined = combine_probabilities(resolve_method(job.config.reference).spec, inputs)
    member_runs = [job.store.load_run(dependency.attempt) for dependency in job.dependencies]
    member_rules = {run.get_checkpoint_rule() for run in member_runs}
    save_job_run(
        job,
        probabilities=validate_probabilities(combined, inputs[0].shape),
        curve=[],
        seconds=sum(run.seconds or 0 for run in member_runs),
        environment=get_software_versions(),
        checkpoint_rule=member_rules.pop() if len(member_rules) == 1 else None,
        selected={},
    )
