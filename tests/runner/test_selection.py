"""The ways of giving data to `bench run`."""

import shlex
from pathlib import Path

import pandas as pd
import pytest
from samples import SPECIAL_LABELS, TINY_NETWORK, apply_recording_filters, edit_table, load_run_json, write_recordings
from sklearn.model_selection import KFold

from benchmark import api
from benchmark.errors import InputError
from benchmark.runner import launch

pytestmark = pytest.mark.usefixtures("execute_in_process")

RECORDING_METHOD = """
import numpy as np
from benchmark.method import Feature

class Recorder:
    uses_validation_subset = True
    def __init__(self, task, settings, weights): pass
    def features(self): return {"sound": Feature(rate_hz=8000)}
    def fit(self, inputs, labels, recordings, training):
        self.selected_values = {"train_count": len(labels), "validation_count": len(training.validation.labels)}
        return self
    def predict(self, inputs): return np.full((len(inputs["sound"]), 2), 0.5)
"""


@pytest.fixture
def subset_options(table):
    """Write each fold as a table outside the audio's directory, and return the options that name them."""
    options = ["--audio-directory", "data"]
    for (_, clips), subset in zip(pd.read_csv(table).groupby("fold"), ["train", "validation", "test"], strict=True):
        Path("lists").mkdir(exist_ok=True)
        clips.drop(columns="fold").to_csv(f"lists/{subset}.csv", index=False)
        options += [f"--{subset}", f"lists/{subset}.csv"]
    return options


def test_stored_command_reproduces_a_run_on_subsets(bench, subset_options):
    assert bench("run", "--method", "memoriser", *subset_options, "--split", "official").status == 0
    (run,) = load_run_json("results")
    assert len(run["rows"]) == 8
    assert "Nothing to do: 1 run already done" in bench(*shlex.split(run["command"])[1:]).err


def test_own_validation_subset_is_used_and_costs_no_training_clip(bench, subset_options):
    Path("recorder.py").write_text(RECORDING_METHOD)
    bench("run", "--method", "recorder.py:Recorder", *subset_options, "--split", "official")
    assert load_run_json("results")[0]["selected"] == {"train_count": 8, "validation_count": 8}


def test_drawn_validation_subset_is_removed_from_the_training_clips(table):
    Path("recorder.py").write_text(RECORDING_METHOD)
    api.run("recorder.py:Recorder", table, splits="official", folds=1)
    assert load_run_json("results")[0]["selected"] == {"train_count": 12, "validation_count": 4}


def test_dataframe_shares_the_runs_of_its_file_and_its_command_says_what_it_needs(table):
    api.run("memoriser", pd.read_csv(table), audio_directory=table.parent, splits="official")
    assert "# Replace DataFrame with a CSV file" in load_run_json("results")[0]["command"]
    assert api.run("memoriser", table, splits="official").plan["to_do"].sum() == 0


def test_split_may_be_a_dataframe(table):
    clips = pd.read_csv(table)
    folds = pd.DataFrame({"clip": clips["path"], "fold": (clips["start"] > 0) + 1})
    api.run("memoriser", table, splits=folds, folds=1)
    assert load_run_json("results")[0]["rows"] == list(range(0, 24, 2))


def test_splitter_is_refused_with_the_alternative(table):
    with pytest.raises(InputError, match="DataFrame of clip and fold"):
        api.run("memoriser", table, splits=KFold())


def test_group_stays_in_one_fold(table):
    edit_table(table, lambda frame: frame.assign(site=frame["fold"]).drop(columns="fold"))
    api.run("memoriser", table, splits="grouped", group="site")
    sites = pd.read_csv(table)["site"]
    assert sorted(sites[run["rows"]].unique().tolist() for run in load_run_json("results")) == [[1], [2], [3]]


def test_a_split_by_a_group_is_named_after_it_and_replaces_no_other_grouped_split(table):
    edit_table(table, lambda frame: frame.assign(site=frame["fold"]).drop(columns="fold"))
    api.run("memoriser", table, splits="grouped")
    api.run("memoriser", table, splits="grouped", group="site")
    api.report("out")
    assert sorted(pd.read_csv("out/tables/results.csv")["split"]) == ["grouped", "site-grouped"]


def test_multi_label_data_is_refused(table, expect_input_error):
    edit_table(table, lambda frame: frame.assign(label=frame["label"].replace("hiss", "hiss|rumble")))
    stderr = expect_input_error("run", "--method", "memoriser", "--data", table, "--label-separator", "|")
    assert "trains single-label classifiers" in stderr


@pytest.mark.slow
@pytest.mark.parametrize("source", [None, "auto"])
def test_overlapping_slices_share_an_inferred_recording(table, source):
    edit_table(table, lambda frame: frame[["path", "label"]])
    apply_recording_filters(table)
    api.run("memoriser", table, splits="inferred", folds=1, source=source)
    (run,) = load_run_json("results")
    assert run["recordings"][::2] == run["recordings"][1::2]
    assert run["experiment"]["data"]["recording_origin"] == ("inferred" if source else None)


def test_training_starts_before_any_search(table, monkeypatch):
    events = []
    monkeypatch.setattr("benchmark.matching.searches.load_or_compute", lambda *arguments: events.append("search"))
    monkeypatch.setattr(launch, "run_jobs", lambda estimates, devices: events.append("training") or [])
    monkeypatch.setattr(launch, "store_audit", lambda *arguments: events.append("audit"))
    api.run("memoriser", table, splits=["official", "grouped", "random"])
    assert events == ["training", "audit", "audit", "audit"]


def test_special_labels_never_become_paths(tmp_path):
    api.run("memoriser", write_recordings(tmp_path / "data", labels=SPECIAL_LABELS), splits="official", folds=1)
    assert load_run_json("results")[0]["experiment"]["data"]["classes"] == sorted(SPECIAL_LABELS)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["data", "results"]
    assert all(path.stem.replace("-", "").isalnum() for path in Path("results").rglob("*"))


def test_report_shows_corrected_and_then_restored_folds_once(table):
    original = table.read_text()
    test_rows = []
    for text in (original, original.replace(",1,r00,", ",2,r00,"), original):
        table.write_text(text)
        api.run("memoriser", table, splits="official")
        ((entry,),) = [comparison.entries for comparison in api.report("out").selection.comparisons]
        test_rows.append(entry.row.runs[0].rows[:2])
    assert test_rows == [[0, 1], [6, 7], [0, 1]]


def test_last_batch_of_one_clip_trains(table, tiny_method):
    # 16 training clips in batches of 5, and BatchNorm on features, which fails on a batch of one.
    Path("tiny.py").write_text(TINY_NETWORK.replace("nn.Dropout(0.3)", "nn.BatchNorm1d(17 * 20)"))
    result = api.run(tiny_method, table, splits="official", folds=1)
    assert result.table["accuracy"].tolist() == [100]
