"""Find the straight line with the largest sum in a matrix: a Radon transform in two levels.

The first level sums short lines within blocks of rows. The second adds one such sum from each block.
"""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

_MAX_SLOPE = 1.27  # a tempo factor of 0.8, with a margin
_BLOCK_ROWS = 8
_CENTRE_ROW = _BLOCK_ROWS // 2
# Within one block, every line is less than half a column from a line with one of these slopes.
_BLOCK_SLOPES = np.array([-1.2, -1, -0.83, 0.83, 1, 1.2])
_MAX_STEP_COLUMNS = 0.75  # how far the ends of two lines with successive slopes lie apart


@dataclass(frozen=True)
class _Plan:
    """What depends on the matrix's shape alone. Starts are indices into the flattened, zero-padded arrays.

    Attributes:
        slopes: The slopes to try.
        pivot_row: The row at which a line's column is measured.
        margin: The number of columns by which that column may lie outside the matrix.
        row_starts: The `(row in block, block, block slope)` starts in the matrix.
        block_starts: The `(block, slope)` starts in the first level's sums.
    """

    slopes: np.ndarray
    pivot_row: int
    margin: int
    row_starts: np.ndarray
    block_starts: np.ndarray


def find_strongest_line(values: np.ndarray) -> tuple[float, float]:
    """Return the slope of the line with the largest sum in the float32 matrix `values`, and its column in row 0."""
    row_count, column_count = values.shape
    plan = _plan_search(row_count, column_count)
    block_count, margin = len(plan.block_starts), plan.margin
    padded = np.zeros((block_count * _BLOCK_ROWS, column_count + 2 * _BLOCK_ROWS), np.float32)
    padded[:row_count, _BLOCK_ROWS:-_BLOCK_ROWS] = values
    block_sums = np.zeros((block_count, len(_BLOCK_SLOPES), column_count + 4 * margin), np.float32)
    block_sums[:, :, 2 * margin : 2 * margin + column_count] = _sum_slices(padded, plan.row_starts, column_count)
    line_sums = _sum_slices(block_sums, plan.block_starts, column_count + 2 * margin)
    slope_index, column = divmod(int(line_sums.argmax()), line_sums.shape[1])
    slope = plan.slopes[slope_index].item()
    return slope, column - margin - slope * plan.pivot_row


def _sum_slices(values: np.ndarray, starts: np.ndarray, length: int) -> np.ndarray:
    """Take `length` consecutive elements of `values` at each of `starts`, and sum over the first axis of `starts`."""
    slices = np.ndarray((values.size - length + 1, length), values.dtype, values, strides=(values.itemsize,) * 2)
    return slices[starts].sum(axis=0)


@lru_cache(maxsize=256)
def _plan_search(row_count: int, column_count: int) -> _Plan:
    blocks = np.arange(math.ceil(row_count / _BLOCK_ROWS))[:, None]
    rows = np.arange(_BLOCK_ROWS)[:, None, None]
    columns = _BLOCK_ROWS + np.rint(_BLOCK_SLOPES * (rows - _CENTRE_ROW)).astype(int)
    row_starts = (blocks * _BLOCK_ROWS + rows) * (column_count + 2 * _BLOCK_ROWS) + columns

    pivot_row = row_count // 2
    row_distances = blocks * _BLOCK_ROWS + _CENTRE_ROW - pivot_row
    margin = math.ceil(_MAX_SLOPE * np.abs(row_distances).max())
    step_count = math.ceil(math.log(_MAX_SLOPE) * min(row_count, column_count) / 2 / _MAX_STEP_COLUMNS)
    slopes = np.outer([1, -1], _MAX_SLOPE ** np.linspace(-1, 1, 2 * step_count + 1)).ravel()
    nearest_block_slopes = np.abs(slopes[:, None] - _BLOCK_SLOPES).argmin(axis=1)
    columns = margin + np.rint(slopes * row_distances).astype(int)
    block_starts = (blocks * len(_BLOCK_SLOPES) + nearest_block_slopes) * (column_count + 4 * margin) + columns
    return _Plan(slopes, pivot_row, margin, row_starts, block_starts)
