"""A frozen embedding, which needs `transformers`: bench run --method examples/whisper_probe.py:WhisperProbe"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from transformers import WhisperFeatureExtractor, WhisperModel

from benchmark.method import Feature
from reimplementations.estimator import EstimatorMethod


@dataclass(frozen=True, kw_only=True)
class Whisper(Feature):
    model: str

    @cached_property
    def parts(self) -> tuple:
        encoder = WhisperModel.from_pretrained(self.model).encoder.eval().requires_grad_(False)
        return WhisperFeatureExtractor.from_pretrained(self.model), encoder

    def __call__(self, waveform: np.ndarray) -> np.ndarray:
        front_end, encoder = self.parts
        log_mel = front_end(waveform.mean(axis=0), sampling_rate=self.rate_hz, return_tensors="pt").input_features
        # Whisper pads or cuts a clip to 30 s, and gives a frame for every 320 samples.
        return encoder(log_mel).last_hidden_state[0, : 1 + waveform.shape[-1] // 320].mean(dim=0).numpy()


class WhisperProbe(EstimatorMethod):
    """A linear probe on the mean output of Whisper's frozen encoder."""

    def feature(self) -> Whisper:
        return Whisper(rate_hz=16000, model="openai/whisper-tiny")

    def estimator(self, seed: int) -> Pipeline:
        return make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
