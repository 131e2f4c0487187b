"""Results, baselines and weights that the first release stored, in tests/fixtures/format1."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from fixtures.format1.inputs import write_dataset, write_seeded_weights

from benchmark import api

FIXTURE_DIRECTORY = Path(__file__).parents[1] / "fixtures" / "format1"
CLIPS = ["data/r00_0.wav", "data/r01_0.wav"]


@pytest.fixture(autouse=True)
def copy_fixtures(tmp_path):
    shutil.copytree(FIXTURE_DIRECTORY, tmp_path, dirs_exist_ok=True)
    write_dataset(tmp_path / "data")


def test_runs_and_audits_give_the_stored_results():
    key_columns = ["dataset", "profile", "method", "split"]
    columns = ["accuracy", "macro_f1", "folds", "seeds", "clips", "gap", "leaked_percent"]
    expected = pd.read_csv("results.csv").set_index(key_columns)[columns].sort_index()
    actual = api.report("report").table.set_index(key_columns)[columns].sort_index()
    pd.testing.assert_frame_equal(actual, expected, check_dtype=False)


def test_a_failed_attempt_appears_in_the_report():
    api.report("report")
    assert "singular matrix" in Path("report/index.html").read_text("utf-8")


def test_stored_runs_are_not_trained_again():
    methods = ["memoriser", "forest", "methods.py:TinyNetwork"]
    plan = api.run(methods, "data/clips.csv", profile="smoke", dry_run=True).plan
    assert (plan["runs"].sum(), plan["to_do"].sum()) == (18, 0)


def test_every_figure_of_the_baseline_is_matched():
    deltas = api.check("baseline.json")
    assert len(deltas) == 13
    assert [delta.now for delta in deltas] == [delta.before for delta in deltas]


def test_stored_runs_of_a_user_network_gain_weights_that_predict():
    api.run("methods.py:TinyNetwork", "data/clips.csv", folds=1, profile="smoke", keep_weights=True)
    for weights_path in sorted(Path("results/weights").glob("*/1-0.safetensors")):
        probabilities = api.predict(weights_path, CLIPS, method="methods.py:TinyNetwork")
        assert probabilities.idxmax(axis=1).tolist() == ["rumble", "hiss"]
    assert len(list(Path("results/weights").glob("*/1-0.safetensors"))) == 2


@pytest.mark.parametrize("method", ["esresnet-attention-scratch", "lmcnet", "tfnet"])
def test_saved_weights_of_a_built_in_network_give_the_stored_probabilities(method):
    weights_path = write_seeded_weights(f"networks/{method}.json", "weights.safetensors")
    expected = pd.read_csv(f"networks/{method}.csv", index_col="clip")
    np.testing.assert_allclose(api.predict(weights_path, CLIPS), expected, rtol=1e-4)


def test_baseline_is_checked_on_accuracy_which_is_all_that_it_holds(expect_input_error):
    assert {delta.metric for delta in api.check("baseline.json")} == {"accuracy"}
    assert "has no macro-f1" in expect_input_error("check", "--baseline", "baseline.json", "--metric", "macro-f1")
