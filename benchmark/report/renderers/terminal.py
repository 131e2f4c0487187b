"""Printing a table to standard output."""

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from benchmark.report.tables.table import Table
from benchmark.text import escape_control_characters

UNLIMITED_WIDTH = 100_000


def print_table(table: Table) -> None:
    """Print `table` with its caption and notes. Lines are wrapped only in a terminal."""
    console = Console(highlight=False)
    if not console.is_terminal:
        console.width = UNLIMITED_WIDTH
    grid = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for title, alignment in zip(table.header, table.align, strict=True):
        grid.add_column(_build_text(title), justify="left" if alignment == "l" else "right", overflow="fold")
    for row in table.rows:
        grid.add_row(*(_build_text(str(cell)) for cell in row), style="bold" if len(row) == 1 else None)
    console.print(_build_text(table.caption, style="bold"))
    console.print(grid)
    for note in table.notes:
        console.print(_build_text(note, style="dim"))
    console.print()


def _build_text(content: str, style: str = "") -> Text:
    """Wrap `content` so that neither Rich nor the terminal interprets any of it."""
    return Text(escape_control_characters(content), style)
