"""A report overwrites only unmodified files of an earlier report."""

from pathlib import Path

import pytest
from samples import make_runs_with_accuracy, store_runs

from benchmark import api


@pytest.fixture(autouse=True)
def store_results(change_to_temporary_directory):
    store_runs("results", make_runs_with_accuracy(80))


def test_user_file_is_not_overwritten(expect_input_error, read_files):
    Path("out").mkdir()
    Path("out/references.bib").write_text("user content")
    assert "references.bib" in expect_input_error("report", "--out", "out")
    assert read_files("out") == {Path("references.bib"): b"user content"}


def test_second_report_updates_its_files_and_preserves_others():
    api.report("out")
    Path("out/tables/notes.txt").write_text("user content")
    store_runs("results", make_runs_with_accuracy(90, "second-method"))
    api.report("out")
    assert "second-method" in Path("out/index.html").read_text()
    assert Path("out/tables/notes.txt").read_text() == "user content"


def test_edited_file_is_not_overwritten(expect_input_error):
    api.report("out")
    Path("out/tables/claims.tex").write_text("edited")
    assert "edited since" in expect_input_error("report", "--out", "out")
