"""Cheap necessary conditions, which reject a hypothesis before its model is fitted.

A screen may accept a wrong hypothesis, since the search confirms each one that survives.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from pyprincomp.conformance.comparison.alignment import AlignmentError, align_quantity
from pyprincomp.conformance.comparison.hypothesis import Hypothesis
from pyprincomp.conformance.comparison.reference import MissingQuantityError
from pyprincomp.conformance.diagnosis.rounding import widen_to_last_digit
from pyprincomp.numerics.arrays import FloatArray
from pyprincomp.numerics.blocked.matrix import BlockedMatrix
from pyprincomp.results.interval import Interval
from pyprincomp.results.quantities import QUANTITIES

SCREEN_TOLERANCE = 1e-6
"""The relative error that a screen allows in any value, besides the value's own tolerance."""


def read_actual(hypothesis: Hypothesis, name: str) -> Interval:
    """Return the actual vector `name`, with a tolerance that covers its rounding and precision."""
    actual = hypothesis.actual.get(name)
    if actual is None or hypothesis.reference.kind != "lm" or actual.value.ndim > 2:
        raise MissingQuantityError(name)
    precision = hypothesis.reference.precision
    relative = 100 * precision.epsilon + (10 ** (1 - precision.digits) if precision.digits else 0)
    actual = actual if np.any(actual.tolerance) else widen_to_last_digit(actual)
    return actual.widen(relative * np.abs(np.nan_to_num(actual.value)))


def align_coefficients(actual: Interval, names: Sequence[str]) -> Interval | None:
    """Return `actual` in the order of `names` with 0 for NA, or None if it cannot be aligned."""
    template = Interval(np.zeros(len(names)), 0.0, (pd.Index(names),))
    with suppress(AlignmentError):
        aligned = align_quantity(actual, template, QUANTITIES["lm"]["coefficients"])
        is_finite = np.isfinite(aligned.value)
        return replace(
            aligned,
            value=np.where(is_finite, aligned.value, 0.0),
            tolerance=np.where(is_finite, aligned.tolerance, 0.0),
        )
    return None


def _bound_fitted_error(
    absolute_x: FloatArray, y: FloatArray, coefficients: Interval
) -> FloatArray:
    tolerance = coefficients.tolerance + SCREEN_TOLERANCE * np.abs(coefficients.value)
    return np.asarray(absolute_x @ tolerance + SCREEN_TOLERANCE * np.abs(y))


def reproduces_fitted_values(
    x: FloatArray, fitted: FloatArray, coefficients: Interval | None
) -> bool:
    """Return whether `x` @ `coefficients` is `fitted`. The rows may be any sample."""
    return coefficients is not None and bool(
        (
            np.abs(x @ coefficients.value - fitted)
            <= _bound_fitted_error(np.abs(x), fitted, coefficients)
        ).all()
    )


def solves_least_squares(
    x: FloatArray, y: FloatArray, weights: FloatArray | None, coefficients: Interval | None
) -> bool:
    """Return whether the residuals of `coefficients` are orthogonal to `x`, in O(np) time."""
    if coefficients is None:
        return False

    def summarise_block(block: FloatArray, block_weights: FloatArray | None) -> FloatArray:
        x, y, absolute_x = block[:, :-1], block[:, -1], np.abs(block[:, :-1])
        row_weights = 1.0 if block_weights is None else block_weights
        residuals = row_weights * (y - x @ coefficients.value)
        errors = row_weights * _bound_fitted_error(absolute_x, y, coefficients)
        return np.array([residuals @ x, errors @ absolute_x])

    gradient, bound = BlockedMatrix((x, y[:, None]), weights).reduce_blocks(summarise_block)
    return bool((np.abs(gradient) <= bound).all())


def compute_unordered_error(expected: FloatArray, actual: FloatArray) -> float:
    """Return the largest difference of the sorted values, relative to the largest expected one."""
    if expected.size != actual.size:
        return np.inf
    expected, actual = (np.sort(np.nan_to_num(x), axis=None) for x in (expected, actual))
    return float(np.abs(expected - actual).max(initial=0) / np.abs(expected).max(initial=0))
