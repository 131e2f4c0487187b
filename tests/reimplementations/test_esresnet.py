"""The parts of ESResNet that the authors' reference outputs do not cover."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from benchmark.method import Task
from reimplementations.esresnet.method import reverse_and_stretch
from reimplementations.esresnet.network import ESResNet, LogPowerBands, apply_adaptive_max_pool
from reimplementations.resnet import ResNet50, build_resnet50


def test_a_copied_initial_network_equals_a_new_one_and_leaves_the_same_generator():
    def build_and_draw(build_network, seed):
        torch.manual_seed(seed)
        return build_network().state_dict(), torch.rand(4)

    trained_weights, _ = build_and_draw(build_resnet50, seed=0)
    trained_weights["conv1.weight"].zero_()
    for seed in (0, 1):
        torch.testing.assert_close(build_and_draw(build_resnet50, seed), build_and_draw(ResNet50, seed), rtol=0, atol=0)


def test_the_learning_rate_follows_the_paper(build_method):
    factors = [build_method("esresnet").rate_factor(0, epoch) for epoch in (0, 4, 5, 14, 15, 16, 299)]
    assert factors == pytest.approx([0.1, 0.1, 0.19, 1, 1, 0.985, 3.4e-6 / 2.5e-4], rel=0.01)


def test_augmentation_reverses_half_of_the_clips_and_stretches_each_within_bounds():
    ramp = torch.arange(1000.0)[None]
    batch = reverse_and_stretch([ramp] * 400, 2000, np.random.default_rng(0))[:, 0].numpy()
    assert {(clip[0], clip[-1]) for clip in batch} == {(0, 999), (999, 0)}
    assert 0.4 < np.mean(batch[:, 0] == 0) < 0.6
    factors = 1 / np.abs(np.diff(batch)).max(axis=1)
    assert (factors.min(), factors.mean(), factors.max()) == pytest.approx((0.8, 1.025, 1.25), abs=0.02)
    assert np.ptp((batch == batch[:, :1]).sum(axis=1)) > 800


def test_only_the_mono_variants_average_the_channels(build_method):
    stereo = np.random.default_rng(0).standard_normal((2, 44100), np.float32)

    def extract_input(name, clip):
        method = build_method(name, "quick", Task(classes=3, channels=2, clip_seconds=1))
        return next(method.iterate_test_windows(method.feature()(clip)))

    averaged = extract_input("esresnet", stereo.mean(axis=0, keepdims=True))
    np.testing.assert_array_equal(averaged, np.repeat(extract_input("esresnet-mono", stereo), 2, axis=0))
    assert not np.allclose(*extract_input("esresnet", stereo))


@given(st.integers(1, 40), st.integers(1, 40), st.booleans())
def test_attention_pooling_equals_torchs_adaptive_pooling(height, width, is_global):
    x, size = torch.randn(2, 3, height, width), (1, 1) if is_global else ((height + 1) // 2, (width + 1) // 2)
    assert torch.equal(apply_adaptive_max_pool(x, torch.Size(size)), torch.nn.functional.adaptive_max_pool2d(x, size))


def test_convolutions_start_from_torchs_default_initialization(build_method):
    method = build_method("esresnet-scratch")
    method.initialise(network := method.network())
    for convolution in (module for module in network.modules() if isinstance(module, torch.nn.Conv2d)):
        # torch draws uniformly within this bound.
        bound = convolution.weight[0].numel() ** -0.5
        assert convolution.weight.abs().max().item() == pytest.approx(bound, rel=0.01)


@torch.no_grad()
def test_each_stereo_channel_has_its_own_batch_statistics():
    network = ESResNet(2).train()
    left, right = torch.randn(2, 4, 1, 3, 40, 40, generator=torch.Generator().manual_seed(0))
    stereo = torch.cat([left, 10 * right + 5], dim=1)
    torch.testing.assert_close(network.embed(stereo), network.embed(left) + network.embed(10 * right + 5))


def test_the_spectrogram_of_edge_padding_holds_no_rounding_noise():
    front_end = LogPowerBands()
    levels = front_end(torch.full((1, 1, 8192), 1234.5))[0, 0].flatten(0, 1)[:, 5]
    expected_power = np.abs(np.fft.rfft(1234.5 * front_end.window.double().numpy(), 2048)[:1023]) ** 2 / 2048
    np.testing.assert_allclose(levels, 10 * np.log10(expected_power), atol=0.01)
