"""The entry point: from descriptors in any order to one recording number per clip."""

import hashlib
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from benchmark.matching.recordings.clustering import DistinctClips, cluster_clips, join_groups
from benchmark.matching.recordings.model import Coefficients, load_coefficients

# Two single clips merge from a probability of 0.72 within a class, and of 0.54 otherwise. The first is stricter,
# because a false merge within a class always takes a correctly labelled neighbour out of the training clips.
_WITHIN_CLASS_PSEUDOCOUNT, _ANY_CLASS_PSEUDOCOUNT = 3.0, 2.0


def infer_recordings(
    descriptors: Sequence[np.ndarray] | np.ndarray,
    *,
    labels: Sequence[Hashable] | np.ndarray | None = None,
    formats: Sequence[Hashable] | None = None,
    linked_pairs: ArrayLike = (),
    on_progress: Callable[[float], None] = lambda fraction: None,
    coefficients: Coefficients | None = None,
) -> np.ndarray:
    """Infer which clips come from one recording.

    Args:
        descriptors: One `RecordingDescriptor` array per clip. Each is read once.
        labels: One class per clip. If given, clips are grouped within their class first, and then across classes.
        formats: One value per clip that is equal for equal file formats, such as `(rate_hz, channel_count, encoding)`.
        linked_pairs: `(pair, 2)` indices of clips that are known to share audio. They always share a recording.
        on_progress: Called with the fraction of the work that is done.
        coefficients: A fit to use instead of the shipped one.

    Returns:
        One integer per clip, from 0 without gaps. The numbers follow the clips' content, not their order. Clips with
        equal descriptors share a recording, but each silent clip is a recording of its own.

    Raises:
        ValueError: If `labels` or `formats` do not have one value per clip.
    """
    clip_count = len(descriptors)
    label_codes = _encode_values("labels", labels, clip_count)
    format_codes = _encode_values("formats", formats, clip_count)
    if clip_count == 0:
        on_progress(1.0)
        return np.zeros(0, int)
    matrix = np.stack(list(descriptors))
    is_silent = ~matrix.any(axis=1)

    # Sorting by content makes every later step independent of the row order. Silent clips go last.
    digests = np.array([hashlib.sha256(descriptor).hexdigest() for descriptor in matrix])
    order = np.lexsort((format_codes, label_codes, digests, is_silent))
    is_copy = np.r_[False, digests[order][1:] == digests[order][:-1]] & ~is_silent[order]
    distinct_rows = order[~is_copy]
    distinct_index = np.empty(clip_count, int)
    distinct_index[order] = np.cumsum(~is_copy) - 1

    links = distinct_index[np.asarray(linked_pairs, int).reshape(-1, 2)]
    groups = join_groups(np.arange(len(distinct_rows)), links)
    rows = distinct_rows[~is_silent[distinct_rows]]
    if len(rows) > 1:
        coefficients = coefficients or load_coefficients()
        clips = DistinctClips(descriptors=matrix[rows], formats=format_codes[rows], blocks=np.zeros(len(rows), int))
        on_progress(0.1)
        if labels is not None:
            groups = cluster_clips(
                replace(clips, blocks=label_codes[rows]),
                groups,
                model=coefficients.within_class,
                channel_weights=coefficients.channel_weights,
                pseudocount=_WITHIN_CLASS_PSEUDOCOUNT,
            )
            on_progress(0.5)
        groups = cluster_clips(
            clips,
            groups,
            model=coefficients.any_class,
            channel_weights=coefficients.channel_weights,
            pseudocount=_ANY_CLASS_PSEUDOCOUNT,
        )
    on_progress(1.0)
    return groups[distinct_index]


def _encode_values(name: str, values: Sequence[Hashable] | np.ndarray | None, clip_count: int) -> np.ndarray:
    """Number the distinct values in an order that does not depend on the row order."""
    if values is None:
        return np.zeros(clip_count, int)
    if len(values) != clip_count:
        raise ValueError(f"{name} has {len(values)} values; expected {clip_count}, one per descriptor")
    return np.unique([str(value) for value in values], return_inverse=True)[1]
