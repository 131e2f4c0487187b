"""The Python API of `bench run`."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from benchmark.api.arguments import (
    OneOrMore,
    build_dataset_options,
    convert_to_list,
    open_store,
)
from benchmark.api.results import select_runs
from benchmark.commands import DEFAULT_RESULTS_DIRECTORY, DataSource
from benchmark.files import StrPath
lazy from benchmark.api.results import RunResult
lazy from benchmark.runner.launch import launch_runs
lazy from benchmark.runner.request import RunRequest


def run(
    methods: OneOrMore[str] = (),
    data: OneOrMore[DataSource] = (),
    *,
    splits: OneOrMore[DataSource] = (),
    folds: OneOrMore[int | str] = (),
    seeds: OneOrMore[int] = 0,
    profile: str | None = None,
    settings: Mapping[str, object] | None = None,
    weights: Mapping[str, StrPath] | None = None,
    results: StrPath = DEFAULT_RESULTS_DIRECTORY,
    devices: OneOrMore[str] = (),
    slurm: Mapping[str, object] | None = None,
    keep_weights: bool = False,
    curve: bool = True,
    dry_run: bool = False,
    columns: Mapping[str, str] | None = None,
    source: str | None = None,
    skip_bad: bool = False,
    train: OneOrMore[DataSource] | None = None,
    validation: OneOrMore[DataSource] | None = None,
    test: OneOrMore[DataSource] | None = None,
    audio_directory: StrPath | None = None,
    label_separator: str | None = None,
    group: OneOrMore[str] | None = None,
) -> RunResult:
    """Train and test methods on data sets, skipping the runs that are already stored.

    Args:
        methods: Installed names, `hf:REPOSITORY`, a model's directory, `file.py:Name` or `module:Name`. Default: every
            installed method that can run on the data.
        data: Data set names, paths or DataFrames. Default: the clips of `train`, `validation` and `test`; else every
            fetched data set; else the synthetic demo.
        splits: Split names, files or DataFrames. Default: the data set's reference split, and `random`.
        folds: The folds to run. Default: all.
        seeds: The training seeds. They do not affect the folds.
        profile: `smoke`, `quick` or `paper`. Default: `quick`, or `smoke` for synthetic data.
        settings: Overrides of the profile's settings, by `KEY` or `METHOD.KEY`.
        weights: Local files of pretrained weights, by name.
        results: The results directory.
        devices: `cpu`, `cuda` or `cuda:N`, with one worker each. Default: one worker, on CUDA if available.
        slurm: Options of sbatch. Unless it is None, the runs are submitted to Slurm and the call returns.
        keep_weights: Whether to save the trained networks and `hf:` probes.
        curve: Whether to evaluate the test clips during training, for the learning curve.
        dry_run: Whether to plan only, and train nothing.
        columns: The header of each column role that the data's table names differently.
        source: How to derive a clip's recording: `folder`, `clip`, `auto` or a regular expression.
        skip_bad: Whether to skip unusable audio files rather than raise an error.
        train: The directories, tables, lists or DataFrames that hold the training clips, or select them from `data`.
        validation: The same for the validation clips, which select checkpoints and settings.
        test: The same for the test clips.
        audio_directory: Where a table's audio is, if not under the table's directory.
        label_separator: The text between several labels in a cell. Data in which a clip has several is refused.
        group: The columns, such as `site`, whose values the `grouped` split keeps whole.

    Returns:
        The requested runs that are stored, the failed attempts, the paths of the saved networks, and the plan.

    Raises:
        InputError: If an argument or a data set is invalid.
    """
    store = open_store(results)
    request = RunRequest(
        store=store,
        methods=convert_to_list(methods),
        datasets=convert_to_list(data),
        dataset_options=build_dataset_options(
            columns,
            source,
            skip_bad,
            train=train,
            validation=validation,
            test=test,
            audio_directory=audio_directory,
            label_separator=label_separator,
            group=group,
        ),
        splits=convert_to_list(splits),
        folds=[str(fold) for fold in convert_to_list(folds)],
        seeds=sorted(set(convert_to_list(seeds))) or [0],
        profile=profile,
        setting_overrides=settings or {},
        supplied_weights={name: Path(path).expanduser() for name, path in (weights or {}).items()},
        record_curve=curve,
        keep_weights=keep_weights,
        devices=convert_to_list(devices),
        slurm_options=slurm,
        dry_run=dry_run,
    )
    launch = launch_runs(request)
    # One stored run can serve several profiles, so it is reported under the requested one.
    profiles_by_experiment = {job.attempt.experiment.key: job.attempt.profile for job in launch.jobs}
    runs = [
        replace(stored_run, profile=requested_profile)
        for experiment_key, requested_profile in profiles_by_experiment.items()
        for stored_run in store.load_runs(experiment_key)
    ]
    weights_paths = {
        job.label: store.get_weights_path(job.attempt) for job in launch.jobs if job.keep_weights and job.is_done()
    }
    return RunResult(select_runs(runs, store), launch.failed_attempts, weights_paths, launch.plan_frame)
