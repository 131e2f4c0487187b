"""The files of a report."""

import re
import shutil
from pathlib import Path

import pandas as pd
from samples import make_runs_with_accuracy, store_runs

from benchmark import api

DEMO_OPTIONS = {"name": "demo", "synthetic": True, "profile": "smoke"}


def store_demo_runs():
    store_runs(
        "results",
        make_runs_with_accuracy(70, **DEMO_OPTIONS),
        make_runs_with_accuracy(90, split="random", **DEMO_OPTIONS),
    )


def test_same_results_give_identical_bytes(results_directory, report_directory, read_files):
    shutil.copytree(results_directory, "copy")
    api.report("out", ["copy", results_directory])
    assert read_files("out") == read_files(report_directory)


def test_every_export_of_synthetic_data_is_labeled():
    store_demo_runs()
    api.report("out")
    paths = [*Path("out").rglob("*demo*"), Path("out/index.html"), Path("out/tables/results.csv")]
    assert all("synthetic" in path.read_text() for path in paths if path.suffix != ".pdf")


def test_real_results_replace_the_demo():
    store_demo_runs()
    api.report("out")
    store_runs("results", make_runs_with_accuracy(70, metadata_digest="real"))
    assert set(api.report("out").table["dataset"]) == {"set"}
    assert not list(Path("out").rglob("*demo*"))


def test_rows_are_filtered_by_data_and_method(results_directory):
    api.report("out", results_directory, data="us8k", methods=["memoriser", "esresnet"])
    assert pd.read_csv("out/tables/column-us8k-quick.csv")["Method"].tolist() == ["esresnet", "memoriser"]


def test_unknown_data_name_gets_a_suggestion(results_directory, expect_input_error):
    message = expect_input_error("report", "--out", "out", "--results", results_directory, "--data", "us8")
    assert "Did you mean 'us8k'" in message


def test_file_names_contain_no_special_characters(report_directory):
    assert all(re.fullmatch(r"[\w.-]+", path.name, re.ASCII) for path in report_directory.rglob("*"))
