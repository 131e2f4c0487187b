"""`PairSet` against sets of pairs that are enumerated by brute force."""

from itertools import combinations

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from benchmark.matching.pair_set import (
    NO_CLIP,
    merge_pair_sets,
    pair_equal_keys,
    pair_intersecting_intervals,
    pair_linked_keys,
)

CLIP_COUNT = 9
ALL_PAIRS = list(combinations(range(CLIP_COUNT), 2))


def draw_clip_values(draw, elements):
    return np.array(draw(st.lists(elements, min_size=CLIP_COUNT, max_size=CLIP_COUNT)))


@st.composite
def draw_pair_sets(draw):
    """Draw a `PairSet` that uses every constructor, and the pairs that it should hold."""
    equal_keys, linked_keys, timelines = (draw_clip_values(draw, st.integers(-1, count)) for count in (9, 5, 1))
    starts = draw_clip_values(draw, st.sampled_from([0, 1, 2, 3, 4, 5, np.nan]))
    ends = starts + draw_clip_values(draw, st.integers(0, 3))
    key_pairs = [pair for pair in combinations(sorted(set(linked_keys) - {-1}), 2) if draw(st.booleans())]
    removed_pairs = draw(st.sets(st.sampled_from(ALL_PAIRS)))
    pair_set = merge_pair_sets(
        pair_equal_keys(equal_keys),
        pair_linked_keys(linked_keys, np.array(key_pairs, int).reshape(-1, 2)),
        pair_intersecting_intervals(timelines, starts=starts, ends=ends),
    ).remove_pairs(removed_pairs)
    expected = {
        (a, b)
        for a, b in ALL_PAIRS
        if equal_keys[a] == equal_keys[b] != -1
        or tuple(sorted(linked_keys[[a, b]])) in key_pairs
        or (timelines[a] == timelines[b] != -1 and starts[[a, b]].max() < ends[[a, b]].min())
    }
    return pair_set, expected - removed_pairs


@given(draw_pair_sets())
def test_listed_pairs_are_the_expected_pairs(case):
    pair_set, expected = case
    assert list(map(tuple, pair_set.list_pairs().tolist())) == sorted(expected)


@given(draw_pair_sets(), st.sets(st.integers(0, CLIP_COUNT - 1)))
def test_a_matching_candidate_is_found_wherever_one_exists(case, candidates):
    pair_set, expected = case
    matching_clips = pair_set.find_matching_clips(np.isin(np.arange(CLIP_COUNT), list(candidates)))
    for clip, matching_clip in enumerate(matching_clips):
        valid_clips = {other for other in candidates if (min(clip, other), max(clip, other)) in expected}
        assert matching_clip in (valid_clips or {NO_CLIP})


@given(draw_pair_sets())
def test_components_are_the_transitive_closure_numbered_by_first_clip(case):
    pair_set, expected = case
    first_clips = np.arange(CLIP_COUNT)
    for a, b in expected:
        first_clips[first_clips == max(first_clips[[a, b]])] = min(first_clips[[a, b]])
    assert pair_set.find_connected_components().tolist() == np.unique(first_clips, return_inverse=True)[1].tolist()


def test_mutually_overlapping_intervals_need_one_row_each():
    clip_count = 100_000
    starts = np.zeros(clip_count)
    pair_set = pair_intersecting_intervals(np.zeros(clip_count, int), starts=starts, ends=1.0 + np.arange(clip_count))
    assert pair_set.pair_count == clip_count * (clip_count - 1) // 2
    assert len(pair_set.clips) < clip_count
