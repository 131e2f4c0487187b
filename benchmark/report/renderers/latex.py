"""Rendering a table as LaTeX that plain pdflatex compiles with booktabs and graphicx."""

from collections.abc import Sequence

from pylatexenc.latexencode import (
    RULE_DICT,
    UnicodeToLatexConversionRule,
    UnicodeToLatexEncoder,
    get_builtin_uni2latex_dict,
)

from benchmark.report.tables.table import Cell, Citation, Table
from benchmark.text import escape_control_characters

MAX_SINGLE_COLUMN_COUNT = 3
"""A table with more columns spans both columns of a two-column page."""

# pylatexenc also maps characters to macros of other packages and font encodings, so only a subset is enabled.
LATIN_END = 0x250
SYMBOLS = "–—‘’“”…†−≤≥⁰⁴⁵⁶⁷⁸⁹"  # noqa: RUF001
CHARACTERS_NOT_IN_OT1 = "«»ÐÞðþĄąĐđĘęĮįŉŊŋŲųƕƞ"
CHARACTERS_WITH_WRONG_MAPPING = "ĦħĸĿŀŰű"
OVERRIDES = {
    "|": r"\textbar",  # OT1 has a dash at this code point.
    "`": "`",  # Braces, which the encoder adds to each replacement, prevent a ligature,
    "[": "[",  # and keep the row separator from parsing these three as its arguments.
    "]": "]",
    "*": "*",
    "±": r"$\pm$",  # The text symbols need the TS1 fonts, which some installations have only as bitmaps.
    "†": r"$\dagger$",
    **{marker: f"$^{digit}$" for digit, marker in enumerate("¹²³", start=1)},  # In the font of the other superscripts.
}


def _build_encoder() -> UnicodeToLatexEncoder:
    replacements = {
        code_point: latex
        for code_point, latex in get_builtin_uni2latex_dict().items()
        if (code_point < LATIN_END or chr(code_point) in SYMBOLS)
        and chr(code_point) not in CHARACTERS_NOT_IN_OT1 + CHARACTERS_WITH_WRONG_MAPPING
    }
    replacements |= {ord(character): latex for character, latex in OVERRIDES.items()}
    return UnicodeToLatexEncoder(
        conversion_rules=[UnicodeToLatexConversionRule(RULE_DICT, replacements)],
        replacement_latex_protection="braces-all",
        unknown_char_policy=lambda character: f"{{[}}U+{ord(character):04X}{{]}}",
        unknown_char_warning=False,
    )


_ENCODER = _build_encoder()


def escape_latex(text: str) -> str:
    """Encode `text` as ASCII LaTeX. A character that plain pdflatex lacks is typeset as its code, like `[U+65E5]`."""
    return _ENCODER.unicode_to_latex(escape_control_characters(text.replace("\n", " ")))


def render_latex(table: Table) -> str:
    """Render `table` as a float, scaled down if it exceeds the line width or 70 % of the page height."""
    column_count = len(table.header)
    environment = "table" if column_count <= MAX_SINGLE_COLUMN_COUNT else "table*"
    caption = escape_latex(table.caption)
    if table.citation_keys:
        caption += rf" Sources: \cite{{{','.join(table.citation_keys)}}}."
    lines = [
        r"% Needs \usepackage{booktabs,graphicx}, and references.bib for the citations.",
        rf"\begin{{{environment}}}[tp]",
        r"\centering\small",
        rf"\caption{{{caption}}}",
        rf"\label{{tab:{table.name}}}",
        r"\resizebox*{!}{\ifdim\totalheight>0.7\textheight0.7\textheight\else\totalheight\fi}{%",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{table.align}}}",
        r"\toprule",
        _format_row(table.header, column_count),
        r"\midrule",
        *(_format_row(row, column_count) for row in table.rows),
        r"\bottomrule",
        r"\end{tabular}}}",
        rf"\par\smallskip\parbox{{\linewidth}}{{\footnotesize {' '.join(map(escape_latex, table.notes))}}}",
        rf"\end{{{environment}}}",
    ]
    return "\n".join(lines) + "\n"


def _format_row(row: Sequence[Cell], column_count: int) -> str:
    if len(row) == 1:
        return rf"\addlinespace\multicolumn{{{column_count}}}{{l}}{{\emph{{{_format_cell(row[0])}}}}} \\"
    return " & ".join(map(_format_cell, row)) + r" \\"


def _format_cell(cell: Cell) -> str:
    return rf"\cite{{{cell.key}}}" if isinstance(cell, Citation) else escape_latex(cell)
