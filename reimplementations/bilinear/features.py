"""Deep spectrum features: a frozen image network's vector for a colored spectrogram."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import matplotlib
import numpy as np
import torch
from torch import Tensor, nn

from benchmark.method import Feature
from reimplementations.bilinear.networks import load_frozen_network
from reimplementations.cpu_convolution import accelerate_convolutions
from reimplementations.waveform import scale_min_max

RATE_HZ = 44100
WINDOW_SAMPLES, OVERLAP_SAMPLES = 1024, 256
DENSITY_FLOOR = 2.2e-16
BATCH_PIXELS = 2**16
"""With small images, reading the weights takes most of the time, which a batch shares."""


def compute_log_density(samples: np.ndarray) -> np.ndarray:
    """Compute the one-sided power spectral density of `samples` in dB, `(bin, frame)`."""
    padded = torch.from_numpy(np.pad(samples, (0, max(0, WINDOW_SAMPLES - len(samples))))).double()
    window = torch.hamming_window(WINDOW_SAMPLES, periodic=False, dtype=torch.float64)
    spectrum = torch.fft.rfft(padded.unfold(0, WINDOW_SAMPLES, WINDOW_SAMPLES - OVERLAP_SAMPLES) * window)
    density = spectrum.abs().square().T / (RATE_HZ * window.square().sum())
    density[1:-1] *= 2
    return 10 * np.log10(density.numpy() + DENSITY_FLOOR)


def render_spectrogram_image(samples: np.ndarray, pixels: int) -> Tensor:
    """Render `samples` through viridis as `(1, RGB, pixels, pixels)` in [0, 1], low frequencies at the bottom."""
    colors = matplotlib.colormaps["viridis"](scale_min_max(compute_log_density(samples), 0, 1)[::-1], bytes=True)
    image = torch.from_numpy(colors[..., :3]).permute(2, 0, 1)[None] / 255
    return nn.functional.interpolate(image, (pixels, pixels), mode="bilinear", antialias=True)


@dataclass(frozen=True, kw_only=True)
class DeepSpectrum(Feature):
    """The vector that the frozen image network `network` gives for a clip's spectrogram image."""

    rate_hz: int = RATE_HZ
    network: str
    sha256: str
    pixels: int
    file: Path = field(compare=False)

    @cached_property
    def _network(self) -> nn.Module:
        return load_frozen_network(self.network, self.file)

    def __call__(self, waveform: np.ndarray) -> np.ndarray:
        return self.extract_batch([waveform])[0]

    @property
    def clips_per_batch(self) -> int:
        return max(1, BATCH_PIXELS // self.pixels**2)

    def extract_batch(self, waveforms: Iterable[np.ndarray]) -> list[np.ndarray]:
        images = torch.cat([render_spectrogram_image(waveform.mean(axis=0), self.pixels) for waveform in waveforms])
        with accelerate_convolutions("cpu", "float32"):
            return list(self._network(images).numpy())
