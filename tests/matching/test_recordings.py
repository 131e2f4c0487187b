"""Inferring recordings, on synthetic audio whose recordings are known by construction."""

from dataclasses import replace

import numpy as np
import pytest
import soxr
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score

from benchmark.matching.recordings import RecordingDescriptor, infer_recordings
from benchmark.matching.recordings.model import load_coefficients

DESCRIPTOR = RecordingDescriptor()
RATE_HZ = DESCRIPTOR.rate_hz
RECORDING_COUNT, CLIPS_PER_RECORDING = 12, 4
TRUE_RECORDINGS = np.repeat(np.arange(RECORDING_COUNT), CLIPS_PER_RECORDING)
LABELS = TRUE_RECORDINGS % 2


def synthesize_clips(seed, clip_count, seconds=1.0):
    """Return disjoint `(channel, sample)` segments of one recording: filtered, modulated noise with random hum."""
    rng = np.random.default_rng(seed)
    sample_count = round(seconds * RATE_HZ) * clip_count
    frequencies_hz = np.fft.rfftfreq(sample_count, 1 / RATE_HZ)
    gains_db = np.interp(frequencies_hz, np.geomspace(10, RATE_HZ / 2, 40), rng.normal(0, 12, 40))
    noise = np.fft.irfft(np.fft.rfft(rng.standard_normal(sample_count)) * 10 ** (gains_db / 20), sample_count)
    radians_per_hz = 2 * np.pi * np.arange(sample_count) / RATE_HZ
    envelope = np.exp(rng.uniform(0, 2) * np.sin(rng.uniform(2, 6) * radians_per_hz))
    hum = np.sin(rng.uniform(40, 300) * radians_per_hz)
    samples = (envelope * noise / noise.std() + 0.3 * hum + rng.normal(0, 0.1)) * 10 ** rng.uniform(-3.5, -1.5)
    return samples.astype(np.float32).reshape(clip_count, 1, -1)


def compute_descriptors(clips):
    return np.array([DESCRIPTOR(clip) for clip in clips])


def assert_same_partition(actual, expected):
    assert adjusted_rand_score(expected, actual) == 1


@pytest.fixture(scope="module")
def clips():
    return [clip for seed in range(RECORDING_COUNT) for clip in synthesize_clips(seed, CLIPS_PER_RECORDING)]


@pytest.fixture(scope="module")
def descriptors(clips):
    return compute_descriptors(clips)


@pytest.mark.parametrize("labels", [None, LABELS], ids=["unlabelled", "labelled"])
def test_disjoint_segments_are_grouped_by_recording(descriptors, labels):
    assert_same_partition(infer_recordings(descriptors, labels=labels), TRUE_RECORDINGS)


@pytest.mark.parametrize("labels", [None, np.arange(40) % 2], ids=["unlabelled", "labelled"])
def test_clips_of_distinct_recordings_stay_apart(labels):
    distinct = compute_descriptors(synthesize_clips(seed, 1)[0] for seed in range(40))
    assert sorted(infer_recordings(distinct, labels=labels)) == list(range(40))


def test_a_recording_that_spans_classes_is_kept_whole(descriptors):
    labels = np.arange(len(descriptors)) % 2
    assert_same_partition(infer_recordings(descriptors, labels=labels), TRUE_RECORDINGS)


@pytest.mark.parametrize("labels", [None, LABELS], ids=["unlabelled", "labelled"])
def test_a_low_sample_rate_keeps_most_recordings_apart(clips, labels):
    resampled = [soxr.resample(soxr.resample(clip.T, RATE_HZ, 8000), 8000, RATE_HZ).T for clip in clips]
    assert adjusted_rand_score(TRUE_RECORDINGS, infer_recordings(compute_descriptors(resampled), labels=labels)) > 0.85


def test_padding_with_digital_silence_does_not_change_recordings(clips):
    padded = [np.pad(clip, [(0, 0), (0, index % 3 * RATE_HZ)]) for index, clip in enumerate(clips)]
    assert_same_partition(infer_recordings(compute_descriptors(padded)), TRUE_RECORDINGS)


def test_channels_that_cancel_are_not_taken_for_silence(clips):
    inverted = [np.concatenate([clip, -clip]) for clip in clips]
    assert_same_partition(infer_recordings(compute_descriptors(inverted)), TRUE_RECORDINGS)


