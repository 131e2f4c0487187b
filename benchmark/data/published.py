"""The accuracies and effects that the papers report, from data_manifests/published.toml, which documents the fields."""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import msgspec

URBANSOUND8K_COLUMN = "urbansound8k"
UNOFFICIAL_COLUMN = "unofficial"
NOT_STATED = "not stated"
RELEASE_TITLES = {"esc10": "ESC-10", "esc50": "ESC-50", URBANSOUND8K_COLUMN: "UrbanSound8K"}


@dataclass(frozen=True)
class PublishedResult:
    """One row of a paper's table."""

    group: str
    model: str
    source: str
    listed_by: str
    input: str
    figures: dict[str, str]
    method: str | None = None
    protocol: str | None = None
    note: str | None = None
    states_split: bool = True
    same_weights: bool = True
    selects_on_test_fold: bool = False
    pretraining: str | None = None


@dataclass(frozen=True)
class PublishedBaseline:
    """A published model that `bench table --published` can list. `figures` are by data set, as printed."""

    name: str
    model: str
    source: str
    taken_from: str
    figures: dict[str, str]
    protocol: str = NOT_STATED
    pretraining: str = NOT_STATED


@dataclass(frozen=True)
class ClaimedEffect:
    """A published ablation: the accuracy of `method` minus that of the method named by `without`."""

    name: str
    method: str
    without: str


@dataclass(frozen=True)
class PublishedResults:
    """The content of published.toml."""

    authors: dict[str, str]
    protocols: dict[str, str]
    notes: dict[str, str]
    results: list[PublishedResult]
    effects: list[ClaimedEffect]
    baselines: list[PublishedBaseline]

    def list_baselines(self) -> list[PublishedBaseline]:
        """List `baselines`, after the official figures of those `results` that record their pre-training data."""
        reimplemented = [
            PublishedBaseline(
                name=result.method,
                model=result.model,
                source=result.source,
                taken_from=self.authors[result.listed_by],
                figures={name: figure for name, figure in result.figures.items() if name in RELEASE_TITLES},
                protocol="official folds",
                pretraining=result.pretraining,
            )
            for result in self.results
            if result.method and result.pretraining
        ]
        return reimplemented + self.baselines

    def get_accuracy(self, method: str, column: str) -> str | None:
        """Return the first published accuracy of `method` in `column`, as printed, or None if there is none."""
        for result in self.results:
            if result.method == method and column in result.figures:
                return result.figures[column]
        return None


@cache
def load_published_results() -> PublishedResults:
    """Load data_manifests/published.toml."""
    return msgspec.toml.decode((files("data_manifests") / "published.toml").read_bytes(), type=PublishedResults)
