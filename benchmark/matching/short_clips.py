"""The search for copies of sounds that are too short for spectrogram patches.

Every clip is reduced to one bit per sample, the sign of its slope, and indexed by a word of those bits every 4 ms. A
short sound is looked up at every sample and fraction of a sample, so that one of its words aligns with an indexed one.
A match must cover the whole sound: a fragment this short between two longer sounds cannot be told from a similar click.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from benchmark.matching.spectra import RATE_HZ, apply_preemphasis

MIN_SOUND_SAMPLES = RATE_HZ // 20
MAX_SHORT_SOUND_SAMPLES = RATE_HZ // 2

_SILENCE_SLOPE = 1e-5  # a third of one step of 16-bit audio
_DYNAMIC_RANGE = 1e-3  # below this fraction of the peak, an impulse has only the resampler's ringing
_EDGE_SAMPLES = 16  # resampling distorts the samples at a cut
_QUERY_SAMPLES = 1024
_PHASE_COUNT = 16  # fractional delays per sample; every second one is looked up
_WORD_BITS = 32
_KEY_BITS = 24
_CONTEXT_WORD_COUNT = 4
_MAX_HITS_PER_KEY = 8  # bounds the time for words that are common, as in a hum
_MAX_CONTEXT_DISTANCE_BITS = 26
_MAX_CANDIDATE_COUNT = 8

_MIN_CORRELATION = 0.95
_MIN_SIGN_AGREEMENT = 0.85  # copies also agree in their quiet samples; two similar clicks agree only in the loud ones
_MIN_PERIOD_SAMPLES = 16
_MAX_RESIDUAL_RATIO = 0.1  # of a match to the sound's best match with itself; a tone matches itself one period later
_MIN_RESIDUAL = 1e-4  # about the error from the spacing of the fractional delays
# Unrelated sounds with `n` effective bins reach a residual `r` with a probability of about `(2 * r) ** n`.
_MIN_EVIDENCE = 90  # minus the logarithm of that probability
_CHIRP_FRAME_SAMPLES = 128
_EPSILON = 1e-30


@dataclass(frozen=True)
class ShortMatch:
    """The samples `start:stop` of the clip `query_index` occur `lag_samples` later in the clip `clip_index`."""

    query_index: int
    clip_index: int
    start: int
    stop: int
    lag_samples: int
    correlation: float


def find_sound_range(waveform: np.ndarray) -> range:
    """Return the samples of `waveform` between its leading and its trailing digital silence."""
    is_audible = np.abs(apply_preemphasis(waveform)) > _SILENCE_SLOPE
    if not is_audible.any():
        return range(0)
    return range(max(0, int(is_audible.argmax()) - 1), len(waveform) - int(is_audible[::-1].argmax()))


def compute_sign_words(waveform: np.ndarray) -> np.ndarray:
    """Pack the signs of the slope of `waveform` into consecutive 32-bit words."""
    is_rising = apply_preemphasis(waveform) > 0
    return _pack_words(is_rising[: len(is_rising) // _WORD_BITS * _WORD_BITS])


def find_short_matches(
    waveforms: Sequence[np.ndarray], words_by_clip: list[np.ndarray], query_indices: list[int]
) -> Iterator[ShortMatch]:
    """Find the copies of short sounds in any clip.

    Args:
        waveforms: All clips, as mono audio at `RATE_HZ`.
        words_by_clip: The result of `compute_sign_words` for each clip.
        query_indices: The clips to look up, each with a sound range of at least `MIN_SOUND_SAMPLES`.
    """
    if not query_indices:
        return
    index = _WordIndex(words_by_clip)
    for query_index in query_indices:
        query = _Query(waveforms[query_index], query_index)
        if not query.is_distinctive:
            continue
        for clip_index, lag_samples in index.find_candidates(query):
            if match := query.verify_candidate(waveforms[clip_index], clip_index, lag_samples):
                yield match


class _Query:
    """The slope of a short sound at each fractional delay, `(phase, sample)`, from sample `start` of its clip."""

    def __init__(self, waveform: np.ndarray, index: int) -> None:
        sound = find_sound_range(waveform)
        slope = apply_preemphasis(waveform[sound.start : sound.stop])
        fft_size = fft.next_fast_len(len(slope) + MIN_SOUND_SAMPLES, real=True)
        delays = np.arange(_PHASE_COUNT)[:, None] / _PHASE_COUNT
        angles = (-2 * np.pi * delays * fft.rfftfreq(fft_size)).astype(np.float32)
        rotations = np.cos(angles) + 1j * np.sin(angles)
        self.index = index
        self.start = sound.start + _EDGE_SAMPLES
        self.slopes = fft.irfft(fft.rfft(slope, fft_size) * rotations, fft_size)[:, : len(slope)]
        self.slopes = self.slopes[:, _EDGE_SAMPLES:-_EDGE_SAMPLES]
        magnitudes = np.abs(self.slopes[0])
        self.is_distinctive = np.sum(magnitudes > _DYNAMIC_RANGE * magnitudes.max()) >= MIN_SOUND_SAMPLES // 2

    def list_words(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the words at each sample of the loudest part, `(position, context word)`, and each one's sample."""
        energy = np.r_[0, np.square(self.slopes[0], dtype=float).cumsum()]
        sample_count = min(_QUERY_SAMPLES, self.slopes.shape[1])
        offset = int((energy[sample_count:] - energy[:-sample_count]).argmax())
        is_rising = self.slopes[::2, offset : offset + sample_count] > 0
        windows = sliding_window_view(is_rising, _CONTEXT_WORD_COUNT * _WORD_BITS, axis=1)
        samples = np.tile(self.start + offset + np.arange(windows.shape[1]), len(windows))
        return _pack_words(np.ascontiguousarray(windows)).reshape(-1, _CONTEXT_WORD_COUNT), samples

    def verify_candidate(self, waveform: np.ndarray, clip_index: int, lag_samples: int) -> ShortMatch | None:
        """Return the match with `waveform` within a sample of `lag_samples`, if it passes all tests."""
        start = max(self.start, _EDGE_SAMPLES - lag_samples)
        stop = min(self.start + self.slopes.shape[1], len(waveform) - _EDGE_SAMPLES - lag_samples)
        if stop - start < max(MIN_SOUND_SAMPLES - 3 * _EDGE_SAMPLES, self.slopes.shape[1] // 2):
            return None
        slopes = self.slopes[:, start - self.start : stop - self.start]
        neighborhood = np.diff(waveform[start + lag_samples - 2 : stop + lag_samples + 1])
        targets = sliding_window_view(neighborhood, stop - start)
        correlations = _normalize_rows(slopes) @ _normalize_rows(targets).T
        phase, shift = np.unravel_index(np.abs(correlations).argmax(), correlations.shape)
        correlation = min(1.0, abs(float(correlations[phase, shift])))
        if correlation < _MIN_CORRELATION:
            return None
        sign_agreement = np.mean(np.sign(correlations[phase, shift]) * slopes[phase] * targets[shift] > 0)
        if sign_agreement < _MIN_SIGN_AGREEMENT:
            return None
        residual = max(1 - correlation, _MIN_RESIDUAL)
        if residual >= _MAX_RESIDUAL_RATIO * (1 - _measure_periodicity(slopes)):
            return None
        if _count_effective_bins(slopes[phase]) * -np.log(2 * residual) < _MIN_EVIDENCE:
            return None
        lag_samples += int(shift) - 1 + round(phase / _PHASE_COUNT)
        return ShortMatch(self.index, clip_index, start, stop, lag_samples, correlation)


class _WordIndex:
    """The sign words of all clips, sorted by key."""

    def __init__(self, words_by_clip: list[np.ndarray]) -> None:
        self.clip_starts = np.cumsum([0, *map(len, words_by_clip)])
        self.words = np.concatenate([*words_by_clip, np.zeros(_CONTEXT_WORD_COUNT, np.uint32)])
        keys = _compute_keys(self.words[:-_CONTEXT_WORD_COUNT])
        self.positions = np.argsort(keys, kind="stable").astype(np.uint32)
        self.keys = keys[self.positions]

    def find_candidates(self, query: _Query) -> Iterator[tuple[int, int]]:
        """Yield the other clips whose words are closest to the words of `query`, each with its lag in samples."""
        query_words, query_samples = query.list_words()
        keys = _compute_keys(query_words[:, 0])
        # Sorted keys make the binary searches cache-friendly.
        order = np.argsort(keys)
        starts = np.searchsorted(self.keys, keys[order])
        stops = np.searchsorted(self.keys, keys[order], side="right")
        rows, steps = np.nonzero(np.arange(_MAX_HITS_PER_KEY) < (stops - starts)[:, None])
        positions = self.positions[starts[rows] + steps].astype(np.int64)
        rows = order[rows]
        context = self.words[positions[:, None] + np.arange(_CONTEXT_WORD_COUNT)]
        distances = np.bitwise_count(context ^ query_words[rows]).sum(axis=1)
        distances = np.minimum(distances, _CONTEXT_WORD_COUNT * _WORD_BITS - distances)

        hits = np.flatnonzero(distances <= _MAX_CONTEXT_DISTANCE_BITS)
        clip_indices = np.searchsorted(self.clip_starts, positions[hits], side="right") - 1
        lags = (positions[hits] - self.clip_starts[clip_indices]) * _WORD_BITS - query_samples[rows[hits]]
        is_other = clip_indices != query.index
        # Each hit votes for its clip and lag, with a weight that grows as its distance falls.
        candidates, inverse = np.unique(np.c_[clip_indices, lags][is_other], axis=0, return_inverse=True)
        scores = np.bincount(inverse, weights=_MAX_CONTEXT_DISTANCE_BITS + 1 - distances[hits][is_other])
        yield from map(tuple, candidates[np.argsort(-scores, kind="stable")[:_MAX_CANDIDATE_COUNT]].tolist())


def _pack_words(bits: np.ndarray) -> np.ndarray:
    return np.packbits(bits, axis=-1, bitorder="little").view("<u4")


def _compute_keys(words: np.ndarray) -> np.ndarray:
    """Return the first `_KEY_BITS` bits of each word, inverted if the first is set, so that polarity is ignored."""
    return np.where(words & 1, ~words, words) & np.uint32(2**_KEY_BITS - 1)


def _normalize_rows(rows: np.ndarray) -> np.ndarray:
    return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + _EPSILON)


