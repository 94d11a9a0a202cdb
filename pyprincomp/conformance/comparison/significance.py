"""The significant digits of a quantity: those compared, those correct, and those required."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from pyprincomp.conformance.comparison.alignment import AlignmentError
from pyprincomp.conformance.comparison.hypothesis import Hypothesis
from pyprincomp.conformance.comparison.tolerances.digits import (
    compute_magnitude,
    compute_requested_error,
)
from pyprincomp.conformance.comparison.tolerances.without_data import compute_shared_scale
from pyprincomp.conformance.comparison.verdicts import QuantityResult
from pyprincomp.printing.layout import format_count
from pyprincomp.results.interval import Interval
from pyprincomp.results.quantities import EXACT, QUANTITIES, Quantity

_MAX_DIGITS = 16
_BOUNDED_RULES = ("p", "loadings")
"""R prints some elements of these only as a bound: `<2e-16`, or a blank loading."""


def add_significance(check: QuantityResult, hypothesis: Hypothesis) -> QuantityResult:
    """Return `check` with its digit counts and, if it is truncated, its component counts.

    Elements that match and are zero or undetermined have no digits to count.
    """
    reference, name = hypothesis.reference, check.quantity
    quantity = QUANTITIES[reference.kind][name]
    try:
        expected, actual = hypothesis[name], hypothesis.align_actual(name)
    except AlignmentError:
        return check
    if quantity.tolerance_rule == EXACT or not expected.value.size:
        return check
    if quantity.axes[-1:] == ("component",):
        is_given = np.atleast_2d(actual.element_tolerances != math.inf).any(axis=0)
        if not is_given.all():
            check = replace(check, component_counts=(int(is_given.sum()), len(is_given)))

    magnitude = compute_magnitude(quantity, expected.value)
    requested = compute_requested_error(quantity, expected.value, reference.precision)
    rounding = actual.tolerance
    if reference.fit_quantities is None:
        rounding = rounding + reference.get_value(name).tolerance
    tolerance = expected.tolerance + actual.tolerance
    # The tolerance of a reference without data includes its rounding.
    is_determined = tolerance - rounding <= np.maximum(0.01 * magnitude, 2 * requested)
    is_determined &= (rounding >= 0) & (requested < magnitude) & np.isfinite(expected.value)
    is_counted = is_determined & (rounding < magnitude)
    if quantity.tolerance_rule in _BOUNDED_RULES:  # The interval of a bound contains zero.
        is_counted &= actual.tolerance < 0.99 * np.abs(actual.value)
    is_mismatched = check.differs and expected.compute_error_ratio(actual) > 1
    error = np.maximum(np.abs(expected.value - actual.value), rounding)
    check = replace(
        check,
        compared_digits=_count_digits(tolerance, magnitude, is_counted),
        correct_digits=_count_digits(error, magnitude, is_counted | is_mismatched),
    )
    if (digits := reference.precision.digits) is None or check.differs:
        return check

    # A figure with N significant digits has a relative rounding error of up to 5 * 10**-N.
    is_short = is_determined & (rounding > 5 * (requested + 10.0**-digits * rounding))
    if quantity.tolerance_rule in _BOUNDED_RULES:
        is_short &= is_counted
    if is_short.any():
        reason = f"{name} is printed with fewer than the {digits:g} significant digits required"
        return replace(check, unchecked_reason=check.unchecked_reason or reason)
    if reference.fit_quantities is None:
        # Among elements in different units, a tiny one may be rounding noise or significant.
        is_unconfirmed = np.abs(expected.value - actual.value) > requested + rounding
        if is_unconfirmed.any() and not np.any(compute_shared_scale(quantity, expected.value)):
            reason = f"an element of {name} differs, and only the data can show whether it is zero"
            return replace(check, unchecked_reason=check.unchecked_reason or reason)
        return check
    return _flag_uncertain_reference(check, quantity, hypothesis, actual, rounding)


def _flag_uncertain_reference(
    check: QuantityResult,
    quantity: Quantity,
    hypothesis: Hypothesis,
    actual: Interval,
    rounding: Any,
) -> QuantityResult:
    """Record where R's own error may exceed the required one. A difference there is unchecked."""
    reference, expected = hypothesis.reference, hypothesis[quantity.name]
    unrotated = reference.get_interval(quantity.name)
    assert unrotated is not None
    magnitude = compute_magnitude(quantity, unrotated.value)
    requested = compute_requested_error(quantity, unrotated.value, reference.precision)
    is_uncertain = (requested < unrotated.tolerance) & (unrotated.tolerance < abs(unrotated.value))
    if (digits := _count_digits(unrotated.tolerance, magnitude, is_uncertain)) is None:
        return check
    count = format_count(math.floor(digits), "digit")
    limit = f"R determines only {count} of some elements of {quantity.name}"
    check = replace(check, precision_limit=limit)
    requested = compute_requested_error(quantity, expected.value, reference.precision)
    if (is_uncertain & (np.abs(expected.value - actual.value) > requested + rounding)).any():
        reason = f"{limit}, so the {reference.precision.digits:g} required cannot be confirmed"
        return replace(check, unchecked_reason=check.unchecked_reason or reason)
    return check


def _count_digits(error: Any, magnitude: Any, is_counted: Any) -> float | None:
    """Return the smallest log relative error where `is_counted`, from 0 to `_MAX_DIGITS`."""
    if not np.count_nonzero(is_counted):
        return None
    relative = float(np.maximum.reduce(error / magnitude, None, where=is_counted, initial=0.0))
    return abs(math.log10(max(relative, 10.0**-_MAX_DIGITS))) if relative < 1 else 0.0
