"""Principal components as the specification states them.

princomp takes the eigenvectors of a covariance matrix, and prcomp the singular vectors of the data.
The passes over the data are in `blocked`, and the decompositions in `eigen`.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pyprincomp.numerics import eigen
from pyprincomp.numerics.arrays import FloatArray
from pyprincomp.numerics.blocked.factory import make_blocked_matrix
from pyprincomp.numerics.blocked.matrix import BlockedMatrix, MatrixParts
from pyprincomp.numerics.blocked.moments import compute_moments
from pyprincomp.numerics.blocked.projection import project_rows
from pyprincomp.numerics.blocked.row_reduction import reduce_by_qr
from pyprincomp.numerics.errors import ConstantColumnError, IndefiniteMatrixError, NonFiniteError


@dataclass(frozen=True, eq=False)
class PcaSolution:
    """Principal components, with scores = (x - center) / scale @ loadings."""

    sdev: FloatArray
    loadings: FloatArray  # a row for each variable, a column for each component
    center: FloatArray  # zeros if the data was not centred, NaN if the centre is unknown
    scale: FloatArray  # ones if the data was not scaled
    scores: FloatArray | None = None
    n_obs: int | None = None
    center_remainder: FloatArray | None = None  # the exact mean minus `center`, which is rounded
    decomposed: FloatArray | None = None  # `matrix`, if it was formed; prcomp does not form it

    @cached_property
    def matrix(self) -> FloatArray:
        """The covariance or correlation matrix whose eigenvectors are `loadings`."""
        if self.decomposed is not None:
            return self.decomposed
        root = self.loadings * self.sdev
        return np.asarray(root @ root.T)


def decompose_data_covariance(
    x: MatrixParts, *, cor: bool = False, fix_sign: bool = True, scores: bool = True
) -> PcaSolution:
    """Return R's princomp of `x`, whose variances have the divisor n. Rules P1 and P2."""
    moments = compute_moments(x, center=True, with_gram=True)
    assert moments.gram_matrix is not None
    n, column_norms = moments.row_count, np.sqrt(moments.sums_of_squares)
    sd = moments.undo_scaling(column_norms / math.sqrt(n))
    correlation = _compute_correlation(moments.gram_matrix, column_norms)
    sdev, loadings, scale, matrix = _decompose_correlation(correlation, sd, cor, fix_sign)
    center, remainder = moments.compute_center()
    solution = PcaSolution(sdev, loadings, center, scale, None, n, remainder, matrix)
    return replace(solution, scores=_project(solution, moments.matrix)) if scores else solution


def decompose_covariance(
    covariance: FloatArray,
    *,
    cor: bool = False,
    fix_sign: bool = True,
    center: FloatArray | None = None,
) -> PcaSolution:
    """Return R's princomp(covmat = covariance), which reads only the lower triangle. Rule P7."""
    if not (is_finite := np.isfinite(covariance).all(axis=0)).all():
        raise NonFiniteError(int(is_finite.argmin()))
    covariance = np.tril(covariance) + np.tril(covariance, -1).T.astype(np.float64)
    variances = covariance.diagonal()
    if cor and variances.min() < 0:
        raise IndefiniteMatrixError(
            f"the covariance matrix has a negative variance: {variances.min():g}"
        )
    sd = np.sqrt(np.maximum(variances, 0.0))
    correlation = _compute_correlation(covariance, sd)
    sdev, loadings, scale, _ = _decompose_correlation(correlation, sd, cor, fix_sign)
    matrix = correlation if cor else covariance
    eigen.require_semidefinite(matrix)
    center = np.full(len(sd), np.nan) if center is None else np.array(center, dtype=np.float64)
    return PcaSolution(sdev, loadings, center, scale, decomposed=matrix)


def decompose_by_svd(
    x: MatrixParts,
    *,
    center: bool | FloatArray = True,
    scale: bool | FloatArray = False,
    scores: bool = True,
) -> PcaSolution:
    """Return R's prcomp of `x`: all min(n, p) components, with the divisor n - 1. Rule S1.

    `center` and `scale` may give a value for each column. As in R's scale(), a column is scaled by
    its root mean square about the centre in use, whether or not that is its mean.
    """
    center = bool(center) if np.ndim(center) == 0 else np.array(center, dtype=np.float64)
    moments = compute_moments(x, center=center, with_gram=False)
    root_df = np.sqrt(max(moments.row_count - 1, 1))
    if np.ndim(scale) > 0:
        divisors = np.array(scale, dtype=np.float64)
    elif scale:
        divisors = moments.undo_scaling(np.sqrt(moments.sums_of_squares) / root_df)
    else:
        divisors = np.ones(len(moments.mean))
    _require_nonzero_scale(divisors)
    centred = moments.undo_scaling(reduce_by_qr(moments.matrix, moments.mean) / root_df)
    sdev, loadings = eigen.compute_singular_axes(centred / divisors)
    center, remainder = moments.compute_center()
    solution = PcaSolution(sdev, loadings, center, divisors, None, moments.row_count, remainder)
    return replace(solution, scores=_project(solution, moments.matrix)) if scores else solution


def compute_scores(solution: PcaSolution, x: MatrixParts) -> FloatArray:
    """Return the scores of the rows of `x`, NaN for a row with a missing value. Rule P5."""
    with np.errstate(invalid="ignore"):
        return _project(solution, make_blocked_matrix(x))


def _project(solution: PcaSolution, matrix: BlockedMatrix) -> FloatArray:
    return project_rows(
        matrix, solution.center, solution.center_remainder, solution.scale, solution.loadings
    )


def _compute_correlation(gram_matrix: FloatArray, column_norms: FloatArray) -> FloatArray:
    """Return the correlation matrix, in which a constant column is uncorrelated with the others."""
    divisors = np.where(column_norms > 0, column_norms, 1.0)
    correlation: FloatArray = gram_matrix / (divisors[:, None] * divisors)
    correlation.flat[:: len(divisors) + 1] = 1.0
    return correlation


def _decompose_correlation(
    correlation: FloatArray, sd: FloatArray, cor: bool, fix_sign: bool
) -> tuple[FloatArray, FloatArray, FloatArray, FloatArray]:
    """Return sdev, loadings, scale and the correlation (if `cor`) or covariance matrix. Rule P3."""
    if cor:
        _require_nonzero_scale(sd)
    sdev, vectors = eigen.compute_covariance_axes(correlation, None if cor else sd)
    if fix_sign:
        loadings = eigen.apply_sign_convention(vectors)
    else:
        matrix = correlation if cor else eigen.normalize_covariance(correlation, sd)
        loadings = eigen.apply_lapack_signs(vectors, matrix)
    if cor:
        return sdev, loadings, sd, correlation
    with np.errstate(over="ignore"):
        return sdev, loadings, np.ones(len(sd)), correlation * sd[:, None] * sd


def _require_nonzero_scale(scale: FloatArray) -> None:
    """Raise `ConstantColumnError` for the first zero in `scale`. Rules P9 and S2."""
    if np.count_nonzero(scale) < len(scale):
        raise ConstantColumnError(int(np.abs(scale).argmin()))
