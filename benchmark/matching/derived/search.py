"""The derived search from waveforms to pairs of clips."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from benchmark.matching.derived.descriptors import DESCRIPTORS
from benchmark.matching.derived.evidence import WindowMatch, match_windows
from benchmark.matching.derived.neighbours import find_neighbours
from benchmark.matching.derived.spectrogram import BINS_PER_SEMITONE, HOP_SAMPLES, RATE_HZ
from benchmark.matching.derived.windows import Window, extract_windows

REVISION = 3  # part of the cache key: increment it with any change that can alter the pairs

_FRAME_SECONDS = HOP_SAMPLES / RATE_HZ
_EXTRACTION_FRACTION = 0.3  # of the total work
_TEMPO_TOLERANCE = 0.01
_PITCH_TOLERANCE_SEMITONES = 0.25


@dataclass(frozen=True)
class DerivedPair:
    """Two clips, of which one is a transformed copy of the other, or both are copies of a third.

    The audio does not tell which is the original. The transformation is the one that turns `a` into `b`.

    Attributes:
        a: The lower clip index.
        b: The higher clip index.
        score: The agreement of the spectrograms' fine structure, as a z-score.
        tempo_factor: How many times as fast `b` is.
        semitones: How much higher `b` is.
        reversed: Whether `b` plays backwards.
        a_start_seconds: The start of a matching segment in `a`. It lasts at most 6.4 s; the copy may be longer.
        a_end_seconds: Its end.
        b_start_seconds: The start of that segment in `b`.
        b_end_seconds: Its end, which is after its start in a reversed copy too.
    """

    a: int
    b: int
    score: float
    tempo_factor: float
    semitones: float
    reversed: bool
    a_start_seconds: float
    a_end_seconds: float
    b_start_seconds: float
    b_end_seconds: float

    @property
    def transformation(self) -> str:
        """The transformation as text, such as `speed 1.10` or `tempo 0.85, pitch -2.0 semitones, reversed`."""
        # The tempo of a short segment is imprecise: it takes a frame's difference in duration to show a change.
        tempo_tolerance = max(_TEMPO_TOLERANCE, _FRAME_SECONDS / (self.a_end_seconds - self.a_start_seconds))
        has_tempo_change = abs(math.log(self.tempo_factor)) > tempo_tolerance
        has_pitch_change = abs(self.semitones) > _PITCH_TOLERANCE_SEMITONES
        speed_factor = 2 ** (self.semitones / 12)
        changes = []
        is_resampled = abs(math.log(self.tempo_factor / speed_factor)) <= 1.5 * tempo_tolerance
        if has_tempo_change and has_pitch_change and is_resampled:
            changes.append(f"speed {speed_factor:.2f}")
        else:
            if has_tempo_change:
                changes.append(f"tempo {self.tempo_factor:.2f}")
            if has_pitch_change:
                changes.append(f"pitch {self.semitones:+.1f} semitones")
        if self.reversed:
            changes.append("reversed")
        return ", ".join(changes) or "same tempo and pitch"


def find_derived_copies(
    waveforms: Sequence[np.ndarray], on_progress: Callable[[float], None] = lambda _: None
) -> list[DerivedPair]:
    """Find the pairs of clips that hold the same audio after a transformation.

    Clips that share untransformed audio may be reported too. Each window has a bounded number of candidates, so among
    many copies of one clip each is paired with several others, not with all.

    Args:
        waveforms: Float32 `(channel, sample)` audio at `RATE_HZ`, with one or two channels. Each is read once.
        on_progress: Receives the completed fraction of the work.

    Returns:
        One entry for each pair of clips, ordered by `(a, b)`.
    """
    windows: list[Window] = []
    for clip_index in range(len(waveforms)):
        windows.extend(extract_windows(waveforms[clip_index], clip_index))
        on_progress(_EXTRACTION_FRACTION * (clip_index + 1) / len(waveforms))

    verifier = _CandidateVerifier(windows)
    if windows:
        clip_indices = np.array([window.clip_index for window in windows])
        for index, descriptor in enumerate(DESCRIPTORS):
            neighbours = find_neighbours(
                np.stack([window.vectors[index] for window in windows]),
                clip_indices,
                max_shift_bins=descriptor.max_shift_bins,
                min_similarity=descriptor.min_similarity,
            )
            rejection_counts: Counter[int] = Counter()
            for position, (query, match, shift_bins, _) in enumerate(neighbours.tolist()):
                if rejection_counts[query] < descriptor.max_rejections:
                    if not verifier.verify_candidate(query, match, shift_bins):
                        rejection_counts[query] += 1
                    completed = (index + position / len(neighbours)) / len(DESCRIPTORS)
                    on_progress(_EXTRACTION_FRACTION + (1 - _EXTRACTION_FRACTION) * completed)
    on_progress(1.0)
    return [verifier.pairs[key] for key in sorted(verifier.pairs)]


class _CandidateVerifier:
    """Verifies each candidate once, and collects the pairs of clips that match."""

    def __init__(self, windows: list[Window]) -> None:
        self.pairs: dict[tuple[int, int], DerivedPair] = {}
        self._windows = windows
        self._rejected: set[tuple[int, int, int]] = set()

    def verify_candidate(self, first: int, second: int, shift_bins: int) -> bool:
        """Return whether the clips of two windows match, given the windows' indices and their pitch shift."""
        if first > second:
            first, second, shift_bins = second, first, -shift_bins
        a, b = self._windows[first], self._windows[second]
        if (a.clip_index, b.clip_index) in self.pairs:
            return True
        if (first, second, shift_bins) in self._rejected:
            return False
        match = match_windows(a, b, shift_bins)
        if match is None:
            self._rejected.add((first, second, shift_bins))
            return False
        self.pairs[a.clip_index, b.clip_index] = _build_pair(a, b, match)
        return True


def _build_pair(a: Window, b: Window, match: WindowMatch) -> DerivedPair:
    frames_a = np.array([match.first_frame - 0.5, match.last_frame + 0.5])
    a_start_seconds, a_end_seconds = _convert_to_seconds(frames_a, a)
    b_start_seconds, b_end_seconds = _convert_to_seconds(match.alignment.map_frames(frames_a), b)
    return DerivedPair(
        a=a.clip_index,
        b=b.clip_index,
        score=match.score,
        tempo_factor=1 / abs(match.alignment.slope),
        semitones=match.alignment.shift_bins / BINS_PER_SEMITONE,
        reversed=match.alignment.slope < 0,
        a_start_seconds=a_start_seconds,
        a_end_seconds=a_end_seconds,
        b_start_seconds=b_start_seconds,
        b_end_seconds=b_end_seconds,
    )


def _convert_to_seconds(frames: np.ndarray, window: Window) -> list[float]:
    """Return the times in the clip of fractional `frames` of `window`, in ascending order and within the window."""
    clipped = np.clip(np.sort(frames), 0, len(window.quantized_texture) - 1)
    return ((window.start_frame + clipped) * _FRAME_SECONDS).tolist()
