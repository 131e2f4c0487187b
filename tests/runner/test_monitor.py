"""An interrupted run resumes from its checkpoint."""

import os
import random
import signal
import time
from pathlib import Path

import pytest
from samples import load_run_outputs

from benchmark import api

pytestmark = [pytest.mark.slow, pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")]


def test_runs_killed_twenty_times_equal_uninterrupted_runs(table, tiny_method, start_run, wait_for_checkpoint):
    seed_options = ["--seed", "0", "--seed", "1", "--seed", "2"]
    api.run(tiny_method, table, seeds=[0, 1, 2], results="uninterrupted")
    rng = random.Random(0)
    stderr = ""
    for _ in range(20):
        with start_run("killed", *seed_options) as process:
            kill_during_training = rng.random() < 0.7
            if kill_during_training:
                wait_for_checkpoint(process, "killed")
            time.sleep(rng.uniform(0, 0.6 if kill_during_training else 3))
            assert process.poll() is None
            send_signal = os.killpg if rng.random() < 0.7 else os.kill
            send_signal(process.pid, signal.SIGKILL)
            stderr += process.stderr.read()
    assert "resuming from its checkpoint" in stderr

    finished_runs = {path: path.read_bytes() for path in Path("killed").glob("runs/*/[!.]*.json")}
    processes = [start_run("killed", *seed_options) for _ in range(2)]
    for process in processes:
        process.communicate()
    assert [process.returncode for process in processes] == [0, 0]
    assert load_run_outputs("killed") == load_run_outputs("uninterrupted")
    assert {path: path.read_bytes() for path in finished_runs} == finished_runs
    assert not list(Path("killed").rglob("*.pt"))


def test_sigint_leaves_a_reported_and_resumable_run(table, tiny_method, bench, start_run, wait_for_checkpoint):
    with start_run("results", step_seconds=0.1) as process:
        wait_for_checkpoint(process, "results")
        os.killpg(process.pid, signal.SIGINT)
        _, stderr = process.communicate(timeout=30)
    assert "Traceback" not in stderr
    assert process.returncode == 130
    assert "1 run failed or did not finish" in bench("report", "--out", "out").out
    assert "resuming from its checkpoint" in bench("run", "--method", tiny_method, "--data", table).err
