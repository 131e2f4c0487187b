"""Status 1 is a finding, such as a leak. It never stands for a crash or a disk error."""

import errno
import os
import subprocess
from pathlib import Path

import pytest
from samples import BENCH

from benchmark import api


@pytest.mark.parametrize("error", [RuntimeError("bug"), EOFError("bug"), MemoryError("bug")])
def test_a_crash_exits_with_status_4(bench, table, monkeypatch, error):
    def raise_error(*_, **__):
        raise error

    monkeypatch.setattr(api, "audit", raise_error)
    result = bench("audit", table)
    assert result.status == 4
    assert f"{type(error).__name__}: bug" in result.err


def test_a_full_disk_is_reported_with_the_path(expect_input_error, table, monkeypatch):
    def raise_disk_full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setenv("BENCH_CACHE", "cache")
    monkeypatch.setattr(os, "fsync", raise_disk_full)
    message = expect_input_error("audit", table).splitlines()[-1]
    assert message.startswith(f"Error: {Path('cache').absolute()}")
    assert message.endswith(".json: No space left on device.")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_behind_standard_output_exits_with_status_2():
    with Path("/dev/full").open("w") as output:
        result = subprocess.run([*BENCH, "data", "list"], stdout=output, stderr=subprocess.PIPE, text=True, check=False)
    assert result.returncode == 2
    assert "No space left on device" in result.stderr
    assert "Traceback" not in result.stderr


def test_a_closed_pipe_exits_with_status_141():
    read_end, write_end = os.pipe()
    os.close(read_end)
    result = subprocess.run([*BENCH, "data", "list"], stdout=write_end, stderr=subprocess.PIPE, check=False)
    os.close(write_end)
    assert (result.returncode, result.stderr) == (141, b"")
