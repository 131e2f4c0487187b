"""The checks of an audit: for each kind of leak, the pairs of clips that a split must not separate."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from benchmark.matching.groups import find_inferred_recordings, pair_group_members
from benchmark.matching.pair_set import PairSet, pair_equal_keys
from benchmark.matching.pairs import DERIVED, IDENTICAL, OVERLAPPING, ClipMatches, get_intervals

SAME_SOURCE = "same_source"
SUSPECTED_SAME_SOURCE = "suspected_same_source"
SAME_GROUP = "same_group"
KINDS = (IDENTICAL, OVERLAPPING, DERIVED, SAME_SOURCE, SUSPECTED_SAME_SOURCE)
"""The kinds that every audit reports, from the most to the least direct. `SAME_GROUP` follows for each `--group`."""


@dataclass(frozen=True, eq=False)
class LeakCheck:
    """The check for one kind of leak.

    Attributes:
        kind: One of `KINDS`, or `SAME_GROUP`.
        pairs: The matching pairs, without those that the user has waived.
        is_unchecked: Whether a match could have been missed, for each clip.
        group_name: The `--group` column of a `SAME_GROUP` check.
    """

    kind: str
    pairs: PairSet
    is_unchecked: np.ndarray
    group_name: str | None = None

    @property
    def name(self) -> str:
        """The kind, followed by the group's name if there is one: `same_group:site`."""
        return self.kind if self.group_name is None else f"{self.kind}:{self.group_name}"


def build_checks(matches: ClipMatches, waived_pairs: Collection[tuple[int, int]] = ()) -> list[LeakCheck]:
    """Build a check for each of `KINDS` and each `--group`.

    Args:
        matches: The clips that share audio.
        waived_pairs: The index pairs that count in no check.
    """
    dataset = matches.dataset
    clip_count = len(dataset.clips)

    def build_check(kind: str, pairs: PairSet, is_unchecked: np.ndarray | bool, group: str | None = None) -> LeakCheck:
        return LeakCheck(kind, pairs.remove_pairs(waived_pairs), np.broadcast_to(is_unchecked, clip_count), group)

    _, starts, _ = get_intervals(dataset)
    suspected_recordings = find_suspected_recordings(matches)
    suspected_pairs = pair_equal_keys(np.arange(clip_count) if suspected_recordings is None else suspected_recordings)
    return [
        build_check(IDENTICAL, matches.identical, is_unchecked=not matches.has_audio),
        build_check(OVERLAPPING, matches.overlapping, is_unchecked=matches.lacks_overlap_search & np.isnan(starts)),
        build_check(DERIVED, matches.derived, is_unchecked=matches.lacks_derived_search),
        build_check(SAME_SOURCE, pair_equal_keys(dataset.recordings), is_unchecked=not dataset.has_column("recording")),
        build_check(SUSPECTED_SAME_SOURCE, suspected_pairs, is_unchecked=suspected_recordings is None),
        *(
            build_check(SAME_GROUP, pair_group_members(dataset, name), is_unchecked=False, group=name)
            for name in dataset.group_names
        ),
    ]


def find_suspected_recordings(matches: ClipMatches) -> np.ndarray | None:
    """Return each clip's inferred recording, if there is audio and the recordings are unknown or only declared."""
    if matches.has_audio and matches.dataset.recording_origin in ("unknown", "declared"):
        return find_inferred_recordings(matches)
    return None
