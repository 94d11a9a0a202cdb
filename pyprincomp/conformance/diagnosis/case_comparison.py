"""Compare the quantities of one result with the reference's, and diagnose the differences."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from pyprincomp.conformance.comparison import printed_text
from pyprincomp.conformance.comparison.hypothesis import Hypothesis
from pyprincomp.conformance.comparison.label_spelling import normalize_label
from pyprincomp.conformance.comparison.measurement import measure_quantity
from pyprincomp.conformance.comparison.reference import Reference
from pyprincomp.conformance.comparison.relabelling import (
    label_leading_components,
    translate_contrasts,
    translate_labels,
)
from pyprincomp.conformance.comparison.significance import add_significance
from pyprincomp.conformance.comparison.verdicts import (
    UNEXPLAINED,
    CaseResult,
    QuantityResult,
    Status,
    Verdict,
)
from pyprincomp.conformance.corpus.cases import suppress_warnings
from pyprincomp.conformance.diagnosis.causes import (
    CAUSES,
    COEFFICIENT_NAMES_CAUSE,
    PRCOMP_MISPRINT_CAUSE,
)
from pyprincomp.conformance.diagnosis.difference_pattern import (
    compute_condition_number,
    describe_pattern,
)
from pyprincomp.conformance.diagnosis.row_sampling import diagnose_quantities
from pyprincomp.conformance.diagnosis.search import Diagnosis
from pyprincomp.errors import ComparisonError
from pyprincomp.models.labels import make_numbered_names
from pyprincomp.results.interval import Interval
from pyprincomp.results.quantities import QUANTITIES, TEXT, Quantity, find_quantity
from pyprincomp.results.result import Result

_PRIMARY_QUANTITIES = ("coefficients", "sdev")
NOT_IN_REFERENCE = "the reference does not have it"


class CaseComparison:
    """The measurement and diagnosis of `values` against `reference`.

    `requested` lists the quantities of a complete result. `suspects` are the ids of causes that the
    same implementation has shown before, which are tried first. With `leading_components`, an
    unlabelled array may hold fewer components than the reference. Without `diagnose`, every
    difference is left unexplained.
    """

    def __init__(
        self,
        reference: Reference,
        values: Mapping[str, Any],
        requested: Iterable[Quantity] = (),
        suspects: Collection[str] = (),
        *,
        leading_components: bool = False,
        diagnose: bool = True,
    ) -> None:
        values = _split_f_statistic(values)
        self.reference, self.values = reference, values
        present = {find_quantity(reference.kind, name).name for name in values}
        self.quantities = [q for q in QUANTITIES[reference.kind].values() if q.name in present]
        for quantity in (quantity for quantity in self.quantities if not quantity.is_numeric):
            value = values[quantity.name]
            if not (
                isinstance(value, str) if quantity.tolerance_rule == TEXT else np.iterable(value)
            ):
                raise ComparisonError(
                    f"{quantity.name} must be {quantity.tolerance_rule}, not {type(value).__name__}"
                )
        self.omitted_names = [
            quantity.name for quantity in requested if quantity.name not in values
        ]
        with suppress_warnings():
            numeric_names = [quantity.name for quantity in self.quantities if quantity.is_numeric]
            actual = {name: Interval.from_mapping(values, name) for name in numeric_names}
            actual = {
                name: interval
                for name, interval in actual.items()
                if reference.get_interval(name) is not None
            }
            for name, interval in actual.items():
                actual[name] = translate_labels(interval, name, reference)
                if leading_components:
                    actual[name] = label_leading_components(actual[name], name, reference)
            self.hypothesis = Hypothesis.from_reference(reference, actual)
            self.oriented = self.hypothesis.orient_components()
            self.measured = {name: measure_quantity(self.oriented, name) for name in actual}
        self.failing = [name for name, check in self.measured.items() if check.differs]
        if not diagnose:
            self.diagnosis = Diagnosis({}, len(self.failing))
            return
        self.diagnosis = self._find_causes(
            [cause for cause in suspects if not CAUSES[cause].is_tolerance_only]
        )
        if self.diagnosis.unspecific_count:
            self.diagnosis = self._find_causes(CAUSES)

    def _find_causes(self, candidates: Collection[str]) -> Diagnosis:
        if not self.failing:
            return Diagnosis({}, 0)
        with suppress_warnings():
            return diagnose_quantities(self.hypothesis, self.failing, candidates)

    def build_case_result(self, case: CaseResult) -> CaseResult:
        """Return `case` with its status, the result of each quantity, and the evidence."""
        checks = dict(self.measured)
        with suppress_warnings():
            for name in self.failing:
                causes = self.diagnosis.explained.get(name, [UNEXPLAINED])
                checks[name] = checks[name].attribute_to(causes)
                if UNEXPLAINED in causes:
                    pattern = describe_pattern(self.oriented, name)
                    checks[name] = replace(checks[name], pattern=pattern)
            for name, check in checks.items():
                if check.is_compared:
                    checks[name] = add_significance(check, self.oriented)
            for quantity in self.quantities:
                if quantity.name not in checks:
                    checks[quantity.name] = self._check_non_numeric(quantity, checks)
            condition_number = compute_condition_number(self.reference)
        omitted = (QuantityResult(name, Verdict.NOT_CHECKED) for name in self.omitted_names)
        return replace(
            case,
            value_count=sum(interval.value.size for interval in self.hypothesis.actual.values()),
            condition_number=condition_number,
            status=Status.DIFFERS
            if any(check.differs for check in checks.values())
            else Status.PASSED,
            checks=(*checks.values(), *omitted),
            evidence=self.diagnosis.evidence,
            ambiguities=self._describe_ambiguities(),
        ).mark_unchecked(*_list_unchecked_reasons(checks))

    def _describe_ambiguities(self) -> tuple[str, ...]:
        if (
            ambiguity := self.reference.rotation_ambiguity
        ) is None or self.hypothesis.orientation_pair is None:
            return ()
        prefix = "PC" if self.reference.kind == "prcomp" else "Comp."
        return ambiguity.describe(np.array(make_numbered_names(prefix, len(ambiguity.signs))))

    def _check_non_numeric(
        self, quantity: Quantity, checks: Mapping[str, QuantityResult]
    ) -> QuantityResult:
        name, expected = quantity.name, self.reference.get_value(quantity.name)
        if expected is None or quantity.is_numeric:
            return QuantityResult(name, Verdict.NOT_CHECKED, note=NOT_IN_REFERENCE)
        actual = self.values[name]
        if quantity.tolerance_rule == TEXT:
            return self._check_text(quantity, actual.removesuffix("\n"), expected, checks)
        actual, expected = (
            [x] if isinstance(x, str) else list(map(str, x)) for x in (actual, expected)
        )
        if actual == expected:
            return QuantityResult(name, Verdict.MATCH)
        check = QuantityResult(
            name, Verdict.MATCH, note=f"is {actual[:8]}, and should be {expected[:8]}"
        )
        if name != "coefficient_names":
            return check.attribute_to([UNEXPLAINED])
        causes = [] if set(actual) == set(expected) else [COEFFICIENT_NAMES_CAUSE]
        actual = translate_contrasts(actual, expected, self.reference)
        actual_labels, expected_labels = (
            list(map(normalize_label, actual)),
            list(map(normalize_label, expected)),
        )
        if sorted(actual_labels) == sorted(expected_labels):
            return check.attribute_to(causes + ["term-order"] * (actual_labels != expected_labels))
        return check.attribute_to(_collect_causes(checks, ["coefficients"]) or causes)

    def _check_text(
        self, quantity: Quantity, actual: str, expected: str, checks: Mapping[str, QuantityResult]
    ) -> QuantityResult:
        if actual == expected or actual + "\n" == expected:
            return QuantityResult(quantity.name, Verdict.MATCH)
        check = QuantityResult(
            quantity.name,
            Verdict.MATCH,
            note=printed_text.describe_first_difference(actual, expected),
        )
        if (corrected := actual.replace("components%s:", "components:")) != actual:
            return check.attribute_to(
                [
                    PRCOMP_MISPRINT_CAUSE,
                    *self._check_text(quantity, corrected, expected, checks).causes,
                ]
            )
        if causes := _collect_causes(checks, quantity.printed_quantities):
            return check.attribute_to(causes)
        if printed_text.is_platform_dependent(
            actual, expected, self.reference, quantity.printed_quantities
        ):
            return QuantityResult(
                quantity.name,
                Verdict.NOT_CHECKED,
                note="it shows digits that are platform-dependent in R",
            )
        return check.attribute_to([UNEXPLAINED])


def _split_f_statistic(values: Mapping[str, Any]) -> Mapping[str, Any]:
    """Return `values`, with `f_numdf` and `df_residual` from a three-element `f_statistic`."""
    statistic = (
        Interval.from_mapping(values, "f_statistic").value if "f_statistic" in values else None
    )
    if statistic is None or statistic.shape != (3,):
        return values
    extended = {"f_numdf": statistic[1], "df_residual": statistic[2], **values}
    return replace(values, quantities=extended) if isinstance(values, Result) else extended


def _list_unchecked_reasons(checks: Mapping[str, QuantityResult]) -> list[str]:
    reasons = [
        f"the data does not determine {name} in this precision"
        for name in _PRIMARY_QUANTITIES
        if name in checks and checks[name].verdict == Verdict.UNDETERMINED
    ]
    reasons += [check.unchecked_reason for check in checks.values() if check.unchecked_reason][:1]
    if reasons or any(check.is_compared for check in checks.values()):
        return reasons
    return ["no quantity could be compared"]


def _collect_causes(checks: Mapping[str, QuantityResult], names: Iterable[str]) -> list[str]:
    return [cause for name in names if name in checks for cause in checks[name].causes]
