"""The Cholesky factorisation, and products and the inverse of a triangular factor."""

import numpy as np

from pyprincomp.numerics.arrays import FloatArray

MAX_DIRECT_INVERSE_ORDER = 48
PANEL_WIDTH = 96


def compute_cholesky(matrix: FloatArray) -> FloatArray | None:
    """Return the upper triangular R with R'R = `matrix`, or None if it is not positive definite.

    Only the upper triangle of `matrix` is read.
    """
    try:
        return np.asarray(np.linalg.cholesky(matrix.T)).T
    except np.linalg.LinAlgError:
        return None


def multiply_by_triangular(matrix: FloatArray, upper: FloatArray) -> FloatArray:
    """Return `matrix @ upper`, skipping most of the zeros below the diagonal of `upper`."""
    column_count = upper.shape[1]
    product = np.empty((len(matrix), column_count), order="F")
    # Where aliased columns were omitted, `upper` has that many more rows, of zeros.
    extra_row_count = max(len(upper) - column_count, 0)
    for start in range(0, column_count, PANEL_WIDTH):
        columns, stop = slice(start, start + PANEL_WIDTH), start + PANEL_WIDTH + extra_row_count
        np.matmul(matrix[:, :stop], upper[:stop, columns], out=product[:, columns])
    return product


def invert_upper_triangular(matrix: FloatArray) -> FloatArray:
    """Return the inverse of `matrix` by block recursion: an eighth of the work of numpy's `inv`."""
    if len(matrix) <= MAX_DIRECT_INVERSE_ORDER:
        return np.asarray(np.linalg.inv(matrix))
    half = len(matrix) // 2
    inverse = np.zeros(matrix.shape)
    first = inverse[:half, :half] = invert_upper_triangular(matrix[:half, :half])
    last = inverse[half:, half:] = invert_upper_triangular(matrix[half:, half:])
    inverse[:half, half:] = -first @ (matrix[:half, half:] @ last)
    return inverse
