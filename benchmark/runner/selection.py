"""Validates a `RunRequest`, and selects its data sets and methods."""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import pandas as pd

from benchmark.commands import DataSource
from benchmark.data.dataset import Dataset
from benchmark.data.demo import DEMO_NAME
from benchmark.data.manifest import load_manifests
from benchmark.data.reader import read_dataset, read_demo
from benchmark.data.validation import validate_audio
from benchmark.errors import InputError, build_unknown_name_error, validate_seed
from benchmark.log import logger
from benchmark.method import PROFILES, QUICK
from benchmark.methods.config import MethodConfig, build_method_configs
from benchmark.methods.pretrained import format_weights_hint
from benchmark.methods.registry import list_installed_methods
from benchmark.runner.pretrained import validate_supplied_weights
from benchmark.runner.request import RunRequest
from benchmark.splits import apply_source_auto
from benchmark.storage.builders import build_data_record


def validate_request(request: RunRequest) -> None:
    """Raise `InputError` if the profile, a split, seed, method, setting or weight file of `request` is invalid."""
    if request.profile not in (None, *PROFILES):
        raise build_unknown_name_error("profile", str(request.profile), PROFILES)
    if not all(isinstance(split, str | os.PathLike | pd.DataFrame) for split in request.splits):
        raise InputError("splits takes names, paths and DataFrames. Give other folds as a DataFrame of clip and fold.")
    for seed in request.seeds:
        validate_seed(seed)
    configs = _configure_methods(request, request.profile or QUICK)
    validate_supplied_weights(request.supplied_weights, configs)
    can_save_any = any(member.can_save_weights for config in configs for member in config.walk_dependencies())
    if request.keep_weights and not can_save_any:
        raise InputError(f"{_format_weights_refusal([config.record.name for config in configs])} Remove the option.")


def _configure_methods(request: RunRequest, profile: str) -> list[MethodConfig]:
    return build_method_configs(request.methods or list(list_installed_methods()), profile, request.setting_overrides)


def read_datasets(request: RunRequest) -> Iterator[tuple[DataSource | None, Dataset]]:
    """Yield the `--data` argument, which is None if the subsets define the data, and the content of each data set.

    Raises:
        InputError: If a data set is invalid, has several labels per clip, or has fewer than two classes.
    """
    options = request.dataset_options
    data_arguments: Sequence[DataSource | None] = request.datasets
    if not data_arguments and options.subset_sources:
        data_arguments = [None]
    elif not data_arguments:
        data_arguments = [name for name, manifest in load_manifests().items() if manifest.directory.is_dir()]
    for data_argument in data_arguments or [DEMO_NAME]:
        dataset = read_dataset(data_argument, options) if data_arguments else read_demo(options)
        if dataset.is_multi_label:
            raise InputError(
                f"{dataset.name} has clips with several labels, but bench run trains single-label classifiers. "
                "Give each clip one label. bench audit and bench split do take multi-label data."
            )
        dataset = validate_audio(dataset, options.skip_bad)
        if len(dataset.classes) < 2:
            raise InputError(f"{dataset.name} has one class only, '{dataset.classes[0]}'. A classifier needs two.")
        dataset = apply_source_auto(dataset, options)
        logger.info(f"{dataset.name}: {build_data_record(dataset).provenance}.")
        yield data_argument, dataset


def select_methods(request: RunRequest, dataset: Dataset, profile: str) -> list[MethodConfig]:
    """Configure the methods of `request` for `profile`. If it names none, take all that can run on `dataset`."""
    configs = _configure_methods(request, profile)
    if not request.methods:
        configs = _filter_runnable_methods(configs, dataset, request.supplied_weights)
    unsaved_names = [config.record.name for config in configs if not config.can_save_weights]
    if request.keep_weights and unsaved_names:
        logger.warning(f"{_format_weights_refusal(unsaved_names)} The other methods' weights are saved.")
    return configs


def _format_weights_refusal(method_names: Sequence[str]) -> str:
    return f"--keep-weights saves networks and hf: probes, so it cannot save {', '.join(method_names)}."


def _filter_runnable_methods(
    configs: Sequence[MethodConfig], dataset: Dataset, supplied_weights: Mapping[str, Path]
) -> list[MethodConfig]:
    """Drop the methods that need weights from the user, and those that duplicate another method on mono data."""
    runnable_configs = []
    skipped_names_by_reason = defaultdict(list)
    for config in configs:
        missing_weights = [
            weights
            for weights in config.pretrained_weights
            if not weights.repository and weights.name not in supplied_weights
        ]
        if missing_weights:
            reason = f"to run them, {format_weights_hint(missing_weights[0])}"
            skipped_names_by_reason[reason].append(config.record.name)
        elif config.needs_stereo and dataset.clips["channels"].max() == 1:
            skipped_names_by_reason["no clip is stereo"].append(config.record.name)
        else:
            runnable_configs.append(config)
    for reason, names in skipped_names_by_reason.items():
        logger.warning(f"Skipping {', '.join(names)}: {reason}.")
    return runnable_configs
