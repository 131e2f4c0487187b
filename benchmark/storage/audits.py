"""The audits that are stored with the results, one per data set and split."""

import numpy as np

from benchmark.audit.checks import SAME_SOURCE, SUSPECTED_SAME_SOURCE, build_checks
from benchmark.audit.leaks import SplitLeaks, find_leaks
from benchmark.data.dataset import Dataset
from benchmark.data.table import format_csv
from benchmark.files import compute_digest
from benchmark.matching.pair_set import NO_CLIP
from benchmark.matching.pairs import DERIVED, IDENTICAL, OVERLAPPING, find_matches, get_intervals, pair_clips_by_times
from benchmark.matching.searches import SEARCH_REVISIONS
from benchmark.splits import Split
from benchmark.storage import records
from benchmark.storage.builders import build_data_record
from benchmark.storage.records import AuditRecord
from benchmark.storage.store import ResultsStore

AUDIT_REVISION = 3
"""Increment this whenever a change outside the searches could alter a stored audit."""
MAX_EXAMPLE_CLIPS = 8
_CLIP_TABLE_COLUMNS = ("name", "label", "recording", "start", "end")
_EXPOSURE_LEVELS = {SAME_SOURCE: records.SAME_RECORDING, DERIVED: records.OVERLAPPING, OVERLAPPING: records.OVERLAPPING}


def store_audit(store: ResultsStore, dataset: Dataset, split: Split) -> None:
    """Audit a split and store the result, unless the store holds an audit of the same inputs.

    The table that maps clip indices to names is stored with it.

    Args:
        store: The results directory.
        dataset: The data set of the split.
        split: The split to audit.
    """
    data_record = build_data_record(dataset)
    inputs_digest = _compute_inputs_digest(dataset)
    stored_audit = store.load_audit(data_record.key, split.digest)
    if stored_audit is not None and stored_audit.inputs_digest == inputs_digest:
        return
    store_clip_table(store, dataset)
    leaks = find_leaks(build_checks(find_matches(dataset)), split)
    counts = leaks.test_counts
    is_leak_count_known = counts.leaked_count > 0 or dataset.has_column("recording")
    audit = AuditRecord(
        data=data_record.key,
        split=split.digest,
        revision=AUDIT_REVISION,
        tested=counts.clip_count,
        leaked=counts.leaked_count if is_leak_count_known else None,
        identical=counts.by_kind[IDENTICAL],
        overlapping=counts.by_kind[OVERLAPPING],
        derived=counts.by_kind[DERIVED],
        same_source=counts.by_kind[SAME_SOURCE],
        suspected_same_source=counts.by_kind[SUSPECTED_SAME_SOURCE],
        same_group=counts.by_group,
        exposure=_compute_exposure_levels(leaks, clip_count=len(dataset.clips)),
        example=_select_example_clips(dataset, split),
        inputs_digest=inputs_digest,
        audited=records.get_timestamp(),
    )
    store.save_audit(audit)


def store_clip_table(store: ResultsStore, dataset: Dataset) -> None:
    """Store the table that maps the clip indices in the runs on `dataset` to names."""
    columns = [column for column in _CLIP_TABLE_COLUMNS if dataset.has_column(column)]
    store.save_clips(build_data_record(dataset), format_csv(dataset.clips[columns].reset_index(names="row")))


def _compute_inputs_digest(dataset: Dataset) -> str:
    """Return the digest of what an audit depends on besides the data set's key and the split."""
    intervals = [column.tolist() for column in get_intervals(dataset)]
    groups = {name: dataset.get_group_values(name).tolist() for name in dataset.group_names}
    return compute_digest(AUDIT_REVISION, SEARCH_REVISIONS, intervals, groups, dataset.recording_origin)


def _compute_exposure_levels(leaks: SplitLeaks, clip_count: int) -> list[int]:
    """Return the level of each clip's most severe leak."""
    rows = leaks.test_clips
    levels = np.full(clip_count, records.UNSEEN)
    for kind, level in _EXPOSURE_LEVELS.items():
        levels[rows.loc[rows[kind] != NO_CLIP, "clip"]] = level
    return levels.tolist()


def _select_example_clips(dataset: Dataset, split: Split) -> list[tuple[float, float, str]]:
    """Return the start, end and fold of the first clips in the largest group that overlaps according to the metadata.

    The selection does not depend on `split`. Times are in seconds from the start of the first clip.
    """
    pairs = pair_clips_by_times(dataset)
    if not pairs.pair_count:
        return []
    groups = pairs.find_connected_components()
    clips = dataset.clips[groups == np.bincount(groups).argmax()].nsmallest(MAX_EXAMPLE_CLIPS, "start")
    times = (clips[["start", "end"]] - clips["start"].min()).round(1)
    return [(float(start), float(end), split.assignment[index]) for index, start, end in times.itertuples()]