def test_a_recording_with_more_clips_than_candidates_is_kept_whole():
    long_recording = compute_descriptors(synthesize_clips(RECORDING_COUNT, 400, seconds=0.25))
    others = compute_descriptors(clip for seed in range(20) for clip in synthesize_clips(100 + seed, 10, seconds=0.25))
    recordings = infer_recordings(np.concatenate([long_recording, others]))
    assert (recordings == recordings[0]).tolist() == [True] * 400 + [False] * 200


@pytest.mark.parametrize("feature_name", ["format_mismatch", "stereo_balance"])
def test_a_decisive_channel_weight_separates_clips_that_sound_alike(clips, feature_name):
    variants = np.arange(len(clips)) % 2
    channel_gains = np.array([[[1.0], [1.0]], [[1.5], [0.5]]], np.float32)[variants]
    recordings = infer_recordings(
        compute_descriptors(channel_gains * clips),
        formats=[(44100 * (1 + variant), 2, "WAV PCM_16") for variant in variants],
        coefficients=replace(load_coefficients(), channel_weights={feature_name: -100}),
    )
    assert set(recordings[variants == 0]).isdisjoint(recordings[variants == 1])
    assert (recordings[0::4] == recordings[2::4]).all()


def test_linked_clips_share_a_recording_across_classes(descriptors):
    recordings = infer_recordings(descriptors, labels=LABELS, linked_pairs=[(0, CLIPS_PER_RECORDING)])
    assert_same_partition(recordings, np.maximum(TRUE_RECORDINGS, 1))


@settings(max_examples=10, derandomize=True, deadline=None)
@given(order=st.permutations(range(len(TRUE_RECORDINGS))))
def test_recording_numbers_do_not_depend_on_row_order(descriptors, order):
    expected = infer_recordings(descriptors, labels=LABELS)[order]
    assert infer_recordings(descriptors[order], labels=LABELS[order]).tolist() == expected.tolist()


def test_thousands_of_copies_join_their_original(descriptors):
    rows = np.r_[np.arange(len(descriptors)), np.zeros(5000, int)]
    assert_same_partition(infer_recordings(descriptors[rows]), TRUE_RECORDINGS[rows])


def test_many_near_identical_clips_share_a_recording(descriptors):
    near_copies = descriptors[0] + np.random.default_rng(0).normal(0, 0.01, (2000, descriptors.shape[1]))
    recordings = infer_recordings(np.concatenate([descriptors, near_copies], dtype=np.float32))
    assert set(recordings[len(descriptors) :]) == {recordings[0]}


def test_each_silent_clip_is_its_own_recording(descriptors):
    silent = compute_descriptors(np.zeros((3, 1, RATE_HZ), np.float32))
    recordings = infer_recordings(np.concatenate([descriptors, silent]))
    assert_same_partition(recordings, np.r_[TRUE_RECORDINGS, RECORDING_COUNT + np.arange(3)])


@pytest.mark.parametrize("clip_count", [0, 1, 2, 5, 6, 30])
def test_clips_of_one_recording_form_one_group(clip_count):
    one_recording = compute_descriptors(synthesize_clips(0, 30)[:clip_count])
    assert set(infer_recordings(one_recording)) == set(range(min(clip_count, 1)))


@pytest.mark.parametrize("argument", ["labels", "formats"])
def test_a_length_mismatch_names_the_argument(descriptors, argument):
    with pytest.raises(ValueError, match=f"{argument} has 2 values; expected 48"):
        infer_recordings(descriptors, **{argument: [0, 1]})


def test_progress_rises_to_one(descriptors):
    fractions = []
    infer_recordings(descriptors, on_progress=fractions.append)
    assert fractions == sorted(fractions)
    assert fractions[-1] == 1


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    sample_count=st.sampled_from([1, 2, 3, 129, 1023, 1024, 1102, 4096, 9000]),
    channel_gains=st.lists(st.sampled_from([0, 1e-30, 1e-5, 1, -1, 2.0**31]), min_size=1, max_size=2),
    dc_offset=st.sampled_from([0, 0.5]),
)
def test_descriptors_are_finite_and_of_one_size(descriptors, sample_count, channel_gains, dc_offset):
    samples = np.random.default_rng(0).uniform(-1, 1, sample_count)
    descriptor = DESCRIPTOR((np.outer(channel_gains, samples) + dc_offset).astype(np.float32))
    assert descriptor.shape == descriptors[0].shape
    assert np.isfinite(descriptor).all()
