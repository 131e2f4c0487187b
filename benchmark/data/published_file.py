"""Reading a user's table of published accuracies, for `bench table --published FILE`."""

import re
import unicodedata
from decimal import Decimal
from pathlib import Path

from benchmark.commands import DataSource
from benchmark.data.published import NOT_STATED, PublishedBaseline
from benchmark.data.table import MissingColumnError, check_cells_filled, get_table_path, normalize_header, open_table
from benchmark.errors import InputError

HEADERS_BY_ROLE = {
    "model": ("model", "method", "name", "system"),
    "dataset": ("dataset", "data"),
    "accuracy": ("accuracy", "acc"),
    "source": ("source", "citation", "reference", "paper"),
    "protocol": ("protocol", "split"),
    "pretraining": ("pretraining", "pretraining data"),
}
REQUIRED_ROLES = ("model", "dataset", "accuracy")
ACCURACY_PATTERN = re.compile(r"(?P<number>[0-9]+([.,][0-9]+)?([eE][+-]?[0-9]{1,2})?)\s*(?P<unit>%?)")


def read_published_file(source: DataSource) -> list[PublishedBaseline]:
    """Read a table with one published accuracy per row.

    Args:
        source: The table's path, or a DataFrame. It needs the columns `model`, `dataset` and `accuracy`, and may have
            `source`, `protocol` and `pretraining`.

    Returns:
        One baseline for each combination of model, source, protocol and pre-training data.

    Raises:
        InputError: A column or a cell is missing, an accuracy is not a percentage, or a figure is given twice.
    """
    path = get_table_path(source)
    try:
        rows = open_table(source, HEADERS_BY_ROLE["accuracy"]).select_columns(HEADERS_BY_ROLE, REQUIRED_ROLES)
    except MissingColumnError:
        raise InputError(
            f"{path} needs the columns model, dataset and accuracy, with one figure per row, such as: AST,ESC-50,95.6"
        ) from None
    check_cells_filled(rows, path, REQUIRED_ROLES)
    baselines: dict[tuple[str, ...], PublishedBaseline] = {}
    for line_number, row in rows.map(_normalize_cell).iterrows():
        baseline = PublishedBaseline(
            name=row["model"],
            model=row["model"],
            source=row.get("source", ""),
            taken_from=path.name,
            figures={},
            protocol=row.get("protocol") or NOT_STATED,
            pretraining=row.get("pretraining") or NOT_STATED,
        )
        texts = (baseline.model, baseline.source, baseline.protocol, baseline.pretraining)
        figures = baselines.setdefault(tuple(text.casefold().rstrip(".") for text in texts), baseline).figures
        if normalize_header(row["dataset"]) in map(normalize_header, figures):
            raise InputError(
                f"{path} gives {row['model']} on {row['dataset']} again on line {line_number}. Remove or rename one."
            )
        figures[row["dataset"]] = _parse_accuracy(row["accuracy"], path, str(line_number))
    return list(baselines.values())


def _normalize_cell(cell: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", cell).split())


def _parse_accuracy(cell: str, path: Path, line_number: str) -> str:
    """Return the percentage in `cell` with the digits as written. A value up to 1 without `%` may be a fraction."""
    if match := ACCURACY_PATTERN.fullmatch(cell):
        number = Decimal(match["number"].replace(",", "."))
        if number <= 100 and (number > 1 or match["unit"]):
            return f"{number:f}"
    raise InputError(
        f"{path} has the accuracy '{cell}' on line {line_number}. Give a percentage up to 100, such as 95.6 or 95.6%."
    )
