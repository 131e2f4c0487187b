"""Fusing a network's blocks with `torch.compile`, in long runs on a GPU.

Blocks are compiled one by one, since repeated blocks then share their kernels. Compiled kernels round differently from
torch's own, so whether a step uses them depends only on the settings and the step's index, never on timing.
"""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, wraps

import torch
from torch import Tensor, nn
from torch.utils._triton import has_triton

MIN_COMPILED_RUN_STEPS = 3000
"""In a shorter run, compiling takes longer than it saves."""
FIRST_COMPILED_STEP = 20
"""The BatchNorm momenta change before this step, and each value would be compiled again."""
# Past torch's default of 8 variants of one function, a worker's later runs would not be compiled.
RECOMPILE_LIMIT = 4096

_is_enabled = ContextVar("is_enabled", default=False)


def should_compile(device: str, step_count: int) -> bool:
    """Return whether a run of `step_count` steps on `device` is compiled. That needs Triton and a C compiler."""
    if device == "cpu" or step_count < MIN_COMPILED_RUN_STEPS:
        return False
    return has_triton() and any(map(shutil.which, (os.environ.get("CC", "gcc"), "clang")))


@contextmanager
def enable_compiled_blocks() -> Iterator[None]:
    """Within this context, the functions that `mark_compilable` decorates run compiled."""
    limits = {"recompile_limit": RECOMPILE_LIMIT, "accumulated_recompile_limit": RECOMPILE_LIMIT}
    token = _is_enabled.set(True)
    try:
        with torch._dynamo.config.patch(limits):
            yield
    finally:
        _is_enabled.reset(token)


def mark_compilable[**Parameters](function: Callable[Parameters, Tensor]) -> Callable[Parameters, Tensor]:
    """Decorate `function` to run compiled within `enable_compiled_blocks`, and unchanged elsewhere."""

    @cache
    def compile_function() -> Callable[Parameters, Tensor]:
        # Without `deterministic`, each process would choose its reduction kernels by timing them.
        return torch.compile(function, fullgraph=True, dynamic=False, options={"deterministic": True})

    @wraps(function)
    def call_function(*arguments: Parameters.args, **keywords: Parameters.kwargs) -> Tensor:
        selected = compile_function() if _is_enabled.get() else function
        return selected(*arguments, **keywords)

    return call_function


@mark_compilable
def apply_block(block: nn.Module, x: Tensor) -> Tensor:
    """Return `block(x)`, compiled where that is enabled."""
    return block(x)
