"""The initial estimate of a least squares fit, which refinement then corrects.

The matrix has the p columns of x, followed by the responses. A Cholesky factorisation of its Gram
matrix is much faster than Householder QR, and is used only if it determines the same rank.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyprincomp.numerics.arrays import FloatArray
from pyprincomp.numerics.blocked.matrix import BlockedMatrix
from pyprincomp.numerics.blocked.moments import compute_sums_of_squares
from pyprincomp.numerics.qr import QrFit
from pyprincomp.numerics.triangular import compute_cholesky, invert_upper_triangular

# A Gram matrix loses log10(variance inflation factor) digits. At this limit, six remain.
MAX_CHOLESKY_INFLATION = 1e10
GRAM_RELATIVE_ERROR = 1e-13  # an upper bound on the rounding error of a sum of squares


class Estimate(NamedTuple):
    """The factorisation [X y] = [Q r] @ r_factor, where r is the residuals:

    r_factor = | R  effects |      r_inverse = | R^-1  -coefficients |
               | 0     I    |                  |  0          I       |
    """

    columns: NDArray[np.intp]  # the indices of the kept columns of x, and then of the responses
    rank: int
    r_factor: FloatArray
    r_inverse: FloatArray

    @property
    def effects(self) -> FloatArray:
        return self.r_factor[: self.rank, self.rank :]

    @property
    def coefficients(self) -> FloatArray:
        return 0.0 - self.r_inverse[: self.rank, self.rank :]  # never -0.0

    def compute_unscaled_variances(self) -> FloatArray:
        """Return the variances of the coefficients for sigma = 1."""
        return compute_sums_of_squares(self.r_inverse[: self.rank, : self.rank].T)

    def compute_max_inflation(self, sums_of_squares: FloatArray, intercept: bool) -> float:
        """Return the largest variance inflation factor, given each column's sum of squares."""
        factors = self.compute_unscaled_variances() * sums_of_squares[self.columns[: self.rank]]
        # The intercept's variance is a sum of positive terms, so it has no cancellation.
        return max([1.0, *factors.tolist()[int(intercept) :]])

    def compute_basis_transform(self) -> FloatArray:
        """Return the matrix that maps a row of [x y], with aliased columns, to its row of [Q r]."""
        return scatter_rows(self.r_inverse, self.columns, self.columns[-1] + 1)

    def with_factors(self, r_factor: FloatArray, r_inverse: FloatArray) -> Estimate:
        return Estimate(self.columns, self.rank, r_factor, r_inverse)

    def undo_shift(self, shift: FloatArray | None) -> Estimate:
        """Return the estimate for the unshifted data. Only the intercept's row changes."""
        if shift is None:
            return self
        shift, r_factor, r_inverse = (
            shift[self.columns],
            self.r_factor.copy(),
            self.r_inverse.copy(),
        )
        r_factor[0] += r_factor[0, 0] * shift
        r_inverse[0] -= shift @ r_inverse
        return self.with_factors(r_factor, r_inverse)


def convert_to_estimate(fit: QrFit, predictor_count: int) -> Estimate:
    """Return `fit`, of a design with `predictor_count` columns, as the start of a refinement."""
    rank, response_count = fit.effects.shape
    columns = [*fit.kept_columns, *range(predictor_count, predictor_count + response_count)]
    r_factor = np.eye(len(columns))
    r_inverse = r_factor.copy()
    r_factor[:rank, :rank], r_factor[:rank, rank:] = fit.r_factor, fit.effects
    r_inverse[:rank, :rank], r_inverse[:rank, rank:] = fit.r_inverse, -fit.coefficients
    return Estimate(np.array(columns, dtype=np.intp), rank, r_factor, r_inverse)


def estimate_by_cholesky(
    matrix: BlockedMatrix, gram_matrix: FloatArray, thresholds: FloatArray, intercept: bool
) -> Estimate | None:
    """Return the estimate, or None if `gram_matrix` is too ill-conditioned for it. Rule L8.

    Column j of x is aliased if its orthogonal component is shorter than `thresholds[j]`.
    """
    p, squares = len(thresholds), gram_matrix.diagonal()
    min_pivots = np.maximum(thresholds * thresholds, squares[:p] / MAX_CHOLESKY_INFLATION)
    r_factor = compute_bordered_cholesky(gram_matrix, p)
    estimate: Estimate | None
    if r_factor is not None and (r_factor.diagonal()[:p] ** 2 > min_pivots).all():
        estimate = Estimate(np.arange(len(squares)), p, r_factor, invert_upper_triangular(r_factor))
    else:
        estimate = _estimate_rank_deficient(matrix, gram_matrix, thresholds, min_pivots)
    if estimate and estimate.compute_max_inflation(squares, intercept) <= MAX_CHOLESKY_INFLATION:
        return estimate
    return None


def compute_bordered_cholesky(gram_matrix: FloatArray, rank: int) -> FloatArray | None:
    """Return `Estimate.r_factor` from the Gram matrix of [X y], or None if X'X is singular."""
    # y'y does not affect the effects. It is increased so that a perfect fit cannot fail.
    bordered, order = gram_matrix.copy(), len(gram_matrix)
    response_squares = bordered.reshape(-1)[rank * (order + 1) :: order + 1]
    response_squares += response_squares + 1.0
    r_factor = compute_cholesky(bordered)
    if r_factor is not None:
        r_factor[rank:, rank:] = np.eye(order - rank)
    return r_factor


def scatter_rows(
    matrix: FloatArray, indices: NDArray[np.intp], row_count: int, fill: float = 0.0
) -> FloatArray:
    """Return `row_count` rows: those of `matrix` at `indices`, and `fill` elsewhere."""
    if len(matrix) == row_count:
        return matrix
    padded = np.full((row_count, *matrix.shape[1:]), fill)
    padded[indices] = matrix
    return padded


def _estimate_rank_deficient(
    matrix: BlockedMatrix, gram_matrix: FloatArray, thresholds: FloatArray, min_pivots: FloatArray
) -> Estimate | None:
    """Omit each column whose pivot is at most `min_pivots`. Return None unless all are aliased."""
    factor = np.eye(len(gram_matrix))
    for j, min_pivot in enumerate(min_pivots):
        row = gram_matrix[j, j:] - factor[:j, j] @ factor[:j, j:]
        factor[j, j:] = row / np.sqrt(row[0]) if row[0] > min_pivot else 0.0
    columns, omitted = np.flatnonzero(factor.diagonal()), np.flatnonzero(factor.diagonal() == 0)
    r_factor, projections = factor[np.ix_(columns, columns)], factor[np.ix_(columns, omitted)]
    squares, limits = gram_matrix.diagonal()[omitted], thresholds[omitted] ** 2
    if (
        squares - compute_sums_of_squares(projections) > limits + squares * GRAM_RELATIVE_ERROR
    ).any():
        return None
    rank = len(thresholds) - len(omitted)
    estimate = Estimate(columns, rank, r_factor, invert_upper_triangular(r_factor))
    # The Gram matrix is too inexact to prove aliasing, so measure the components on the data.
    transform = np.eye(len(factor))[:, omitted] - estimate.compute_basis_transform() @ projections
    orthogonal_squares = matrix.reduce_blocks(
        lambda block, weights: compute_sums_of_squares(block @ transform, weights)
    )
    return estimate if (orthogonal_squares <= limits).all() else None
