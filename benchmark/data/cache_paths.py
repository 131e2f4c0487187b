"""The layout of the cache directory. Every entry can be recomputed, so users may delete it between runs."""

from pathlib import Path

from benchmark.files import get_cache_directory


def get_feature_directory(class_name: str, key: str) -> Path:
    """Return the directory that holds one array per clip for the feature with the digest `key`."""
    return get_cache_directory() / "features" / f"{class_name}-{key}"


def get_audio_info_path(key: str) -> Path:
    """Return the file that holds the `AudioInfo` of the files under the directory with the digest `key`."""
    return get_cache_directory() / "audio-info" / f"{key}.json"


def get_matches_path(key: str) -> Path:
    """Return the file that holds a search's result. `key` covers the audio and the search's revision."""
    return get_cache_directory() / "matches" / f"{key}.json"


def get_estimate_marker_path(key: str) -> Path:
    """Return the empty file whose existence tells time estimates that the work with the digest `key` is cached."""
    return get_cache_directory() / "estimates" / key


def get_demo_directory(revision: int) -> Path:
    """Return the directory of the synthetic demo data set."""
    return get_cache_directory() / f"demo-{revision}"
