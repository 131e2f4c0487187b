"""Measure the CPU time and peak memory of the overlap search on 2 and 20 hours of seeded synthetic recordings.

    python -m perf.audit_scaling

The recordings share only the inserted overlaps. They occupy 115 MB per hour of audio in TMPDIR during the search.
"""

import argparse
import resource
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy import signal

from benchmark.matching.overlaps import RATE_HZ, find_overlaps
from perf.audit_audio import DiskWaveforms

OVERLAP_INTERVAL_CLIPS = 10


def synthesize_recording(sample_count: int, rng: np.random.Generator) -> np.ndarray:
    """Return colored noise that is stationary, in bursts, mixed with a hum or mixed with a siren."""
    seconds = np.arange(sample_count) / RATE_HZ
    noise = signal.lfilter([1], [1, -rng.uniform(0, 0.98)], rng.standard_normal(sample_count))
    noise /= noise.std()
    cycle = rng.uniform(0.3, 3) * seconds + rng.random()
    match rng.integers(4):
        case 0:
            return noise
        case 1:
            return noise * (0.02 + np.exp(-8 * (cycle % 1)))
        case 2:
            return 0.1 * noise + sum(np.sin(2 * np.pi * (50 * k * seconds + rng.random())) / k for k in range(1, 6))
        case _:
            pitch_hz = rng.uniform(700, 1100) + 300 * np.sin(2 * np.pi * cycle)
            return 0.1 * noise + np.sin(2 * np.pi * pitch_hz.cumsum() / RATE_HZ)


def generate_clips(clip_count: int, sample_count: int) -> Iterator[np.ndarray]:
    """Yield synthetic clips. Clips 1, 11, 21 and so on contain one second of the preceding clip."""
    rng = np.random.default_rng(0)
    previous = np.empty(0)
    for index in range(clip_count):
        waveform = 0.1 * synthesize_recording(sample_count, rng)
        if index % OVERLAP_INTERVAL_CLIPS == 1:
            source_start, target_start = rng.integers(sample_count - RATE_HZ, size=2)
            waveform[target_start : target_start + RATE_HZ] = 0.5 * previous[source_start : source_start + RATE_HZ]
        previous = waveform
        yield waveform.astype(np.float32)


def measure_search(hours: float, clip_seconds: float) -> float:
    """Search `hours` of clips of `clip_seconds` each, print the results, and return the CPU seconds."""
    clip_count = round(hours * 3600 / clip_seconds)
    with tempfile.TemporaryDirectory() as directory:
        clips = DiskWaveforms(Path(directory), generate_clips(clip_count, round(clip_seconds * RATE_HZ)))
        start_time = time.process_time()
        detected_pairs = {(overlap.a, overlap.b) for overlap in find_overlaps(clips)}
        seconds = time.process_time() - start_time
    expected_pairs = {(index - 1, index) for index in range(1, clip_count, OVERLAP_INTERVAL_CLIPS)}
    peak_gb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9  # Linux counts in KiB
    print(
        f"{hours:g} h: {len(detected_pairs & expected_pairs)} of {len(expected_pairs)} inserted pairs, "
        f"{len(detected_pairs - expected_pairs)} false pairs, "
        f"{seconds:.1f} CPU seconds, {peak_gb:.2f} GB at peak",
        flush=True,
    )
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hours", type=float, nargs=2, default=(2, 20))
    parser.add_argument("--clip-seconds", type=float, default=5)
    arguments = parser.parse_args()
    small_seconds, large_seconds = (measure_search(hours, arguments.clip_seconds) for hours in arguments.hours)
    print(f"CPU time, larger / smaller: {large_seconds / small_seconds:.1f}")


if __name__ == "__main__":
    main()
