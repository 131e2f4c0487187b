"""The overlap search on files whose sound is absent from their downmix at 8 kHz."""

import numpy as np
import pytest
import soxr
from samples import make_noise, write_audio
from scipy import signal

from benchmark.data.audio import probe_audio
from benchmark.data.cache import AudioFile
from benchmark.matching.clip_overlaps import find_clip_overlaps


def make_band_noise(seed, band_hz, rate_hz, seconds=2):
    sections = signal.butter(12, band_hz, "bandpass", fs=rate_hz, output="sos")
    return signal.sosfilt(sections, make_noise(seed, seconds, rate_hz=rate_hz))


def search_clips(*clips):
    """Search `(samples, rate_hz)` clips, each saved with its own noise floor, as after re-encoding."""
    paths = []
    for index, (samples, rate_hz) in enumerate(clips):
        noise = np.random.default_rng([1, index]).normal(0, 1e-3, samples.shape)
        paths.append(write_audio(f"{index}.wav", samples + noise, rate_hz))
    return find_clip_overlaps([AudioFile(path, probe_audio(path).sha256) for path in paths], lambda fraction: None)


def list_offsets(result):
    return [(overlap.a, overlap.b, round(overlap.offset_seconds, 3)) for overlap in result.overlaps]


@pytest.mark.parametrize(
    ("band_hz", "rate_hz", "copy_rate_hz"),
    [
        ((5000, 7000), 44100, 16000),
        ((6300, 7300), 48000, 44100),
        ((9000, 20000), 48000, 48000),
        ((40000, 60000), 384000, 250000),
    ],
)
def test_a_copy_of_high_frequency_sound_is_detected(band_hz, rate_hz, copy_rate_hz):
    recording = make_band_noise(0, band_hz, rate_hz)
    copy = soxr.resample(recording[round(0.777 * rate_hz) :], rate_hz, copy_rate_hz)
    result = search_clips((recording, rate_hz), (make_band_noise(1, band_hz, rate_hz), rate_hz), (copy, copy_rate_hz))
    assert list_offsets(result) == [(0, 2, 0.777)]


@pytest.mark.parametrize("band_hz", [(100, 3000), (6000, 9000)])
@pytest.mark.parametrize("channels", [[0, 1], [1]], ids=["stereo", "one channel"])
def test_a_copy_of_cancelling_channels_is_detected(band_hz, channels):
    recording, other = (make_band_noise(seed, band_hz, 22050)[:, None] * [1, -1] for seed in (0, 1))
    result = search_clips((other, 22050), (recording, 22050), (recording[11025:, channels], 22050))
    assert list_offsets(result) == [(1, 2, 0.5)]


def test_clips_too_short_for_their_band_are_reported_as_unsearched():
    result = search_clips(
        (make_noise(0, 0.03, low_pass=True), 16000),
        (make_noise(1, 0.06, low_pass=True), 16000),
        (make_band_noise(2, (5000, 7000), 16000, seconds=0.2), 16000),
        (make_band_noise(3, (5000, 7000), 16000, seconds=0.3), 16000),
    )
    assert result.unsearched_indices == [0, 2]
