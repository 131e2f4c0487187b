"""The steps of the inference of recordings, against SciPy, scikit-learn and distributions with known parameters."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.special import expit
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import NearestNeighbors

from benchmark.matching.recordings.calibration import estimate_prior_log_odds, estimate_score_offset
from benchmark.matching.recordings.candidates import NEIGHBOUR_COUNT, find_candidate_pairs
from benchmark.matching.recordings.clustering import join_groups
from benchmark.matching.recordings.descriptor import DESCRIPTOR_SIZE
from benchmark.matching.recordings.linkage import merge_groups
from benchmark.matching.recordings.model import (
    ACOUSTIC_FEATURE_NAMES,
    CHANNEL_FEATURE_NAMES,
    AcousticModel,
    load_coefficients,
)

TREE_ROW_COUNT = 3100  # above the limit of the exact search


def list_nearest_pairs(points, neighbour_count):
    neighbours = NearestNeighbors(n_neighbors=neighbour_count).fit(points).kneighbors(return_distance=False)
    return {(min(row, other), max(row, other)) for row, others in enumerate(neighbours) for other in others}


@settings(max_examples=30, derandomize=True, deadline=None)
@given(seed=st.integers(0, 1000), clip_count=st.integers(2, 25), min_probability=st.floats(0.1, 0.7))
def test_merges_equal_scipy_average_linkage(seed, clip_count, min_probability):
    rng = np.random.default_rng(seed)
    pairs = np.column_stack(np.triu_indices(clip_count, 1))
    probabilities = rng.random(len(pairs)) * rng.integers(2, size=len(pairs))
    is_scored = probabilities > 0
    merges = merge_groups(
        np.ones(clip_count, int),
        pairs[is_scored],
        probabilities[is_scored],
        min_probability=min_probability,
        pseudocount=0,
    )
    actual = join_groups(np.arange(clip_count), np.array(merges, int).reshape(-1, 2))
    expected = fcluster(linkage(1 - probabilities, "average"), 1 - min_probability, "distance")
    assert adjusted_rand_score(expected, actual) == 1


@pytest.mark.parametrize(("probability", "expected_merge_count"), [(0.59, 0), (0.61, 1)])
def test_a_pseudocount_of_two_triples_the_threshold_for_single_clips(probability, expected_merge_count):
    merges = merge_groups(
        np.ones(2, int), np.array([[0, 1]]), np.array([probability]), min_probability=0.2, pseudocount=2
    )
    assert len(merges) == expected_merge_count


def test_candidates_of_a_small_set_are_the_exact_nearest_neighbours():
    points = np.random.default_rng(0).standard_normal((200, 8))
    pairs = find_candidate_pairs(points, np.arange(200))
    assert set(map(tuple, pairs)) == list_nearest_pairs(points, NEIGHBOUR_COUNT)


def test_candidates_from_trees_include_nearly_every_nearest_neighbour():
    points = np.random.default_rng(0).standard_normal((TREE_ROW_COUNT, 8))
    expected = list_nearest_pairs(points, 1)
    assert len(expected & set(map(tuple, find_candidate_pairs(points, np.arange(TREE_ROW_COUNT))))) > 0.95 * len(
        expected
    )


def test_candidates_are_bounded_when_all_rows_are_equal():
    assert (
        len(find_candidate_pairs(np.ones((TREE_ROW_COUNT, 8)), np.arange(TREE_ROW_COUNT)))
        <= TREE_ROW_COUNT * NEIGHBOUR_COUNT
    )


def test_rows_of_one_group_are_not_candidates():
    assert find_candidate_pairs(np.eye(3), np.array([7, 7, 8])).tolist() == [[0, 2], [1, 2]]


@pytest.mark.parametrize("positive_count", [100, 2000])
def test_the_estimated_prior_is_the_mixture_weight(positive_count):
    # For normal distributions with means of -8 and 8 and a variance of 16, the log-likelihood ratio is the value.
    log_ratios = np.random.default_rng(0).normal(np.where(np.arange(20_000) < positive_count, 8, -8), 4)
    assert expit(estimate_prior_log_odds(log_ratios, 20_000)) == pytest.approx(positive_count / 20_000, rel=0.15)


def estimate_offset(*, random_pair_score, formats):
    """Return the offset under a model that gives every pair `random_pair_score`, against a reference of -3."""
    model = AcousticModel(
        intercept=random_pair_score, weights={}, search_scales={}, reference_log_seconds=[0], reference_medians=[-3]
    )
    descriptors = np.ones((len(formats), DESCRIPTOR_SIZE), np.float32)
    return estimate_score_offset(
        descriptors, formats, np.arange(len(formats)), model=model, channel_weights={"format_mismatch": -50}
    )


@pytest.mark.parametrize(("random_pair_score", "expected"), [(-6, 0), (-1, -2), (12, -4)])
def test_a_bounded_excess_of_similarity_is_subtracted(random_pair_score, expected):
    assert estimate_offset(random_pair_score=random_pair_score, formats=np.zeros(10)) == pytest.approx(
        expected, abs=1e-6
    )


def test_sharing_one_of_four_equally_common_formats_quadruples_the_odds():
    assert np.exp(estimate_offset(random_pair_score=-3, formats=np.arange(400) % 4)) == pytest.approx(4, rel=0.1)


def test_the_shipped_coefficients_cover_every_feature():
    coefficients = load_coefficients()
    assert tuple(coefficients.within_class.weights) == ACOUSTIC_FEATURE_NAMES
    assert tuple(coefficients.any_class.weights) == ACOUSTIC_FEATURE_NAMES
    assert tuple(coefficients.channel_weights) == CHANNEL_FEATURE_NAMES
