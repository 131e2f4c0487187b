"""LaTeX escaping, and compilation with plain pdflatex."""

import re
import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pylatexenc.latexencode import get_builtin_uni2latex_dict

from benchmark.report.renderers.latex import escape_latex


def write_document(lines):
    preamble = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
    Path("paper.tex").write_text("\n".join([preamble, *lines, r"\end{document}"]))


@pytest.mark.slow
def test_all_tables_figures_and_references_compile(report_directory, run_tex):
    shutil.copytree(report_directory, ".", dirs_exist_ok=True)
    lines = [rf"\input{{tables/{path.name}}}\clearpage" for path in sorted(Path("tables").glob("*.tex"))]
    lines += [rf"\includegraphics{{figures/{path.name}}}\clearpage" for path in Path("figures").glob("*.pdf")]
    assert len(lines) > 20
    write_document([*lines, r"\nocite{*}\bibliographystyle{plain}\bibliography{references}"])
    for program in ("pdflatex", "bibtex", "pdflatex"):
        run_tex(program)
    assert not re.findall("undefined|too large|multiply", run_tex("pdflatex"))


def test_every_character_that_pylatexenc_maps_compiles(run_tex):
    write_document([rf"x{escape_latex(chr(code_point))}x\par" for code_point in get_builtin_uni2latex_dict()])
    assert "Output written on paper.pdf" in run_tex("pdflatex")


@pytest.mark.parametrize(
    ("text", "expected"),
    [("日", "{[}U+65E5{]}"), ("ą", "{[}U+0105{]}"), ("é", r"{\'e}"), ("a_b", r"a{\_}b"), ("|", r"{\textbar}")],
)
def test_character_is_encoded_as_a_macro_or_as_its_code_point(text, expected):
    assert escape_latex(text) == expected


@given(st.text())
def test_any_text_becomes_balanced_ascii_without_special_characters(text):
    unescaped = re.sub(r"\\[#$%&_{}]", "", escape_latex(text))
    assert unescaped.isascii()
    assert unescaped.count("{") == unescaped.count("}")
    assert not set("&%#") & set(unescaped)
