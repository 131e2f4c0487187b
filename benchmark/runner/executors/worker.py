"""A subprocess that runs jobs on one device, so that a method that crashes or exhausts memory affects no other job.

Parent and worker exchange pickles over the worker's standard input and output. A request is `(action, job, blocking)`,
where `action` is `run` or `features`. A reply is `(kind, payload)`, where `kind` is `progress`, `result` or `error`.
The worker exits when its input closes, so it never outlives a killed parent.
"""

import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import traceback
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from benchmark.errors import InputError
from benchmark.files import get_cache_directory
from benchmark.methods.loader import USER_MODULE_PREFIX, get_search_path
lazy from benchmark.methods.device import configure_device
lazy from benchmark.runner.execute import execute_job
lazy from benchmark.runner.features import build_job_methods, load_job_features
lazy from benchmark.runner.job import Job, StageCallback

# By default glibc returns each large tensor's memory to the kernel, and faults it in again at every training step.
# Transparent huge pages make the first use of that memory cheaper. Other allocators ignore these variables.
MALLOC_ENVIRONMENT = {
    "MALLOC_MMAP_MAX_": "0",
    "MALLOC_TRIM_THRESHOLD_": str(2**40),
    "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",
}
SIGKILL_RETURN_CODE = -9


class JobFailedError(Exception):
    """A job raised an exception, or its worker process exited."""


class Worker:
    """The parent's handle on a worker process, which it restarts after a crash.

    Args:
        device: The torch device, or None to let the process select one.
        thread_count: The number of OpenMP threads, or None for the default.
    """

    def __init__(self, device: str | None, thread_count: int | None = None) -> None:
        self.device = device
        self.process: Any = None
        self.is_stopped = False
        self.environment = dict(MALLOC_ENVIRONMENT)
        if thread_count:
            self.environment["OMP_NUM_THREADS"] = str(thread_count)

    def start_process(self) -> None:
        """Start the process unless it is running, and set `device` to the one that it selected."""
        if self.is_stopped:
            raise JobFailedError("its worker was stopped")
        if self.process is not None and self.process.poll() is None:
            return
        command = [sys.executable, "-P", "-m", __name__]
        if self.device:
            command.append(self.device)
        self.process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=self.environment | os.environ | {"PYTHONPATH": os.pathsep.join(get_search_path())},
        )
        # `stop_process` may have run in another thread before `process` was set.
        if self.is_stopped:
            self.process.kill()
        self.device = self._receive_result(on_progress=lambda stage, fraction: None)

    def stop_process(self) -> None:
        """Kill the process, if there is one, and wait until it exits. No request starts another."""
        self.is_stopped = True
        if self.process:
            self.process.kill()
            self.process.wait()

    def run_job(self, job: Job, *, on_progress: StageCallback, blocking: bool) -> bool:
        """Call `execute_job` with these arguments in the process, and return its result.

        Raises:
            JobFailedError: If the job fails or the process exits.
            OSError: If the results directory or the cache cannot be written.
        """
        self._send_request("run", job, blocking=blocking)
        return self._receive_result(on_progress)

    def cache_features(self, job: Job, on_progress: StageCallback) -> None:
        """Compute and cache the features of `job` in the process, reporting to `on_progress`.

        Raises:
            JobFailedError: If a feature fails or the process exits.
        """
        self._send_request("features", job, blocking=False)
        self._receive_result(on_progress)

    def _send_request(self, action: str, job: Job, *, blocking: bool) -> None:
        self.start_process()
        # If the process has exited, `_receive_result` reports it.
        with suppress(BrokenPipeError):
            _write_message(self.process.stdin, (action, job, blocking))

    def _receive_result(self, on_progress: StageCallback) -> Any:
        while True:
            try:
                kind, payload = pickle.load(self.process.stdout)
            except EOFError, pickle.UnpicklingError:
                return_code = self.process.wait()
                hint = ", as happens when memory runs out" if return_code == SIGKILL_RETURN_CODE else ""
                raise JobFailedError(f"its process ended with status {return_code}{hint}") from None
            if kind == "error":
                raise payload
            if kind == "result":
                return payload
            stage, fraction = payload
            on_progress(stage, fraction)


def summarize_exception(error: BaseException) -> str:
    """Format `error` with the file name and line of its innermost frame in a user's code, or else in any code."""
    frames = list(traceback.walk_tb(error.__traceback__))
    user_frames = [
        (frame, line) for frame, line in frames if frame.f_globals.get("__name__", "").startswith(USER_MODULE_PREFIX)
    ]
    frame, line = (user_frames or frames)[-1]
    # The message is stored and may be published, so it names no directory.
    return f"{type(error).__name__}: {error} ({Path(frame.f_code.co_filename).name}, line {line})"


def serve_requests(device: str | None) -> None:
    """Run the main loop of the worker process on `device`, or on the default device if it is None."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    request_stream, reply_stream = _detach_standard_streams()
    requests: queue.SimpleQueue = queue.SimpleQueue()
    threading.Thread(target=_read_requests, args=(request_stream, requests), daemon=True).start()

    def send_reply(kind: str, payload: object) -> None:
        try:
            _write_message(reply_stream, (kind, payload))
        except BrokenPipeError:
            os._exit(1)

    def send_progress(stage: str, fraction: float) -> None:
        send_reply("progress", (stage, fraction))

    try:
        device = configure_device(device)
    except InputError as error:
        send_reply("error", error)
        os._exit(1)
    send_reply("result", device)

    while True:
        action, job, blocking = requests.get()
        try:
            if action == "features":
                for method in build_job_methods(job):
                    load_job_features(job, method, send_progress)
                send_reply("result", None)
            else:
                send_reply("result", execute_job(job, device=device, on_progress=send_progress, blocking=blocking))
        except (Exception, SystemExit) as error:
            if os.environ.get("BENCH_DEBUG"):
                traceback.print_exc()
            if _is_write_error(error, job):
                send_reply("error", error)
            else:
                send_reply("error", JobFailedError(summarize_exception(error)))


def _is_write_error(error: BaseException, job: Job) -> bool:
    """Return whether `error` is a failure to write the results or the cache, which every later job would repeat."""
    if not isinstance(error, OSError) or isinstance(error, FileNotFoundError) or not isinstance(error.filename, str):
        return False
    path = Path(error.filename)
    return path.is_relative_to(job.store.directory) or path.is_relative_to(get_cache_directory())


def _detach_standard_streams() -> tuple[IO[bytes], IO[bytes]]:
    """Return private copies of stdin and stdout. A method then reads from the null device and prints to stderr."""
    request_stream = os.fdopen(os.dup(0), "rb")
    reply_stream = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return request_stream, reply_stream


def _read_requests(stream: IO[bytes], requests: queue.SimpleQueue) -> None:
    """Move messages from `stream` to `requests`, and exit the process when `stream` closes."""
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            requests.put(pickle.load(stream))
    os._exit(1)


def _write_message(stream: IO[bytes], message: object) -> None:
    pickle.dump(message, stream)
    stream.flush()


if __name__ == "__main__":
    # Imported under its real name, so that the parent can unpickle `JobFailedError`.
    from benchmark.runner.executors import worker

    worker.serve_requests(sys.argv[1] if len(sys.argv) > 1 else None)
