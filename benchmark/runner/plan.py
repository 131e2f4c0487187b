"""Expands a `RunRequest` into jobs, and so finds every input error before training starts."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from benchmark.commands import DATAFRAME_NAME, DataSource, format_run_command
from benchmark.data.cache import list_audio_files
from benchmark.data.dataset import Dataset, normalize_fold_names
from benchmark.errors import InputError
from benchmark.method import OWN, QUICK, SMOKE, Task
from benchmark.methods.config import MethodConfig
from benchmark.runner.job import Job
from benchmark.runner.request import RunRequest
from benchmark.runner.selection import read_datasets, select_methods, validate_request
from benchmark.splits import Fold, Split, build_split, get_default_splits
from benchmark.storage.builders import build_data_record, build_split_record
from benchmark.storage.records import Attempt, Experiment
from benchmark.text import format_truncated_list

MAX_INPUT_SECONDS = 5


@dataclass(frozen=True)
class RunPlan:
    """All the jobs of a request, finished ones included, and the splits that they use."""

    jobs: list[Job]
    splits: list[tuple[Dataset, Split]]


def plan_runs(request: RunRequest) -> RunPlan:
    """Read the data sets of a request, build their splits and list the jobs.

    Args:
        request: What to run.

    Returns:
        A plan with one job per data set, split, fold, method and seed, and the jobs that those depend on.

    Raises:
        InputError: If an option or a data set is invalid.
    """
    validate_request(request)
    fold_names = normalize_fold_names(pd.Series(request.folds, dtype=str), Path("--fold"))
    request = replace(request, folds=list(fold_names))
    jobs: list[Job] = []
    splits = []
    for data_argument, dataset in read_datasets(request):
        profile = request.profile or (SMOKE if dataset.synthetic else QUICK)
        configs = select_methods(request, dataset, profile)
        for split_argument in request.splits or get_default_splits(dataset):
            split = build_split(dataset, split_argument, request.dataset_options)
            splits.append((dataset, split))
            builder = JobBuilder(
                request=request,
                dataset=dataset,
                split=split,
                profile=profile,
                data_argument=data_argument,
                split_argument=split_argument,
            )
            jobs += builder.build_jobs(configs)
    return RunPlan(jobs=_deduplicate_jobs(jobs), splits=splits)


def build_task(dataset: Dataset, fold: Fold) -> Task:
    """Describe the data to a method, from the training clips alone, so that no test clip shapes the network.

    Args:
        dataset: The data set.
        fold: The fold whose training clips are described.

    Returns:
        The task. Without a manifest, its clip length is the 90th percentile of the durations, in whole seconds.

    Raises:
        InputError: If the training clips have fewer than two classes.
    """
    clips = dataset.clips.iloc[fold.train]
    class_count = clips["label"].nunique()
    channel_count = int(clips["channels"].max())
    if class_count < 2:
        raise InputError(
            f"Fold {fold.name} of {dataset.name} trains on one class only, '{clips['label'].iloc[0]}'. "
            "A classifier needs two."
        )
    if dataset.manifest:
        return Task(
            classes=class_count,
            channels=channel_count,
            clip_seconds=dataset.manifest.clip_seconds,
            scaling=dataset.manifest.scaling,
            windowed=False,
        )
    percentile_seconds = (clips["samples"] / clips["rate_hz"]).quantile(0.9)
    clip_seconds = min(MAX_INPUT_SECONDS, max(1, math.ceil(percentile_seconds - 0.05)))
    return Task(classes=class_count, channels=channel_count, clip_seconds=clip_seconds)


class JobBuilder:
    """Holds what the jobs of one split have in common.

    Args:
        request: Supplies the store, the folds, the seeds and the output options.
        dataset: The data set.
        split: A split of `dataset`.
        profile: The profile that applies to `dataset`.
        data_argument: The `--data` argument that reproduces `dataset`, if it needs one.
        split_argument: The `--split` argument that reproduces `split`.
    """

    def __init__(
        self,
        *,
        request: RunRequest,
        dataset: Dataset,
        split: Split,
        profile: str,
        data_argument: DataSource | None,
        split_argument: DataSource,
    ) -> None:
        self.request = request
        self.dataset = dataset
        self.split = split
        self.profile = profile
        self.data_argument = data_argument
        self.split_argument = split_argument
        self.data_record = build_data_record(dataset)
        self.split_record = build_split_record(split)
        self.audio_files = list_audio_files(dataset.clips)
        self.labels = dataset.labels
        self.recordings = split.get_recordings(dataset)

    def build_jobs(self, configs: Sequence[MethodConfig]) -> Iterator[Job]:
        """Yield a job for each requested fold, each of `configs` and each seed, preceded by its dependencies.

        Raises:
            InputError: If the split lacks a requested fold, or a fold trains on one class.
        """
        for fold in self._select_folds():
            task = build_task(self.dataset, fold)
            for config in configs:
                for seed in self.request.seeds:
                    yield from self._build_job_with_dependencies(config, fold=fold, task=task, seed=seed)

    def _select_folds(self) -> list[Fold]:
        fold_names = [fold.name for fold in self.split.folds]
        for name in self.request.folds:
            if name not in fold_names:
                raise InputError(
                    f"The {self.split.name} split of {self.dataset.name} has no fold {name}. Its folds are "
                    f"{format_truncated_list(fold_names, 12)}. Choose among them, or choose the split with --split."
                )
        return [fold for fold in self.split.folds if not self.request.folds or fold.name in self.request.folds]

    def _build_job_with_dependencies(self, config: MethodConfig, *, fold: Fold, task: Task, seed: int) -> list[Job]:
        """Return the jobs of the direct and indirect dependencies of `config`, and last its own job."""
        direct_dependencies = []
        all_dependencies = []
        for dependency_config in config.dependencies:
            jobs = self._build_job_with_dependencies(dependency_config, fold=fold, task=task, seed=seed)
            direct_dependencies.append(jobs[-1])
            all_dependencies += jobs
        job = Job(
            store=self.request.store,
            attempt=self._build_attempt(config, fold=fold, seed=seed),
            config=config,
            cost=config.cost_function(task, len(fold.train)) if config.cost_function else None,
            task=task,
            audio_files=self.audio_files,
            labels=self.labels,
            recordings=self.recordings,
            groups=self.recordings if self.split.groups is None else self.split.groups,
            train_indices=fold.train,
            validation_indices=self.split.validation,
            test_indices=fold.test,
            dependencies=direct_dependencies,
            record_curve=self.request.record_curve,
            keep_weights=self.request.keep_weights and config.can_save_weights,
        )
        is_pending = not job.is_done()
        return [*(replace(dependency, requires_probabilities=is_pending) for dependency in all_dependencies), job]

    def _build_attempt(self, config: MethodConfig, *, fold: Fold, seed: int) -> Attempt:
        profile = self.profile if self.profile in config.record.profiles else OWN
        command = format_run_command(
            method=config.reference,
            data=self.data_argument,
            splits=[self.split_argument],
            dataset_arguments=self.request.dataset_options.cli_arguments,
            profile=profile,
            changed_settings=config.record.changes,
            seed=seed,
        )
        subset_sources = [source for _, source in self.request.dataset_options.subset_sources]
        sources = [self.data_argument, self.split_argument, *subset_sources]
        if any(isinstance(source, pd.DataFrame) for source in sources):
            command += f"  # Replace {DATAFRAME_NAME} with a CSV file of the table that was given in Python."
        experiment = Experiment(data=self.data_record, split=self.split_record, method=config.record)
        return Attempt(experiment=experiment, fold=fold.name, seed=seed, profile=profile, command=command)


def _deduplicate_jobs(jobs: Sequence[Job]) -> list[Job]:
    """Keep one job per run. If a run is both requested and a dependency, the job that requires probabilities stays."""
    ordered_jobs = sorted(jobs, key=lambda job: job.requires_probabilities)
    return list({job.attempt.relative_path: job for job in ordered_jobs}.values())
