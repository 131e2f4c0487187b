"""One vector per clip from a frozen Hugging Face audio encoder. Code from a model's repository is never executed.

A clip that is longer than the encoder's input is cut into equal windows, and their vectors are averaged.
"""

import math
import threading
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import torch
import transformers
from torch import nn

from benchmark.method import Feature
from reimplementations.huggingface.spec import ModelFiles

DEFAULT_WINDOW_SECONDS = 30
MIN_WINDOW_SECONDS = 0.25
"""Shorter audio is padded, because a convolutional front end gives it no frame."""
AST_FRAME_SECONDS = 0.01
TRAINING_ONLY_PARAMETERS = ("masked_spec_embed",)

# Clips are embedded from several threads, and loading a model is not thread-safe.
_load_lock = threading.Lock()


@lru_cache(maxsize=1)
def load_feature_extractor(files: ModelFiles) -> Any:
    """Load the front end of the model in `files`."""
    return transformers.AutoFeatureExtractor.from_pretrained(files.config_directory, trust_remote_code=False)


@lru_cache(maxsize=1)
def load_model(files: ModelFiles) -> nn.Module:
    """Load the model in `files` in float32, downloading its weights if necessary.

    Raises:
        ValueError: If the files lack some of the encoder's weights, which transformers would initialize randomly.
    """
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    model, loading_info = transformers.AutoModel.from_pretrained(
        files.location, revision=files.commit, dtype=torch.float32, trust_remote_code=False, output_loading_info=True
    )
    missing_names = sorted(
        name
        for name in loading_info["missing_keys"]
        if not name.endswith(TRAINING_ONLY_PARAMETERS) and not name.startswith("decoder.")
    )
    if missing_names:
        raise ValueError(f"the model's files lack {len(missing_names)} of its tensors, such as {missing_names[0]}")
    if model.config.is_encoder_decoder:
        model = model.get_encoder()
    return model.eval().requires_grad_(False)


@dataclass(frozen=True, kw_only=True)
class EncoderEmbedding(Feature):
    """The embedding of a clip's mono mix. `digest` identifies the model, wherever its files are."""

    digest: str
    files: ModelFiles = field(compare=False)

    @cached_property
    def _extractor(self) -> Any:
        with _load_lock:
            return load_feature_extractor(self.files)

    @cached_property
    def _model(self) -> Any:
        with _load_lock:
            return load_model(self.files)

    def __call__(self, waveform: np.ndarray) -> np.ndarray:
        samples = waveform.mean(axis=0)
        window_count = math.ceil(len(samples) / self._get_max_window_samples())
        window_samples = max(math.ceil(len(samples) / window_count), round(MIN_WINDOW_SECONDS * self.rate_hz))
        windows = np.pad(samples, (0, window_count * window_samples - len(samples))).reshape(window_count, -1)
        return np.mean([self._embed_window(window) for window in windows], axis=0)

    def _get_max_window_samples(self) -> int:
        """Return the length beyond which the front end would drop audio."""
        extractor = self._extractor
        if hasattr(extractor, "n_samples"):  # Whisper
            return extractor.n_samples
        if hasattr(extractor, "nb_max_samples"):  # CLAP
            return extractor.nb_max_samples
        if hasattr(extractor, "max_length"):  # AST
            return round(extractor.max_length * AST_FRAME_SECONDS * self.rate_hz)
        return DEFAULT_WINDOW_SECONDS * self.rate_hz

    @torch.no_grad()
    def _embed_window(self, window: np.ndarray) -> np.ndarray:
        """Return the model's pooled output if it is AST or CLAP, and else its mean frame."""
        inputs = self._extractor(window, sampling_rate=self.rate_hz, return_tensors="pt").to(torch.float32)
        model_type = self._model.config.model_type
        if model_type == "clap":
            return self._model.get_audio_features(**inputs).pooler_output[0].numpy()
        output = self._model(**inputs)
        if model_type == "audio-spectrogram-transformer":
            return output.pooler_output[0].numpy()
        if not hasattr(output, "last_hidden_state") or output.last_hidden_state.ndim != 3:
            raise ValueError(f"a model of type {model_type} returns no sequence of hidden states to average")
        frames = output.last_hidden_state[0]
        # Whisper pads every window to `n_samples`.
        audio_fraction = len(window) / getattr(self._extractor, "n_samples", len(window))
        return frames[: max(1, round(audio_fraction * len(frames)))].mean(dim=0).numpy()
