"""Grids and early stopping select on validation clips, and never on test clips."""

import errno
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from safetensors.numpy import load_file
from samples import TINY_NETWORK, edit_table, load_run_outputs, make_noise, write_audio

from benchmark import api
from benchmark.errors import InputError
from benchmark.runner.monitor import TrainingMonitor
from benchmark.storage.store import ResultsStore

pytestmark = pytest.mark.usefixtures("execute_in_process")

TUNED_NETWORK = f"""{TINY_NETWORK}
import torch
from reimplementations.settings import EarlyStoppingSettings

@dataclass(frozen=True, kw_only=True)
class Settings(EarlyStoppingSettings):
    hidden: int = 2

class Tuned(Tiny):
    settings = Settings(epochs=8, batch=5, rate=1e-2, max_stalled_epochs=2)
    settings_grid = {{"rate": [0, 0.05], "hidden": [3, 4]}}

    def network(self):
        hidden = self.settings.hidden
        layers = [nn.BatchNorm1d(17), nn.Flatten(), nn.Dropout(0.3), nn.Linear(17 * 20, hidden)]
        return nn.Sequential(*layers, nn.Linear(hidden, self.task.classes))

    def build_optimizer(self, network):
        return torch.optim.AdamW(network.parameters(), self.settings.rate)

    def rate_factor(self, step, epoch):
        return np.cos(step / 100)
"""
TUNED_ESTIMATOR = """
from dataclasses import dataclass
from sklearn.dummy import DummyClassifier
from sklearn.neighbors import KNeighborsClassifier
from reimplementations.estimator import EstimatorMethod
from reimplementations.features import MfccStatistics

@dataclass(frozen=True)
class Settings:
    neighbors: int = 0

class Tuned(EstimatorMethod):
    settings = Settings()
    settings_grid = {"neighbors": [0, 1]}
    def feature(self): return MfccStatistics()
    def estimator(self, seed): return KNeighborsClassifier(1) if self.settings.neighbors else DummyClassifier()
"""


def run_tuned_network(table, results, code=TUNED_NETWORK):
    """Run fold 1, and return the stored run and the bytes of its weights."""
    Path("tuned.py").write_text(code)
    result = api.run("tuned.py:Tuned", table, splits="official", folds=1, keep_weights=True, results=results)
    (run,) = ResultsStore(Path(results)).load_runs()
    (weights_path,) = result.weights.values()
    return run, {name: tensor.tobytes() for name, tensor in load_file(weights_path).items()}


def test_replacing_the_test_clips_changes_neither_the_selected_settings_nor_the_weights(table):
    expected_run, expected_weights = run_tuned_network(table, "before")
    for seed, path in enumerate(pd.read_csv(table).query("fold == 1")["path"]):
        write_audio(table.parent / path, make_noise(100 + seed, 3, low_pass=seed % 2), 8000)
    edit_table(table, lambda frame: frame.assign(label=frame["label"].mask(frame["fold"] == "1", "a new class")))
    run, weights = run_tuned_network(table, "after")
    assert run.curve != expected_run.curve
    assert run.selected == expected_run.selected
    assert weights == expected_weights


def test_grid_selects_a_rate_that_learns_and_its_weights_predict(table):
    run, _ = run_tuned_network(table, "results")
    assert (run.selected["rate"], run.get_checkpoint_rule()) == (0.05, "best-validation")
    store = ResultsStore(Path("results"))
    test_paths = [table.parent / path for path in pd.read_csv(table).query("fold == 1")["path"]]
    probabilities = api.predict(store.get_weights_path(run), test_paths, method="tuned.py:Tuned")
    np.testing.assert_allclose(probabilities, np.load(store.get_probabilities_path(run)), atol=1e-5)


def test_grid_point_that_diverges_loses(table):
    run, _ = run_tuned_network(table, "results", TUNED_NETWORK.replace("[0, 0.05]", "[1e30, 0.05]"))
    assert run.selected["rate"] == 0.05


