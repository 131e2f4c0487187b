"""Thread counts, and the number of jobs that run side by side."""

from dataclasses import dataclass

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmark.method import Cost
from benchmark.runner import resources

SMALL = Cost(fit=10)
LARGE = Cost(fit=30_000, step_count=6000)


@dataclass(frozen=True, eq=False)
class FakeJob:
    cost: Cost | None


def describe_machine(monkeypatch, cpu_count, gigabytes=1000):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.setattr(resources.joblib, "cpu_count", lambda: cpu_count)
    monkeypatch.setattr(resources, "measure_available_bytes", lambda: gigabytes * 10**9)


def count_workers(cost, job_count=100):
    return resources.choose_worker_count({FakeJob(cost): cost.fit if cost else 0 for _ in range(job_count)})


@pytest.mark.parametrize(
    ("cost", "expected_thread_count", "expected_worker_count"),
    [
        pytest.param(SMALL, 1, 16, id="short"),
        pytest.param(Cost(fit=600, step_count=3000), 4, 4, id="many small steps"),
        pytest.param(LARGE, 16, 1, id="large steps"),
        pytest.param(Cost(fit=600), 16, 1, id="long without steps"),
        pytest.param(None, 16, 1, id="unknown"),
    ],
)
def test_jobs_share_sixteen_cpus_by_their_size(monkeypatch, cost, expected_thread_count, expected_worker_count):
    describe_machine(monkeypatch, cpu_count=16)
    assert (resources.choose_thread_count(cost), count_workers(cost)) == (expected_thread_count, expected_worker_count)


@given(cpu_count=st.integers(1, 256), seconds=st.floats(0, 1e6), step_count=st.integers(0, 10**6))
def test_workers_never_have_more_threads_than_there_are_cpus(cpu_count, seconds, step_count):
    cost = Cost(fit=seconds, step_count=step_count)
    with pytest.MonkeyPatch.context() as monkeypatch:
        describe_machine(monkeypatch, cpu_count)
        assert 1 <= resources.choose_thread_count(cost) * count_workers(cost) <= cpu_count


@pytest.mark.parametrize(("gigabytes", "expected_worker_count"), [(13, 3), (1, 1)])
def test_workers_fit_into_the_available_memory(monkeypatch, gigabytes, expected_worker_count):
    describe_machine(monkeypatch, cpu_count=16, gigabytes=gigabytes)
    assert count_workers(Cost(fit=10, gigabytes=4)) == expected_worker_count


def test_a_few_seconds_of_work_start_no_second_worker(monkeypatch):
    describe_machine(monkeypatch, cpu_count=16)
    assert count_workers(Cost(fit=1), job_count=6) == 1


def test_omp_num_threads_bounds_all_workers_together(monkeypatch):
    describe_machine(monkeypatch, cpu_count=16)
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    assert (count_workers(SMALL), resources.choose_thread_count(LARGE)) == (3, 3)


def test_groups_ascend_by_thread_count_and_keep_the_order_of_their_jobs(monkeypatch):
    describe_machine(monkeypatch, cpu_count=2)
    unknown, first, large, second = map(FakeJob, (None, SMALL, LARGE, SMALL))
    groups = resources.group_by_thread_count({unknown: 0, first: 1, large: 2, second: 3})
    assert [list(group.items()) for group in groups] == [[(first, 1), (second, 3)], [(unknown, 0), (large, 2)]]
