"""Hypotheses that the formula is correct and accuracy was lost to rounding."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import starmap
from weakref import WeakKeyDictionary

import numpy as np

from pyprincomp.conformance.comparison.alignment import AlignmentError
from pyprincomp.conformance.comparison.hypothesis import Hypothesis
from pyprincomp.conformance.comparison.reference import MissingQuantityError, Reference
from pyprincomp.conformance.comparison.tolerances.precision import SINGLE
from pyprincomp.conformance.corpus.cases import FitQuantities
from pyprincomp.conformance.diagnosis import refit, unstable_methods
from pyprincomp.conformance.diagnosis.lm_screening import compute_unordered_error, read_actual
from pyprincomp.conformance.diagnosis.rounding import count_digits, sample_values
from pyprincomp.numerics.arrays import FloatArray
from pyprincomp.numerics.scaling import compute_norm
from pyprincomp.results.interval import Interval
from pyprincomp.results.quantities import EXACT, QUANTITIES

LOSS_FACTOR = 30
"""An error within this factor of a method's measured loss is of the same order."""
MAX_RELATIVE_LOSS = 0.1
"""A loss of digits explains no error above this fraction of a quantity's largest element."""
PATTERN_TOLERANCE = 0.01
"""Two errors are the same if they agree to this relative tolerance."""
MIN_AMPLIFICATION = 10
"""A method is not run where it would amplify rounding errors by less than this factor."""
LOSS_MARGIN = 1e4
"""A method is not run where each error exceeds its first-order bound by more than this factor."""
_FLOAT32_REFERENCES = WeakKeyDictionary[Reference, list[Reference]]()
"""The fit to float32 data, if that is other data. All variants of a reference share it."""


def _is_float32(values: FloatArray) -> bool:
    """Return whether `values` are float32 numbers, exact or printed, and not merely short."""
    single = values.astype(np.float32)
    if (single == values).all():
        return bool((single.view(np.uint32) & 0xFF).any())
    return count_digits(values)[0] in (8, 9) and all(
        float(str(x)) == v for x, v in zip(single, values, strict=True)
    )


def assume_single_precision(hypothesis: Hypothesis) -> Iterator[Hypothesis]:
    """Yield variants with float32 results, float32 arithmetic, and float32 data."""
    if hypothesis.reference.precision.epsilon == SINGLE.epsilon:
        return
    samples = sample_values(hypothesis)
    if any(map(_is_float32, samples.values())):
        evidence = "the values are float32 numbers, and as accurate as float32 allows"

        def allow_rounding(name: str, interval: Interval) -> Interval:
            magnitude = np.abs(np.nan_to_num(interval.value, posinf=0, neginf=0))
            return interval.widen(LOSS_FACTOR * SINGLE.epsilon * magnitude + SINGLE.smallest_p)

        stored = hypothesis.transform_quantities(evidence, samples, allow_rounding)
        yield stored.mark_verified()
        is_pca = hypothesis.reference.is_pca
        method = (
            unstable_methods.decompose_in_float32 if is_pca else unstable_methods.solve_in_float32
        )
        yield _allow_loss(stored, evidence, unstable_methods.run_method(hypothesis, method))
    if _exceeds_float32_data_error(hypothesis):
        return
    evidence, reference = (
        "the results are those of the data rounded to float32",
        hypothesis.reference,
    )
    if reference not in _FLOAT32_REFERENCES:
        variants = refit.refit_with_changed_data(
            hypothesis, evidence, unstable_methods.round_to_float32
        )
        _FLOAT32_REFERENCES[reference] = [variant.reference for variant in variants]
    for refitted in _FLOAT32_REFERENCES[reference]:
        yield Hypothesis.from_reference(refitted, hypothesis.actual, evidence)


