"""Times commands in alternating slices, so that a machine whose speed drifts treats them alike. POSIX only."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field


@dataclass
class SlicedCommand:
    """A command that runs alone for `slice_seconds` at a time. Slices in proportion to the work end together."""

    arguments: list[str]
    slice_seconds: float
    environment: dict[str, str] = field(default_factory=dict)


def measure_in_slices(commands):
    """Run all `commands` to their end, one at a time in turns, and return the seconds for which each one ran."""
    seconds = [0.0] * len(commands)
    with ExitStack() as stack:
        log = stack.enter_context(tempfile.TemporaryFile("w+"))
        processes = [start_stopped(command, log, stack) for command in commands]
        while any(process.returncode is None for process in processes):
            for index, (command, process) in enumerate(zip(commands, processes, strict=True)):
                if process.returncode is None:
                    seconds[index] += run_slice(process, command.slice_seconds)
                if process.returncode:
                    log.seek(0)
                    sys.exit(log.read())
    return seconds


def start_stopped(command, log, stack):
    """Start `command` in a stopped process group, which is killed when `stack` closes."""
    process = subprocess.Popen(
        command.arguments, env=os.environ | command.environment, stdout=log, stderr=log, process_group=0
    )
    stack.callback(signal_group, process, signal.SIGKILL)
    signal_group(process, signal.SIGSTOP)
    return process


def run_slice(process, slice_seconds):
    """Let `process` and its children run for up to `slice_seconds`, and return the elapsed seconds."""
    start_time = time.perf_counter()
    signal_group(process, signal.SIGCONT)
    with suppress(subprocess.TimeoutExpired):
        process.wait(slice_seconds)
    signal_group(process, signal.SIGSTOP)
    return time.perf_counter() - start_time


def signal_group(process, signal_number):
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal_number)
