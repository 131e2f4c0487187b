"""Loading the records of one or more results directories into memory, for `analysis`."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

from benchmark.errors import InputError
from benchmark.storage.conflicts import check_audit_consistent, check_runs_consistent
from benchmark.storage.records import Attempt, AuditRecord, Experiment, Run
from benchmark.storage.store import ResultsStore


@dataclass(frozen=True)
class ResultsSnapshot:
    """The merged records of several results directories."""

    runs: list[Run]
    attempts: list[Attempt]
    """For each experiment, fold and seed, the latest attempt that failed or did not finish."""
    request_times: dict[str, str]
    """The time at which each experiment was last requested, by experiment key."""
    audits: dict[tuple[str, str], AuditRecord]
    """The audits of the runs' splits, by data key and split digest."""


def load_snapshot(stores: Sequence[ResultsStore]) -> ResultsSnapshot:
    """Load and merge the runs, attempts, request times and audits of `stores`.

    Raises:
        InputError: A store's directory does not exist, a record is corrupt or in a newer format, or two records
            contradict each other.
    """
    for store in stores:
        if not store.directory.is_dir():
            raise InputError(
                f"There is no results directory {store.directory}. Run bench run, or name one with --results."
            )
    stored_runs = [(store, run) for store in stores for run in store.load_runs()]
    check_runs_consistent(stored_runs)
    runs = [run for _, run in stored_runs]
    attempts = [attempt for store in stores for attempt in store.load_unfinished_attempts()]
    request_times = [item for store in stores for item in store.load_request_times().items()]
    # Both are sorted by time, so that the latest value of a repeated key wins.
    latest_attempts = {attempt.relative_path: attempt for attempt in sorted(attempts, key=lambda item: item.began)}
    return ResultsSnapshot(
        runs=runs,
        attempts=list(latest_attempts.values()),
        request_times=dict(sorted(request_times)),
        audits=load_audits(stores, [run.experiment for run in runs]),
    )


def load_audits(
    stores: Sequence[ResultsStore], experiments: Sequence[Experiment]
) -> dict[tuple[str, str], AuditRecord]:
    """Load the stored audits of every combination of a data set and a split that occur in `experiments`.

    Args:
        stores: The stores to search. If several have an audit, the latest is used.
        experiments: The experiments whose data sets and splits are looked up.

    Returns:
        The audits, by data key and split digest.

    Raises:
        InputError: An audit is corrupt, or does not match its data set.
    """
    datasets = {data.key: data for data in {experiment.data for experiment in experiments}}
    split_digests = sorted({experiment.split.digest for experiment in experiments})
    audits = {}
    for data_key, split_digest in product(sorted(datasets), split_digests):
        stored_audits = [(store, audit) for store in stores if (audit := store.load_audit(data_key, split_digest))]
        if stored_audits:
            store, audit = max(stored_audits, key=lambda item: item[1].audited or "")
            check_audit_consistent(store, audit, datasets[data_key])
            audits[data_key, split_digest] = audit
    return audits
