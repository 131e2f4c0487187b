"""Removing host overhead: a GPU processes a batch faster than Python can load it and launch hundreds of kernels.

So the clips stay on the device, no copy waits for it, and a CUDA graph launches a step's kernels all at once. None of
these changes a bit of the result.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn


def copy_to_device(array: np.ndarray, device: str | torch.device) -> Tensor:
    """Copy `array` to `device` without waiting for the kernels that are queued there."""
    return torch.from_numpy(array).to(device, non_blocking=True)


def has_spare_memory(device: str) -> bool:
    """Return whether `device` is a GPU with more than half of its memory free."""
    if device == "cpu":
        return False
    free_bytes, total_bytes = torch.cuda.mem_get_info(device)
    return free_bytes > total_bytes / 2


def cache_on_device(clips: Sequence[np.ndarray], device: str) -> Callable[[int], Tensor]:
    """Return a function that loads one of `clips` by index, and caches it on `device` while that has spare memory."""
    cache: dict[int, Tensor] = {}

    def load_clip(index: int) -> Tensor:
        if index in cache:
            return cache[index]
        clip = torch.from_numpy(clips[index])
        if has_spare_memory(device):
            clip = cache[index] = clip.to(device)
        return clip

    return load_clip


@dataclass(frozen=True)
class CapturedGraph:
    """A CUDA graph, with the tensors that it reads and the gradients that it writes."""

    graph: torch.cuda.CUDAGraph
    batch: Tensor
    targets: Tensor
    gradients: list[tuple[nn.Parameter, Tensor | None]]


class CudaGraphRunner:
    """Runs a forward and backward pass from CUDA graphs, one for each batch shape and mode."""

    def __init__(self, compute_gradients: Callable[[Tensor, Tensor], None], network: nn.Module) -> None:
        self.compute_gradients = compute_gradients
        self.network = network
        self.memory_pool = torch.cuda.graph_pool_handle()
        self.warmed_up_keys: set[Hashable] = set()
        self.graphs: dict[Hashable, CapturedGraph] = {}

    def run_step(self, batch: Tensor, targets: Tensor, mode: Hashable) -> None:
        """Set the parameters' gradients, which must be `None` before.

        Args:
            batch: The inputs.
            targets: Their one-hot targets.
            mode: Whatever else decides which kernels run, and with which constants.
        """
        key = (batch.shape, mode)
        if key not in self.warmed_up_keys:
            self.warmed_up_keys.add(key)
            self.compute_gradients(batch, targets)
            return
        if key not in self.graphs:
            self.graphs[key] = self._capture_graph(batch.clone(), targets.clone())
        captured = self.graphs[key]
        captured.batch.copy_(batch)
        captured.targets.copy_(targets)
        captured.graph.replay()
        for parameter, gradient in captured.gradients:
            parameter.grad = gradient

    def _capture_graph(self, batch: Tensor, targets: Tensor) -> CapturedGraph:
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, self.memory_pool):
            self.compute_gradients(batch, targets)
        gradients = [(parameter, parameter.grad) for parameter in self.network.parameters()]
        return CapturedGraph(graph, batch, targets, gradients)