def test_interrupted_grid_resumes_to_the_same_result(table, monkeypatch):
    expected_run, expected_weights = run_tuned_network(table, "uninterrupted")
    save_checkpoint = TrainingMonitor._save_checkpoint
    checkpoint_counts = []

    def save_and_interrupt(monitor, state, progress):
        save_checkpoint(monitor, state, progress)
        checkpoint_counts[-1] += 1
        if checkpoint_counts[-1] == 7 or state is None:
            raise InterruptedError

    monkeypatch.setenv("BENCH_CHECKPOINT_SECONDS", "0")
    monkeypatch.setattr(TrainingMonitor, "_save_checkpoint", save_and_interrupt)
    for _ in range(40):
        checkpoint_counts.append(0)
        try:
            run, weights = run_tuned_network(table, "interrupted")
            break
        except InterruptedError:
            continue
    assert len(checkpoint_counts) > 4
    assert (run.selected, weights) == (expected_run.selected, expected_weights)
    assert load_run_outputs("interrupted") == load_run_outputs("uninterrupted")


def test_failed_checkpoint_write_stops_the_run(table, monkeypatch):
    def fail_to_write(path, content):
        raise OSError(errno.ENOSPC, "No space left on device", str(path))

    monkeypatch.setenv("BENCH_CHECKPOINT_SECONDS", "0")
    monkeypatch.setattr("benchmark.runner.monitor.write_bytes_atomic", fail_to_write)
    with pytest.raises(OSError, match="No space left"):
        run_tuned_network(table, "results")
    assert not ResultsStore(Path("results")).load_runs()


def test_estimator_selects_from_its_grid(table):
    Path("tuned.py").write_text(TUNED_ESTIMATOR)
    api.run("tuned.py:Tuned", table, splits="official", folds=1)
    (run,) = ResultsStore(Path("results")).load_runs()
    assert run.selected == {"neighbors": 1}


@pytest.mark.parametrize(
    ("grid", "settings", "expected_message"),
    [
        ('{"neighbours": [1]}', {}, "Did you mean 'neighbors'"),
        ('{"neighbors": 1}', {}, "must be a list of values"),
        ('{"neighbors": []}', {}, "must be a list of values"),
        ('{"neighbors": [1, "many"]}', {}, "not a valid value for neighbors"),
        ('{"neighbors": [0, 1]}', {"neighbors": 3}, "--set cannot change it"),
    ],
)
def test_invalid_grid_is_refused(table, grid, settings, expected_message):
    Path("tuned.py").write_text(TUNED_ESTIMATOR.replace('{"neighbors": [0, 1]}', grid))
    with pytest.raises(InputError, match=expected_message):
        api.run("tuned.py:Tuned", table, settings=settings)


@pytest.mark.parametrize(
    ("override", "expected_rule"),
    [
        ("", "last-epoch"),
        ("    def fit(self, *arguments): return self.load(self.network().state_dict(), 'cpu')", None),
    ],
    ids=["shared loop", "own loop"],
)
def test_run_says_last_epoch_only_of_the_shared_loop(table, override, expected_rule):
    Path("tiny.py").write_text(TINY_NETWORK + override)
    api.run("tiny.py:Tiny", table, splits="official", folds=1, settings={"epochs": 1})
    (run,) = ResultsStore(Path("results")).load_runs()
    assert run.get_checkpoint_rule() == expected_rule


def test_model_without_weights_keeps_its_run_and_names_the_missing_function(table):
    Path("tuned.py").write_text(TUNED_ESTIMATOR + "    def load(self, weights, device): ...\n")
    with pytest.raises(TypeError, match=r"--keep-weights needs weights\(\)"):
        api.run("tuned.py:Tuned", table, splits="official", folds=1, keep_weights=True)
    assert len(load_run_outputs("results")) == 1
