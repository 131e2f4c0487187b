"""The files behind a user's method, under the names that stored runs give them.

Runs get published, so they name no directory outside the working directory. The location of a file outside it is kept
in the cache directory instead.
"""

import os
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from benchmark.files import compute_digest, compute_file_sha256, get_cache_directory, walk_files, write_bytes_atomic

EXTERNAL_PREFIX = "<external>/"


@dataclass(frozen=True)
class TrackedFile:
    """A file or directory, by its absolute `path`, with the `digest` of its content."""

    path: Path
    digest: str

    @property
    def stored_name(self) -> str:
        """The path relative to the working directory, or else `<external>/NAME#DIGEST`."""
        if self.path.is_relative_to(Path.cwd()) and ".." not in self.path.parts:
            return self.path.relative_to(Path.cwd()).as_posix()
        return f"{EXTERNAL_PREFIX}{self.path.name}#{self.digest[:8]}"


def compute_content_digest(path: Path) -> str:
    """Return the SHA-256 of the file `path`, or the digest of the files under the directory `path`."""
    if path.is_dir():
        return compute_digest([compute_file_sha256(file) for file in walk_files(path)])
    return compute_file_sha256(path)


def save_external_locations(files: Iterable[TrackedFile]) -> None:
    """Cache the paths of those of `files` that are outside the working directory, for `find_tracked_paths`."""
    paths_by_name: dict[str, set[bytes]] = defaultdict(set)
    for file in files:
        if file.stored_name.startswith(EXTERNAL_PREFIX):
            paths_by_name[file.stored_name].add(os.fsencode(file.path))
    for name, paths in paths_by_name.items():
        write_bytes_atomic(_get_location_path(name), b"\0".join(sorted(paths)))


def find_tracked_paths(stored_name: str) -> list[Path]:
    """Return the paths that have `stored_name` in this working directory. The list is empty if they are unknown."""
    if not stored_name.startswith(EXTERNAL_PREFIX):
        return [Path(stored_name)]
    location_path = _get_location_path(stored_name)
    if not location_path.is_file():
        return []
    return [Path(os.fsdecode(path)) for path in location_path.read_bytes().split(b"\0") if path]


def _get_location_path(stored_name: str) -> Path:
    return get_cache_directory() / "locations" / compute_digest(os.fsencode(Path.cwd()), stored_name)
