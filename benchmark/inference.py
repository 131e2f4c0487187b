"""Classifies audio files with the weights that `bench run --keep-weights` saved."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from safetensors.torch import load_file

from benchmark.data.audio import decode_audio
from benchmark.data.discovery import find_audio_files, format_path
from benchmark.data.validation import check_audio_readable
from benchmark.errors import InputError
from benchmark.log import logger
from benchmark.method import Feature, KeepingMethod, Spec
from benchmark.methods.device import limit_threads, select_device
from benchmark.methods.registry import ResolvedMethod, list_installed_methods, resolve_method
from benchmark.parallel import map_parallel
from benchmark.progress import show_progress
from benchmark.storage.weights import WeightsMetadata, read_weights_metadata

BATCH_SIZE = 64


def predict_files(
    weights_path: Path, audio_paths: Sequence[Path], *, method_reference: str | None, device: str | None
) -> pd.DataFrame:
    """Compute the class probabilities of audio files.

    Args:
        weights_path: The safetensors file of a trained network.
        audio_paths: Audio files, or directories to search for them.
        method_reference: `FILE.py:Name` or `module:Name` for a user's method, or `None` for an installed one.
        device: The torch device, or `None` for the default.

    Returns:
        The probabilities, with one row per file and one column per class.

    Raises:
        InputError: The weights are invalid or do not match the method, `device` is unavailable, or the audio is
            missing or unreadable.
    """
    metadata = read_weights_metadata(weights_path)
    resolved_method = _resolve_trained_method(weights_path, metadata, method_reference)
    clip_paths = _expand_directories(audio_paths)
    if not clip_paths:
        raise InputError("There is no audio to predict.")
    check_audio_readable(clip_paths)
    logger.info(f"The network: {metadata.trained_on}.")

    method: KeepingMethod = resolved_method.build_method(metadata.task, metadata.settings, {})
    model = method.load(load_file(weights_path), select_device(device))
    features = method.features()
    probabilities = []
    with show_progress("Predicting") as on_progress:
        for start in range(0, len(clip_paths), BATCH_SIZE):
            batch_paths = clip_paths[start : start + BATCH_SIZE]
            inputs = {name: _extract_feature(feature, batch_paths) for name, feature in features.items()}
            probabilities.append(model.predict(inputs))
            on_progress((start + len(batch_paths)) / len(clip_paths))
    index = pd.Index(map(format_path, clip_paths), name="clip")
    return pd.DataFrame(np.concatenate(probabilities), index=index, columns=metadata.classes)


def _resolve_trained_method(weights_path: Path, metadata: WeightsMetadata, reference: str | None) -> ResolvedMethod:
    """Resolve the method that produced the weights, configured to predict as their revision did."""
    # A weights file is untrusted input: it may select an installed method, but no other code.
    if not reference and metadata.method.startswith("hf:"):
        raise InputError(
            f"{weights_path} is a probe on {metadata.method}. "
            f"Name its model: --method {metadata.method}, or the model's directory"
        )
    if not reference and metadata.method not in list_installed_methods():
        raise InputError(
            f"{weights_path} was trained by the class {metadata.method}. Give its location: --method FILE.py:Name"
        )
    method = resolve_method(reference or metadata.method)
    if method.name == metadata.method and isinstance(spec := method.spec, Spec):
        if method.get_revision(metadata.settings) == metadata.revision:
            return method
        for revision, arguments in spec.loadable_revisions.items():
            if str(revision) == metadata.revision:
                return replace(method, spec=replace(spec, arguments={**spec.arguments, **arguments}))
    raise InputError(
        f"{weights_path} is from revision {metadata.revision} of {metadata.method}, which has changed. Train it again."
    )


def _expand_directories(paths: Sequence[Path]) -> list[Path]:
    """Replace each directory in `paths` by the audio files under it."""
    files: list[Path] = []
    for path in paths:
        if path.is_dir():
            files.extend(find_audio_files(path))
        else:
            files.append(path)
    return files


def _extract_feature(feature: Feature, paths: Sequence[Path]) -> list[np.ndarray]:
    """Compute `feature` for each of `paths`, one clip per core, as in training."""
    with limit_threads(1):
        return map_parallel(
            lambda path: feature(decode_audio(path, feature.rate_hz)), paths, on_progress=lambda fraction: None
        )
