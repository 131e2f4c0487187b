"""Every built-in method, from audio to probabilities."""

import json
import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from samples import load_run_outputs, make_noise, write_audio

from benchmark import api
from benchmark.data.audio import decode_audio
from benchmark.data.demo import ensure_demo_dataset
from benchmark.method import Spec, Task, Training
from benchmark.methods.registry import list_installed_methods, resolve_method
from benchmark.storage.store import ResultsStore

PINS_PATH = Path(__file__).parent / "smoke_pins.json"
PINNED_SETTINGS = {"rate": 2e-6, "epochs": 2, "steps": 6, "batch": 32, "tfnet.batch": 16, "tfnet-aug.batch": 16}
TRAINED_METHODS = [name for name in list_installed_methods() if isinstance(resolve_method(name).spec, Spec)]
EDGE_CASE_CLIPS = {
    "50 ms": make_noise(0, 0.05),
    "a minute": make_noise(1, 60),
    "silence": np.zeros(16000),
    "a constant": np.full(16000, 0.5),
    "a silent channel": np.stack([make_noise(2), np.zeros(16000)], axis=1),
    "beyond 1": 50 * make_noise(3),
    "one sample": make_noise(4)[:1],
}


@pytest.fixture(scope="module")
def smoke_store(imagenet, fixed_demo, tmp_path_factory):
    """At their usual rates, the networks amplify rounding errors into different outputs on each kind of CPU."""
    directory = tmp_path_factory.mktemp("smoke")
    result = api.run(
        data="demo", splits="official", folds=1, settings=PINNED_SETTINGS, results=directory, keep_weights=True
    )
    assert result.failed == []
    return ResultsStore(directory)


@pytest.fixture(scope="module")
def weights(imagenet, tmp_path_factory):
    """VGG-M's are random numbers, in the shapes of the real file."""
    shapes = {"features.0": (96, 3, 7, 7), "features.4": (256, 96, 5, 5), "features.8": (512, 256, 3, 3)}
    shapes |= {"features.10": (512, 512, 3, 3), "features.12": (512, 512, 3, 3), "classif.0": (4096, 18432)}
    shapes |= {"classif.3": (4096, 4096), "classif.6": (1000, 4096)}
    tensors = {f"{name}.weight": torch.rand(shape).sub_(0.5).div_(20) for name, shape in shapes.items()}
    file = tmp_path_factory.mktemp("weights") / "vggm.pth"
    torch.save(tensors | {f"{name}.bias": torch.zeros(shape[0]) for name, shape in shapes.items()}, file)
    return imagenet | {"vggm": file}


def compute_pin_tolerance(name, pin):
    """Allow for rounding between CPUs, but at most a quarter of the error of the best constant output."""
    constant_output_error = np.abs(pin - np.median(pin, axis=0)).mean()
    return min(0.005 if "scratch" in name else 0.002, constant_output_error / 4)


@pytest.mark.slow
def test_each_revision_gives_its_pinned_output(smoke_store):
    """A change that moves these needs a new revision. BENCH_PIN=1 adds the pins of new revisions, and replaces none."""
    pins = json.loads(PINS_PATH.read_text())
    outputs = {
        f"{run.experiment.method.name} {run.experiment.method.revision.partition('+')[0]}": (
            np.load(smoke_store.get_probabilities_path(run))[::7].astype(float).round(4).tolist()
        )
        for run in smoke_store.load_runs()
    }
    if os.environ.get("BENCH_PIN"):
        pins = {name: pins.get(name, outputs[name]) for name in sorted(outputs)}
        PINS_PATH.write_text("{\n" + ",\n".join(f'"{name}": {json.dumps(pin)}' for name, pin in pins.items()) + "\n}\n")
    assert outputs.keys() == pins.keys()
    errors = {name: np.abs(np.subtract(outputs[name], pins[name])).mean() for name in outputs}
    assert {name: error for name, error in errors.items() if error > compute_pin_tolerance(name, pins[name])} == {}


