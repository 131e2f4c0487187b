"""Decoding, resampling and rejecting single audio files."""

import numpy as np
import pytest
from samples import write_audio

from benchmark.data.audio import AudioDecodeError, decode_audio, probe_audio


def make_tone(frequency_hz, rate_hz):
    return 0.5 * np.sin(2 * np.pi * frequency_hz * np.arange(rate_hz) / rate_hz)


@pytest.mark.parametrize(
    ("suffix", "container", "encoding"),
    [
        *(
            ("wav", "WAV", subtype)
            for subtype in ("PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "IMA_ADPCM", "MS_ADPCM")
        ),
        ("WAV", "WAVEX", "PCM_24"),
        ("flac", "FLAC", "PCM_16"),
        ("ogg", "OGG", "VORBIS"),
        ("MP3", "MP3", "MPEG_LAYER_III"),
    ],
)
def test_every_encoding_decodes_to_the_original_waveform(suffix, container, encoding):
    file = write_audio(f"a.{suffix}", make_tone(440, 44100), 44100, format=container, subtype=encoding)
    np.testing.assert_allclose(decode_audio(file, 22050)[0, 1000:21000], make_tone(440, 22050)[1000:21000], atol=0.05)


@pytest.mark.parametrize("rate_hz", [8000, 11025, 48000, 96000, 192000, 384000])
def test_resampling_preserves_the_passband_without_aliasing(rate_hz):
    out_of_band_tone = make_tone(15000, rate_hz) if rate_hz > 30000 else 0
    file = write_audio("a.wav", make_tone(440, rate_hz) + out_of_band_tone, rate_hz, subtype="FLOAT")
    np.testing.assert_allclose(decode_audio(file, 22050)[0, 500:-500], make_tone(440, 22050)[500:-500], atol=1e-3)


def test_two_channels_are_preserved():
    channels = np.tile([0.1, 0.2], (100, 1))
    np.testing.assert_allclose(decode_audio(write_audio("2.wav", channels), 16000)[:, 0], [0.1, 0.2], atol=1e-4)


def test_three_channels_are_averaged():
    channels = np.tile([0.1, 0.2, 0.6], (100, 1))
    np.testing.assert_allclose(decode_audio(write_audio("3.wav", channels), 16000), np.full((1, 100), 0.3), atol=1e-4)


def test_a_clip_of_one_sample_is_not_resampled_to_none():
    assert decode_audio(write_audio("a.wav", [0.5], 384000), 8000).shape == (1, 1)


def test_a_clip_over_an_hour_is_rejected():
    with pytest.raises(AudioDecodeError, match="limit of 60 minutes"):
        probe_audio(write_audio("long.wav", np.zeros(3601 * 100), 100))
