"""Audio files as recorders, pipes, taggers and `cat` leave them, and segments of them."""

import io
import tracemalloc
from functools import cache
from pathlib import Path

import av
import numpy as np
import pytest
import soundfile
import soxr
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from samples import make_noise, write_audio

from benchmark.data.audio import AudioDecodeError, Segment, decode_audio, probe_audio, read_duration_seconds

RATE_HZ = 48000
SIGNAL = make_noise(0, 6, low_pass=True, rate_hz=RATE_HZ).astype(np.float32)
SNDFILE_FORMATS = {
    "wav": {"format": "WAV"},
    "rifx": {"format": "WAV", "endian": "BIG"},
    "rf64": {"format": "RF64"},
    "w64": {"format": "W64"},
    "aiff": {"format": "AIFF"},
    "adpcm": {"format": "WAV", "subtype": "IMA_ADPCM"},
    "gsm": {"format": "WAV", "subtype": "GSM610"},
    "au": {"format": "AU"},
    "caf": {"format": "CAF"},
    "flac": {"format": "FLAC"},
    "flac24": {"format": "FLAC", "subtype": "PCM_24"},
    "vorbis": {"format": "OGG"},
    "opus": {"format": "OGG", "subtype": "OPUS"},
    "mp3": {"format": "MP3"},
}
FFMPEG_FORMATS = {
    "m4a": ("mp4", "aac", {}),
    "fragmented m4a": ("mp4", "aac", {"movflags": "frag_keyframe+empty_moov"}),
    "adts": ("adts", "aac", {}),
    "webm": ("webm", "libopus", {}),
    "live webm": ("webm", "libopus", {"live": "1"}),
    "tagged mp3": ("mp3", "libmp3lame", {}),
    "bare mp3": ("mp3", "libmp3lame", {"write_xing": "0", "id3v2_version": "0"}),
    "ffmpeg opus": ("ogg", "libopus", {}),
}
ID3V1_TAG = b"TAG" + b"title".ljust(125, b"\0")
# Its 65,536 random bytes stand for cover art, and contain false MP3 frame headers.
ID3V2_TAG = b"ID3\3\0\0\0\4\0\0" + np.random.default_rng(0).bytes(65536)
INFO_CHUNK = b"LIST" + (212).to_bytes(4, "little") + b"INFOICMT" + (200).to_bytes(4, "little") + b"x" * 200
DATA_SIZE_FIELDS = {
    "wav": (b"data", 4, 4, "little"),
    "rifx": (b"data", 4, 4, "big"),
    "rf64": (b"ds64", 16, 8, "little"),
    "w64": (b"data", 16, 8, "little"),
    "aiff": (b"SSND", 4, 4, "big"),
}


@cache
def encode_sample(name):
    return encode_signal(name, SIGNAL)


def encode_signal(name, signal, rate_hz=RATE_HZ):
    buffer = io.BytesIO()
    if name in SNDFILE_FORMATS:
        soundfile.write(buffer, signal, rate_hz, **SNDFILE_FORMATS[name])
        return buffer.getvalue()
    container_format, codec, options = FFMPEG_FORMATS[name]
    with av.open(buffer, "w", format=container_format, options=options) as container:
        stream = container.add_stream(codec, rate=rate_hz, layout="mono")
        frame = av.AudioFrame.from_ndarray(signal[None], format="fltp", layout="mono")
        frame.sample_rate, frame.pts = rate_hz, 0
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return buffer.getvalue()


def write_content(content):
    """Write `content` under the extension .wav, whatever its format."""
    Path("clip.wav").write_bytes(content)
    return Path("clip.wav")


def decode_content(content, segment=None):
    return decode_audio(write_content(content), RATE_HZ, segment)[0]


def set_data_size(name, size):
    marker, distance, byte_count, byte_order = DATA_SIZE_FIELDS[name]
    content = encode_sample(name)
    offset = content.index(marker) + distance
    return content[:offset] + size.to_bytes(byte_count, byte_order) + content[offset + byte_count :]


@pytest.mark.parametrize("name", SNDFILE_FORMATS)
def test_what_libsndfile_reads_decodes_to_the_same_samples(name):
    content = encode_sample(name)
    with soundfile.SoundFile(io.BytesIO(content)) as file:
        expected = file.read(file.frames, dtype="float32")
    # Two MP3 decoders differ by rounding, far below the 16-bit quantization step of 3e-5.
    np.testing.assert_allclose(decode_content(content), expected, rtol=0, atol=3e-6 if name == "mp3" else 0)


def test_resampling_in_blocks_equals_resampling_at_once():
    stereo = np.stack([SIGNAL, SIGNAL[::-1]], axis=1)
    path = write_audio("a.wav", stereo, RATE_HZ, subtype="FLOAT")
    np.testing.assert_array_equal(decode_audio(path, 22050), soxr.resample(stereo, RATE_HZ, 22050).T)


