"""Predicting with the saved weights of a user's network."""

from pathlib import Path
from types import SimpleNamespace

import pytest
from samples import TINY_NETWORK, write_recordings

from benchmark import api

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """One run without `keep_weights`, then the same run with it."""
    directory = tmp_path_factory.mktemp("inference")
    table = write_recordings(directory / "data")
    (directory / "tiny.py").write_text(TINY_NETWORK)
    method = f"{directory}/tiny.py:Tiny"
    options = {"splits": "official", "folds": 1, "results": directory / "results"}
    default_weights = api.run(method, table, **options).weights
    (weights_path,) = api.run(method, table, keep_weights=True, **options).weights.values()
    return SimpleNamespace(
        method=method,
        default_weights=default_weights,
        weights_path=weights_path,
        rumble_path=table.parent / "audio/r06_0.wav",
    )


def test_weights_are_not_saved_by_default(trained):
    assert trained.default_weights == {}


def test_weights_file_cannot_select_user_code(trained, expect_input_error):
    assert "--method" in expect_input_error("predict", trained.weights_path, trained.rumble_path)


def test_saved_network_predicts_the_true_class(trained, bench):
    output = bench("predict", trained.weights_path, trained.rumble_path, "--method", trained.method).out
    assert output.split("\t")[1].startswith("rumble")


@pytest.mark.parametrize(("epsilon", "expected_status"), [("1e-6", 0), ("1e-3", 2)])
def test_method_file_may_be_moved_but_not_edited(trained, bench, epsilon, expected_status):
    Path("tiny.py").write_text(TINY_NETWORK.replace("1e-6", epsilon))
    result = bench("predict", trained.weights_path, trained.rumble_path, "--method", "tiny.py:Tiny")
    assert result.status == expected_status
    assert ("has changed" in result.err) == (expected_status == 2)
