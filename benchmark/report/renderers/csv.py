"""Rendering a table as CSV, with one number per cell and no footnote marks."""

from collections.abc import Sequence

import pandas as pd

from benchmark.data.table import format_csv
from benchmark.report.tables.cells import Number
from benchmark.report.tables.footnotes import Footnote, MarkedCell
from benchmark.report.tables.table import P_VALUE_SUFFIX, Cell, Table
from benchmark.text import round_half_up

DECIMALS = 2

type Column = tuple[str, Sequence[str | float | None]]


def render_csv(table: Table) -> str:
    """Render `table`. Its headings, footnotes, caption and notes become the columns of those names."""
    sections = table.get_sections()
    rows = [row for _, section_rows in sections for row in section_rows]
    headings = [heading for heading, section_rows in sections for _ in section_rows]
    columns: list[Column] = []
    if any(headings):
        columns.append(("Section", [str(_remove_marker(heading)) for heading in headings]))
    for index, header in enumerate(table.header):
        columns += _split_column(header, [_remove_marker(row[index]) for row in rows])
    footnotes = [_join_footnotes([heading, *row]) for heading, row in zip(headings, rows, strict=True)]
    if any(footnotes):
        columns.append(("Footnotes", footnotes))
    notes = " ".join(note for note in table.notes if not isinstance(note, Footnote))
    columns.append(("Caption", [table.caption] * len(rows)))
    columns.append(("Notes", [notes if index == 0 else "" for index in range(len(rows))]))
    headers, values = zip(*columns, strict=True)
    return format_csv(pd.DataFrame(list(zip(*values, strict=True)), columns=list(headers), dtype=object))


def _remove_marker(cell: Cell) -> Cell:
    return cell.cell if isinstance(cell, MarkedCell) else cell


def _join_footnotes(cells: Sequence[Cell]) -> str:
    return " ".join(dict.fromkeys(cell.note for cell in cells if isinstance(cell, MarkedCell)))


def _split_column(header: str, cells: Sequence[Cell]) -> list[Column]:
    """Return one numeric column for each value that the `Number` cells hold, or else one column of text."""
    suffixes = dict.fromkeys(suffix for cell in cells if isinstance(cell, Number) for suffix in cell.values)
    if not suffixes:
        return [(header, [str(cell) for cell in cells])]
    return [(f"{header} {suffix}".strip(), [_round_value(cell, suffix) for cell in cells]) for suffix in suffixes]


def _round_value(cell: Cell, suffix: str) -> float | None:
    value = cell.values.get(suffix) if isinstance(cell, Number) else None
    if not isinstance(value, float):
        return value
    return float(f"{value:.3g}") if suffix == P_VALUE_SUFFIX else round_half_up(value, DECIMALS)
