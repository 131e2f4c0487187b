"""Writing a job's outputs, and finding them damaged."""

import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from samples import BENCH, load_run_outputs

from benchmark import api

LIMIT_FILE_SIZE = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000)); "


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="relies on Linux's file size limit")
def test_full_disk_gives_one_error_that_names_the_path(table, tiny_method, bench):
    api.run(tiny_method, table, splits="official", folds=1)
    expected_outputs = load_run_outputs("results")
    arguments = ["run", "--method", tiny_method, "--data", table, "--split", "official"]
    result = subprocess.run(
        [*BENCH[:-1], LIMIT_FILE_SIZE + BENCH[-1], *arguments],
        env=os.environ | {"BENCH_CHECKPOINT_SECONDS": "0"},
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.returncode == 2
    (error_line,) = [line for line in result.stderr.splitlines() if os.strerror(errno.EFBIG) in line]
    assert str(Path("results", "scratch")) in error_line
    assert load_run_outputs("results") == expected_outputs
    assert bench(*arguments).status == 0


def test_unwritable_results_directory_is_named_before_training(table, expect_input_error):
    # Permissions do not bind root, but nobody can create a directory under a file.
    Path("results").mkdir()
    Path("results/asked").touch()
    stderr = expect_input_error("run", "--method", "memoriser", "--data", table)
    assert str(Path("results", "asked")) in stderr
    assert "Running on" not in stderr


@pytest.mark.slow
def test_truncated_checkpoints_and_weights_are_recomputed(table, tiny_method, bench):
    arguments = ["run", "--method", tiny_method, "--data", table, "--split", "official", "--keep-weights"]
    bench(*arguments)
    expected_outputs = load_run_outputs("results")
    weights_paths = sorted(Path("results").glob("weights/*/*"))
    expected_weights = [path.read_bytes() for path in weights_paths]
    for weights_path, size_bytes in zip(weights_paths, (0, 10, 2000), strict=True):
        checkpoint_path = Path("results/scratch", weights_path.parent.name, weights_path.stem, "checkpoint.pt")
        checkpoint_path.parent.mkdir(parents=True)
        torch.save({"state": torch.zeros(1000)}, checkpoint_path)
        os.truncate(checkpoint_path, size_bytes)
        os.truncate(weights_path, size_bytes)
    result = bench(*arguments)
    assert result.status == 0
    assert result.err.count("is empty or truncated, so training starts again") == 3
    assert load_run_outputs("results") == expected_outputs
    assert [path.read_bytes() for path in weights_paths] == expected_weights
