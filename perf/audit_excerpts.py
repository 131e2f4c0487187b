"""Measure the overlap search on excerpts that are very short, wholly above 4 kHz, or in channels that cancel.

    python -m perf.audit_excerpts PATH/TO/AUDIO

Each file is converted, and saved together with one excerpt of it. A trial counts only at the correct offset.
"""

import argparse
import os
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import soundfile
from scipy import signal

from benchmark.data.cache import AudioFile
from benchmark.files import compute_file_sha256
from benchmark.matching.clip_overlaps import find_clip_overlaps
from perf.audit_audio import decode_mono
from perf.audit_recall import (
    OFFSET_TOLERANCE_SECONDS,
    SOURCE_RATE_HZ,
    Distortion,
    add_noise,
    apply_gain,
    apply_mp3_codec,
    sample_segment,
)

HIGH_PASS_SECTIONS = signal.butter(16, 4500, "highpass", fs=SOURCE_RATE_HZ, output="sos")


def apply_high_pass(clip: np.ndarray) -> np.ndarray:
    """Remove everything below 4 kHz, and normalize the peak."""
    filtered = signal.sosfilt(HIGH_PASS_SECTIONS, clip)
    return 0.5 * filtered / np.abs(filtered).max()


# By name: the excerpt's length in seconds, the conversion of the clip, and each channel's gain.
CASES: dict[str, tuple[float, Callable[[np.ndarray], np.ndarray], list[int]]] = {
    "0.06 s": (0.06, np.asarray, [1]),
    "0.1 s": (0.1, np.asarray, [1]),
    "0.2 s": (0.2, np.asarray, [1]),
    "1 s, above 4 kHz": (1, apply_high_pass, [1]),
    "1 s, channels cancel": (1, np.asarray, [1, -1]),
}
DISTORTIONS: dict[str, Distortion] = {"gain": apply_gain, "MP3": apply_mp3_codec, "noise": add_noise}


def save_clip(directory: str, index: int, samples: np.ndarray, channel_gains: list[int]) -> AudioFile:
    """Save `samples` as 16-bit audio, with one channel for each of `channel_gains`."""
    path = Path(directory, f"{index}.wav")
    soundfile.write(path, np.clip(samples[:, None] * channel_gains, -1, 1), SOURCE_RATE_HZ)
    return AudioFile(path, compute_file_sha256(path))


def evaluate_case(paths: list[Path], case_name: str, seed: int) -> list[str]:
    """Return the detected trials for each distortion, and the number of pairs from two recordings, as table cells."""
    seconds, convert_clip, channel_gains = CASES[case_name]
    rng = np.random.default_rng(seed)
    audio_files: list[AudioFile] = []
    true_offsets = []
    with tempfile.TemporaryDirectory() as directory:
        os.environ["BENCH_CACHE"] = directory
        for path in paths:
            clip = decode_mono(path, SOURCE_RATE_HZ)
            segment = sample_segment(clip, round(seconds * SOURCE_RATE_HZ), rng)
            if segment is None:
                continue
            clip = convert_clip(clip)
            apply_distortion = list(DISTORTIONS.values())[len(true_offsets) % len(DISTORTIONS)]
            for samples in (clip, apply_distortion(clip, segment, rng)[segment]):
                audio_files.append(save_clip(directory, len(audio_files), samples, channel_gains))
            true_offsets.append(segment.start / SOURCE_RATE_HZ)
        overlaps = find_clip_overlaps(audio_files, lambda fraction: None).overlaps
    offsets = {(overlap.a, overlap.b): overlap.offset_seconds for overlap in overlaps}
    errors = [offsets.get((2 * trial, 2 * trial + 1), np.inf) - offset for trial, offset in enumerate(true_offsets)]
    is_detected = np.abs(errors) < OFFSET_TOLERANCE_SECONDS
    groups = [is_detected[index :: len(DISTORTIONS)] for index in range(len(DISTORTIONS))]
    return [*(f"{group.sum()}/{len(group)}" for group in groups), str(sum(a // 2 != b // 2 for a, b in offsets))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("audio", type=Path, help="a directory of ESC's WAV files; one per recording is used")
    parser.add_argument("--clips", type=int, default=150, help="the size of a random sample of the files to use")
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    paths = list({path.name.split("-")[1]: path for path in sorted(arguments.audio.rglob("*.wav"))}.values())
    paths = [paths[i] for i in np.random.default_rng(arguments.seed).permutation(len(paths))[: arguments.clips]]
    print("| Excerpt |", " | ".join(DISTORTIONS), "| Pairs of different recordings |")
    for case_name in arguments.cases:
        print(f"| {case_name} |", " | ".join(evaluate_case(paths, case_name, arguments.seed)), "|", flush=True)


if __name__ == "__main__":
    main()
