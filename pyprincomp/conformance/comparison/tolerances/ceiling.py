"""The tolerance of an element: its error bound, capped by the measured error of R's method."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

import numpy as np

from pyprincomp.conformance.comparison.tolerances.precision import Precision
from pyprincomp.numerics.arrays import FloatArray
from pyprincomp.results.quantities import Quantity

SAFETY_FACTOR = 24
"""The multiple of the largest error among the replicates that any correct method is allowed."""
MANY_ELEMENTS, NEGLIGIBLE_BOUND = 20_000, 1e-4
"""Among so many elements some are near zero by chance, and R has few digits of those. Their bound
is not measured if it is below this fraction of the ceiling of the column's median element."""


def compute_resolution(value: FloatArray, scale: Any, precision: Precision) -> Any:
    """Return the error at which an element has two correct digits, or is zero beside `scale`."""
    return np.maximum(0.01 * np.abs(value), 10 * precision.ceiling * scale)


class ErrorModel(ABC):
    """The rounding errors that a correct implementation may have in the quantities of one fit."""

    precision: Precision

    @abstractmethod
    def compute_bound(self, quantity: Quantity, value: FloatArray) -> Any:
        """Bound the absolute error of any stable method. The result broadcasts to `value`."""

    @abstractmethod
    def compute_scale(self, quantity: Quantity, value: FloatArray) -> Any:
        """Return the magnitude beside which an element of `value` may count as zero."""

    @abstractmethod
    def generate_replicates(self, quantity: Quantity) -> Iterator[FloatArray]:
        """Yield `quantity` as R's method computes it, each time with other rounding errors."""

    def compute_resolution(self, quantity: Quantity, value: FloatArray) -> Any:
        """Return the largest error with which each element of `value` may count as a match."""
        return compute_resolution(value, self.compute_scale(quantity, value), self.precision)

    def compute_tolerance(self, quantity: Quantity, value: FloatArray) -> FloatArray:
        """Return the absolute tolerance of each element of `value`."""
        bound = self.compute_bound(quantity, value)
        bound = np.where(np.isnan(bound), 0.0, bound)
        ceiling = self.precision.ceiling * np.abs(value)
        if quantity.tolerance_rule == "p":
            ceiling += self.precision.smallest_p
        if not np.count_nonzero(exceeds := bound > ceiling) or self.precision.uses_bounds:
            return np.asarray(bound)
        exceeds &= np.isfinite(bound)
        if value.size > MANY_ELEMENTS and exceeds.any():
            sample = ceiling[:: len(ceiling) // MANY_ELEMENTS + 1]
            exceeds &= bound > NEGLIGIBLE_BOUND * np.nanmedian(sample, axis=0)
        if self.precision.is_screening and value.ndim and exceeds.mean(axis=0).max() < 0.5:
            return np.where(exceeds, ceiling, bound)
        # An error at `limit` leaves the bound as it is, however much larger it may be.
        limit = bound if quantity.tolerance_rule == "p" else np.minimum(bound, np.abs(value))
        if not (limit := np.where(exceeds, limit, 0.0)).any():
            return np.asarray(bound)
        error = self.measure_error(quantity, value, limit)
        # Where the replicates have no correct digit, their error is no estimate of R's.
        exceeds &= (error < np.abs(value)) | (quantity.tolerance_rule == "p") & np.isfinite(error)
        return np.asarray(np.where(exceeds, np.minimum(bound, np.maximum(ceiling, error)), bound))

    def measure_error(
        self, quantity: Quantity, value: FloatArray, limit: Any = math.inf
    ) -> FloatArray:
        """Return `SAFETY_FACTOR` times each element's largest error among the replicates.

        Once every element of the result has reached `limit`, no further replicate is computed.
        """
        error = np.zeros(value.shape)
        for replicate in self.generate_replicates(quantity):
            if replicate.shape != value.shape:
                return np.full(value.shape, math.inf)
            error = np.maximum(error, np.abs(replicate - value))
            if (SAFETY_FACTOR * error >= limit).all():
                break
        if quantity.tolerance_rule == "p":  # a p-value is exponential in its statistic
            return np.asarray(value * np.expm1(SAFETY_FACTOR * np.log1p(error / value)))
        return SAFETY_FACTOR * error
