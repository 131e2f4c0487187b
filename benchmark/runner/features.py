"""Instantiates a job's method and loads its features."""

from dataclasses import fields
from functools import partial

from benchmark.data.cache import CachedArrays, load_features
from benchmark.method import Feature, Method
from benchmark.methods.device import limit_threads
from benchmark.methods.loader import compute_class_digest
from benchmark.methods.named_files import hash_named_files
from benchmark.methods.registry import resolve_method
from benchmark.runner.job import Job, StageCallback


def build_job_methods(job: Job) -> list[Method]:
    """Instantiate the method of `job`, once for each point of its grid.

    Raises:
        RuntimeError: If the method's revision differs from the one that was planned.
    """
    method = resolve_method(job.config.reference)
    record = job.config.record
    if method.get_revision(record.settings) != record.revision:
        raise RuntimeError("its code or files changed after the run was planned; run the command again")
    return [
        method.build_method(job.task, record.settings | grid_settings, job.pretrained_paths)
        for grid_settings in job.config.grid_points
    ]


def load_job_features(job: Job, method: Method, on_progress: StageCallback) -> dict[str, CachedArrays]:
    """Load a method's features, computing those that the cache lacks.

    Args:
        job: Supplies the audio files.
        method: Defines the features.
        on_progress: Receives the progress of the stage `features`.

    Returns:
        For each feature's name, one array per clip of the data set.
    """
    # Clips are processed in parallel, one per core.
    with limit_threads(1):
        return {
            name: load_features(
                feature,
                job.audio_files,
                partial(on_progress, "features"),
                _compute_feature_code_digest(feature),
            )
            for name, feature in method.features().items()
        }


def _compute_feature_code_digest(feature: Feature) -> str:
    """Hash the code of a user's feature and the files that its fields name. A built-in feature gives ''."""
    class_digest = compute_class_digest(type(feature))
    if not class_digest:
        return ""
    file_digests = hash_named_files(feature, {field.name: getattr(feature, field.name) for field in fields(feature)})
    return "".join([class_digest, *file_digests])
