"""Spectrograms on a logarithmic frequency axis, where a change of pitch is a translation.

Arrays are float32 `(frame, bin)`. Frame `i` is centred on sample `i * HOP_SAMPLES`.
"""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, ndimage, sparse

RATE_HZ = 8000
HOP_SAMPLES = 256
BINS_PER_SEMITONE = 3
BIN_COUNT = 200
BIN_FREQUENCIES_HZ = 80 * 2 ** (np.arange(BIN_COUNT) / (12 * BINS_PER_SEMITONE))
SILENCE_POWER = 1e-10  # the quantization noise of 16-bit audio

_FRAME_SAMPLES = 2 * HOP_SAMPLES
_DYNAMIC_RANGE = 1e9
_FFT_SPACING_HZ = RATE_HZ / _FRAME_SAMPLES
_BIN_SPACINGS_HZ = np.gradient(BIN_FREQUENCIES_HZ)
# A Hann window resolves 1.5 FFT bins, so at low frequencies several of our bins hold one independent value.
_OVERSAMPLING = np.maximum(1, 1.5 * _FFT_SPACING_HZ / _BIN_SPACINGS_HZ)
BIN_WEIGHTS = (_OVERSAMPLING**-0.5).astype(np.float32)  # each independent value counts once in a dot product

_HANN = np.hanning(_FRAME_SAMPLES + 1)[:-1].astype(np.float32)
_HANN /= np.linalg.norm(_HANN)

_MAX_DEVIATION_DB = 6
_TONAL_VARIANCE_DB2 = 20  # noise stays below this variance across neighbouring bins; resolved harmonics exceed it


def compute_power(waveform: np.ndarray) -> np.ndarray:
    """Return the power spectrogram of a mono waveform, with a floor that makes digital silence constant."""
    frames = sliding_window_view(np.pad(waveform, HOP_SAMPLES, mode="edge"), _FRAME_SAMPLES)[::HOP_SAMPLES]
    power = np.ascontiguousarray((_build_filter_bank() @ np.square(np.abs(fft.rfft(frames * _HANN))).T).T)
    return power + max(power.max() / _DYNAMIC_RANGE, SILENCE_POWER)


def compute_texture(level_db: np.ndarray) -> np.ndarray:
    """Return the random fine structure of a spectrogram in decibels, from -1 to 1.

    High-pass filters along both axes remove gain, timbre, envelope, steady tones and clicks. Moving harmonics pass the
    filters, and similar sounds have similar harmonics, so regions with high spectral contrast are attenuated too.
    """
    deviation_db = level_db - smooth_bins(level_db, 2)
    variance = ndimage.gaussian_filter1d(smooth_bins(np.square(deviation_db), 4), 1, axis=0, truncate=2)
    tonal_attenuation = 1 + np.square(np.square(variance / _TONAL_VARIANCE_DB2))
    deviation_db = np.clip(deviation_db, -_MAX_DEVIATION_DB, _MAX_DEVIATION_DB)
    deviation_db -= ndimage.gaussian_filter1d(deviation_db, 3, axis=0, truncate=2)
    return np.tanh(deviation_db / (_MAX_DEVIATION_DB / 2)) * BIN_WEIGHTS / tonal_attenuation


def smooth_bins(values: np.ndarray, sigma: float) -> np.ndarray:
    """Apply a Gaussian filter to the last axis. `sigma` counts independent values, not oversampled bins."""
    return values @ _build_smoothing_matrix(sigma)


@cache
def _build_smoothing_matrix(sigma: float) -> np.ndarray:
    positions = np.cumsum(1 / _OVERSAMPLING)
    distances = np.abs(positions[:, None] - positions) / sigma
    # Without the truncation, the tails are subnormal numbers, which slow a matrix product down.
    weights = np.exp(-0.5 * distances**2) * (distances < 4) / _OVERSAMPLING[:, None]
    return (weights / weights.sum(axis=0)).astype(np.float32)


@cache
def _build_filter_bank() -> sparse.csr_array:
    """Return triangular `(bin, FFT bin)` filters, which interpolate where our bins are the narrower."""
    distances_hz = np.abs(fft.rfftfreq(_FRAME_SAMPLES, 1 / RATE_HZ) - BIN_FREQUENCIES_HZ[:, None])
    weights = np.maximum(0, 1 - distances_hz / np.maximum(_BIN_SPACINGS_HZ, _FFT_SPACING_HZ)[:, None])
    return sparse.csr_array((weights / weights.sum(axis=1, keepdims=True)).astype(np.float32))