def _exceeds_float32_data_error(hypothesis: Hypothesis) -> bool:
    """Return whether the coefficients differ by more than rounding the data to float32 allows."""
    if hypothesis.reference.kind != "lm" or "coefficients" not in hypothesis.actual:
        return False
    solution, actual = hypothesis.fit.solution, read_actual(hypothesis, "coefficients")
    expected = solution.coefficients
    if (
        not 0 < solution.rank == expected.size == actual.value.size
        or hypothesis.fit.offset is not None
    ):
        return False
    column_norms = compute_norm(solution.r_factor, axis=0)
    inverse_norms = compute_norm(solution.r_inverse, axis=1)
    condition = column_norms @ inverse_norms
    if not LOSS_FACTOR * SINGLE.epsilon * condition < MAX_RELATIVE_LOSS:
        return False  # The first-order bound does not hold.
    magnitude = column_norms @ np.abs(expected) + (1 + condition) * solution.residual_norm
    bound = LOSS_FACTOR * SINGLE.epsilon * inverse_norms.max() * magnitude
    error = compute_unordered_error(expected, actual.value) * np.abs(expected).max()
    return bool(error > bound + np.max(actual.tolerance))


def assume_normal_equations(hypothesis: Hypothesis) -> Iterator[Hypothesis]:
    """Yield variants with the errors of methods that form cross-products of uncentred data."""
    if hypothesis.reference.is_pca:
        components = hypothesis.fit.components
        ratio = np.abs(components.center / components.scale).max() / components.sdev[0]
        evidence = (
            f"the mean is {ratio:.1e} times the spread, and a one-pass covariance squares that"
        )
        if ratio > MIN_AMPLIFICATION and _has_orthogonal_loadings(hypothesis):
            yield from _test_method(hypothesis, evidence, unstable_methods.decompose_one_pass)
    elif hypothesis.fit.rank:
        if ratio := _find_sufficient_condition(hypothesis, is_scaled=True):
            evidence = f"the condition number is {ratio:.1e}, and the normal equations square it"
            yield from _test_method(hypothesis, evidence, unstable_methods.solve_normal_equations)
            yield from _test_method(hypothesis, evidence, unstable_methods.invert_normal_equations)
            yield from _test_method(hypothesis, evidence, unstable_methods.solve_by_hat_rows)
            evidence = f"the condition number is {ratio:.1e}, and inverting X'X or R'R squares it"
            yield from _test_method(hypothesis, evidence, unstable_methods.factor_gram_matrix)
        if ratio := _find_sufficient_condition(hypothesis, is_scaled=False):
            evidence = f"the unscaled condition number is {ratio:.1e}, and pinv(X'X) squares it"
            yield from _test_method(hypothesis, evidence, unstable_methods.pseudo_invert_gram)
            yield from _test_method(
                hypothesis, evidence, unstable_methods.pseudo_invert_by_hat_rows
            )


def _find_sufficient_condition(hypothesis: Hypothesis, *, is_scaled: bool) -> float | None:
    """Return the design's condition number, if its square could account for a difference."""
    solution = hypothesis.fit.solution
    scales = compute_norm(solution.r_factor, axis=0) if is_scaled else np.ones(solution.rank)
    r_factor, r_inverse = solution.r_factor / scales, solution.r_inverse * scales[:, None]
    # Frobenius norms give an upper bound, which avoids an SVD for most hypotheses.
    bound = compute_norm(r_factor.ravel()) * compute_norm(r_inverse.ravel())
    if bound <= MIN_AMPLIFICATION or not _has_error_within(hypothesis, bound**2):
        return None
    condition = np.linalg.cond(r_factor)
    is_sufficient = condition > MIN_AMPLIFICATION and _has_error_within(hypothesis, condition**2)
    return float(condition) if is_sufficient else None


def _has_error_within(hypothesis: Hypothesis, amplification: float) -> bool:
    """Return whether epsilon times `amplification` could account for a differing quantity.

    That quantity is `coefficients` if they differ, because all others depend on them.
    """
    solution = hypothesis.fit.solution
    magnitude = compute_norm(solution.r_factor, axis=0) @ np.abs(
        solution.coefficients[solution.kept_columns]
    )
    amplification *= 1 + magnitude / solution.residual_norm + solution.residual_norm / magnitude
    limit = np.fmin(LOSS_MARGIN * np.finfo(float).eps * amplification, MAX_RELATIVE_LOSS)
    for name in _list_inexact_quantities(hypothesis):
        with suppress(MissingQuantityError):
            if hypothesis.matches_quantity(name):
                continue
            expected, actual = hypothesis[name].value, hypothesis.actual[name]
            if compute_unordered_error(expected, actual.value) <= limit or (
                hypothesis.compute_max_error(name)
                <= limit * np.fmax.reduce(np.abs(np.ravel(expected)), initial=0)
            ):
                return True
            if name == "coefficients":
                return False
    return False


