"""Control of the global random number generators of Python, NumPy and torch."""

import random
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch


def seed_global_generators(seed: int) -> None:
    """Seed the global generators with `seed`, for methods that use them."""
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
    torch.manual_seed(seed)


@contextmanager
def preserve_random_state() -> Iterator[None]:
    """Restore the state of the global generators after the block."""
    python_state = random.getstate()
    numpy_state = np.random.get_state()  # noqa: NPY002
    cuda_devices = [torch.cuda.current_device()] if torch.cuda.is_initialized() else []
    with torch.random.fork_rng(cuda_devices):
        yield
    random.setstate(python_state)
    np.random.set_state(numpy_state)  # noqa: NPY002
