"""A network on a device: its forward pass, its gradients and its predictions."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from itertools import batched
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor, nn

from benchmark.method import Inputs
from reimplementations.cpu_convolution import accelerate_convolutions
from reimplementations.gpu import has_spare_memory

if TYPE_CHECKING:
    from reimplementations.training import NetworkMethod

INPUT = "input"
"""The name of a `NetworkMethod`'s one feature."""
TEST_BATCH_FACTOR = 4
"""Without gradients, a batch this many times the training size takes less memory than a training step."""
type TestBatch = tuple[list[int], Tensor]
"""The clip index of each window, and the windows."""


class NetworkModel:
    """The `Model` of a `NetworkMethod`."""

    def __init__(self, method: NetworkMethod, network: nn.Module, device: str) -> None:
        memory_format = torch.channels_last if method.channels_last else torch.preserve_format
        self.method = method
        self.network: nn.Module = network.to(device, memory_format=memory_format)  # type: ignore[call-overload]
        self.device = device
        self.precision = choose_precision(method.settings.precision, device)
        # The shared loop sets these two. They stay unknown if a subclass trains in a loop of its own.
        self.checkpoint_rule: str | None = None
        self.selected_values: dict[str, int] = {}
        self._cached_clips: Sequence[np.ndarray] | None = None
        self._cached_batches: list[TestBatch] = []

    def compute_logits(self, batch: Tensor) -> Tensor:
        """Run the network on `batch` in the model's precision, and return float32 logits."""
        with (
            accelerate_convolutions(self.device, self.precision) if self.method.channels_last else nullcontext(),
            torch.autocast(torch.device(self.device).type, torch.bfloat16, enabled=self.precision == "bfloat16"),
        ):
            return self.network(batch).float()

    def compute_gradients(self, batch: Tensor, targets: Tensor) -> None:
        """Backpropagate the method's loss between the logits of `batch` and the one-hot `targets`."""
        self.method.compute_loss(self.compute_logits(batch), targets).backward()

    @torch.no_grad()
    def predict(self, inputs: Inputs) -> np.ndarray:
        """Return each clip's mean probabilities over its test windows, `(clip, class)`."""
        clips = inputs[INPUT]
        self.network.eval()
        clip_indices, logits = [], []
        for batch_clip_indices, windows in self._get_test_batches(clips):
            clip_indices += batch_clip_indices
            # A network may change its input in place.
            logits.append(self.compute_logits(windows.clone()))
        totals = np.zeros((len(clips), self.method.task.classes))
        if logits:
            np.add.at(totals, clip_indices, torch.cat(logits).cpu().double().softmax(dim=1).numpy())
        return totals / totals.sum(axis=1, keepdims=True)

    def _get_test_batches(self, clips: Sequence[np.ndarray]) -> Iterable[TestBatch]:
        """A learning curve predicts the same `clips` after every epoch, so a GPU keeps their batches if they fit."""
        return self._cached_batches if clips is self._cached_clips else self._load_test_batches(clips)

    def _load_test_batches(self, clips: Sequence[np.ndarray]) -> Iterator[TestBatch]:
        self._cached_clips, self._cached_batches = None, []
        batch_size = TEST_BATCH_FACTOR * self.method.settings.batch
        indexed_windows = (
            (clip_index, window)
            for clip_index, clip in enumerate(clips)
            for window in self.method.iterate_test_windows(clip)
        )
        is_cached = True
        for chunk in batched(indexed_windows, batch_size):  # noqa: B911
            clip_indices, windows = zip(*chunk, strict=True)
            batch = list(clip_indices), torch.from_numpy(np.stack(windows, dtype=np.float32)).to(self.device)
            is_cached = is_cached and has_spare_memory(self.device)
            if is_cached:
                self._cached_batches.append(batch)
            else:
                self._cached_batches.clear()
            yield batch
        if is_cached:
            self._cached_clips = clips

    def weights(self) -> dict[str, Tensor]:
        """Return a contiguous copy of the network's state on the CPU."""
        return {
            name: tensor.cpu().clone(memory_format=torch.contiguous_format)
            for name, tensor in self.network.state_dict().items()
        }


def choose_precision(precision: str, device: str) -> str:
    """Resolve the `precision` "auto" to bfloat16 if `device` supports it natively, and else to float32."""
    if precision != "auto":
        return precision
    if torch.device(device).type == "cuda":
        has_bfloat16 = torch.cuda.get_device_capability(device) >= (8, 0)
    else:
        has_bfloat16 = torch.cpu._is_avx512_bf16_supported()
    return "bfloat16" if has_bfloat16 else "float32"
