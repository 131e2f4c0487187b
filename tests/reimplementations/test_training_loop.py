"""The shared training loop."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from torch import nn

from benchmark.method import Feature, Task, Training
from reimplementations.settings import EpochSettings
from reimplementations.training import NetworkMethod
from reimplementations.training_loop import select_batch_indices


@given(st.integers(2, 200), st.integers(2, 40))
def test_an_epoch_takes_each_clip_once_and_no_batch_has_one_clip(clip_count, size):
    settings = EpochSettings(epochs=1, batch=size, rate=1)
    batches = [
        select_batch_indices(clip_count, settings, step, 0) for step in range(settings.count_total_steps(clip_count))
    ]
    assert sorted(np.concatenate(batches)) == list(range(clip_count))
    assert all(2 <= len(batch) <= size + 1 for batch in batches)


class NormalizingMethod(NetworkMethod):
    """Trains for one step on clips whose value is always 10."""

    width = 1

    def __init__(self, initial_mean):
        super().__init__(Task(2, 1, 1), EpochSettings(epochs=1, batch=4, rate=0), {})
        self.initial_mean = initial_mean

    def feature(self):
        return Feature(rate_hz=8000)

    def network(self):
        return nn.Sequential(nn.BatchNorm1d(1), nn.Flatten(), nn.Linear(1, 2))

    def initialise(self, network):
        network[0].running_mean.fill_(self.initial_mean)


@pytest.mark.parametrize(
    ("initial_mean", "expected_mean"), [(0, 10), (5, 0.9 * 5 + 0.1 * 10)], ids=["untrained", "pretrained"]
)
def test_only_untrained_running_statistics_are_discarded(initial_mean, expected_mean):
    inputs = {"input": [np.full((1, 1), 10, np.float32)] * 4}
    model = NormalizingMethod(initial_mean).fit(inputs, np.arange(4) % 2, np.arange(4), Training())
    assert model.network[0].running_mean.item() == pytest.approx(expected_mean)
