"""Audio fingerprints: 128-bit codes that are robust to gain, equalization and lossy coding.

A code describes a patch of the log spectrogram: 9 frames by 17 frequency cells of one band. Each bit is the sign of a
difference across both time and frequency. This cancels the average spectrum and the temporal envelope, which different
sounds of one class have in common. Patches are centered on peaks of the band's level, so two copies of a sound select
the same patches wherever they were cut. Each band has its own codes, so noise in one band does not affect the others.
"""

from functools import cache

import numpy as np
from scipy import sparse

from benchmark.matching.spectra import FRAME_SAMPLES, compute_stft

HOP_SAMPLES = 64
CODE_BYTES = 16
CODE_DTYPE = np.dtype([("bits", np.uint8, CODE_BYTES), ("frame", np.int32)])

_BANDS = ((2, 1), (16, 2), (48, 2), (80, 4), (144, 6))  # (first bin, bins per cell); together 30 Hz to 3.8 kHz
_CELL_COUNT = 17
_STRIDE_FRAMES = 3
_PATCH_FRAME_OFFSETS = _STRIDE_FRAMES * np.arange(-4, 5)
_PATCH_RADIUS_FRAMES = int(_PATCH_FRAME_OFFSETS[-1])
PATCH_SAMPLES = 2 * _PATCH_RADIUS_FRAMES * HOP_SAMPLES + FRAME_SAMPLES
_BLOCK_SAMPLES = 2048 * HOP_SAMPLES  # bounds the memory use for a long clip
_POWER_EPSILON = 1e-20

_CODE_BITS = 8 * CODE_BYTES
# Adjacent bits are correlated. After this permutation, each byte samples the whole patch.
_BIT_PERMUTATION = np.arange(_CODE_BITS) * 37 % _CODE_BITS
_NONZERO_DIFFERENCE_THRESHOLD = 3 * _CODE_BITS // 4


def compute_fingerprint(waveform: np.ndarray) -> list[np.ndarray]:
    """Compute the codes of a clip.

    Args:
        waveform: Mono audio at `RATE_HZ`. A clip shorter than `PATCH_SAMPLES` has no codes.

    Returns:
        One array of `CODE_DTYPE` per band. `frame` is the start of the patch, in hops from the start of the clip.
    """
    codes_by_band = [[np.empty(0, CODE_DTYPE)] for _ in _BANDS]
    for start in range(0, len(waveform) - PATCH_SAMPLES + 1, _BLOCK_SAMPLES):
        block = waveform[start : start + _BLOCK_SAMPLES + PATCH_SAMPLES - 1]
        power = np.square(np.abs(compute_stft(block, HOP_SAMPLES)))
        cell_power = (_build_cell_matrix() @ power.T).reshape(len(_BANDS), _CELL_COUNT, -1)
        codes, bands = _encode_patches(np.log(cell_power + _POWER_EPSILON))
        codes["frame"] += start // HOP_SAMPLES
        for band, band_codes in enumerate(codes_by_band):
            band_codes.append(codes.compress(bands == band))
    return [np.concatenate(band_codes) for band_codes in codes_by_band]


@cache
def _build_cell_matrix() -> sparse.csr_array:
    """Return the `(band * cell, bin)` matrix that sums the bins of each cell."""
    cells = np.zeros((len(_BANDS), _CELL_COUNT, FRAME_SAMPLES // 2 + 1), np.float32)
    for band_cells, (first_bin, cell_bins) in zip(cells, _BANDS, strict=True):
        band_cells[:, first_bin : first_bin + _CELL_COUNT * cell_bins] = np.eye(_CELL_COUNT).repeat(cell_bins, axis=1)
    return sparse.csr_array(cells.reshape(len(_BANDS) * _CELL_COUNT, -1))


def _encode_patches(log_power: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the codes of a `(band, cell, frame)` log spectrogram, and the band of each."""
    bands, center_frames = _find_peak_frames(log_power.sum(axis=1))
    slopes = np.diff(log_power, axis=1)
    slope_changes = slopes[..., _STRIDE_FRAMES:] - slopes[..., :-_STRIDE_FRAMES]
    rows = (bands * slope_changes.shape[2] + center_frames)[:, None] + _PATCH_FRAME_OFFSETS[:-1]
    differences = slope_changes.mT.reshape(-1, _CELL_COUNT - 1).take(rows, axis=0).reshape(-1, _CODE_BITS)
    codes = np.empty(len(center_frames), CODE_DTYPE)
    codes["bits"] = np.packbits((differences > 0).take(_BIT_PERMUTATION, axis=1), axis=1)
    codes["frame"] = center_frames - _PATCH_RADIUS_FRAMES
    # In digital silence the differences are exactly zero, which would give the same code in every clip.
    is_audible = np.count_nonzero(differences, axis=1) > _NONZERO_DIFFERENCE_THRESHOLD
    return codes.compress(is_audible), bands[is_audible]


def _find_peak_frames(levels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the band and frame of each local maximum of the concavity of `levels` around which a whole patch fits.

    A decaying sound has such maxima, although the level itself has none.
    """
    frames = np.arange(_PATCH_RADIUS_FRAMES - 1, levels.shape[1] - _PATCH_RADIUS_FRAMES + 1)
    concavity = 2 * levels[:, frames] - levels[:, frames - _STRIDE_FRAMES] - levels[:, frames + _STRIDE_FRAMES]
    bands, indices = np.nonzero((concavity[:, 1:-1] > concavity[:, :-2]) & (concavity[:, 1:-1] >= concavity[:, 2:]))
    return bands, indices + _PATCH_RADIUS_FRAMES
