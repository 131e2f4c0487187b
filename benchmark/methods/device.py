"""Selects a torch device, and configures torch in a worker process."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from threadpoolctl import threadpool_limits

from benchmark.errors import InputError


def select_device(device: str | None) -> str:
    """Validate a device name, or choose the default.

    Args:
        device: "cpu", "cuda", "cuda:N", or `None` for the default.

    Returns:
        `device` if given, else "cuda" if it is available, else "cpu".

    Raises:
        InputError: `device` is not available.
    """
    if device is None:
        return "cuda" if torch.cuda.is_available() else "cpu"
    available_devices = ["cpu"]
    if torch.cuda.is_available():
        available_devices.append("cuda")
    available_devices += [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    if device not in available_devices:
        raise InputError(f"There is no device '{device}' on this machine. Choose from: {', '.join(available_devices)}.")
    return device


def configure_device(device: str | None) -> str:
    """Configure this process for fast, deterministic training, and return `select_device(device)`."""
    device = select_device(device)
    # Weight decay drives unused weights into the denormal range, where CPU arithmetic is many times slower.
    torch.set_flush_denormal(True)
    if device != "cpu":
        os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
        torch.cuda.set_device(torch.device(device).index or 0)
        torch.use_deterministic_algorithms(True, warn_only=True)
        torch.utils.deterministic.fill_uninitialized_memory = False  # type: ignore[attr-defined]
    return device


@contextmanager
def limit_threads(thread_count: int) -> Iterator[None]:
    """Within this context, torch and the loaded BLAS and OpenMP libraries use at most `thread_count` threads."""
    previous_count = torch.get_num_threads()
    thread_count = min(thread_count, previous_count)
    torch.set_num_threads(thread_count)
    try:
        with threadpool_limits(thread_count):
            yield
    finally:
        torch.set_num_threads(previous_count)
