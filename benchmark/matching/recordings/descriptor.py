"""The per-clip descriptor: properties that tend to stay constant within one recording.

A descriptor is one float32 vector: the values of `CONTEXT_NAMES`, then the sub-vectors ("views") of `VIEW_SIZES`. Two
clips are compared by their Euclidean distance in each view. Every view is scaled so that a distance below 1 is
negligible. The descriptor of a silent clip is all zeros.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, ndimage

from benchmark.method import Feature

RATE_HZ = 22050
CONTEXT_NAMES = ("log_seconds", "log_level_deviation", "tonality", "band_limitation")
VIEW_SIZES = {
    "mean_low": 16,
    "mean_middle": 32,
    "mean_high": 16,
    "mean_ripple": 64,
    "quiet_low": 16,
    "quiet_middle": 32,
    "quiet_high": 16,
    "quiet_ripple": 64,
    "loud_low": 16,
    "loud_middle": 32,
    "loud_high": 16,
    "loud_ripple": 64,
    "quiet_level": 1,
    "deviation": 1,
    "flux": 1,
    "resonances_low": 64,
    "resonances_middle": 192,
    "resonances_high": 248,
    "tones_low": 64,
    "tones_middle": 192,
    "tones_high": 512,
    "rumble": 8,
    "dc_offset": 1,
    "peak_level": 1,
    "stereo_balance": 4,
    "stereo_width": 4,
}
STEREO_VIEW_NAMES = ("stereo_balance", "stereo_width")
DESCRIPTOR_SIZE = len(CONTEXT_NAMES) + sum(VIEW_SIZES.values())

_BAND_COUNT = 64
_SHORT_FRAME_SAMPLES, _LONG_FRAME_SAMPLES = 1024, 4096
_MAX_FRAME_COUNT = 1024  # bounds the time and memory for a long clip
_POWER_FLOOR = 1e-13  # per bin; 25 dB below the quantization noise of 16-bit audio
_SILENCE_BLOCK_SAMPLES, _SILENCE_AMPLITUDE = 128, 1e-6
_NEGLIGIBLE_DB = 0.7
_EMPTY_BAND_DB = -118
_DB_PER_NATURAL_LOG = 10 / math.log(10)
_BAND_RANGES = {"low": slice(0, 16), "middle": slice(16, 48), "high": slice(48, 64)}
_RESONANCE_BIN_RANGES = {"low": slice(2, 66), "middle": slice(66, 258), "high": slice(258, 506)}  # 21.5 Hz per bin
_TONE_BIN_COUNT = 770  # 5.4 Hz per bin, up to 4.1 kHz
_TONE_BIN_RANGES = {"low": slice(2, 66), "middle": slice(66, 258), "high": slice(258, _TONE_BIN_COUNT)}
_STEREO_BIN_EDGES = (0, 12, 48, 192)  # bands from 0, 0.26, 1 and 4.1 kHz
_WINDOWS = {size: np.hanning(size).astype(np.float32) for size in (_SHORT_FRAME_SAMPLES, _LONG_FRAME_SAMPLES)}


@dataclass(frozen=True, kw_only=True)
class RecordingDescriptor(Feature):
    """The input of `infer_recordings` for one clip: `DESCRIPTOR_SIZE` finite values, whatever the clip's duration."""

    rate_hz: int = RATE_HZ
    revision: int = 2

    def __call__(self, waveform: np.ndarray) -> np.ndarray:
        """Compute the descriptor of a `(channel, sample)` waveform of one or two channels at `rate_hz`."""
        waveform = _remove_digital_silence(waveform)
        if waveform.shape[1] == 0:
            return np.zeros(DESCRIPTOR_SIZE, np.float32)
        samples = _mix_to_mono(waveform)
        dc_offset = samples.mean()
        samples = samples - dc_offset
        power = _compute_power(samples, _SHORT_FRAME_SAMPLES)
        bands_db = _convert_to_db(power @ _MEL_FILTERS)
        long_term_db = _convert_to_db(_compute_power(samples, _LONG_FRAME_SAMPLES)[:, :_TONE_BIN_COUNT]).mean(axis=0)
        tones_db = _remove_trend(long_term_db, window_size=15)
        resonances_db = _remove_trend(_convert_to_db(power.mean(axis=0)), window_size=15)

        views = _compute_band_views(bands_db) | _compute_stereo_views(waveform)
        for name, bins in _RESONANCE_BIN_RANGES.items():
            views[f"resonances_{name}"] = _limit_and_normalize_peaks(resonances_db[bins])
        for name, bins in _TONE_BIN_RANGES.items():
            views[f"tones_{name}"] = _limit_and_normalize_peaks(tones_db[bins])
        # The spectrum below 86 Hz, relative to 86 to 215 Hz, shows the recorder's high-pass filter.
        views["rumble"] = _scale_levels(long_term_db[:16].reshape(8, 2).mean(axis=1) - long_term_db[16:40].mean())
        views["dc_offset"] = 6 * np.arcsinh(dc_offset / 3e-5)
        views["peak_level"] = _scale_levels(_convert_to_db(np.abs(samples).max() ** 2))
        context = {
            "log_seconds": np.log(len(samples) / RATE_HZ),
            "log_level_deviation": np.log1p(bands_db.mean(axis=1).std()),
            "tonality": np.log(tones_db.std() + 0.1),
            # Two clips of a low sample rate agree in their empty bands, which is no evidence of one recording.
            "band_limitation": np.sqrt(np.mean(bands_db.mean(axis=0) < _EMPTY_BAND_DB)),
        }
        values = [context[name] for name in CONTEXT_NAMES] + [views[name] for name in VIEW_SIZES]
        return np.hstack(values, dtype=np.float32)


