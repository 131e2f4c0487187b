"""The overlap search, on synthetic audio with overlaps at specified positions."""

import io
import weakref
from collections.abc import Callable, Sequence
from itertools import combinations

import numpy as np
import pytest
import soundfile
import soxr
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import signal

from benchmark.matching.overlaps import RATE_HZ, find_overlaps

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

TIME_SECONDS = np.arange(3 * RATE_HZ) / RATE_HZ


def make_noise(seconds: float, seed: int, rate_hz: int = RATE_HZ) -> np.ndarray:
    """Return stationary low-pass noise, similar to an air conditioner."""
    white = np.random.default_rng(seed).standard_normal(round(seconds * rate_hz))
    return (0.03 * signal.lfilter([1], [1, -0.9], white)).astype(np.float32)


def make_silence(seconds: float) -> np.ndarray:
    return np.zeros(round(seconds * RATE_HZ), np.float32)


def find_index_pairs(clips: Sequence[np.ndarray]) -> list[tuple[int, int]]:
    return [(overlap.a, overlap.b) for overlap in find_overlaps([clip.astype(np.float32) for clip in clips])]


def test_offset_is_positive_when_the_second_clip_starts_later() -> None:
    recording = make_noise(6, seed=0)
    early, late = recording[: 4 * RATE_HZ], recording[2 * RATE_HZ :]
    (forward,), (backward,) = find_overlaps([early, late]), find_overlaps([late, early])
    assert (forward.a, forward.b, forward.offset_seconds, backward.offset_seconds) == (0, 1, 2, -2)
    assert forward.seconds == pytest.approx(2, abs=0.05)
    assert forward.correlation == pytest.approx(1, abs=1e-3)


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(
    sample_count=st.integers(RATE_HZ // 2, 2 * RATE_HZ),
    start_a=st.integers(0, RATE_HZ),
    start_b=st.integers(0, RATE_HZ),
    gain=st.floats(0.01, 10),
    seed=st.integers(0, 1000),
)
def test_half_second_overlap_is_detected_at_any_position(
    sample_count: int, start_a: int, start_b: int, gain: float, seed: int
) -> None:
    a, unrelated, b = (make_noise(3, seed + k) for k in range(3))
    b[start_b : start_b + sample_count] = a[start_a : start_a + sample_count]
    (overlap,) = find_overlaps([a, unrelated, gain * b])
    assert (overlap.a, overlap.b) == (0, 2)
    assert overlap.offset_seconds == (start_a - start_b) / RATE_HZ
    assert overlap.seconds == pytest.approx(sample_count / RATE_HZ, abs=0.2)


def apply_vorbis_codec(clip: np.ndarray) -> np.ndarray:
    file = io.BytesIO()
    soundfile.write(file, clip, 44100, format="OGG", compression_level=0.9)
    file.seek(0)
    return soundfile.read(file, dtype="float32")[0]


@pytest.mark.parametrize(
    "apply_distortion",
    [
        pytest.param(apply_vorbis_codec, id="lossy coding"),
        pytest.param(lambda clip: soxr.resample(soxr.resample(clip, 44100, 11025), 11025, 44100), id="resampling"),
        pytest.param(lambda clip: clip + np.random.default_rng(9).normal(0, clip.std() / 10, len(clip)), id="noise"),
        pytest.param(lambda clip: signal.lfilter(*signal.butter(2, 800, fs=44100), clip), id="low-pass"),
        pytest.param(lambda clip: 0.5 - clip, id="inverted with an offset"),
    ],
)
def test_distorted_copy_is_detected_at_a_fractional_offset(
    apply_distortion: Callable[[np.ndarray], np.ndarray],
) -> None:
    recording, start_sample = make_noise(3, seed=1, rate_hz=44100), 50_001
    clips = [recording[: 2 * 44100], apply_distortion(recording[start_sample:]).astype(np.float32)]
    (overlap,) = find_overlaps([soxr.resample(clip, 44100, RATE_HZ) for clip in clips])
    assert overlap.offset_seconds == pytest.approx(start_sample / 44100, abs=1e-3)


def test_overlap_duration_excludes_surrounding_silence() -> None:
    impulse = make_noise(0.5, seed=2) * np.geomspace(1, 0.01, RATE_HZ // 2, dtype=np.float32)
    (overlap,) = find_overlaps(
        [np.r_[make_silence(1), impulse, make_silence(3)], np.r_[make_silence(2.5), impulse, make_silence(1)]]
    )
    assert overlap.offset_seconds == -1.5
    assert overlap.seconds == pytest.approx(0.5, abs=0.15)


def test_short_clip_is_detected_inside_a_long_clip() -> None:
    long_clip, start = make_noise(300, seed=3), 1_234_567
    (overlap,) = find_overlaps([long_clip[start : start + RATE_HZ // 2], long_clip])
    assert overlap.offset_seconds == -start / RATE_HZ


def test_long_overlap_has_its_full_duration() -> None:
    recording = make_noise(100, seed=4)
    (overlap,) = find_overlaps([recording[: 90 * RATE_HZ], recording[10 * RATE_HZ :]])
    assert overlap.seconds == pytest.approx(80, abs=0.05)


def test_overlap_is_detected_despite_a_hum_in_every_clip() -> None:
    hum = sum(np.sin(2 * np.pi * 50 * k * TIME_SECONDS) for k in range(1, 6))
    recording = make_noise(4, seed=5)
    assert find_index_pairs(
        [hum + recording[: 3 * RATE_HZ], hum + make_noise(3, seed=6), hum + recording[RATE_HZ:]]
    ) == [(0, 2)]


def test_many_copies_give_all_pairs() -> None:
    assert find_index_pairs([make_noise(1, seed=7)] * 30) == list(combinations(range(30), 2))


def make_tone(rng: np.random.Generator) -> np.ndarray:
    return np.sin(2 * np.pi * (440 * TIME_SECONDS + rng.random()))


def make_hum(rng: np.random.Generator) -> np.ndarray:
    return signal.sawtooth(2 * np.pi * (60 * TIME_SECONDS + rng.random()))


def make_beeps(rng: np.random.Generator) -> np.ndarray:
    return make_tone(rng) * np.where((2 * TIME_SECONDS + rng.random()) % 1 < 0.5, 1, 0)


def make_siren(rng: np.random.Generator) -> np.ndarray:
    pitch_hz = rng.uniform(850, 950) + 300 * np.sin(2 * np.pi * (rng.uniform(0.3, 3) * TIME_SECONDS + rng.random()))
    return np.sum([np.sin(2 * np.pi * k * pitch_hz.cumsum() / RATE_HZ) / k for k in (1, 2, 3)], axis=0)


def make_clicks(rng: np.random.Generator) -> np.ndarray:
    return (rng.random(len(TIME_SECONDS)) < 0.001).astype(float)


def make_gunshot(rng: np.random.Generator) -> np.ndarray:
    """Return a random excitation convolved with a fixed impulse response."""
    impulse_response = np.random.default_rng(0).standard_normal(len(TIME_SECONDS)) * np.exp(-3 * TIME_SECONDS)
    return signal.fftconvolve(impulse_response, rng.standard_normal(RATE_HZ // 100))


@pytest.mark.parametrize("noise_level", [0, 0.001, 0.1])
@pytest.mark.parametrize("make_sound", [make_tone, make_hum, make_beeps, make_siren, make_clicks, make_gunshot])
def test_different_recordings_of_one_class_do_not_match(make_sound: Callable, noise_level: float) -> None:
    rng = np.random.default_rng(8)
    sounds = [make_sound(rng) for _ in range(10)]
    assert find_index_pairs([sound + noise_level * rng.standard_normal(len(sound)) for sound in sounds]) == []


def test_silence_dc_offsets_and_padding_do_not_match() -> None:
    padded = [
        np.r_[make_silence(1), make_noise(0.5, seed), make_silence(2)] + offset
        for seed, offset in enumerate([0, 0, 0.2, 0.2])
    ]
    assert (
        find_index_pairs([make_silence(3), make_silence(3), make_silence(3) + 0.2, make_silence(3) + 0.2, *padded])
        == []
    )


def test_quantization_steps_in_silence_do_not_match() -> None:
    decay = np.round(6 * np.exp(-np.arange(3 * 44100) / 20000)) / 32768
    resampled_decay = soxr.resample(decay, 44100, RATE_HZ)
    assert find_index_pairs([np.r_[make_noise(0.5 + seed / 7, seed), resampled_decay[500:]] for seed in range(4)]) == []


@pytest.mark.parametrize("lengths_seconds", [[], [1], [0, 0], [0.05, 0.05, 1], [0.255, 0.256, 0.257]])
def test_too_few_or_too_short_clips_give_no_pairs(lengths_seconds: list[float]) -> None:
    assert (
        find_index_pairs(
            [make_noise(1, seed)[: round(length * RATE_HZ)] for seed, length in enumerate(lengths_seconds)]
        )
        == []
    )


class LazyClips(Sequence):
    """Half-overlapping clips of one recording, created on access. It tracks how many are in memory at once."""

    def __init__(self) -> None:
        self.recording = make_noise(21, seed=10)
        self.references: list[weakref.ref] = []
        self.max_live_count = 0

    def __len__(self) -> int:
        return 20

    def __getitem__(self, index: int) -> np.ndarray:  # type: ignore[override]
        waveform = self.recording[index * RATE_HZ : (index + 2) * RATE_HZ].copy()
        self.references.append(weakref.ref(waveform))
        self.max_live_count = max(self.max_live_count, sum(reference() is not None for reference in self.references))
        return waveform


def test_at_most_four_waveforms_are_in_memory_at_once() -> None:
    clips = LazyClips()
    assert [(overlap.a, overlap.b) for overlap in find_overlaps(clips)] == [(k, k + 1) for k in range(19)]
    assert clips.max_live_count <= 4


def test_result_is_deterministic() -> None:
    assert find_overlaps(LazyClips()) == find_overlaps(LazyClips())


def test_progress_increases_monotonically_to_one() -> None:
    fractions: list[float] = []
    find_overlaps(LazyClips(), fractions.append)
    assert fractions == sorted(fractions)
    assert 0 <= fractions[0] < 0.1
    assert fractions[-1] == 1


@settings(derandomize=True, deadline=None, max_examples=20, database=None)
@given(
    sample_count=st.integers(2400, 11000),
    start=st.integers(0, 30000),
    gain=st.sampled_from([-1, 0.1, 3]),
    padding_seconds=st.sampled_from([0, 1]),
)
def test_copy_shorter_than_a_patch_is_detected_at_a_fractional_offset(
    sample_count: int, start: int, gain: float, padding_seconds: int
) -> None:
    recording = make_noise(1, seed=11, rate_hz=44100)
    excerpt = np.pad(gain * recording[start : start + sample_count], (0, padding_seconds * 44100))
    clips = [recording, make_noise(1, seed=12, rate_hz=44100), excerpt]
    (overlap,) = find_overlaps([soxr.resample(clip, 44100, RATE_HZ) for clip in clips])
    assert (overlap.a, overlap.b) == (0, 2)
    assert overlap.offset_seconds == pytest.approx(start / 44100, abs=1 / RATE_HZ)
    assert overlap.seconds == pytest.approx(sample_count / 44100, abs=0.07)


def test_two_short_clips_that_mostly_overlap_are_detected() -> None:
    recording = make_noise(0.25, seed=13)
    (overlap,) = find_overlaps([recording[400:], recording[:1600]])
    assert overlap.offset_seconds == -0.05


@pytest.mark.parametrize("noise_level", [0, 0.01])
@pytest.mark.parametrize("sample_count", [480, 1600])
@pytest.mark.parametrize("make_sound", [make_tone, make_hum, make_beeps, make_siren, make_clicks, make_gunshot])
def test_short_excerpts_of_different_recordings_do_not_match(
    make_sound: Callable, sample_count: int, noise_level: float
) -> None:
    rng = np.random.default_rng(8)
    sounds = [make_sound(rng)[: sample_count if index % 2 else None] for index in range(10)]
    assert find_index_pairs([sound + noise_level * rng.standard_normal(len(sound)) for sound in sounds]) == []
