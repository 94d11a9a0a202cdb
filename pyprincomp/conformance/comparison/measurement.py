"""Compare one numeric quantity with its expected value."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from pyprincomp.conformance.comparison.alignment import AlignmentError
from pyprincomp.conformance.comparison.hypothesis import Hypothesis
from pyprincomp.conformance.comparison.verdicts import UNEXPLAINED, QuantityResult, Verdict
from pyprincomp.results.interval import Interval


def measure_quantity(hypothesis: Hypothesis, name: str) -> QuantityResult:
    """Return the verdict on quantity `name`, with the element that has the largest error ratio.

    A mismatch is attributed to `UNEXPLAINED`, which the diagnosis may replace.
    """
    try:
        expected, actual = hypothesis[name], hypothesis.align_actual(name)
    except AlignmentError as alignment_error:
        return QuantityResult(name, Verdict.MATCH, note=str(alignment_error)).attribute_to(
            [UNEXPLAINED]
        )
    if not expected.value.size:
        return QuantityResult(name, Verdict.MATCH)
    tolerance = np.full(expected.value.shape, expected.tolerance + actual.tolerance, float)
    is_compared, is_present = tolerance != np.inf, actual.tolerance != np.inf
    if not np.count_nonzero(is_present):
        return QuantityResult(name, Verdict.NOT_CHECKED, note="no element is given")
    if not np.count_nonzero(is_compared):
        return QuantityResult(name, Verdict.UNDETERMINED, note="R's value is rounding noise")
    error_ratio = np.where(is_compared, expected.compute_error_ratio(actual), -1.0)
    # A blank loading or `<2e-16` is only a bound. If all match, report another element.
    is_bound = (actual.tolerance >= np.abs(actual.value)) & (actual.tolerance > 0)
    if np.count_nonzero(is_uninformative := is_bound | np.isnan(actual.value)):
        error_ratio[is_uninformative & (error_ratio <= 1) & is_compared] = -0.5
    worst_index = np.unravel_index(error_ratio.argmax(), error_ratio.shape)
    notes = []
    if is_bound[worst_index]:
        bound = abs(actual.value[worst_index]) + actual.element_tolerances[worst_index]
        notes.append(f"printed as below {bound:.2g}")
    resolution = hypothesis.reference.compute_resolution(name, expected.value)
    is_undetermined = (expected.tolerance > resolution) | ~is_compared
    determined_count = np.count_nonzero(~is_undetermined)
    verdict = Verdict.PRINTED_MATCH if hypothesis.has_printed_precision(name) else Verdict.MATCH
    if determined_count < tolerance.size:
        notes.append(f"{determined_count:,} of {tolerance.size:,} compared")
        if np.count_nonzero(is_present & is_undetermined):
            verdict = Verdict.PARTLY_DETERMINED if determined_count else Verdict.UNDETERMINED
    result = QuantityResult(
        name,
        verdict,
        format_element_label(expected, worst_index),
        None if is_bound[worst_index] else float(actual.value[worst_index]),
        float(expected.value[worst_index]),
        float(tolerance[worst_index]),
        "; ".join(notes),
    )
    if error_ratio[worst_index] > 1:
        return result.attribute_to([UNEXPLAINED])
    # A large difference that R's method could also produce is neither a match nor a mismatch.
    error = np.abs(expected.value - actual.value) - actual.tolerance
    if np.count_nonzero(is_unresolved := is_compared & (error > resolution)):
        index = np.unravel_index(is_unresolved.argmax(), is_unresolved.shape)
        element = format_element_label(expected, index)
        reason = (
            f"{name}[{element}] is {actual.value[index]:.6g} against "
            f"{expected.value[index]:.6g}, but rounding errors on this data may be as large as "
            f"{tolerance[index]:.1g}: rescale or centre the variables to compare it"
        )
        return replace(result, unchecked_reason=reason.replace("[] ", " ", 1))
    return result


def format_element_label(interval: Interval, index: Sequence[Any]) -> str:
    """Return the labels at `index`. An axis with no labels or a default index counts from 1."""
    axes = interval.labels or [None] * len(index)
    return ", ".join(
        str(i + 1 if labels is None or getattr(labels, "start", None) == 0 else labels[i])
        for i, labels in zip(index, axes, strict=True)
    )
