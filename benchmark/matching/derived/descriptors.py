"""Unit vectors that summarize a power spectrogram, so that a window and its copy have a large dot product.

None of them changes with gain, reversal or a shift in time. No single one survives every transformation.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import fft, ndimage

from benchmark.matching.derived.spectrogram import BIN_WEIGHTS, BINS_PER_SEMITONE, smooth_bins

MAX_SHIFT_BINS = 8 * BINS_PER_SEMITONE  # a pitch shift of 4 semitones on top of a speed factor of 1.25

_MODULATION_BAND_COUNT = 4
_MODULATION_FIRST_BIN = 20
_MODULATION_FFT_FRAMES = 256
_MODULATION_BIN_COUNT = 100
_EPSILON = 1e-9


@dataclass(frozen=True)
class Descriptor:
    """One kind of vector, and how its nearest neighbours are searched.

    Attributes:
        compute: Maps a `(frame, bin)` power spectrogram to the vector.
        max_shift_bins: The largest translation of the vector that is searched.
        min_similarity: The smallest dot product that makes a candidate.
        max_rejections: How many of a window's candidates may fail verification before the rest are skipped.
    """

    compute: Callable[[np.ndarray], np.ndarray]
    max_shift_bins: int
    min_similarity: float
    max_rejections: int


def compute_fine_spectrum(power: np.ndarray) -> np.ndarray:
    """Return the fine structure of the long-term spectrum. Tempo does not change it, and pitch translates it."""
    level_db = 20 * np.log10(np.sqrt(power).mean(axis=0))
    deviation_db = level_db - smooth_bins(level_db, 3)
    deviation = deviation_db / np.sqrt(smooth_bins(np.square(deviation_db), 10) + 0.02**2)
    compressed = np.tanh(0.8 * deviation) * BIN_WEIGHTS
    return _normalize_vector(compressed - smooth_bins(compressed, 3))


def compute_coarse_spectrum(power: np.ndarray) -> np.ndarray:
    """Return the resonances of the long-term spectrum, which survive the comb filtering of reverberation."""
    level_db = 10 * np.log10(power.mean(axis=0))
    return _normalize_vector((smooth_bins(level_db, 1.5) - smooth_bins(level_db, 12)) * BIN_WEIGHTS)


def compute_modulation_spectrum(power: np.ndarray) -> np.ndarray:
    """Return the fine structure of the spectra of band envelopes, which survives noise and reverberation."""
    band_power = power[:, _MODULATION_FIRST_BIN:].reshape(len(power), _MODULATION_BAND_COUNT, -1).sum(axis=2)
    envelopes = np.log(band_power + 1e-4 * power.max())
    fluctuations = np.tanh(2 * (envelopes - ndimage.gaussian_filter1d(envelopes, 3, axis=0)))
    spectra = np.sqrt(np.abs(fft.rfft(fluctuations, _MODULATION_FFT_FRAMES, axis=0)[:_MODULATION_BIN_COUNT]))
    return _normalize_vector((spectra - ndimage.gaussian_filter1d(spectra, 4, axis=0)).ravel())


def _normalize_vector(vector: np.ndarray) -> np.ndarray:
    return (vector / (np.linalg.norm(vector) + _EPSILON)).astype(np.float32)


DESCRIPTORS = (
    Descriptor(compute_fine_spectrum, max_shift_bins=MAX_SHIFT_BINS, min_similarity=0.4, max_rejections=2),
    Descriptor(compute_coarse_spectrum, max_shift_bins=MAX_SHIFT_BINS, min_similarity=0.8, max_rejections=1),
    Descriptor(compute_modulation_spectrum, max_shift_bins=0, min_similarity=0.24, max_rejections=1),
)
