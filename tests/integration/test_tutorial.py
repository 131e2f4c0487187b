"""The code and the commands of docs/tutorial.md, on a tiny data set in place of ESC-10."""

import re
import shlex
from pathlib import Path

import pytest
from samples import ROOT, edit_table, load_run_json

TUTORIAL = (ROOT / "docs" / "tutorial.md").read_text("utf-8")


@pytest.mark.slow
def test_tutorial_ends_in_a_table_of_three_rows(bench, table):
    edit_table(table, lambda frame: frame.assign(fold=frame["fold"].map({"1": "train", "2": "train", "3": "test"})))
    Path("model.py").write_text(re.search(r"```python\n(.*?)```", TUTORIAL, re.DOTALL)[1])
    for command in re.findall(r"^    bench (?!data fetch)(.*)", TUTORIAL, re.MULTILINE):
        result = bench(*[table if argument == "esc10" else argument for argument in shlex.split(command)])
        assert result.status == 0, result
    network_runs = [run for run in load_run_json("results") if run["experiment"]["method"]["name"] == "Net"]
    assert [run["checkpoint_rule"] for run in network_runs] == ["best-validation"] * 6
    assert re.findall(r"Forest|Ours|No dropout", Path("table.tex").read_text())[-3:] == ["Forest", "Ours", "No dropout"]
