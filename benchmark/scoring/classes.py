"""Converts predicted class names and class numbers to the class indices of a data set."""

import re
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from benchmark.data.dataset import Dataset
from benchmark.data.table import escape_csv_cell, normalize_header
from benchmark.errors import InputError
from benchmark.log import logger
from benchmark.text import format_count, format_truncated_list

DECIMAL_NUMBER = re.compile(r"\d+([.,]\d*)?([eE]\+\d+)?")


class ClassMatcher:
    """Finds the label that a name or a number stands for."""

    def __init__(self, dataset: Dataset, labels_by_number: Mapping[int, str] | None = None) -> None:
        """Match the classes of `dataset`. `labels_by_number` defaults to its publisher's class IDs, if any."""
        published_labels = dataset.manifest.classes if dataset.manifest else {}
        self.labels_by_number = published_labels if labels_by_number is None else labels_by_number
        self.labels_by_spelling = {
            spelling.casefold(): label for label in dataset.classes for spelling in (escape_csv_cell(label), label)
        }
        self.labels_by_normalized_name = {normalize_header(label): label for label in published_labels.values()}

    def find_label(self, cell: str) -> str | None:
        """Return the label that `cell` names, or else the label that it numbers, or else `None`."""
        if cell.casefold() in self.labels_by_spelling:
            return self.labels_by_spelling[cell.casefold()]
        number = parse_number(cell)
        if number is None:
            return self.labels_by_normalized_name.get(normalize_header(cell))
        return self.labels_by_spelling.get(str(number)) or self.labels_by_number.get(number)

    def find_labels(self, cells: pd.Series) -> pd.Series:
        """Apply `find_label` to `cells`. An unmatched cell gives a missing value."""
        return cells.map({cell: self.find_label(cell) for cell in set(cells)})


def parse_number(cell: str) -> int | None:
    """Parse a non-negative integer, which may be written `3.0`, `3,0` or `3.0e+00`. Else return `None`."""
    if not DECIMAL_NUMBER.fullmatch(cell):
        return None
    value = float(cell.replace(",", "."))
    return int(value) if value.is_integer() else None


def parse_class_indices(rows: pd.DataFrame, dataset: Dataset, path: Path) -> pd.Series:
    """Convert predictions to indices in `dataset.classes`.

    Args:
        rows: The columns `clip_index`, `prediction` and `label`. The last is the table's own true class, or empty.
        dataset: The data set.
        path: The origin of `rows`, for messages.

    Returns:
        The predicted class indices, with the index of `rows`.

    Raises:
        InputError: A prediction is not a class, or is a number of a numbering that the column `label` contradicts.
    """
    labelled_rows = rows[rows["label"] != ""]
    labelled_rows = labelled_rows.assign(true_label=dataset.clips["label"].to_numpy()[labelled_rows["clip_index"]])
    matcher = ClassMatcher(dataset, _find_numbering(labelled_rows, dataset))
    has_numbers = any(parse_number(cell) is not None for cell in set(rows["prediction"]))
    _check_label_column(labelled_rows, matcher, path, has_numbers=has_numbers)

    indices_by_label = {label: index for index, label in enumerate(dataset.classes)}
    class_indices = matcher.find_labels(rows["prediction"]).map(indices_by_label)
    unknown_cells = rows["prediction"][class_indices.isna()]
    if not unknown_cells.empty:
        hint = ""
        if has_numbers:
            hint = (
                " Use the class names or, to define class numbers, add a column 'y_true' with each clip's true number."
            )
        raise InputError(
            f"{path} has {format_count(len(unknown_cells), 'prediction')} of unknown classes: "
            f"{format_truncated_list(unknown_cells.unique())}. "
            f"The classes of {dataset.name} are {format_truncated_list(dataset.classes, max_count=10)}.{hint}"
        )
    return class_indices.astype(int)


def _find_numbering(labelled_rows: pd.DataFrame, dataset: Dataset) -> dict[int, str] | None:
    """Return the labels by number that the table's label column defines, or `None` to use the publisher's IDs.

    IDs with gaps, such as ESC-10's, cannot be the output indices of a model, so a label column overrides them.
    """
    class_ids = set(dataset.manifest.classes) if dataset.manifest else set()
    if class_ids and class_ids == set(range(len(class_ids))):
        return None
    pairs = labelled_rows[["label", "true_label"]].value_counts().reset_index().drop_duplicates("true_label")
    numbered_labels = zip(map(parse_number, pairs["label"]), pairs["true_label"], strict=True)
    return {number: label for number, label in numbered_labels if number is not None} or None


def _check_label_column(labelled_rows: pd.DataFrame, matcher: ClassMatcher, path: Path, *, has_numbers: bool) -> None:
    """Compare the table's labels with the data set's. A difference is an error if the predictions are numbers."""
    different_rows = labelled_rows[matcher.find_labels(labelled_rows["label"]) != labelled_rows["true_label"]]
    if different_rows.empty:
        return
    example = different_rows.iloc[0]
    difference = (
        f"The label column of {path} contradicts the data in {format_count(len(different_rows), 'row')}: "
        f"{example['clip']} has the label {example['label']}, but is of the class {example['true_label']}."
    )
    if has_numbers:
        raise InputError(f"{difference} The predicted numbers may therefore mean other classes. Write class names.")
    logger.warning(f"{difference} The predictions are scored against the labels of the data.")
