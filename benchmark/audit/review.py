"""The selection of leaked pairs and of inferred recordings for manual review."""

import numpy as np
import pandas as pd

from benchmark.audit.checks import SAME_SOURCE, SUSPECTED_SAME_SOURCE, find_suspected_recordings
from benchmark.audit.conflicts import select_label_conflicts
from benchmark.audit.leaks import SplitLeaks, list_compared_folds
from benchmark.audit.result import get_clip_column
from benchmark.data.dataset import TRAIN, VALIDATION, Dataset
from benchmark.matching.groups import format_inferred_recording
from benchmark.matching.pair_set import NO_CLIP
from benchmark.matching.pairs import ClipMatches
from benchmark.splits import Split


def select_cross_fold_pairs(pairs: pd.DataFrame, split: Split) -> pd.DataFrame:
    """Return the rows of `pairs` of which one clip is tested in a fold of `split` that trains on the other."""
    a, b = pairs["a"].to_numpy(), pairs["b"].to_numpy()
    is_separated = np.zeros(len(pairs), bool)
    for fold in list_compared_folds(split):
        is_separated |= np.isin(a, fold.train) & np.isin(b, fold.test)
        is_separated |= np.isin(b, fold.train) & np.isin(a, fold.test)
    return pairs[is_separated]


def sort_pairs_for_review(pairs: pd.DataFrame, dataset: Dataset) -> pd.DataFrame:
    """Sort pairs so that the most informative come first.

    Args:
        pairs: Rows from `build_pair_table`.
        dataset: The data set of their clips.

    Returns:
        First the pairs with different labels or recordings, then the others. Within each of the two, every combination
        of recordings occurs once before any occurs again.
    """
    recordings = dataset.recordings
    recordings_a, recordings_b = recordings[pairs["a"]], recordings[pairs["b"]]
    is_consistent = (recordings_a == recordings_b) & ~pairs.index.isin(select_label_conflicts(pairs, dataset).index)
    rank_within_recordings = pairs.groupby([recordings_a, recordings_b]).cumcount()
    return pairs.iloc[np.lexsort((rank_within_recordings, is_consistent))]


def get_recording_names(matches: ClipMatches) -> np.ndarray:
    """Return each clip's recording: the inferred one where the audit suspects recordings, or "" if it is unknown."""
    suspected_recordings = find_suspected_recordings(matches)
    if suspected_recordings is not None:
        return np.array([format_inferred_recording(index) for index in suspected_recordings], object)
    return get_clip_column(matches.dataset, "recording")


def select_inferred_recordings(leaks: SplitLeaks, matches: ClipMatches) -> list[np.ndarray]:
    """Return the clip indices of each inferred recording that the split of `leaks` divides, the largest first."""
    kind = SAME_SOURCE if matches.dataset.recording_origin == "inferred" else SUSPECTED_SAME_SOURCE
    rows = leaks.all_clips
    names = get_recording_names(matches)
    divided_names = pd.unique(names[rows.loc[rows[kind] != NO_CLIP, "clip"]])
    clips_by_name = pd.Series(names).groupby(names).indices
    return sorted((clips_by_name[name] for name in divided_names), key=len, reverse=True)


def get_fold_labels(split: Split, clip_count: int) -> np.ndarray:
    """Return where `split` tests each clip, such as `fold 3` or `test`, or `train` if it never does."""
    labels = np.full(clip_count, TRAIN, object)
    labels[split.validation] = VALIDATION
    for fold in split.folds:
        labels[fold.test] = fold.name if split.has_subsets else f"fold {fold.name}"
    return labels
