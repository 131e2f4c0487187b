"""Front ends and networks against the outputs of their authors' code."""

import numpy as np
import pytest
import torch
from torch import nn

from reimplementations.esresnet.network import ESResNet, LogPowerBands
from reimplementations.tfnet.features import LogMel
from reimplementations.tfnet.network import TFNet
from reimplementations.tscnn.features import StackedFeatures
from reimplementations.tscnn.network import LMCNet


@pytest.fixture(scope="module")
def parity(shared):
    return {name: array.astype(np.float32) for name, array in np.load(shared / "parity.npz").items()}


@torch.no_grad()
def with_reference_weights(network, vary_norms):
    for module in network.modules():
        if isinstance(module, nn.Conv2d | nn.Linear):
            weight = module.weight
            values = np.random.RandomState(weight.numel()).standard_normal(weight.shape) / np.sqrt(weight[0].numel())
            weight.copy_(torch.from_numpy(values))
            if module.bias is not None:
                module.bias.zero_()
        elif isinstance(module, nn.BatchNorm2d) and vary_norms:
            rng = np.random.RandomState(module.num_features)
            module.weight.copy_(torch.from_numpy(rng.uniform(1.5, 2.5, module.num_features)))
            module.bias.copy_(torch.from_numpy(rng.uniform(-0.5, 0.5, module.num_features)))
    return network.requires_grad_(False).eval()


def assert_matches(output, expected, share=1e-4):
    np.testing.assert_allclose(output[0], expected, rtol=0, atol=share * np.abs(expected).max())


def bands(parity):
    return LogPowerBands()(torch.from_numpy(parity["esresnet_waveform"])[None])


def test_esresnet_input(parity):
    error_db = np.abs(bands(parity)[0].numpy() - parity["esresnet_input"])
    assert error_db.max() < 0.5
    assert error_db.mean() < 1e-3


@pytest.mark.parametrize(
    ("attention", "name", "share"), [(False, "esresnet_logits", 1e-4), (True, "esresnet_attention_logits", 1e-3)]
)
def test_esresnet_logits(parity, attention, name, share):
    network = with_reference_weights(ESResNet(10, attention), vary_norms=False)
    assert_matches(network(bands(parity)), parity[name], share)


def test_esresnet_imagenet_embedding(parity, imagenet):
    network = ESResNet(10).requires_grad_(False).eval()
    network.resnet.load_imagenet(imagenet["resnet50"])
    assert_matches(network.embed(bands(parity)), parity["esresnet_imagenet_embedding"])


def test_lmcnet(parity):
    feature = StackedFeatures(cepstral=False, scaling="full-scale", windowed=False)
    rows = feature(parity["lmcnet_waveform"][None] / 32768)
    np.testing.assert_allclose(rows, parity["lmcnet_input"], rtol=0, atol=1e-4)
    network = with_reference_weights(LMCNet(10), vary_norms=True)
    assert_matches(network(torch.from_numpy(rows)[None]), parity["lmcnet_logits"])


def test_tfnet(parity):
    log_mel = LogMel(windowed=False)(parity["tfnet_waveform"][None] / 32768)
    np.testing.assert_allclose(log_mel.T, parity["tfnet_input"], rtol=0, atol=1e-5)
    network = with_reference_weights(TFNet(50), vary_norms=True)
    for block in network.blocks:
        block.shares.copy_(torch.tensor([1.0, 0.0, -1.0]))
        block.temporal.score[0].weight.neg_()
    assert_matches(network(torch.from_numpy(log_mel)[None]), parity["tfnet_log_probabilities"])


@pytest.mark.parametrize(
    ("build", "parameters"),
    [
        (lambda: ESResNet(10), 23_528_522),
        (lambda: ESResNet(10, attention=True), 30_552_138),
        (lambda: LMCNet(10), 15_936_362),
        (lambda: TFNet(10), 4_697_062),
    ],
)
def test_parameter_counts(build, parameters):
    with torch.device("meta"):
        assert sum(parameter.numel() for parameter in build().parameters()) == parameters
