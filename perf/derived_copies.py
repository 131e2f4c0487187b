"""Seeded augmented copies of clips, made with sox and librosa, for `perf.derived_recall`."""

import subprocess
from collections.abc import Callable

import librosa
import numpy as np
from scipy import signal

type Augmentation = Callable[[np.ndarray, int, np.random.Generator], np.ndarray]

NOISE_SNR_DB = 5
CROP_FRACTION = 0.2


def run_sox(waveform: np.ndarray, rate_hz: int, *effect: object) -> np.ndarray:
    """Apply one sox effect to a mono waveform."""
    stream = ["-t", "f32", "-r", str(rate_hz), "-c", "1", "-"]
    command = ["sox", "-R", "-V1", *stream, *stream, *map(str, effect)]
    output = subprocess.run(command, input=waveform.astype(np.float32).tobytes(), capture_output=True, check=True)
    return np.frombuffer(output.stdout, np.float32)


def draw_factor(rng: np.random.Generator) -> float:
    """Draw a speed or tempo factor from 0.8 to 1.25, at least 4 % from 1."""
    return 1.25 ** (rng.choice([-1, 1]) * rng.uniform(0.2, 1))


def draw_semitones(rng: np.random.Generator) -> float:
    """Draw a pitch shift of 0.5 to 4 semitones in either direction."""
    return rng.choice([-1, 1]) * rng.uniform(0.5, 4)


def add_noise(waveform: np.ndarray, rate_hz: int, rng: np.random.Generator) -> np.ndarray:
    """Add white noise `NOISE_SNR_DB` below the mean power of the whole clip."""
    return waveform + rng.standard_normal(len(waveform)) * waveform.std() * 10 ** (-NOISE_SNR_DB / 20)


def convolve_with_room(waveform: np.ndarray, rate_hz: int, rng: np.random.Generator) -> np.ndarray:
    """Convolve with a synthetic impulse response: RT60 of 0.2 to 0.8 s, direct sound 0 to 10 dB below the rest."""
    sample_count = int(rng.uniform(0.2, 0.8) * rate_hz)
    response = rng.standard_normal(sample_count) * np.logspace(0, -3, sample_count)
    response /= np.linalg.norm(response)
    response[0] = 10 ** (rng.uniform(-10, 0) / 20)
    return signal.fftconvolve(waveform, response / np.linalg.norm(response))[: len(waveform)]


def crop_waveform(waveform: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Remove `CROP_FRACTION` of the samples, divided at random between both ends.

    Many ESC-50 clips are one short event and then silence, so a crop is drawn again if it removes over half the energy.
    """
    length = round(len(waveform) * (1 - CROP_FRACTION))
    last_start = len(waveform) - length
    for start in [*rng.integers(last_start, size=10), 0, last_start]:
        cropped = waveform[start : start + length]
        if np.square(cropped).sum() >= 0.5 * np.square(waveform).sum():
            break
    return cropped


SINGLE_CHANGES: dict[str, Augmentation] = {
    "speed (sox)": lambda waveform, rate_hz, rng: run_sox(waveform, rate_hz, "speed", draw_factor(rng)),
    "tempo (sox)": lambda waveform, rate_hz, rng: run_sox(waveform, rate_hz, "tempo", draw_factor(rng)),
    "tempo (librosa)": lambda waveform, _, rng: librosa.effects.time_stretch(waveform, rate=draw_factor(rng)),
    "pitch (sox)": lambda waveform, rate_hz, rng: run_sox(waveform, rate_hz, "pitch", 100 * draw_semitones(rng)),
    "pitch (librosa)": lambda waveform, rate_hz, rng: librosa.effects.pitch_shift(
        waveform, sr=rate_hz, n_steps=draw_semitones(rng)
    ),
    "reversal (sox)": lambda waveform, rate_hz, _: run_sox(waveform, rate_hz, "reverse"),
    "reverberation (sox)": lambda waveform, rate_hz, rng: run_sox(waveform, rate_hz, "reverb", rng.uniform(30, 90)),
    "reverberation (convolution)": convolve_with_room,
    "noise": add_noise,
}
CROPPED, PADDED, COMBINED = "one change, cropped", "one change, padded", "two changes"


def draw_changes(count: int, rng: np.random.Generator) -> list[str]:
    """Draw `count` keys of `SINGLE_CHANGES`, of different kinds. Speed and tempo count as one kind."""
    changes_by_kind: dict[str, str] = {}
    for change in rng.permutation(list(SINGLE_CHANGES)):
        changes_by_kind.setdefault(change.split()[0].replace("speed", "tempo"), str(change))
    return list(changes_by_kind.values())[:count]


def augment_clip(waveform: np.ndarray, rate_hz: int, condition: str, rng: np.random.Generator) -> np.ndarray:
    """Return a copy of a mono waveform. `condition` is a key of `SINGLE_CHANGES`, `CROPPED`, `PADDED` or `COMBINED`."""
    changes = [condition] if condition in SINGLE_CHANGES else draw_changes(2 if condition == COMBINED else 1, rng)
    for change in changes:
        # Halving leaves headroom, so that neither sox nor a 16-bit file clips.
        waveform = SINGLE_CHANGES[change](0.5 * waveform, rate_hz, rng)
    if condition == CROPPED:
        waveform = crop_waveform(waveform, rng)
    if condition == PADDED:
        waveform = np.pad(waveform, rng.integers(2 * rate_hz, size=2))
    return waveform
