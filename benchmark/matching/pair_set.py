"""A set of clip pairs that is stored as index ranges, so that thousands of clips that all match need linear memory."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

NO_CLIP = -1


@dataclass(frozen=True, eq=False)
class PairSet:
    """Unordered pairs of clips. Row `i` pairs the clip `clips[i]` with each clip in `order[starts[i] : stops[i]]`.

    Attributes:
        clip_count: The number of clips in the data set.
        order: Clip indices, arranged so that the matching clips of each row are adjacent.
        clips: The clip index of each row.
        starts: The start of each row's range.
        stops: The end of each row's range, which is greater than its start.
    """

    clip_count: int
    order: np.ndarray
    clips: np.ndarray
    starts: np.ndarray
    stops: np.ndarray

    @property
    def pair_count(self) -> int:
        """The number of pairs. One that is in several operands of `merge_pair_sets` counts once for each."""
        return int((self.stops - self.starts).sum())

    def find_matching_clips(self, is_candidate: np.ndarray) -> np.ndarray:
        """Return, for each clip, one clip that it is paired with and for which `is_candidate` holds, or `NO_CLIP`."""
        matching_clips = np.full(self.clip_count, NO_CLIP)

        # A position is paired with a candidate if, of the candidates' ranges that start up to it, one stops after it.
        # Each key encodes a range's stop and its clip, so that one running maximum yields both.
        is_candidate_row = is_candidate[self.clips]
        keys = np.zeros(len(self.order), int)
        np.maximum.at(
            keys, self.starts[is_candidate_row], (self.stops * self.clip_count + self.clips)[is_candidate_row]
        )
        max_stops, row_clips = np.divmod(np.maximum.accumulate(keys), self.clip_count)
        is_covered = max_stops > np.arange(len(self.order))
        matching_clips[self.order[is_covered]] = row_clips[is_covered]

        candidate_positions = np.append(np.flatnonzero(is_candidate[self.order]), len(self.order))
        first_positions = candidate_positions[np.searchsorted(candidate_positions, self.starts)]
        is_in_range = first_positions < self.stops
        matching_clips[self.clips[is_in_range]] = self.order[first_positions[is_in_range]]
        return matching_clips

    def find_connected_components(self) -> np.ndarray:
        """Return each clip's component index. Components are numbered in the order of their first clips."""
        # It suffices to link each row to the start of its range, and each position in a range to the next.
        range_changes = np.zeros(len(self.order), int)
        np.add.at(range_changes, self.starts, 1)
        np.add.at(range_changes, self.stops - 1, -1)
        linked_positions = np.flatnonzero(range_changes.cumsum())
        a = np.r_[self.clips, self.order[linked_positions]]
        b = np.r_[self.order[self.starts], self.order[linked_positions + 1]]
        graph = coo_array((np.ones(len(a)), (a, b)), shape=(self.clip_count, self.clip_count))
        return connected_components(graph, directed=False)[1].astype(int)

    def list_pairs(self, max_pairs_per_row: int | None = None) -> np.ndarray:
        """Return the distinct pairs, sorted, as `(pair, 2)` indices with the lower first.

        Args:
            max_pairs_per_row: How many pairs to list of each row. By default all are listed.
        """
        lengths = (self.stops - self.starts).clip(max=max_pairs_per_row)
        a = np.repeat(self.clips, lengths)
        b = self.order[np.arange(lengths.sum()) + np.repeat(self.starts - lengths.cumsum() + lengths, lengths)]
        keys = np.unique(np.minimum(a, b) * self.clip_count + np.maximum(a, b))
        return np.column_stack(np.divmod(keys, self.clip_count))

    def remove_pairs(self, index_pairs: Iterable[tuple[int, int]]) -> PairSet:
        """Return a copy without `index_pairs`, in either order. Those that are not in the set have no effect."""
        removed_clips = defaultdict(list)
        for a, b in index_pairs:
            removed_clips[a].append(b)
            removed_clips[b].append(a)
        rows = np.column_stack([self.clips, self.starts, self.stops])
        is_affected = np.isin(self.clips, list(removed_clips))
        divided_rows = []
        for clip, start, stop in rows[is_affected].tolist():
            positions = (start + np.flatnonzero(np.isin(self.order[start:stop], removed_clips[clip]))).tolist()
            for before, after in zip([start - 1, *positions], [*positions, stop], strict=True):
                if before + 1 < after:
                    divided_rows.append((clip, before + 1, after))
        clips, starts, stops = np.r_[rows[~is_affected], np.array(divided_rows, int).reshape(-1, 3)].T
        return replace(self, clips=clips, starts=starts, stops=stops)


def pair_equal_keys(keys: np.ndarray) -> PairSet:
    """Pair the clips that have the same integer in `keys`. A clip with a negative key is in no pair."""
    order = _sort_clips_by_key(keys)
    return _pair_with_successors(len(keys), order, stops=np.searchsorted(keys[order], keys[order], side="right"))


def pair_linked_keys(keys: np.ndarray, key_pairs: np.ndarray) -> PairSet:
    """Pair each clip of one key with each clip of the other, for all `(pair, 2)` `key_pairs` of values in `keys`."""
    order = _sort_clips_by_key(keys)
    starts = np.searchsorted(keys[order], key_pairs, side="left")
    stops = np.searchsorted(keys[order], key_pairs, side="right")
    lengths = stops[:, 0] - starts[:, 0]
    positions = np.arange(lengths.sum()) + np.repeat(stops[:, 0] - lengths.cumsum(), lengths)
    return PairSet(
        clip_count=len(keys),
        order=order,
        clips=order[positions],
        starts=np.repeat(starts[:, 1], lengths),
        stops=np.repeat(stops[:, 1], lengths),
    )


def pair_intersecting_intervals(keys: np.ndarray, *, starts: np.ndarray, ends: np.ndarray) -> PairSet:
    """Pair the clips that have the same key and whose open intervals intersect. A NaN or empty interval has no pair."""
    indices = np.flatnonzero((keys >= 0) & (starts < ends))
    order = indices[np.lexsort((starts[indices], keys[indices]))]
    # NumPy orders complex numbers by the real part first, so one search covers the key and the time.
    stops = np.searchsorted(keys[order] + 1j * starts[order], keys[order] + 1j * ends[order])
    return _pair_with_successors(len(keys), order, stops=stops)


def merge_pair_sets(*pair_sets: PairSet) -> PairSet:
    """Return the union of one or more `pair_sets` of the same data set."""
    offsets = np.cumsum([0, *(len(pairs.order) for pairs in pair_sets[:-1])])
    return PairSet(
        clip_count=pair_sets[0].clip_count,
        order=np.concatenate([pairs.order for pairs in pair_sets]),
        clips=np.concatenate([pairs.clips for pairs in pair_sets]),
        starts=np.concatenate([pairs.starts + offset for pairs, offset in zip(pair_sets, offsets, strict=True)]),
        stops=np.concatenate([pairs.stops + offset for pairs, offset in zip(pair_sets, offsets, strict=True)]),
    )


def _sort_clips_by_key(keys: np.ndarray) -> np.ndarray:
    order = np.argsort(keys, kind="stable")
    return order[keys[order] >= 0]


def _pair_with_successors(clip_count: int, order: np.ndarray, stops: np.ndarray) -> PairSet:
    """Pair the clip at each position of `order` with those that follow it, up to that position's entry in `stops`."""
    starts = np.arange(len(order)) + 1
    has_pairs = starts < stops
    return PairSet(clip_count, order, clips=order[has_pairs], starts=starts[has_pairs], stops=stops[has_pairs])
