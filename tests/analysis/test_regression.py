"""`bench check`, on synthetic runs and on results trained into an empty directory."""

import tempfile
from dataclasses import replace
from pathlib import Path

import pytest
from samples import ROOT, make_runs_with_accuracy, store_runs

from benchmark import api
from benchmark.splits import Split

BASELINE_DIRECTORY = ROOT / "tests" / "baselines"


def write_baseline(*run_lists):
    store_runs("results", *run_lists)
    api.check("baseline.json", update=True)


def check_runs(*run_lists, tolerance=None):
    store = store_runs(tempfile.mkdtemp(dir="."), *run_lists)
    return api.check("baseline.json", store.directory, tolerance=tolerance)


def get_statuses(deltas):
    return {
        f"{delta.figure.method} {delta.figure.split}": delta.status for delta in deltas if delta.metric == "accuracy"
    }


@pytest.fixture
def gap_baseline():
    write_baseline(make_runs_with_accuracy(80), make_runs_with_accuracy(90, split="random"))


@pytest.mark.slow
@pytest.mark.usefixtures("fixed_demo")
def test_demo_matches_its_baseline(bench):
    api.run(["memoriser", "forest"], "demo")
    result = bench("check", "--baseline", BASELINE_DIRECTORY / "demo.json")
    assert result.status == 0, result.out
    assert "synthetic" in result.out


def test_real_audio_matches_its_baseline(bench, real_audio):
    rows = api.run(["memoriser", "forest"], real_audio / "us8k-3fold").table
    result = bench("check", "--baseline", BASELINE_DIRECTORY / "us8k-3fold.json")
    assert result.status == 0, result.out
    # The expected values are from an independent implementation.
    assert rows.query("method == 'memoriser'")["accuracy"].tolist() == pytest.approx([50.7, 95.8], abs=3)


@pytest.mark.slow
@pytest.mark.parametrize(("labels_expression", "expected_status"), [("labels[::-1]", 1), ("labels", 0)])
def test_edited_model_fails_only_if_its_accuracy_changes(bench, labels_expression, expected_status):
    source = (ROOT / "examples" / "mfcc_svm.py").read_text()
    Path("model.py").write_text(source)
    api.run("model.py:MfccSvm", "demo", splits="official", results="before")
    assert bench("check", "--results", "before", "--baseline", "baseline.json", "--update").status == 0
    Path("model.py").write_text(
        f"{source}\n"
        "    def fit(self, inputs, labels, recordings, training):\n"
        f"        return super().fit(inputs, {labels_expression}, recordings, training)\n"
    )
    api.run("model.py:MfccSvm", "demo", splits="official")
    result = bench("check", "--baseline", "baseline.json")
    assert (result.status, "MOVED" in result.out) == (expected_status, bool(expected_status))


@pytest.mark.slow
@pytest.mark.usefixtures("fixed_demo")
def test_leak_in_a_split_fails_the_check(bench, monkeypatch):
    get_original_folds = Split.folds.fget

    def get_leaky_folds(split):
        return [replace(fold, train=sorted([*fold.train, *fold.test[::2]])) for fold in get_original_folds(split)]

    monkeypatch.setattr(Split, "folds", property(get_leaky_folds))
    api.run(["memoriser", "forest"], "demo")
    deltas = api.check(BASELINE_DIRECTORY / "demo.json", metrics="accuracy")
    deltas = {(delta.figure.method, delta.figure.split): delta for delta in deltas}
    assert deltas["memoriser", "official"].now > deltas["memoriser", "official"].before + 10
    assert deltas["memoriser", "random − official"].status == "MOVED"
    assert bench("check", "--baseline", BASELINE_DIRECTORY / "demo.json").status == 1


def test_change_of_one_point_passes(gap_baseline):
    deltas = check_runs(make_runs_with_accuracy(81), make_runs_with_accuracy(90.5, split="random"))
    assert [delta.status for delta in deltas] == ["ok"] * 5


def test_gap_can_fail_while_both_accuracies_pass(gap_baseline):
    deltas = check_runs(make_runs_with_accuracy(80.8), make_runs_with_accuracy(89.2, split="random"))
    assert get_statuses(deltas) == {"net official": "ok", "net random": "ok", "net random − official": "MOVED"}


def test_moved_missing_and_new_figures_are_reported(gap_baseline):
    deltas = check_runs(make_runs_with_accuracy(81.1), make_runs_with_accuracy(80, "other"), tolerance=1)
    assert get_statuses(deltas) == {
        "net official": "MOVED",
        "net random": "MISSING",
        "net random − official": "MISSING",
        "other official": "new",
    }


def test_row_with_fewer_folds_does_not_match_the_baseline(gap_baseline):
    assert [delta.status for delta in check_runs(make_runs_with_accuracy(80)[:4])] == ["MISSING"] * 5 + ["new"] * 2


@pytest.mark.parametrize(("accuracy", "expected"), [(84.2, "ok"), (84.3, "MOVED")])
def test_new_revision_is_checked_within_three_seed_deviations(accuracy, expected):
    # Three standard deviations of 79 and 81 are 4.24 points.
    write_baseline(make_runs_with_accuracy(79), make_runs_with_accuracy(81, seed=1))
    runs = make_runs_with_accuracy(accuracy) + make_runs_with_accuracy(accuracy, seed=1)
    experiment = replace(runs[0].experiment, method=replace(runs[0].experiment.method, revision="2"))
    assert get_statuses(check_runs([replace(run, experiment=experiment) for run in runs])) == {"net official": expected}


def test_empty_results_directory_is_an_error(expect_input_error):
    Path("results").mkdir()
    assert "no such results" in expect_input_error("check", "--baseline", "baseline.json")