@pytest.mark.slow
def test_predict_gives_the_stored_classes(smoke_store, bench):
    names = pd.read_csv(next(smoke_store.directory.glob("clips/*.csv")))["name"]
    runs_with_weights = [run for run in smoke_store.load_runs() if smoke_store.get_weights_path(run).exists()]
    assert len(runs_with_weights) == 8
    for run in runs_with_weights:
        result = bench(
            "predict",
            smoke_store.get_weights_path(run),
            *(ensure_demo_dataset().parent / name for name in names[run.rows]),
        )
        predicted = [line.split("\t")[1].split()[0] for line in result.out.splitlines()]
        assert predicted == [run.experiment.data.classes[index] for index in run.predictions]
        assert "synthetic" in result.err


@pytest.mark.slow
def test_the_fusion_trains_nothing_again(smoke_store):
    probabilities = {
        key[0].split()[0]: np.array(value[0]) for key, value in load_run_outputs(smoke_store.directory).items()
    }
    product = probabilities["lmcnet"] * probabilities["mcnet"]
    np.testing.assert_allclose(probabilities["tscnn-ds"], product / product.sum(axis=1, keepdims=True), rtol=1e-5)
    plan = api.run(
        "tscnn-ds",
        "demo",
        splits="official",
        folds=[1, 2],
        settings={name: PINNED_SETTINGS[name] for name in ("rate", "epochs", "batch")},
        results=smoke_store.directory,
        dry_run=True,
    ).plan
    assert plan[["runs", "to_do"]].to_numpy().tolist() == [[2, 1]] * 3


def test_bilinear_methods_share_their_features(weights):
    def list_features(name):
        return resolve_method(name).build_method(Task(2, 1, 5), {}, weights).features()

    assert (
        list_features("bilinear-dd")["vgg16"]
        == list_features("bilinear-rd")["vgg16"]
        == list_features("bilinear-md")["vgg16"]
    )
    assert list_features("bilinear-mm")["vggm"](np.zeros((1, 5000), np.float32)).shape == (4096,)


def assert_finite_probabilities(name, files, weights, task, profile="smoke", **changes):
    resolved = resolve_method(name)
    method_weights = {pretrained.name: weights[pretrained.name] for pretrained in resolved.spec.weights}
    shortest_schedule = {key: 1 for key in ("epochs", "steps") if hasattr(resolved.spec.profiles[profile], key)}
    method = resolved.build_method(
        task, vars(replace(resolved.spec.profiles[profile], **shortest_schedule | changes)), method_weights
    )
    inputs = {key: [f(decode_audio(file, f.rate_hz)) for file in files] for key, f in method.features().items()}
    assert all(np.isfinite(clip).all() for clips in inputs.values() for clip in clips)
    rows = np.arange(len(files))
    probabilities = method.fit(inputs, rows % 2, rows, Training()).predict(inputs)
    np.testing.assert_allclose(probabilities.sum(axis=1), np.ones(len(files)), rtol=1e-5)


@pytest.fixture
def edge_case_files():
    return [write_audio(f"{name}.wav", samples, subtype="FLOAT") for name, samples in EDGE_CASE_CLIPS.items()]


@pytest.mark.parametrize("name", TRAINED_METHODS)
def test_edge_case_clips_give_finite_probabilities(name, edge_case_files, weights):
    assert_finite_probabilities(name, edge_case_files, weights, Task(2, 2, 4))


@pytest.mark.parametrize("name", TRAINED_METHODS)
def test_urbansound8ks_own_files_give_finite_probabilities(name, real_audio, edge_case_files, weights):
    files = [*sorted((real_audio / "us8k-originals").rglob("*.wav")), edge_case_files[0], edge_case_files[2]]
    assert_finite_probabilities(name, files, weights, Task(2, 2, 4, "min-max", windowed=False))


def test_esresnets_paper_recipe_trains_on_edge_case_stereo_clips(edge_case_files, weights):
    assert_finite_probabilities(
        "esresnet-attention", edge_case_files[:1] + edge_case_files[2:], weights, Task(2, 2, 0.3), profile="paper"
    )
