"""Decide whether two aligned windows hold the same audio, or only similar sounds."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import fft

from benchmark.matching.derived.alignment import Alignment, align_textures, interpolate_rows, translate_bins
from benchmark.matching.derived.windows import LEVEL_STRIDE_BINS, Window

MIN_SCORE = 13.0

_CHANCE_SCORE = 4.0  # the best alignment of unrelated windows commonly scores this
_CERTAIN_SCORE = 30.0  # similar sirens stay below this, and a looped clip, which has high side lobes, exceeds it
_MAX_SIDE_LOBE_RATIO = 0.5
_MAIN_LOBE_FRAMES, _MAIN_LOBE_BINS = 2, 4
_TILE_FRAMES, _TILE_BINS = 8, 25
# Real and imaginary parts alternate in the columns, so that the product with a real texture stays real.
_BIN_TRANSFORM = fft.rfft(np.eye(_TILE_BINS, dtype=np.float32)).view(np.float32)
_FRAME_TRANSFORM = fft.fft(np.eye(_TILE_FRAMES, dtype=np.float32))
_LOUDEST_RANGE_DB = 8
_LEVEL_TOLERANCE_DB = 5
_EPSILON = 1e-6


@dataclass(frozen=True)
class WindowMatch:
    """Window `b` is a copy of window `a` from `first_frame` to `last_frame` of `a`."""

    alignment: Alignment
    score: float
    first_frame: int
    last_frame: int


def match_windows(a: Window, b: Window, shift_bins: int) -> WindowMatch | None:
    """Return the match between two windows near a pitch shift of `shift_bins`, or None if there is none."""
    texture_a, texture_b = a.texture, b.texture
    alignment = align_textures(texture_a, texture_b, shift_bins)
    if alignment is None:
        return None
    frames = alignment.find_overlap(len(texture_a), len(texture_b))
    if not len(frames):
        return None
    positions = alignment.map_frames(frames)
    texture_a = texture_a[frames]
    texture_b = translate_bins(interpolate_rows(texture_b, positions), alignment.shift_bins)
    score = _compute_z_score(texture_a, texture_b)
    if _CHANCE_SCORE < score < _CERTAIN_SCORE:
        # Noise or a reverberation tail may cover most of a sparse sound. Its remaining cells can still be enough.
        mask = _find_equal_levels(a.level_db[frames], interpolate_rows(b.level_db, positions), alignment.shift_bins)
        masked_score = _compute_z_score(texture_a * mask, texture_b * mask)
        if masked_score > score:
            score, texture_a = masked_score, texture_a * mask
    if score < MIN_SCORE:
        return None
    if score < _CERTAIN_SCORE and _compute_side_lobe_ratio(texture_a, texture_b) > _MAX_SIDE_LOBE_RATIO:
        return None
    first, last = _locate_match((texture_a * texture_b).sum(axis=1))
    return WindowMatch(alignment, score, int(frames[first]), int(frames[last]))


def _find_equal_levels(level_a_db: np.ndarray, level_b_db: np.ndarray, shift_bins: float) -> np.ndarray:
    """Return the `(frame, bin)` mask of the cells that have the same gain from `a` to `b` as the loudest cells."""
    columns_b = np.arange(level_b_db.shape[1]) + shift_bins / LEVEL_STRIDE_BINS
    level_b_db = interpolate_rows(level_b_db.T, columns_b).T
    gains_db = level_b_db - level_a_db
    common_level_db = np.minimum(level_a_db, level_b_db)
    gain_db = np.median(gains_db[common_level_db > common_level_db.max() - _LOUDEST_RANGE_DB])
    return np.repeat(np.abs(gains_db - gain_db) < _LEVEL_TOLERANCE_DB, LEVEL_STRIDE_BINS, axis=1)


def _compute_z_score(a: np.ndarray, b: np.ndarray) -> float:
    """Return the dot product of two textures, in standard deviations of what unrelated textures would give.

    The variance is that of the dot product under random circular shifts of each tile. It is large where both textures
    have the same regular structure, such as harmonics or a periodic sweep, so such agreement counts for little.
    """
    cross_spectra = _compute_tile_spectra(a) * _compute_tile_spectra(b).conj()
    variance = np.vdot(cross_spectra, cross_spectra).real / 2
    return float(cross_spectra.real.sum() / np.sqrt(variance + _EPSILON))


def _compute_tile_spectra(texture: np.ndarray) -> np.ndarray:
    """Return the real 2-D Fourier transform of each tile. At this size, matrix products are faster than an FFT."""
    row_count = math.ceil(len(texture) / _TILE_FRAMES)
    padded = np.zeros((row_count * _TILE_FRAMES, texture.shape[1]), np.float32)
    padded[: len(texture)] = texture
    bin_spectra = (padded.reshape(-1, _TILE_BINS) @ _BIN_TRANSFORM).view(np.complex64)
    return _FRAME_TRANSFORM @ bin_spectra.reshape(row_count, _TILE_FRAMES, -1)


def _compute_side_lobe_ratio(a: np.ndarray, b: np.ndarray) -> float:
    """Return the largest circular cross-correlation of two textures away from zero lag, relative to that at zero lag.

    It is near 1 for tones, sweeps and periodic signals, which agree as well at other alignments.
    """
    correlation = fft.irfft2(fft.rfft2(a) * fft.rfft2(b).conj(), a.shape)
    peak = correlation[0, 0]
    frame_lags = np.arange(-_MAIN_LOBE_FRAMES, _MAIN_LOBE_FRAMES + 1) % len(a)
    correlation[np.ix_(frame_lags, np.arange(-_MAIN_LOBE_BINS, _MAIN_LOBE_BINS + 1))] = 0
    return float(correlation.max() / peak)


def _locate_match(products: np.ndarray) -> tuple[int, int]:
    """Return the first and last index of the run of frames whose dot products most exceed a third of the mean."""
    sums = np.concatenate([[0], np.cumsum(products - products.mean() / 3)])
    stop = int((sums - np.minimum.accumulate(sums)).argmax())
    return int(sums[: stop + 1].argmin()), stop - 1
