"""Concurrent commands and workers on one machine."""

from pathlib import Path

import pytest
from samples import TINY_NETWORK, load_run_json, load_run_outputs

from benchmark.parallel import get_cpu_count

LOG_THREAD_POOLS = """
import sys

def log_thread_pools(frame, event, argument):
    if event == "call" and frame.f_code.co_qualname == "EstimatorMethod.fit":
        pools = sys.modules["threadpoolctl"].threadpool_info()
        print(max(pool["num_threads"] for pool in pools), file=open("log", "a"), flush=True)

sys.setprofile(log_thread_pools)
"""
LOG_TRAINING = "    def initialise(self, network):\n        print('trained', file=open('log', 'a'))\n"


@pytest.mark.slow
def test_concurrent_commands_train_each_run_once(start_run):
    Path("tiny.py").write_text(TINY_NETWORK + LOG_TRAINING)
    processes = [start_run("results", "--device", "cpu", "--device", "cpu", step_seconds=0.03) for _ in range(2)]
    for process in processes:
        _, stderr = process.communicate()
        assert "Running on cpu, cpu" in stderr
    assert Path("log").read_text().count("trained") == len(load_run_outputs("results")) == 6


@pytest.mark.slow
@pytest.mark.skipif(get_cpu_count() < 2, reason="needs two CPUs")
def test_small_jobs_run_side_by_side_and_give_the_results_that_they_give_alone(table, bench, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    options = ["run", "--method", "lmcnet", "--data", table, "--split", "official", "--set", "epochs=3"]
    monkeypatch.setattr("benchmark.runner.resources.MIN_SECONDS_PER_WORKER", 1e9)
    assert "at a time" not in bench(*options, "--results", "alone").err
    monkeypatch.setattr("benchmark.runner.resources.MIN_SECONDS_PER_WORKER", 1e-9)
    assert "so 2 run at a time" in bench(*options, "--results", "together").err
    assert load_run_outputs("together") == load_run_outputs("alone")
    assert [run["environment"]["threads"] for run in load_run_json("together")] == ["1"] * 3


@pytest.mark.skipif(get_cpu_count() < 2, reason="needs two CPUs")
def test_a_workers_first_job_limits_the_libraries_that_its_method_imports(table, bench, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    monkeypatch.delenv("OPENBLAS_NUM_THREADS", raising=False)
    # A worker imports this at its start. It logs the thread pools at each fit.
    Path("hooks").mkdir()
    Path("hooks/sitecustomize.py").write_text(LOG_THREAD_POOLS)
    monkeypatch.syspath_prepend("hooks")
    assert bench("run", "--method", "memoriser", "--data", table, "--split", "official").status == 0
    assert Path("log").read_text().split() == ["1"] * 3
