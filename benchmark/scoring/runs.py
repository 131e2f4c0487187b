"""Builds self-reported runs, and stores them beside the earlier runs of the same name."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from benchmark.data.dataset import Dataset
from benchmark.data.loading import load_dataset_with_optional_audio
from benchmark.data.options import DatasetOptions
from benchmark.log import logger
from benchmark.method import OWN
from benchmark.splits import OFFICIAL, Fold, Split
from benchmark.splits.predefined import read_fold_column
from benchmark.splits.split import sort_fold_names
from benchmark.storage.builders import build_data_record, build_split_record
from benchmark.storage.records import Experiment, MethodRecord, Run, get_timestamp
from benchmark.storage.store import ResultsStore
from benchmark.text import format_count, format_truncated_list

REVISION = "0"
"""The revision of all scored predictions, so that folds and seeds that are scored separately share an experiment."""


@dataclass(frozen=True, eq=False)
class ScoredRuns:
    """Self-reported runs, with the data set and the split that their indices refer to."""

    dataset: Dataset
    split: Split
    experiment: Experiment
    runs: list[Run]

    @property
    def has_all_clips(self) -> bool:
        """Whether `dataset` has the clips of every fold, so that the training clips are known."""
        return len(self.split.folds) == len(self.experiment.split.folds)


def build_experiment(dataset: Dataset, split: Split, *, name: str, is_listed_by_rows: bool) -> Experiment:
    """Build the experiment of the predictions `name`.

    If `is_listed_by_rows`, `dataset` consists of the predicted clips, so an official split has all the publisher's
    folds, including those that `dataset` lacks.
    """
    split_record = build_split_record(split)
    if is_listed_by_rows and split.kind == OFFICIAL and dataset.manifest:
        split_record = replace(split_record, folds=tuple(sort_fold_names(dataset.manifest.release.folds)))
    method_record = MethodRecord(name=name, revision=REVISION, profiles=(OWN,), self_reported=True)
    return Experiment(data=build_data_record(dataset), split=split_record, method=method_record)


def build_run(
    scored: ScoredRuns, fold: Fold, *, seed: int, predictions: Sequence[int], command: str, finished: str | None = None
) -> Run:
    """Build the run of `scored.experiment` whose `predictions` are the class indices for the clips `fold.test`."""
    return Run(
        experiment=scored.experiment,
        fold=fold.name,
        seed=seed,
        profile=OWN,
        command=command,
        rows=fold.test.tolist(),
        labels=scored.dataset.labels[fold.test].tolist(),
        predictions=list(predictions),
        recordings=scored.split.get_recordings(scored.dataset)[fold.test].tolist(),
        curve=[],
        seconds=None,
        finished=finished or get_timestamp(),
        environment={},
    )


def store_runs(scored: ScoredRuns, store: ResultsStore, *, is_listed_by_rows: bool) -> ScoredRuns:
    """Store `scored.runs`, replacing the earlier runs of the same name, data, split, fold and seed.

    Args:
        scored: The new runs.
        store: The results directory.
        is_listed_by_rows: Whether the data set consists of the predicted clips. It is then extended by the official
            folds that were scored earlier, whose runs move to the new experiment.

    Returns:
        The new runs, and the earlier ones that they do not replace.
    """
    name = scored.experiment.method.name
    stored_runs = [
        run for run in store.load_runs() if run.experiment.method.self_reported and run.experiment.method.name == name
    ]
    stored_runs.sort(key=lambda run: run.finished)
    earlier_runs = [run for run in stored_runs if _has_same_split(run.experiment, scored.experiment)]
    moved_runs: list[Run] = []
    if is_listed_by_rows and not earlier_runs:
        moved_runs, clip_names = _find_joinable_runs(scored, stored_runs, store)
        if moved_runs:
            scored, earlier_runs = _join_datasets(scored, moved_runs, clip_names)

    runs_by_key = {(run.fold, run.seed): replace(run, experiment=scored.experiment) for run in earlier_runs}
    replaced = [f"fold {run.fold} (seed {run.seed})" for run in scored.runs if (run.fold, run.seed) in runs_by_key]
    kept_count = len(runs_by_key) - len(replaced)
    runs_by_key |= {(run.fold, run.seed): run for run in scored.runs}
    for run in runs_by_key.values():
        store.save_run(run)
    store.save_request_times([scored.experiment])
    for run in moved_runs:
        if run.experiment.key != scored.experiment.key:
            store.delete_run(run)

    if replaced:
        logger.warning(f"Replaced the earlier predictions of {name} for {format_truncated_list(replaced, 10)}.")
    if kept_count:
        logger.info(f"Kept {format_count(kept_count, 'earlier run')} of {name}, for other folds or seeds.")
    return replace(scored, runs=list(runs_by_key.values()))


def _has_same_split(first: Experiment, second: Experiment) -> bool:
    return first.data.key == second.data.key and first.split == second.split


def _find_joinable_runs(
    scored: ScoredRuns, stored_runs: Sequence[Run], store: ResultsStore
) -> tuple[list[Run], np.ndarray]:
    """Return the latest stored runs on official folds of the same release, and the clip names of their data set.

    There are none unless both data sets have metadata only, and each fold that both have has the same clips.
    """
    no_runs: tuple[list[Run], np.ndarray] = [], np.array([])
    data, split = scored.experiment.data, scored.experiment.split
    if split.kind != OFFICIAL or data.audio_digest or scored.dataset.recording_origin != "metadata":
        return no_runs
    candidates = [
        run
        for run in stored_runs
        if (run.experiment.data.release, run.experiment.data.audio_digest) == (data.release, None)
        and (run.experiment.split.kind, run.experiment.split.folds) == (OFFICIAL, split.folds)
    ]
    if not candidates:
        return no_runs
    runs = [run for run in candidates if _has_same_split(run.experiment, candidates[-1].experiment)]
    clips_text = store.load_clips(runs[0].experiment.data)
    if clips_text is None:
        return no_runs
    clip_names = pd.read_csv(io.StringIO(clips_text), dtype=str)["name"].to_numpy()
    names_by_fold = {fold.name: set(scored.dataset.clips["name"].iloc[fold.test]) for fold in scored.split.folds}
    if any(run.fold in names_by_fold and names_by_fold[run.fold] != set(clip_names[run.rows]) for run in runs):
        return no_runs
    return runs, clip_names


def _join_datasets(
    scored: ScoredRuns, earlier_runs: Sequence[Run], earlier_clip_names: np.ndarray
) -> tuple[ScoredRuns, list[Run]]:
    """Convert `scored` and `earlier_runs`, which index `earlier_clip_names`, to a data set of all their clips."""
    new_clip_names = scored.dataset.clips["name"].to_numpy()
    listings = [pd.DataFrame({"clip": earlier_clip_names[run.rows], "fold": run.fold}) for run in earlier_runs]
    listings += [pd.DataFrame({"clip": new_clip_names[run.rows], "fold": run.fold}) for run in scored.runs]
    listing = pd.concat(listings).drop_duplicates()
    logger.info("Joining these folds with those that were scored earlier.")
    dataset = load_dataset_with_optional_audio(None, [listing], DatasetOptions(), use_audio=False)
    split = read_fold_column(dataset)
    experiment = build_experiment(dataset, split, name=scored.experiment.method.name, is_listed_by_rows=True)
    joined = ScoredRuns(dataset=dataset, split=split, experiment=experiment, runs=[])
    folds_by_name = {fold.name: fold for fold in split.folds}

    def convert_run(run: Run) -> Run:
        # Both data sets are sorted by name, so the clips of a fold have the same order in both.
        predicted_labels = np.array(run.experiment.data.classes)[run.predictions]
        predictions = pd.Index(dataset.classes).get_indexer(predicted_labels).tolist()
        fold = folds_by_name[run.fold]
        return build_run(
            joined, fold, seed=run.seed, predictions=predictions, command=run.command, finished=run.finished
        )

    return replace(joined, runs=list(map(convert_run, scored.runs))), list(map(convert_run, earlier_runs))