@pytest.mark.parametrize("name", FFMPEG_FORMATS)
def test_phone_and_browser_formats_are_decoded_whole(name):
    decoded = decode_content(encode_sample(name))
    assert len(SIGNAL) <= len(decoded) < len(SIGNAL) + 0.05 * RATE_HZ
    # A container without a priming count keeps the encoder's delay.
    correlations = [np.corrcoef(decoded[delay:][:200000], SIGNAL[:200000])[0, 1] for delay in (0, 1024, 1105)]
    assert max(correlations) > 0.9


@pytest.mark.parametrize("name", DATA_SIZE_FIELDS)
@pytest.mark.parametrize("size", [0, 8024, 0x7FFFFFFF, 0xFFFFFFFF])
def test_a_wrong_data_size_is_read_to_the_end(name, size):
    np.testing.assert_allclose(decode_content(set_data_size(name, size)), SIGNAL, atol=1e-4)


@pytest.mark.parametrize("size", [2 * len(SIGNAL), 8000, 0xFFFFFFFF])
@pytest.mark.parametrize("trailer", [INFO_CHUNK, ID3V1_TAG], ids=["chunk", "tag"])
def test_a_trailer_is_not_decoded_as_samples(size, trailer):
    assert len(decode_content(set_data_size("wav", size) + trailer)) == len(SIGNAL)


@pytest.mark.parametrize("trailer", [bytes(500), b"abcd\x64\0\0\0" + bytes(100)], ids=["padding", "unknown chunk"])
def test_a_correct_wav_size_is_kept(trailer):
    assert len(decode_content(encode_sample("wav") + trailer)) == len(SIGNAL)


@pytest.mark.parametrize("name", ["wav", "aiff", "flac", "vorbis", "opus", "mp3", "bare mp3", "adts"])
@pytest.mark.parametrize(
    ("before", "after"), [(ID3V2_TAG, b""), (b"", ID3V1_TAG), (b"", ID3V2_TAG)], ids=["leading", "v1", "trailing"]
)
def test_tags_do_not_change_the_samples(name, before, after):
    content = encode_signal(name, SIGNAL[:RATE_HZ])
    expected = decode_content(content)
    decoded = decode_content(before + content + after)
    # FFmpeg keeps the encoder's padding if an MP3 file is much larger than its header declares.
    assert len(decoded) - len(expected) <= (1152 if name == "mp3" else 0)
    np.testing.assert_array_equal(decoded[: len(expected)], expected)


def test_a_flac_of_unknown_length_is_read_to_the_end():
    content = bytearray(encode_sample("flac"))
    content[21] &= 0xF0
    content[22:42] = bytes(20)
    np.testing.assert_allclose(decode_content(content), SIGNAL, atol=1e-4)
    assert read_duration_seconds(write_content(content)) == 6


