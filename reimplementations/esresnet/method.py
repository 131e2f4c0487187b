"""ESResNet's two recipes: the paper's, which augments waveforms, and a quick one on cached spectrograms."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from benchmark.method import Feature, Task
from reimplementations.esresnet.network import HOP_SAMPLES, RATE_HZ, ESResNet, LogPowerBands
from reimplementations.esresnet.spec import ESResNetSettings
from reimplementations.gpu import copy_to_device
from reimplementations.pretrained import RESNET50
from reimplementations.training import NetworkMethod
from reimplementations.waveform import convert_to_mono, crop_randomly, extract_by_window, scale_to_int16_range

STRETCH_FACTORS = (0.8, 1.25)
WARMUP_EPOCHS, RAMP_EPOCHS, DECAY = 5, 10, 0.985


def build_method(
    task: Task, settings: ESResNetSettings, weights: Mapping[str, Path], attention: bool, mono: bool
) -> ESResNetMethod:
    """Build the ESResNet variant whose input pipeline `settings.augmentation` selects."""
    method_class = WaveformESResNet if settings.augmentation == "waveform" else SpectrogramESResNet
    return method_class(task, settings, weights, attention, channels=1 if mono else task.channels)


class ESResNetMethod(NetworkMethod[ESResNetSettings]):
    """The network, initialization and schedule that both input pipelines share."""

    channels_last = True
    replayable = True

    def __init__(
        self, task: Task, settings: ESResNetSettings, weights: Mapping[str, Path], attention: bool, channels: int
    ) -> None:
        super().__init__(task, settings, weights)
        self.attention, self.channels = attention, channels
        self.window_samples = round(task.clip_seconds * RATE_HZ)

    def initialise(self, network: nn.Module) -> None:
        if RESNET50.name not in self.weights:
            return
        resnet: Any = network.get_submodule("esresnet.resnet")
        resnet.load_imagenet(self.weights[RESNET50.name])
        # The running statistics of photographs do not fit spectrograms in dB, and a short run would predict with them.
        for module in resnet.modules():
            if isinstance(module, nn.BatchNorm2d):
                module.reset_running_stats()

    def rate_factor(self, step: int, epoch: int) -> float:
        if epoch < WARMUP_EPOCHS + RAMP_EPOCHS:
            return 0.1 + 0.9 * max(0, epoch + 1 - WARMUP_EPOCHS) / RAMP_EPOCHS
        return DECAY ** (epoch - WARMUP_EPOCHS - RAMP_EPOCHS)

    def network(self) -> nn.Module:
        network = nn.Sequential()
        network.add_module("front_end", self.build_front_end())
        network.add_module("esresnet", ESResNet(self.task.classes, self.attention))
        return network

    def build_front_end(self) -> nn.Module:
        """Build the preprocessing that runs at every step, after the cached feature."""
        return nn.Identity()

    def expand_channels(self, clip: Tensor) -> Tensor:
        """Repeat a mono clip's channel if the network takes two."""
        return clip.expand(self.channels, *clip.shape[1:])


class WaveformESResNet(ESResNetMethod):
    """The paper's pipeline: augment the waveforms, and compute their spectrograms at every step."""

    def feature(self) -> Feature:
        return Feature(rate_hz=RATE_HZ)

    @property
    def width(self) -> int:
        return self.window_samples

    def build_front_end(self) -> nn.Module:
        return LogPowerBands((self.settings.bins, self.settings.frames), self.settings.range_db)

    def build_training_batch(self, clips: Sequence[Tensor], rng: np.random.Generator, device: str) -> Tensor:
        max_input_samples = math.ceil(self.window_samples / STRETCH_FACTORS[0])
        waveforms = [self._scale_and_expand(crop_randomly(clip, max_input_samples, rng).to(device)) for clip in clips]
        return reverse_and_stretch(waveforms, self.window_samples, rng)

    def iterate_test_windows(self, clip: np.ndarray) -> Iterator[np.ndarray]:
        return super().iterate_test_windows(self._scale_and_expand(torch.from_numpy(clip)).numpy())

    def _scale_and_expand(self, waveform: Tensor) -> Tensor:
        return self.expand_channels(scale_waveform(waveform, self.channels, self.task.scaling))


