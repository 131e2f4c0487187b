"""What a trained model may depend on."""

from contextlib import chdir
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from safetensors.numpy import load_file
from samples import TINY_NETWORK, edit_table, load_run_json, load_run_outputs, make_noise, write_audio, write_recordings

from benchmark import api

pytestmark = pytest.mark.slow
NETWORKS = ["tiny.py:Tiny", "lmcnet", "tfnet-aug", "esresnet-scratch"]


def train_networks(table, **options):
    """Train each network for two epochs on fold 1, and return its weights' bytes and its curve's length."""
    Path("tiny.py").write_text(TINY_NETWORK)
    result = api.run(
        NETWORKS,
        table,
        splits="official",
        folds=1,
        profile="smoke",
        settings={"steps": 2, "epochs": 2, "batch": 16},
        keep_weights=True,
        **options,
    )
    assert len(result.weights) == len(NETWORKS)
    weights = {
        label: {name: tensor.tobytes() for name, tensor in load_file(path).items()}
        for label, path in result.weights.items()
    }
    return SimpleNamespace(weights=weights, curve_lengths={len(run["curve"]) for run in load_run_json("results")})


@pytest.fixture(scope="module")
def baseline(tmp_path_factory):
    directory = tmp_path_factory.mktemp("baseline")
    with chdir(directory):
        return train_networks(write_recordings(directory / "data"))


def test_curve_has_one_point_per_epoch(baseline):
    assert baseline.curve_lengths == {2}


def test_disabling_the_curve_does_not_change_the_weights(baseline, table):
    trained = train_networks(table, curve=False)
    assert trained.curve_lengths == {1}
    assert trained.weights == baseline.weights


def test_changing_the_test_clips_does_not_change_the_weights(baseline, table):
    for seed, path in enumerate(pd.read_csv(table).query("fold == 1")["path"]):
        stereo_noise = np.stack([make_noise(100 + seed, 4), make_noise(200 + seed, 4)], axis=1)
        write_audio(table.parent / path, stereo_noise, 8000)
    edit_table(table, lambda frame: frame.assign(label=frame["label"].mask(frame["fold"] == "1", "a new class")))
    assert train_networks(table).weights == baseline.weights


def test_seed_changes_training_but_not_the_folds(table, tiny_method):
    api.run(tiny_method, table, splits="random", folds=1, seeds=[0, 1])
    first_run, second_run = load_run_json("results")
    assert first_run["rows"] == second_run["rows"]
    assert len({str(probabilities) for probabilities, _ in load_run_outputs("results").values()}) == 2
