"""Faster 2-D convolutions on a CPU with AVX2.

There, oneDNN computes weight gradients at a third to two thirds of the rate of its forward pass. A matrix product of
the output's gradient with the input's patches reaches nearly the full rate. Wide 3 x 3 layers go to `winograd`, and
layers on very small maps become linear layers.
"""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from reimplementations import winograd

MIN_WINOGRAD_CHANNELS = 64
MIN_WINOGRAD_PIXELS = 768
"""With fewer channels, or fewer pixels in a batch, the transforms cost more than they save."""
MAX_LINEAR_PIXELS = 512
"""Up to this many pixels in a batch, a 1 x 1 convolution is faster as a linear layer: oneDNN copies the weights."""
PATCHES_PER_PRODUCT = 4096
"""Bounds the memory of the copied patches. A product takes at least one whole example."""


def accelerate_convolutions(device: str, precision: str) -> AbstractContextManager:
    """Return a context for a forward pass. It changes nothing on other hardware, or in another precision."""
    if device == "cpu" and precision == "float32" and torch.backends.cpu.get_cpu_capability() == "AVX2":
        return FastConvolutionMode()
    return nullcontext()


class FastConvolutionMode(TorchFunctionMode):
    """Replaces the dense convolutions that `nn.Conv2d` layers call with faster ones."""

    def __torch_function__(
        self, function: Callable[..., Any], types: Any, arguments: Sequence[Any] = (), keywords: Any = None
    ) -> Any:
        match arguments:
            case (x, weight, bias, (_, _) as stride, (_, _) as padding, (1, 1), 1) if (
                function is torch.conv2d and _is_plain_float32_batch(x)
            ):
                return compute_convolution(x, weight, bias, stride, padding)
        return function(*arguments, **(keywords or {}))


def compute_convolution(
    x: Tensor, weight: Tensor, bias: Tensor | None, stride: tuple[int, int], padding: tuple[int, int]
) -> Tensor:
    """Return `conv2d` of these arguments, by the algorithm that is fastest for their shapes."""
    if (stride, padding) == ((1, 1), (1, 1)) and _is_faster_by_winograd(x, weight):
        return WinogradConvolution.apply(x, weight, bias)
    if weight.shape[2:] == (1, 1) and padding == (0, 0):
        if stride != (1, 1):
            x, stride = x.permute(0, 2, 3, 1)[:, :: stride[0], :: stride[1]].contiguous().permute(0, 3, 1, 2), (1, 1)
        if x[:, 0].numel() <= MAX_LINEAR_PIXELS:
            return nn.functional.linear(x.permute(0, 2, 3, 1), weight.flatten(1), bias).permute(0, 3, 1, 2)
    if _is_one_patch(x, weight, stride, padding):
        taps = weight.permute(0, 2, 3, 1).narrow(1, padding[0], x.shape[2]).narrow(2, padding[1], x.shape[3])
        return nn.functional.linear(x.permute(0, 2, 3, 1).flatten(1), taps.flatten(1), bias)[:, :, None, None]
    return MatmulGradientConvolution.apply(x, weight, bias, stride, padding)


def _is_one_patch(x: Tensor, weight: Tensor, stride: tuple[int, int], padding: tuple[int, int]) -> bool:
    """Return whether the output is one pixel that depends on all of `x`. Most of the kernel then meets only padding."""
    return weight.shape[1] == x.shape[1] and all(
        length + margin <= kernel_length <= length + 2 * margin < kernel_length + step
        for length, kernel_length, step, margin in zip(x.shape[2:], weight.shape[2:], stride, padding, strict=True)
    )


def _is_plain_float32_batch(x: Tensor) -> bool:
    """Return whether `x` is a non-empty float32 batch, outside autocast, `torch.func` and `torch.compile`."""
    if torch.compiler.is_compiling() or torch.is_autocast_enabled("cpu") or torch._C._are_functorch_transforms_active():
        return False
    return x.ndim == 4 and len(x) > 0 and x.dtype == torch.float32


