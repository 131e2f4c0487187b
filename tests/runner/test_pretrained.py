"""Jobs whose pretrained weights are unavailable."""

from pathlib import Path

import pytest


@pytest.mark.usefixtures("disable_downloads")
def test_offline_demo_skips_pretrained_methods(bench, monkeypatch):
    started_jobs = []

    def record_jobs(jobs, devices):
        started_jobs.extend(jobs)
        return []

    monkeypatch.setattr("benchmark.runner.launch.run_jobs", record_jobs)
    # A directory of this name must not shadow the built-in demo.
    Path("demo").mkdir()
    result = bench("run", "--all")
    assert result.status == 0
    assert "The demo skips" in result.err
    assert "synthetic" in result.err
    assert {job.config.reference for job in started_jobs} == {
        "memoriser",
        "forest",
        "lmcnet",
        "mcnet",
        "tscnn-ds",
        "tfnet",
        "tfnet-aug",
        "esresnet-scratch",
        "esresnet-attention-scratch",
    }
