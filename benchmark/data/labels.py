"""Validates labels, and splits the cells that hold several."""

import ast
import unicodedata
from collections import Counter
from contextlib import suppress
from pathlib import Path

import pandas as pd

from benchmark.data.subset_names import FOLD_DIRECTORY_PATTERN, is_plain_subset_name
from benchmark.errors import InputError
from benchmark.text import format_truncated_list

LIST_SEPARATORS = ",;|"
WORD_SEPARATORS = "+ "
"""These also occur within the names of classes."""


def split_labels(cells: pd.Series, separator: str | None) -> pd.Series:
    """Convert each cell to a sorted tuple of labels. A cell is split at `separator`, or if it is a list literal."""
    return cells.map({cell: _split_cell(cell, separator) for cell in set(cells)}.__getitem__)


def _split_cell(cell: str, separator: str | None) -> tuple[str, ...]:
    labels = cell.split(separator) if separator else [cell]
    if cell.startswith(("['", '["')):
        with suppress(ValueError, SyntaxError, TypeError):
            labels = [str(label) for label in ast.literal_eval(cell)]
    return tuple(sorted({label.strip() for label in labels} - {""})) or (cell,)


def describe_label_lists(labels: set[str], path: Path) -> str | None:
    """Return a message if one of the distinct `labels` looks like a list of other labels."""
    for separator in LIST_SEPARATORS + WORD_SEPARATORS:
        parts_by_label = {label: set(_split_cell(label, separator)) for label in sorted(labels)}
        part_counts = Counter(part for parts in parts_by_label.values() for part in parts)
        for label, parts in parts_by_label.items():
            if separator in WORD_SEPARATORS:
                is_list = parts <= labels
            else:
                # Prose, as in "Chirp, tweet", has a space after the separator and shares no part with another label.
                is_list = f"{separator} " not in label or any(part_counts[part] > 1 for part in parts)
            if len(parts) > 1 and is_list:
                return (
                    f"{path} looks multi-label: '{label}' holds several labels. `audit` and `split` take such data "
                    f"with --label-separator '{separator}'; `run` and `score` need one label per clip. "
                    "If that is the name of one class, pass --label-separator none."
                )
    return None


def get_spelling_key(text: str) -> str:
    """Return a value that is equal for texts that differ only in letter case, spacing or character width."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def check_label_case(labels: set[str], path: Path) -> None:
    """Raise `InputError` if two of `labels` differ only in letter case or spacing."""
    spellings: dict[str, str] = {}
    for label in sorted(labels):
        first_spelling = spellings.setdefault(get_spelling_key(label), label)
        if first_spelling != label:
            raise InputError(
                f"{path} has the labels '{first_spelling}' and '{label}', which differ only in case or spacing. "
                "Use one spelling, or rename one class."
            )


def check_labels_not_folds(labels: set[str], path: Path, *, has_class_ids: bool) -> None:
    """Raise `InputError` if all `labels` name folds or subsets. `has_class_ids` is whether the file names do better."""
    are_folds = all(FOLD_DIRECTORY_PATTERN.fullmatch(label) for label in labels)
    if len(labels) < 2 or not (are_folds or all(map(is_plain_subset_name, labels))):
        return
    cause = (
        f"The labels of {path} are {'fold' if are_folds else 'subset'} names: {format_truncated_list(sorted(labels))}."
    )
    if has_class_ids:
        raise InputError(f"{cause} They contradict the class IDs in the file names. Rename that column to 'fold'.")
    raise InputError(f"{cause} Name the column of the classes with --column label=NAME.")
