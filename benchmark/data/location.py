"""Resolves the value of `--data` to a path."""

from pathlib import Path

from benchmark.data.demo import DEMO_NAME
from benchmark.data.manifest import Manifest, find_manifest_by_name, load_manifests
from benchmark.errors import InputError, build_unknown_name_error
from benchmark.files import StrPath


def resolve_dataset_path(data: StrPath) -> Path:
    """Return the existing directory or table that `data` identifies.

    Args:
        data: A path, or the name of a fetched data set.

    Raises:
        InputError: If `data` identifies nothing, or is both a fetched data set's name and a different relative path.
    """
    path = Path(data).expanduser()
    manifest = find_manifest_by_name(data)
    if manifest and manifest.directory.is_dir():
        if path.exists() and not path.samefile(manifest.directory):
            raise InputError(
                f"'{data}' is both a fetched data set and a relative path. Write ./{data} or {manifest.directory}."
            )
        return manifest.directory
    if path.exists():
        return path
    if manifest:
        raise InputError(f"{manifest.title} has not been fetched. Run: bench data fetch {manifest.name}")
    if len(path.parts) > 1 or path.suffix:
        raise InputError(f"There is no file or directory {path}.")
    raise build_unknown_name_error("data set or directory", str(data), [*load_manifests(), DEMO_NAME])


def find_manifest_by_directory(path: Path) -> Manifest | None:
    """Return the manifest of the data set that `bench data fetch` stored at `path`, if any."""
    for manifest in load_manifests().values():
        if manifest.directory.is_dir() and path.samefile(manifest.directory):
            return manifest
    return None
