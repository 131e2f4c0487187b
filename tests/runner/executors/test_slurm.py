"""The Slurm executor, against a real single-node cluster on the loopback interface."""

import os
import re
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import pytest
from samples import TINY_NETWORK, load_run_outputs

from benchmark import api
from benchmark.runner.executors.slurm import _create_submitit_executor, build_sbatch_options
from benchmark.storage.store import ResultsStore

SLURM_CONF_TEMPLATE = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
SlurmUser=root
AuthInfo=socket={directory}/munge.socket
StateSaveLocation={directory}/state
SlurmdSpoolDir={directory}/spool
SlurmctldPidFile={directory}/slurmctld.pid
SlurmdPidFile={directory}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SlurmdParameters=config_overrides
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SelectType=select/cons_tres
SchedulerParameters=sched_interval=1,batch_sched_delay=0
KillWait=1
ReturnToService=2
NodeName={host} NodeAddr=127.0.0.1 CPUs={cpu_count} RealMemory=16000
PartitionName=main Nodes=ALL Default=YES State=UP
"""
CPU_COUNT = os.cpu_count()
SUBMIT_ARGUMENTS = [
    "run",
    "--method",
    "tiny.py:Tiny",
    "--split",
    "official",
    "--slurm",
    "--slurm-set",
    f"cpus-per-task={CPU_COUNT}",
]


def run_command(*command):
    """Return the words of the command's standard output."""
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout.split()


def wait_until(condition, timeout_seconds=180):
    deadline = time.monotonic() + timeout_seconds
    while not condition():
        assert time.monotonic() < deadline, run_command("squeue")
        time.sleep(0.2)


def list_queued_ids():
    return sorted(run_command("squeue", "--noheader", "--array", "--format=%i"))


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def interrupt_job(command, *, job_id, fold):
    """Run `command` on a job once it has a checkpoint, and wait until the job is requeued unfinished."""
    wait_until(lambda: list(Path("results").glob(f"scratch/*/{fold}-0/checkpoint.pt")))
    subprocess.run([*command, job_id], check=True)
    wait_until(lambda: run_command("squeue", "--noheader", "--format=%T", f"--jobs={job_id}") == ["PENDING"])
    assert not list(Path("results").glob(f"runs/*/{fold}-0.json"))


@pytest.fixture(scope="module")
def slurm():
    if not all(map(shutil.which, ("slurmctld", "slurmd", "sbatch", "munged"))) or os.geteuid() != 0:
        pytest.skip("needs Slurm's daemons and munge, run as root")
    with tempfile.TemporaryDirectory() as name, pytest.MonkeyPatch.context() as patch, ExitStack() as daemons:
        directory = Path(name)
        (directory / "key").write_bytes(os.urandom(64))
        configuration = SLURM_CONF_TEMPLATE.format(
            host=socket.gethostname().partition(".")[0],
            directory=directory,
            ports=[find_free_port(), find_free_port()],
            cpu_count=CPU_COUNT,
        )
        (directory / "slurm.conf").write_text(configuration)
        patch.setenv("SLURM_CONF", str(directory / "slurm.conf"))
        munged_command = [
            "munged",
            "--foreground",
            "--force",
            f"--socket={directory}/munge.socket",
            f"--key-file={directory}/key",
            f"--pid-file={directory}/munge.pid",
            f"--seed-file={directory}/seed",
        ]
        for command in (munged_command, ["slurmctld", "-D"], ["slurmd", "-D"]):
            daemon = daemons.enter_context(subprocess.Popen(command))
            daemons.callback(daemon.terminate)
            wait_until((directory / "munge.socket").exists, timeout_seconds=10)
        wait_until(lambda: run_command("sinfo", "--noheader", "--format=%T") == ["idle"], timeout_seconds=60)
        yield
        run_command("scancel", "--user=root")
        wait_until(lambda: not list_queued_ids())


