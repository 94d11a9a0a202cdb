"""Least squares as the specification states it: Householder QR with R's rank rule.

`lm` solves every small problem here, and every large one on which a Cholesky factorisation is
unreliable. Iterative refinement (`blocked.solver_selection`) then reduces the rounding error.
"""

import math
from typing import NamedTuple

import numpy as np

from pyprincomp.numerics.arrays import FloatArray


class QrFit(NamedTuple):
    """The least squares fit of y on X = x[:, kept_columns], where X = QR."""

    kept_columns: list[int]  # the indices of the columns that are not aliased; the rank is len()
    r_factor: FloatArray  # R: upper triangular, with a positive diagonal
    r_inverse: FloatArray  # R^-1, from which the standard errors follow
    effects: FloatArray  # Q'y
    coefficients: FloatArray  # the solution b of Rb = Q'y


def solve_by_qr(x: FloatArray, y: FloatArray, tol: float, column_norms: FloatArray) -> QrFit:
    """Return the fit that minimises |y - Xb| for each column of `y`. Rules L1 and L8.

    Column j of `x` is aliased, and omitted, if its component orthogonal to the kept columns before
    it is shorter than `tol * column_norms[j]`. `column_norms` are those of the uncentred design.
    """
    column_count = x.shape[1]
    # Reflections preserve norms and angles, so Q'[x y] has the same solution as [x y].
    reduced = compute_r_factor(np.concatenate([x, y], axis=1))
    kept_columns: list[int] = []
    for j in range(column_count):
        # The kept columns span the first `rank` coordinates, and column j is zero below row j.
        rank = len(kept_columns)
        orthogonal_norm = math.hypot(*reduced[rank : j + 1, j].tolist())
        if orthogonal_norm > 0 and orthogonal_norm >= tol * column_norms[j]:
            kept_columns.append(j)
            if rank < j:  # an earlier column was omitted, so this one extends below the diagonal
                _reflect_first_column(reduced[rank : j + 1, j:], orthogonal_norm)

    upper = reduced[: len(kept_columns)]
    r_factor = upper.take(kept_columns, axis=1)
    signs = np.sign(r_factor.diagonal())[:, None]
    r_factor, effects = signs * r_factor, signs * upper[:, column_count:]
    rank = len(kept_columns)
    solved = np.linalg.solve(r_factor, np.concatenate([np.eye(rank), effects], axis=1))
    return QrFit(kept_columns, r_factor, solved[:, :rank], effects, solved[:, rank:])


def compute_r_factor(matrix: FloatArray) -> FloatArray:
    """Return the R of `matrix` = QR, by LAPACK's Householder reflections and with its signs."""
    return np.asarray(np.linalg.qr(matrix, mode="r"))


def _reflect_first_column(matrix: FloatArray, column_norm: float) -> None:
    """Apply to `matrix`, in place, the reflection that zeroes its first column below row 0."""
    # H = I - 2vv'/v'v. For a unit column a and v = a + sign(a[0]) e1, v'v = 2|v[0]|.
    v = matrix[:, 0] / column_norm
    v[0] += math.copysign(1.0, v[0])
    matrix -= np.outer(v / abs(v[0]), v @ matrix)
    matrix[1:, 0] = 0.0
