"""Interval arithmetic on labelled arrays."""

import math
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from pyprincomp.errors import ComparisonError
from pyprincomp.numerics.arrays import FloatArray, is_all_true
from pyprincomp.results.result import Result
from pyprincomp.results.serialization import decode_numbers


@dataclass(frozen=True, eq=False)
class Interval:
    """An array whose true values lie within an absolute `tolerance` of `value`.

    `tolerance` broadcasts to `value`. An infinite tolerance matches any value, and a negative one
    matches none. `labels` has an entry for each axis, or is empty. Arithmetic propagates the
    tolerance as a worst-case bound.
    """

    value: FloatArray
    tolerance: Any = 0.0
    labels: tuple[pd.Index[Any] | None, ...] = ()
    is_partial: bool = False
    """Whether labelled entries may be missing, as from R's `head`."""

    @classmethod
    def from_mapping(cls, values: Mapping[str, Any], name: str) -> Interval:
        """Return `values[name]`, with the bounds and `is_partial` flag that a `Result` has."""
        if not isinstance(values, Result):
            return cls.from_value(values[name], name)
        interval = cls.from_value(values[name], name, values.bounds.get(name))
        return replace(interval, is_partial=name in values.partial)

    @classmethod
    def from_value(
        cls, source: Any, name: str, bounds: tuple[FloatArray, FloatArray] | None = None
    ) -> Interval:
        """Convert a pandas, numpy or JSON value. `bounds` are the limits of a printed number."""
        if isinstance(source, Mapping):
            source = pd.Series(decode_numbers(list(source.values()), name), index=list(source))
        is_labelled = isinstance(source, pd.Series | pd.DataFrame)
        labels = tuple(source.axes) if is_labelled else ()
        try:
            value = np.asarray(
                source.to_numpy(float, na_value=np.nan) if is_labelled else source, float
            )
        except (TypeError, ValueError, OverflowError) as error:
            raise ComparisonError(f"{name} is not a number or a numeric array") from error
        if bounds is None:
            return cls(value, 0.0, labels)
        low, high = bounds
        is_bounded = np.isfinite(low) & np.isfinite(high)
        with np.errstate(invalid="ignore"):
            midpoint, radius = (
                low / 2 + high / 2,
                np.where(low > high, -math.inf, high / 2 - low / 2),
            )
        return cls(
            np.where(is_bounded, midpoint, value),
            np.where(is_bounded | (radius == math.inf) & (low == -high), radius, 0.0),
            labels,
        )

    @property
    def element_tolerances(self) -> FloatArray:
        """`tolerance`, broadcast to the shape of `value`."""
        return np.broadcast_to(self.tolerance, self.value.shape)

    def __mul__(self, other: Interval | FloatArray | float) -> Interval:
        factor = other if isinstance(other, Interval) else Interval(np.asarray(other))
        magnitude = np.abs(factor.value)
        tolerance = (
            self.tolerance * magnitude + (np.abs(self.value) + self.tolerance) * factor.tolerance
        )
        tolerance = np.where(np.isinf(self.tolerance + factor.tolerance), math.inf, tolerance)
        return replace(self, value=self.value * factor.value, tolerance=tolerance)

    def __truediv__(self, other: Interval) -> Interval:
        min_magnitude = np.abs(other.value) - other.tolerance
        tolerance = np.where(
            min_magnitude <= 0, math.inf, other.tolerance / (min_magnitude * np.abs(other.value))
        )
        return self * Interval(1 / other.value, tolerance)

    def __add__(self, constant: FloatArray | float) -> Interval:
        return replace(self, value=self.value + constant)

    def apply_monotone(
        self, function: Callable[[FloatArray], FloatArray], floor: float = -math.inf
    ) -> Interval:
        """Return the image under a monotone `function` whose domain starts at `floor`."""
        endpoints = np.maximum(self.value - self.tolerance, floor), self.value + self.tolerance
        value, low, high = (np.asarray(function(x)) for x in (self.value, *endpoints))
        tolerance = np.where(
            np.isinf(self.tolerance), math.inf, np.fmax(abs(low - value), abs(high - value))
        )
        return replace(self, value=value, tolerance=tolerance)

    def widen(self, margin: FloatArray | float) -> Interval:
        """Return a copy with `margin` added to the tolerance."""
        return replace(self, tolerance=self.tolerance + margin)

    def take(self, indices: Any, axis: int) -> Interval:
        """Select `indices` along `axis`. The labels are not permuted, and a subset has none."""
        value, tolerance = (
            array.take(indices, axis) for array in np.broadcast_arrays(self.value, self.tolerance)
        )
        return Interval(value, tolerance, self.labels if value.shape == self.value.shape else ())

    def transpose(self) -> Interval:
        return Interval(self.value.T, np.transpose(self.tolerance), self.labels[::-1])

    def compute_error_ratio(self, other: Interval) -> FloatArray:
        """Return each absolute difference divided by the sum of the two tolerances.

        A ratio above 1 is a mismatch. NA equals NaN, as most languages have only one of them.
        """
        tolerance = self.tolerance + other.tolerance
        ratio = np.asarray(np.abs(self.value - other.value) / tolerance)
        if not is_all_true((ratio >= 0) & (tolerance >= 0)):
            is_equal = (self.value == other.value) | (np.isnan(self.value) & np.isnan(other.value))
            ratio = np.where(np.isnan(ratio), math.inf, np.minimum(ratio, sys.float_info.max))
            ratio = np.where(is_equal | (tolerance == math.inf), 0.0, ratio)
            ratio = np.where(tolerance < 0, math.inf, ratio)
        return ratio
