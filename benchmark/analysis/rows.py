"""Grouping runs into result rows: one row per experiment, over its folds and seeds."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from benchmark.storage.records import Attempt, Experiment, Run

SCORED_SUFFIX = " (scored)"


@dataclass(frozen=True, eq=False)
class FoldPredictions:
    """The test clips of one run. Each array has one element per clip."""

    fold_index: int
    seed: int
    clip_indices: np.ndarray
    labels: np.ndarray
    predictions: np.ndarray
    recordings: np.ndarray

    @property
    def correct(self) -> np.ndarray:
        return self.labels == self.predictions


@dataclass(frozen=True, eq=False)
class ResultRow:
    """The runs of one experiment that are scored together."""

    experiment: Experiment
    runs: tuple[Run, ...]
    """The runs of the seeds that have every fold, or all runs if no seed has."""
    excluded_run_count: int = 0
    """The number of runs that are excluded because their seed lacks a fold."""
    superseded_run_count: int = 0
    """The number of runs of older revisions."""
    request_time: str = ""
    """When the experiment was last requested or, if that is not stored, when its last run finished."""
    superseded_split_count: int = 0
    """The number of earlier splits of the same name, whose rows are excluded."""
    has_superseded_data: bool = False
    """Whether another version of its data set, with the same name, was requested later."""

    @property
    def seeds(self) -> list[int]:
        return sorted({run.seed for run in self.runs})

    @property
    def fold_count(self) -> int:
        """The largest number of folds that one seed has finished."""
        return max(sum(run.seed == seed for run in self.runs) for seed in self.seeds)

    @property
    def is_complete(self) -> bool:
        return self.fold_count == len(self.experiment.split.folds)

    @cached_property
    def fold_predictions(self) -> list[FoldPredictions]:
        return [
            FoldPredictions(
                fold_index=self.experiment.split.folds.index(run.fold),
                seed=run.seed,
                clip_indices=np.array(run.rows),
                labels=np.array(run.labels),
                predictions=np.array(run.predictions),
                recordings=np.array(run.recordings),
            )
            for run in self.runs
        ]

    @cached_property
    def is_tested(self) -> np.ndarray:
        """Whether each seed has a prediction for each clip of the data set, `(seed, clip)`."""
        return self._scatter_values(lambda fold: True, bool)

    @cached_property
    def correct(self) -> np.ndarray:
        """Whether each seed's prediction of each clip of the data set is correct, `(seed, clip)`."""
        return self._scatter_values(lambda fold: fold.correct, bool)

    @cached_property
    def labels(self) -> np.ndarray:
        """The class index of each clip of the data set. It is 0 for an untested clip."""
        return self._scatter_values(lambda fold: fold.labels, int).max(axis=0)

    @cached_property
    def recordings(self) -> np.ndarray:
        """The stored recording index of each clip of the data set. It is 0 for an untested clip."""
        return self._scatter_values(lambda fold: fold.recordings, int).max(axis=0)

    def _scatter_values(self, get_values: Callable[[FoldPredictions], ArrayLike], dtype: type) -> np.ndarray:
        seeds = self.seeds
        values: np.ndarray = np.zeros((len(seeds), self.experiment.data.clips), dtype)
        for fold in self.fold_predictions:
            values[seeds.index(fold.seed), fold.clip_indices] = get_values(fold)
        return values

    @property
    def clip_count(self) -> int:
        """The number of distinct test clips."""
        return int(self.is_tested.any(axis=0).sum())

    @cached_property
    def recording_count(self) -> int:
        """The number of distinct recordings among the test clips."""
        return len(np.unique(np.concatenate([fold.recordings for fold in self.fold_predictions])))

    @property
    def prediction_count(self) -> int:
        """The number of predictions over all folds and seeds."""
        return sum(len(fold.predictions) for fold in self.fold_predictions)

    @property
    def correct_count(self) -> int:
        """The number of correct predictions over all folds and seeds."""
        return sum(int(fold.correct.sum()) for fold in self.fold_predictions)


