"""Training on a GPU. None of these needs pretrained weights."""

from copy import deepcopy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from samples import load_run_json, load_run_outputs, make_noise

from benchmark import api
from benchmark.method import Task, Training
from benchmark.methods.device import configure_device
from benchmark.methods.registry import resolve_method
from reimplementations import compilation

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
NETWORKS = ["esresnet-scratch", "esresnet-attention-scratch", "lmcnet", "tfnet-aug"]
LABELS = np.arange(10) % 2


@pytest.fixture(autouse=True)
def configure_like_a_worker():
    configure_device("cuda")
    yield
    torch.use_deterministic_algorithms(False)
    torch.set_flush_denormal(False)


def build_method_and_inputs(name, profile):
    """Build a method that trains for 30 steps in batches of two sizes, and its features of stereo clips."""
    resolved = resolve_method(name)
    settings = resolved.spec.profiles[profile]
    length = {"steps": 30} if hasattr(settings, "steps") else {"epochs": 10}
    method = resolved.build_method(Task(2, 2, 2), vars(replace(settings, batch=4, **length)), {})
    clips = [
        make_noise(row, 2 + row / 5, low_pass=label, rate_hz=44100).reshape(2, -1) for row, label in enumerate(LABELS)
    ]
    return method, {key: [f(clip.astype(np.float32)) for clip in clips] for key, f in method.features().items()}


def fit_on_cuda(method, inputs, **training):
    return method.fit(inputs, LABELS, np.arange(len(LABELS)), Training(device="cuda", **training))


@pytest.mark.parametrize("profile", ["quick", "paper"])
@pytest.mark.parametrize("name", NETWORKS)
def test_replaying_resuming_and_a_full_device_change_no_bit_of_the_weights(name, profile, monkeypatch):
    method, inputs = build_method_and_inputs(name, profile)
    checkpoint = {}

    def record_checkpoint(progress, model=None, state=None):
        if model:
            model.predict(inputs)
        if progress > 0.75 and not checkpoint:
            checkpoint.update(deepcopy(state()))

    replayed, resumed = (
        fit_on_cuda(method, inputs, report=record_checkpoint).weights(),
        fit_on_cuda(method, inputs, state=checkpoint).weights(),
    )
    method.replayable = False
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda device: (0, 1))
    eager = fit_on_cuda(method, inputs).weights()
    torch.testing.assert_close(replayed, eager, rtol=0, atol=0)
    torch.testing.assert_close(resumed, eager, rtol=0, atol=0)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["esresnet-attention-scratch", "tfnet-aug"])
def test_a_resumed_compiled_run_repeats_an_uninterrupted_one(name, monkeypatch):
    method, inputs = build_method_and_inputs(name, "paper")
    uncompiled = fit_on_cuda(method, inputs).weights()
    monkeypatch.setattr(compilation, "MIN_COMPILED_RUN_STEPS", 0)
    checkpoint = {}

    def record_checkpoint(progress, model=None, state=None):
        if progress > 0.75 and not checkpoint:
            checkpoint.update(deepcopy(state()))

    uninterrupted = fit_on_cuda(method, inputs, report=record_checkpoint).weights()
    torch.compiler.reset()
    torch.testing.assert_close(fit_on_cuda(method, inputs, state=checkpoint).weights(), uninterrupted, rtol=0, atol=0)
    # Fused kernels round differently, which shows that they ran.
    assert any(not torch.equal(uncompiled[key], uninterrupted[key]) for key in uncompiled)


@pytest.mark.parametrize("name", NETWORKS)
def test_a_network_trained_on_cuda_gives_the_same_probabilities_on_the_cpu(name):
    method, inputs = build_method_and_inputs(name, "paper")
    model = fit_on_cuda(method, inputs)
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        on_cuda = model.predict(inputs)
    np.testing.assert_allclose(method.load(model.weights(), "cpu").predict(inputs), on_cuda, atol=0.005)


def test_cuda_is_the_default_and_two_workers_give_the_results_of_one(table):
    api.run("lmcnet", table, splits="official", results="one")
    api.run("lmcnet", table, splits="official", results="two", devices=["cuda:0", "cuda:0"])
    assert load_run_outputs("one") == load_run_outputs("two")
    assert {run["environment"]["hardware"] for run in load_run_json("one")} == {torch.cuda.get_device_name()}


def test_a_dry_run_estimates_for_the_gpu(table):
    def estimate_seconds(devices):
        return api.run("tfnet", table, profile="paper", devices=devices, dry_run=True).plan["seconds"].sum()

    assert estimate_seconds([]) < estimate_seconds(["cpu"])


def test_early_stopping_on_cuda_records_the_selected_epoch(table):
    example = Path(__file__).parents[1] / "examples/small_cnn.py"
    Path("stopping.py").write_text(example.read_text().replace("EpochSettings", "EarlyStoppingSettings"))
    api.run("stopping.py:SmallCnn", table, splits="official", results="results")
    runs = load_run_json("results")
    assert runs
    assert all(1 <= run["selected"]["epoch"] <= 15 for run in runs)
