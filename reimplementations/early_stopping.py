"""Early stopping and checkpoint selection, on validation clips."""

import math
from typing import Any

from torch import Tensor

from benchmark.method import ValidationSubset
from reimplementations.network_model import NetworkModel


class EarlyStopping:
    """Keeps the weights of the epoch with the lowest validation errors.

    Args:
        model: The model that is trained.
        validation: The clips to evaluate.
        max_stalled_epochs: The number of consecutive epochs without an improvement after which training stops.
    """

    def __init__(self, model: NetworkModel, validation: ValidationSubset, max_stalled_epochs: int) -> None:
        # A model caches the batches of one subset on a GPU, so the validation clips get a model of their own.
        self.model = NetworkModel(model.method, model.network, model.device)
        self.validation = validation
        self.max_stalled_epochs = max_stalled_epochs
        self.losses: list[float] = []
        self.best_epoch = 0
        self.best_errors: tuple[float, ...] = ()
        self.best_weights: dict[str, Tensor] = {}

    @property
    def has_diverged(self) -> bool:
        """Whether the latest epoch gave probabilities that are not finite."""
        return bool(self.losses) and math.isinf(self.losses[-1])

    @property
    def should_stop(self) -> bool:
        """Whether training has diverged, or has not improved for `max_stalled_epochs`."""
        return self.has_diverged or len(self.losses) - self.best_epoch >= self.max_stalled_epochs

    def evaluate_epoch(self) -> None:
        """Evaluate the epoch that has just ended, and copy its weights if it is the best so far."""
        errors = self.validation.compute_errors(self.model)
        self.losses.append(errors[-1])
        if not self.best_errors or errors < self.best_errors:
            self.best_epoch = len(self.losses)
            self.best_errors = errors
            self.best_weights = self.model.weights()

    def restore_best_weights(self) -> None:
        """Load the weights of `best_epoch`, which counts from 1, into the network."""
        self.model.network.load_state_dict(self.best_weights)

    def state_dict(self) -> dict[str, Any]:
        """Return the state for a checkpoint, as torch's objects do."""
        return {name: getattr(self, name) for name in ("losses", "best_epoch", "best_errors", "best_weights")}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Restore the `state` that `state_dict` returned."""
        vars(self).update(state)
