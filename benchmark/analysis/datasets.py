"""Grouping rows by data set, and what the rows of one data set share: its current splits, audits and recordings."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from benchmark.analysis.rows import ResultRow
from benchmark.audit.verdict import MAX_SUSPECTED_PERCENT
from benchmark.splits import FILE, INFERRED
from benchmark.storage.records import Attempt, AuditRecord, Experiment

MAX_REFERENCE_LEAK_PERCENT = 2
"""A split counts as free of leaks up to this percentage of its test clips."""

type AuditsByKey = Mapping[tuple[str, str], AuditRecord]
"""Audits by data key and split digest."""


def group_rows_by_dataset(rows: Sequence[ResultRow]) -> list[list[ResultRow]]:
    """Group `rows` by data set. A row scored without audio joins the runs on its clips if they use one copy."""
    audio_keys: dict[str, set[str]] = defaultdict(set)
    for row in rows:
        if row.experiment.data.audio_digest:
            audio_keys[row.experiment.data.metadata_digest].add(row.experiment.data.key)
    groups: dict[str, list[ResultRow]] = defaultdict(list)
    for row in rows:
        data = row.experiment.data
        keys = audio_keys[data.metadata_digest]
        groups[min(keys) if not data.audio_digest and len(keys) == 1 else data.key].append(row)
    return list(groups.values())


def select_current_splits(rows: Sequence[ResultRow]) -> list[ResultRow]:
    """Drop those of `rows` whose split was replaced, as by a corrected fold column, and give each split its own name.

    Of the splits with one kind and name in one table, the one that was requested last is current. Split files are all
    kept, since two directories may each have a file of the same name.
    """
    return [row for group in group_rows_by_dataset(rows) for row in _rename_splits(_drop_superseded_splits(group))]


def mark_superseded_datasets(rows: Sequence[ResultRow]) -> list[ResultRow]:
    """Set `has_superseded_data` on those of `rows` whose data set was requested before another of the same name."""
    groups = group_rows_by_dataset(rows)
    latest_rows = [max(group, key=lambda row: row.request_time) for group in groups]
    marked_rows = []
    for group, latest_row in zip(groups, latest_rows, strict=True):
        is_superseded = any(_has_newer_data(other, latest_row) for other in latest_rows)
        marked_rows += [replace(row, has_superseded_data=is_superseded) for row in group]
    return marked_rows


def _has_newer_data(row: ResultRow, other: ResultRow) -> bool:
    """Return whether `row` was requested after `other`, on data of the same name with different metadata or audio."""
    data, other_data = row.experiment.data, other.experiment.data
    if data.name != other_data.name or row.request_time <= other.request_time:
        return False
    audio_digests = {data.audio_digest, other_data.audio_digest} - {None}
    return data.metadata_digest != other_data.metadata_digest or len(audio_digests) > 1


def has_superseded_split(attempt: Attempt, rows: Sequence[ResultRow]) -> bool:
    """Return whether one of `rows` is on a version of the split of `attempt` that was requested after it began."""
    experiment = attempt.experiment
    return any(
        row.request_time > attempt.began
        and row.experiment.split.digest != experiment.split.digest
        and _get_split_lineage_key(row.experiment) == _get_split_lineage_key(experiment)
        and row.experiment.data.key == experiment.data.key
        for row in rows
    )


def get_split_request_times(rows: Sequence[ResultRow]) -> dict[tuple[str, str], str]:
    """Return the time at which each split of `rows` was last requested, by split kind and digest."""
    ordered_rows = sorted(rows, key=lambda row: row.request_time)
    return {(row.experiment.split.kind, row.experiment.split.digest): row.request_time for row in ordered_rows}


def _drop_superseded_splits(rows: Sequence[ResultRow]) -> list[ResultRow]:
    times_by_digest: dict[tuple[str, ...], dict[str, str]] = defaultdict(dict)
    for row in sorted(rows, key=lambda row: row.request_time):
        times_by_digest[_get_split_lineage_key(row.experiment)][row.experiment.split.digest] = row.request_time
    current_rows = []
    for row in rows:
        times = times_by_digest[_get_split_lineage_key(row.experiment)]
        superseded_digests = {digest for digest, time in times.items() if time < max(times.values())}
        if row.experiment.split.digest not in superseded_digests:
            current_rows.append(replace(row, superseded_split_count=len(superseded_digests)))
    return current_rows


def _get_split_lineage_key(experiment: Experiment) -> tuple[str, ...]:
    split = experiment.split
    return (split.digest,) if split.kind == FILE else (experiment.data.name, split.kind, split.name)


def _rename_splits(rows: Sequence[ResultRow]) -> list[ResultRow]:
    """Append the digest to the names of different splits that have the same name."""
    name_counts = Counter(
        name for name, _ in {(row.experiment.split.name, row.experiment.split.digest) for row in rows}
    )
    renamed_rows = []
    for row in rows:
        split = row.experiment.split
        if name_counts[split.name] > 1:
            split = replace(split, name=f"{split.name} [{split.digest[:6]}]")
        renamed_rows.append(replace(row, experiment=replace(row.experiment, split=split)))
    return renamed_rows


def find_audits(rows: Sequence[ResultRow], audits: AuditsByKey) -> dict[str, AuditRecord]:
    """Return those of `audits` that belong to one data set's `rows`, by split digest. One that covers audio wins."""
    datasets = {row.experiment.data.key: row.experiment.data for row in rows}.values()
    return {
        digest: audits[data.key, digest]
        for data in sorted(datasets, key=lambda data: bool(data.audio_digest))
        for digest in {row.experiment.split.digest for row in rows}
        if (data.key, digest) in audits
    }


def has_contradicted_recordings(row: ResultRow, audits: Sequence[AuditRecord]) -> bool:
    """Return whether each clip of the data of `row` is declared a recording, although `audits` contradict that."""
    data = row.experiment.data
    if data.recordings != data.clips:
        return False
    for audit in audits:
        matched_count = max(count or 0 for count in (audit.identical, audit.overlapping, audit.derived))
        if 100 * matched_count > MAX_REFERENCE_LEAK_PERCENT * audit.tested or has_suspected_leaks(audit):
            return True
    return False


def has_suspected_leaks(audit: AuditRecord) -> bool:
    """Return whether `audit` inferred more shared recordings than false alarms explain."""
    return 100 * (audit.suspected_same_source or 0) > MAX_SUSPECTED_PERCENT * audit.tested


def find_recordings(
    row: ResultRow, dataset_rows: Sequence[ResultRow], *, has_reliable_recordings: bool
) -> np.ndarray | None:
    """Return the recording index of each clip for the intervals of `row`, or None if the recordings are unknown.

    Differences are paired by these indices, so all rows of a data set must use the same. The runs of an inferred split
    store its groups in place of recordings. If they cover every clip, they serve for all `dataset_rows`.

    Args:
        row: The row to find them for.
        dataset_rows: All rows of its data set.
        has_reliable_recordings: Whether the data set has recordings that no audit contradicts.
    """
    for other in sorted(dataset_rows, key=lambda other: other.request_time, reverse=True):
        if other.experiment.split.kind == INFERRED and other.clip_count == other.experiment.data.clips:
            return other.recordings
    if row.experiment.split.kind == INFERRED:
        return None if has_reliable_recordings else row.recordings
    return row.recordings if has_reliable_recordings else None
