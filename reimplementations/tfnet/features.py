"""TFNet's log-mel spectrogram."""

from dataclasses import dataclass
from functools import cached_property

import librosa
import numpy as np
import torch

from benchmark.method import Feature
from reimplementations.waveform import compute_power_spectrogram, convert_to_mono, extract_by_window, scale_min_max

RATE_HZ, CLIP_SAMPLES = 44100, 220500
FFT_SIZE, HOP_SAMPLES = 1764, 882
MEL_COUNT, FRAMES = 40, 250


@dataclass(frozen=True, kw_only=True)
class LogMel(Feature):
    """`(mel, frame)` in [0, 1]. With fewer `frames` than 250, neighbouring frames are averaged."""

    rate_hz: int = RATE_HZ
    revision: int = 2
    frames: int = FRAMES
    windowed: bool
    pads_waveform: bool = True
    """Whether a short clip is padded before the STFT. Weights of revision 1 need the scaled spectrogram padded."""

    @cached_property
    def _filters(self) -> np.ndarray:
        return librosa.filters.mel(sr=RATE_HZ, n_fft=FFT_SIZE, n_mels=MEL_COUNT, fmin=50, fmax=11025)

    def __call__(self, waveform: np.ndarray) -> np.ndarray:
        samples = convert_to_mono(waveform)[0]
        if self.windowed and len(samples) > CLIP_SAMPLES:
            return extract_by_window(self.extract_features, samples, CLIP_SAMPLES, windowed=True)
        return self.extract_features(samples)

    def extract_features(self, samples: np.ndarray) -> np.ndarray:
        """Compute the scaled log-mel spectrogram of the first 5 s of `samples`."""
        # Reflection padding needs more than half a window of samples.
        sample_count = CLIP_SAMPLES if self.pads_waveform else max(len(samples), FFT_SIZE // 2 + 1)
        padded = torch.from_numpy(librosa.util.fix_length(samples, size=sample_count))
        window = torch.hann_window(FFT_SIZE, periodic=False)
        power = compute_power_spectrogram(
            padded, window=window, fft_size=FFT_SIZE, hop_samples=HOP_SAMPLES, normalized=False
        ).numpy()
        log_mel = librosa.power_to_db(self._filters @ power[:, :FRAMES], amin=1e-10, top_db=None)
        scaled = librosa.util.fix_length(scale_min_max(log_mel, 0, 1), size=FRAMES)
        return torch.adaptive_avg_pool1d(torch.from_numpy(scaled), [self.frames]).numpy()
