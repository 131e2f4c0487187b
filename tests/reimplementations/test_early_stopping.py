"""Early stopping, and the hooks for the optimizer, the scheduler and the loss."""

import numpy as np
import pytest
import torch
from torch import nn
from torch.optim.lr_scheduler import ReduceLROnPlateau, StepLR

from benchmark.method import Feature, Task, Training, ValidationSubset
from reimplementations.settings import EarlyStoppingSettings, EpochSettings
from reimplementations.training import NetworkMethod

INPUTS = {"input": [np.ones((1, 1), np.float32)] * 4}
LABELS = np.zeros(4, int)


class RisingLogit(NetworkMethod):
    """Each step, which is a whole epoch, adds the learning rate to the logit of class 0. It starts at 0."""

    width = 1

    def feature(self):
        return Feature(rate_hz=8000)

    def network(self):
        return nn.Sequential(nn.Flatten(), nn.Linear(1, 2, bias=False))

    def initialise(self, network):
        nn.init.zeros_(network[1].weight)

    def build_optimizer(self, network):
        return torch.optim.SGD(network.parameters(), self.settings.rate)

    def compute_loss(self, logits, targets):
        return -logits[:, 0].mean()


class HalvingRate(RisingLogit):
    def build_scheduler(self, optimizer, step_count, steps_per_epoch):
        return StepLR(optimizer, steps_per_epoch, gamma=0.5)


class HalvingRateOnPlateau(RisingLogit):
    def build_scheduler(self, optimizer, step_count, steps_per_epoch):
        return ReduceLROnPlateau(optimizer, factor=0.5, patience=0)


def fit_model(method_class, settings, validation_labels=None):
    """Return the trained model, and the logit of class 0 after each epoch."""
    logits = []
    validation = validation_labels and ValidationSubset(INPUTS, np.array(validation_labels), metric="loss")
    training = Training(validation=validation, report=lambda progress, model, state: logits.append(get_logit(model)))
    return method_class(Task(2, 1, 1), settings, {}).fit(INPUTS, LABELS, np.arange(4), training), logits


def get_logit(model):
    return model.network[1].weight[0].item()


def test_hooks_replace_the_optimizer_the_scheduler_and_the_loss():
    _, logits = fit_model(HalvingRate, EpochSettings(epochs=3, batch=4, rate=1))
    assert logits == [1, 1.5, 1.75]


def test_training_stops_after_the_stalled_epochs_and_keeps_the_best():
    # With 3 of 4 clips in class 0, the loss is lowest at a logit of ln 3 = 1.1, which the 4th step of 0.25 is nearest.
    settings = EarlyStoppingSettings(epochs=50, batch=4, rate=0.25, max_stalled_epochs=3)
    model, logits = fit_model(RisingLogit, settings, validation_labels=[0, 0, 0, 1])
    assert len(logits) == 4 + 3
    assert (model.selected_values, get_logit(model)) == ({"epoch": 4}, 1)


def test_plateau_scheduler_follows_the_validation_loss():
    settings = EarlyStoppingSettings(epochs=4, batch=4, rate=1)
    _, logits = fit_model(HalvingRateOnPlateau, settings, validation_labels=[1, 1, 1, 1])
    assert logits == [1, 2, 2.5, 2.75]


def test_plateau_scheduler_without_validation_is_refused():
    with pytest.raises(ValueError, match="EarlyStoppingSettings"):
        fit_model(HalvingRateOnPlateau, EpochSettings(epochs=1, batch=4, rate=1))
