"""The remaining time that the progress bar shows."""

from dataclasses import dataclass
from types import SimpleNamespace

import pytest

from benchmark.method import Cost
from benchmark.runner import remaining_time
from benchmark.runner.remaining_time import RemainingTime


@dataclass(eq=False)
class TenSecondJob:
    cost = Cost(fit=10)
    record_curve = False
    test_indices = ()
    config = SimpleNamespace(grid_points=[{}])


def install_fake_clock(monkeypatch):
    clock = SimpleNamespace(seconds=0)
    monkeypatch.setattr(remaining_time, "time", SimpleNamespace(monotonic=lambda: clock.seconds))
    return clock


@pytest.mark.parametrize(
    ("elapsed_seconds", "stage", "fraction", "expected_seconds"),
    [(50, "features", 0.5, 70), (100, "training", 0, 20), (105, "training", 0.5, 15)],
)
def test_features_that_take_their_estimated_time_leave_the_estimate(
    monkeypatch, elapsed_seconds, stage, fraction, expected_seconds
):
    clock = install_fake_clock(monkeypatch)
    first_job = TenSecondJob()
    remaining = RemainingTime({first_job: 110, TenSecondJob(): 10})
    clock.seconds = elapsed_seconds
    remaining.record_progress(first_job, stage, fraction)
    assert remaining.estimate_seconds() == pytest.approx(expected_seconds)


def test_a_machine_at_half_the_speed_doubles_the_estimate(monkeypatch):
    clock = install_fake_clock(monkeypatch)
    first_job = TenSecondJob()
    remaining = RemainingTime({first_job: 10, TenSecondJob(): 10})
    clock.seconds = 20
    remaining.record_progress(first_job, "training", 1)
    assert remaining.completed_fraction == 0.5
    assert remaining.estimate_seconds() == pytest.approx(20, rel=0.05)