def _is_faster_by_winograd(x: Tensor, weight: Tensor) -> bool:
    return (
        weight.shape[2:] == (winograd.KERNEL_SIZE, winograd.KERNEL_SIZE)
        and weight.shape[1] == x.shape[1]
        and min(weight.shape[:2]) >= MIN_WINOGRAD_CHANNELS
        and min(x.shape[2:]) >= winograd.OUTPUT_TILE_SIZE
        and x[:, 0].numel() >= MIN_WINOGRAD_PIXELS
    )


class WinogradConvolution(torch.autograd.Function):
    """`conv2d` with a 3 x 3 kernel, a stride of 1 and a padding of 1."""

    @staticmethod
    def forward(context: Any, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        context.save_for_backward(x, weight)
        output = winograd.compute_convolution(x, weight)
        return output if bias is None else output.add_(bias[:, None, None])

    @staticmethod
    def backward(context: Any, output_gradient: Tensor) -> tuple[Tensor | None, ...]:
        x, weight = context.saved_tensors
        _, _, needs_bias_gradient = context.needs_input_grad
        bias_gradient = output_gradient.sum(dim=(0, 2, 3)) if needs_bias_gradient else None
        return *winograd.compute_gradients(x, weight, output_gradient), bias_gradient


class MatmulGradientConvolution(torch.autograd.Function):
    """`conv2d` without dilation or groups."""

    @staticmethod
    def forward(
        context: Any, x: Tensor, weight: Tensor, bias: Tensor | None, stride: Sequence[int], padding: Sequence[int]
    ) -> Tensor:
        context.save_for_backward(x, weight)
        context.stride, context.padding = stride, padding
        return torch.conv2d(x, weight, bias, stride, padding)

    @staticmethod
    def backward(context: Any, output_gradient: Tensor) -> tuple[Tensor | None, ...]:
        x, weight = context.saved_tensors
        needs_input_gradient, needs_weight_gradient, needs_bias_gradient, *_ = context.needs_input_grad
        input_gradient = weight_gradient = bias_gradient = None
        if needs_input_gradient:
            input_gradient, _, _ = torch.ops.aten.convolution_backward(
                output_gradient,
                x,
                weight,
                bias_sizes=None,
                stride=context.stride,
                padding=context.padding,
                dilation=(1, 1),
                transposed=False,
                output_padding=(0, 0),
                groups=1,
                output_mask=(True, False, False),
            )
        if needs_weight_gradient:
            patches = extract_patches(x, weight.shape[2:], context.stride, context.padding)
            weight_gradient = compute_weight_gradient(patches, output_gradient)
        if needs_bias_gradient:
            bias_gradient = output_gradient.sum(dim=(0, 2, 3))
        return input_gradient, weight_gradient, bias_gradient, None, None


def extract_patches(x: Tensor, kernel: Sequence[int], stride: Sequence[int], padding: Sequence[int]) -> Tensor:
    """Return a view of the padded `x` as `(batch, row, column, kernel row, kernel column, channel)`."""
    pixels = x.permute(0, 2, 3, 1)
    if any(padding):
        pixels = nn.functional.pad(pixels, (0, 0, padding[1], padding[1], padding[0], padding[0]))
    return pixels.unfold(1, kernel[0], stride[0]).unfold(2, kernel[1], stride[1]).movedim(3, -1)


def compute_weight_gradient(patches: Tensor, output_gradient: Tensor) -> Tensor:
    """Return the gradient of a convolution's weight, in the channels-last layout."""
    _, output_channels, row_count, column_count = output_gradient.shape
    examples_per_product = max(1, PATCHES_PER_PRODUCT // (row_count * column_count))
    gradient = patches.new_empty(output_channels, *patches.shape[3:])
    pixel_gradients = output_gradient.permute(0, 2, 3, 1)
    for start in range(0, len(patches), examples_per_product):
        examples = slice(start, start + examples_per_product)
        gradient.flatten(1).addmm_(
            pixel_gradients[examples].flatten(0, 2).T,
            patches[examples].flatten(0, 2).flatten(1),
            # The first product overwrites the uninitialized values.
            beta=1 if start else 0,
        )
    return gradient.permute(0, 3, 1, 2)
