"""The loop that runs an implementation (a port, pyprincomp or R) on cases and compares it."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from pyprincomp.conformance.comparison.error_statistics import compute_error_statistics
from pyprincomp.conformance.comparison.reference import Reference
from pyprincomp.conformance.comparison.tolerances.precision import DOUBLE, Precision
from pyprincomp.conformance.comparison.verdicts import (
    UNEXPLAINED,
    CaseResult,
    QuantityResult,
    Status,
    Verdict,
)
from pyprincomp.conformance.corpus.cases import Case, FitQuantities, Response
from pyprincomp.conformance.diagnosis.case_comparison import CaseComparison
from pyprincomp.conformance.diagnosis.reconciliation import reconcile_diagnoses
from pyprincomp.conformance.runners.process import PortError
from pyprincomp.errors import ComparisonError, UnsupportedError

type Implementation = Callable[[Case], Response]
"""It raises `PortError` if it has no usable response."""


def run_cases(
    implementation: Implementation,
    cases: Iterable[Case],
    precision: Precision = DOUBLE,
    side_names: tuple[str, str] | None = None,
    *,
    diagnose: bool = True,
) -> list[CaseResult]:
    """Run `implementation` on each of `cases`, and return the diagnosed results in order.

    A port may omit optional quantities and trailing components. With `side_names`, the names of
    the implementation and of the reference, what only one of them computes is a mismatch. Without
    `diagnose`, no cause is searched for.
    """
    results = []
    suspects: set[str] = set()  # The causes of earlier cases, which are tried first.
    for case in cases:
        outcome, comparison = _run_case(
            implementation,
            case,
            precision,
            suspects,
            leading_components=side_names is None,
            diagnose=diagnose,
        )
        suspects.update(comparison.diagnosis.evidence if comparison else ())
        results.append((outcome, comparison))
    reconcile_diagnoses([comparison for _, comparison in results if comparison])
    return [
        _complete_outcome(outcome, comparison, side_names) if comparison else outcome
        for outcome, comparison in results
    ]


def run_self_check(
    cases: Iterable[Case], precision: Precision = DOUBLE, *, diagnose: bool = True
) -> list[CaseResult]:
    """Compare pyprincomp with R's stored values."""
    return run_cases(
        Case.compute_own_response, cases, precision, ("pyprincomp", "R"), diagnose=diagnose
    )


def run_cases_against_r(
    run_in_r: Implementation, cases: Iterable[Case], precision: Precision = DOUBLE
) -> list[CaseResult]:
    """Compare pyprincomp with a running R.

    Causes describe departures from pyprincomp's fit, such as an old R's signs. R is therefore run
    as the implementation, and the two sides of each result are then swapped.
    """
    unrecorded = (replace(case, reference_response=None) for case in cases)
    outcomes = run_cases(run_in_r, unrecorded, precision, ("R", "pyprincomp"))
    return [outcome.swap_sides() for outcome in outcomes]


def build_reference(case: Case, precision: Precision = DOUBLE) -> tuple[Reference, str | None]:
    """Return the expected values and error message: R's if recorded, and otherwise pyprincomp's."""
    fit = case.own_fit if isinstance(case.own_fit, FitQuantities) else None
    if (response := case.reference_response) is None:
        return Reference(case.kind, fit, None, precision), None if fit else str(case.own_fit)
    return Reference(case.kind, fit, response.values or None, precision), response.error


def _run_case(
    implementation: Implementation,
    case: Case,
    precision: Precision,
    suspects: set[str],
    **options: bool,
) -> tuple[CaseResult, CaseComparison | None]:
    """Return the result of `case` and, if there are values, its comparison under `options`."""
    outcome = CaseResult(
        case.id, Status.PASSED, call=case.format_call(), inputs=_describe_inputs(case)
    )
    try:
        response = implementation(case)
    except PortError as error:
        return replace(outcome, status=error.status, message=str(error), stderr=error.stderr), None
    if response.skip is not None:
        return replace(outcome, status=Status.SKIPPED, message=response.skip), None

    reference, expected_error = build_reference(case, precision)
    is_error_optional = reference.may_raise_in_r
    if response.error is not None:
        is_correct = expected_error is not None or is_error_optional
        status = Status.PASSED if is_correct else Status.REFUSED
        return replace(outcome, status=status, message=response.error), None
    if expected_error is not None and not is_error_optional:
        return replace(outcome, status=Status.ACCEPTED, message=expected_error), None
    if reference.fit_quantities is None:
        raise UnsupportedError(
            f"{case.id} cannot be checked, as pyprincomp refuses it: {case.own_fit}"
        )

    available = [q for q in case.quantities if reference.get_value(q.name) is not None]
    try:
        return outcome, CaseComparison(reference, response.values, available, suspects, **options)
    except ComparisonError as error:
        return replace(outcome, status=Status.BAD_REPLY, message=str(error)), None


def _complete_outcome(
    outcome: CaseResult, comparison: CaseComparison, side_names: tuple[str, str] | None
) -> CaseResult:
    errors = {x: compute_error_statistics(comparison.oriented, x) for x in comparison.failing}
    outcome = replace(comparison.build_case_result(outcome), errors=errors)
    return _flag_one_sided_quantities(outcome, comparison, side_names) if side_names else outcome


def _flag_one_sided_quantities(
    outcome: CaseResult, comparison: CaseComparison, side_names: tuple[str, str]
) -> CaseResult:
    """Return `outcome` with a mismatch for each quantity that only one side computes."""
    one_sided = {}
    for name in (*comparison.omitted_names, *comparison.values):
        actual, expected = comparison.values.get(name), comparison.reference.get_value(name)
        if (actual is None) == (expected is None):
            continue
        value, sides = (expected, side_names[::-1]) if actual is None else (actual, side_names)
        # R raises an error for some empty results, such as dfbetas at rank 0.
        if np.size(value) or sides[0] != "pyprincomp":
            one_sided[name] = sides
    if not one_sided:
        return outcome
    mismatches = [
        QuantityResult(
            name,
            Verdict.MISMATCH,
            note="is computed by {} and not by {}".format(*sides),
            causes=(UNEXPLAINED,),
        )
        for name, sides in one_sided.items()
    ]
    others = [check for check in outcome.checks if check.quantity not in one_sided]
    return replace(outcome, status=Status.DIFFERS, checks=(*mismatches, *others))


def _describe_inputs(case: Case) -> dict[str, str | int]:
    """Return the digest of the case's data, and the counts of rows used and dropped."""
    digest = {"sha256": case.data_digest} if case.data_digest else {}
    row_counts = case.own_fit.row_counts if isinstance(case.own_fit, FitQuantities) else {}
    return {**digest, **row_counts}
