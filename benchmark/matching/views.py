"""Views: the mono signals at `RATE_HZ` that stand for a clip in the overlap search.

The default view is the sum of the channels below 4 kHz. It misses sound at higher frequencies, and sound that has
opposite polarity in the two channels. Such a clip gets more views: the difference of the channels, or a higher band
shifted down. Bands are on a fixed grid, so that two copies of a sound have the same view at any sample rate.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import soxr
from scipy import fft

from benchmark.data.audio import open_clip_blocks, resample_blocks
from benchmark.data.cache import AudioFile
from benchmark.matching.spectra import RATE_HZ

_BAND_SPACING_HZ = 3300  # the part of a shifted band that is both within the resampler's passband and compared
_BAND_MARGIN_HZ = 200
_FRAME_SECONDS = 0.02
_MIN_POWER = 1e-9  # about the square of one step of 16-bit audio
_MIN_CANDIDATE_HZ = 2500  # the root-mean-square frequency; a frame that a higher band dominates has over 3,300
_DOMINANCE_RATIO = 10  # of a frame's strongest view to its default view
_TIE_RATIO = 4  # among views this close to the strongest the first is taken, so that noise does not decide
_MIN_DOMINATED_SECONDS = 0.2  # or half of a shorter clip's audible frames
_MAX_EXTRA_VIEW_COUNT = 4


@dataclass(frozen=True)
class View:
    """One band of the sum or the difference of a clip's channels.

    Attributes:
        band: The index of the band. Band `k` is shifted down by `k * 3300` Hz.
        is_difference: Whether the second channel is subtracted from the first.
    """

    band: int
    is_difference: bool


def select_extra_views(audio_file: AudioFile) -> list[View]:
    """Return the views that are at times much stronger than the default view, most often first."""
    frame_counts: Counter[View] = Counter()
    audible_frame_count = 0
    with open_clip_blocks(audio_file.path, audio_file.segment) as (rate_hz, blocks):
        for block in blocks:
            frames = _split_frames(block, rate_hz)
            total_power = np.vecdot(frames, frames) / frames.shape[2]
            is_audible = total_power.max(axis=0) > _MIN_POWER
            audible_frame_count += int(is_audible.sum())
            is_candidate = is_audible & _find_candidate_frames(frames, total_power, rate_hz)
            if is_candidate.any():
                frame_counts.update(_find_dominant_views(frames[:, is_candidate], rate_hz))
    min_frame_count = min(_MIN_DOMINATED_SECONDS / _FRAME_SECONDS, audible_frame_count / 2)
    return [view for view, count in frame_counts.most_common(_MAX_EXTRA_VIEW_COUNT) if count >= min_frame_count]


def render_view(audio_file: AudioFile, view: View) -> np.ndarray:
    """Return `view` of a clip as float32 samples at `RATE_HZ`.

    The shift rotates the phase by an amount that depends on where the clip was cut, which `alignment` allows.
    """
    with open_clip_blocks(audio_file.path, audio_file.segment) as (rate_hz, blocks):
        signals = (_mix_channels(block, is_difference=view.is_difference) for block in blocks)
        if view.band == 0:
            return np.concatenate([*resample_blocks((signal[:, None] for signal in signals), rate_hz, RATE_HZ)])[:, 0]
        # The band is centered on 0 Hz, low-pass filtered by resampling, and moved up to the middle of the output band.
        center_hz = view.band * _BAND_SPACING_HZ + RATE_HZ // 4
        centered_blocks = _shift_blocks(signals, -center_hz / rate_hz)
        baseband = np.concatenate([*resample_blocks(centered_blocks, rate_hz, RATE_HZ // 2)])
    upsampled = soxr.resample(baseband, RATE_HZ // 2, RATE_HZ).view(np.complex64)[:, 0]
    (shifted,) = _shift_blocks([upsampled], 1 / 4)
    return 2 * shifted[:, 0]


def _mix_channels(block: np.ndarray, *, is_difference: bool) -> np.ndarray:
    if block.shape[1] == 1:
        return block[:, 0]
    return (block[:, 0] - block[:, 1] if is_difference else block[:, 0] + block[:, 1]) / 2


def _split_frames(block: np.ndarray, rate_hz: int) -> np.ndarray:
    """Return zero-mean frames of the channels' sum and, for stereo, their difference: `(mix, frame, sample)`."""
    frame_samples = fft.next_fast_len(max(8, round(_FRAME_SECONDS * rate_hz)), real=True)
    block = block[: len(block) // frame_samples * frame_samples]
    mixes = np.stack([_mix_channels(block, is_difference=index == 1) for index in range(block.shape[1])])
    frames = mixes.reshape(len(mixes), -1, frame_samples)
    frames -= np.vecdot(frames, np.full(frame_samples, 1 / frame_samples, np.float32))[..., None]
    return frames


def _find_candidate_frames(frames: np.ndarray, total_power: np.ndarray, rate_hz: int) -> np.ndarray:
    """Return which frames another view may dominate. This test spares most frames the Fourier transform."""
    # The autocorrelation at a lag of one sample is the power-weighted mean cosine of the angular frequencies.
    lag_one_power = np.vecdot(frames[0, :, 1:], frames[0, :, :-1]) / (frames.shape[2] - 1)
    is_high = lag_one_power < np.cos(2 * np.pi * _MIN_CANDIDATE_HZ / rate_hz) * total_power[0]
    return is_high | (total_power[-1] > 2 * total_power[0])


def _find_dominant_views(frames: np.ndarray, rate_hz: int) -> list[View]:
    """Return the strongest view of each of `frames` in which it dominates the default view."""
    mix_count, frame_count, frame_samples = frames.shape
    bin_power = np.abs(fft.rfft(frames * np.hanning(frame_samples).astype(np.float32))) ** 2
    edges_hz = np.arange(_BAND_SPACING_HZ + _BAND_MARGIN_HZ, rate_hz / 2, _BAND_SPACING_HZ)
    band_power = np.add.reduceat(bin_power, np.r_[0, edges_hz * frame_samples / rate_hz].astype(int), axis=2)
    view_power = band_power.transpose(1, 2, 0).reshape(frame_count, -1)
    max_power = view_power.max(axis=1)
    view_indices = (view_power * _TIE_RATIO >= max_power[:, None]).argmax(axis=1)
    is_dominated = max_power > _DOMINANCE_RATIO * view_power[:, 0]
    return [View(index // mix_count, index % mix_count == 1) for index in view_indices[is_dominated].tolist()]


def _shift_blocks(blocks: Iterable[np.ndarray], cycles_per_sample: float) -> Iterator[np.ndarray]:
    """Shift consecutive blocks of a signal in frequency. Yield the real and imaginary parts, `(sample, 2)`."""
    start = 0
    for block in blocks:
        cycles = cycles_per_sample * np.arange(start, start + len(block))
        phases = (2 * np.pi * (cycles - np.floor(cycles))).astype(np.float32)
        shifted = block * (np.cos(phases) + 1j * np.sin(phases))
        yield shifted.view(np.float32).reshape(-1, 2)
        start += len(block)
