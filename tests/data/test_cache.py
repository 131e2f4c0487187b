"""The cache of waveforms and features."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from samples import write_audio

from benchmark.data.audio import probe_audio
from benchmark.data.cache import AudioFile, list_audio_files, load_features
from benchmark.data.dataset import Dataset
from benchmark.data.validation import validate_audio
from benchmark.method import Feature


def load_first_sample(path):
    audio_file = AudioFile(path, probe_audio(path).sha256)
    return load_features(Feature(rate_hz=16000), [audio_file], on_progress=lambda fraction: None)[0][0, 0]


def test_a_modified_file_is_decoded_again_despite_equal_size_and_mtime(table, overwrite_clip):
    path = table.parent / "audio" / "r00_0.wav"
    assert load_first_sample(path) != 0.25
    overwrite_clip(path)
    assert load_first_sample(path) == 0.25


@pytest.mark.parametrize("kept_bytes", [0, 5, 60, 1000])
def test_a_truncated_array_is_recomputed_with_a_log_line(kept_bytes, capfd):
    path = write_audio("a.wav", [0.5] * 16000)
    audio_files = [AudioFile(path, probe_audio(path).sha256)]
    array_path = load_features(Feature(rate_hz=16000), audio_files, lambda fraction: None).files[0]
    array_path.write_bytes(array_path.read_bytes()[:kept_bytes])
    assert load_first_sample(path) == 0.5
    assert f"{array_path} is damaged" in capfd.readouterr().err


def test_each_segment_of_a_file_has_its_own_waveform():
    path = write_audio("a.wav", np.repeat([0.25, 0.5], 16000))
    clips = pd.DataFrame({"name": ["a", "b"], "path": path, "segment_start": [0, 1], "segment_end": [1, 2]})
    dataset = validate_audio(Dataset("set", clips), skip_bad=False)
    waveforms = load_features(Feature(rate_hz=16000), list_audio_files(dataset.clips), lambda fraction: None)
    np.testing.assert_array_equal(np.concatenate(list(waveforms)), np.repeat([[0.25], [0.5]], 16000, axis=1))


@dataclass(frozen=True, kw_only=True)
class SampleAndBatchSize(Feature):
    clips_per_batch = 2

    def extract_batch(self, waveforms):
        samples = [waveform[0, 0] for waveform in waveforms]
        return [np.array([sample, len(samples)]) for sample in samples]


def test_a_resumed_extraction_embeds_each_clip_in_its_original_batch():
    samples = [index / 8 for index in range(5)]
    paths = [write_audio(f"{sample}.wav", [sample] * 16000) for sample in samples]
    audio_files = [AudioFile(path, probe_audio(path).sha256) for path in paths]
    for _ in range(2):
        embeddings = load_features(SampleAndBatchSize(rate_hz=16000), audio_files, lambda fraction: None)
        np.testing.assert_array_equal(np.stack(list(embeddings)).T, [samples, [2, 2, 2, 2, 1]])
        for path in embeddings.files[2::2]:
            path.unlink()
