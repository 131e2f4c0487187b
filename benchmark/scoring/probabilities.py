"""Reads predictions that are given as one column of probabilities or logits per class."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd

from benchmark.data.dataset import Dataset
from benchmark.data.table import InputTable
from benchmark.errors import InputError
from benchmark.log import logger
from benchmark.scoring.classes import ClassMatcher, parse_number
from benchmark.text import format_truncated_list

PREFIXED_HEADER = re.compile(
    r"(?P<prefix>probabilit(?:y|ies)|(?:proba?|score|logit|pred|class|p)s?)(?:[ _.:-]+|(?=\d))(?P<class>.+)",
    re.IGNORECASE,
)
PROBABILITY_SUM_TOLERANCE = 0.01


def read_most_probable_classes(
    table: InputTable, dataset: Dataset, *, headers: Sequence[str], label_headers: Sequence[str], line_numbers: pd.Index
) -> pd.Series:
    """Return the name or number of the class with the highest value in each row. A tie goes to the first column.

    Args:
        table: The table of predictions.
        dataset: The data set, each of whose classes must have a column.
        headers: The headers of `table` that have no other role.
        label_headers: Those of `headers` that are read as the true class, unless they name a class.
        line_numbers: The rows to read.

    Raises:
        InputError: A class has no column, or a cell is not a number.
    """
    classes_by_header = _find_class_columns(table, dataset, headers)
    cells = table.select_columns({header: [header] for header in headers}, required=[])
    values = cells.reindex(index=line_numbers, columns=headers, fill_value="").apply(_parse_decimals)
    other_headers = [header for header in values if header not in classes_by_header]
    # A model may have classes that the data lacks, and ignoring their columns would turn its errors into hits.
    fraction_headers = [header for header in other_headers if values[header].between(0, 1).all()]
    if not _sums_to_one(values[list(classes_by_header)]) and _sums_to_one(
        values[[*classes_by_header, *fraction_headers]]
    ):
        classes_by_header |= {header: header for header in fraction_headers}
    if unused_headers := [header for header in other_headers if header not in (*classes_by_header, *label_headers)]:
        logger.info(f"These columns of {table.path} are not used: {format_truncated_list(unused_headers)}.")

    values = values[list(classes_by_header)]
    invalid_lines = values.index[values.isna().any(axis=1)]
    if len(invalid_lines):
        raise InputError(
            f"{table.path}, line {format_truncated_list(invalid_lines)}: a class's probability is not a number."
        )
    return values.idxmax(axis=1).map(classes_by_header)


def _find_class_columns(table: InputTable, dataset: Dataset, headers: Sequence[str]) -> dict[str, str]:
    """Return the class name or number by header, for the first set of like-named columns that has every class."""
    matcher = ClassMatcher(dataset)
    columns_by_prefix: dict[str, dict[str, str]] = defaultdict(dict)
    for header in headers:
        if matcher.find_label(header) or parse_number(header) is not None:
            columns_by_prefix[""][header] = header
        elif match := PREFIXED_HEADER.fullmatch(header):
            columns_by_prefix[match["prefix"].casefold()][header] = match["class"]

    missing_labels = set(dataset.classes)
    for classes_by_header in columns_by_prefix.values():
        classes = classes_by_header.values()
        unmatched_labels = set(dataset.classes) - set(map(matcher.find_label, classes))
        is_numbered = all(parse_number(name) is not None for name in classes)
        if not unmatched_labels:
            return classes_by_header
        if is_numbered and len(classes) >= len(dataset.classes):
            # Positions 0, 1, 2 for the classes 1, 2, 3 would each be read as the preceding class.
            if not set(classes).isdisjoint(dataset.classes):
                raise InputError(
                    f"{table.path} has probability columns for {format_truncated_list(classes, 10)}, but the classes "
                    f"are {format_truncated_list(dataset.classes, 10)}. Name each column after its class."
                )
            return classes_by_header
        missing_labels = min(missing_labels, unmatched_labels, key=len)
    raise InputError(
        f"{table.path} has no column 'prediction', and no probability column for "
        f"{format_truncated_list(sorted(missing_labels))}; its columns are {format_truncated_list(table.headers, 12)}. "
        "Rename one, or name it with --column prediction=NAME."
    )


def _parse_decimals(cells: pd.Series) -> pd.Series:
    """Parse numbers with a decimal point or comma. Any other cell gives NaN."""
    return pd.to_numeric(cells.str.replace(",", "."), errors="coerce")


def _sums_to_one(values: pd.DataFrame) -> bool:
    return np.allclose(values.sum(axis=1), 1, atol=PROBABILITY_SUM_TOLERANCE)
