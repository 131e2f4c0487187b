"""Decides how many threads a job has on the CPU, and how many jobs run side by side.

The thread count changes how sums are rounded. So it follows from the job and the machine alone, never from other jobs.
"""

import math
import os
from collections import defaultdict
from collections.abc import Mapping

import joblib

from benchmark.method import Cost
from benchmark.runner.job import Job
from benchmark.runner.memory import measure_available_bytes

MAX_SINGLE_THREAD_SECONDS = 15
"""A job whose `Cost.fit` is at most this has one thread. Running alone, it loses seconds at most."""
MIN_STEP_SECONDS_PER_THREAD = 0.05
"""Below this much of a training step for each thread, synchronizing the threads takes most of their gain."""
MIN_SECONDS_PER_WORKER = 10
"""Less work does not repay starting another process."""
MIN_WORKER_GIGABYTES = 1.5


def get_thread_budget() -> int:
    """Return the number of threads that all jobs may use together: the CPU count, or `OMP_NUM_THREADS` if lower."""
    # Unlike `os.process_cpu_count`, this also respects a container's CPU quota.
    cpu_count = joblib.cpu_count()
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(cpu_count, int(limit))) if limit.isdecimal() else cpu_count


def choose_thread_count(cost: Cost | None) -> int:
    """Return the thread count of a job with `cost`. A job of unknown size has the whole budget."""
    budget = get_thread_budget()
    if cost is None:
        return budget
    if cost.fit <= MAX_SINGLE_THREAD_SECONDS:
        return 1
    if not cost.step_count:
        return budget
    max_thread_count = math.ceil(cost.fit / cost.step_count / MIN_STEP_SECONDS_PER_THREAD)
    concurrent_job_count = max(1, budget // max_thread_count)
    return budget // concurrent_job_count


def group_by_thread_count(estimates: Mapping[Job, float]) -> list[dict[Job, float]]:
    """Divide the jobs of `estimates` by ascending thread count. Each group keeps their order and their seconds."""
    groups: dict[int, dict[Job, float]] = defaultdict(dict)
    for job, seconds in estimates.items():
        groups[choose_thread_count(job.cost)][job] = seconds
    return [groups[thread_count] for thread_count in sorted(groups)]


def choose_worker_count(estimates: Mapping[Job, float]) -> int:
    """Return how many of the jobs run side by side, given the estimated seconds of each."""
    thread_count = max(choose_thread_count(job.cost) for job in estimates)
    job_gigabytes = max(job.cost.gigabytes if job.cost else 0 for job in estimates)
    limits = (
        len(estimates),
        get_thread_budget() // thread_count,
        sum(estimates.values()) // MIN_SECONDS_PER_WORKER,
        measure_available_bytes() / 1e9 // max(job_gigabytes, MIN_WORKER_GIGABYTES),
    )
    return max(1, int(min(limits)))