@pytest.mark.slow
def test_requeued_and_timed_out_jobs_match_a_local_run(slurm, table, tiny_method, bench, monkeypatch):
    api.run(tiny_method, table, splits="official", folds=[1, 2], results="local")
    monkeypatch.setenv("BENCH_CHECKPOINT_SECONDS", "0")
    monkeypatch.setenv("STEP_SECONDS", "0.25")
    arguments = [*SUBMIT_ARGUMENTS, "--data", table, "--fold", "1", "--fold", "2"]
    assert "Submitted 2 runs" in bench(*arguments).err
    job_ids = list_queued_ids()
    assert len(job_ids) == 2
    assert set(run_command("squeue", "--noheader", "--format=%j")) == {"escbench"}

    resubmission = bench(*arguments)
    assert "2 runs already queued" in resubmission.err
    assert "Submitted" not in resubmission.err
    assert list_queued_ids() == job_ids

    interrupt_job(["scontrol", "requeue"], job_id=job_ids[0], fold=1)
    # Slurm sends SIGUSR2 shortly before a job's time limit.
    interrupt_job(["scancel", "--signal=USR2"], job_id=job_ids[1], fold=2)
    for job_id in job_ids:
        subprocess.run(["scontrol", "update", f"JobId={job_id}", "StartTime=now"], check=True)
    wait_until(lambda: not list_queued_ids())
    assert load_run_outputs("results") == load_run_outputs("local")
    assert all("resuming from its checkpoint" in log.read_text() for log in Path("results").rglob("*_log.out"))
    assert "Nothing to do" in bench(*arguments).err


@pytest.mark.slow
def test_fusion_runs_after_its_members_while_a_job_with_changed_code_fails(slurm, table, tiny_method, bench):
    run_command("scontrol", "update", "PartitionName=main", "State=DOWN")
    bench(*SUBMIT_ARGUMENTS, "--data", table, "--fold", "1", "--method", "tscnn-ds", "--profile", "smoke")
    assert len(list_queued_ids()) == 4
    Path("tiny.py").write_text(TINY_NETWORK.replace("0.3", "0.4"))
    run_command("scontrol", "update", "PartitionName=main", "State=UP")
    wait_until(lambda: not list_queued_ids())
    assert sorted(key[0] for key in load_run_outputs("results")) == ["lmcnet", "mcnet", "tscnn-ds"]
    (attempt,) = ResultsStore(Path("results")).load_unfinished_attempts()
    assert "its code or files changed" in attempt.error


@pytest.mark.slow
@pytest.mark.parametrize(
    ("option", "expected_pattern"),
    [("partiton=main", "Did you mean 'partition'"), ("partition=absent", "(?i)invalid partition")],
)
def test_invalid_sbatch_option_is_rejected(slurm, table, tiny_method, expect_input_error, option, expected_pattern):
    stderr = expect_input_error(*SUBMIT_ARGUMENTS, "--data", table, "--slurm-set", option)
    assert re.search(expected_pattern, stderr)
    assert list_queued_ids() == []


@pytest.mark.slow
def test_job_has_the_requested_name_and_srun_repeats_the_cpu_count(slurm):
    options = build_sbatch_options({"job-name": "birds", "cpus-per-task": CPU_COUNT}, devices=[])
    executor = _create_submitit_executor(ResultsStore(Path("results").absolute()), options)
    job = executor.submit(os.system, 'echo "$SLURM_JOB_NAME" > name')
    wait_until(lambda: not list_queued_ids())
    assert Path("name").read_text().strip() == "birds"
    # This cluster binds no task to CPUs, so only the script shows what srun requests.
    (srun_line,) = [line for line in job.paths.submission_file.read_text().splitlines() if line.startswith("srun ")]
    assert f"--cpus-per-task={CPU_COUNT}" in srun_line.split()


def test_slurm_option_is_rejected_without_slurm(expect_input_error, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert "login node" in expect_input_error("run", "--method", "forest", "--slurm")
