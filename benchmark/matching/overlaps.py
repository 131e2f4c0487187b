"""The overlap search: find the clips that share a segment of audio, from their waveforms alone.

`fingerprints` encodes each clip, `candidates` proposes pairs and lags, and `alignment` verifies them on the waveforms.
`short_clips` handles the sounds that are too short for those.
docs/overlap-search.md gives the measured recall and the limits.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from operator import attrgetter

import numpy as np

from benchmark.matching.alignment import clamp_to_common_range, find_shared_segment, refine_lag
from benchmark.matching.candidates import Candidate, find_candidates
from benchmark.matching.fingerprints import compute_fingerprint
from benchmark.matching.short_clips import (
    MAX_SHORT_SOUND_SAMPLES,
    MIN_SOUND_SAMPLES,
    ShortMatch,
    compute_sign_words,
    find_short_matches,
    find_sound_range,
)
from benchmark.matching.spectra import RATE_HZ
from benchmark.progress import ProgressCallback

__all__ = ["RATE_HZ", "Overlap", "find_overlaps", "select_longest_overlaps"]

_MARGIN_SAMPLES = 4 * RATE_HZ  # how far a shared segment may extend beyond the matching codes
_BASE_MAX_REJECTIONS = 4  # per clip, plus one per second of its duration
_PROGRESS_AFTER_FINGERPRINTS = 0.45
_PROGRESS_AFTER_CANDIDATES = 0.7


@dataclass(frozen=True)
class Overlap:
    """A segment of audio that two clips share.

    Attributes:
        a: The index of the first clip.
        b: The index of the second clip, greater than `a`.
        seconds: The duration of the segment.
        offset_seconds: Time `t` in `b` is time `t + offset_seconds` in `a`. It is positive if `b` starts later.
        start_seconds: The start of the segment in `a`.
        correlation: The correlation of the waveforms in a shared 500 Hz band, or in all bands for a short sound,
            from 0.95 to 1.
    """

    a: int
    b: int
    seconds: float
    offset_seconds: float
    start_seconds: float
    correlation: float


def find_overlaps(waveforms: Sequence[np.ndarray], on_progress: ProgressCallback = lambda _: None) -> list[Overlap]:
    """Find the pairs of clips that share audio.

    Args:
        waveforms: Mono float32 audio at `RATE_HZ`. Only a few are referenced at a time, so they may be loaded lazily.
        on_progress: Called with the completed fraction of the work.

    Returns:
        One overlap per pair, sorted by `(a, b)`.
    """
    fingerprints, sign_words, sample_counts, short_clip_indices = [], [], [], []
    for clip_index in range(len(waveforms)):
        waveform = waveforms[clip_index]
        fingerprints.append(compute_fingerprint(waveform))
        sign_words.append(compute_sign_words(waveform))
        sample_counts.append(len(waveform))
        if MIN_SOUND_SAMPLES <= len(find_sound_range(waveform)) < MAX_SHORT_SOUND_SAMPLES:
            short_clip_indices.append(clip_index)
        on_progress(_PROGRESS_AFTER_FINGERPRINTS * (clip_index + 1) / len(waveforms))

    # Pairs are grouped by their longer clip, so that a long clip is loaded once for all of its pairs.
    pairs_by_clip = defaultdict(list)
    for candidates in find_candidates(fingerprints):
        longer_clip_index = max(candidates[0].a, candidates[0].b, key=sample_counts.__getitem__)
        pairs_by_clip[longer_clip_index].append(candidates)

    overlaps: list[Overlap] = []
    for done_count, (clip_index, pairs) in enumerate(pairs_by_clip.items()):
        on_progress(_PROGRESS_AFTER_CANDIDATES + (1 - _PROGRESS_AFTER_CANDIDATES) * done_count / len(pairs_by_clip))
        max_rejections = _BASE_MAX_REJECTIONS + sample_counts[clip_index] // RATE_HZ
        overlaps += _verify_pairs(waveforms, pairs, max_rejections)
    overlaps += map(_convert_short_match, find_short_matches(waveforms, sign_words, short_clip_indices))
    on_progress(1.0)
    return select_longest_overlaps(overlaps)


def select_longest_overlaps(overlaps: list[Overlap]) -> list[Overlap]:
    """Return the longest of `overlaps` for each pair of clips, sorted by `(a, b)`."""
    overlap_by_pair = {(overlap.a, overlap.b): overlap for overlap in sorted(overlaps, key=attrgetter("seconds"))}
    return sorted(overlap_by_pair.values(), key=attrgetter("a", "b"))


def _convert_short_match(match: ShortMatch) -> Overlap:
    is_query_first = match.query_index < match.clip_index
    return Overlap(
        a=min(match.query_index, match.clip_index),
        b=max(match.query_index, match.clip_index),
        seconds=(match.stop - match.start) / RATE_HZ,
        offset_seconds=(-match.lag_samples if is_query_first else match.lag_samples) / RATE_HZ,
        start_seconds=(match.start if is_query_first else match.start + match.lag_samples) / RATE_HZ,
        correlation=match.correlation,
    )


def _verify_pairs(
    waveforms: Sequence[np.ndarray], pairs: list[list[Candidate]], max_rejections: int
) -> Iterator[Overlap]:
    """Yield the overlaps among one clip's `pairs`, in order, until `max_rejections` pairs have been rejected.

    All hums have similar fingerprints, so verifying every pair would take quadratic time.
    """
    load_waveform = lru_cache(maxsize=3)(waveforms.__getitem__)
    rejection_count = 0
    for candidates in pairs:
        for candidate in candidates:
            overlap = _verify_candidate(load_waveform(candidate.a), load_waveform(candidate.b), candidate)
            if overlap is not None:
                yield overlap
                break
        else:
            rejection_count += 1
            if rejection_count == max_rejections:
                return


def _verify_candidate(a: np.ndarray, b: np.ndarray, candidate: Candidate) -> Overlap | None:
    """Return the overlap of the waveforms `a` and `b` near the candidate's lag, if there is one."""
    lag = refine_lag(a, b, coarse_lag=candidate.lag_samples, center_sample=candidate.median_sample)
    if lag is None:
        return None
    start, stop = clamp_to_common_range(
        a, b, lag=lag, start=candidate.first_sample - _MARGIN_SAMPLES, stop=candidate.last_sample + _MARGIN_SAMPLES
    )
    segment = find_shared_segment(a[start:stop], b[start - lag : stop - lag])
    if segment is None:
        return None
    return Overlap(
        a=candidate.a,
        b=candidate.b,
        seconds=segment.seconds,
        offset_seconds=lag / RATE_HZ,
        start_seconds=(start + segment.start_sample) / RATE_HZ,
        correlation=segment.correlation,
    )
