"""The settings that every network has, and the training length that follows from them. This imports no torch."""

import math
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import ClassVar, Literal

from benchmark.method import DEFAULT_VALIDATION_FRACTION, Cost

LARGE_TRAINING_SET_CLIPS = 1500
BFLOAT16_TIME_FACTOR = 0.55
TRAINING_TO_FORWARD_RATIO = 3.1
SETUP_SECONDS = 0.7


def validate_minimums(settings: object, **minimums: float) -> None:
    """Raise `ValueError` if a field of `settings` is below its entry in `minimums`. `None` means automatic."""
    for name, minimum in minimums.items():
        value = getattr(settings, name)
        if value is not None and value < minimum:
            raise ValueError(f"{name} must be at least {minimum}")


@dataclass(frozen=True, kw_only=True)
class NetworkSettings:
    """The optimization settings. A subclass defines the training length."""

    batch: int
    """The batch size."""
    rate: float
    """The learning rate, or its peak under `one-cycle`."""
    weight_decay: float = 0.0
    label_smoothing: float = 0.0
    schedule: Literal["paper", "one-cycle"] = "paper"
    precision: Literal["float32", "bfloat16", "auto"] = "float32"

    def __post_init__(self) -> None:
        validate_minimums(self, batch=2, rate=0, weight_decay=0, label_smoothing=0)

    def count_steps_per_epoch(self, clip_count: int) -> int:
        """Count the batches of `clip_count` clips. A last batch of one joins the previous one, for BatchNorm."""
        return max(1, (clip_count + self.batch - 2) // self.batch)

    def count_total_steps(self, clip_count: int) -> int:
        """Count the optimizer steps of a run on `clip_count` training clips."""
        raise NotImplementedError

    def estimate_cost(
        self,
        clip_count: int,
        *,
        step_seconds: float,
        forward_seconds: float,
        feature_seconds: dict[str, float],
        gigabytes: float = 0,
    ) -> Cost:
        """Estimate the cost of one run, from times in float32.

        Args:
            clip_count: The number of training clips.
            step_seconds: The time of a step that does not depend on the batch size.
            forward_seconds: The time of one clip's forward pass.
            feature_seconds: The time per clip of each feature, by the feature's name.
            gigabytes: The peak memory, if known.
        """
        step_count = self.count_total_steps(clip_count)
        time_factor = BFLOAT16_TIME_FACTOR if self.precision != "float32" and _has_bfloat16() else 1
        batch_seconds = TRAINING_TO_FORWARD_RATIO * forward_seconds * min(self.batch, clip_count)
        return Cost(
            fit=SETUP_SECONDS + time_factor * step_count * (step_seconds + batch_seconds),
            describe_clip=feature_seconds,
            predict_clip=time_factor * forward_seconds,
            curve_points=math.ceil(step_count / self.count_steps_per_epoch(clip_count)),
            gigabytes=gigabytes,
            step_count=step_count,
        )


@dataclass(frozen=True, kw_only=True)
class EpochSettings(NetworkSettings):
    """Settings whose training length is a number of epochs."""

    epochs: int | None
    """`None` chooses a number within `automatic_epoch_range` from the number of training clips."""
    automatic_epoch_range: ClassVar[tuple[int, int]] = (8, 30)

    def __post_init__(self) -> None:
        super().__post_init__()
        validate_minimums(self, epochs=1)

    def count_total_steps(self, clip_count: int) -> int:
        epoch_count = self.epochs or choose_epoch_count(clip_count, *self.automatic_epoch_range)
        return epoch_count * self.count_steps_per_epoch(clip_count)


@dataclass(frozen=True, kw_only=True)
class EarlyStoppingSettings(EpochSettings):
    """Settings that train for at most `epochs`, and keep the epoch that is best on validation clips."""

    max_stalled_epochs: int = 5
    """Training stops after this many consecutive epochs without an improvement."""
    validation_metric: Literal["accuracy", "loss"] = "accuracy"
    """Ties in accuracy go to the lower loss, which is the unweighted cross-entropy of the clips' probabilities."""
    validation_fraction: float = DEFAULT_VALIDATION_FRACTION
    """The fraction of the training clips that is held out, if the data has no validation subset."""

    def __post_init__(self) -> None:
        super().__post_init__()
        validate_minimums(self, max_stalled_epochs=1)
        if not 0 < self.validation_fraction < 1:
            raise ValueError("validation_fraction must be between 0 and 1")


def choose_epoch_count(clip_count: int, min_epochs: int, max_epochs: int) -> int:
    """Choose a short schedule: `min_epochs` on a large training set, rising to `max_epochs` on a small one."""
    return min(max_epochs, max(min_epochs, round(min_epochs * LARGE_TRAINING_SET_CLIPS / clip_count)))


@cache
def _has_bfloat16() -> bool:
    """Check the CPU's flags directly, because estimates must not import torch."""
    cpu_info = Path("/proc/cpuinfo")
    return cpu_info.exists() and "avx512_bf16" in cpu_info.read_text()
