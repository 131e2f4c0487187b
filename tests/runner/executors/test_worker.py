"""A worker process isolates the failure of a method."""

import os
from pathlib import Path

import pytest
from samples import load_run_outputs

from benchmark import api

FAILING_METHODS = """
import os, signal
import numpy as np
from benchmark.method import Feature

class Base:
    def __init__(self, task, settings, weights): pass
    def features(self): return {"sound": Feature(rate_hz=8000)}
    def fit(self, inputs, labels, recordings, training): return self
class Crashes(Base):
    def predict(self, inputs): return 1 / 0
class Killed(Base):
    def predict(self, inputs): os.kill(os.getpid(), signal.SIGKILL)
class Nan(Base):
    def predict(self, inputs): return np.full((len(inputs["sound"]), 2), np.nan)
class Shape(Base):
    def predict(self, inputs): return np.zeros(len(inputs["sound"]))
"""
EXPECTED_ERRORS = {
    "failing.py:Crashes": "division by zero (failing.py, line 11)",
    "failing.py:Killed": "memory runs out",
    "failing.py:Nan": "NaN",
    "failing.py:Shape": "shape (8,)",
    "esresnet": "cannot be downloaded",
}


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
@pytest.mark.usefixtures("disable_downloads")
def test_failures_are_reported_and_do_not_stop_other_methods(table, bench):
    Path("failing.py").write_text(FAILING_METHODS)
    options = [f"--method={method}" for method in [*EXPECTED_ERRORS, "memoriser"]]
    result = bench("run", *options, "--data", table, "--split", "official", "--fold", "1")
    assert result.status == 1
    assert [key[0] for key in load_run_outputs("results")] == ["memoriser"]
    bench("report", "--out", "out")
    for message in EXPECTED_ERRORS.values():
        assert message in result.out
        assert message in Path("out/index.html").read_text()


def test_the_repr_of_a_result_shows_its_failures(table):
    Path("failing.py").write_text(FAILING_METHODS)
    last_line = repr(api.run("failing.py:Crashes", table, splits="official", folds=1)).splitlines()[-1]
    assert last_line.startswith("1 run failed")
    assert last_line.endswith(EXPECTED_ERRORS["failing.py:Crashes"])
