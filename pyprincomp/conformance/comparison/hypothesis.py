"""Actual values paired with expected ones: the reference's, or those of a variant of it."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from pyprincomp.conformance.comparison.alignment import AlignmentError, align_quantity
from pyprincomp.conformance.comparison.reference import MissingQuantityError, Reference
from pyprincomp.conformance.comparison.rotation import RotationAmbiguity, apply_rotation
from pyprincomp.results.interval import Interval
from pyprincomp.results.quantities import ORIENTED_QUANTITIES, QUANTITIES

_UNRECORDED = WeakKeyDictionary[Reference, Reference]()
"""For a reference with recorded values, the one that computes them from its fit."""


@dataclass(frozen=True, eq=False)
class Hypothesis:
    """The claim that `actual` holds the quantities of `reference`, modified by `changes`.

    `hypothesis[name]` is the expected interval of a quantity. It is computed on first access, and
    raises `MissingQuantityError` if the reference lacks something that it depends on.
    """

    reference: Reference
    actual: Mapping[str, Interval]
    rotation_ambiguity: RotationAmbiguity | None
    changes: Mapping[str, Callable[[], Interval]] = field(default_factory=dict)
    """By quantity, the function that computes its expected value in place of `reference`."""
    evidence: str = ""
    """The sentence that a report shows if this hypothesis is accepted."""
    subjects: tuple[str, ...] = ()
    """The quantities that `evidence` describes. Each that is in `actual` must be reproduced."""
    is_verified: bool = False
    """Whether the cause has tested `actual` itself, so that the search needs no other support."""
    parameter_count: int = 0
    """The parameters that were estimated from `actual`. More values than this must confirm it."""
    _intervals: dict[str, Interval] = field(default_factory=dict, init=False)

    @classmethod
    def from_reference(
        cls, reference: Reference, actual: Mapping[str, Interval], evidence: str = ""
    ) -> Hypothesis:
        """Return the hypothesis that `actual` equals `reference`, with no changes."""
        return cls(reference, actual, reference.rotation_ambiguity, evidence=evidence)

    def __getitem__(self, name: str) -> Interval:
        if name not in self._intervals:
            interval = (
                self.changes[name]() if name in self.changes else self.reference.get_interval(name)
            )
            if interval is None:
                raise MissingQuantityError(name)
            self._intervals[name] = interval
        return self._intervals[name]

    def release_intervals(self) -> None:
        """Free the cached intervals, which may each be as large as the data."""
        self._intervals.clear()
        vars(self).pop("orientation_pair", None)

    def get_own_interval(self, name: str) -> Interval:
        """Return `name` as the reference's fit gives it, even if R's value was not recorded."""
        reference = self.reference
        if reference.recorded is not None:
            reference = _UNRECORDED.setdefault(reference, replace(reference, recorded=None))
        if (interval := reference.get_interval(name)) is None:
            raise MissingQuantityError(name)
        return interval

    def get_scalar(self, name: str) -> float:
        return float(self[name].value)

    @property
    def fit(self) -> Any:
        """The reference's model. Raises `MissingQuantityError` if its data is unknown."""
        if self.reference.fit_quantities is None:
            raise MissingQuantityError("fit")
        return self.reference.fit_quantities.fit

    def derive_variant(self, evidence: str, **changes: Callable[[], Interval]) -> Hypothesis:
        """Return a copy with new `evidence`, in which `changes` override expected quantities."""
        inherited = {name: partial(self.__getitem__, name) for name in self.changes}
        return replace(
            self,
            changes={**inherited, **changes},
            evidence=evidence,
            subjects=(),
            is_verified=False,
            parameter_count=0,
        )

    def with_subjects(self, *subjects: str) -> Hypothesis:
        return replace(self, subjects=subjects)

    def mark_verified(self) -> Hypothesis:
        return replace(self, is_verified=True)

    def transform_quantities(
        self, evidence: str, names: Iterable[str], transform: Callable[[str, Interval], Interval]
    ) -> Hypothesis:
        """Return a variant that expects `transform(name, self[name])` for each of `names`."""

        def compute_changed(name: str) -> Interval:
            return transform(name, self[name])

        return self.derive_variant(
            evidence, **{name: partial(compute_changed, name) for name in names}
        )

    def align_actual(self, name: str) -> Interval:
        """Return the actual value of `name`, in the shape and order of the expected value."""
        if name not in self.actual:
            raise MissingQuantityError(name)
        quantity, expected = QUANTITIES[self.reference.kind][name], self[name]
        return align_quantity(self.actual[name], expected, quantity, self.reference.aliased)

    def has_printed_precision(self, name: str) -> bool:
        """Return whether either side of `name` is known only to its printed digits."""
        recorded = self.reference.get_value(name) if self.reference.fit_quantities is None else None
        sides = [self.actual[name], *([recorded] if recorded is not None else [])]
        return any(np.count_nonzero((x.tolerance > 0) & (x.tolerance < math.inf)) for x in sides)

    def matches_quantity(self, name: str) -> bool:
        """Return whether every element of `name` is within tolerance."""
        try:
            return bool((self[name].compute_error_ratio(self.align_actual(name)) <= 1).all())
        except AlignmentError, MissingQuantityError:
            return False

    def compute_max_error(self, name: str) -> float:
        """Return the largest absolute error in `name`, or infinity if it cannot be aligned."""
        try:
            expected, actual = self[name].value, self.align_actual(name)
        except AlignmentError, MissingQuantityError:
            return math.inf
        unrounded = Interval(actual.value, np.where(np.isinf(actual.tolerance), math.inf, 0.0))
        return float(Interval(expected, 1.0).compute_error_ratio(unrounded).max(initial=0))

    @cached_property
    def orientation_pair(self) -> tuple[Interval, Interval] | None:
        """The expected and actual matrices that determine the components' orientation, if any."""
        for name in ORIENTED_QUANTITIES:
            if name in self.actual and self.rotation_ambiguity is not None:
                try:
                    expected, actual = self[name], self.align_actual(name)
                except AlignmentError, MissingQuantityError:
                    continue
                if expected.value.size and expected.value.shape[1] == len(
                    self.rotation_ambiguity.signs
                ):
                    return expected, actual
        return None

    def orient_components(self) -> Hypothesis:
        """Return a variant whose ambiguous signs and rotations are those closest to `actual`.

        One rotation applies to all quantities, so loadings and scores must agree on it.
        """
        if (
            self.rotation_ambiguity is None
            or not self.rotation_ambiguity.is_ambiguous.any()
            or self.orientation_pair is None
        ):
            return self
        return self.rotate_components(
            self.evidence, self.rotation_ambiguity.find_rotation(*self.orientation_pair)
        )

    def rotate_components(self, evidence: str, rotation: Interval) -> Hypothesis:
        """Return a variant whose oriented quantities are right-multiplied by `rotation`."""

        def rotate(name: str, interval: Interval) -> Interval:
            return (
                apply_rotation(interval, rotation)
                if np.shape(interval.value)[1:] == rotation.value.shape[:1]
                else interval
            )

        return self.transform_quantities(evidence, ORIENTED_QUANTITIES, rotate)
