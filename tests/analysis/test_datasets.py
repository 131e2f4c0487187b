"""Which splits of a data set are shown, and under which names."""

from dataclasses import replace

import pandas as pd
import pytest
from samples import edit_table, make_runs_with_accuracy, store_runs

from benchmark import api
from benchmark.analysis.selection import select_results
from benchmark.report.formatting import list_table_notes
from benchmark.storage.records import Attempt
from benchmark.storage.snapshot import load_snapshot


def make_split_runs(accuracy, *, digest, kind="official", name=None, method="net"):
    runs = make_runs_with_accuracy(accuracy, method)
    split = replace(runs[0].experiment.split, kind=kind, name=name or kind, digest=digest)
    return [replace(run, experiment=replace(run.experiment, split=split)) for run in runs]


def request_runs(*run_lists, **filters):
    """Store and request each of `run_lists` in turn, and return the selected comparison."""
    for runs in run_lists:
        store = store_runs("results", runs)
        store.save_request_times([runs[0].experiment])
    (comparison,) = select_results(load_snapshot([store]), **filters).comparisons
    return comparison


def list_figures(comparison):
    return [(entry.split.name, round(entry.accuracy.value)) for entry in comparison.entries]


@pytest.mark.parametrize("digests", ["ab", "ba"])
def test_corrected_split_replaces_the_earlier_one(digests):
    comparison = request_runs(make_split_runs(90, digest=digests[0]), make_split_runs(70, digest=digests[1]))
    assert list_figures(comparison) == [("official", 70)]
    assert "Runs on 1 other version of the official split are left out." in list_table_notes(comparison)


def test_undone_correction_restores_the_earlier_split():
    original, corrected = make_split_runs(90, digest="a"), make_split_runs(70, digest="b")
    assert list_figures(request_runs(original, corrected, original)) == [("official", 90)]


def test_failure_on_a_replaced_split_is_not_reported():
    experiment = make_split_runs(90, digest="a")[0].experiment
    attempt = Attempt(experiment, fold="1", seed=0, profile="paper", command="bench run", error="one class only")
    store = store_runs("results", make_split_runs(70, digest="b"))
    store.save_attempt(attempt)
    assert not select_results(load_snapshot([store])).unfinished_attempts


def test_method_filter_does_not_restore_a_replaced_split():
    old_runs = make_split_runs(90, digest="a") + make_split_runs(60, digest="g", kind="grouped")
    comparison = request_runs(old_runs, make_split_runs(70, digest="b", method="other"), method_names=["net"])
    assert list_figures(comparison) == [("grouped", 60)]


def test_split_files_of_one_name_are_told_apart_with_the_latest_first():
    first, second = (
        make_split_runs(accuracy, digest=digest, kind="file", name="folds.csv")
        for accuracy, digest in ((90, "a"), (70, "b"))
    )
    assert list_figures(request_runs(first, second)) == [("folds.csv [b]", 70), ("folds.csv [a]", 90)]


def test_splits_are_in_order_of_trust():
    kinds = ["official", "grouped", "inferred", "custom", "file", "no-overlap", "random"]
    comparison = request_runs(*(make_split_runs(80, digest=kind, kind=kind) for kind in sorted(kinds)))
    assert [split.kind for split in comparison.splits] == kinds


def test_groups_of_an_inferred_split_pair_it_with_rows_that_have_recordings():
    inferred_runs = [
        replace(run, recordings=[199 - recording for recording in run.recordings])
        for run in make_runs_with_accuracy(80, split="inferred")
    ]
    comparison = request_runs(inferred_runs, make_runs_with_accuracy(80, split="random"))
    # The same clips are right on both sides, so no recording has a difference: the rule of three gives 3 / 200.
    assert comparison.gaps[0].difference.interval == pytest.approx((-1.5, 1.5), abs=0.5)


@pytest.mark.slow
def test_report_follows_corrections_of_the_fold_column(table):
    def run_and_report():
        api.run("memoriser", table, splits="official")
        return api.report("out").table["leaked_percent"].tolist()

    original_folds = pd.read_csv(table)["fold"]
    assert run_and_report() == [0]
    # The two slices of each recording go to different folds.
    edit_table(table, lambda frame: frame.assign(fold=frame.index % 3 + 1))
    assert run_and_report() == [100]
    edit_table(table, lambda frame: frame.assign(fold=original_folds))
    assert run_and_report() == [0]


@pytest.mark.slow
def test_report_follows_corrections_of_the_times(table):
    def score_and_report(offset_seconds):
        # Pairs of recordings in different folds become one, so only the times say whether their clips overlap.
        edit_table(table, lambda frame: frame.assign(source=frame.index // 4, start=frame.index // 2 * offset_seconds))
        edit_table(table, lambda frame: frame.assign(end=frame["start"].astype(float) + 1.2))
        api.score("predictions.csv", table, name="mine")
        (comparison,) = api.report("out").selection.comparisons
        return [entry.audit.overlapping for entry in comparison.entries]

    clips = pd.read_csv(table).rename(columns={"path": "clip", "label": "prediction"})
    clips[["clip", "prediction", "fold"]].to_csv("predictions.csv", index=False)
    assert [score_and_report(offset_seconds) for offset_seconds in (10, 0, 10)] == [[0], [24], [0]]