def test_a_vbr_mp3_without_a_length_is_read_to_the_end():
    signal = np.r_[SIGNAL[: RATE_HZ // 2], np.sin(np.arange(5 * RATE_HZ) / 20) / 10]
    content = encode_signal("mp3", signal)
    second_frame_offset = content.index(content[:2], content.index(b"LAME"))
    assert len(decode_content(content[second_frame_offset:])) >= len(signal)


@pytest.mark.parametrize("name", ["mp3", "tagged mp3", "bare mp3", "vorbis", "opus"])
@pytest.mark.parametrize("separator", [b"", ID3V1_TAG + ID3V2_TAG], ids=["adjacent", "tags"])
@pytest.mark.parametrize("second_seconds", [0.3, 3])
def test_concatenated_files_are_read_to_the_end(name, separator, second_seconds):
    second_signal = SIGNAL[: round(second_seconds * RATE_HZ)]
    decoded = decode_content(encode_sample(name) + separator + encode_signal(name, second_signal))
    assert 0 <= len(decoded) - len(SIGNAL) - len(second_signal) < 0.15 * RATE_HZ


@pytest.mark.parametrize("name", ["mp3", "vorbis"])
def test_concatenated_files_of_two_sample_rates_are_rejected(name):
    with pytest.raises(AudioDecodeError, match="sample rate or channel count changes"):
        decode_content(encode_sample(name) + encode_signal(name, SIGNAL, rate_hz=44100))


@pytest.mark.parametrize("name", ["wav", "flac"])
def test_concatenated_lossless_files_are_rejected(name):
    with pytest.raises(AudioDecodeError, match="several files are concatenated"):
        decode_content(encode_sample(name) + encode_signal(name, SIGNAL[:14400]))


@pytest.mark.parametrize("name", [*DATA_SIZE_FIELDS, "flac", "vorbis", "opus", "mp3", "m4a", "webm"])
@pytest.mark.parametrize("tag", [b"", ID3V2_TAG], ids=["plain", "tagged"])
def test_a_truncated_file_is_rejected(name, tag):
    content = encode_sample(name)
    with pytest.raises(AudioDecodeError, match=r"truncated|damaged"):
        decode_content(tag + content[: len(content) * 9 // 10])


def test_a_truncated_wav_with_many_chunks_before_its_data_is_rejected():
    content = encode_sample("wav")
    with pytest.raises(AudioDecodeError, match="truncated"):
        decode_content(content[:36] + INFO_CHUNK * 100 + content[36:100000])


@pytest.mark.parametrize("name", ["flac", "vorbis", "mp3"])
def test_damage_in_the_middle_is_rejected(name):
    content = bytearray(encode_sample(name))
    content[20000:30000] = np.random.default_rng(0).bytes(10000)
    with pytest.raises(AudioDecodeError, match="damaged"):
        decode_content(content)


def test_a_playlist_is_not_followed():
    Path("other.flac").write_bytes(encode_sample("flac"))
    with pytest.raises(AudioDecodeError, match="not audio"):
        decode_content(b"ffconcat version 1.0\nfile other.flac\n")


@pytest.mark.parametrize("name", ["wav", "aiff", "w64", "flac", "vorbis", "mp3", "m4a", "webm"])
def test_a_corrupted_file_is_decoded_or_rejected_with_a_reason(name):
    content = encode_signal(name, SIGNAL[:12000])

    @settings(suppress_health_check=list(HealthCheck), max_examples=15)
    @given(st.integers(0, 200), st.binary(min_size=1, max_size=8), st.integers(1, len(content)))
    def check_corruption(offset, replacement, length):
        path = write_content((content[:offset] + replacement + content[offset + len(replacement) :])[: -length or None])
        try:
            info = probe_audio(path)
        except AudioDecodeError:
            return
        assert decode_audio(path, info.rate_hz).shape == (info.channels, info.samples)

    check_corruption()


SEGMENTS = [Segment(0, 0.5), Segment(0.7, 2), Segment(1.01, 1.5), Segment(3.123, 4), Segment(5.7, 6)]


@pytest.mark.parametrize("name", [*SNDFILE_FORMATS, "m4a", "adts", "tagged mp3", "bare mp3", "ffmpeg opus"])
def test_a_segment_equals_that_slice_of_the_file(name):
    content = encode_sample(name)
    whole = decode_content(content)
    # After a seek, the state of these decoders only converges.
    tolerance = 0.02 if name in ("opus", "ffmpeg opus", "m4a", "adts") else 0
    for segment in SEGMENTS:
        expected = whole[round(segment.start_seconds * RATE_HZ) : round(segment.end_seconds * RATE_HZ)]
        np.testing.assert_allclose(decode_content(content, segment), expected, rtol=0, atol=tolerance)


@pytest.mark.parametrize("name", ["webm", "live webm"])
def test_a_webm_segment_starts_within_a_millisecond(name):
    content = encode_sample(name)
    decoded = decode_content(content, Segment(3, 3.5))
    neighborhood = decode_content(content)[3 * RATE_HZ - 48 :][: len(decoded) + 96]
    assert np.correlate(neighborhood, decoded).max() > 0.99 * (decoded @ decoded)


@pytest.mark.parametrize("name", ["vorbis", "tagged mp3"])
@pytest.mark.parametrize("start_seconds", [5, 9])
def test_a_segment_of_concatenated_files_equals_that_slice(name, start_seconds):
    content = encode_sample(name) + ID3V2_TAG + encode_signal(name, SIGNAL[::-1].copy())
    expected = decode_content(content)[start_seconds * RATE_HZ :][: 2 * RATE_HZ]
    np.testing.assert_array_equal(decode_content(content, Segment(start_seconds, start_seconds + 2)), expected)


@pytest.mark.parametrize("name", ["wav", "flac", "vorbis", "mp3", "m4a", "webm"])
@pytest.mark.parametrize("segment", [Segment(5, 7), Segment(20, 21)])
def test_a_segment_past_the_end_is_rejected(name, segment):
    with pytest.raises(AudioDecodeError, match="extends past the end of the file"):
        decode_content(encode_sample(name), segment)


def test_a_segment_whose_end_is_rounded_up_stops_at_the_end():
    assert len(decode_content(encode_sample("wav"), Segment(5, 6.05))) == RATE_HZ


@pytest.mark.parametrize("name", ["wav", "flac"])
def test_a_segment_of_a_two_hour_file_takes_little_memory(name):
    path = write_content(encode_signal(name, np.zeros(7200 * 1000, np.int16), rate_hz=1000))
    tracemalloc.start()
    waveform = decode_audio(path, 1000, Segment(7000, 7004))
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert waveform.shape == (1, 4000)
    assert peak_bytes < 4_000_000  # the whole file has 28.8 MB of samples


def test_a_segment_has_the_samples_digest_of_its_copy():
    info = probe_audio(write_content(encode_sample("flac")), Segment(2, 3))
    copy_path = write_audio(
        "copy.wav", decode_audio(Path("clip.wav"), RATE_HZ)[0, 96000:144000], RATE_HZ, subtype="FLOAT"
    )
    assert info.samples_digest == probe_audio(copy_path).samples_digest


@pytest.mark.parametrize("name", ["wav", "flac"])
@pytest.mark.parametrize("file_name", ["Café 日本 %d.wav", "pipe:0.WAV", "latin-\udce9.wav", "clip.raw"])
def test_the_file_name_does_not_affect_decoding(name, file_name):
    Path(file_name).write_bytes(encode_sample(name))
    assert probe_audio(Path(file_name)).samples == len(SIGNAL)
