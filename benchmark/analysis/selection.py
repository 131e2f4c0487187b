"""Selecting the results that a report or a check covers."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from benchmark.analysis.comparison import Comparison, build_comparisons, drop_repeated_comparisons
from benchmark.analysis.datasets import has_superseded_split, mark_superseded_datasets, select_current_splits
from benchmark.analysis.rows import SCORED_SUFFIX, build_rows, find_unresolved_attempts
from benchmark.errors import build_unknown_name_error
from benchmark.files import compute_digest
from benchmark.method import OWN, PROFILES
from benchmark.storage.records import Attempt, AuditRecord, Experiment, SplitRecord
from benchmark.storage.snapshot import ResultsSnapshot


@dataclass(frozen=True, eq=False)
class Selection:
    """The selected comparisons, with the failed or unfinished attempts that belong to them."""

    comparisons: list[Comparison]
    unfinished_attempts: Sequence[Attempt] = ()

    @property
    def experiments(self) -> list[Experiment]:
        return [entry.row.experiment for comparison in self.comparisons for entry in comparison.entries]

    @property
    def digest(self) -> str:
        """The digest of all selected predictions. It does not depend on where or when they were made."""
        predictions = {
            entry.row.experiment.key: [(run.fold, run.seed, run.predictions) for run in entry.row.runs]
            for comparison in self.comparisons
            for entry in comparison.entries
        }
        return compute_digest(predictions)

    def get_audit(self, comparison: Comparison, split: SplitRecord) -> AuditRecord | None:
        """Return the audit of `split` on the data of `comparison`, if one is stored."""
        return next((entry.audit for entry in comparison.entries if entry.split == split), None)


def select_results(
    snapshot: ResultsSnapshot,
    *,
    dataset_names: Sequence[str] = (),
    method_names: Sequence[str] = (),
    profile: str | None = None,
    include_all: bool = False,
) -> Selection:
    """Filter stored results and group them into comparisons.

    Args:
        snapshot: The stored records.
        dataset_names: The data sets to select. By default all, except synthetic data beside real data.
        method_names: The names or labels of the methods to select. By default all.
        profile: The profile to select. By default all.
        include_all: Whether to keep synthetic data beside real data, and comparisons that repeat another.

    Returns:
        The selection. It may be empty.

    Raises:
        InputError: A name occurs in no run or attempt, or `profile` is not a profile.
    """
    attempts = find_unresolved_attempts(snapshot.attempts, snapshot.runs)
    rows = mark_superseded_datasets(select_current_splits(build_rows(snapshot.runs, snapshot.request_times)))
    attempts = [attempt for attempt in attempts if not has_superseded_split(attempt, rows)]
    experiments = [row.experiment for row in rows] + [attempt.experiment for attempt in attempts]
    methods = [experiment.method for experiment in experiments]
    _check_names("data set in the results", dataset_names, {experiment.data.name for experiment in experiments})
    _check_names("method in the results", method_names, {name for m in methods for name in (m.name, m.label)})
    if profile:
        _check_names("profile", [profile], {*PROFILES, OWN})

    def matches_names(experiment: Experiment) -> bool:
        method = experiment.method
        if dataset_names and experiment.data.name not in dataset_names:
            return False
        names = {method.name, method.label, method.name.removesuffix(SCORED_SUFFIX)}
        return not method_names or not names.isdisjoint(method_names)

    comparisons = build_comparisons([row for row in rows if matches_names(row.experiment)], profile, snapshot.audits)
    attempts = [attempt for attempt in attempts if matches_names(attempt.experiment)]
    if profile is not None:
        attempts = [attempt for attempt in attempts if profile in attempt.experiment.method.profiles]
    if include_all:
        return Selection(comparisons, attempts)
    real_comparisons = [comparison for comparison in comparisons if not comparison.data.synthetic]
    if real_comparisons and not dataset_names:
        comparisons = real_comparisons
        attempts = [attempt for attempt in attempts if not attempt.experiment.data.synthetic]
    return Selection(drop_repeated_comparisons(comparisons), attempts)


def _check_names(kind: str, names: Iterable[str], valid_names: Collection[str]) -> None:
    for name in sorted(names):
        if name not in valid_names:
            raise build_unknown_name_error(kind, name, sorted(valid_names))