def _compute_band_views(bands_db: np.ndarray) -> dict[str, np.ndarray]:
    """Summarize `(frame, band)` levels. Each band's quietest fifth is the background, its loudest fifth the event."""
    sorted_db = np.sort(bands_db, axis=0)
    fifth = -(-len(bands_db) // 5)
    profiles = {
        "mean": bands_db.mean(axis=0),
        "quiet": sorted_db[:fifth].mean(axis=0),
        "loud": sorted_db[-fifth:].mean(axis=0),
    }
    flux_db = np.abs(np.diff(bands_db, axis=0)).sum(axis=0) / max(1, len(bands_db) - 1)
    views = {
        "quiet_level": _scale_levels(profiles["quiet"].mean(keepdims=True)),
        "deviation": 18 * np.log(bands_db.std(axis=0) + 0.5).mean(),
        "flux": 18 * np.log(flux_db + 0.5).mean(),
    }
    for profile_name, profile_db in profiles.items():
        shape_db = profile_db - profile_db.mean()
        for range_name, bands in _BAND_RANGES.items():
            views[f"{profile_name}_{range_name}"] = _scale_levels(shape_db[bands])
        views[f"{profile_name}_ripple"] = _limit_and_normalize_peaks(_remove_trend(shape_db, window_size=9))
    return views


def _compute_stereo_views(waveform: np.ndarray) -> dict[str, np.ndarray]:
    """Return the left-to-right and side-to-mid power ratios in four bands. A mono clip counts as two equal channels."""
    balance_db = np.zeros(len(_STEREO_BIN_EDGES))
    side_to_mid = np.zeros(len(_STEREO_BIN_EDGES))
    if len(waveform) == 2:
        left, right = waveform
        left_power, right_power, side_power = (
            np.add.reduceat(_compute_power(samples, _SHORT_FRAME_SAMPLES).mean(axis=0), _STEREO_BIN_EDGES)
            for samples in (left, right, left - right)
        )
        balance_db = np.clip(_convert_to_db(left_power) - _convert_to_db(right_power), -20, 20)
        side_to_mid = side_power / (left_power + right_power + _POWER_FLOOR)
    return {
        "stereo_balance": _scale_levels(balance_db),
        "stereo_width": _scale_levels(_convert_to_db(side_to_mid + 1e-4)),
    }


def _remove_digital_silence(waveform: np.ndarray) -> np.ndarray:
    """Drop the blocks in which every channel is constant: padding says nothing about the recording."""
    block_starts = np.arange(0, waveform.shape[1], _SILENCE_BLOCK_SAMPLES)
    maxima = np.maximum.reduceat(waveform, block_starts, axis=1)
    minima = np.minimum.reduceat(waveform, block_starts, axis=1)
    is_active = (maxima - minima > _SILENCE_AMPLITUDE).any(axis=0)
    if is_active.all():
        return waveform
    return waveform.compress(np.repeat(is_active, _SILENCE_BLOCK_SAMPLES)[: waveform.shape[1]], axis=1)


def _mix_to_mono(waveform: np.ndarray) -> np.ndarray:
    """Average the channels, or take the first where they cancel."""
    if len(waveform) == 1:
        return waveform[0]
    samples = waveform.mean(axis=0)
    if samples.var() < 0.1 * waveform[0].var():
        return waveform[0]
    return samples


def _compute_power(samples: np.ndarray, frame_samples: int) -> np.ndarray:
    """Return the `(frame, bin)` power spectrogram. A clip shorter than `frame_samples` gives one frame."""
    if len(samples) < frame_samples:
        frames = (samples * np.hanning(len(samples)).astype(np.float32))[None]
    else:
        hop_samples = max(frame_samples // 2, len(samples) // _MAX_FRAME_COUNT)
        frames = sliding_window_view(samples, frame_samples)[::hop_samples] * _WINDOWS[frame_samples]
    power = np.abs(fft.rfft(frames, frame_samples, norm="ortho"))
    return np.square(power, out=power)


def _convert_to_db(power: np.ndarray) -> np.ndarray:
    return _DB_PER_NATURAL_LOG * np.log(power + _POWER_FLOOR)  # NumPy vectorizes log on more CPUs than log10


def _remove_trend(values: np.ndarray, window_size: int) -> np.ndarray:
    return values - ndimage.uniform_filter1d(values, window_size)


def _scale_levels(levels_db: np.ndarray) -> np.ndarray:
    """Scale levels so that a distance of 1 is an RMS difference of `_NEGLIGIBLE_DB`."""
    return levels_db / (_NEGLIGIBLE_DB * np.size(levels_db) ** 0.5)


def _limit_and_normalize_peaks(pattern_db: np.ndarray) -> np.ndarray:
    """Limit a detrended spectrum's peaks, and scale it so that the squared distance is `20 * (1 - correlation)`."""
    values = np.tanh(pattern_db / 3)
    return values * (10**0.5 / (np.linalg.norm(values) + 1e-3))


def _build_mel_filters() -> np.ndarray:
    """Return triangular `(bin, band)` filters whose weights sum to 1 in each band."""
    bin_mels = np.log1p(fft.rfftfreq(_SHORT_FRAME_SAMPLES, 1 / RATE_HZ) / 700)
    edge_mels, spacing = np.linspace(0, bin_mels[-1], _BAND_COUNT + 2, retstep=True)
    weights = np.maximum(0, 1 - np.abs(bin_mels[:, None] - edge_mels[1:-1]) / spacing)
    return (weights / weights.sum(axis=0)).astype(np.float32)


_MEL_FILTERS = _build_mel_filters()
