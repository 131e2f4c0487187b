"""TFNet's recipe, without and with augmentation."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from torch import Tensor

from benchmark.method import Feature, Task
from reimplementations.gpu import copy_to_device
from reimplementations.tfnet.features import LogMel
from reimplementations.tfnet.network import TFNet
from reimplementations.tfnet.spec import TFNetSettings
from reimplementations.training import NetworkMethod

DECAY, DECAY_STEPS = 0.9, 100
MIXUP_ALPHA = 0.2
MASK_COUNT, MASK_WIDTH_LIMIT = 2, 4


class TFNetMethod(NetworkMethod[TFNetSettings]):
    amsgrad = True
    channels_last = True
    replayable = True

    def __init__(
        self, task: Task, settings: TFNetSettings, weights: Mapping[str, Path], pads_waveform: bool = True
    ) -> None:
        super().__init__(task, settings, weights)
        self.pads_waveform = pads_waveform

    def feature(self) -> Feature:
        return LogMel(frames=self.settings.frames, windowed=self.task.windowed, pads_waveform=self.pads_waveform)

    @property
    def width(self) -> int:
        return self.settings.frames

    def network(self) -> TFNet:
        return TFNet(self.task.classes)

    def rate_factor(self, step: int, epoch: int) -> float:
        return DECAY ** (step // DECAY_STEPS)


class AugmentedTFNetMethod(TFNetMethod):
    def augment(self, batch: Tensor, targets: Tensor, step: int, rng: np.random.Generator) -> tuple[Tensor, Tensor]:
        """Cycle through mixup, no augmentation and SpecAugment, one step each."""
        if step % 3 == 0:
            return apply_mixup(batch, targets, rng)
        if step % 3 == 2:
            return apply_spec_augment(batch, rng), targets
        return batch, targets


def apply_mixup(batch: Tensor, targets: Tensor, rng: np.random.Generator) -> tuple[Tensor, Tensor]:
    """Interpolate `batch` and `targets` with a random permutation of themselves, by one weight for the batch."""
    weight = rng.beta(MIXUP_ALPHA, MIXUP_ALPHA)
    permutation = copy_to_device(rng.permutation(len(batch)), batch.device)
    return batch[permutation].lerp(batch, weight), targets[permutation].lerp(targets, weight)


def apply_spec_augment(batch: Tensor, rng: np.random.Generator) -> Tensor:
    """Zero two narrow stripes on each axis of each `(mel, frame)` clip."""

    def draw_mask(size: int) -> Tensor:
        widths = rng.integers(MASK_WIDTH_LIMIT, size=(len(batch), MASK_COUNT, 1))
        distances = np.arange(size) - rng.integers(size - widths + 1)
        return copy_to_device(((distances >= 0) & (distances < widths)).any(axis=1), batch.device)

    return batch.masked_fill(draw_mask(batch.shape[1])[:, :, None] | draw_mask(batch.shape[2])[:, None], 0)
