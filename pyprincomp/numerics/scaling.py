"""Scaling by powers of two, which is exact, to keep squares within the range of float64."""

import math
from typing import Any

import numpy as np

from pyprincomp.numerics.arrays import FloatArray

EPSILON = float(np.finfo(np.float64).eps)
# Between these bounds a sum of squares is accurate, and the product of two does not overflow.
MIN_SAFE_SQUARE, MAX_SAFE_SQUARE = 1e-120, 1e120
MAX_LISTED_SIZE = 32  # up to this size, a Python loop is faster than two numpy reductions


def is_in_safe_range(squares: FloatArray) -> bool:
    """Return whether all `squares` are within the bounds. NaN is not, nor is 0 (an underflow)."""
    if squares.size <= MAX_LISTED_SIZE:
        return all(MIN_SAFE_SQUARE < x < MAX_SAFE_SQUARE for x in squares.ravel().tolist())
    return bool(MIN_SAFE_SQUARE < squares.min() <= squares.max() < MAX_SAFE_SQUARE)


def compute_binary_scale(magnitude: FloatArray | float) -> FloatArray:
    """Return the power of two, at most 2**1022, that scales each `magnitude` into [1, 2)."""
    scale: FloatArray = np.ldexp(1.0, np.minimum(1 - np.frexp(magnitude)[1], 1022))
    return scale


def compute_norm(values: FloatArray, axis: int = 0) -> Any:
    """Return the Euclidean norms of `values` along `axis`, without overflow or underflow.

    The result is a scalar for a vector, and a vector for a matrix.
    """
    if values.ndim == 1 and len(values) <= MAX_LISTED_SIZE:
        return np.float64(math.hypot(*values.tolist()))
    vectors = values.T if axis == 0 else values
    squares = np.einsum("...i,...i->...", vectors, vectors)
    if is_in_safe_range(squares):
        return np.sqrt(squares)
    scale = compute_binary_scale(np.abs(vectors).max(axis=-1, initial=0.0, keepdims=True))
    return np.sqrt(np.square(vectors * scale).sum(axis=-1)) / scale[..., 0]
