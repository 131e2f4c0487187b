"""The groups of clips that a split must not divide. Each function starts only the searches that it needs."""

from dataclasses import replace

import numpy as np
import pandas as pd

from benchmark.data.dataset import Dataset
from benchmark.errors import InputError
from benchmark.matching.pair_set import PairSet, merge_pair_sets, pair_equal_keys
from benchmark.matching.pairs import ClipMatches, find_matches, pair_overlapping_clips
from benchmark.matching.searches import search_overlaps, search_recordings


def find_groups(dataset: Dataset, *, include_group_columns: bool = True) -> np.ndarray:
    """Join the clips that share a recording or a `--group` value, or that match, directly or through others.

    Args:
        dataset: The data set. If it has audio and its recordings are unknown, they are inferred.
        include_group_columns: Whether the clips that share a `--group` value are joined.

    Returns:
        The group index of each clip, from 0 in the order of the groups' first clips.
    """
    matches = find_matches(dataset)
    recordings = dataset.recordings
    if matches.has_audio and not dataset.has_column("recording"):
        recordings = find_inferred_recordings(matches)
    pair_sets = [matches.all_pairs, pair_equal_keys(recordings)]
    if include_group_columns:
        pair_sets += [pair_group_members(dataset, name) for name in dataset.group_names]
    return merge_pair_sets(*pair_sets).find_connected_components()


def find_overlap_groups(dataset: Dataset) -> np.ndarray:
    """Return a group index for each clip of `dataset`, such that identical and overlapping clips share a group."""
    return pair_overlapping_clips(dataset, search_overlaps(dataset).overlaps).find_connected_components()


def attach_inferred_recordings(dataset: Dataset) -> Dataset:
    """Return a copy of `dataset` whose recordings are inferred from the audio.

    Raises:
        InputError: The audio of `dataset` has not been validated.
    """
    if not dataset.has_column("sha256"):
        raise InputError(f"The recordings of {dataset.name} cannot be inferred, because its audio was not read.")
    names = [format_inferred_recording(index) for index in find_inferred_recordings(find_matches(dataset))]
    return replace(dataset, clips=dataset.clips.assign(recording=names), recording_origin="inferred")


def find_inferred_recordings(matches: ClipMatches) -> np.ndarray:
    """Return the inferred recording index of each clip of `matches.dataset`, which must have audio."""
    return search_recordings(matches.dataset, matches.all_pairs.find_connected_components())


def format_inferred_recording(index: int) -> str:
    """Return the name of the inferred recording with `index`."""
    return f"inferred-{index + 1}"


def pair_group_members(dataset: Dataset, group_name: str) -> PairSet:
    """Pair the clips of `dataset` that have the same value in the `--group` column `group_name`."""
    return pair_equal_keys(pd.factorize(dataset.get_group_values(group_name))[0])
