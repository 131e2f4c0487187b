"""Standard features, for the baselines and for users' methods."""

from dataclasses import dataclass
from functools import cached_property

import librosa
import numpy as np

from benchmark.method import Feature


@dataclass(frozen=True, kw_only=True)
class LogMel(Feature):
    """`(mel, frame)` in dB, from the loudest bin down to 80 dB below it. By default there are 43 frames a second."""

    rate_hz: int = 22050
    mels: int = 128
    fft_size: int = 2048
    hop_samples: int = 512

    @cached_property
    def _filters(self) -> np.ndarray:
        return librosa.filters.mel(sr=self.rate_hz, n_fft=self.fft_size, n_mels=self.mels)

    def __call__(self, waveform: np.ndarray) -> np.ndarray:
        samples = librosa.util.fix_length(waveform.mean(axis=0), size=max(waveform.shape[-1], self.fft_size))
        power = np.abs(librosa.stft(samples, n_fft=self.fft_size, hop_length=self.hop_samples)) ** 2
        return librosa.power_to_db(self._filters @ power)


@dataclass(frozen=True, kw_only=True)
class MfccStatistics(LogMel):
    """The mean of each MFCC over time, followed by the standard deviations."""

    mfccs: int = 25

    def __call__(self, waveform: np.ndarray) -> np.ndarray:
        mfcc = librosa.feature.mfcc(S=super().__call__(waveform), n_mfcc=self.mfccs)
        return np.concatenate([mfcc.mean(axis=1), mfcc.std(axis=1)])
