"""Converts a `Dataset` to the DataFrame that `api.load_dataset` returns."""

import os

import pandas as pd

from benchmark.data.dataset import Dataset, format_group_column
from benchmark.data.discovery import SEGMENT_FRAGMENT


def export_clips(dataset: Dataset, input_frame: pd.DataFrame | None) -> pd.DataFrame:
    """Return the clips in the caller's row order, as a table that reads back as the same data set.

    Args:
        dataset: The data set, from which no clip was skipped.
        input_frame: The DataFrame that it was read from, if any. Its index and its paths are kept.
    """
    clips = dataset.clips.iloc[dataset.input_indices].reset_index(drop=True)
    table = clips.reindex(columns=["path", "label", "recording", "fold", "start", "end"])
    spellings = [SEGMENT_FRAGMENT.sub("", spelling) for spelling in dataset.input_spellings]
    table["path"] = [
        spelling if _is_usable(spelling, str(path), is_from_frame=input_frame is not None) else str(path)
        for spelling, path in zip(spellings, clips["path"], strict=True)
    ]
    if dataset.is_multi_label:
        table["label"] = clips["labels"]
    if "fold" in clips and clips["fold"].str.isdecimal().all():
        table["fold"] = clips["fold"].astype(int)
    if "segment_start" in clips:
        table[["segment_start", "segment_end"]] = clips[["segment_start", "segment_end"]]
    elif "timeline" in clips:
        # Times from file names count from one occurrence of a sound, so they are no positions in the recording.
        table.loc[clips["timeline"] != clips["recording"], ["start", "end"]] = float("nan")
    for group in dataset.group_names:
        if group not in table:
            table[group] = clips[format_group_column(group)]
    if input_frame is not None and len(input_frame) == len(table):
        table.index = input_frame.index
    return table


def _is_usable(spelling: str, path: str, *, is_from_frame: bool) -> bool:
    """Return whether the caller can use `spelling` as a path. Extracted audio has no suffix, and needs its own."""
    if is_from_frame and os.path.splitext(path)[1]:  # noqa: PTH122 - pathlib is slow on a large table
        return True
    return os.path.abspath(spelling) == path  # noqa: PTH100
