"""The metrics that `bench check` holds, and its refusal of runs from other software."""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from samples import make_runs, make_runs_with_accuracy, store_runs

from benchmark import api
from benchmark.methods.environment import get_software_versions
from benchmark.methods.loader import compute_code_digest


def make_rare_class_runs(rare_correct_count):
    """Build one fold of 1,000 clips, of which 5 are of class c, that is right but for the other clips of that class."""
    recordings = np.concatenate([np.full(5, 2), np.arange(995) // 2 % 100 * 3 + np.arange(995) % 2])
    clips = np.arange(1000)
    return make_runs((clips < rare_correct_count) | (clips >= 5), recordings, np.zeros(1000, int))


def check_runs(*run_lists, **options):
    store = store_runs(tempfile.mkdtemp(dir="."), *run_lists)
    return {delta.metric: delta.status for delta in api.check("baseline.json", store.directory, **options)}


def make_recorded_runs(source_files=None, **versions):
    runs = make_runs_with_accuracy(80)
    experiment = replace(runs[0].experiment, method=replace(runs[0].experiment.method, source_files=source_files or {}))
    environment = get_software_versions() | versions
    return [replace(run, experiment=experiment, environment=environment) for run in runs]


def test_missed_rare_class_fails_by_default():
    check_runs(make_rare_class_runs(5), update=True)
    assert check_runs(make_rare_class_runs(0)) == {"accuracy": "ok", "macro-f1": "MOVED"}


def test_only_the_named_metrics_are_checked():
    check_runs(make_rare_class_runs(5), update=True)
    assert check_runs(make_rare_class_runs(0), metrics="balanced-accuracy") == {"balanced-accuracy": "MOVED"}


@pytest.mark.parametrize(("correct_count", "expected"), [(3, "MOVED"), (4, "ok"), (5, "ok")])
def test_recall_is_a_floor_for_each_class(correct_count, expected):
    check_runs(make_rare_class_runs(4), update=True, metrics="recall")
    statuses = check_runs(make_rare_class_runs(correct_count))
    assert statuses == {"recall of a": "ok", "recall of b": "ok", "recall of c": expected}


def test_update_keeps_the_metrics_of_the_baseline():
    check_runs(make_rare_class_runs(4), update=True, metrics="recall")
    assert "recall of c" in check_runs(make_rare_class_runs(4), update=True)


@pytest.mark.parametrize(("accuracy", "expected_status"), [(88, 0), (78, 1)])
def test_allow_gain_fails_only_on_a_decrease(bench, accuracy, expected_status):
    random_runs = make_runs_with_accuracy(90, split="random")
    check_runs(make_runs_with_accuracy(80), random_runs, update=True)
    store_runs("results", make_runs_with_accuracy(accuracy), random_runs)
    assert bench("check", "--baseline", "baseline.json", "--allow-gain").status == expected_status


def test_unknown_metric_gets_a_suggestion(expect_input_error):
    assert "Did you mean 'macro-f1'" in expect_input_error("check", "--baseline", "b.json", "--metric", "macro_f1")


@pytest.mark.parametrize(
    ("versions", "expected"),
    [
        ({"numpy": "1.0"}, "numpy was 1.0"),
        ({"transformers": "1.0"}, "transformers was 1.0"),
        ({"python": "3.14.0"}, "python was 3.14.0"),
        ({"code": "older"}, "escbench's code changed"),
    ],
)
def test_runs_from_other_software_fail(bench, versions, expected):
    assert set(check_runs(make_recorded_runs(), update=True).values()) == {"ok"}
    store_runs("results", make_recorded_runs(**versions))
    result = bench("check", "--baseline", "baseline.json")
    assert (result.status, "STALE" in result.out, expected in result.out) == (1, True, True)


def test_runs_that_predate_an_edit_of_the_method_fail():
    Path("model.py").write_text("rate = 1\n")
    runs = make_recorded_runs({"model.py": compute_code_digest([Path("model.py")])})
    assert set(check_runs(runs, update=True).values()) == {"ok"}
    Path("model.py").write_text("rate = 2\n")
    assert set(check_runs(runs).values()) == {"STALE"}


def test_no_baseline_is_written_from_stale_runs(expect_input_error):
    store_runs("results", make_recorded_runs(numpy="1.0"))
    assert "numpy was 1.0" in expect_input_error("check", "--baseline", "baseline.json", "--update")
    assert not Path("baseline.json").exists()


def request_and_check(runs, **options):
    store = store_runs("results", runs)
    store.save_request_times([runs[0].experiment])
    return {delta.status for delta in api.check("baseline.json", **options)}


def test_restored_audio_is_checked_although_its_runs_are_older():
    older_runs = make_runs_with_accuracy(62, audio_digest="b")
    request_and_check(older_runs, update=True)
    request_and_check(make_runs_with_accuracy(90), update=True)
    assert request_and_check(older_runs) == {"MOVED"}


@pytest.mark.parametrize(("command", "expected"), [("bench run", "MISSING"), ("bench run --data other/set", "ok")])
def test_runs_are_not_checked_after_their_command_read_another_table(command, expected):
    request_and_check(make_runs_with_accuracy(90), update=True)
    runs = [replace(run, command=command) for run in make_runs_with_accuracy(62, metadata_digest="corrected")]
    assert request_and_check(runs) == {expected, "new"}
