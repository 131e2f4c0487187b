"""The contract that a method implements.

A method sees features of its training clips, their labels and their anonymous recording numbers. It never sees a file
name or a test label, and gets test clips only to predict. Waveforms are float32, `(channel, sample)`, full scale 1.

This module imports nothing heavy, so that a `Spec` can be read without loading torch or numpy.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

lazy import numpy as np
lazy from numpy import ndarray

SMOKE, QUICK, PAPER = PROFILES = ("smoke", "quick", "paper")
OWN = "own"
"""The one profile of a method that has none of those, and of a scored file."""

LAST_EPOCH, BEST_VALIDATION, NO_EPOCHS = "last-epoch", "best-validation", "no-epochs"
"""The checkpoint that a model predicts with: the last, the best on validation clips, or the result of a single fit."""

DEFAULT_VALIDATION_FRACTION = 0.2
MIN_PROBABILITY = 1e-12
"""Keeps the cross-entropy of a certain, wrong prediction finite."""

type Labels = ndarray
"""The class index of each clip. A dataclass evaluates its annotations, and this alias keeps NumPy's import lazy."""
type Inputs = Mapping[str, Sequence[ndarray]]
"""For each of a method's features, one array per clip. Each array is loaded from the cache on access."""


@dataclass(frozen=True)
class Task:
    """What a method knows of the data. It comes from the manifest and the training clips, never from test clips."""

    classes: int
    channels: int
    clip_seconds: float
    scaling: Literal["full-scale", "min-max"] = "full-scale"
    windowed: bool = True
    """Whether a clip longer than a network's input is predicted window by window, rather than cropped to its center."""


@dataclass(frozen=True, kw_only=True)
class Feature:
    """A pure function of one clip. Its class and its compared fields key the cache; this one is the waveform itself."""

    rate_hz: int
    revision: int = 1

    def __call__(self, waveform: ndarray) -> ndarray:
        """Compute the feature of a `(channel, sample)` waveform that has been resampled to `rate_hz`."""
        return waveform

    @property
    def clips_per_batch(self) -> int:
        """The number of clips that the cache passes to `extract_batch` at once."""
        return 1

    def extract_batch(self, waveforms: Iterable[ndarray]) -> Sequence[ndarray]:
        """Return the feature of each of `waveforms`. A feature that is faster in batches overrides this."""
        return [self(waveform) for waveform in waveforms]


class Model(Protocol):
    """A trained method.

    These optional attributes are stored with the run: `precision`; `checkpoint_rule`, such as `LAST_EPOCH`;
    `selected_values`, a dictionary of what it selected without test clips; and `extra_libraries`, the distributions
    whose versions matter.
    """

    def predict(self, inputs: Inputs) -> ndarray:
        """Return probabilities, `(clip, class)`, and change no state."""


class Report(Protocol):
    def __call__(
        self, progress: float, model: Model | None = None, state: Callable[[], dict[str, Any]] | None = None
    ) -> None:
        """Report the completed fraction of training, `progress`, from 0 to 1.

        Pass `model` at the end of an epoch to add a point to the learning curve. Pass `state` to allow a checkpoint:
        it is called only when one is due, and returns tensors, numbers and containers of them.
        """


@dataclass(frozen=True)
class ValidationSubset:
    """Labelled clips that are neither training nor test clips. They select checkpoints and settings."""

    inputs: Inputs
    labels: Labels
    metric: Literal["accuracy", "loss"] = "accuracy"

    def compute_errors(self, model: Model) -> tuple[float, ...]:
        """Return the key that sorts models from best to worst.

        That is the error rate, if `metric` is "accuracy", and last the mean cross-entropy. Probabilities that are not
        finite give infinity alone.
        """
        probabilities = np.asarray(model.predict(self.inputs), float)
        if not np.isfinite(probabilities).all():
            return (math.inf,)
        true_probabilities = probabilities[np.arange(len(self.labels)), self.labels]
        loss = float(-np.log(np.maximum(true_probabilities, MIN_PROBABILITY)).mean())
        if self.metric == "loss":
            return (loss,)
        return float(np.mean(probabilities.argmax(axis=1) != self.labels)), loss


