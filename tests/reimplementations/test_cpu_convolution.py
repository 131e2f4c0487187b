"""Our CPU convolutions and their gradients, against torch's own."""

from copy import deepcopy

import pytest
import torch
from hypothesis import assume, example, given
from hypothesis import strategies as st
from torch import nn
from torch.utils.checkpoint import checkpoint

from reimplementations import cpu_convolution, winograd
from reimplementations.cpu_convolution import FastConvolutionMode

PAIRS = st.tuples(st.integers(1, 3), st.integers(1, 3))
LAYER_OPTIONS = {"bias": True, "memory_format": torch.channels_last}


def compute_output_and_gradients(layer, x):
    output = layer(x)
    return output, torch.autograd.grad(output.sin().sum(), [x, *layer.parameters()])


@given(
    size=st.tuples(st.integers(1, 7), st.integers(1, 6)),
    kernel=PAIRS,
    stride=PAIRS,
    padding=st.tuples(st.integers(0, 2), st.integers(0, 2)),
    bias=st.booleans(),
    memory_format=st.sampled_from([torch.channels_last, torch.contiguous_format]),
    limit=st.sampled_from([1, 100, 4096]),
)
@example(size=(7, 6), kernel=(1, 1), stride=(2, 3), padding=(0, 0), limit=1, **LAYER_OPTIONS)
@example(size=(7, 6), kernel=(1, 1), stride=(1, 1), padding=(0, 0), limit=4096, **LAYER_OPTIONS)
@example(size=(2, 1), kernel=(3, 3), stride=(2, 1), padding=(1, 1), limit=1, **LAYER_OPTIONS)
def test_gradients_equal_those_of_torch(size, kernel, stride, padding, bias, memory_format, limit):
    assume(all(size[axis] + 2 * padding[axis] >= kernel[axis] for axis in (0, 1)))
    torch.manual_seed(0)
    layer = nn.Conv2d(3, 4, kernel, stride, padding, bias=bias).to(memory_format=memory_format)
    x = torch.randn(5, 3, *size).to(memory_format=memory_format).requires_grad_()
    # In float32, torch's own backward pass corrupts memory for some strided 1 x 1 kernels with so few channels.
    expected = compute_output_and_gradients(deepcopy(layer).double(), x.double())
    with pytest.MonkeyPatch.context() as monkeypatch, FastConvolutionMode():
        monkeypatch.setattr(cpu_convolution, "PATCHES_PER_PRODUCT", limit)
        monkeypatch.setattr(cpu_convolution, "MAX_LINEAR_PIXELS", limit)
        actual = compute_output_and_gradients(layer, x)
    assert actual[0].grad_fn.name() != expected[0].grad_fn.name()
    if kernel != (1, 1) and actual[0].shape[2:] != (1, 1):
        assert actual[0].grad_fn.name() == "MatmulGradientConvolutionBackward"
    torch.testing.assert_close(actual, expected, rtol=1e-4, atol=1e-4, check_dtype=False)


@pytest.mark.parametrize(
    ("options", "shape"),
    [
        pytest.param({"groups": 2}, (2, 4, 7, 7), id="groups"),
        pytest.param({"dilation": 2}, (2, 4, 7, 7), id="dilation"),
        pytest.param({"padding": "same"}, (2, 4, 7, 7), id="named padding"),
        pytest.param({}, (4, 7, 7), id="no batch axis"),
    ],
)
def test_other_convolutions_are_left_to_torch(options, shape):
    layer, x = nn.Conv2d(4, 4, 3, **options), torch.randn(shape, requires_grad=True)
    expected = compute_output_and_gradients(layer, x)
    with FastConvolutionMode():
        actual = compute_output_and_gradients(layer, x)
    torch.testing.assert_close(actual, expected, rtol=0, atol=0)


