"""Splits: the assignment of each clip to a cross-validation fold, or to the train, validation or test subset."""

from benchmark.splits.assignment import assign_folds
from benchmark.splits.build import build_split, get_default_splits
from benchmark.splits.groups import RECORDINGS_HINT, apply_source_auto
from benchmark.splits.indices import build_index_split, is_index_split
from benchmark.splits.predefined import build_user_split, get_predefined_split
from benchmark.splits.split import (
    CUSTOM,
    DRAWN_KINDS,
    FILE,
    GROUPED,
    INFERRED,
    NO_OVERLAP,
    OFFICIAL,
    RANDOM,
    SPLIT_KINDS,
    Fold,
    Split,
)

__all__ = [
    "CUSTOM",
    "DRAWN_KINDS",
    "FILE",
    "GROUPED",
    "INFERRED",
    "NO_OVERLAP",
    "OFFICIAL",
    "RANDOM",
    "RECORDINGS_HINT",
    "SPLIT_KINDS",
    "Fold",
    "Split",
    "apply_source_auto",
    "assign_folds",
    "build_index_split",
    "build_split",
    "build_user_split",
    "get_default_splits",
    "get_predefined_split",
    "is_index_split",
]
