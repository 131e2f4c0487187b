"""Finds audio files on disk, and resolves the paths in a table to them."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path, PurePosixPath

from benchmark.data.audio import AUDIO_SUFFIXES
from benchmark.data.subset_names import find_subset_in_path
from benchmark.files import walk_files
from benchmark.log import logger

METADATA_DIRECTORY_NAMES = ("meta", "metadata")
SEGMENT_FRAGMENT = re.compile(r"#t=(\d+(?:\.\d*)?),(\d+(?:\.\d*)?)$")


def has_audio_suffix(name: str) -> bool:
    """Return whether the file name or path `name` ends with the suffix of an audio format."""
    return name[name.rfind(".") :].lower() in AUDIO_SUFFIXES


def find_audio_files(root: Path) -> list[Path]:
    """Return the files under `root` that have an audio suffix, in sorted order."""
    return [path for path in walk_files(root) if has_audio_suffix(path.name)]


def get_absolute_path(path: Path) -> Path:
    """Make `path` absolute without resolving links, which would lose the name that the user gave."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def find_common_directory(paths: Sequence[Path]) -> Path:
    """Return the deepest directory that contains all the files `paths`, which are absolute."""
    return Path(os.path.commonpath({os.path.dirname(path) for path in paths}))  # noqa: PTH120 - much faster


def format_segment_fragment(start_seconds: float, end_seconds: float) -> str:
    """Format the suffix of a segment's name, `#t=START,END`, to the microsecond."""
    start, end = (f"{seconds:.6f}".rstrip("0").rstrip(".") for seconds in (start_seconds, end_seconds))
    return f"#t={start},{end}"


def format_path(path: Path) -> str:
    """Format `path` independently of the file system: forward slashes, Unicode NFC and escaped invalid bytes."""
    return unicodedata.normalize("NFC", os.fsencode(path.as_posix()).decode(errors="backslashreplace"))


def parse_path_cell(cell: str) -> PurePosixPath:
    """Parse the path in `cell`, which may use slashes or backslashes."""
    return PurePosixPath(cell.replace("\\", "/"))


def parse_file_name(cell: str) -> str:
    """Return the last component of the path in `cell`."""
    return parse_path_cell(cell).name


def normalize_path_components(path: PurePosixPath) -> tuple[str, ...]:
    """Return the components of `path`, case-folded, without an audio suffix and with a canonical segment fragment."""
    name, fragment = path.name, ""
    if match := SEGMENT_FRAGMENT.search(name):
        name, fragment = name[: match.start()], format_segment_fragment(float(match[1]), float(match[2]))
    if has_audio_suffix(name):
        name = name[: name.rfind(".")]
    return tuple(component.casefold() for component in (*path.parts[:-1], name + fragment))


def has_same_suffix(first: Sequence[str], second: Sequence[str]) -> bool:
    """Return whether the longer of the component sequences `first` and `second` ends with the shorter."""
    return all(a == b for a, b in zip(reversed(first), reversed(second), strict=False))


def get_table_root(table_path: Path) -> Path:
    """Return the directory of the data set that a table describes: its own, or the parent of a metadata directory."""
    if table_path.parent.name.casefold() in METADATA_DIRECTORY_NAMES:
        return table_path.parent.parent
    return table_path.parent


class AudioLocator:
    """Resolves the cells of a table's path column to audio files.

    Attributes:
        table_path: The table, for messages.
        base_directory: The directory that the cells are relative to.
        search_directory: The directory under which a file is searched for otherwise, if any.
        subset: The table's subset, if it has one. It decides between files of one name in several subsets.
        ambiguous_path_errors: One message for each cell so far that matched several files. They are raised only by
            commands that open the audio.
    """

    def __init__(
        self, table_path: Path, *, base_directory: Path, search_directory: Path | None, subset: str | None = None
    ) -> None:
        self.table_path = table_path
        self.base_directory = base_directory
        self.search_directory = search_directory
        self.subset = subset
        self.ambiguous_path_errors: list[str] = []

    @cached_property
    def audio_files(self) -> list[Path]:
        """The audio files under `search_directory`."""
        try:
            return find_audio_files(self.search_directory) if self.search_directory else []
        except PermissionError as error:
            # A list may lie anywhere, and need no search at all.
            logger.warning(f"{self.search_directory} is not searched for audio: {error.filename} is not readable.")
            return []

    @cached_property
    def _files_by_stem(self) -> dict[str, list[tuple[tuple[str, ...], Path]]]:
        """The normalized components and the path of each of `audio_files`."""
        files_by_stem = defaultdict(list)
        for path in self.audio_files:
            relative_path = Path(*path.parts[len(self.search_directory.parts) :])  # type: ignore[union-attr]
            components = normalize_path_components(PurePosixPath(format_path(relative_path)))
            files_by_stem[components[-1]].append((components, path))
        return files_by_stem

    @cached_property
    def _outer_directories(self) -> list[str]:
        """Where a list in a subdirectory, such as Kaldi's `data/train`, usually has its paths from."""
        if not self.search_directory:
            return []
        return list(dict.fromkeys(map(str, [*self.base_directory.parents[:2], Path.cwd()])))

    def locate_file(self, cell: str) -> Path:
        """Resolve `cell` relative to `base_directory`, else by a search, else relative to an outer directory.

        Returns:
            The best match or, without a unique one, the nonexistent path relative to `base_directory`.
        """
        # These functions of os.path take a name of any length, and are much faster than pathlib on a large table.
        relative_path = os.path.expanduser(cell.replace("\\", "/"))  # noqa: PTH111
        direct_path = os.path.join(self.base_directory, relative_path)  # noqa: PTH118
        if os.path.isfile(direct_path):  # noqa: PTH113
            return _normalize_existing_path(direct_path)
        matches = self._find_best_matches(parse_path_cell(cell)) if self._files_by_stem else []
        if len(matches) == 1:
            return matches[0]
        if matches:
            self.ambiguous_path_errors.append(
                f"{self.table_path}: '{cell}' matches both {matches[0]} and {matches[1]}. Include its directory."
            )
        elif "/" in relative_path:
            for directory in self._outer_directories:
                if os.path.isfile(outer_path := f"{directory}/{relative_path}"):  # noqa: PTH113
                    return _normalize_existing_path(outer_path)
        return Path(direct_path)

    def _find_best_matches(self, cell_path: PurePosixPath) -> list[Path]:
        """Return the files that tie for the best match: in the table's subset, at the closest depth, of exact name."""
        cell_components = normalize_path_components(cell_path)
        candidates = [
            (components, path)
            for components, path in self._files_by_stem.get(cell_components[-1], ())
            if has_same_suffix(components, cell_components)
        ]
        paths_by_rank = defaultdict(list)
        for components, path in candidates:
            is_in_other_subset = len(candidates) > 1 and self.subset not in (None, find_subset_in_path(components[:-1]))
            depth_difference = abs(len(components) - len(cell_components))
            paths_by_rank[is_in_other_subset, depth_difference, path.name != cell_path.name].append(path)
        return sorted(paths_by_rank[min(paths_by_rank)]) if paths_by_rank else []


def _normalize_existing_path(path: str) -> Path:
    return Path(path).resolve() if ".." in path.split("/") else Path(path)
