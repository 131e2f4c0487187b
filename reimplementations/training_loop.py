"""The training loop of every network.

All randomness of a step follows from the seed and the step's index. So a resumed run repeats an uninterrupted one, and
nothing that happens between steps, such as evaluating the learning curve, can change the weights.
"""

from collections.abc import Sequence
from contextlib import nullcontext
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.modules.batchnorm import _BatchNorm
from torch.nn.parameter import is_lazy
from torch.optim.lr_scheduler import ReduceLROnPlateau

from benchmark.method import BEST_VALIDATION, LAST_EPOCH, Training
from reimplementations.compilation import FIRST_COMPILED_STEP, enable_compiled_blocks, should_compile
from reimplementations.early_stopping import EarlyStopping
from reimplementations.gpu import CudaGraphRunner, cache_on_device, copy_to_device
from reimplementations.network_model import NetworkModel
from reimplementations.settings import EarlyStoppingSettings, NetworkSettings

ORDER_STREAM, STEP_STREAM = 0, 1


def train_network(model: NetworkModel, clips: Sequence[np.ndarray], labels: np.ndarray, training: Training) -> None:
    """Train `model.network` in place. Under `EarlyStoppingSettings` it ends with the weights of its best epoch.

    Args:
        model: The network, with its method and device.
        clips: The feature of each training clip.
        labels: The class index of each training clip.
        training: The seed, the progress callback, and any validation clips and checkpoint to resume from.

    Raises:
        ValueError: If the settings or the scheduler need validation clips, and there are none.
    """
    method, network, settings = model.method, model.network, model.method.settings
    step_count = settings.count_total_steps(len(clips))
    steps_per_epoch = settings.count_steps_per_epoch(len(clips))
    early_stopping = build_early_stopping(model, training)
    optimizer = method.build_optimizer(network)
    scheduler = method.build_scheduler(optimizer, step_count, steps_per_epoch)
    if isinstance(scheduler, ReduceLROnPlateau) and not early_stopping:
        raise ValueError("ReduceLROnPlateau needs a validation loss, so the settings must be EarlyStoppingSettings")
    # Before a checkpoint is loaded, after which every layer has statistics.
    compute_gradients = GradientStep(model, step_count)
    stateful_objects: dict[str, Any] = {"network": network, "optimiser": optimizer, "scheduler": scheduler}
    if early_stopping:
        stateful_objects["early_stopping"] = early_stopping
    first_step = 0
    if training.state:
        first_step = training.state["step"]
        for name, stateful in stateful_objects.items():
            stateful.load_state_dict(training.state[name])

    def build_checkpoint(step: int) -> dict[str, Any]:
        return {"step": step} | {name: stateful.state_dict() for name, stateful in stateful_objects.items()}

    load_clip = cache_on_device(clips, model.device)
    one_hot = np.eye(method.task.classes, dtype=np.float32)

    for step in range(first_step, step_count):
        if early_stopping and early_stopping.should_stop:
            break
        indices = select_batch_indices(len(clips), settings, step, training.seed)
        rng = np.random.default_rng([training.seed, STEP_STREAM, step])
        torch.manual_seed(int(rng.integers(2**63)))
        batch = method.build_training_batch([load_clip(index) for index in indices], rng, model.device)
        batch, targets = method.augment(batch, copy_to_device(one_hot[labels[indices]], model.device), step, rng)
        compute_gradients(batch, targets, step)
        optimizer.step()
        optimizer.zero_grad()
        completed_steps = step + 1
        is_epoch_end = completed_steps % steps_per_epoch == 0
        if not isinstance(scheduler, ReduceLROnPlateau):
            scheduler.step()
        if early_stopping and is_epoch_end:
            early_stopping.evaluate_epoch()
            if early_stopping.has_diverged:
                break
            if isinstance(scheduler, ReduceLROnPlateau):
                scheduler.step(early_stopping.losses[-1])
        training.report(
            completed_steps / step_count, model if is_epoch_end else None, partial(build_checkpoint, completed_steps)
        )

    model.checkpoint_rule = LAST_EPOCH
    if early_stopping:
        early_stopping.restore_best_weights()
        model.checkpoint_rule = BEST_VALIDATION
        model.selected_values = {"epoch": early_stopping.best_epoch}


def build_early_stopping(model: NetworkModel, training: Training) -> EarlyStopping | None:
    """Return the early stopping that the settings of `model` ask for, on the validation clips of `training`."""
    settings = model.method.settings
    if not isinstance(settings, EarlyStoppingSettings):
        return None
    if training.validation is None:
        raise ValueError("EarlyStoppingSettings need training.validation")
    return EarlyStopping(model, training.validation, settings.max_stalled_epochs)


class GradientStep:
    """The forward and backward pass of a step, by the fastest means that the method and the device allow."""

    def __init__(self, model: NetworkModel, step_count: int) -> None:
        self.model = model
        self.momentum_by_layer = {
            layer: layer.momentum for layer in find_untrained_batch_norms(model.network) if layer.momentum
        }
        self.graph_runner = None
        if model.method.replayable and model.device != "cpu":
            self.graph_runner = CudaGraphRunner(model.compute_gradients, model.network)
        self.is_compiled_run = should_compile(model.device, step_count)

    def __call__(self, batch: Tensor, targets: Tensor, step: int) -> None:
        # A higher momentum discards the placeholder statistics, which a short run would still predict with.
        for layer, momentum in self.momentum_by_layer.items():
            layer.momentum = max(momentum, 2 / (step + 2))
        self.model.network.train()
        # An epoch's last batch may have another size, which would need kernels of its own.
        is_full_batch = len(batch) == self.model.method.settings.batch
        is_compiled = self.is_compiled_run and is_full_batch and step >= FIRST_COMPILED_STEP
        with enable_compiled_blocks() if is_compiled else nullcontext():
            if self.graph_runner:
                momenta = [layer.momentum for layer in self.momentum_by_layer]
                self.graph_runner.run_step(batch, targets, mode=(is_compiled, *momenta))
            else:
                self.model.compute_gradients(batch, targets)


def find_untrained_batch_norms(network: nn.Module) -> list[_BatchNorm]:
    """Return the BatchNorm layers of `network` whose running mean and variance still are 0 and 1."""
    return [
        layer
        for layer in network.modules()
        if isinstance(layer, _BatchNorm)
        and layer.running_mean is not None
        and layer.running_var is not None
        and (is_lazy(layer.running_mean) or bool((layer.running_mean == 0).all() and (layer.running_var == 1).all()))
    ]


def select_batch_indices(clip_count: int, settings: NetworkSettings, step: int, seed: int) -> np.ndarray:
    """Return the clip indices of the batch at `step`. Each epoch takes every clip once, in a new random order."""
    steps_per_epoch = settings.count_steps_per_epoch(clip_count)
    epoch, batch_index = divmod(step, steps_per_epoch)
    order = np.random.default_rng([seed, ORDER_STREAM, epoch]).permutation(clip_count)
    start = batch_index * settings.batch
    if batch_index == steps_per_epoch - 1:
        return order[start:]
    return order[start : start + settings.batch]
