"""A table of plain text, independent of the output format. This module imports no third-party library."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from benchmark.report.tables.cells import Number

EMPTY_CELL = Number("–", {"": None})
P_VALUE_SUFFIX = "p-value"
"""The key in `Number.values` of a p-value, which a CSV file rounds to significant digits."""


class BoldNumber(Number):
    """A `Number` that is set in bold where the format has bold."""


@dataclass(frozen=True)
class Citation:
    """A cell that cites a source. `key` is its key in references.bib."""

    text: str
    key: str

    def __str__(self) -> str:
        return self.text


Cell = str | Citation


@dataclass(frozen=True)
class Table:
    """A captioned table. Every renderer escapes its text."""

    name: str
    """The stem of its files, which must be safe as a file name."""
    caption: str
    header: Sequence[str]
    align: str
    """`l` or `r` for each column."""
    rows: Sequence[Sequence[Cell]]
    """A row with one cell is a heading for the rows below it."""
    notes: Sequence[str] = ()
    citation_keys: Sequence[str] = ()

    def drop_empty_columns(self) -> Table:
        """Return a copy without the columns that are empty in every row."""
        data_rows = [row for row in self.rows if len(row) > 1]
        indices = [index for index in range(len(self.header)) if any(row[index] for row in data_rows)]
        return replace(
            self,
            header=[self.header[index] for index in indices],
            align="".join(self.align[index] for index in indices),
            rows=[[row[index] for index in indices] if len(row) > 1 else row for row in self.rows],
        )

    def get_sections(self) -> list[tuple[Cell, list[Sequence[Cell]]]]:
        """Return each heading with its rows. Rows above the first heading get an empty heading."""
        sections: list[tuple[Cell, list[Sequence[Cell]]]] = [("", [])]
        for row in self.rows:
            if len(row) == 1:
                sections.append((row[0], []))
            else:
                sections[-1][1].append(row)
        return [(heading, rows) for heading, rows in sections if rows]
