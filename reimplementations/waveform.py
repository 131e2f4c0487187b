"""Waveform operations that the front ends share. Time is always an array's last axis."""

from collections.abc import Callable, Iterator

import numpy as np
import torch
import torchaudio

INT16_SCALE = 32768


def scale_min_max[Array: (np.ndarray, torch.Tensor)](values: Array, low: float, high: float) -> Array:
    """Map the minimum of `values` to `low` and the maximum to `high`. A constant input gives zeros."""
    minimum = values.min()
    span = values.max() - minimum
    # These are masks, because an `if` on `span` would synchronize with the GPU.
    is_constant = span == 0
    return ((values - minimum) / (span + is_constant) * (high - low) + low) * ~is_constant


def convert_to_mono[Array: (np.ndarray, torch.Tensor)](waveform: Array) -> Array:
    """Average a `(channel, sample)` waveform to `(1, sample)`."""
    return waveform.mean(0)[None] if len(waveform) > 1 else waveform


def scale_to_int16_range[Array: (np.ndarray, torch.Tensor)](waveform: Array, scaling: str) -> Array:
    """Scale `waveform` to [-32768, 32767]: by its own extremes if `scaling` is "min-max", else by a constant."""
    if scaling == "min-max":
        return scale_min_max(waveform, -INT16_SCALE, INT16_SCALE - 1)
    return waveform * INT16_SCALE


def pad_or_crop_centered[Array: (np.ndarray, torch.Tensor)](clip: Array, width: int) -> Array:
    """Crop `clip` to its central `width` steps, or pad it on both sides with its edge values."""
    padding = width - clip.shape[-1]
    if padding <= 0:
        return clip[..., -padding // 2 :][..., :width]
    return clip[..., (np.arange(width) - padding // 2).clip(0, clip.shape[-1] - 1)]


def crop_randomly[Array: (np.ndarray, torch.Tensor)](clip: Array, width: int, rng: np.random.Generator) -> Array:
    """Crop `clip` to at most `width` steps, at a uniformly random offset."""
    start = rng.integers(max(clip.shape[-1] - width, 0) + 1)
    return clip[..., start : start + width]


def iterate_windows(clip: np.ndarray, width: int, windowed: bool = True) -> Iterator[np.ndarray]:
    """Yield consecutive windows of `width` steps that cover `clip`. The last one is aligned with the clip's end.

    Without `windowed`, yield only the central window.
    """
    length = clip.shape[-1]
    if length <= width or not windowed:
        yield pad_or_crop_centered(clip, width)
        return
    for start in range(0, length, width):
        yield clip[..., min(start, length - width) :][..., :width]


def extract_by_window(
    extract_features: Callable[[np.ndarray], np.ndarray], waveform: np.ndarray, window_samples: int, windowed: bool
) -> np.ndarray:
    """Apply `extract_features` to each window of `waveform`, and concatenate the results along time."""
    features = [extract_features(window) for window in iterate_windows(waveform, window_samples, windowed)]
    return np.concatenate(features, axis=-1, dtype=np.float32)


def compute_power_spectrogram(
    waveform: torch.Tensor, *, window: torch.Tensor, fft_size: int, hop_samples: int, normalized: bool
) -> torch.Tensor:
    """Compute the power of a centered STFT with reflection padding.

    Args:
        waveform: `(..., sample)`.
        window: The analysis window, of at most `fft_size` samples.
        fft_size: The FFT size in samples.
        hop_samples: The distance between frames.
        normalized: Whether to scale the STFT by `fft_size ** -0.5`, as `torch.stft(normalized=True)` does.

    Returns:
        `(..., bin, frame)` in float32. The FFT runs in the precision of `waveform`.
    """
    spectrum = torchaudio.functional.spectrogram(
        waveform,
        pad=0,
        window=window,
        n_fft=fft_size,
        hop_length=hop_samples,
        win_length=len(window),
        # `power=2` would take a square root and square it again.
        power=None,
        normalized="frame_length" if normalized else False,
    ).to(torch.complex64)
    return spectrum.real.square() + spectrum.imag.square()
