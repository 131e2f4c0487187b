"""Describes matching pairs as the rows of a table: their kind, their evidence and the segment that they share."""

from dataclasses import replace

import numpy as np
import pandas as pd

from benchmark.matching.derived import DerivedPair
from benchmark.matching.overlaps import Overlap
from benchmark.matching.pairs import (
    DERIVED,
    IDENTICAL,
    OVERLAPPING,
    ClipMatches,
    compute_identity_keys,
    measure_time_overlaps,
)
from benchmark.matching.searches import NO_AUDIO_KEY

METADATA_EVIDENCE, SOUND_EVIDENCE, BOTH_EVIDENCE = "metadata", "sound", "both"
_SEGMENT_DTYPES = dict.fromkeys(["start", "seconds", "start_b", "seconds_b"], float)
_RESULT_DTYPES = {"key_a": int, "key_b": int, "kind": object, **_SEGMENT_DTYPES, "transformation": object}


def build_pair_table(matches: ClipMatches, index_pairs: np.ndarray) -> pd.DataFrame:
    """Describe pairs of clips. Times that were measured on the audio override those of the metadata.

    Args:
        matches: The matches of the data set.
        index_pairs: `(pair, 2)` clip indices, each in `matches.all_pairs`, in either order.

    Returns:
        One row per pair, with these columns. Times are in seconds.

            a, b                the clip indices
            kind                `identical`, `overlapping` or `derived`
            evidence            `metadata`, `sound` or `both`
            start, seconds      the start and the duration of the shared segment in `a`
            start_b, seconds_b  the same in `b`
            offset              the start of `b` relative to the start of `a`, if the segments are aligned
            metadata_offset     the offset according to the metadata, or NaN
            transformation      what turns `a` into `b` in a derived pair, and else an empty string
    """
    a, b = index_pairs.T
    metadata_seconds, metadata_offsets = measure_time_overlaps(matches.dataset, a, b)
    has_time_overlap = ~np.isnan(metadata_seconds)
    pairs = pd.DataFrame({"a": a, "b": b, "key_a": matches.audio_keys[a], "key_b": matches.audio_keys[b]})
    pairs = pairs.merge(_tabulate_search_results(matches), how="left", on=["key_a", "key_b"])
    is_metadata_only = pairs["kind"].isna().to_numpy() | ((pairs["kind"] == DERIVED).to_numpy() & has_time_overlap)
    metadata_segments = np.column_stack(
        [metadata_offsets.clip(min=0), metadata_seconds, (-metadata_offsets).clip(min=0), metadata_seconds]
    )
    pairs.loc[is_metadata_only, list(_SEGMENT_DTYPES)] = metadata_segments[is_metadata_only]
    pairs.loc[is_metadata_only, ["kind", "transformation"]] = [OVERLAPPING, ""]
    identity_keys = compute_identity_keys(matches.dataset)
    pairs.loc[(identity_keys[a] == identity_keys[b]) & (identity_keys[a] != NO_AUDIO_KEY), "kind"] = IDENTICAL
    evidence_names = np.array([SOUND_EVIDENCE, BOTH_EVIDENCE, METADATA_EVIDENCE], object)
    return pairs.drop(columns=["key_a", "key_b"]).assign(
        evidence=evidence_names[np.where(is_metadata_only, 2, has_time_overlap)],
        offset=pairs["start"] - pairs["start_b"],
        metadata_offset=metadata_offsets,
    )


def _tabulate_search_results(matches: ClipMatches) -> pd.DataFrame:
    """Return a row for each ordered pair of audio keys that match, including each key with itself."""
    rows = []
    if matches.has_audio:
        clips = matches.dataset.clips
        seconds_by_key = dict(zip(matches.audio_keys, clips["samples"] / clips["rate_hz"], strict=True))
        seconds_by_key.pop(NO_AUDIO_KEY, None)
        rows += [(key, key, IDENTICAL, 0, seconds, 0, seconds, "") for key, seconds in seconds_by_key.items()]
    for overlap in matches.overlaps:
        rows += _list_overlap_rows(overlap)
    for pair in matches.derived_copies:
        rows += _list_derived_rows(pair)
    return pd.DataFrame(rows, columns=list(_RESULT_DTYPES)).astype(_RESULT_DTYPES)


def _list_overlap_rows(overlap: Overlap) -> list[tuple]:
    segment_a = (overlap.start_seconds, overlap.seconds)
    segment_b = (overlap.start_seconds - overlap.offset_seconds, overlap.seconds)
    return [
        (overlap.a, overlap.b, OVERLAPPING, *segment_a, *segment_b, ""),
        (overlap.b, overlap.a, OVERLAPPING, *segment_b, *segment_a, ""),
    ]


def _list_derived_rows(pair: DerivedPair) -> list[tuple]:
    segment_a = (pair.a_start_seconds, pair.a_end_seconds - pair.a_start_seconds)
    segment_b = (pair.b_start_seconds, pair.b_end_seconds - pair.b_start_seconds)
    inverse = replace(pair, tempo_factor=1 / pair.tempo_factor, semitones=-pair.semitones)
    return [
        (pair.a, pair.b, DERIVED, *segment_a, *segment_b, pair.transformation),
        (pair.b, pair.a, DERIVED, *segment_b, *segment_a, inverse.transformation),
    ]
