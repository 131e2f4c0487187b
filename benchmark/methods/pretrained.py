"""Locates and downloads pretrained weights. A file is used only if it has the checksum that the method declares."""

from collections.abc import Mapping
from pathlib import Path

lazy from huggingface_hub import hf_hub_download, try_to_load_from_cache

from benchmark.errors import InputError
from benchmark.files import compute_file_sha256
from benchmark.method import Weights


class WeightsUnavailableError(Exception):
    """Pretrained weights cannot be obtained, so the methods that require them cannot run."""


def find_local_weights(weights: Weights, supplied_paths: Mapping[str, Path]) -> Path | None:
    """Return the file of `weights` from `supplied_paths` or the Hugging Face cache, or `None` if neither has it."""
    if weights.name in supplied_paths:
        return supplied_paths[weights.name]
    if not weights.repository:
        return None
    cached_path = try_to_load_from_cache(weights.repository, weights.file)
    return Path(cached_path) if isinstance(cached_path, str) else None


def format_weights_hint(weights: Weights) -> str:
    """Format the clause of a message that explains how to supply `weights` manually."""
    origin = f" of huggingface.co/{weights.repository}" if weights.repository else ""
    return f"give the file {weights.file}{origin} with --weights {weights.name}=FILE"


def fetch_weights(weights: Weights, supplied_paths: Mapping[str, Path]) -> Path:
    """Locate or download a weights file, and verify its checksum.

    Args:
        weights: The weights that a method declares.
        supplied_paths: The files given with `--weights`, by name.

    Returns:
        The absolute path of the verified file.

    Raises:
        InputError: The supplied file has the wrong checksum.
        WeightsUnavailableError: No file was supplied, and the download is impossible or has the wrong checksum.
    """
    path = find_local_weights(weights, supplied_paths) or _download_weights(weights)
    if compute_file_sha256(path).startswith(weights.sha256):
        return path.absolute()
    message = (
        f"{path} is not the {weights.name} weights, whose SHA-256 begins {weights.sha256[:8]}; "
        f"{format_weights_hint(weights)}"
    )
    if weights.name in supplied_paths:
        raise InputError(message)
    raise WeightsUnavailableError(message)


def _download_weights(weights: Weights) -> Path:
    hint = format_weights_hint(weights)
    if not weights.repository:
        raise WeightsUnavailableError(f"The {weights.name} weights are not downloaded automatically; {hint}")
    try:
        return Path(hf_hub_download(weights.repository, weights.file))
    except Exception as error:
        reason = type(error).__name__
        raise WeightsUnavailableError(f"The {weights.name} weights cannot be downloaded ({reason}); {hint}") from None
