"""Time estimates."""

import pytest

from benchmark import api
from benchmark.runner.estimate import HardwareSpeed


@pytest.fixture
def estimate_seconds(table, monkeypatch):
    def estimate_plan_seconds(method, **time_factors):
        speed = HardwareSpeed(**time_factors)
        monkeypatch.setattr("benchmark.runner.launch.measure_hardware_speed", lambda device: speed)
        return api.run(method, table, profile="paper", dry_run=True).plan["seconds"].sum()

    return estimate_plan_seconds


def test_dry_run_scales_its_estimate_by_the_cpu_time_factor(estimate_seconds):
    reference_seconds = estimate_seconds("lmcnet")
    assert reference_seconds > 0
    assert estimate_seconds("lmcnet", cpu_time_factor=3) == pytest.approx(3 * reference_seconds)


def test_a_gpu_shortens_the_training_of_a_network(estimate_seconds):
    assert estimate_seconds("tfnet", gpu_time_factor=0.002) < estimate_seconds("tfnet") / 50


def test_a_gpu_does_not_shorten_a_scikit_learn_method(estimate_seconds):
    assert estimate_seconds("forest", gpu_time_factor=0.002) == estimate_seconds("forest")


def test_a_dry_run_for_a_gpu_that_is_absent_estimates_for_the_cpu(table, bench, monkeypatch):
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    result = bench("run", "--method", "lmcnet", "--data", table, "--device", "cuda", "--dry-run")
    assert result.status == 0
    assert "On this machine's CPU" in result.err
