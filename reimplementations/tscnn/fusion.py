"""The decision-level fusion of TSCNN-DS."""

import numpy as np


def combine_by_dempster(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Combine two `(clip, class)` arrays by Dempster's rule for singleton masses: their normalized product.

    The rule is undefined in total conflict. The two streams then count equally.
    """
    product = first.astype(np.float64) * second
    product = np.where(product.any(axis=1, keepdims=True), product, first + second)
    return product / product.sum(axis=1, keepdims=True)
