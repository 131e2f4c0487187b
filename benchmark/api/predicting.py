"""The Python API of `bench predict`."""

from pathlib import Path

lazy import pandas as pd

from benchmark.api.arguments import OneOrMore, convert_to_list
from benchmark.files import StrPath
lazy from benchmark.inference import predict_files


def predict(
    network: StrPath, audio: OneOrMore[StrPath], *, method: str | None = None, device: str | None = None
) -> pd.DataFrame:
    """Classify audio files with a trained network.

    Args:
        network: A weights file that `run(keep_weights=True)` saved.
        audio: Audio files, or directories to search for them.
        method: `FILE.py:Name` or `module:Name`. Required if the network is not an installed method's.
        device: "cpu", "cuda" or "cuda:N". The default is CUDA if available.

    Returns:
        The probabilities, with one row per file and one column per class.

    Raises:
        InputError: `network` is invalid or does not match the method, `device` is unavailable, or the audio is
            missing or unreadable.
    """
    audio_paths = [Path(path).expanduser() for path in convert_to_list(audio)]
    return predict_files(Path(network).expanduser(), audio_paths, method_reference=method, device=device)
