"""Rendering a table as GitHub-flavored Markdown."""

import re
from collections.abc import Sequence

from benchmark.report.tables.table import BoldNumber, Cell, Table
from benchmark.text import escape_control_characters


def render_markdown(table: Table) -> str:
    """Render `table` with its caption above and its notes below."""
    column_count = len(table.header)
    lines = [
        _format_row([escape_markdown(title) for title in table.header], column_count),
        _format_row([":--" if alignment == "l" else "--:" for alignment in table.align], column_count),
    ]
    for row in table.rows:
        cells = [_format_cell(cell) for cell in row]
        if len(row) == 1:
            cells = [f"**{cells[0]}**"]
        lines.append(_format_row(cells, column_count))
    return "\n\n".join([escape_markdown(table.caption), "\n".join(lines), *map(escape_markdown, table.notes)]) + "\n"


def escape_markdown(text: str) -> str:
    """Escape `text` so that it renders literally, on one line."""
    return re.sub(r"[\\`*_\[\]<>|#&~$]", r"\\\g<0>", " ".join(escape_control_characters(text).split()))


def _format_cell(cell: Cell) -> str:
    text = escape_markdown(str(cell))
    return f"**{text}**" if isinstance(cell, BoldNumber) else text


def _format_row(cells: Sequence[str], column_count: int) -> str:
    padding = [""] * (column_count - len(cells))
    return f"| {' | '.join([*cells, *padding])} |"
