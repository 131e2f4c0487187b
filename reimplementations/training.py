"""Subclass `NetworkMethod` to train a `torch.nn.Module` with the shared training loop."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from types import MappingProxyType

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim import Optimizer
from torch.optim.lr_scheduler import LambdaLR, LRScheduler, OneCycleLR

from benchmark.method import Feature, Inputs, Task, Training
from reimplementations.network_model import INPUT, NetworkModel
from reimplementations.settings import EarlyStoppingSettings, NetworkSettings
from reimplementations.training_loop import train_network
from reimplementations.waveform import crop_randomly, iterate_windows, pad_or_crop_centered


class NetworkMethod[Settings: NetworkSettings](ABC):
    """A network, trained on one cached feature whose last axis is time. By default it uses Adam and cross-entropy."""

    settings: Settings = None  # type: ignore[assignment]
    """A subclass that has no `Spec` sets them here."""
    settings_grid: Mapping[str, Sequence[object]] = MappingProxyType({})
    """Values by setting. Each fold selects a combination on validation clips. A `Spec` has a field for it instead."""
    amsgrad = False
    """Whether Adam uses the AMSGrad variant."""
    channels_last = False
    """Faster for 2-D convolutions, but their outputs then need `reshape` or `flatten` instead of `view`."""
    replayable = False
    """Faster on a GPU, through CUDA graphs. `forward` and the loss then need static control flow and torch's RNG."""

    def __init__(self, task: Task, settings: Settings, weights: Mapping[str, Path]) -> None:
        self.task = task
        self.settings = settings
        self.weights = weights

    @abstractmethod
    def feature(self) -> Feature:
        """Return the feature that is cached for each clip."""

    @property
    @abstractmethod
    def width(self) -> int:
        """The length of the network's input, in steps of the feature's last axis."""

    @abstractmethod
    def network(self) -> nn.Module:
        """Build a network that maps a batch of windows to `(batch, class)` logits."""

    def initialise(self, network: nn.Module) -> None:  # noqa: B027
        """Set the initial weights of `network`. By default it keeps torch's."""

    def build_optimizer(self, network: nn.Module) -> Optimizer:
        """Build the optimizer of `network`, which is already on its device."""
        settings = self.settings
        return torch.optim.Adam(
            network.parameters(), settings.rate, weight_decay=settings.weight_decay, amsgrad=self.amsgrad, fused=True
        )

    def build_scheduler(self, optimizer: Optimizer, step_count: int, steps_per_epoch: int) -> LRScheduler:
        """Build the learning rate scheduler of a run of `step_count` batches. By default `settings.schedule` names it.

        It is stepped after each batch. A `ReduceLROnPlateau` is stepped after each epoch, with the validation loss.
        """
        if self.settings.schedule == "one-cycle":
            return OneCycleLR(optimizer, [group["lr"] for group in optimizer.param_groups], total_steps=step_count)
        return LambdaLR(optimizer, lambda step: self.rate_factor(step, step // steps_per_epoch))

    def compute_loss(self, logits: Tensor, targets: Tensor) -> Tensor:
        """Return the scalar training loss. `logits` and the one-hot or mixed `targets` are `(batch, class)`."""
        return nn.functional.cross_entropy(logits, targets, label_smoothing=self.settings.label_smoothing)

    def rate_factor(self, step: int, epoch: int) -> float:
        """Return the factor on the learning rate under `schedule="paper"`. `step` and `epoch` count from 0."""
        return 1.0

    def build_training_batch(self, clips: Sequence[Tensor], rng: np.random.Generator, device: str) -> Tensor:
        """Stack one random window of each of `clips` into a float32 batch on `device`."""
        crops = [crop_randomly(clip, self.width, rng).to(device, torch.float32) for clip in clips]
        return torch.stack([pad_or_crop_centered(crop, self.width) for crop in crops])

    def augment(self, batch: Tensor, targets: Tensor, step: int, rng: np.random.Generator) -> tuple[Tensor, Tensor]:
        """Return an augmented `batch` and its one-hot `targets`. Draw random numbers from `rng` or from torch."""
        return batch, targets

    def iterate_test_windows(self, clip: np.ndarray) -> Iterator[np.ndarray]:
        """Yield the windows of `clip` whose mean probabilities are its prediction."""
        return iterate_windows(clip, self.width, self.task.windowed)

    @property
    def uses_validation_subset(self) -> bool:
        """Whether the runner must supply `Training.validation`."""
        return isinstance(self.settings, EarlyStoppingSettings)

    def features(self) -> dict[str, Feature]:
        return {INPUT: self.feature()}

    def fit(self, inputs: Inputs, labels: np.ndarray, recordings: np.ndarray, training: Training) -> NetworkModel:
        torch.manual_seed(training.seed)
        network = self.network()
        self.initialise(network)
        model = NetworkModel(self, network, training.device)
        train_network(model, inputs[INPUT], labels, training)
        return model

    def load(self, weights: Mapping[str, Tensor], device: str) -> NetworkModel:
        network = self.network()
        network.load_state_dict(weights)
        return NetworkModel(self, network, device)
