"""Fetches a published data set. It is extracted and verified in a staging directory, then renamed atomically."""

import gzip
import hashlib
import shutil
import tarfile
import zipfile
import zlib
from pathlib import Path, PurePosixPath, PureWindowsPath

import requests
from filelock import FileLock

from benchmark.data.manifest import Download, Manifest
from benchmark.data.options import DatasetOptions
from benchmark.data.reader import read_path
from benchmark.data.releases import find_release_differences
from benchmark.data.transfer import download_file
from benchmark.data.validation import validate_audio
from benchmark.errors import InputError
from benchmark.files import attach_path_to_errors, walk_files
from benchmark.log import logger
from benchmark.parallel import map_parallel
from benchmark.progress import ProgressCallback, show_progress


def fetch_dataset(manifest: Manifest, origin: Path | None = None) -> None:
    """Store a data set in `manifest.directory`, unless that directory exists.

    Args:
        manifest: The data set to fetch.
        origin: A local archive or directory to use instead of a download. A directory may differ from the release.

    Raises:
        InputError: If the download fails, the archive is invalid, or the content is not the expected data set.
        OSError: If the data set cannot be written.
    """
    if origin and not origin.exists():
        raise InputError(f"There is no file or directory {origin}.")
    staging_directory = manifest.directory.with_name(f".{manifest.name}.partial")
    staging_directory.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(staging_directory.with_suffix(".lock")):
        if manifest.directory.exists():
            logger.info(
                f"{manifest.title} is already in {manifest.directory}. Delete that directory to fetch it again."
            )
            return
        shutil.rmtree(staging_directory, ignore_errors=True)
        content_directory = staging_directory / manifest.name
        content_directory.mkdir(parents=True)
        try:
            with attach_path_to_errors(content_directory):
                if origin:
                    _import_local_copy(manifest, origin, content_directory)
                else:
                    _import_download(manifest, content_directory)
            content_directory.rename(manifest.directory)
        finally:
            shutil.rmtree(staging_directory)


def _import_local_copy(manifest: Manifest, origin: Path, output_directory: Path) -> None:
    if origin.is_dir():
        # Reject a different data set before copying it.
        read_path(origin, DatasetOptions(), expected_manifest=manifest)
        _copy_directory(origin, output_directory)
    else:
        _verify_archive(origin, manifest.download)
        _extract_archive(origin, output_directory)
    _verify_content(output_directory, manifest, require_official=False)


def _import_download(manifest: Manifest, output_directory: Path) -> None:
    """Download, extract and verify the archive. It is kept after a failure, unless it may be the cause."""
    archive_path = manifest.directory.with_name(f".{manifest.name}.archive")
    if not archive_path.exists():
        _download_archive(manifest, archive_path)
    has_verified_checksum = False
    try:
        _verify_archive(archive_path, manifest.download)
        has_verified_checksum = manifest.download.md5 is not None
        _extract_archive(archive_path, output_directory)
        _verify_content(output_directory, manifest, require_official=True)
    except BaseException as error:
        if isinstance(error, InputError) and not has_verified_checksum:
            archive_path.unlink()
        else:
            logger.info(f"The archive is kept in {archive_path}. The same command resumes from it.")
        raise
    archive_path.unlink()


def _download_archive(manifest: Manifest, archive_path: Path) -> None:
    url = manifest.download.url
    logger.info(f"Downloading {manifest.title} ({manifest.licence}) from {url}")
    with show_progress(f"Downloading {manifest.title}") as on_progress:
        try:
            download_file(url, archive_path, on_progress)
        except requests.RequestException as error:
            raise InputError(
                f"Could not download {url}: {error}\n"
                "Run the command again to resume, or download the file manually and run: "
                f"bench data fetch {manifest.name} --from FILE"
            ) from None


def _verify_archive(archive_path: Path, download: Download) -> None:
    """Check the archive's size and MD5 checksum, if the manifest has them."""
    size_bytes = archive_path.stat().st_size
    if download.bytes not in (None, size_bytes):
        reason = f"it has {size_bytes:,} bytes, not {download.bytes:,}"
    elif download.md5 and _compute_md5(archive_path) != download.md5:
        reason = f"its MD5 checksum is not {download.md5}"
    else:
        return
    raise InputError(
        f"The archive is not the official one: {reason}. Download it again. "
        "To use a different copy, extract it and pass its directory to --from."
    )


def _compute_md5(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()


def _verify_content(directory: Path, manifest: Manifest, *, require_official: bool) -> None:
    """Check that `directory` is a readable copy of the data set and, with `require_official`, an unmodified one."""
    dataset = validate_audio(read_path(directory, DatasetOptions(), expected_manifest=manifest), skip_bad=False)
    differences = find_release_differences(dataset)
    if differences and require_official:
        raise InputError(f"The download is not the official {manifest.title}: {'; '.join(differences)}.")


def _extract_archive(archive_path: Path, output_directory: Path) -> None:
    try:
        with show_progress("Extracting") as on_progress:
            if zipfile.is_zipfile(archive_path):
                _extract_zip(archive_path, output_directory, on_progress)
            else:
                _extract_tar(archive_path, output_directory, on_progress)
    except (tarfile.TarError, zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise InputError(f"The archive is invalid: {str(error).splitlines()[0]}") from None


def _extract_zip(archive_path: Path, output_directory: Path, on_progress: ProgressCallback) -> None:
    with zipfile.ZipFile(archive_path) as archive:
        names = archive.namelist()
        for index, name in enumerate(names):
            _check_member_path(name)
            archive.extract(name, output_directory)
            on_progress(index / len(names))


def _extract_tar(archive_path: Path, output_directory: Path, on_progress: ProgressCallback) -> None:
    with archive_path.open("rb") as file, tarfile.open(fileobj=file) as archive:
        for member in archive:
            _check_member_path(member.name)
            archive.extract(member, output_directory, filter="data")
            on_progress(file.tell() / archive_path.stat().st_size)


def _check_member_path(name: str) -> None:
    """Raise `InputError` if `name` is absolute or contains `..`, as a POSIX path or as a Windows path."""
    if any(path.anchor or ".." in path.parts for path in (PurePosixPath(name), PureWindowsPath(name))):
        raise InputError(f"The archive is invalid: its path '{name}' is outside the extraction directory.")


def _copy_directory(source_directory: Path, output_directory: Path) -> None:
    def copy_file(source_path: Path) -> None:
        output_path = output_directory / source_path.relative_to(source_directory)
        output_path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source_path, output_path)

    with show_progress("Copying") as on_progress:
        map_parallel(copy_file, list(walk_files(source_directory)), on_progress)
