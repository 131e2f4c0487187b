"""The verdict on a split. `clean` requires that every check ran."""

from collections.abc import Iterable
from dataclasses import dataclass

from benchmark.audit.checks import SUSPECTED_SAME_SOURCE
from benchmark.audit.leaks import MAX_UNSEARCHED_PERCENT, SplitLeaks
from benchmark.audit.request import AuditRequest
from benchmark.data.dataset import TEST
from benchmark.matching.pairs import ClipMatches

LEAK, INCONCLUSIVE, CLEAN = VERDICTS = ("leak", "inconclusive", "clean")
"""From the most to the least severe."""
MAX_SUSPECTED_PERCENT = 20

# The reasons for which finding no leak is inconclusive.
AUDIO_MISSING = "audio_missing"
RECORDINGS_UNKNOWN = "recordings_unknown"
CLIPS_SKIPPED = "clips_skipped"
CLIPS_UNSEARCHED = "clips_unsearched"
RECORDINGS_SUSPECTED = "recordings_suspected"


@dataclass(frozen=True)
class SplitVerdict:
    """The verdict on one split.

    Attributes:
        name: One of `VERDICTS`.
        limitations: The reasons for which leaks may have been missed. They can accompany `LEAK` too.
    """

    name: str
    limitations: tuple[str, ...]


def classify_split(leaks: SplitLeaks, matches: ClipMatches, request: AuditRequest) -> SplitVerdict:
    """Return the verdict on the `leaks` of a split, given the `matches` and the `request` that they come from."""
    limitations = tuple(_find_limitations(leaks, matches, request))
    if leaks.max_percent > request.allowed_percent:
        return SplitVerdict(LEAK, limitations)
    return SplitVerdict(INCONCLUSIVE if limitations else CLEAN, limitations)


def count_unsearched_test_clips(leaks: SplitLeaks, matches: ClipMatches) -> int:
    """Return how many test clips of `leaks` have no audio, or too little for the searches."""
    return int(matches.is_unsearched[leaks.test_clips["clip"]].sum())


def _find_limitations(leaks: SplitLeaks, matches: ClipMatches, request: AuditRequest) -> Iterable[str]:
    dataset, counts = matches.dataset, leaks.test_counts
    if not matches.has_audio and not request.metadata_only:
        yield AUDIO_MISSING
    if not dataset.has_column("recording"):
        yield RECORDINGS_UNKNOWN
    if _has_many_skipped_clips(leaks, matches):
        yield CLIPS_SKIPPED
    unsearched_count = count_unsearched_test_clips(leaks, matches)
    if matches.has_audio and 100 * unsearched_count > MAX_UNSEARCHED_PERCENT * counts.clip_count:
        yield CLIPS_UNSEARCHED
    suspected_count = counts.by_kind[SUSPECTED_SAME_SOURCE] or 0
    if dataset.recording_origin == "declared" and 100 * suspected_count > MAX_SUSPECTED_PERCENT * counts.clip_count:
        yield RECORDINGS_SUSPECTED


def _has_many_skipped_clips(leaks: SplitLeaks, matches: ClipMatches) -> bool:
    """Return whether `--skip-bad` excluded over `MAX_UNSEARCHED_PERCENT` of all clips, or of the test subset."""
    dataset = matches.dataset
    skipped_and_kept_counts = [
        (len(dataset.skipped_clip_names), len(dataset.clips)),
        (dataset.skipped_clip_folds.count(TEST), leaks.test_counts.clip_count),
    ]
    return any(100 * skipped > MAX_UNSEARCHED_PERCENT * (skipped + kept) for skipped, kept in skipped_and_kept_counts)
