"""Sums of squares and products, computed about a point near the mean to avoid cancellation."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pyprincomp.errors import DataError
from pyprincomp.numerics.arrays import FloatArray, is_all_true
from pyprincomp.numerics.blocked.extended_precision import two_sum
from pyprincomp.numerics.blocked.factory import make_blocked_matrix
from pyprincomp.numerics.blocked.matrix import BlockedMatrix, BlockReducer, MatrixParts
from pyprincomp.numerics.errors import NonFiniteError
from pyprincomp.numerics.scaling import EPSILON, compute_binary_scale, is_in_safe_range

# summary -> (total weight, column sums, column sums of squares)
type TotalsGetter = Callable[[FloatArray], tuple[float, FloatArray, FloatArray]]

SAMPLE_ROW_COUNT = 95
MAX_SHIFT_UPDATE_COUNT = 4  # each update gains about 16 digits after an unrepresentative sample


class Moments(NamedTuple):
    """The moments of `matrix`, which is the data after any scaling and shift."""

    matrix: BlockedMatrix
    row_count: int
    mean: FloatArray  # zeros unless the data is centred on its mean
    sums_of_squares: FloatArray  # about `mean`
    gram_matrix: FloatArray | None  # about `mean`

    def undo_scaling(self, values: FloatArray) -> FloatArray:
        """Return `values`, whose last axis is the variables, in the units of the data."""
        scale = self.matrix.column_scale
        return values if scale is None else values / scale

    def compute_center(self) -> tuple[FloatArray, FloatArray | None]:
        """Return the centre of the data, and its rounding error if that affects the scores."""
        if self.matrix.shift is None:
            return self.undo_scaling(self.mean), None
        center, error = two_sum(self.matrix.shift, self.mean)
        limit = self.sums_of_squares * ((8 * EPSILON) ** 2 / self.row_count)
        matters = np.count_nonzero(error * error > limit)
        return self.undo_scaling(center), self.undo_scaling(error) if matters else None


def apply_weights(block: FloatArray, weights: FloatArray | None) -> FloatArray:
    """Return each row of `block` times the square root of its weight. Rule L9."""
    return block if weights is None else block * np.sqrt(weights)[:, None]


def compute_weighted_gram(block: FloatArray, weights: FloatArray | None) -> FloatArray:
    """Return X'WX, where X is `block` and W is the diagonal matrix of `weights`."""
    weighted = apply_weights(block, weights)
    return np.asarray(weighted.T @ weighted)


def compute_sums_of_squares(block: FloatArray, weights: FloatArray | None = None) -> FloatArray:
    """Return the weighted sum of squares of each column of `block`."""
    squares = block * block
    total: FloatArray = np.add.reduce(squares) if weights is None else weights @ squares
    return total


def compute_moments(x: MatrixParts, *, center: bool | FloatArray, with_gram: bool) -> Moments:
    """Return the moments of `x` about its mean (`center=True`), zero (False) or the given point."""
    matrix, is_about_mean = make_blocked_matrix(x), center is True
    if matrix.column_count == 0:
        raise DataError("the data has no columns")
    if len(matrix.parts[0]) == 0:
        raise DataError("the data has no rows")

    def summarise(block: FloatArray, _: FloatArray | None) -> FloatArray:
        summary = np.empty((2 + (block.shape[1] if with_gram else 1), block.shape[1]))
        summary[0] = len(block)
        summary[1] = np.ones(len(block)) @ block if is_about_mean else 0.0
        summary[2:] = block.T @ block if with_gram else np.einsum("ij,ij->j", block, block)
        return summary

    def get_totals(summary: FloatArray) -> tuple[float, FloatArray, FloatArray]:
        return summary[0, 0], summary[1], summary[2:].diagonal() if with_gram else summary[2]

    if is_about_mean:
        matrix, summary = summarise_near_mean(matrix, summarise, get_totals)
    else:
        matrix = matrix.with_shift(None if isinstance(center, bool) else center)
        matrix, summary = summarise_in_range(matrix, summarise, get_totals)
    n, sums, squares = get_totals(summary)
    mean = sums / n
    gram_matrix = summary[2:] - n * (mean[:, None] * mean) if with_gram else None
    return Moments(matrix, int(n), mean, squares - n * mean**2, gram_matrix)


def summarise_near_mean(
    matrix: BlockedMatrix,
    summarise: BlockReducer,
    get_totals: TotalsGetter,
    *,
    intercept: bool = False,
) -> tuple[BlockedMatrix, FloatArray]:
    """Return `matrix` shifted to within two standard deviations of its mean, and its summary.

    With `intercept`, the first column is not shifted.
    """
    start = int(intercept)
    sample = matrix.sample_rows(SAMPLE_ROW_COUNT)
    if len(sample):  # the first Dask partition may be empty
        # A median is a value of the data, so a constant column is shifted to exactly zero.
        sample.sort(axis=0)
        medians = sample[len(sample) // 2]
        medians[:start] = 0.0
        matrix = matrix.with_shift(medians)
    matrix, summary = summarise_in_range(matrix, summarise, get_totals)
    for _ in range(MAX_SHIFT_UPDATE_COUNT):
        total_weight, sums, squares = get_totals(summary)
        if is_all_true((sums * sums <= 0.8 * total_weight * squares)[start:]):
            break
        mean = sums / total_weight
        mean[:start] = 0.0
        matrix = matrix.with_shift(mean if matrix.shift is None else matrix.shift + mean)
        summary = matrix.reduce_blocks(summarise)
    return matrix, summary


def summarise_in_range(
    matrix: BlockedMatrix, summarise: BlockReducer, get_totals: TotalsGetter
) -> tuple[BlockedMatrix, FloatArray]:
    """Return `matrix`, scaled if its squares overflow or underflow, and its summary.

    Raise `NonFiniteError` for NaN or infinity. Either one propagates to its column's sum of
    squares, so valid data needs no separate check.
    """
    with np.errstate(all="ignore"):
        summary = matrix.reduce_blocks(summarise)
        if is_in_safe_range(get_totals(summary)[2]):
            return matrix, summary
        maxima = matrix.with_shift(None).reduce_blocks(
            lambda block, _: np.abs(block).max(axis=0, initial=0.0), np.maximum
        )
        if not (is_finite := np.isfinite(maxima)).all():
            raise NonFiniteError(int(is_finite.argmin()))
        scale = compute_binary_scale(maxima)
        if is_in_safe_range(scale**4):  # the zero was a constant column, not an underflow
            return matrix, summary
    shift = None if matrix.shift is None else matrix.shift * scale
    matrix = replace(matrix, column_scale=scale, shift=shift)
    return matrix, matrix.reduce_blocks(summarise)
