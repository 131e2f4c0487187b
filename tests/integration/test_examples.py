"""The methods in examples/."""

from contextlib import chdir
from pathlib import Path
from types import SimpleNamespace

import pytest
from samples import ROOT, write_recordings

from benchmark import api

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def example_run(tmp_path_factory):
    """The result table and report page of the torch and scikit-learn examples, beside a baseline."""
    directory = tmp_path_factory.mktemp("examples")
    methods = [f"{ROOT}/examples/small_cnn.py:SmallCnn", f"{ROOT}/examples/mfcc_svm.py:MfccSvm", "forest"]
    with chdir(directory):
        table = write_recordings(directory / "data")
        result = api.run(methods, table, splits="official", settings={"cost": 3, "trees": 20})
        api.report("out")
        return SimpleNamespace(table=result.table, page=Path("out/index.html").read_text("utf-8"))


def test_torch_and_scikit_learn_examples_learn(example_run):
    assert example_run.table[["profile", "method", "accuracy"]].to_numpy().tolist() == [
        ["own", "MfccSvm (cost=3.0)", 100],
        ["own", "SmallCnn", 100],
        ["paper", "forest (trees=20)", 100],
    ]


def test_report_shows_the_command_without_absolute_paths(example_run):
    assert "--method mfcc_svm.py:MfccSvm --set cost=3.0" in example_run.page
    assert str(ROOT) not in example_run.page


def test_embedding_example_learns(table, imagenet):
    pytest.importorskip("transformers")
    result = api.run(f"{ROOT}/examples/whisper_probe.py:WhisperProbe", table, splits="official")
    assert (result.failed, result.table["accuracy"].tolist()) == ([], [100])
