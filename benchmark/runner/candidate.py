"""What a job keeps of a trained model, so that the best point of a grid outlives its model and its process."""

from dataclasses import dataclass
from typing import Any

from torch import Tensor


@dataclass(frozen=True, kw_only=True)
class TrainedCandidate:
    """The outputs of one point of a grid. Each field has a type that a checkpoint can hold."""

    validation_errors: tuple[float, ...]
    """The result of `ValidationSubset.compute_errors`, or empty if the method has no grid."""
    grid_settings: dict[str, Any]
    selected_values: dict[str, Any]
    """What the model itself selected, such as an epoch."""
    checkpoint_rule: str | None
    probabilities: Tensor
    """The probabilities of the test clips, `(clip, class)`."""
    curve: list[tuple[float, float]]
    environment: dict[str, str]
    weights: dict[str, Tensor] | None
