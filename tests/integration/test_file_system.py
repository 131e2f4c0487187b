"""Paths with `~`, read-only directories, and memory use."""

import os
import shutil
import subprocess
import sys
import tracemalloc
from pathlib import Path

import pandas as pd
import pytest
from samples import make_noise, write_audio

from benchmark import api

SCORE_ARGUMENTS = ["--name", "Mine", "--split", "official"]


@pytest.fixture
def predictions_path(table):
    frame = pd.read_csv(table)
    frame[["path", "label"]].rename(columns={"label": "prediction"}).to_csv("predictions.csv", index=False)
    return "predictions.csv"


@pytest.fixture
def home_directory(tmp_path, monkeypatch, predictions_path):
    """Make the directory with the data the home directory, and change to another one."""
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "other").mkdir()
    monkeypatch.chdir(tmp_path / "other")
    return tmp_path


@pytest.mark.parametrize(
    ("command", "output_name"),
    [
        ("split ~/data --out ~/folds.csv", "folds.csv"),
        ("audit ~/data/clips.csv --audio-directory ~/data --split ~/data/clips.csv --pairs ~/pairs.csv", "pairs.csv"),
        ("score ~/predictions.csv --data ~/data --name Mine --split official --results ~/results", "results"),
    ],
)
def test_a_tilde_is_the_home_directory(bench, home_directory, command, output_name):
    result = bench(*command.split())
    assert result.status == 0, result.err
    assert (home_directory / output_name).exists()
    assert not Path("~").exists()


def run_unprivileged(*command):
    """Run `command` so that permission bits apply. For root, that requires dropping `CAP_DAC_OVERRIDE`."""
    prefix = []
    if os.geteuid() == 0:
        if not shutil.which("setpriv"):
            pytest.skip("root ignores permission bits, and setpriv is not installed")
        prefix = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]
    return subprocess.run([*prefix, *map(str, command)], capture_output=True, text=True, check=False)


def make_read_only(directory):
    for path in (directory, *directory.rglob("*")):
        path.chmod(0o555)
    if "Permission denied" not in run_unprivileged("env", "LC_ALL=C", "touch", directory / "probe").stderr:
        pytest.skip("this process cannot be made subject to permission bits")


def run_bench_unprivileged(*arguments):
    return run_unprivileged(Path(sys.executable).with_name("bench"), *arguments)


def test_a_read_only_data_directory_is_audited(table):
    make_read_only(table.parent)
    result = run_bench_unprivileged("audit", table)
    assert result.returncode == 0, result.stderr


def test_a_read_only_results_directory_gives_an_error_with_its_path(table, predictions_path, tmp_path):
    results_directory = tmp_path / "locked"
    results_directory.mkdir()
    make_read_only(results_directory)
    result = run_bench_unprivileged(
        "score", predictions_path, "--data", table, *SCORE_ARGUMENTS, "--results", results_directory
    )
    assert result.returncode == 2
    assert str(results_directory) in result.stderr
    assert "Traceback" not in result.stderr


def measure_peak_bytes(clip_count):
    """Return the peak of traced memory while `clip_count` new clips, of 640 kB when decoded, are validated."""
    for index in range(clip_count):
        samples = make_noise(1000 * clip_count + index, seconds=10, rate_hz=16000)
        write_audio(f"data{clip_count}/{'ab'[index % 2]}/{index}.wav", samples, 16000)
    tracemalloc.start()
    try:
        assert api.verify(f"data{clip_count}")
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_validation_does_not_retain_the_audio_of_each_clip():
    measure_peak_bytes(4)  # The first call imports modules.
    added_audio_bytes = 80 * 640_000
    assert measure_peak_bytes(120) - measure_peak_bytes(40) < added_audio_bytes / 4