@dataclass(frozen=True)
class Training:
    """What the runner gives a method to train with."""

    seed: int = 0
    device: str = "cpu"
    state: Mapping[str, Any] | None = None
    """The last checkpoint, when an interrupted run resumes."""
    report: Report = lambda progress, model=None, state=None: None
    validation: ValidationSubset | None = None
    """Given to a method that has a grid, or a true attribute `uses_validation_subset`. Its settings
    `validation_fraction` and `validation_metric` apply, if it has them."""


class Method(Protocol):
    """Built as `Method(task, settings, weights, **spec.arguments)`; `weights` maps a name to a verified file."""

    def features(self) -> Mapping[str, Feature]:
        """Name the features that `fit` and `predict` take."""

    def fit(self, inputs: Inputs, labels: ndarray, recordings: ndarray, training: Training) -> Model:
        """Learn from labels that run from 0 to `task.classes - 1`."""


class KeptModel(Model, Protocol):
    def weights(self) -> dict[str, Any]:
        """Return the tensors that `KeepingMethod.load` takes."""


class KeepingMethod(Method, Protocol):
    """A method whose spec says `keeps_weights`. Its `fit` returns a `KeptModel`."""

    def load(self, weights: Mapping[str, Any], device: str) -> Model:
        """Rebuild a trained model."""


@dataclass(frozen=True)
class Weights:
    """A file of pretrained weights. Without a Hugging Face `repository`, the user must supply it."""

    name: str
    file: str
    sha256: str
    """The file's digest, or the prefix of it that its publisher states."""
    repository: str | None = None
    megabytes: int = 0


@dataclass(frozen=True)
class Notes:
    """What a reader must know of a method. The report and docs/methods.md show it."""

    summary: str
    source: str = ""
    paper: str = ""
    quick: str = ""
    assumptions: tuple[str, ...] = ()
    """What the paper does not specify, and our choice."""
    departures: tuple[str, ...] = ()
    """Where the authors' code departs from their paper."""
    pretrained_on_audio: bool = False
    """Whether the weights were trained on other audio, which may include the test recordings."""


@dataclass(frozen=True)
class Cost:
    """Rough seconds in float32 on 2 cores of a recent server CPU. It orders jobs and estimates time."""

    fit: float
    describe_clip: Mapping[str, float] = field(default_factory=dict)
    """Seconds per clip for each feature, by a name that other methods with the same feature also use."""
    predict_clip: float = 0.0
    curve_points: int = 1
    gigabytes: float = 0.0
    """The memory that training takes on a CPU, if known."""
    step_count: int = 0
    """The number of optimizer steps. If it is 0, `fit` and `predict` are taken to gain nothing from a GPU."""


@dataclass(frozen=True)
class Spec:
    """The entry point of a method, in the group `escbench.methods`."""

    method: str | Callable[..., Method]
    """The `Method`, or its import path `module:name`, so that loading the spec imports no torch."""
    revision: int
    """Increment it whenever a change could affect a result."""
    profiles: Mapping[str, Any]
    """A frozen dataclass of settings for each profile."""
    notes: Notes
    cost: Callable[[Any, Task, int], Cost] | None = None
    """From the settings, the task and the number of training clips."""
    arguments: Mapping[str, Any] = field(default_factory=dict)
    """Keyword arguments that distinguish this variant. Unlike settings, users cannot change them."""
    weights: tuple[Weights, ...] = ()
    keeps_weights: bool = False
    needs_stereo: bool = False
    """Whether the method merely repeats another on mono data, so that `--all` leaves it out there."""
    loadable_revisions: Mapping[int, Mapping[str, Any]] = field(default_factory=dict)
    """The earlier revisions whose saved weights load, each with the `arguments` that reproduce its predictions."""
    settings_grid: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    """Values by setting. Each fold trains every combination, and tests the one that is best on validation clips."""


@dataclass(frozen=True, kw_only=True)
class FamilyMember:
    """The method that `PREFIX:LOCATION` denotes.

    The entry point `PREFIX` in the group `escbench.method_families` is a function that takes `LOCATION`, and returns
    this or raises `ValueError`.
    """

    name: str
    reference: str
    """The value of `--method` that gives exactly this model again, from any working directory."""
    digest: str
    """Identifies the model's files. It is part of the revision."""
    spec: Spec


@dataclass(frozen=True)
class Fusion:
    """The entry point of a method that trains nothing, and combines the stored probabilities of its members."""

    members: tuple[str, ...]
    combine: str
    """The function's import path, `module:name`. It takes one `(clip, class)` array per member, and returns one."""
    revision: int
    notes: Notes
