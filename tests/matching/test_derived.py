"""The derived search, on synthetic audio whose copies are made by librosa and scipy."""

import librosa
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import signal

from benchmark.matching.derived import RATE_HZ, DerivedPair, find_derived_copies, is_searchable, search
from benchmark.matching.derived.neighbours import MAX_NEIGHBOURS, find_neighbours


def make_sound(seed, seconds=3.0):
    """Return noise with random resonances and a random envelope."""
    rng = np.random.default_rng(seed)
    noise = rng.standard_normal(round(seconds * RATE_HZ))
    resonances = [signal.iirpeak(frequency_hz, 8, fs=RATE_HZ) for frequency_hz in rng.uniform(200, 2800, 6)]
    sound = sum(signal.lfilter(*resonance, noise) for resonance in resonances)
    knots = rng.uniform(0.1, 1, 2 + int(4 * seconds))
    return 0.1 * sound * np.interp(np.linspace(0, len(knots) - 1, len(sound)), np.arange(len(knots)), knots)


def find_pairs(*waveforms):
    return find_derived_copies([np.atleast_2d(waveform).astype(np.float32) for waveform in waveforms])


def find_indices(*waveforms):
    return [(pair.a, pair.b) for pair in find_pairs(*waveforms)]


def change_speed(waveform, factor):
    return signal.resample(waveform, round(len(waveform) / factor))


def change_tempo(waveform, factor):
    return librosa.effects.time_stretch(waveform, rate=factor, n_fft=512)


def change_pitch(waveform, semitones):
    return librosa.effects.pitch_shift(waveform, sr=RATE_HZ, n_steps=semitones, n_fft=512)


def add_noise(waveform, snr_db=5):
    return waveform + np.random.default_rng(99).standard_normal(len(waveform)) * waveform.std() / 10 ** (snr_db / 20)


