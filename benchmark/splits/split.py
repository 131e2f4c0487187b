"""The `Split` and `Fold` classes, and the kinds of split."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from benchmark.data.dataset import SUBSETS, TEST, TRAIN, VALIDATION, Dataset
from benchmark.files import compute_digest

OFFICIAL = "official"
CUSTOM = "custom"
RANDOM = "random"
GROUPED = "grouped"
INFERRED = "inferred"
NO_OVERLAP = "no-overlap"
FILE = "file"

DRAWN_KINDS = (RANDOM, GROUPED, INFERRED, NO_OVERLAP)
"""The kinds whose folds are drawn here, instead of being read from the user's data."""
SPLIT_KINDS = (OFFICIAL, CUSTOM, *DRAWN_KINDS)
"""The names that `--split` accepts."""


@dataclass(frozen=True, eq=False)
class Fold:
    """The indices of the training clips and the test clips of one fold."""

    name: str
    train: np.ndarray
    test: np.ndarray


@dataclass(frozen=True, eq=False)
class Split:
    """A partition of a data set's clips.

    Attributes:
        kind: One of `SPLIT_KINDS`, or `FILE`.
        name: The name that results and reports show.
        assignment: The name of each clip's fold or subset.
        groups: The group index of each clip, if the split was drawn so as to divide no group.
        explicit_folds: Folds that were given as index arrays, and need not be a partition. `assignment` then names
            the last fold that tests each clip, or is an empty string. Such a split is audited, but never stored.
    """

    kind: str
    name: str
    assignment: np.ndarray
    groups: np.ndarray | None = None
    explicit_folds: tuple[Fold, ...] = ()

    @property
    def has_subsets(self) -> bool:
        """Whether the split has train, validation and test subsets instead of cross-validation folds."""
        return self.assignment[0] in SUBSETS

    @property
    def digest(self) -> str:
        """The digest of the assignment, which identifies the split in stored results."""
        return compute_digest(self.assignment.tolist())

    @property
    def validation(self) -> np.ndarray:
        """The indices of the clips in the validation subset. Cross-validation folds have none."""
        return np.flatnonzero(self.assignment == VALIDATION)

    @property
    def folds(self) -> list[Fold]:
        """The folds, in natural order. Subsets form a single fold, which excludes the validation clips."""
        if self.explicit_folds:
            return list(self.explicit_folds)
        if self.has_subsets:
            return [self.build_subset_fold(TEST, train_subset=TRAIN, test_subset=TEST)]
        return [
            Fold(name, train=np.flatnonzero(self.assignment != name), test=np.flatnonzero(self.assignment == name))
            for name in sort_fold_names(self.assignment)
        ]

    def get_recordings(self, dataset: Dataset) -> np.ndarray:
        """Return the recording index of each clip of `dataset`, which on an `inferred` split is its group index."""
        if self.kind == INFERRED and self.groups is not None:
            return self.groups
        return dataset.recordings

    def build_subset_fold(self, name: str, *, train_subset: str, test_subset: str) -> Fold:
        """Build the fold `name`, which trains on `train_subset` and tests on `test_subset`."""
        return Fold(
            name,
            train=np.flatnonzero(self.assignment == train_subset),
            test=np.flatnonzero(self.assignment == test_subset),
        )


def sort_fold_names(names: Iterable[str]) -> list[str]:
    """Return the distinct `names` in natural order, so that `10` follows `9`."""
    return sorted(set(names), key=lambda name: (len(name), name))