@pytest.mark.parametrize("is_reentrant", [False, True])
def test_a_network_can_recompute_its_activations(is_reentrant):
    layers = nn.Sequential(nn.Conv2d(3, 4, 3), nn.ReLU(), nn.Conv2d(4, 4, 3))
    x = torch.randn(2, 3, 7, 7, requires_grad=True)
    expected = torch.autograd.grad(layers(x).sum(), list(layers.parameters()))
    with FastConvolutionMode():
        output = checkpoint(layers, x, use_reentrant=is_reentrant)
    output.sum().backward()
    torch.testing.assert_close(tuple(parameter.grad for parameter in layers.parameters()), expected)


@pytest.mark.parametrize(
    "wrap_layer",
    [
        pytest.param(lambda layer: torch.autocast("cpu")(layer.forward), id="autocast"),
        pytest.param(lambda layer: lambda x: torch.vmap(layer)(x[None]), id="vmap"),
        pytest.param(lambda layer: torch.compile(layer, backend="eager"), id="compile"),
    ],
)
def test_transformed_convolutions_are_left_to_torch(wrap_layer):
    layer, x = nn.Conv2d(3, 4, 3), torch.randn(2, 3, 7, 7)
    expected = torch.autograd.grad(wrap_layer(layer)(x).sum(), layer.weight)
    with FastConvolutionMode():
        output = wrap_layer(layer)(x)
    torch.testing.assert_close(torch.autograd.grad(output.sum(), layer.weight), expected, rtol=0, atol=0)


@pytest.fixture
def winograd_at_any_size(monkeypatch):
    monkeypatch.setattr(cpu_convolution, "MIN_WINOGRAD_CHANNELS", 1)
    monkeypatch.setattr(cpu_convolution, "MIN_WINOGRAD_PIXELS", 1)


@pytest.mark.usefixtures("winograd_at_any_size")
@given(
    shape=st.tuples(st.integers(1, 5), st.just(3), st.integers(4, 13), st.integers(4, 13)),
    bias=st.booleans(),
    memory_format=st.sampled_from([torch.channels_last, torch.contiguous_format]),
    tiles_per_product=st.sampled_from([1, 20, 256]),
)
def test_winograd_equals_torch(shape, bias, memory_format, tiles_per_product):
    torch.manual_seed(0)
    layer = nn.Conv2d(3, 4, 3, padding=1, bias=bias).to(memory_format=memory_format)
    x = torch.randn(shape).to(memory_format=memory_format).requires_grad_()
    expected = compute_output_and_gradients(layer, x)
    with pytest.MonkeyPatch.context() as monkeypatch, FastConvolutionMode():
        monkeypatch.setattr(winograd, "TILES_PER_PRODUCT", tiles_per_product)
        actual = compute_output_and_gradients(layer, x)
    assert actual[0].grad_fn.name() == "WinogradConvolutionBackward"
    assert actual[0].is_contiguous(memory_format=torch.channels_last)
    torch.testing.assert_close(actual, expected, rtol=1e-4, atol=1e-4)


def test_winograd_rounding_error_is_small_in_a_wide_layer():
    torch.manual_seed(0)
    layer, x = nn.Conv2d(256, 256, 3, padding=1), torch.rand(4, 256, 22, 20)
    with FastConvolutionMode():
        actual = layer(x)
    expected = layer.double()(x.double())
    assert actual.grad_fn.name() == "WinogradConvolutionBackward"
    assert (actual - expected).abs().max() < 1e-5 * expected.abs().max()


@pytest.mark.usefixtures("winograd_at_any_size")
@pytest.mark.parametrize("padding", [0, 1], ids=["matrix product", "winograd"])
def test_a_loss_can_depend_on_gradients(padding):
    torch.manual_seed(0)
    layers = nn.Sequential(nn.Conv2d(3, 4, 3, padding=padding), nn.ELU(inplace=True))
    x = torch.randn(2, 3, 7, 7, requires_grad=True)

    def compute_penalty_gradient():
        gradients = torch.autograd.grad(layers(x).sum(), [x, layers[0].weight], create_graph=True)
        return torch.autograd.grad(sum(gradient.square().mean() for gradient in gradients), layers[0].weight)

    expected = compute_penalty_gradient()
    with FastConvolutionMode():
        torch.testing.assert_close(compute_penalty_gradient(), expected, rtol=1e-4, atol=1e-3)
