"""Loading and saving the baseline file."""

import json
from pathlib import Path

import pytest
from samples import make_runs_with_accuracy, store_runs

from benchmark import api


def test_empty_baseline_is_an_error(expect_input_error):
    store_runs("results", make_runs_with_accuracy(80))
    Path("baseline.json").write_text('{"figures": []}')
    assert "is empty" in expect_input_error("check", "--baseline", "baseline.json")


def test_update_does_not_overwrite_another_file(expect_input_error):
    store_runs("results", make_runs_with_accuracy(80))
    Path("notes.txt").write_text("user content")
    assert "not a baseline" in expect_input_error("check", "--baseline", "notes.txt", "--update")
    assert Path("notes.txt").read_text() == "user content"


@pytest.mark.parametrize("options", [[], ["--update"]])
@pytest.mark.parametrize("figures", ["the same", "another shape"])
def test_newer_format_is_refused_and_kept(expect_input_error, options, figures):
    store_runs("results", make_runs_with_accuracy(80))
    api.check("baseline.json", update=True)
    content = json.loads(Path("baseline.json").read_text()) if figures == "the same" else {"rows": {}}
    Path("baseline.json").write_text(text := json.dumps(content | {"format": 2}))
    assert "format 2, from a newer escbench" in expect_input_error("check", "--baseline", "baseline.json", *options)
    assert Path("baseline.json").read_text() == text
