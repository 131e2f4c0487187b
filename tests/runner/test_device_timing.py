"""The time factor, measured with a fake clock."""

from itertools import accumulate

import pytest
import torch

from benchmark.runner import device_timing


@pytest.fixture
def set_step_seconds(monkeypatch):
    """Make the probe's steps take the given durations. Reading the clock once more raises `StopIteration`."""

    def install_clock(durations):
        end_times = accumulate(durations, initial=100)
        monkeypatch.setattr(device_timing, "perf_counter", lambda: next(end_times))
        monkeypatch.setattr(device_timing, "REFERENCE_STEP_SECONDS", 0.1)

    return install_clock


@pytest.mark.parametrize(
    ("durations", "expected_factor"),
    [
        pytest.param([0.3, 0.3, 0.3, 0.3], 3, id="constant"),
        pytest.param([0.05, 0.05, 9], 0.5, id="median ignores an outlier"),
        pytest.param([0.1, 0.1, 0.3, 0.3, 0.3], 3, id="probes for one second"),
        pytest.param([2, 4], 30, id="times at least two steps"),
    ],
)
def test_factor_is_the_median_step_time_over_the_reference(set_step_seconds, durations, expected_factor):
    set_step_seconds(durations)
    assert device_timing.measure_time_factor("cpu", 16) == pytest.approx(expected_factor)


def test_probe_preserves_the_random_state(set_step_seconds):
    set_step_seconds([1, 1])
    expected_state = torch.get_rng_state()
    device_timing.measure_time_factor("cpu", 16)
    assert torch.equal(torch.get_rng_state(), expected_state)


def test_factor_is_per_example(set_step_seconds):
    set_step_seconds([1, 1])
    assert device_timing.measure_time_factor("cpu", 32) == pytest.approx(5)