def assume_unscaled_svd(hypothesis: Hypothesis) -> Iterator[Hypothesis]:
    """Yield variants with the errors of SVD solvers, which depend on the unscaled condition."""
    fit = hypothesis.fit
    if not (fit.rank and (condition := _find_sufficient_condition(hypothesis, is_scaled=False))):
        return
    evidence = f"the condition number of the unscaled columns is {condition:.1e}"
    methods: list[unstable_methods.Method] = [unstable_methods.solve_by_pseudo_inverse]
    column_norms = compute_norm(fit.solution.r_factor, axis=0)
    if (ratio := column_norms.max() / column_norms.min()) > MIN_AMPLIFICATION:
        evidence = f"the columns' norms differ by a factor of {ratio:.1e}"
        methods += [unstable_methods.solve_by_lstsq]
        methods += [unstable_methods.solve_centred_by_lstsq] if fit.intercept else []
    for method in methods:
        yield from _test_method(hypothesis, evidence, method)


def _has_orthogonal_loadings(hypothesis: Hypothesis) -> bool:
    """Return whether the actual loadings are orthogonal, as any symmetric eigensolver's are."""
    if (
        "loadings" not in hypothesis.actual
        or (actual := hypothesis.actual["loadings"]).value.ndim != 2
    ):
        return False
    vectors = actual.value / compute_norm(actual.value, axis=0)
    tolerance = len(vectors) * (LOSS_FACTOR * np.finfo(float).eps + 2 * np.max(actual.tolerance))
    return bool(np.all(np.abs(vectors.T @ vectors - np.eye(vectors.shape[1])) <= tolerance))


def _measure_errors(hypothesis: Hypothesis, runs: Sequence[FitQuantities], name: str) -> FloatArray:
    """Return the error of each of `runs` in the quantity `name`, stacked along a new first axis."""
    exact = (
        None
        if hypothesis.reference.fit_quantities is None
        else hypothesis.reference.fit_quantities.get_quantity(name)
    )
    values = [run.get_quantity(name) for run in runs]
    values = [v for v in values if v is not None and np.shape(v) == hypothesis[name].value.shape]
    if exact is None or not values or np.shape(exact) != np.shape(values[0]):
        return np.zeros((1, *hypothesis[name].value.shape))
    return np.asarray(np.nan_to_num(np.array(values, float) - np.asarray(exact, float)))


def _allow_loss(hypothesis: Hypothesis, evidence: str, runs: Sequence[FitQuantities]) -> Hypothesis:
    """Return a variant in which each element's tolerance is of the order of its error in `runs`."""

    def widen_interval(name: str, interval: Interval) -> Interval:
        loss = np.abs(_measure_errors(hypothesis, runs, name)).max(axis=0)
        largest = np.abs(interval.value[np.isfinite(interval.value)]).max(initial=0)
        return interval.widen(np.minimum(LOSS_FACTOR * loss, MAX_RELATIVE_LOSS * largest))

    return hypothesis.transform_quantities(
        evidence, _list_inexact_quantities(hypothesis), widen_interval
    ).mark_verified()


def _list_inexact_quantities(hypothesis: Hypothesis) -> list[str]:
    table = QUANTITIES[hypothesis.reference.kind]
    return [
        name for name in table if name in hypothesis.actual and table[name].tolerance_rule != EXACT
    ]


def _test_method(
    hypothesis: Hypothesis, evidence: str, method: unstable_methods.Method
) -> Iterator[Hypothesis]:
    """Yield a variant that allows the errors of `method`, if the actual errors are typical of it.

    Any noise can have the right size in one quantity. So the first quantity in which `method`
    loses accuracy must show that loss, and either a second must too or the errors of the first
    must have the method's pattern.
    """
    if not hypothesis.reference.is_pca and _are_coefficients_rescaled(hypothesis):
        return
    runs = unstable_methods.run_method(hypothesis, method)
    oriented = hypothesis.orient_components()
    # A generator, because computing a quantity for every run is the costly step.
    lossy_quantities = (
        (name, errors)
        for name in _list_inexact_quantities(hypothesis)
        if (errors := _measure_errors(hypothesis, runs, name)).any()
    )

    def shows_loss(name: str, errors: FloatArray) -> bool:
        loss = np.abs(errors).reshape(len(errors), -1).max(axis=1).min()
        return bool(oriented.compute_max_error(name) > loss / LOSS_FACTOR)

    if (first := next(lossy_quantities, None)) is None or _exceeds_loss(hypothesis, *first):
        return
    if (shows_loss(*first) and any(starmap(shows_loss, lossy_quantities))) or _has_error_pattern(
        hypothesis, *first
    ):
        yield _allow_loss(hypothesis, evidence, runs)