def _count_effective_bins(slope: np.ndarray) -> float:
    """Return the number of time-frequency bins over which the power of `slope` is spread.

    A tone occupies few bins of one long frame, and a chirp few bins of short frames, so the lower count is taken.
    """
    counts = []
    for frame_samples in (len(slope), _CHIRP_FRAME_SAMPLES):
        frames = np.pad(slope.astype(float), (0, -len(slope) % frame_samples)).reshape(-1, frame_samples)
        power = np.abs(fft.rfft(frames)) ** 2
        counts.append(float(power.sum() ** 2 / (np.square(power).sum() + _EPSILON)))
    return min(counts)


def _measure_periodicity(slopes: np.ndarray) -> float:
    """Return the highest correlation of a sound, `(phase, sample)`, with itself at a lag of up to half its length."""
    sample_count = slopes.shape[1]
    lags = np.arange(_MIN_PERIOD_SAMPLES, sample_count // 2)
    spectra = fft.rfft(slopes.astype(float), 2 * sample_count)
    products = fft.irfft(spectra[0] * spectra.conj())[:, lags]
    energy = np.square(slopes, dtype=float).cumsum(axis=1)
    norms = np.sqrt(energy[:, sample_count - 1 - lags] * (energy[0, -1] - energy[0, lags - 1]))
    return float(np.max(np.abs(products) / (norms + _EPSILON)))
