"""File system helpers: the user's directories, content digests and atomic writes."""

import hashlib
import os
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
import platformdirs

from benchmark.errors import InputError

StrPath = str | os.PathLike[str]


def get_cache_directory() -> Path:
    """Return `BENCH_CACHE`, or else the user's cache directory. `data.cache_paths` defines its layout."""
    return Path(os.environ.get("BENCH_CACHE") or platformdirs.user_cache_dir("escbench")).expanduser().absolute()


def get_data_directory() -> Path:
    """Return the directory of fetched data sets: `BENCH_DATA`, or else the user's data directory."""
    return Path(os.environ.get("BENCH_DATA") or platformdirs.user_data_dir("escbench")).expanduser().absolute()


def format_public_path(path: StrPath) -> str:
    """Format `path` for stored results. Those get published, so it names no directory above the working directory."""
    if not Path(path).is_absolute():
        return os.fspath(path)
    if Path(path).is_relative_to(Path.cwd()):
        return Path(path).relative_to(Path.cwd()).as_posix()
    return Path(path).name


def compute_digest(*values: object) -> str:
    """Hash JSON-serializable `values` to 20 hexadecimal digits. Stored results are keyed by it: it must not change."""
    return hashlib.sha256(msgspec.json.encode(values, order="sorted")).hexdigest()[:20]


def compute_file_sha256(path: Path) -> str:
    """Return the SHA-256 of the file at `path`, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def walk_files(root: Path, ancestors: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """Yield the files under `root` in sorted order, following symbolic links and skipping hidden and macOS files.

    Args:
        root: The directory to walk.
        ancestors: The resolved directories above `root`, which end a cycle of links.
    """
    resolved_root = root.resolve()
    if resolved_root in ancestors:
        return
    for entry in sorted(os.scandir(root), key=lambda entry: entry.name):
        if entry.name.startswith(".") or entry.name == "__MACOSX":
            continue
        if entry.is_dir():
            yield from walk_files(root / entry.name, ancestors | {resolved_root})
        else:
            yield root / entry.name


@contextmanager
def atomic_output_path(path: Path, durable: bool = True) -> Iterator[Path]:
    """Yield a temporary path, and rename it to `path` if the block raises no exception.

    Args:
        path: The final path. Its parent directories are created.
        durable: Whether to call `fsync` before the rename, so that the file survives a power failure.

    Raises:
        OSError: If the file cannot be written. Its `filename` is `path`, or the directory that cannot be created.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = path.with_name(f".{uuid.uuid4().hex}{path.suffix}")
    try:
        with attach_path_to_errors(path, temporary_path):
            yield temporary_path
            if durable:
                with temporary_path.open("rb+") as file:
                    os.fsync(file.fileno())
            temporary_path.replace(path)
    finally:
        with suppress(OSError):
            temporary_path.unlink()


@contextmanager
def attach_path_to_errors(path: Path, temporary_path: Path | None = None) -> Iterator[None]:
    """Make an `OSError` from the block name `path`, if it names no file, as on a full disk, or `temporary_path`."""
    try:
        yield
    except OSError as error:
        # A subclass that another library defines, such as a network error, is not about a file.
        is_unnamed = error.filename is None and type(error) in (OSError, PermissionError)
        if is_unnamed or (temporary_path and str(error.filename) == str(temporary_path)):
            raise OSError(error.errno, error.strerror or str(error), os.fspath(path)) from error
        raise


def write_bytes_atomic(path: Path, content: bytes) -> None:
    """Write `content` to `path`, so that a reader sees the old file or the complete new one."""
    with atomic_output_path(path) as temporary_path:
        temporary_path.write_bytes(content)


def check_outputs_not_inputs(outputs: Iterable[Path | None], inputs: Iterable[Path | None]) -> None:
    """Raise `InputError` if one of `outputs` is a directory or one of `inputs`. `None` entries are ignored."""
    existing_outputs = [output for output in outputs if output and output.exists()]
    if not existing_outputs:
        return
    for output in existing_outputs:
        if output.is_dir():
            raise InputError(f"{output} is a directory. Name a file to write.")
    for input_path in filter(None, inputs):
        for output in existing_outputs:
            if input_path.exists() and output.samefile(input_path):
                raise InputError(f"{output} is an input of this command, and is not overwritten. Name another file.")
