"""Checks that stored records agree with each other. `store` checks each record by itself."""

from collections.abc import Sequence

import numpy as np

from benchmark.errors import InputError
from benchmark.splits import INFERRED
from benchmark.storage.records import AuditRecord, DataRecord, Run
from benchmark.storage.store import ResultsStore

type StoredRun = tuple[ResultsStore, Run]


def check_runs_consistent(stored_runs: Sequence[StoredRun]) -> None:
    """Check that runs on the same data agree on its size, its labels, its recordings and the test clips of each fold.

    Args:
        stored_runs: Each run, with the store that holds it.

    Raises:
        InputError: Two runs contradict each other. The message names both files.
    """
    runs_by_data: dict[str, list[StoredRun]] = {}
    for store, run in stored_runs:
        runs_by_data.setdefault(run.experiment.data.key, []).append((store, run))
    for data_runs in runs_by_data.values():
        _check_data_records(data_runs)
        _check_test_clips(data_runs)
        _check_clip_values(data_runs, "labels")
        # The runs of an inferred split store its groups in place of recordings.
        recording_runs = [(store, run) for store, run in data_runs if run.experiment.split.kind != INFERRED]
        if recording_runs and recording_runs[0][1].experiment.data.recordings:
            _check_clip_values(recording_runs, "recordings")


def check_audit_consistent(store: ResultsStore, audit: AuditRecord, data: DataRecord) -> None:
    """Raise `InputError` unless the counts of `audit`, from `store`, are possible for the clips of `data`."""
    if len(audit.exposure) != data.clips or not 0 <= (audit.leaked or 0) <= audit.tested <= data.clips:
        raise InputError(
            f"The audit {audit.data}-{audit.split}.json in {store.directory} does not match the {data.clips:,} clips "
            f"of {data.name}. Restore it, or delete it and run again."
        )


def _check_data_records(stored_runs: Sequence[StoredRun]) -> None:
    expected = stored_runs[0][1].experiment.data
    for store, run in stored_runs:
        data = run.experiment.data
        if (data.clips, data.classes, data.recordings) != (expected.clips, expected.classes, expected.recordings):
            raise _build_conflict_error(stored_runs[0], (store, run), "clip count, classes or recording count")


def _check_test_clips(stored_runs: Sequence[StoredRun]) -> None:
    first_runs: dict[tuple[str, str], StoredRun] = {}
    for store, run in stored_runs:
        first_store, first_run = first_runs.setdefault((run.experiment.split.digest, run.fold), (store, run))
        if run.rows != first_run.rows:
            raise _build_conflict_error((first_store, first_run), (store, run), f"test clips of fold {run.fold}")


def _check_clip_values(stored_runs: Sequence[StoredRun], field_name: str) -> None:
    """Check that every run that tests a clip has the same value for it in the per-clip list `field_name`."""
    clip_count = stored_runs[0][1].experiment.data.clips
    expected_values, run_indices = np.full(clip_count, -1), np.full(clip_count, -1)
    for index, (store, run) in enumerate(stored_runs):
        rows, values = np.array(run.rows), np.array(getattr(run, field_name))
        conflicts = rows[(run_indices[rows] >= 0) & (expected_values[rows] != values)]
        if len(conflicts):
            raise _build_conflict_error(stored_runs[run_indices[conflicts[0]]], (store, run), field_name)
        expected_values[rows], run_indices[rows] = values, index


def _build_conflict_error(first: StoredRun, second: StoredRun, subject: str) -> InputError:
    first_path, second_path = (store.get_run_path(run) for store, run in (first, second))
    return InputError(
        f"{first_path} and {second_path} are runs on the same data, but differ in their {subject}. "
        "Restore the damaged one, or delete it and run again."
    )
