"""Downloads one file over HTTP, retrying and resuming with `Range` requests."""

import time
from http import HTTPStatus
from importlib.metadata import version
from pathlib import Path

import requests

from benchmark.files import attach_path_to_errors
from benchmark.log import logger
from benchmark.progress import ProgressCallback

RETRY_DELAYS_SECONDS = (1, 2, 4, 8, 16, 32)
"""The delay after each consecutive attempt that received nothing new."""
MAX_RETRY_AFTER_SECONDS = 300
TIMEOUT_SECONDS = 60
_CHUNK_BYTES = 2**16
_TRANSIENT_CLIENT_STATUSES = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)


def download_file(url: str, output_path: Path, on_progress: ProgressCallback) -> None:
    """Download `url` to `output_path`. An interrupted download stays in a `.part` file, which the next call resumes.

    Raises:
        requests.RequestException: If the server refuses the request, or all retries fail.
        OSError: If the file cannot be written.
    """
    partial_path = output_path.with_name(f"{output_path.name}.part")
    partial_path.touch()
    max_received_bytes = partial_path.stat().st_size
    failure_count = 0
    while True:
        try:
            _request_remainder(url, partial_path, on_progress)
            break
        except requests.RequestException as error:
            if partial_path.stat().st_size > max_received_bytes:
                max_received_bytes = partial_path.stat().st_size
                failure_count = 0
            if failure_count == len(RETRY_DELAYS_SECONDS) or not _is_transient(error):
                if not partial_path.stat().st_size:
                    partial_path.unlink()
                raise
            delay_seconds = max(RETRY_DELAYS_SECONDS[failure_count], _get_retry_after_seconds(error))
            logger.warning(f"The download was interrupted ({type(error).__name__}). Retrying in {delay_seconds} s.")
            time.sleep(delay_seconds)
            failure_count += 1
    partial_path.replace(output_path)


def _request_remainder(url: str, partial_path: Path, on_progress: ProgressCallback) -> None:
    """Append the bytes that `partial_path` lacks, or overwrite it if the server cannot resume."""
    received_bytes = partial_path.stat().st_size
    # Zenodo has blocked the default user agent of requests. A range must count the file's own bytes, not gzip's.
    headers = {"User-Agent": f"escbench/{version('escbench')}", "Accept-Encoding": "identity"}
    if received_bytes:
        headers["Range"] = f"bytes={received_bytes}-"
    with requests.get(url, headers=headers, stream=True, timeout=TIMEOUT_SECONDS) as response:
        if received_bytes and response.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            if response.headers.get("Content-Range") != f"bytes */{received_bytes}":
                partial_path.write_bytes(b"")
                _request_remainder(url, partial_path, on_progress)
            return
        response.raise_for_status()
        if response.status_code != HTTPStatus.PARTIAL_CONTENT:
            received_bytes = 0
        content_bytes = int(response.headers.get("Content-Length", 0))
        total_bytes = received_bytes + content_bytes
        with attach_path_to_errors(partial_path), partial_path.open("ab" if received_bytes else "wb") as file:
            for chunk in response.iter_content(_CHUNK_BYTES):
                received_bytes += file.write(chunk)
                on_progress(received_bytes / total_bytes if content_bytes else 0)


def _is_transient(error: requests.RequestException) -> bool:
    if error.response is None:
        return True
    status = error.response.status_code
    return status >= HTTPStatus.INTERNAL_SERVER_ERROR or status in _TRANSIENT_CLIENT_STATUSES


def _get_retry_after_seconds(error: requests.RequestException) -> int:
    value = "" if error.response is None else error.response.headers.get("Retry-After", "")
    return min(int(value), MAX_RETRY_AFTER_SECONDS) if value.isdecimal() else 0
