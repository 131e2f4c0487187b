"""Verification of a candidate on the waveforms: the exact lag, and the segment that two clips share.

A shared segment passes three tests, each of which rejects one kind of false positive:

- The cross-correlation has one dominant peak. A tone or a hum matches equally well one period later.
- The whitened spectra are coherent for long enough. Sounds of one class may agree in a few loud frequencies, or for one
  click; copies also agree in the quiet bins.
- The waveforms are highly correlated. Two gunshots at one location share the impulse response, but not the excitation.
"""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import fft, ndimage

from benchmark.matching.spectra import FRAME_SAMPLES, RATE_HZ, apply_preemphasis, compute_stft

_LAG_WINDOW_SAMPLES = 4096
_MAX_LAG_ERROR_SAMPLES = 192
_PEAK_RADIUS_SAMPLES = 24  # half the width of the correlation peak of a sound with a bandwidth of 170 Hz
_MAIN_LOBE_BINS = 13  # a tone's width in the lag window's spectrum; whitening within it would hide periodicity
_MIN_PEAK_RATIO = 1.5

_HOP_SAMPLES = FRAME_SAMPLES // 2
_BLOCK_SAMPLES = 1024 * _HOP_SAMPLES  # bounds the memory use for a long segment
_BAND_BINS = 32  # 500 Hz
_COMPARED_BINS = slice(2, 2 + 7 * _BAND_BINS)
_MIN_COHERENCE = 0.3  # about the fraction of a band that one loud tone and its leakage occupy
_MIN_EVIDENCE_SECONDS = 0.1  # the time integral of the coherence above the minimum; a two-frame click gives less
_MIN_CORRELATION = 0.95  # the residual is 10 dB below the shared signal

_WHITENING_FLOOR = 1e-3  # bins 60 dB below the loudest hold spectral leakage and rounding errors
_EPSILON = 1e-20
_MAX_RIPPLE_RATIO = 0.02  # the resampling ripple between two quantization steps, relative to a step
_MAX_QUANTIZATION_STEP = 3 / 32768  # a few levels of 16-bit audio; a larger step may be a quiet click


@dataclass(frozen=True, order=True)
class SharedSegment:
    """A segment that two aligned waveforms share. Segments are ordered by duration, then by correlation."""

    seconds: float
    correlation: float
    start_sample: int


def refine_lag(a: np.ndarray, b: np.ndarray, *, coarse_lag: int, center_sample: int) -> int | None:
    """Find the exact lag between two waveforms by whitened cross-correlation.

    Args:
        a: The first waveform.
        b: The second waveform. At lag `k`, `a[t]` corresponds to `b[t - k]`.
        coarse_lag: The lag estimated from the fingerprints, in samples.
        center_sample: The center of the analysis window in `a`.

    Returns:
        The lag in samples, or `None` if no peak dominates, as in periodic sound.
    """
    radius = _LAG_WINDOW_SAMPLES // 2
    start, stop = clamp_to_common_range(a, b, lag=coarse_lag, start=center_sample - radius, stop=center_sample + radius)
    fft_size = 2 * _LAG_WINDOW_SAMPLES
    segments = np.stack(
        [apply_preemphasis(a[start:stop]), apply_preemphasis(b[start - coarse_lag : stop - coarse_lag])]
    )
    window = _build_hann_window(stop - start)
    spectrum_a, spectrum_b = _whiten_spectra(fft.rfft(segments * window, fft_size), _MAIN_LOBE_BINS)
    # Omitting the negative frequencies gives the envelope, which is insensitive to polarity and fractional delays.
    envelope = fft.fftshift(np.abs(fft.ifft(spectrum_a * spectrum_b.conj(), fft_size)))
    search_start = fft_size // 2 - _MAX_LAG_ERROR_SAMPLES
    peak = search_start + int(envelope[search_start : search_start + 2 * _MAX_LAG_ERROR_SAMPLES + 1].argmax())
    side_peak_height = max(envelope[: peak - _PEAK_RADIUS_SAMPLES].max(), envelope[peak + _PEAK_RADIUS_SAMPLES :].max())
    if envelope[peak] > _MIN_PEAK_RATIO * side_peak_height:
        return coarse_lag + peak - fft_size // 2
    return None


@lru_cache(maxsize=16)
def _build_hann_window(sample_count: int) -> np.ndarray:
    return np.hanning(sample_count).astype(np.float32)


def clamp_to_common_range(a: np.ndarray, b: np.ndarray, *, lag: int, start: int, stop: int) -> tuple[int, int]:
    """Clamp the sample range `start:stop` of `a` to the range that both `a` and `b` cover at `lag`."""
    return max(start, 0, lag), min(stop, len(a), len(b) + lag)


