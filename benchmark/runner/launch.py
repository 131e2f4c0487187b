"""The steps of `bench run`: plan the jobs, estimate their time, fetch weights, execute, and audit the splits."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

import pandas as pd

from benchmark.log import logger
from benchmark.methods.pretrained import find_local_weights
from benchmark.methods.tracked_files import save_external_locations
from benchmark.runner.estimate import HardwareSpeed, build_plan_frame, estimate_job_seconds, write_cache_markers
from benchmark.runner.executors.local import run_jobs
from benchmark.runner.job import Job
from benchmark.runner.plan import RunPlan, plan_runs
from benchmark.runner.pretrained import attach_pretrained_weights, list_required_weights
from benchmark.runner.request import RunRequest
from benchmark.storage.audits import store_audit
from benchmark.storage.records import Attempt
from benchmark.text import format_count, format_duration
lazy from benchmark.runner.device_timing import measure_hardware_speed
lazy from benchmark.runner.executors.slurm import build_sbatch_options, submit_jobs

MEMORY_NOTICE_GIGABYTES = 2
JobExecutor = Callable[[Mapping[Job, float]], list[Attempt]]
"""Takes jobs with their estimated seconds, runs or submits them, and returns the failed attempts."""


@dataclass(frozen=True, eq=False)
class LaunchResult:
    """The outcome of `launch_runs`."""

    jobs: list[Job]
    """All the jobs of the request, including those that were already done."""
    failed_attempts: list[Attempt]
    plan_frame: pd.DataFrame


def launch_runs(request: RunRequest) -> LaunchResult:
    """Execute the jobs of a request that are not done. With Slurm they are only submitted; a dry run only plans.

    Args:
        request: What to run, and where.

    Returns:
        The jobs, the failures and the plan.

    Raises:
        InputError: If an option or a data set is invalid.
    """
    executor = _select_executor(request)
    plan = plan_runs(request)
    _check_stored_runs(request, plan)
    pending_jobs = [job for job in plan.jobs if not job.is_done()]
    speed = HardwareSpeed()
    if request.dry_run and pending_jobs:
        speed = measure_hardware_speed(request.devices[0] if request.devices else None)
    estimates = estimate_job_seconds(pending_jobs, speed)
    _log_plan(request, plan, estimates, speed)
    failed_attempts = [] if request.dry_run else _execute_plan(request, plan, estimates, executor)
    return LaunchResult(
        jobs=plan.jobs, failed_attempts=failed_attempts, plan_frame=build_plan_frame(plan.jobs, estimates)
    )


def _check_stored_runs(request: RunRequest, plan: RunPlan) -> None:
    """Raise `InputError`, before any training, if a stored run of a planned experiment cannot be loaded."""
    for experiment_key in {job.attempt.experiment.key for job in plan.jobs}:
        request.store.load_runs(experiment_key)


def _select_executor(request: RunRequest) -> JobExecutor:
    if request.slurm_options is None:
        return partial(run_jobs, devices=request.devices)
    options = build_sbatch_options(request.slurm_options, request.devices)
    return partial(submit_jobs, options=options, device=request.devices[0] if request.devices else None)


def _execute_plan(
    request: RunRequest, plan: RunPlan, estimates: Mapping[Job, float], executor: JobExecutor
) -> list[Attempt]:
    request.store.save_request_times(job.attempt.experiment for job in plan.jobs)
    save_external_locations({file for job in plan.jobs for file in job.config.tracked_files})
    for job in plan.jobs:
        job.delete_checkpoint()
    runnable_estimates, failed_attempts = attach_pretrained_weights(estimates, request)
    if runnable_estimates:
        failed_attempts += executor(runnable_estimates)
    for dataset, split in plan.splits:
        store_audit(request.store, dataset, split)
    write_cache_markers(job for job in estimates if job.is_done())
    return failed_attempts


def _log_plan(request: RunRequest, plan: RunPlan, estimates: Mapping[Job, float], speed: HardwareSpeed) -> None:
    done_count = len(plan.jobs) - len(estimates)
    if not estimates:
        logger.info(f"Nothing to do: {format_count(done_count, 'run')} already done.")
        return
    profiles = " and ".join(dict.fromkeys(job.attempt.profile for job in estimates))
    message = f"{format_count(len(estimates), 'run')} to do under {profiles}"
    if done_count:
        message += f" ({done_count:,} already done)"
    logger.info(f"{message}.")
    _log_cost(estimates, speed)
    for weights in list_required_weights(estimates):
        if weights.repository and not find_local_weights(weights, request.supplied_weights):
            logger.info(
                f"To download: the {weights.name} weights, {weights.megabytes} MB "
                f"from huggingface.co/{weights.repository}"
            )


def _log_cost(estimates: Mapping[Job, float], speed: HardwareSpeed) -> None:
    costs = [job.cost for job in estimates if job.cost]
    if not costs:
        return
    message = f"On {speed.name} that takes about {format_duration(sum(estimates.values()))}"
    peak_gigabytes = max(cost.gigabytes for cost in costs)
    if peak_gigabytes > MEMORY_NOTICE_GIGABYTES and not speed.gpu_time_factor:
        message += f", and about {peak_gigabytes:.0f} GB of memory for the largest run"
    if len(costs) < len(estimates):
        message += ", excluding the methods that declare no cost"
    logger.info(f"{message}.")
