"""Provides jobs with their pretrained weights."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from benchmark.errors import InputError, build_unknown_name_error
from benchmark.log import logger
from benchmark.method import Weights
from benchmark.methods.config import MethodConfig
from benchmark.methods.pretrained import WeightsUnavailableError, fetch_weights
from benchmark.runner.job import Job
from benchmark.runner.request import RunRequest
from benchmark.storage.records import Attempt


def validate_supplied_weights(supplied_weights: Mapping[str, Path], configs: Sequence[MethodConfig]) -> None:
    """Raise `InputError` unless each of `supplied_weights` is an existing file whose name one of `configs` uses."""
    valid_names = {weights.name for config in configs for weights in config.pretrained_weights}
    for name, path in supplied_weights.items():
        if name not in valid_names:
            raise build_unknown_name_error("weights of the chosen methods", name, sorted(valid_names))
        if not path.is_file():
            raise InputError(f"There is no file {path}.")


def list_required_weights(jobs: Iterable[Job]) -> list[Weights]:
    """Return the pretrained weights that `jobs` need, without duplicates."""
    return list(dict.fromkeys(weights for job in jobs for weights in job.config.pretrained_weights))


def attach_pretrained_weights(
    estimates: Mapping[Job, float], request: RunRequest
) -> tuple[dict[Job, float], list[Attempt]]:
    """Fetch the pretrained weights of jobs, and set each job's `pretrained_paths`.

    A job whose weights are unavailable fails, except under `--all` on the demo, where it is skipped.

    Args:
        estimates: The jobs, each with its estimated seconds.
        request: Supplies the user's weight files.

    Returns:
        The jobs that can run, with their estimated seconds, and the failed attempts.
    """
    paths: dict[Weights, Path] = {}
    errors: dict[Weights, str] = {}
    for weights in list_required_weights(estimates):
        try:
            paths[weights] = fetch_weights(weights, request.supplied_weights)
        except WeightsUnavailableError as error:
            errors[weights] = str(error)

    runnable_estimates = {}
    failed_attempts = []
    skipped_names = []
    for job, seconds in estimates.items():
        job_errors = [errors[weights] for weights in job.config.pretrained_weights if weights in errors]
        if not job_errors:
            job_paths = {weights.name: paths[weights] for weights in job.config.pretrained_weights}
            runnable_estimates[replace(job, pretrained_paths=job_paths)] = seconds
        elif job.attempt.experiment.data.synthetic and not request.methods:
            skipped_names.append(job.config.record.name)
        else:
            failed_attempts.append(job.record_failure(job_errors[0]))
    if skipped_names:
        logger.warning(f"The demo skips {', '.join(dict.fromkeys(skipped_names))}.")
        logger.warning("\n".join(errors.values()))
    return runnable_estimates, failed_attempts
