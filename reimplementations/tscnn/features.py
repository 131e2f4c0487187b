"""The LMC and MC features: 85 rows by 41 frames for 4 s of audio."""

from dataclasses import dataclass
from functools import cached_property

import librosa
import numpy as np
import torch

from benchmark.method import Feature
from reimplementations.waveform import (
    compute_power_spectrogram,
    convert_to_mono,
    extract_by_window,
    scale_min_max,
    scale_to_int16_range,
)

RATE_HZ, CLIP_SAMPLES = 22050, 88200
WINDOW_SAMPLES, FFT_SIZE, HOP_SAMPLES = 4410, 8192, 2205
FRAMES = 41
ZERO_POWER = 1e-10
LOWEST_HZ = 10


@dataclass(frozen=True, kw_only=True)
class StackedFeatures(Feature):
    """`(row, frame)`: tonnetz, spectral contrast, chroma, then log-mel bands or, if `cepstral`, MFCCs and deltas."""

    rate_hz: int = RATE_HZ
    cepstral: bool
    scaling: str
    windowed: bool

    @cached_property
    def _filters(self) -> tuple[np.ndarray, np.ndarray]:
        return (
            librosa.filters.chroma(sr=RATE_HZ, n_fft=FFT_SIZE, n_chroma=7, tuning=0, ctroct=5, octwidth=2, norm=np.inf),
            librosa.filters.mel(sr=RATE_HZ, n_fft=FFT_SIZE, n_mels=60, fmin=LOWEST_HZ),
        )

    def __call__(self, waveform: np.ndarray) -> np.ndarray:
        return extract_by_window(
            self.extract_features,
            scale_to_int16_range(convert_to_mono(waveform), self.scaling)[0],
            CLIP_SAMPLES,
            self.windowed,
        )

    def extract_features(self, samples: np.ndarray) -> np.ndarray:
        """Compute the stacked rows for one window of `samples` in the 16-bit range."""
        window = torch.hann_window(WINDOW_SAMPLES, periodic=False)
        power = compute_power_spectrogram(
            torch.from_numpy(samples), window=window, fft_size=FFT_SIZE, hop_samples=HOP_SAMPLES, normalized=True
        ).numpy()
        power[power == 0] = ZERO_POWER
        chroma_filters, mel_filters = self._filters
        chroma = librosa.util.normalize(chroma_filters @ power, norm=np.inf)
        log_mel = librosa.power_to_db(mel_filters @ power, top_db=80)
        blocks = [
            librosa.feature.tonnetz(chroma=chroma),
            librosa.feature.spectral_contrast(S=power, sr=RATE_HZ, n_bands=11, fmin=LOWEST_HZ, quantile=0.02),
            chroma,
            *(_compute_mfcc_blocks(log_mel) if self.cepstral else [log_mel]),
        ]
        return np.concatenate([scale_min_max(block, -1, 1) for block in blocks])


def _compute_mfcc_blocks(log_mel: np.ndarray) -> list[np.ndarray]:
    mfcc = librosa.feature.mfcc(S=log_mel, n_mfcc=20)
    return [mfcc, *(librosa.feature.delta(mfcc, width=9, order=order) for order in (1, 2))]
