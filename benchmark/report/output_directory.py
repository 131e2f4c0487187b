"""Writing a report's files. Only unmodified files of an earlier report are replaced or deleted."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

import msgspec

from benchmark.errors import InputError
from benchmark.files import compute_file_sha256, write_bytes_atomic
from benchmark.text import format_truncated_list

CHECKSUM_FILE_NAME = ".escbench-report.json"
"""Lists the relative path and the SHA-256 of each generated file."""
SUBDIRECTORY_NAMES = ("tables", "figures")


def write_report_directory(output_directory: Path, contents: Mapping[str, bytes]) -> None:
    """Write a report, and delete the files of an earlier report that it no longer has.

    Args:
        output_directory: The report's directory. It is created if needed.
        contents: The content of each file, by relative POSIX path.

    Raises:
        InputError: A file that the user created or edited would be overwritten. Nothing is written.
    """
    directories = [output_directory, *(output_directory / name for name in SUBDIRECTORY_NAMES)]
    for directory in directories:
        if directory.is_file():
            raise InputError(f"{directory} is a file. The report needs a directory there.")
    checksum_path = output_directory / CHECKSUM_FILE_NAME
    new_checksums = {(name, hashlib.sha256(content).hexdigest()) for name, content in contents.items()}
    all_checksums = _load_checksums(checksum_path) | new_checksums
    existing_names = {
        path.relative_to(output_directory).as_posix() for directory in directories for path in directory.glob("*")
    }
    generated_names = {
        name
        for name in existing_names & {name for name, _ in all_checksums}
        if (output_directory / name).is_file() and (name, compute_file_sha256(output_directory / name)) in all_checksums
    }
    if conflicts := sorted((existing_names - generated_names) & contents.keys()):
        raise InputError(
            f"{output_directory} contains {format_truncated_list(conflicts)}, which no report wrote, or which was "
            "edited since. Nothing was replaced. Move it, or give another --out."
        )
    # If the writes below are interrupted, the next report recognizes both the old and the new files.
    write_bytes_atomic(checksum_path, msgspec.json.encode(sorted(all_checksums)))
    for name, content in contents.items():
        write_bytes_atomic(output_directory / name, content)
    for name in generated_names - contents.keys():
        (output_directory / name).unlink()
    write_bytes_atomic(checksum_path, msgspec.json.encode(sorted(new_checksums)))


def _load_checksums(path: Path) -> set[tuple[str, str]]:
    try:
        return msgspec.json.decode(path.read_bytes(), type=set[tuple[str, str]])
    except FileNotFoundError, msgspec.DecodeError:
        return set()
