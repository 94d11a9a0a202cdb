"""The method of `refinement` in extended precision, which removes the rounding error in [Q r]."""

import math

import numpy as np

from pyprincomp.numerics.arrays import FloatArray, is_all_true
from pyprincomp.numerics.blocked.estimates import Estimate, scatter_rows
from pyprincomp.numerics.blocked.extended_precision import (
    SLICE_BITS,
    multiply_extended,
    slice_matrix,
    two_product,
    two_sum,
)
from pyprincomp.numerics.blocked.matrix import BlockedMatrix
from pyprincomp.numerics.blocked.moments import compute_sums_of_squares, compute_weighted_gram
from pyprincomp.numerics.blocked.refinement import (
    RefinedFit,
    compute_correction,
    compute_residuals,
    compute_response_resolution,
    make_refined_fit,
)
from pyprincomp.numerics.scaling import compute_binary_scale

MAX_SLICE_COUNT = 3  # sufficient even if the residuals are the rounding errors of the data
MAX_PASS_COUNT = 3
# Cancellation is the size of the terms of a sum over the size of the sum. Up to these limits,
# double precision is sufficient: for Q, and for 13 digits of the residuals.
MAX_Q_CANCELLATION = 30.0
MAX_RESIDUAL_CANCELLATION = 1e3


def refine_in_extended_precision(
    matrix: BlockedMatrix, estimate: Estimate, column_norms: FloatArray, residual_norm: FloatArray
) -> RefinedFit:
    """Correct R and the coefficients, to about 15 digits.

    `matrix` must be unshifted, because a shift rounds. `column_norms` are the norms of its columns,
    and `residual_norm` is an estimate for each response, 0 if unknown.
    """
    rank = estimate.rank
    scale, kept_norms = compute_binary_scale(column_norms), column_norms[estimate.columns]
    # The size of the terms that are summed to give each column of [Q r].
    term_sizes = kept_norms @ np.abs(estimate.r_inverse)
    condition, residual_terms = max(term_sizes[:rank].tolist()), term_sizes[rank:]
    slice_count = _count_slices(
        residual_terms + condition * residual_norm,
        compute_response_resolution(estimate, residual_norm),
    )
    q_bit_count = math.log2(max(condition / MAX_Q_CANCELLATION, 1))
    q_slice_count = min(slice_count, math.ceil(q_bit_count / SLICE_BITS))

    for _ in range(MAX_PASS_COUNT):
        gram_matrix = _compute_basis_gram(matrix, estimate, scale, slice_count, q_slice_count)
        correction, inverse = compute_correction(gram_matrix, rank)
        r_factor, previous_inverse = estimate.r_factor, estimate.r_inverse
        if q_slice_count:
            r_factor = _refine_r_factor(estimate, scale[estimate.columns], q_slice_count)
        estimate = estimate.with_factors(correction @ r_factor, previous_inverse @ inverse)
        squares = gram_matrix.diagonal()[rank:]
        step_squares = compute_sums_of_squares(correction[:rank, rank:])
        step = previous_inverse[:, :rank] @ inverse[:rank, rank:]
        # A step has 16 correct digits, so it is the last unless it is far larger than the result.
        half_norm = np.sqrt(squares) / 2
        if slice_count == 1 or (
            (np.sqrt(step_squares) <= compute_response_resolution(estimate, half_norm)).all()
            and (kept_norms @ np.abs(step) <= MAX_RESIDUAL_CANCELLATION * half_norm).all()
        ):
            break

    if is_all_true(residual_terms**2 <= MAX_RESIDUAL_CANCELLATION**2 * (squares - step_squares)):
        residuals = compute_residuals(matrix, estimate)
    else:
        high, low = (
            scatter_rows(part, estimate.columns, len(scale))
            for part in two_sum(previous_inverse[:, rank:], step)
        )

        def write_residuals(block: FloatArray, out: FloatArray) -> None:
            sliced = slice_matrix(block * scale, slice_count)
            value, error = sliced.multiply(high / scale[:, None], slice_count)
            np.add(value, error + block @ low, out=out)

        residuals = matrix.map_blocks(write_residuals, len(squares))
    return make_refined_fit(matrix, estimate, residuals, squares, step_squares)


def _count_slices(term_sizes: FloatArray, resolution: FloatArray) -> int:
    """Return the number of slices that covers a cancellation of `term_sizes / resolution`."""
    for count in range(1, MAX_SLICE_COUNT):
        if not np.count_nonzero(term_sizes > resolution * 2.0 ** (SLICE_BITS * count)):
            return count
    return MAX_SLICE_COUNT


def _refine_r_factor(estimate: Estimate, scale: FloatArray, slice_count: int) -> FloatArray:
    """Return the inverse of `estimate.r_inverse`, which defines Q, by one Newton step."""
    r_factor = estimate.r_factor
    high, low = multiply_extended(
        r_factor * scale, estimate.r_inverse / scale[:, None], slice_count
    )
    refined: FloatArray = r_factor - (high - np.eye(len(high)) + low) @ r_factor
    return refined


def _compute_basis_gram(
    matrix: BlockedMatrix,
    estimate: Estimate,
    scale: FloatArray,
    slice_count: int,
    q_slice_count: int,
) -> FloatArray:
    """Return the upper triangle of the Gram matrix of [Q r].

    Q'r cancels almost completely. It is computed from X'r, which takes p times less work.
    """
    rank, basis = estimate.rank, estimate.compute_basis_transform() / scale[:, None]
    to_q, to_residuals, order = basis[:, :rank], basis[:, rank:], basis.shape[1]
    # A summary has the blocks Q'Q and r'r on its diagonal, then the high and low parts of X'r.
    high, low = slice(order, 2 * order - rank), slice(2 * order - rank, None)

    def summarise(block: FloatArray, weights: FloatArray | None) -> FloatArray:
        block = np.multiply(block, scale, order="F")
        if weights is not None:
            # The square root of a weight is inexact, so scale the row by its power of two only.
            powers = compute_binary_scale(np.sqrt(weights))
            block *= ((weights > 0) / powers)[:, None]
            weights = weights * powers * powers
        x = slice_matrix(block, slice_count)
        q = np.add(*x.multiply(to_q, q_slice_count)) if q_slice_count else block @ to_q
        r, r_low = two_sum(*x.multiply(to_residuals, slice_count))
        summary = np.zeros((len(basis), 3 * order - 2 * rank))
        summary[:rank, :rank] = compute_weighted_gram(q, weights)
        summary[rank:order, rank:order] = compute_weighted_gram(r, weights)
        if weights is not None:
            r, error = two_product(r, weights[:, None])
            r_low = error + r_low * weights[:, None]
        summary[:, high], error = x.transpose().multiply(r, slice_count)
        summary[:, low] = error + block.T @ r_low
        return summary

    def merge(a: FloatArray, b: FloatArray) -> FloatArray:
        total = a + b
        total[:, low] += two_sum(a[:, high], b[:, high])[1]
        return total

    summary = matrix.reduce_blocks(summarise, merge)
    gram_matrix = summary[:order, :order].copy()
    if slice_count == 1:
        gram_matrix[:rank, rank:] = to_q.T @ (summary[:, high] + summary[:, low])
    else:
        rounded, remainder = two_sum(summary[:, high], summary[:, low])
        value, error = multiply_extended(to_q.T, rounded, slice_count)
        gram_matrix[:rank, rank:] = value + (error + to_q.T @ remainder)
    return gram_matrix
