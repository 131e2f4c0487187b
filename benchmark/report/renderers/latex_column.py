"""Rendering a table as LaTeX that fits one column of a two-column paper without scaling.

The first column wraps, and columns that do not fit continue in a further block below, with the rows that have a figure
in them. No text is smaller than `\\footnotesize`, so there are no superscripts.
"""

import re
from collections.abc import Sequence

from benchmark.report.renderers.latex import escape_latex
from benchmark.report.tables.table import EMPTY_CELL, BoldNumber, Cell, Table

# Widths are upper estimates in em. A column of the article class is 27 em wide in \footnotesize, and 24 in \small.
DIGIT_WIDTH_EM = 0.55
LETTER_WIDTH_EM = 0.6
MAX_HEADER_WIDTH_EM = 7.2
COLUMN_GAP_EM = 0.7
MAX_BLOCK_WIDTH_EM = 20.5
MAX_SMALL_FONT_WIDTH_EM = 15
MAX_UNBROKEN_WORD_LENGTH = 12
FORCED_BREAK = r"\penalty5000{}"


def render_latex_column(table: Table) -> str:
    """Render `table`, whose columns after the first hold numbers, as a float that needs only booktabs."""
    widths = {index: _estimate_column_width(table, index) for index in range(1, len(table.header))}
    font = r"\small" if _sum_widths(widths) <= MAX_SMALL_FONT_WIDTH_EM else r"\footnotesize"
    lines = [
        r"% Needs \usepackage{booktabs}.",
        r"\begin{table}[tbp]",
        rf"\caption{{{escape_latex(table.caption)}}}",
        rf"\label{{tab:{table.name}}}",
        rf"\smallskip{font}\raggedright\setlength{{\tabcolsep}}{{{COLUMN_GAP_EM / 2}em}}",
    ]
    for block_widths in _split_blocks(widths):
        lines += _format_block(table, block_widths)
    lines += [r"\footnotesize", *map(_format_wrapping_text, table.notes), r"\end{table}"]
    return "\n".join(lines) + "\n"


def _estimate_column_width(table: Table, index: int) -> float:
    cell_length = max(len(str(row[index])) for row in table.rows if len(row) > 1)
    header_width = min(LETTER_WIDTH_EM * (len(table.header[index]) + 1), MAX_HEADER_WIDTH_EM)
    return max(DIGIT_WIDTH_EM * cell_length, header_width)


def _sum_widths(widths: dict[int, float]) -> float:
    return sum(width + COLUMN_GAP_EM for width in widths.values())


def _split_blocks(widths: dict[int, float]) -> list[dict[int, float]]:
    blocks: list[dict[int, float]] = [{}]
    for index, width in widths.items():
        if _sum_widths(blocks[-1] | {index: width}) > MAX_BLOCK_WIDTH_EM:
            blocks.append({})
        blocks[-1][index] = width
    return blocks


def _format_block(table: Table, widths: dict[int, float]) -> list[str]:
    first_column = rf"p{{\dimexpr\linewidth-{_sum_widths(widths):.2f}em\relax}}"
    headers = [
        rf"\parbox[t]{{{width:.2f}em}}{{\raggedright {_format_wrapping_text(table.header[index])}\strut}}"
        for index, width in widths.items()
    ]
    lines = [
        rf"\begin{{tabular}}{{@{{}}{first_column}{'l' * len(widths)}@{{}}}}",
        r"\toprule",
        _format_row(table.header[0], headers),
    ]
    for heading, section_rows in table.get_sections():
        rows = [row for row in section_rows if any(row[index] != EMPTY_CELL for index in widths)]
        if not rows:
            continue
        lines.append(r"\midrule")
        if heading:
            lines.append(rf"\multicolumn{{{len(widths) + 1}}}{{@{{}}l}}{{\emph{{{escape_latex(str(heading))}}}}} \\")
        lines += [_format_row(str(row[0]), [_format_number(row[index]) for index in widths]) for row in rows]
    return [*lines, r"\bottomrule", r"\end{tabular}\par\smallskip"]


def _format_row(title: str, cells: Sequence[str]) -> str:
    return " & ".join([rf"\raggedright\hangindent=0.7em {_format_wrapping_text(title)}", *cells]) + r" \\"


def _format_number(cell: Cell) -> str:
    text = escape_latex(str(cell))
    return rf"\textbf{{{text}}}" if isinstance(cell, BoldNumber) else text


def _format_wrapping_text(text: str) -> str:
    """Escape `text` so that a line may break after punctuation inside a word, and anywhere in a long word."""
    pieces = []
    for word in re.split(r"(?<=[-/_:=\s])", text):
        if len(word.strip()) > MAX_UNBROKEN_WORD_LENGTH:
            pieces.append(FORCED_BREAK.join(map(escape_latex, word)))
        else:
            pieces.append(escape_latex(word))
        if word.endswith(("/", "_", ":", "=")):
            pieces.append(r"\allowbreak{}")
    return "".join(pieces)
