"""Reads and writes JSON cache files. A file that is empty, truncated or of another schema counts as absent."""

from collections.abc import Callable
from pathlib import Path

import msgspec

from benchmark.files import write_bytes_atomic
from benchmark.log import logger


def load_or_compute[Value](path: Path, value_type: type[Value], compute: Callable[[], Value]) -> Value:
    """Return the value that is cached at `path`, or else compute and cache it.

    Args:
        path: The cache file, from `cache_paths`.
        value_type: The type of the value: any that msgspec decodes, such as a list of dataclasses.
        compute: Returns the value, which must not be None.
    """
    value = load_cached_value(path, value_type)
    if value is None:
        value = compute()
        save_cached_value(path, value)
    return value


def load_cached_value[Value](path: Path, value_type: type[Value]) -> Value | None:
    """Return the value of `value_type` that is cached at `path`, or None if the file is absent or damaged."""
    try:
        return msgspec.json.decode(path.read_bytes(), type=value_type)
    except FileNotFoundError:
        return None
    except msgspec.DecodeError, UnicodeDecodeError:
        log_damaged_cache_file(path)
        return None


def save_cached_value(path: Path, value: object) -> None:
    """Write `value` to the cache file at `path` atomically."""
    write_bytes_atomic(path, msgspec.json.encode(value))


def log_damaged_cache_file(path: Path) -> None:
    """Log that the cache file at `path` is being recomputed."""
    logger.warning(f"The cache file {path} is damaged. Recomputing it.")
