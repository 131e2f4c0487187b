"""The synthetic demo data set: overlapping slices of generated recordings, in three folds grouped by recording.

A class is a temporal pattern. Each recording has a random pitch, tempo, timbre and background noise. As in real data,
those carry no information about the class, but let a model recognize slices of the same recording.
"""

import io
from collections.abc import Callable
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile

from benchmark.data.cache_files import load_cached_value, log_damaged_cache_file, save_cached_value
from benchmark.data.cache_paths import get_demo_directory
from benchmark.files import write_bytes_atomic

DEMO_NAME = "demo"
REVISION = 2
RATE_HZ = 22050
CLIP_SECONDS = 4
HOP_SECONDS = 2
"""With `CLIP_SECONDS`, the slicing of UrbanSound8K."""
FOLD_COUNT = 3
SLICE_COUNTS = (3, 4)
"""One entry for each recording of a class in a fold."""

CLASS_PATTERNS: dict[str, Callable[[np.ndarray], tuple[np.ndarray | float, np.ndarray | float, float]]] = {
    "alarm": lambda beat_phase: (beat_phase < 0.5, 4.0, 0.0),
    "engine": lambda beat_phase: (1 + 0.3 * np.sin(16 * np.pi * beat_phase), 0.3, 0.3),
    "hammer": lambda beat_phase: (2 * np.exp(-20 * beat_phase), 1.0, 0.8),
    "bell": lambda beat_phase: (2 * np.exp(-4 * beat_phase), 3.0, 0.0),
    "siren": lambda beat_phase: (1.0, 3 + np.sin(2 * np.pi * beat_phase), 0.0),
    "wind": lambda beat_phase: (0.6 + 0.4 * np.sin(2 * np.pi * beat_phase), 1.0, 1.0),
}
"""Each maps the phase within a beat, from 0 to 1, to the amplitude envelope, pitch factor and noise fraction."""


def ensure_demo_dataset() -> Path:
    """Generate the demo in the cache unless it is there intact, and return the path of its table."""
    table_path = get_demo_directory(REVISION) / "clips.csv"
    sizes_path = table_path.with_name(".sizes.json")
    expected_sizes = load_cached_value(sizes_path, dict[str, int])
    if expected_sizes != _get_file_sizes(table_path.parent):
        if expected_sizes:
            log_damaged_cache_file(table_path.parent)
        _generate_dataset(table_path)
        save_cached_value(sizes_path, _get_file_sizes(table_path.parent))
    return table_path


def _get_file_sizes(directory: Path) -> dict[str, int]:
    return {path.name: path.stat().st_size for path in directory.glob("[!.]*")}


def _generate_dataset(table_path: Path) -> None:
    rng = np.random.default_rng(0)
    rows = []
    recording_parameters = product(CLASS_PATTERNS, range(1, FOLD_COUNT + 1), SLICE_COUNTS)
    for recording_index, (label, fold, slice_count) in enumerate(recording_parameters):
        recording = _synthesize_recording(label, CLIP_SECONDS + (slice_count - 1) * HOP_SECONDS, rng)
        for start_seconds in range(0, slice_count * HOP_SECONDS, HOP_SECONDS):
            name = f"{recording_index:02}_{start_seconds}.wav"
            end_seconds = start_seconds + CLIP_SECONDS
            _write_clip(table_path.parent / name, recording[start_seconds * RATE_HZ : end_seconds * RATE_HZ])
            rows.append((name, label, fold, recording_index, start_seconds, end_seconds))
    table = pd.DataFrame(rows, columns=["path", "label", "fold", "source", "start", "end"])
    write_bytes_atomic(table_path, table.to_csv(index=False).encode())


def _write_clip(path: Path, samples: np.ndarray) -> None:
    buffer = io.BytesIO()
    soundfile.write(buffer, samples, RATE_HZ, subtype="PCM_16", format="WAV")
    write_bytes_atomic(path, buffer.getvalue())


def _synthesize_recording(label: str, duration_seconds: int, rng: np.random.Generator) -> np.ndarray:
    sample_count = duration_seconds * RATE_HZ
    time_seconds = np.arange(sample_count) / RATE_HZ
    beat_phase = (time_seconds * rng.uniform(1, 3) + rng.random()) % 1
    envelope, pitch_factor, noise_fraction = CLASS_PATTERNS[label](beat_phase)
    frequency_hz = np.broadcast_to(pitch_factor * rng.uniform(150, 400), sample_count)
    phase = 2 * np.pi * np.cumsum(frequency_hz) / RATE_HZ
    tone = sum(rng.random() / harmonic * np.sin(harmonic * phase) for harmonic in range(1, 7))
    foreground = envelope * ((1 - noise_fraction) * tone + noise_fraction * _generate_colored_noise(sample_count, rng))
    mixture = foreground + rng.uniform(0.05, 0.3) * _generate_colored_noise(sample_count, rng)
    return mixture / np.abs(mixture).max() * rng.uniform(0.3, 0.9)


def _generate_colored_noise(sample_count: int, rng: np.random.Generator) -> np.ndarray:
    """Generate noise with unit variance and a random spectral envelope."""
    spectrum = np.fft.rfft(rng.standard_normal(sample_count))
    gains_db = np.interp(np.linspace(0, 1, len(spectrum)) ** 0.5, np.linspace(0, 1, 8), rng.normal(0, 8, 8))
    noise = np.fft.irfft(spectrum * 10 ** (gains_db / 20), sample_count)
    return noise / noise.std()