def build_rows(runs: Iterable[Run], request_times: Mapping[str, str]) -> list[ResultRow]:
    """Group runs into rows.

    Args:
        runs: Finished runs, in any order.
        request_times: The time at which each experiment was last requested, by experiment key.

    Returns:
        One row per experiment. Of several revisions of a method, only the newest has a row. Scored predictions
        that have the name of a trained method are named `NAME (scored)`.
    """
    lineages: dict[tuple, dict[str, list[Run]]] = defaultdict(lambda: defaultdict(list))
    for run in runs:
        lineages[_get_lineage_key(run.experiment)][run.experiment.key].append(run)
    rows = []
    for revisions in lineages.values():
        *older, newest = sorted(revisions.values(), key=lambda group: _get_revision_order(group, request_times))
        request_time = request_times.get(newest[0].experiment.key) or max(run.finished for run in newest)
        rows.append(_build_row(newest, superseded_run_count=sum(map(len, older)), request_time=request_time))
    return _rename_scored_rows(rows)


def _rename_scored_rows(rows: Sequence[ResultRow]) -> list[ResultRow]:
    trained_labels = {row.experiment.method.label for row in rows if not row.experiment.method.self_reported}
    renamed_rows = []
    for row in rows:
        method = row.experiment.method
        if method.self_reported and method.label in trained_labels:
            experiment = replace(row.experiment, method=replace(method, name=method.name + SCORED_SUFFIX))
            renamed_rows.append(replace(row, experiment=experiment))
        else:
            renamed_rows.append(row)
    return renamed_rows


def find_unresolved_attempts(attempts: Iterable[Attempt], runs: Sequence[Run]) -> list[Attempt]:
    """Return the `attempts` that none of `runs` completes, under the same revision or later under another."""
    newest_runs = {
        (_get_lineage_key(run.experiment), run.fold, run.seed): run
        for run in sorted(runs, key=lambda run: _get_revision_order([run], {}))
    }
    unresolved = []
    for attempt in attempts:
        run = newest_runs.get((_get_lineage_key(attempt.experiment), attempt.fold, attempt.seed))
        if run is None or (run.experiment.key != attempt.experiment.key and run.finished < attempt.began):
            unresolved.append(attempt)
    return unresolved


def _get_lineage_key(experiment: Experiment) -> tuple:
    """Return the fields of `experiment` that all revisions of its method have in common."""
    split, method = experiment.split, experiment.method
    return experiment.data.key, split.kind, split.digest, method.label, method.profiles, method.self_reported


def _get_revision_order(runs: Sequence[Run], request_times: Mapping[str, str]) -> tuple[int, str]:
    """Return the sort key of a revision: its number, then its last use, since its digest suffix has no order."""
    experiment = runs[0].experiment
    revision_number = int(experiment.method.revision.partition("+")[0])
    last_finish_time = max(run.finished for run in runs)
    return revision_number, max(request_times.get(experiment.key, ""), last_finish_time)


def _build_row(runs: Sequence[Run], *, superseded_run_count: int, request_time: str) -> ResultRow:
    experiment = runs[0].experiment
    folds = experiment.split.folds
    unique_runs = {(run.seed, folds.index(run.fold)): run for run in runs}
    seeds = {run.seed for run in runs}
    complete_seeds = {seed for seed in seeds if all((seed, index) in unique_runs for index in range(len(folds)))}
    scored_seeds = complete_seeds or seeds
    scored_runs = tuple(run for _, run in sorted(unique_runs.items()) if run.seed in scored_seeds)
    return ResultRow(
        experiment=experiment,
        runs=scored_runs,
        excluded_run_count=len(unique_runs) - len(scored_runs),
        superseded_run_count=superseded_run_count,
        request_time=request_time,
    )
