"""Reading and writing the results directory."""

import json

import pytest
from samples import make_runs_with_accuracy, store_runs

from benchmark.errors import InputError


@pytest.fixture
def runs():
    return make_runs_with_accuracy(80)


@pytest.fixture
def store(runs):
    return store_runs("results", runs)


def test_saved_runs_load_unchanged(store, runs):
    assert store.load_runs() == runs


def test_temporary_files_of_atomic_writes_are_ignored(store, runs):
    store.get_run_path(runs[0]).with_name(".partial.json").write_text("{")
    assert store.load_runs() == runs


def test_truncated_record_is_reported_with_its_path(store, runs):
    store.get_run_path(runs[0]).write_text("{")
    with pytest.raises(InputError, match=r"1-0\.json is damaged"):
        store.load_runs()


def test_newer_format_is_rejected(store, runs):
    store.get_run_path(runs[0]).write_text(json.dumps({"format": 999}))
    with pytest.raises(InputError, match="format 999, from a newer escbench"):
        store.load_runs()


@pytest.mark.parametrize(
    ("changes", "expected_cause"),
    [
        ({"predictions": [0]}, "it has 1 predictions for 200 rows"),
        ({"recordings": []}, "it has 0 recordings for 200 rows"),
        ({"labels": [3] * 200}, "labels run from 3 to 3, but must be from 0 to 2"),
        ({"predictions": [-1] * 200}, "predictions run from -1"),
        ({"rows": list(range(900, 1100))}, "must be from 0 to 999"),
        ({"rows": [0] * 200}, "repeat a clip"),
        ({"rows": [], "labels": [], "predictions": [], "recordings": []}, "no test clips"),
        ({"fold": "9"}, "fold '9' is not among"),
        ({"seed": 4}, r"that of runs/\w+/1-4\.json"),
    ],
)
def test_inconsistent_run_is_refused_by_name(store, runs, changes, expected_cause):
    path = store.get_run_path(runs[0])
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))
    with pytest.raises(InputError, match=rf"1-0\.json is damaged: .*{expected_cause}"):
        store.load_runs()


def test_experiments_of_one_request_share_a_later_request_time(store, runs):
    other_experiment = make_runs_with_accuracy(80, split="random")[0].experiment
    store.save_request_times([runs[0].experiment, other_experiment])
    times = store.load_request_times()
    assert times[runs[0].experiment.key] == times[other_experiment.key] > runs[0].finished
