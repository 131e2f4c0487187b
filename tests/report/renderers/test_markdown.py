"""Markdown escaping."""

import re

from hypothesis import given
from hypothesis import strategies as st

from benchmark.report.renderers.markdown import render_markdown
from benchmark.report.tables.table import Table


@given(st.text())
def test_any_text_stays_in_its_cell(text):
    table = Table(name="table", caption="", header=["a", "b"], align="ll", rows=[[text, "x"]])
    last_row = render_markdown(table).splitlines()[-1]
    assert re.sub(r"\\.", "", last_row).count("|") == 3
