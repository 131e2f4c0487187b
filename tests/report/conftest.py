"""Fixtures for the tests of `benchmark.report`."""

import io
import subprocess
from dataclasses import replace
from pathlib import Path
from shutil import which

import numpy as np
import pandas as pd
import pytest
from samples import SPECIAL_LABELS, make_runs, make_runs_with_accuracy, store_runs

from benchmark import api
from benchmark.analysis.comparison import build_comparisons
from benchmark.analysis.rows import build_rows
from benchmark.report.renderers.csv import render_csv
from benchmark.storage.records import Attempt, AuditRecord


def build_audit(experiment):
    is_random = experiment.split.kind == "random"
    leaked_count = 900 if is_random else 0
    return AuditRecord(
        data=experiment.data.key,
        split=experiment.split.digest,
        revision=1,
        tested=1000,
        leaked=leaked_count,
        identical=None,
        overlapping=leaked_count,
        same_source=leaked_count,
        exposure=[0, 1, 2, 2] * 250,
        example=[(2.0 * index, 2.0 * index + 4, str(1 + index % 3) if is_random else "1") for index in range(6)],
    )


@pytest.fixture(scope="session")
def results_directory(tmp_path_factory):
    """Several methods on a partial UrbanSound8K, names with special characters on other data, and a failed run."""
    us8k = {"name": "us8k", "release": "UrbanSound8K", "differences": ("1,000 of 8,732 clips",), "profile": "quick"}
    accuracies = {"esresnet": (75, 90), "esresnet-scratch": (60, 80), "esresnet-mono": (74, 88), "memoriser": (50, 96)}
    run_lists = [
        make_runs_with_accuracy(accuracy, method, split, **us8k)
        for method, (official, random) in accuracies.items()
        for split, accuracy in (("official", official), ("random", random), ("grouped", official + 1))
    ]
    user_data = {"name": SPECIAL_LABELS[2], "classes": tuple(SPECIAL_LABELS), "metadata_digest": "other"}
    run_lists += [
        make_runs_with_accuracy(accuracy, method, split, **user_data)
        for method in SPECIAL_LABELS
        for split, accuracy in (("official", 70), ("random", 79))
    ]
    incomplete_runs = make_runs_with_accuracy(70, "lmcnet", **us8k)[:2]
    store = store_runs(tmp_path_factory.mktemp("results"), *run_lists, incomplete_runs)
    for runs in run_lists:
        store.save_audit(build_audit(runs[0].experiment))
    experiment = run_lists[-1][0].experiment
    failed_experiment = replace(experiment, method=replace(experiment.method, name="broken"))
    store.save_attempt(
        Attempt(failed_experiment, fold="1", seed=0, profile="paper", command="bench run", error=SPECIAL_LABELS[0])
    )
    return store.directory


@pytest.fixture(scope="session")
def report_directory(results_directory, tmp_path_factory):
    """The report on `results_directory`. Tests must not modify it."""
    directory = tmp_path_factory.mktemp("report")
    api.report(directory, results_directory)
    return directory


@pytest.fixture
def read_files():
    """Read every file under a directory, by relative path."""

    def read_directory(directory):
        return {path.relative_to(directory): path.read_bytes() for path in Path(directory).rglob("*") if path.is_file()}

    return read_directory


@pytest.fixture
def run_tex():
    """Run pdflatex or bibtex on paper.tex in the working directory, check that it succeeds, and return its output."""
    if not (which("pdflatex") and which("bibtex")):
        pytest.skip("needs pdflatex and BibTeX")

    def run_program(program):
        options = ["-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape"] if program == "pdflatex" else []
        process = subprocess.run(
            [program, *options, "paper"], capture_output=True, text=True, errors="replace", check=False
        )
        assert process.returncode == 0, process.stdout[-2000:]
        assert "Warning--" not in process.stdout
        return process.stdout

    return run_program


@pytest.fixture
def make_release_runs():
    """Build runs on 1,000 clips of a release, with an accuracy of exactly `percent` and the release's fold count."""

    def build_runs(
        percent, method, split="official", *, release="UrbanSound8K", fold_count=None, fields=None, **options
    ):
        fold_count = fold_count or (10 if release == "UrbanSound8K" else 5)
        clips = np.arange(1000)
        folds = clips % fold_count if split == "random" else clips * fold_count // 1000
        correct = np.random.default_rng(0).permutation(1000) < round(10 * percent)
        runs = make_runs(correct, clips // 5, folds, method, split, release=release, **options)
        experiment = replace(runs[0].experiment, method=replace(runs[0].experiment.method, **(fields or {})))
        return [replace(run, experiment=experiment) for run in runs]

    return build_runs


@pytest.fixture
def render_frame():
    """Build a table from lists of runs, and parse its CSV file."""

    def render_table(build_table, *run_lists, audits=None):
        comparisons = build_comparisons(build_rows([run for runs in run_lists for run in runs], {}), None, audits)
        return pd.read_csv(io.StringIO(render_csv(build_table(comparisons))))

    return render_table
