"""Fixtures that the runner's tests share."""

import os
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import pytest
from samples import BENCH, TINY_NETWORK

lazy from benchmark.runner.execute import execute_job

# A shell's background jobs ignore SIGINT, and their children inherit that.
RESTORE_SIGINT = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler); "


@pytest.fixture
def tiny_method(tmp_path):
    """The reference of a tiny network, whose file is in the working directory."""
    (tmp_path / "tiny.py").write_text(TINY_NETWORK)
    return "tiny.py:Tiny"


@pytest.fixture
def execute_in_process(monkeypatch):
    """Make `api.run` execute its jobs in this process. That is quicker, and a job's exception reaches the test."""

    def execute_jobs(estimates, devices):
        for job in estimates:
            execute_job(job, device="cpu", on_progress=lambda stage, fraction: None)
        return []

    monkeypatch.setattr("benchmark.runner.launch.run_jobs", execute_jobs)
    monkeypatch.setattr("benchmark.runner.launch.store_audit", lambda *arguments: None)


@pytest.fixture
def start_run(table, tiny_method):
    """Start `bench run` of the tiny network in a new process group, with a checkpoint at every step."""

    def start_process(results_directory, *options, step_seconds=0.02):
        arguments = ["run", "--method", tiny_method, "--data", table, "--results", results_directory, *options]
        return subprocess.Popen(
            [*BENCH[:-1], RESTORE_SIGINT + BENCH[-1], *arguments],
            env=os.environ | {"BENCH_CHECKPOINT_SECONDS": "0", "STEP_SECONDS": str(step_seconds)},
            text=True,
            start_new_session=True,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
        )

    return start_process


@pytest.fixture
def wait_for_checkpoint():
    """Wait until a running process writes a new checkpoint to a results directory."""

    def list_checkpoints(results_directory):
        with suppress(FileNotFoundError):
            paths = Path(results_directory).glob("scratch/*/*/checkpoint.pt")
            return {(path, path.stat().st_mtime_ns) for path in paths}
        return set()

    def poll_checkpoints(process, results_directory):
        initial_checkpoints = list_checkpoints(results_directory)
        while not list_checkpoints(results_directory) - initial_checkpoints:
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.005)

    return poll_checkpoints


@pytest.fixture
def disable_downloads(monkeypatch):
    """Make all pretrained weights unavailable."""

    def fail_download(*arguments, **options):
        raise FileNotFoundError("offline")

    monkeypatch.setattr("benchmark.methods.pretrained.find_local_weights", lambda *arguments: None)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", fail_download)
