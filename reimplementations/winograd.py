"""3 x 3 convolutions by Winograd's algorithm F(4 x 4, 3 x 3), which needs a quarter of the multiplications.

Each 6 x 6 tile of the input and each kernel is transformed to 36 components. The convolution is then one matrix product
per component, which a third transform turns into a 4 x 4 tile of the output. cuDNN does this on a GPU; torch's CPU
kernels do not. Every function is for a stride of 1 and a padding of 1, and returns the channels-last layout.
"""

import math

import torch
from torch import Tensor, nn

KERNEL_SIZE, OUTPUT_TILE_SIZE, INPUT_TILE_SIZE = 3, 4, 6
INTERPOLATION_POINTS = (0, 2 / 3, -2 / 3, 3 / 2, -3 / 2)
"""With infinity, these keep the rounding error near 1e-6 of the largest output."""
TILES_PER_PRODUCT = 512
"""Keeps the intermediate arrays in the CPU's cache. A product takes at least one whole example."""


def _build_evaluation_matrix(coefficient_count: int) -> Tensor:
    """Return the matrix that evaluates a polynomial at `INTERPOLATION_POINTS` and at infinity."""
    points = torch.tensor(INTERPOLATION_POINTS, dtype=torch.float64)
    leading_coefficient = torch.eye(coefficient_count, dtype=torch.float64)[-1:]
    return torch.cat([torch.linalg.vander(points, N=coefficient_count), leading_coefficient])


def _extend_to_two_axes(matrix: Tensor) -> Tensor:
    return torch.kron(matrix.contiguous(), matrix.contiguous()).float()


_INPUT_TRANSFORM = _extend_to_two_axes(_build_evaluation_matrix(INPUT_TILE_SIZE).inverse().T)
_KERNEL_TRANSFORM = _extend_to_two_axes(_build_evaluation_matrix(KERNEL_SIZE))
_FLIPPED_KERNEL_TRANSFORM = _KERNEL_TRANSFORM.flip(1)
_OUTPUT_TRANSFORM = _extend_to_two_axes(_build_evaluation_matrix(OUTPUT_TILE_SIZE).T)


def compute_convolution(x: Tensor, weight: Tensor) -> Tensor:
    """Return `conv2d(x, weight, padding=1)`."""
    kernels = _apply_transform(_KERNEL_TRANSFORM, weight.permute(0, 2, 3, 1)).mT
    return _join_examples([_assemble_output(_transform_input(part) @ kernels, part) for part in _split_examples(x)])


def compute_gradients(x: Tensor, weight: Tensor, output_gradient: Tensor) -> tuple[Tensor, Tensor]:
    """Return the gradients of `compute_convolution` with respect to `x` and `weight`.

    The first is a convolution of `output_gradient` with the flipped kernels. The second is that convolution's own
    weight gradient, with `x` as the gradient of its output. So both share one transform of `output_gradient`.
    """
    kernels = _apply_transform(_FLIPPED_KERNEL_TRANSFORM, weight.permute(0, 2, 3, 1))
    kernel_gradients = x.new_zeros(kernels.shape)
    input_gradients = []
    for inputs, gradients in zip(_split_examples(x), _split_examples(output_gradient), strict=True):
        gradient_components = _transform_input(gradients)
        input_gradients.append(_assemble_output(gradient_components @ kernels, inputs))
        input_components = _apply_transform(_OUTPUT_TRANSFORM.T, _extract_tiles(inputs, OUTPUT_TILE_SIZE))
        kernel_gradients.baddbmm_(gradient_components.mT, input_components)
    weight_gradient = _multiply_each(_FLIPPED_KERNEL_TRANSFORM.T, kernel_gradients.transpose(0, 1))
    return _join_examples(input_gradients), weight_gradient.mT.view(weight.shape)


def _count_tiles(x: Tensor) -> tuple[int, int]:
    return math.ceil(x.shape[2] / OUTPUT_TILE_SIZE), math.ceil(x.shape[3] / OUTPUT_TILE_SIZE)


def _split_examples(x: Tensor) -> tuple[Tensor, ...]:
    return x.split(max(1, TILES_PER_PRODUCT // math.prod(_count_tiles(x))))


def _join_examples(parts: list[Tensor]) -> Tensor:
    return torch.cat(parts).contiguous(memory_format=torch.channels_last)


def _transform_input(x: Tensor) -> Tensor:
    """Return the components of the tiles of `x`, `(component, tile, channel)`."""
    return _apply_transform(_INPUT_TRANSFORM, _extract_tiles(x, INPUT_TILE_SIZE))


def _assemble_output(components: Tensor, x: Tensor) -> Tensor:
    """Transform `(component, tile, channel)` back to maps with the example, row and column counts of `x`."""
    tiles = _multiply_each(_OUTPUT_TRANSFORM, components.transpose(0, 1))
    tiles = tiles.view(len(x), *_count_tiles(x), OUTPUT_TILE_SIZE, OUTPUT_TILE_SIZE, -1)
    pixels = tiles.transpose(2, 3).flatten(3, 4).flatten(1, 2)
    return pixels[:, : x.shape[2], : x.shape[3]].permute(0, 3, 1, 2)


def _extract_tiles(x: Tensor, size: int) -> Tensor:
    """Return the zero-padded `x` as `(batch, tile row, tile column, row in tile, column in tile, channel)`."""
    margin = (size - OUTPUT_TILE_SIZE) // 2
    bottom, right = (margin + -length % OUTPUT_TILE_SIZE for length in x.shape[2:])
    pixels = nn.functional.pad(x.permute(0, 2, 3, 1), (0, 0, margin, right, margin, bottom))
    return pixels.unfold(1, size, OUTPUT_TILE_SIZE).unfold(2, size, OUTPUT_TILE_SIZE).movedim(3, -1)


def _apply_transform(matrix: Tensor, tiles: Tensor) -> Tensor:
    """Transform `(..., row in tile, column in tile, channel)` by `matrix` to `(component, tile, channel)`."""
    return _multiply_each(matrix, tiles.reshape(-1, matrix.shape[1], tiles.shape[-1])).transpose(0, 1)


def _multiply_each(matrix: Tensor, tiles: Tensor) -> Tensor:
    """Return `matrix @ tile` for each of `tiles`. These stay in the cache, unlike the rows of one large product."""
    return torch.bmm(matrix.expand(len(tiles), -1, -1), tiles)