def find_shared_segment(a: np.ndarray, b: np.ndarray) -> SharedSegment | None:
    """Find the longest segment that two aligned waveforms share in any band.

    One band suffices, because noise or a filter may have corrupted the others.

    Args:
        a: The first waveform, of at least `FRAME_SAMPLES` samples.
        b: The second waveform, aligned with `a` and of the same length.

    Returns:
        The segment, or `None` if there is none or it holds only quantization noise.
    """
    block_starts = range(0, len(a) - FRAME_SAMPLES + 1, _BLOCK_SAMPLES)
    blocks = [slice(start, start + _BLOCK_SAMPLES + _HOP_SAMPLES) for start in block_starts]
    band_statistics = np.concatenate([_compute_band_statistics(a[block], b[block]) for block in blocks], axis=2)
    segments = [_find_band_segment(statistics) for statistics in band_statistics]
    longest = max(
        (segment for segment in segments if segment and segment.correlation >= _MIN_CORRELATION), default=None
    )
    if longest is None:
        return None
    stop_sample = longest.start_sample + round(longest.seconds * RATE_HZ)
    if _is_quantization_noise(a[longest.start_sample : stop_sample]):
        return None
    return longest


def _is_quantization_noise(samples: np.ndarray) -> bool:
    """Return whether `samples` are constant but for occasional steps of the least significant bit.

    A decaying DC offset produces such steps, and they have the same shape in every clip.
    """
    # The first and last frames extend into the adjacent audio.
    steps = np.abs(np.diff(samples[FRAME_SAMPLES:-FRAME_SAMPLES]))
    if not len(steps) or steps.max() >= _MAX_QUANTIZATION_STEP:
        return False
    return bool(np.median(steps) / _MAX_RIPPLE_RATIO <= steps.max())


def _compute_band_statistics(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Return the band means of the whitened cross-spectrum, the cross-spectrum and both powers, `(band, 4, frame)`."""
    stft_a, stft_b = compute_stft(a, _HOP_SAMPLES), compute_stft(b, _HOP_SAMPLES)
    factor_pairs = [
        (_whiten_spectra(stft_a), _whiten_spectra(stft_b)),
        (stft_a, stft_b),
        (stft_a, stft_a),
        (stft_b, stft_b),
    ]
    sums = [np.vecdot(_split_bands(second), _split_bands(first)) for first, second in factor_pairs]
    return np.stack(sums).transpose(2, 0, 1) / _BAND_BINS


def _split_bands(spectra: np.ndarray) -> np.ndarray:
    """Return the compared bins of `spectra`, `(frame, band, bin)`."""
    return spectra[:, _COMPARED_BINS].reshape(len(spectra), -1, _BAND_BINS)


def _find_band_segment(statistics: np.ndarray) -> SharedSegment | None:
    """Return the most coherent segment of one band of `_compute_band_statistics`, if it has enough evidence."""
    whitened_cross_spectrum, cross_spectrum, power_a, power_b = statistics
    # Filters and fractional delays rotate a band's phase, so any constant phase difference is allowed.
    mean_phase = np.angle(np.vdot(np.abs(whitened_cross_spectrum), whitened_cross_spectrum))
    coherence = (whitened_cross_spectrum * np.exp(-1j * mean_phase)).real
    start, stop, evidence_frames = _find_max_subarray(coherence - _MIN_COHERENCE)
    if evidence_frames * _HOP_SAMPLES < _MIN_EVIDENCE_SECONDS * RATE_HZ:
        return None
    # The first and last frames extend into audio that is not shared.
    interior = slice(start + 1, stop - 1)
    norm = math.sqrt(power_a[interior].real.sum()) * math.sqrt(power_b[interior].real.sum())
    correlation = abs(complex(cross_spectrum[interior].sum())) / max(norm, _EPSILON)
    return SharedSegment(
        seconds=(stop - start + 1) * _HOP_SAMPLES / RATE_HZ,
        correlation=min(correlation, 1.0),
        start_sample=start * _HOP_SAMPLES,
    )


def _find_max_subarray(values: np.ndarray) -> tuple[int, int, float]:
    """Return the start, stop and sum of the slice of `values` with the largest sum."""
    prefix_sums = np.concatenate([[0.0], values]).cumsum()
    stop = int((prefix_sums - np.minimum.accumulate(prefix_sums)).argmax())
    start = stop - int(prefix_sums[stop::-1].argmin())
    return start, stop, prefix_sums[stop] - prefix_sums[start]


def _whiten_spectra(spectra: np.ndarray, window_bins: int = 1) -> np.ndarray:
    """Divide each bin by the largest magnitude within `window_bins`, so that all frequencies have equal weight."""
    magnitudes = np.abs(spectra)
    if window_bins > 1:
        magnitudes = ndimage.maximum_filter1d(magnitudes, window_bins)
    # Multiplying by a real number is several times as fast as complex division.
    return spectra * (1 / np.maximum(magnitudes, _WHITENING_FLOOR * magnitudes.max(axis=1, keepdims=True) + _EPSILON))
