"""Reading whole data sets, and rejecting invalid ones."""

import shutil

import pandas as pd
import pytest
from samples import edit_table

from benchmark import api


@pytest.mark.parametrize(
    ("transform", "cause"),
    [
        (lambda frame: pd.concat([frame, frame[:1].assign(label="other")]), "has the label hiss and other"),
        (lambda frame: frame.drop(columns="label"), "has no column 'label'"),
        (lambda frame: frame.drop(columns="path"), "no header with a column named path"),
        (lambda frame: frame.assign(label="hiss"), "one class only"),
        (lambda frame: frame.assign(fold="1"), "one fold only"),
        (lambda frame: frame.assign(fold=["#N/A", *frame["fold"][1:]]), "mixes numbered folds with #N/A"),
        (lambda frame: frame.assign(start="soon"), "line 2: 'soon' is not a time"),
        (lambda frame: frame.assign(label=["", *frame["label"][1:]]), "no label on line 2"),
    ],
)
def test_an_invalid_table_is_rejected_with_its_cause(table, expect_input_error, transform, cause):
    assert cause in expect_input_error("run", "--method", "forest", "--data", edit_table(table, transform))


@pytest.mark.slow
def test_a_rare_class_runs_with_a_warning(table, bench):
    edit_table(table, lambda frame: frame.assign(label=["rare", "rare", *frame["label"][2:]]))
    result = bench("run", "--method", "memoriser", "--data", table, "--split", "grouped")
    assert result.status == 0
    assert "too few independent recordings to reach all 3 folds of clips: rare" in result.err


def test_the_key_is_independent_of_the_location(table):
    shutil.copytree(table.parent, "moved")
    assert api.verify("moved").key == api.verify(table).key
