"""Measure the CPU seconds of each step of an audit, from an empty cache: `python -m perf.audit_searches DATA`.

With `--scaling` in place of DATA, it compares two seeded synthetic data sets, one ten times as large as the other.
"""

import os
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import soundfile

from benchmark.data.options import DatasetOptions
from benchmark.data.reader import read_dataset
from benchmark.data.validation import validate_audio
from benchmark.matching.groups import find_inferred_recordings
from benchmark.matching.overlaps import RATE_HZ
from benchmark.matching.pairs import find_matches
from benchmark.matching.searches import search_derived_copies, search_overlaps
from perf.audit_scaling import generate_clips

SYNTHETIC_CLIP_COUNTS = (2400, 24000)
SYNTHETIC_CLIP_SECONDS = 4
SYNTHETIC_CLASS_COUNT = 10


def measure_step[Result](label: str, function: Callable[[], Result]) -> Result:
    """Call `function`, and print its CPU seconds, summed over all threads, after `label`."""
    start_seconds = time.process_time()
    result = function()
    print(f"{label}: {time.process_time() - start_seconds:.1f} CPU s", flush=True)
    return result


def measure_searches(data: str) -> float:
    """Print the cost of each search, including the decoding that it needs, and return their total CPU seconds."""
    with tempfile.TemporaryDirectory() as cache_directory:
        os.environ["BENCH_CACHE"] = cache_directory
        metadata = read_dataset(data, DatasetOptions())
        dataset = measure_step("Validation", lambda: validate_audio(metadata, skip_bad=False))
        start_seconds = time.process_time()
        measure_step("Overlap search", lambda: search_overlaps(dataset))
        measure_step("Derived search", lambda: search_derived_copies(dataset))
        measure_step("Inferred recordings", lambda: find_inferred_recordings(find_matches(dataset)))
        total_seconds = time.process_time() - start_seconds
        measure_step("All three, cached", lambda: find_inferred_recordings(find_matches(dataset)))
    peak_gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(f"All three: {total_seconds:.1f} CPU s. Peak memory: {peak_gigabytes:.2f} GB", flush=True)
    return total_seconds


def measure_synthetic_searches(clip_count: int) -> float:
    """Call `measure_searches` on `clip_count` synthetic clips, in one directory for each class."""
    with tempfile.TemporaryDirectory() as directory:
        for index, waveform in enumerate(generate_clips(clip_count, SYNTHETIC_CLIP_SECONDS * RATE_HZ)):
            path = Path(directory, f"class{index // 2 % SYNTHETIC_CLASS_COUNT}", f"{index}.wav")
            path.parent.mkdir(exist_ok=True)
            soundfile.write(path, waveform.clip(-1, 1), RATE_HZ)
        return measure_searches(directory)


def main(data: str) -> None:
    if data == "--scaling":
        small_seconds, large_seconds = map(measure_synthetic_searches, SYNTHETIC_CLIP_COUNTS)
        print(f"CPU time, larger / smaller: {large_seconds / small_seconds:.1f}")
    else:
        measure_searches(data)


if __name__ == "__main__":
    main(*sys.argv[1:])
