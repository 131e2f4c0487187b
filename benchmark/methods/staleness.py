"""Finds out whether the software that made a stored run is still the installed one. No user code is imported."""

from collections.abc import Callable, Mapping, Sequence
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from benchmark.methods.loader import compute_code_digest
from benchmark.methods.tracked_files import compute_content_digest, find_tracked_paths
from benchmark.storage.records import Run

OPTIONAL_LIBRARIES = ("transformers",)


def list_software_changes(runs: Sequence[Run], installed_versions: Mapping[str, str]) -> list[str]:
    """Describe each difference between the software that `runs` recorded and what is installed now.

    That covers Python, the libraries, escbench's code, and the source files and named files of a user's method.
    Scored predictions record no software, and so have no differences.

    Args:
        runs: The stored runs.
        installed_versions: The result of `get_software_versions`.
    """
    environments = {tuple(run.environment.items()) for run in runs if "python" in run.environment}
    changes = [change for items in environments for change in _list_version_changes(dict(items), installed_versions)]
    methods = [run.experiment.method for run in runs]
    for name, digest in {item for method in methods for item in method.source_files.items()}:
        changes += _list_file_changes(name, digest, lambda path: compute_code_digest([path]))
    for name, digest in {item for method in methods for item in method.named_files.items()}:
        changes += _list_file_changes(name, digest, compute_content_digest)
    return sorted(set(changes))


def _list_file_changes(stored_name: str, stored_digest: str, hash_path: Callable[[Path], str]) -> list[str]:
    paths = find_tracked_paths(stored_name)
    if not paths or not all(path.exists() for path in paths):
        return [f"{stored_name} cannot be found from the working directory"]
    if any(hash_path(path) != stored_digest for path in paths):
        return [f"{stored_name} was edited"]
    return []


def _list_version_changes(stored_versions: Mapping[str, str], installed_versions: Mapping[str, str]) -> list[str]:
    changes = []
    # A run without the digest is older than the code that stores it.
    if stored_versions.get("code") != installed_versions["code"]:
        changes.append("escbench's code changed")
    libraries = {*installed_versions, *OPTIONAL_LIBRARIES} - {"code"}
    for library in libraries.intersection(stored_versions):
        installed_version = installed_versions.get(library) or _get_optional_version(library)
        if stored_versions[library] != installed_version:
            changes.append(f"{library} was {stored_versions[library]} and is {installed_version}")
    return changes


def _get_optional_version(library: str) -> str:
    try:
        return version(library)
    except PackageNotFoundError:
        return "not installed"
