"""Divide a clip into windows of bounded length, which are the unit that the search compares."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from benchmark.matching.derived.descriptors import DESCRIPTORS
from benchmark.matching.derived.spectrogram import (
    HOP_SAMPLES,
    SILENCE_POWER,
    compute_power,
    compute_texture,
    smooth_bins,
)

MAX_WINDOW_FRAMES = 200  # 6.4 s: a clip of 5 s stays in one window at a tempo factor of 0.8
MIN_AUDIBLE_FRAMES = 8
LEVEL_STRIDE_BINS = 5

_MIN_CHANNEL_CORRELATION = 0.8  # with the downmix; a channel that is independent of the other has 0.71
_TEXTURE_SCALE = np.iinfo(np.int8).max


@dataclass(frozen=True, eq=False)
class Window:
    """The features of one segment of a clip's downmix, or of one of its channels.

    Attributes:
        clip_index: The index of the clip.
        start_frame: The window's first frame in the clip.
        quantized_texture: The int8 `(frame, bin)` texture.
        level_db: The int8 smoothed spectrogram at every `LEVEL_STRIDE_BINS`th bin, relative to its maximum.
        vectors: One vector for each of `DESCRIPTORS`.
    """

    clip_index: int
    start_frame: int
    quantized_texture: np.ndarray
    level_db: np.ndarray
    vectors: tuple[np.ndarray, ...]

    @property
    def texture(self) -> np.ndarray:
        """The float32 texture, from -1 to 1."""
        return self.quantized_texture * np.float32(1 / _TEXTURE_SCALE)


def is_searchable(waveform: np.ndarray) -> bool:
    """Return whether `find_derived_copies` searches a clip: it needs 0.256 s of audio that is not digital silence.

    Args:
        waveform: Float32 `(channel, sample)` audio at `RATE_HZ`.
    """
    return any(next(_find_segments(signal), None) for signal in _select_signals(waveform))


def extract_windows(waveform: np.ndarray, clip_index: int) -> Iterator[Window]:
    """Yield the windows of a float32 `(channel, sample)` waveform."""
    for signal in _select_signals(waveform):
        for frames in _find_segments(signal):
            power = compute_power(signal[frames.start * HOP_SAMPLES : frames.stop * HOP_SAMPLES])
            level_db = 10 * np.log10(power)
            smoothed_db = smooth_bins(level_db, 4)[:, LEVEL_STRIDE_BINS // 2 :: LEVEL_STRIDE_BINS]
            yield Window(
                clip_index=clip_index,
                start_frame=frames.start,
                quantized_texture=np.rint(compute_texture(level_db) * _TEXTURE_SCALE).astype(np.int8),
                level_db=np.rint(smoothed_db - smoothed_db.max()).astype(np.int8),
                vectors=tuple(descriptor.compute(power) for descriptor in DESCRIPTORS),
            )


def _select_signals(waveform: np.ndarray) -> Iterator[np.ndarray]:
    """Yield the downmix, and each channel that the downmix does not represent."""
    if len(waveform) == 1:
        yield waveform[0]
        return
    downmix = waveform.mean(axis=0)
    yield downmix
    # First differences keep rumble, which is usually the same in both channels, from deciding the correlation.
    downmix_differences = np.diff(downmix)
    for channel in waveform:
        differences = np.diff(channel)
        norm_product = np.linalg.norm(differences) * np.linalg.norm(downmix_differences)
        if differences @ downmix_differences <= _MIN_CHANNEL_CORRELATION * norm_product:
            yield channel


def _find_segments(signal: np.ndarray) -> Iterator[range]:
    """Yield the frames of each window. Windows overlap by half or more and leave out silence at both ends."""
    blocks = signal[: len(signal) // HOP_SAMPLES * HOP_SAMPLES].reshape(-1, HOP_SAMPLES)
    is_audible = blocks.var(axis=1) > SILENCE_POWER
    audible_frames = np.flatnonzero(is_audible)
    if not len(audible_frames):
        return
    first_frame, stop_frame = int(audible_frames[0]), int(audible_frames[-1]) + 1
    frame_count = min(stop_frame - first_frame, MAX_WINDOW_FRAMES)
    last_start = stop_frame - frame_count
    window_count = 1 + math.ceil((last_start - first_frame) / (MAX_WINDOW_FRAMES / 2))
    for start in np.linspace(first_frame, last_start, window_count, dtype=int).tolist():
        if np.count_nonzero(is_audible[start : start + frame_count]) >= MIN_AUDIBLE_FRAMES:
            yield range(start, start + frame_count)
