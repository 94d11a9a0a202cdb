"""The expected values of a comparison, each with its tolerance."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from pyprincomp.conformance.comparison.label_spelling import INTERCEPT_LABEL, normalize_label
from pyprincomp.conformance.comparison.rotation import RotationAmbiguity
from pyprincomp.conformance.comparison.tolerances import digits, without_data
from pyprincomp.conformance.comparison.tolerances.ceiling import compute_resolution
from pyprincomp.conformance.comparison.tolerances.lm import LmErrorModel
from pyprincomp.conformance.comparison.tolerances.pca import PcaErrorModel
from pyprincomp.conformance.comparison.tolerances.precision import DOUBLE, Precision
from pyprincomp.conformance.corpus.cases import FitQuantities, suppress_warnings
from pyprincomp.numerics.arrays import FloatArray
from pyprincomp.results.interval import Interval
from pyprincomp.results.quantities import EXACT, QUANTITIES, Quantity

_ZERO_LOADING = 1e-6
"""Without the data, a first loading below this may be rounding noise, so its sign is free."""


class MissingQuantityError(Exception):
    """A quantity or fit that a hypothesis needs is not available."""


@dataclass(frozen=True, eq=False)
class Reference:
    """Expected values: those in `recorded` if it is given, and otherwise the fit's.

    `fit_quantities` supplies labels and tolerances. If it is None, `recorded` holds intervals.
    """

    kind: str
    fit_quantities: FitQuantities | None
    recorded: Mapping[str, Any] | None = None
    precision: Precision = DOUBLE
    _intervals: dict[str, Interval | None] = field(default_factory=dict, init=False)

    @property
    def is_pca(self) -> bool:
        return self.kind in ("princomp", "prcomp")

    @cached_property
    def tolerance(self) -> Any:
        if self.fit_quantities is None:
            raise MissingQuantityError("fit")
        return (PcaErrorModel if self.is_pca else LmErrorModel)(self.fit_quantities, self.precision)

    def get_value(self, name: str) -> Any:
        if self.recorded is not None:
            return self.recorded.get(name)
        return self.fit_quantities and self.fit_quantities.get_quantity(name)

    def get_interval(self, name: str) -> Interval | None:
        """Return the expected value of `name` with its tolerance, or None if there is none."""
        if name not in self._intervals:
            self._intervals[name] = (
                self._build_interval(name) if name in QUANTITIES[self.kind] else None
            )
        return self._intervals[name]

    def _build_interval(self, name: str) -> Interval | None:
        quantity, expected = QUANTITIES[self.kind][name], self.get_value(name)
        if expected is None:
            return None
        if self.precision.digits is not None and quantity.tolerance_rule != EXACT:
            return self._build_digits_interval(quantity)
        if self.fit_quantities is None:
            if quantity.tolerance_rule == EXACT:
                return Interval.widen(expected, 0.0)
            tolerance = without_data.compute_default_tolerance(
                quantity, expected.value, self.precision
            )
            return Interval.widen(expected, tolerance)
        if (computed_value := self.fit_quantities.get_quantity(name)) is None:
            return Interval.from_value(expected, name)
        computed = Interval.from_value(computed_value, name)
        value = computed.value if self.recorded is None else np.asarray(expected, float)
        if value.size == computed.value.size == 0:
            return computed  # JSON does not keep the shape of an empty matrix
        if value.shape != computed.value.shape:
            return Interval(value)
        if quantity.tolerance_rule == EXACT:
            return replace(computed, value=value)
        return replace(
            computed,
            value=value,
            tolerance=self.tolerance.compute_tolerance(quantity, computed.value),
        )

    @cached_property
    def _double_reference(self) -> Reference:
        """This reference in R's own arithmetic, with no required digits."""
        return replace(self, precision=DOUBLE)

    def _build_digits_interval(self, quantity: Quantity) -> Interval:
        """Return the expected value of `quantity`, with the tolerance of `precision.digits`."""
        interval = self._double_reference.get_interval(quantity.name)
        assert interval is not None
        value, uncertainty, rounding = interval.value, interval.tolerance, 0.0
        if self._has_error_model(quantity.name, value):
            model = self._double_reference.tolerance
            scale = model.compute_scale(quantity, value) if value.size else 0.0
            requested = digits.compute_requested_error(quantity, value, self.precision)
            if np.any(uncertainty > requested):
                measured = model.measure_error(quantity, value)
                is_zero = np.abs(value) <= uncertainty
                limited = digits.limit_uncertainty(uncertainty, measured, value)
                uncertainty = np.where(is_zero, uncertainty, limited)
        else:
            scale = without_data.compute_shared_scale(quantity, value)
            noise = without_data.compute_default_tolerance(quantity, value, DOUBLE)
            uncertainty = np.where(np.abs(value) <= noise, noise, 0.0)
            if self.fit_quantities is None:
                rounding = self.get_value(quantity.name).tolerance
        tolerance = digits.compute_digits_tolerance(
            quantity, value, uncertainty, scale, self.precision
        )
        return replace(interval, tolerance=tolerance + rounding)

    def _has_error_model(self, name: str, value: FloatArray) -> bool:
        computed: Any = self.fit_quantities and self.fit_quantities.get_quantity(name)
        return computed is not None and np.shape(computed) == value.shape

    def compute_resolution(self, name: str, value: FloatArray) -> Any:
        """Return the largest error with which each element of `name` may count as a match."""
        quantity = QUANTITIES[self.kind][name]
        resolution = self._compute_default_resolution(quantity, value)
        if self.precision.digits is None:
            return resolution
        requested = digits.compute_requested_error(quantity, value, self.precision)
        # Doubled, because a rotation of tied components adds their tolerances.
        return np.maximum(resolution, 2 * requested)

    def _compute_default_resolution(self, quantity: Quantity, value: FloatArray) -> Any:
        if not self._has_error_model(quantity.name, value):
            scale = without_data.compute_shared_scale(quantity, value)
            return compute_resolution(value, scale, self.precision)
        return (
            0.0
            if quantity.tolerance_rule == EXACT
            else self.tolerance.compute_resolution(quantity, value)
        )

    @property
    def may_raise_in_r(self) -> bool:
        """Whether the data is so nearly singular that R may find a negative eigenvalue."""
        if self.kind != "princomp" or self.fit_quantities is None:
            return False
        with suppress_warnings():
            sdev = self.fit_quantities.fit.components.sdev
            tolerance = self.tolerance.compute_tolerance(QUANTITIES[self.kind]["sdev"], sdev)
            return bool((sdev <= tolerance).any())

    @cached_property
    def aliased(self) -> Any:
        """A mask of the aliased coefficients, or None if there are no coefficients. Rule L8."""
        coefficients = self.get_interval("coefficients")
        if coefficients is None:
            return None
        return np.isnan(coefficients.value).all(axis=tuple(range(1, coefficients.value.ndim)))

    @cached_property
    def has_intercept(self) -> bool | None:
        """Whether the model has an intercept, or None if that is unknown."""
        if self.fit_quantities is not None:
            return bool(self.fit_quantities.fit.intercept)
        coefficients = self.get_interval("coefficients")
        names = coefficients.labels[0] if coefficients and coefficients.labels else None
        return None if names is None else INTERCEPT_LABEL in map(normalize_label, names)

    @cached_property
    def rotation_ambiguity(self) -> RotationAmbiguity | None:
        if not self.is_pca:
            return None
        if self.fit_quantities is not None:
            return self.tolerance.rotation_ambiguity  # type: ignore[no-any-return]
        loadings, sdev = self.get_interval("loadings"), self.get_interval("sdev")
        if (components := loadings or self.get_interval("scores")) is None:
            return None
        component_count = components.value.shape[1]
        groups = np.arange(component_count)
        if sdev is not None and len(sdev.value) >= component_count:
            is_tied = sdev.take(groups[1:], 0).compute_error_ratio(sdev.take(groups[:-1], 0)) <= 1
            groups = np.concatenate([[0], np.cumsum(~is_tied)])
        has_free_sign = np.full(component_count, self.kind == "prcomp")
        if loadings is not None:
            has_free_sign |= (np.abs(loadings.value) + loadings.tolerance)[0] < _ZERO_LOADING
        return RotationAmbiguity(groups, has_free_sign)
