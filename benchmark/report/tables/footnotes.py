"""Footnotes. A marked cell keeps its unmarked value and its note, so that a CSV file needs no marks."""

from typing import Self

SUPERSCRIPT_DIGITS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


class MarkedCell(str):
    """The text of `cell` followed by the `marker` of `note`."""

    cell: str
    note: str

    def __new__(cls, cell: str, marker: str, note: str) -> Self:
        marked_cell = super().__new__(cls, cell + marker)
        marked_cell.cell = cell
        marked_cell.note = note
        return marked_cell


class Footnote(str):
    """A table's note that begins with the marker of some cells."""


class Footnotes:
    """One table's footnotes, numbered in order of first use."""

    def __init__(self) -> None:
        self._markers: dict[str, str] = {}

    def mark_cell(self, cell: str, note: str) -> str:
        """Return `cell` with the superscript marker of `note`, or unchanged if `note` is empty."""
        if not note:
            return cell
        marker = self._markers.setdefault(note, str(len(self._markers) + 1).translate(SUPERSCRIPT_DIGITS))
        return MarkedCell(cell, marker, note)

    def format_notes(self) -> list[str]:
        """Return each note with its marker."""
        return [Footnote(f"{marker}\u00a0{note}") for note, marker in self._markers.items()]
