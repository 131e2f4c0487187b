"""The short-time Fourier transform (STFT) that fingerprinting and alignment share."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

RATE_HZ = 8000
FRAME_SAMPLES = 512
# The side lobes are 66 dB below the main lobe, which confines a loud tone to a few bins.
_WINDOW = np.kaiser(FRAME_SAMPLES, 9).astype(np.float32)


def apply_preemphasis(waveform: np.ndarray) -> np.ndarray:
    """Return the first difference of `waveform`, which removes a DC offset and reduces low-frequency leakage."""
    slope = np.zeros(waveform.shape, waveform.dtype)
    np.subtract(waveform[1:], waveform[:-1], out=slope[1:])
    return slope


def compute_stft(waveform: np.ndarray, hop_samples: int) -> np.ndarray:
    """Compute the STFT of the pre-emphasized waveform, without padding.

    Args:
        waveform: Mono audio of at least `FRAME_SAMPLES` samples.
        hop_samples: The distance between the starts of consecutive frames.

    Returns:
        Complex spectra, `(frame, bin)`.
    """
    frames = sliding_window_view(apply_preemphasis(waveform), FRAME_SAMPLES)[::hop_samples]
    return fft.rfft(frames * _WINDOW)
