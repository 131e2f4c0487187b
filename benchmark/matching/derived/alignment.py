"""Estimate the time mapping and the pitch shift between two `(frame, bin)` textures, `a` and `b`.

A copy appears as a straight line in the matrix of dot products between the frames of `a` and those of `b`. The slope
of the line is the ratio of their durations, and is negative for a reversed copy.
"""

import math
from dataclasses import dataclass

import numpy as np

from benchmark.matching.derived.lines import find_strongest_line

_FRAME_CORRECTIONS = np.linspace(-1, 1, 7)
_TRANSLATIONS, _ROTATIONS = (grid.reshape(-1, 1) for grid in np.meshgrid(_FRAME_CORRECTIONS, _FRAME_CORRECTIONS))
_MIN_ROTATION_RADIUS_FRAMES = 8
_BIN_CORRECTIONS = np.linspace(-1, 1, 7)
_MIN_OVERLAP_FRAMES = 4
_MIN_LINE_SCORE = 2.9  # two in five of the best lines between unrelated windows are below this


@dataclass(frozen=True)
class Alignment:
    """Frame `i`, bin `j` of `a` corresponds to frame `offset_frames + slope * i`, bin `j + shift_bins` of `b`."""

    slope: float
    offset_frames: float
    shift_bins: float

    def map_frames(self, frames: np.ndarray) -> np.ndarray:
        """Return the fractional frames of `b` that correspond to `frames` of `a`."""
        return self.offset_frames + self.slope * frames

    def find_overlap(self, frame_count_a: int, frame_count_b: int) -> np.ndarray:
        """Return the frames of `a` that map into `b`."""
        positions = self.map_frames(np.arange(frame_count_a))
        return np.flatnonzero((positions > -0.5) & (positions < frame_count_b - 0.5))


def align_textures(a: np.ndarray, b: np.ndarray, shift_bins: int) -> Alignment | None:
    """Return the best alignment within one bin of `shift_bins`, or None if it is too short or too weak."""
    similarities = a @ translate_bins(b, shift_bins).T
    coarse = Alignment(*find_strongest_line(similarities), shift_bins)
    frames = coarse.find_overlap(len(a), len(b))
    if len(frames) < _MIN_OVERLAP_FRAMES or not _exceeds_chance(similarities, coarse, frames):
        return None
    refined = _refine_line(similarities, coarse, frames)
    refined_shift = _refine_shift(a[frames], interpolate_rows(b, refined.map_frames(frames)), shift_bins)
    return Alignment(refined.slope, refined.offset_frames, refined_shift)


def translate_bins(values: np.ndarray, shift_bins: float) -> np.ndarray:
    """Return an array whose bin `j` is bin `j + shift_bins` of `values`: interpolated, and zero outside."""
    whole_bins = math.floor(shift_bins)
    fraction = float(shift_bins - whole_bins)
    if fraction:
        return (1 - fraction) * translate_bins(values, whole_bins) + fraction * translate_bins(values, whole_bins + 1)
    translated = np.zeros_like(values)
    start, stop = max(0, -whole_bins), values.shape[1] - max(0, whole_bins)
    translated[:, start:stop] = values[:, start + whole_bins : stop + whole_bins]
    return translated


def interpolate_rows(values: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """Return the rows of `values` at fractional `positions`, which are clipped to its length."""
    lower, fractions = _split_positions(positions, len(values))
    return values[lower] * (1 - fractions[:, None]) + values[lower + 1] * fractions[:, None]


def _split_positions(positions: np.ndarray, length: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the lower index and the weight of the upper index, for linear interpolation."""
    positions = positions.clip(0, length - 1)
    lower = np.minimum(positions.astype(int), length - 2)
    return lower, (positions - lower).astype(np.float32)


def _exceeds_chance(similarities: np.ndarray, line: Alignment, frames: np.ndarray) -> bool:
    """Return whether the sum along `line` is `_MIN_LINE_SCORE` standard deviations of a random line's sum or more."""
    line_sum = similarities[frames, np.rint(line.map_frames(frames)).astype(int)].sum()
    variance = len(frames) * np.vdot(similarities, similarities) / similarities.size
    return bool(line_sum >= _MIN_LINE_SCORE * math.sqrt(variance))


def _refine_line(similarities: np.ndarray, line: Alignment, frames: np.ndarray) -> Alignment:
    """Move each end of `line` by up to one frame, in fractions of a frame."""
    centre = frames.mean()
    slope_changes = _ROTATIONS / max(len(frames) / 2, _MIN_ROTATION_RADIUS_FRAMES)
    positions = line.map_frames(frames) + _TRANSLATIONS + slope_changes * (frames - centre)
    lower, fractions = _split_positions(positions, similarities.shape[1])
    flat_indices = frames * similarities.shape[1] + lower
    values = similarities.take(flat_indices) * (1 - fractions) + similarities.take(flat_indices + 1) * fractions
    # Interpolation lowers the norm of a frame, which would favour whole frames.
    best = (values / np.sqrt(1 - fractions * (1 - fractions))).sum(axis=1).argmax()
    slope_change = slope_changes[best].item()
    offset_frames = line.offset_frames + _TRANSLATIONS[best].item() - slope_change * centre
    return Alignment(line.slope + slope_change, float(offset_frames), line.shift_bins)


def _refine_shift(a: np.ndarray, b: np.ndarray, shift_bins: int) -> float:
    """Return the fractional shift, within one bin of `shift_bins`, that best correlates two time-aligned textures."""
    translations = np.stack([translate_bins(b, shift_bins + step).ravel() for step in (-1, 0, 1)])
    weights = np.maximum(0, 1 - np.abs(_BIN_CORRECTIONS[:, None] - [-1, 0, 1]))
    squared_norms = ((weights @ np.vecdot(translations[:, None], translations)) * weights).sum(axis=1)
    correlations = weights @ np.vecdot(translations, a.ravel()) / np.sqrt(squared_norms + 1e-9)
    return shift_bins + _BIN_CORRECTIONS[correlations.argmax()].item()
