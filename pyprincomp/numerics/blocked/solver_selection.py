"""The choice of a refinement, from the size and the conditioning of a least squares problem."""

import math
from dataclasses import replace
from enum import StrEnum, auto

import numpy as np

from pyprincomp.numerics.arrays import FloatArray
from pyprincomp.numerics.blocked.estimates import Estimate
from pyprincomp.numerics.blocked.extended_refinement import refine_in_extended_precision
from pyprincomp.numerics.blocked.matrix import SMALL_CELL_COUNT, BlockedMatrix
from pyprincomp.numerics.blocked.moments import compute_sums_of_squares
from pyprincomp.numerics.blocked.refinement import (
    RefinedFit,
    compute_response_resolution,
    refine_coefficients,
    refine_in_double_precision,
)
from pyprincomp.numerics.scaling import EPSILON

WELL_CONDITIONED_INFLATION = 16.0  # at this variance inflation, standard errors lose one digit
MAX_SINGLE_PASS_INFLATION = 500.0  # at this, they keep the 12 digits required of a large fit
ILL_CONDITIONED_INFLATION = 1e8  # above this, a Gram matrix keeps less than half of the digits
SMALL_COLLINEAR_CELL_COUNT = 150_000
MAX_ERROR_GROWTH = 1e6  # a coefficient of a large collinear fit may lose 6 of its 16 digits


class Solver(StrEnum):
    COEFFICIENTS = auto()  # large and well conditioned
    DOUBLE_PRECISION = auto()  # large and moderately collinear
    EXTENDED_PRECISION = auto()  # small, or ill-conditioned


def refine_estimate(
    matrix: BlockedMatrix,
    estimate: Estimate,
    sums_of_squares: FloatArray,
    column_norms: FloatArray,
    n_obs: int,
    intercept: bool,
) -> RefinedFit:
    """Return the refined fit of the unshifted data.

    `estimate` and `sums_of_squares` are those of `matrix`; `column_norms` are before its shift.
    """
    inflation = estimate.compute_max_inflation(sums_of_squares, intercept)
    y_squares = sums_of_squares[estimate.columns[estimate.rank :]]
    unexplained = y_squares - compute_sums_of_squares(estimate.effects)
    # If this difference is below its rounding error, assume a perfect fit.
    residual_norm = np.sqrt(unexplained * (unexplained > 16 * EPSILON * inflation * y_squares))
    match select_solver(estimate, inflation, residual_norm, y_squares, n_obs, len(column_norms)):
        case Solver.COEFFICIENTS:
            fit = refine_coefficients(matrix, estimate)
        case Solver.DOUBLE_PRECISION:
            fit = refine_in_double_precision(matrix, estimate)
        case Solver.EXTENDED_PRECISION:
            estimate = estimate.undo_shift(matrix.shift)
            matrix = replace(matrix, shift=None, fits_cache=True)
            return refine_in_extended_precision(matrix, estimate, column_norms, residual_norm)
    return fit._replace(estimate=fit.estimate.undo_shift(matrix.shift))


def select_solver(
    estimate: Estimate,
    inflation: float,
    residual_norm: FloatArray,
    y_squares: FloatArray,
    n_obs: int,
    column_count: int,
) -> Solver:
    """Return the fastest solver that is accurate enough at the variance `inflation`."""
    cell_count = n_obs * column_count
    if estimate.rank == 0 or (
        inflation <= WELL_CONDITIONED_INFLATION and cell_count > SMALL_CELL_COUNT
    ):
        return Solver.COEFFICIENTS
    if inflation > ILL_CONDITIONED_INFLATION or cell_count <= SMALL_COLLINEAR_CELL_COUNT:
        return Solver.EXTENDED_PRECISION
    # The error in the effects, in units of epsilon, from independent rounding errors in r and Q.
    error = (np.sqrt(y_squares) + math.sqrt(inflation) * residual_norm) / math.sqrt(n_obs)
    if (error > MAX_ERROR_GROWTH * compute_response_resolution(estimate, residual_norm)).any():
        return Solver.EXTENDED_PRECISION
    return (
        Solver.COEFFICIENTS if inflation <= MAX_SINGLE_PASS_INFLATION else Solver.DOUBLE_PRECISION
    )
