"""Iterative refinement of a least squares estimate, by another pass over the data.

For an exact estimate, Q = X R^-1 is orthonormal and the residuals r are orthogonal to it. For a
computed one this holds approximately, even if X is ill-conditioned. So the Gram matrix of [Q r] is
well conditioned, and its Cholesky factor is the correction to the estimate.
"""

from typing import NamedTuple

import numpy as np

from pyprincomp.numerics.arrays import FloatArray, is_all_true
from pyprincomp.numerics.blocked.estimates import Estimate, compute_bordered_cholesky
from pyprincomp.numerics.blocked.matrix import BlockedMatrix
from pyprincomp.numerics.blocked.moments import compute_sums_of_squares, compute_weighted_gram
from pyprincomp.numerics.scaling import EPSILON
from pyprincomp.numerics.triangular import invert_upper_triangular, multiply_by_triangular

RESIDUAL_ROUNDING = 32 * EPSILON  # the rounding error of a residual, relative to y
MAX_RESIDUAL_ERROR = 1e-10  # residuals with a larger relative error are always recomputed


class RefinedFit(NamedTuple):
    estimate: Estimate
    residuals: FloatArray
    residual_sum_of_squares: FloatArray


def refine_coefficients(matrix: BlockedMatrix, estimate: Estimate) -> RefinedFit:
    """Correct the coefficients and effects of `estimate` in place, assuming that R is accurate."""
    rank, basis = estimate.rank, estimate.compute_basis_transform()
    to_residuals = np.ascontiguousarray(basis[:, rank:])

    def summarise(block: FloatArray, weights: FloatArray | None, r: FloatArray) -> FloatArray:
        np.matmul(block, to_residuals, out=r)
        weighted = r if weights is None else r * weights[:, None]
        return np.concatenate([block.T @ weighted, [np.add.reduce(r * weighted)]])

    residuals, summary = matrix.map_and_sum_blocks(summarise, to_residuals.shape[1])
    step = basis[:, :rank].T @ summary[:-1]  # Q'r
    estimate.r_factor[:rank, rank:] += step
    estimate.r_inverse[:rank, rank:] -= estimate.r_inverse[:rank, :rank] @ step
    squares, step_squares = summary[-1], compute_sums_of_squares(step)
    # Usually the step changes the residuals by less than their rounding error.
    y_squares = squares + compute_sums_of_squares(estimate.effects)
    limits = np.minimum(RESIDUAL_ROUNDING**2 * y_squares, MAX_RESIDUAL_ERROR**2 * squares)
    if (step_squares > limits).any():
        residuals = compute_residuals(matrix, estimate)
    return make_refined_fit(matrix, estimate, residuals, squares, step_squares)


def refine_in_double_precision(matrix: BlockedMatrix, estimate: Estimate) -> RefinedFit:
    """Correct R and the coefficients, to the accuracy of Householder QR."""
    rank, basis = estimate.rank, estimate.compute_basis_transform()
    gram_matrix = matrix.reduce_blocks(
        lambda block, weights: compute_weighted_gram(multiply_by_triangular(block, basis), weights)
    )
    correction, inverse = compute_correction(gram_matrix, rank)
    estimate = estimate.with_factors(
        multiply_by_triangular(correction, estimate.r_factor),
        multiply_by_triangular(estimate.r_inverse, inverse),
    )
    squares = gram_matrix.diagonal()[rank:]
    step_squares = compute_sums_of_squares(correction[:rank, rank:])
    residuals = compute_residuals(matrix, estimate)
    return make_refined_fit(matrix, estimate, residuals, squares, step_squares)


def compute_correction(gram_matrix: FloatArray, rank: int) -> tuple[FloatArray, FloatArray]:
    """Return the Cholesky factor of the Gram matrix of [Q r], and its inverse.

    Both are the identity if Q is numerically singular, which is possible with `tol` near 0.
    """
    factor = compute_bordered_cholesky(gram_matrix, rank)
    if factor is None:
        return (np.eye(len(gram_matrix)),) * 2
    return factor, invert_upper_triangular(factor)


def compute_residuals(matrix: BlockedMatrix, estimate: Estimate) -> FloatArray:
    """Return y - Xb for every row of `matrix`."""
    transform = np.ascontiguousarray(estimate.compute_basis_transform()[:, estimate.rank :])
    return matrix.map_blocks(
        lambda block, out: np.matmul(block, transform, out=out), transform.shape[1]
    )


def compute_response_resolution(estimate: Estimate, residual_norm: FloatArray) -> FloatArray:
    """Return the smallest change in each response that can zero a coefficient or the residuals."""
    changes = np.abs(estimate.coefficients.T) / np.sqrt(estimate.compute_unscaled_variances())
    resolution: FloatArray = np.minimum(changes.min(axis=1), residual_norm)
    return resolution


def make_refined_fit(
    matrix: BlockedMatrix,
    estimate: Estimate,
    residuals: FloatArray,
    previous_squares: FloatArray,
    step_squares: FloatArray,
) -> RefinedFit:
    """Return the fit after a step, which lowers the residual sum of squares by `step_squares`."""
    if is_all_true(step_squares <= 0.9 * previous_squares):
        return RefinedFit(estimate, residuals, previous_squares - step_squares)
    # The subtraction would cancel, so sum the squares again.
    residual_matrix = type(matrix)((residuals,), matrix.weights)
    return RefinedFit(estimate, residuals, residual_matrix.reduce_blocks(compute_sums_of_squares))
