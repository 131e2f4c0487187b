"""Recall, false pairs and cost of the derived search.

    python -m perf.derived_recall recall ESC-50/audio COPY_DIRECTORY
    python -m perf.derived_recall pairs DIRECTORY --recording '^\\d-(\\d+)'
    python -m perf.derived_recall scaling

`recall` needs sox. It keeps its copies in COPY_DIRECTORY (400 MB), and reuses those that it finds there.
"""

import argparse
import re
import resource
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import soundfile
import soxr

from benchmark.data.audio import decode_audio
from benchmark.matching.derived import RATE_HZ, DerivedPair, find_derived_copies, is_searchable
from perf.audit_audio import DiskWaveforms
from perf.audit_scaling import synthesize_recording
from perf.derived_copies import COMBINED, CROPPED, PADDED, SINGLE_CHANGES, augment_clip, draw_factor

CHANNEL = "channel selection"
CONDITIONS = [*SINGLE_CHANGES, CHANNEL, CROPPED, PADDED, COMBINED]
COPIES_PER_CONDITION = 200
HELD_OUT_FOLDS = ("3", "4", "5")  # the thresholds were chosen on folds 1 and 2
PLANTING_INTERVAL = 10


def run_search(waveforms: Sequence[np.ndarray]) -> list[DerivedPair]:
    """Run the search, and print its CPU time and the peak memory of the process."""
    started = time.process_time()
    pairs = find_derived_copies(waveforms)
    cpu_seconds = time.process_time() - started
    peak_gb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9  # Linux counts in KiB
    print(f"{len(waveforms)} clips: {len(pairs)} pairs, {cpu_seconds:.1f} CPU seconds, {peak_gb:.2f} GB at peak")
    return pairs


def make_copy(path: Path, condition: str, paths: list[Path], rng: np.random.Generator) -> np.ndarray:
    """Return a `(channel, sample)` copy at `RATE_HZ`, augmented at the file's own rate and rounded to 16 bits."""
    if condition == CHANNEL:
        # ESC-50 is mono, so the clip becomes one channel of a stereo clip whose other channel is an unrelated clip.
        return np.concatenate([decode_audio(path, RATE_HZ), decode_audio(paths[rng.integers(len(paths))], RATE_HZ)])
    waveform, rate_hz = soundfile.read(path, dtype="float32")
    copy = np.round(augment_clip(waveform, rate_hz, condition, rng) * 2**15) / 2**15
    return soxr.resample(copy.astype(np.float32), rate_hz, RATE_HZ)[None]


def measure_recall(audio_directory: Path, copy_directory: Path) -> None:
    """Search all of ESC-50 together with copies of its held-out clips, and print the recall for each condition."""
    paths = sorted(audio_directory.glob("*.wav"))
    held_out = [index for index, path in enumerate(paths) if path.name.startswith(HELD_OUT_FOLDS)]
    original_indices = np.resize(
        np.random.default_rng(0).permutation(held_out), (len(CONDITIONS), COPIES_PER_CONDITION)
    )
    waveforms = [decode_audio(path, RATE_HZ) for path in paths]
    copy_directory.mkdir(parents=True, exist_ok=True)
    condition_by_pair = {}
    for condition, indices in zip(CONDITIONS, original_indices.tolist(), strict=True):
        for original_index in indices:
            copy_index = len(waveforms)
            copy_path = copy_directory / f"{copy_index}.npy"
            if not copy_path.exists():
                np.save(
                    copy_path, make_copy(paths[original_index], condition, paths, np.random.default_rng(copy_index))
                )
            waveforms.append(np.load(copy_path))
            condition_by_pair[original_index, copy_index] = condition

    found = {(pair.a, pair.b) for pair in run_search(waveforms)}
    found_counts = Counter(condition for pair, condition in condition_by_pair.items() if pair in found)
    unsearched_counts = Counter(
        condition
        for pair, condition in condition_by_pair.items()
        if not all(is_searchable(waveforms[index]) for index in pair)
    )
    for condition in CONDITIONS:
        print(
            f"{condition}: {found_counts[condition]} of {COPIES_PER_CONDITION} found, "
            f"{unsearched_counts[condition]} not searchable"
        )


def list_pairs(directory: Path, recording_pattern: str) -> None:
    """Print the pairs between recordings. The group of `recording_pattern` extracts a file name's recording."""
    paths = sorted(directory.rglob("*.wav"))
    recordings = [re.findall(recording_pattern, path.name)[0] for path in paths]
    waveforms = [decode_audio(path, RATE_HZ) for path in paths]
    print(f"{sum(not is_searchable(waveform) for waveform in waveforms)} clips are not searchable")
    for pair in run_search(waveforms):
        if recordings[pair.a] != recordings[pair.b]:
            print(
                f"{paths[pair.a].name} {pair.a_start_seconds:.2f}-{pair.a_end_seconds:.2f} s, "
                f"{paths[pair.b].name} {pair.b_start_seconds:.2f}-{pair.b_end_seconds:.2f} s: "
                f"score {pair.score:.1f}, {pair.transformation}"
            )


def generate_clips(clip_count: int, sample_count: int) -> Iterator[np.ndarray]:
    """Yield synthetic clips. Clips 1, 11, 21 and so on are the preceding clip at another speed."""
    rng = np.random.default_rng(0)
    waveform = np.empty(0)
    for index in range(clip_count):
        if index % PLANTING_INTERVAL == 1:
            waveform = soxr.resample(waveform, RATE_HZ * draw_factor(rng), RATE_HZ)
        else:
            waveform = (0.1 * synthesize_recording(sample_count, rng)).astype(np.float32)
        yield waveform[None]


def measure_scaling(hours: float, clip_seconds: float) -> None:
    """Search `hours` of synthetic clips of `clip_seconds` each, and print how many planted and false pairs it finds."""
    clip_count = round(hours * 3600 / clip_seconds)
    with tempfile.TemporaryDirectory() as directory:
        waveforms = DiskWaveforms(Path(directory), generate_clips(clip_count, round(clip_seconds * RATE_HZ)))
        found = {(pair.a, pair.b) for pair in run_search(waveforms)}
    planted = {(index - 1, index) for index in range(1, clip_count, PLANTING_INTERVAL)}
    print(f"{hours:g} h: {len(found & planted)} of {len(planted)} planted pairs, {len(found - planted)} false pairs")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(dest="command", required=True)
    recall = commands.add_parser("recall")
    recall.add_argument("audio_directory", type=Path)
    recall.add_argument("copy_directory", type=Path)
    pairs = commands.add_parser("pairs")
    pairs.add_argument("directory", type=Path)
    pairs.add_argument("--recording", default="(.*)", help="a pattern whose group is the recording in a file name")
    scaling = commands.add_parser("scaling")
    scaling.add_argument("--hours", type=float, nargs="+", default=(2, 20))
    scaling.add_argument("--clip-seconds", type=float, default=5)
    arguments = parser.parse_args()
    if arguments.command == "recall":
        measure_recall(arguments.audio_directory, arguments.copy_directory)
    elif arguments.command == "pairs":
        list_pairs(arguments.directory, arguments.recording)
    else:
        for hours in arguments.hours:
            measure_scaling(hours, arguments.clip_seconds)


if __name__ == "__main__":
    main()