def add_reverberation(waveform):
    response = np.random.default_rng(98).standard_normal(RATE_HZ // 2) * np.logspace(0, -3, RATE_HZ // 2)
    return signal.fftconvolve(waveform, response / np.linalg.norm(response))


@pytest.mark.parametrize(
    ("transform", "expected"),
    [
        (lambda sound: change_speed(sound, 0.8), (0.8, -3.86, False)),
        (lambda sound: change_speed(sound, 1.25), (1.25, 3.86, False)),
        (lambda sound: change_tempo(sound, 0.8), (0.8, 0, False)),
        (lambda sound: change_tempo(sound, 1.25), (1.25, 0, False)),
        (lambda sound: change_pitch(sound, -4), (1, -4, False)),
        (lambda sound: change_pitch(sound, 4), (1, 4, False)),
        (np.flip, (1, 0, True)),
        (add_noise, (1, 0, False)),
        (add_reverberation, (1, 0, False)),
        (lambda sound: add_noise(change_tempo(sound, 1.1)), (1.1, 0, False)),
        (lambda sound: change_pitch(change_speed(sound, 0.8), -4), (0.8, -7.86, False)),
    ],
    ids=[
        "slow",
        "fast",
        "slow tempo",
        "fast tempo",
        "low",
        "high",
        "reversed",
        "noise",
        "reverberation",
        "tempo and noise",
        "speed and pitch",
    ],
)
def test_copy_is_found_with_its_transformation(transform, expected):
    (pair,) = find_pairs(make_sound(0), make_sound(1), make_sound(2), transform(make_sound(1)))
    tempo_factor, semitones, is_reversed = expected
    assert (pair.a, pair.b, pair.reversed) == (1, 3, is_reversed)
    assert pair.tempo_factor == pytest.approx(tempo_factor, abs=0.02)
    assert pair.semitones == pytest.approx(semitones, abs=0.2)


@settings(max_examples=20, deadline=None, derandomize=True)
@given(factor=st.floats(0.8, 1.25), crop_start=st.integers(0, 4800), padding=st.integers(0, 16000), flip=st.booleans())
def test_segments_locate_a_cropped_and_padded_copy(factor, crop_start, padding, flip):
    original = make_sound(3)
    copy = change_speed(original[crop_start : crop_start + 19200], factor)
    if flip:
        copy = copy[::-1]
    (pair,) = find_pairs(original, np.pad(copy, padding))
    expected_a = np.array([crop_start, crop_start + 19200]) / RATE_HZ
    expected_b = np.array([padding, padding + len(copy)]) / RATE_HZ
    assert (pair.a_start_seconds, pair.a_end_seconds) == pytest.approx(expected_a, abs=0.15)
    assert (pair.b_start_seconds, pair.b_end_seconds) == pytest.approx(expected_b, abs=0.15)


def test_excerpt_is_located_in_a_long_clip():
    recording = make_sound(4, seconds=60)
    (pair,) = find_pairs(recording, change_speed(recording[40 * RATE_HZ : 44 * RATE_HZ], 1.1))
    assert pair.a_start_seconds == pytest.approx(40 + 1.1 * pair.b_start_seconds, abs=0.1)


def test_short_event_is_found_under_noise():
    original = 1e-4 * np.random.default_rng(0).standard_normal(5 * RATE_HZ)
    original[RATE_HZ : RATE_HZ + 2400] += make_sound(5, seconds=0.3)
    assert find_indices(original, add_noise(original)) == [(0, 1)]


def test_quiet_channel_is_found():
    assert find_indices([make_sound(0), 0.01 * make_sound(1)], make_sound(1)) == [(0, 1)]


def test_channel_is_found_when_the_downmix_cancels():
    assert find_indices([make_sound(0), -make_sound(0)], make_sound(0)) == [(0, 1)]


def test_transformed_downmix_is_found():
    stereo = np.array([make_sound(0), make_sound(1)])
    assert find_indices(stereo, change_tempo(stereo.mean(axis=0), 0.9)) == [(0, 1)]


def test_independent_noise_with_one_spectrum_and_envelope_is_not_paired():
    noise = np.random.default_rng(0).standard_normal((10, 2 * RATE_HZ))
    clips = signal.lfilter(*signal.iirpeak(700, 4, fs=RATE_HZ), noise) * np.geomspace(0.3, 0.003, 2 * RATE_HZ)
    assert find_indices(*clips) == []


def test_similar_sirens_are_not_paired():
    rng = np.random.default_rng(0)
    seconds = np.arange(2 * RATE_HZ) / RATE_HZ
    frequencies_hz = rng.uniform(700, 900, (30, 1)) + 300 * np.sin(2 * np.pi * rng.uniform(1, 3, (30, 1)) * seconds)
    sirens = 0.5 * np.sin(2 * np.pi * frequencies_hz.cumsum(axis=1) / RATE_HZ)
    assert find_indices(*(sirens + 3e-4 * rng.standard_normal(sirens.shape))) == []


@pytest.mark.parametrize(
    ("waveform", "expected"),
    [
        (np.zeros((1, 0)), False),
        (np.zeros((2, 0)), False),
        (np.zeros((2, RATE_HZ)), False),
        (np.full((1, RATE_HZ), 0.5), False),
        (np.pad(make_sound(0, seconds=0.15), RATE_HZ)[None], False),
        (make_sound(0, seconds=0.25)[None], False),
        (make_sound(0, seconds=0.256)[None], True),
        (np.array([make_sound(0), -make_sound(0)]), True),
    ],
    ids=["empty", "empty stereo", "silent", "constant", "short event", "short", "shortest", "cancelling"],
)
def test_is_searchable_tells_whether_a_clip_can_be_paired(waveform, expected):
    assert is_searchable(waveform.astype(np.float32)) == expected
    assert bool(find_pairs(waveform, waveform)) == expected


def test_progress_rises_to_one():
    fractions = []
    find_derived_copies([make_sound(seed % 2)[None].astype(np.float32) for seed in range(4)], fractions.append)
    assert fractions == sorted(fractions)
    assert fractions[0] >= 0
    assert fractions[-1] == 1


def test_many_copies_are_all_paired_with_bounded_work(monkeypatch):
    calls = []
    match_windows = search.match_windows
    monkeypatch.setattr(search, "match_windows", lambda *arguments: calls.append(1) or match_windows(*arguments))
    clip_count = 80
    pairs = find_indices(*[make_sound(0, seconds=0.5)] * clip_count)
    assert set(np.ravel(pairs)) == set(range(clip_count))
    assert len(calls) <= 3 * MAX_NEIGHBOURS * clip_count  # all pairs would be 3,160


def test_approximate_index_finds_translated_vectors():
    vectors = np.random.default_rng(0).standard_normal((4000, 64)).astype(np.float32)
    vectors[3900:] = np.pad(vectors[:100], ((0, 0), (2, 0)))[:, :64]
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    neighbours = find_neighbours(vectors, np.arange(4000), max_shift_bins=2, min_similarity=0.8)
    expected = [(index, 3900 + index, 2) for index in range(100)] + [(3900 + index, index, -2) for index in range(100)]
    assert neighbours[["query", "match", "shift_bins"]].tolist() == expected


@pytest.mark.parametrize(
    ("tempo_factor", "semitones", "is_reversed", "expected"),
    [
        (1.002, 0.1, False, "same tempo and pitch"),
        (1.1, 1.65, False, "speed 1.10"),
        (1.2, 0.0, False, "tempo 1.20"),
        (1.0, 3.0, False, "pitch +3.0 semitones"),
        (0.85, 2.0, True, "tempo 0.85, pitch +2.0 semitones, reversed"),
    ],
)
def test_transformation_text(tempo_factor, semitones, is_reversed, expected):
    assert DerivedPair(0, 1, 50.0, tempo_factor, semitones, is_reversed, 0, 4, 0, 4).transformation == expected