class SpectrogramESResNet(ESResNetMethod):
    """The quick pipeline: cache the spectrograms, and augment them by rolling."""

    def feature(self) -> Feature:
        return Spectrogram(
            rate_hz=RATE_HZ,
            window_samples=self.window_samples,
            channels=self.channels,
            scaling=self.task.scaling,
            windowed=self.task.windowed,
            pooled=(self.settings.bins, self.settings.frames),
            range_db=self.settings.range_db,
        )

    @property
    def width(self) -> int:
        return self.settings.frames or 1 + self.window_samples // HOP_SAMPLES

    def build_training_batch(self, clips: Sequence[Tensor], rng: np.random.Generator, device: str) -> Tensor:
        return super().build_training_batch([self.expand_channels(clip) for clip in clips], rng, device)

    def augment(self, batch: Tensor, targets: Tensor, step: int, rng: np.random.Generator) -> tuple[Tensor, Tensor]:
        """Roll each clip in time."""
        frames = (np.arange(self.width) + rng.integers(self.width, size=(len(batch), 1, 1, 1, 1))) % self.width
        return batch.gather(-1, copy_to_device(frames, batch.device).expand_as(batch)), targets

    def iterate_test_windows(self, clip: np.ndarray) -> Iterator[np.ndarray]:
        """Yield each window twice: unchanged, and rolled by half its width."""
        for window in super().iterate_test_windows(self.expand_channels(torch.from_numpy(clip)).numpy()):
            yield from (window, np.roll(window, self.width // 2, axis=-1))


@dataclass(frozen=True, kw_only=True)
class Spectrogram(Feature):
    """`(channel, band, bin, frame)` in dB. A mono clip keeps its one channel."""

    window_samples: int
    channels: int
    scaling: str
    windowed: bool
    pooled: tuple[int | None, int | None]
    range_db: float | None

    @cached_property
    def _bands(self) -> LogPowerBands:
        return LogPowerBands(self.pooled, self.range_db)

    def __call__(self, waveform: np.ndarray) -> np.ndarray:
        return extract_by_window(
            lambda window: self._bands(torch.from_numpy(window)[None])[0].numpy(),
            scale_waveform(waveform, self.channels, self.scaling),
            self.window_samples,
            self.windowed,
        )


def scale_waveform[Array: (np.ndarray, Tensor)](waveform: Array, channels: int, scaling: str) -> Array:
    """Scale `waveform` to the 16-bit range, after averaging it to mono if `channels` is 1."""
    return scale_to_int16_range(convert_to_mono(waveform) if channels == 1 else waveform, scaling)


def reverse_and_stretch(clips: Sequence[Tensor], sample_count: int, rng: np.random.Generator) -> Tensor:
    """Reverse half of the clips, stretch each, and pad or crop it at a random offset: `(batch, channel, sample)`.

    All three are one linear interpolation over the whole batch. Positions beyond a clip's ends take its edge values.
    """
    lengths, device = np.array([clip.shape[-1] for clip in clips]), clips[0].device
    source = torch.zeros(len(clips), len(clips[0]), lengths.max() + 1, device=device)
    for row, clip in zip(source, clips, strict=True):
        row[:, : clip.shape[-1]] = clip
    factors = rng.uniform(*STRETCH_FACTORS, len(clips))
    offsets = np.round(rng.random(len(clips)) * (sample_count - lengths * factors))
    is_reversed = rng.random(len(clips)) < 0.5
    slopes = np.where(is_reversed, -1, 1) / factors
    starts = np.where(is_reversed, lengths - 1, 0) - offsets * slopes

    start, slope, last = copy_to_device(np.stack([starts, slopes, lengths - 1])[..., None, None], device)
    positions = (start + slope * torch.arange(sample_count, device=device)).clamp_(min=0).clamp_(max=last)
    left_indices = positions.long().expand(-1, len(clips[0]), -1)
    return source.gather(-1, left_indices).lerp_(source[..., 1:].gather(-1, left_indices), positions.frac_().float())
