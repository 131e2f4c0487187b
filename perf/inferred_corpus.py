"""Real clips with known recordings, for fitting and measuring the inference of recordings."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
import soundfile
import soxr
from joblib import Memory

from benchmark.data.audio import decode_audio
from benchmark.files import get_cache_directory
from benchmark.matching import overlaps
from benchmark.method import Feature

MEMORY = Memory(get_cache_directory() / "perf", verbose=0)
"""Keyed by file paths and feature revisions. Delete its directory after changing audio or the overlap search."""

FILE_NAME_PATTERNS = {
    "urbansound8k": r"(?P<recording>\d+)-(?P<label>\d+)-\d+-\d+",
    "esc": r"\d-(?P<recording>\d+)-[A-Z]-(?P<label>\d+)",
    "fsdd": r"(?P<label>\d)_(?P<recording>[a-z]+)_\d+",
}
"""The publishers' file names give the ground truth. The inference never sees them."""


@dataclass(frozen=True)
class Corpus:
    """Clips sorted by file name."""

    paths: list[Path]
    labels: np.ndarray
    recordings: np.ndarray
    excerpt_seconds: float | None = None
    """If set, each clip is cut to this duration around its center."""
    simulated_rate_hz: int | None = None
    """If set, each clip is resampled through this rate."""

    @classmethod
    def from_directory(cls, directory: Path, dataset: str) -> Self:
        """List the WAV files under `directory`, named as `FILE_NAME_PATTERNS[dataset]` expects."""
        paths = sorted(directory.rglob("*.wav"), key=lambda path: path.name)
        clips = pd.Series([path.stem for path in paths], dtype=str).str.extract(f"^{FILE_NAME_PATTERNS[dataset]}$")
        if clips.empty or clips.isna().any(axis=None):
            raise SystemExit(f"{directory} must hold only WAV files named {FILE_NAME_PATTERNS[dataset]}")
        return cls(paths, clips["label"].to_numpy(int), pd.factorize(clips["recording"])[0])

    def decode_clip(self, path: Path, rate_hz: int) -> np.ndarray:
        """Return the `(channel, sample)` waveform of the clip at `path`."""
        waveform = decode_audio(path, self.simulated_rate_hz or rate_hz)
        if self.simulated_rate_hz is not None:
            waveform = soxr.resample(waveform.T, self.simulated_rate_hz, rate_hz).T
        if self.excerpt_seconds is None:
            return waveform
        sample_count = round(self.excerpt_seconds * rate_hz)
        start = max(0, (waveform.shape[1] - sample_count) // 2)
        return waveform[:, start : start + sample_count]


def read_formats(paths: list[Path]) -> list[tuple[int, int, str]]:
    """Return each file's sample rate, channel count and encoding."""
    return [(info.samplerate, info.channels, f"{info.format} {info.subtype}") for info in map(soundfile.info, paths)]


@MEMORY.cache
def compute_features(corpus: Corpus, feature: Feature) -> np.ndarray:
    """Return `feature` of each clip."""
    return np.stack([feature(corpus.decode_clip(path, feature.rate_hz)) for path in corpus.paths])


@MEMORY.cache
def find_overlapping_pairs(corpus: Corpus) -> np.ndarray:
    """Return the `(pair, 2)` indices of the clips that the overlap search matches."""
    matches = overlaps.find_overlaps([corpus.decode_clip(path, overlaps.RATE_HZ).mean(axis=0) for path in corpus.paths])
    return np.array([(match.a, match.b) for match in matches], int).reshape(-1, 2)
