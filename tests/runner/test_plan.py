"""Which stored runs a request reuses."""

import shutil
from pathlib import Path

import pytest
from samples import load_run_json, make_noise, write_audio, write_recordings

from benchmark import api

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def stored_results(tmp_path_factory):
    """A results directory with the three official folds of `memoriser` on a copy of the `table` fixture's data."""
    directory = tmp_path_factory.mktemp("stored")
    api.run("memoriser", write_recordings(directory / "data"), splits="official", results=directory / "results")
    return directory / "results"


@pytest.fixture
def count_pending_runs(stored_results, table, tmp_path, monkeypatch):
    shutil.copytree(stored_results, tmp_path / "results")
    monkeypatch.setattr("benchmark.runner.device_timing.measure_time_factor", lambda device, batch_size: 1)
    return lambda **options: api.run("memoriser", table, splits="official", dry_run=True, **options).plan["to_do"].sum()


@pytest.mark.parametrize("options", [{}, {"profile": "paper"}, {"settings": {"mfccs": "25"}}], ids=str)
def test_equivalent_request_reuses_stored_runs(count_pending_runs, options):
    assert count_pending_runs(**options) == 0


@pytest.mark.parametrize("options", [{"settings": {"mfccs": 20}}, {"seeds": 1}, {"source": "clip"}], ids=str)
def test_changed_option_requires_new_runs(count_pending_runs, options):
    assert count_pending_runs(**options) == 3


def test_changed_audio_requires_new_runs(count_pending_runs, table):
    write_audio(table.parent / "audio/r00_0.wav", make_noise(99))
    assert count_pending_runs() == 3


def test_run_stores_the_command_that_reproduces_it(stored_results):
    commands = {run["command"] for run in load_run_json(stored_results)}
    assert commands == {"bench run --data clips.csv --split official --method memoriser --profile quick"}


def test_overridden_settings_appear_in_the_method_label(table):
    settings = {"forest.mfccs": 9, "trees": 5}
    result = api.run(["memoriser", "forest"], table, splits="official", folds=1, settings=settings)
    assert sorted(result.table["method"]) == ["forest (mfccs=9, trees=5)", "memoriser"]
    assert result.table["notes"].str.contains("1 of 3 folds").all()


@pytest.mark.parametrize("content", ['{"format": 2}', '{"format": 1}', ""])
def test_unreadable_stored_run_is_refused_before_training_and_kept(stored_results, table, expect_input_error, content):
    shutil.copytree(stored_results, "results")
    (path,) = Path("results").glob("runs/*/1-0.json")
    path.write_text(content)
    stderr = expect_input_error("run", "--method", "memoriser", "--data", table)
    assert str(path) in stderr
    assert "Running on" not in stderr
    assert path.read_text() == content