def _exceeds_loss(hypothesis: Hypothesis, name: str, run_errors: FloatArray) -> bool:
    """Return whether `name` is `coefficients`, and no order of them is within the allowed loss."""
    if name != "coefficients":
        return False
    expected, actual = hypothesis[name], hypothesis.actual[name]
    if expected.value.size != actual.value.size or np.isnan(expected.value).any():
        return False
    error = compute_unordered_error(expected.value, actual.value) * np.abs(expected.value).max()
    tolerance = np.max(expected.tolerance) + np.max(actual.tolerance)
    return bool(error > LOSS_FACTOR * np.abs(run_errors).max() + tolerance)


def _are_coefficients_rescaled(hypothesis: Hypothesis) -> bool:
    """Return whether the coefficients have one relative error, to the last bits.

    A solver's error can be nearly proportional to the coefficients, but not exactly.
    """
    if hypothesis.matches_quantity("coefficients"):
        return False
    with suppress(MissingQuantityError, AlignmentError):
        ratios = hypothesis.align_actual("coefficients").value / hypothesis["coefficients"].value
        ratios, epsilon = ratios[np.isfinite(ratios)], np.finfo(float).eps
        return len(ratios) > 1 and bool(np.ptp(ratios) <= 4 * epsilon < abs(ratios[0] - 1) / 1000)
    return False


def _has_error_pattern(hypothesis: Hypothesis, name: str, run_errors: FloatArray) -> bool:
    """Return whether the error in `name` resembles `run_errors` in a way that noise does not."""
    if name not in ("coefficients", "std_errors"):
        return False
    solution = hypothesis.fit.solution
    if hypothesis[name].value.shape != solution.coefficients.shape:
        return False
    expected, run_errors = (
        hypothesis[name].value[solution.kept_columns],
        run_errors[:, solution.kept_columns],
    )
    error = hypothesis.align_actual(name).value[solution.kept_columns] - expected
    # Errors of a few units in the last place are equal by chance.
    floor = 100 * np.finfo(float).eps * np.abs(expected)

    # The same library gives the same errors as the first run, at least in some elements.
    is_reproduced = np.abs(error - run_errors[0]) + floor < PATTERN_TOLERANCE * np.abs(error)
    if is_reproduced.sum() >= min(2, len(error)):
        return True

    # Each element has the method's loss, and the losses differ too much for uniform noise.
    relative_error = (np.abs(error) + floor) / np.abs(expected)
    loss = (np.median(np.abs(run_errors), axis=0) + floor) / np.abs(expected)
    is_typical = np.abs(np.log(relative_error / loss)) < np.log(LOSS_FACTOR)
    if is_typical.all() and loss.max() > LOSS_FACTOR**2 * loss.min():
        return True

    if name == "std_errors":  # (X'X)^-1 is wrong by a multiple of its dominant component
        cosines = (run_errors / expected) @ (error / expected)
        cosines /= compute_norm(run_errors / expected, axis=1) * compute_norm(error / expected)
        return len(error) > 1 and bool((1 - cosines**2 < PATTERN_TOLERANCE**2).any())

    # The coefficients' error cancels in X'X b, as that of the runs does.
    gram_matrix = (
        solution.r_factor / compute_norm(solution.r_factor, axis=0)
    ).T @ solution.r_factor
    backward_error = np.abs(gram_matrix @ error).max()
    return bool(
        backward_error <= LOSS_FACTOR * np.abs(run_errors @ gram_matrix.T).max()
        and backward_error < (np.abs(gram_matrix) @ np.abs(error)).max() * 1e-6
    )
