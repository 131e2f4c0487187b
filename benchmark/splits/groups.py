"""The groups of clips that each kind of split keeps in one fold."""

import numpy as np

from benchmark.data.dataset import Dataset
from benchmark.data.options import SOURCE_AUTO, DatasetOptions
from benchmark.errors import InputError
from benchmark.matching.groups import attach_inferred_recordings, find_groups, find_overlap_groups, pair_group_members
from benchmark.matching.pair_set import merge_pair_sets, pair_equal_keys
from benchmark.splits.split import INFERRED, NO_OVERLAP, RANDOM

RECORDINGS_HINT = "Name the recordings in a column 'source', or with --source folder|clip|auto|REGEX."


def apply_source_auto(dataset: Dataset, options: DatasetOptions) -> Dataset:
    """Return `dataset` with recordings inferred from its validated audio, if `options.source` is `auto`."""
    if options.source != SOURCE_AUTO:
        return dataset
    return attach_inferred_recordings(dataset)


def find_split_groups(dataset: Dataset, kind: str) -> np.ndarray | None:
    """Return the group index of each clip for a split of a drawn `kind`, or `None` if it has no groups.

    Raises:
        InputError: `dataset` lacks the recordings or the audio that `kind` needs.
    """
    if kind == RANDOM:
        return None
    if kind == NO_OVERLAP:
        return find_overlap_groups(dataset)
    if kind == INFERRED:
        inferred_dataset = dataset if dataset.recording_origin == "inferred" else attach_inferred_recordings(dataset)
        pair_sets = [pair_equal_keys(find_groups(inferred_dataset))]
    elif dataset.has_column("recording") or dataset.group_names:
        pair_sets = [pair_group_members(dataset, name) for name in dataset.group_names]
    else:
        raise InputError(f"A grouped split needs the recordings of {dataset.name}. {RECORDINGS_HINT}")
    return merge_pair_sets(pair_equal_keys(dataset.recordings), *pair_sets).find_connected_components()
