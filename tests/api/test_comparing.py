"""`bench compare`."""

import json
from dataclasses import replace

import numpy as np
import pytest
from samples import make_runs, make_runs_with_accuracy, store_runs
from scipy import stats
from sklearn.metrics import balanced_accuracy_score, f1_score

from benchmark import api


@pytest.fixture
def store():
    return store_runs(
        "results",
        make_runs_with_accuracy(85, "a"),
        make_runs_with_accuracy(80, "b"),
        make_runs_with_accuracy(90, "a", "random"),
        make_runs_with_accuracy(97, "b", "random"),
    )


def test_json_has_the_difference_and_mcnemars_p_value(bench):
    clips = np.arange(200)
    first_runs = make_runs(clips >= 15, clips, clips % 5, "a")
    store_runs("results", first_runs, make_runs((clips < 15) | (clips >= 45), clips, clips % 5, "b"))
    result = json.loads(bench("compare", "a", "b", "--json").out)
    assert (result["difference"], result["p_value"]) == pytest.approx((7.5, stats.chi2.sf(15**2 / 45, df=1)))
    assert 0 < result["ci_low"] < 7.5 < result["ci_high"]


def test_text_names_the_better_method_on_the_most_trusted_split(store, bench):
    text = bench("compare", "b", "a").out
    assert text.startswith("b − a, in accuracy on the official split of set: −5.0 points [")
    assert "p < 0.001. a is better." in text
    assert "conditional on the trained models" in text


def test_split_can_be_chosen(store):
    assert api.compare("a", "b", split="random").difference == pytest.approx(-7)


@pytest.mark.parametrize(
    ("metric", "compute_score"),
    [("balanced-accuracy", balanced_accuracy_score), ("macro-f1", lambda *pair: f1_score(*pair, average="macro"))],
)
def test_other_metrics_match_scikit_learn(store, metric, compute_score):
    first, second = (
        100 * np.mean([compute_score(run.labels, run.predictions) for run in make_runs_with_accuracy(accuracy)])
        for accuracy in (85, 80)
    )
    assert api.compare("a", "b", metric=metric).difference == pytest.approx(first - second)


def test_rows_of_different_profiles_are_compared_and_labelled(store):
    store_runs("results", make_runs_with_accuracy(70, "short", profile="quick"))
    assert "short: 70.0 % (1 seed; quick profile: shortened training)" in api.compare("a", "short").summary()


def test_difference_without_an_interval_has_no_p_value_and_no_winner():
    clips = np.arange(100)
    store_runs("results", *(make_runs(clips >= count, clips // 10, clips // 50, f"m{count}") for count in (0, 50)))
    result = api.compare("m0", "m50")
    assert (result.difference, result.ci_low, result.p_value) == (50, None, None)
    assert "cannot be tested" in result.summary()


def test_several_data_sets_need_a_choice(store, expect_input_error):
    other_data = {"name": "birds", "metadata_digest": "other"}
    store_runs(
        "results", make_runs_with_accuracy(60, "a", **other_data), make_runs_with_accuracy(61, "b", **other_data)
    )
    assert "birds, set. Choose one with --data" in expect_input_error("compare", "a", "b")
    assert api.compare("a", "b", data="birds").difference == pytest.approx(-1)


def test_name_with_several_settings_needs_its_label(store, expect_input_error):
    for trees in (1, 2):
        runs = make_runs_with_accuracy(70 + trees, "c")
        experiment = replace(runs[0].experiment, method=replace(runs[0].experiment.method, changes={"trees": trees}))
        store_runs("results", [replace(run, experiment=experiment) for run in runs])
    assert "c (trees=1); c (trees=2)" in expect_input_error("compare", "a", "c")
    assert api.compare("a", "c (trees=2)").difference == pytest.approx(13)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["a", "a"], "two different methods"),
        (["a", "partial"], "partial has 2 of the 5 folds"),
        (["a", "elsewhere"], "no data set and split in common"),
        (["a", "partail"], "Did you mean 'partial'"),
        (["a", "b", "--split", "randm"], "Did you mean 'random'"),
        (["a", "b", "--data", "sett"], "Did you mean 'set'"),
        (["a", "b", "--metric", "macro_f1"], "Did you mean 'macro-f1'"),
    ],
)
def test_bad_input_is_explained(store, expect_input_error, arguments, expected):
    store_runs(
        "results", make_runs_with_accuracy(70, "partial")[:2], make_runs_with_accuracy(70, "elsewhere", "grouped")
    )
    assert expected in expect_input_error("compare", *arguments)


def test_a_notebook_shows_results_without_their_predictions(store):
    result = api.compare("a", "b")
    assert repr(result) == result.summary()
    assert len(repr(api.report("report"))) < 2000
