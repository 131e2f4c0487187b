"""Measure the recall of the overlap search on segments inserted into real audio, by distortion and length.

    python -m perf.audit_recall PATH/TO/AUDIO

Each trial copies a segment from a random position in one clip to a random position in another, at 44.1 kHz, and
distorts the result. A trial counts as detected only at the correct offset. A segment is sampled again if at least half
of it is digital silence; quiet segments are used.
"""

import argparse
import io
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile
import soxr

from benchmark.matching.overlaps import RATE_HZ, find_overlaps
from perf.audit_audio import decode_mono

SOURCE_RATE_HZ = 44100
OFFSET_TOLERANCE_SECONDS = 0.03  # an MP3 encoder may delay the audio by about 25 ms
Distortion = Callable[[np.ndarray, slice, np.random.Generator], np.ndarray]


def apply_gain(clip: np.ndarray, segment: slice, rng: np.random.Generator) -> np.ndarray:
    """Apply a gain between -20 and +6 dB, then clip and quantize to 16 bits."""
    return np.round(np.clip(clip * 10 ** (rng.uniform(-20, 6) / 20), -1, 1) * 2**15) / 2**15


def apply_resampling(clip: np.ndarray, segment: slice, rng: np.random.Generator) -> np.ndarray:
    """Resample `clip` to a random rate and back."""
    rate_hz = rng.choice([8000, 11025, 16000, 22050, 48000])
    return soxr.resample(soxr.resample(clip, SOURCE_RATE_HZ, rate_hz), rate_hz, SOURCE_RATE_HZ)


def apply_mp3_codec(clip: np.ndarray, segment: slice, rng: np.random.Generator) -> np.ndarray:
    """Encode and decode `clip` as MP3 at a constant 64 kbit/s."""
    file = io.BytesIO()
    soundfile.write(file, clip, SOURCE_RATE_HZ, format="MP3", bitrate_mode="CONSTANT", compression_level=0.88)
    file.seek(0)
    return soundfile.read(file, dtype="float32")[0]


def add_noise(clip: np.ndarray, segment: slice, rng: np.random.Generator) -> np.ndarray:
    """Add white noise 20 dB below the level of `segment`."""
    return clip + 0.1 * clip[segment].std() * rng.standard_normal(len(clip), dtype=np.float32)


DISTORTIONS: dict[str, list[Distortion]] = {
    "none": [],
    "gain": [apply_gain],
    "resampling": [apply_resampling],
    "MP3": [apply_mp3_codec],
    "noise": [add_noise],
    "all four": [add_noise, apply_gain, apply_resampling, apply_mp3_codec],
}


def sample_segment(clip: np.ndarray, sample_count: int, rng: np.random.Generator) -> slice | None:
    """Return a random segment of `clip` that is mostly not digital silence, or `None` after 20 attempts."""
    for start in rng.integers(len(clip) - sample_count, size=20):
        if np.mean(np.abs(np.diff(clip[start : start + sample_count])) > 1e-6) > 0.5:
            return slice(start, start + sample_count)
    return None


@dataclass(frozen=True)
class Trial:
    """A segment of `seconds` that was copied from clip `a` into clip `b`."""

    a: int
    b: int
    seconds: float
    offset_seconds: float


def build_trials(
    paths: list[Path], distortions: list[Distortion], *, lengths_seconds: list[float], seed: int
) -> tuple[list[np.ndarray], list[Trial]]:
    """Pair the files at random, and copy a segment from the first clip of each pair into the second.

    Args:
        paths: The audio files.
        distortions: The distortions to apply to each second clip, in order.
        lengths_seconds: The segment lengths, which are used in rotation.
        seed: The random seed.

    Returns:
        All clips at `RATE_HZ`, and one trial for each pair that is long enough and not silent.
    """
    rng = np.random.default_rng(seed)
    clips: list[np.ndarray] = []
    trials = []
    index_pairs = rng.permutation(len(paths))[: len(paths) // 2 * 2].reshape(-1, 2)
    for pair_index, (source_index, target_index) in enumerate(index_pairs):
        source = decode_mono(paths[source_index], SOURCE_RATE_HZ)
        target = decode_mono(paths[target_index], SOURCE_RATE_HZ)
        seconds = lengths_seconds[pair_index % len(lengths_seconds)]
        sample_count = round(seconds * SOURCE_RATE_HZ)
        source_segment = None
        if min(len(source), len(target)) > sample_count:
            source_segment = sample_segment(source, sample_count, rng)
        if source_segment is not None:
            target_start = rng.integers(len(target) - sample_count)
            target_segment = slice(target_start, target_start + sample_count)
            target[target_segment] = source[source_segment]
            for apply_distortion in distortions:
                target = apply_distortion(target, target_segment, np.random.default_rng([seed, pair_index]))
            offset_seconds = (source_segment.start - target_start) / SOURCE_RATE_HZ
            trials.append(Trial(a=len(clips), b=len(clips) + 1, seconds=seconds, offset_seconds=offset_seconds))
        clips += [soxr.resample(clip.astype(np.float32), SOURCE_RATE_HZ, RATE_HZ) for clip in (source, target)]
    return clips, trials


def evaluate_trials(clips: list[np.ndarray], trials: list[Trial]) -> np.ndarray:
    """Return whether the search over `clips` detects each of `trials` at the correct offset."""
    offsets = {(overlap.a, overlap.b): overlap.offset_seconds for overlap in find_overlaps(clips)}
    errors_seconds = [offsets.get((trial.a, trial.b), np.inf) - trial.offset_seconds for trial in trials]
    return np.abs(errors_seconds) < OFFSET_TOLERANCE_SECONDS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("audio", type=Path, help="a directory of WAV files")
    parser.add_argument("--clips", type=int, help="the size of a random sample of the files to use")
    parser.add_argument("--seconds", type=float, nargs="+", default=[0.5, 1, 2], help="the segment lengths")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    paths = sorted(arguments.audio.rglob("*.wav"))
    paths = [paths[i] for i in np.random.default_rng(arguments.seed).permutation(len(paths))[: arguments.clips]]
    print("| Distortion |", *(f"{seconds:g} s |" for seconds in arguments.seconds), "All |")
    for name, distortions in DISTORTIONS.items():
        clips, trials = build_trials(paths, distortions, lengths_seconds=arguments.seconds, seed=arguments.seed)
        is_detected = evaluate_trials(clips, trials)
        lengths = np.array([trial.seconds for trial in trials])
        cells = [
            f"{is_detected[lengths == seconds].sum()}/{np.sum(lengths == seconds)} |" for seconds in arguments.seconds
        ]
        print(f"| {name} |", *cells, f"{100 * is_detected.mean():.1f} % |", flush=True)


if __name__ == "__main__":
    main()
