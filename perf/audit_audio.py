"""Audio loading that the benchmarks of the overlap search share."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from benchmark.data.audio import decode_audio


def decode_mono(path: Path, rate_hz: int) -> np.ndarray:
    """Decode the file `path` at `rate_hz`, and downmix it to mono."""
    return decode_audio(path, rate_hz).mean(axis=0)


class DiskWaveforms(Sequence):
    """Waveforms that are saved in a directory and loaded on access, as in the feature cache."""

    def __init__(self, directory: Path, waveforms: Iterable[np.ndarray]) -> None:
        self.paths: list[Path] = []
        for index, waveform in enumerate(waveforms):
            self.paths.append(directory / f"{index}.npy")
            np.save(self.paths[-1], waveform)

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, index: int) -> np.ndarray:  # type: ignore[override]
        return np.load(self.paths[index])
