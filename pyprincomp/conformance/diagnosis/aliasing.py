"""Hypotheses about columns that are linearly dependent, or nearly so."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from pyprincomp.conformance.comparison.hypothesis import Hypothesis
from pyprincomp.conformance.comparison.reference import MissingQuantityError, Reference
from pyprincomp.conformance.diagnosis import inference, refit
from pyprincomp.numerics.arrays import FloatArray
from pyprincomp.numerics.least_squares import solve_least_squares
from pyprincomp.numerics.scaling import compute_norm
from pyprincomp.numerics.triangular import invert_upper_triangular
from pyprincomp.results.interval import Interval

SVD_CUTOFF_RANGE = (1e-4, 1e-14)
"""The largest and smallest cutoffs, relative to the first singular value, that solvers use."""
CANCELLATION_ERROR = 1e-15
"""The rounding error of a sum that cancels, relative to its terms."""
MIN_NOISE_RATIO = 1e10
"""A term of the fitted values that is this many times y results from dividing by rounding error."""
_TRANSFORMS = WeakKeyDictionary[Reference, list[tuple[str, FloatArray]]]()
"""A cache for `assume_minimum_norm`, which the search calls for each quantity."""


def assume_aliased_zero(hypothesis: Hypothesis) -> Iterator[Hypothesis]:
    """Yield a variant with 0 for each NA coefficient. The exact zeros are its support."""
    return map(
        Hypothesis.mark_verified, fill_aliased(hypothesis, "coefficients are 0 where R has NA")
    )


def fill_aliased(hypothesis: Hypothesis, evidence: str) -> Iterator[Hypothesis]:
    """Yield a variant with 0 for each NA coefficient, if there is any."""
    if np.isnan(hypothesis["coefficients"].value).any():
        yield hypothesis.transform_quantities(
            evidence,
            ["coefficients"],
            lambda _, interval: replace(interval, value=np.nan_to_num(interval.value)),
        )


def assume_minimum_norm(hypothesis: Hypothesis) -> Iterator[Hypothesis]:
    """Yield the minimum-norm solutions: with the intercept in the norm, and (scikit-learn) not."""
    fit, solution = hypothesis.fit, hypothesis.fit.solution
    if not solution.rank < fit.x.shape[1] == len(hypothesis["coefficients"].value):
        return
    if hypothesis.reference not in _TRANSFORMS:
        _TRANSFORMS[hypothesis.reference] = [*_compute_minimum_norm_transforms(fit)]
    evidence = "where R has NA, the coefficients are the shortest that give R's fitted values"
    for suffix, transform in _TRANSFORMS[hypothesis.reference]:
        yield _transform_coefficients(
            hypothesis, evidence + suffix, transform, hypothesis["coefficients"]
        )


def _compute_minimum_norm_transforms(fit: Any) -> Iterator[tuple[str, FloatArray]]:
    """Yield a suffix for the evidence, and the matrix from kept to minimum-norm coefficients."""
    solution = fit.solution
    # Each column in terms of the kept ones. The solutions are the b for which basis @ b is R's.
    basis = np.eye(fit.x.shape[1])[solution.kept_columns]
    is_dependent = np.isnan(solution.coefficients) & fit.x.any(axis=0)
    # A copy of the first column, such as a second constant, needs no fit.
    is_copy = is_dependent & (fit.x == fit.x[:, :1]).all(axis=0)
    basis[:, is_copy] = basis[:, :1]
    is_dependent &= ~is_copy
    if is_dependent.any():
        kept_x = fit.x[:, solution.kept_columns]
        dependent = solve_least_squares(kept_x, fit.x[:, is_dependent], weights=fit.weights)
        basis[:, is_dependent] = dependent.coefficients
    for start in range(1 + fit.intercept):
        # Without its first row, the factor is that of the centred columns.
        norms = compute_norm((solution.r_factor @ basis)[start:], axis=0)
        norms = np.where(norms > 1e-7 * compute_norm(solution.r_factor @ basis, axis=0), norms, 1.0)
        for scales, suffix in ((norms**0, ""), (norms, ", on scaled columns")):
            transform = np.zeros(basis.T.shape)
            row_scales = scales[solution.kept_columns][start:]
            # The rows are independent, so QR gives the pseudo-inverse, far faster than an SVD.
            q, r = np.linalg.qr((row_scales[:, None] * basis[start:, start:] / scales[start:]).T)
            inverse = q @ invert_upper_triangular(r).T
            transform[start:, start:] = inverse * row_scales / scales[start:, None]
            transform[:start] = np.eye(solution.rank)[:start] - basis[:start] @ transform
            yield suffix, transform


def _transform_coefficients(
    hypothesis: Hypothesis, evidence: str, matrix: FloatArray, template: Interval
) -> Hypothesis:
    """Return a variant with `matrix` @ the kept coefficients, labelled like `template`."""
    solution, rank_tolerance = hypothesis.fit.solution, 1e-7
    kept = hypothesis["coefficients"].take(solution.kept_columns, 0)
    # A column that is only nearly aliased leaves the solution uncertain by as much.
    tolerance = compute_norm(kept.tolerance) + rank_tolerance * compute_norm(kept.value)
    unscaled_errors = compute_norm(matrix @ solution.r_inverse, axis=1)
    relative_error = rank_tolerance + hypothesis.reference.tolerance.inverse_error

    def compute_vcov() -> Interval:
        root, bound = matrix @ solution.r_inverse, np.outer(unscaled_errors, unscaled_errors)
        unscaled = Interval(root @ root.T, 2 * relative_error * bound, template.labels * 2)
        return unscaled * hypothesis["sigma"] * hypothesis["sigma"]

    variant = hypothesis.derive_variant(
        evidence,
        coefficients=lambda: Interval(matrix @ kept.value, tolerance, template.labels),
        vcov=compute_vcov,
        std_errors=lambda: (
            Interval(unscaled_errors, relative_error * unscaled_errors, template.labels)
            * hypothesis["sigma"]
        ),
    )
    return inference.recompute_t_tests(variant)


def assume_other_rank_tolerance(hypothesis: Hypothesis) -> Iterator[Hypothesis]:
    yield from _assume_other_aliased_columns(hypothesis)
    yield from _assume_aliased_column_kept(hypothesis)
    for first_column in range(1 + hypothesis.fit.intercept):
        yield from _assume_truncated_svd(hypothesis, first_column)


def _assume_other_aliased_columns(hypothesis: Hypothesis) -> Iterator[Hypothesis]:
    """Yield the fit without the columns whose actual coefficient is NA or 0, if nearly aliased."""
    fit, actual = hypothesis.fit, hypothesis.align_actual("coefficients").value
    is_dropped = np.isnan(actual) | (actual == 0)
    if (is_dropped == hypothesis.reference.aliased).all():
        return
    x = np.where(is_dropped, 0.0, fit.x)
    if is_dropped.any():
        dropped_columns = fit.x[:, is_dropped]
        if (
            solve_least_squares(x, dropped_columns).residual_norm
            > 0.01 * compute_norm(dropped_columns, axis=0)
        ).any():
            return
    changed = np.flatnonzero(is_dropped != hypothesis.reference.aliased)
    choices = (
        f"{'drops' if is_dropped[j] else 'keeps'} {fit.coefficients.index[j]}" for j in changed
    )
    refitted = refit.refit_lm(
        hypothesis, f"unlike R, the fit {', and '.join(choices)}", x, tol=1e-14
    )
    # Such a fit's tolerances can be so wide that they would explain anything.
    if np.allclose(
        refitted["coefficients"].value[~is_dropped], actual[~is_dropped], rtol=0.1, atol=0
    ):
        yield refitted
        yield from fill_aliased(refitted, refitted.evidence)


def _assume_aliased_column_kept(hypothesis: Hypothesis) -> Iterator[Hypothesis]:
    """Yield fits that keep an exactly aliased column, and so divide by its rounding error.

    The coefficients of the dependent columns are then arbitrary, but must cancel. The residuals
    change by the error of that cancellation, and the statistics must follow from them.
    """
    fit, coefficients = hypothesis.fit, hypothesis.align_actual("coefficients")
    x, y = (refit.weight_rows(array, fit.weights) for array in (fit.x, fit.y))
    noise_threshold = MIN_NOISE_RATIO * compute_norm(y) / compute_norm(x, axis=0)
    is_noise = np.abs(coefficients.value) > noise_threshold
    kept_aliased = np.flatnonzero(hypothesis.reference.aliased & is_noise)
    error = compute_norm(
        x @ coefficients.value - refit.weight_rows(fit.solution.fitted_values, fit.weights)
    )
    max_error = CANCELLATION_ERROR * np.abs(coefficients.value) @ compute_norm(x, axis=0)
    if not (len(kept_aliased) and error <= max_error + fit.solution.residual_norm < np.inf):
        return
    evidence = (
        f"unlike R, the fit keeps {fit.coefficients.index[kept_aliased[0]]}, which depends on the "
        f"columns before it: its coefficient of {coefficients.value[kept_aliased[0]]:.1e} is "
        "rounding noise"
    )
    error *= 3  # the port's cancellation error is of the same order as this one
    widened = hypothesis.transform_quantities(
        evidence, ("residuals", "fitted_values"), lambda _, interval: interval.widen(error)
    )
    norm_ratio = Interval(np.asarray(1.0), error / fit.solution.residual_norm)
    if "residuals" in hypothesis.actual:
        residuals = hypothesis.align_actual("residuals").value
        norm = compute_norm(refit.weight_rows(residuals[~np.isnan(residuals)], fit.weights))
        norm_ratio = Interval(np.asarray(norm / fit.solution.residual_norm), 1e-6)

    def predict_std_errors() -> Interval:
        # The extra column inflates the other columns' standard errors by an unknown factor.
        expected = hypothesis["std_errors"] * norm_ratio * Interval(np.asarray(1.25), 0.5)
        with suppress(MissingQuantityError):
            actual = hypothesis.align_actual("std_errors")
            is_valid = np.where(
                is_noise,
                ~(actual.value < noise_threshold),
                expected.compute_error_ratio(actual) <= 1,
            )
            return Interval(
                actual.value, np.where(is_valid, 1e-6 * actual.value, -np.inf), actual.labels
            )
        return expected

    # The port may or may not count the aliased columns in its rank.
    for rank in (len(coefficients.value), fit.rank):
        variant = inference.rescale_residual_norm(widened, norm_ratio, rank).derive_variant(
            evidence, coefficients=lambda: coefficients, std_errors=predict_std_errors
        )
        yield inference.recompute_t_tests(variant).mark_verified()


def _assume_truncated_svd(hypothesis: Hypothesis, first_column: int) -> Iterator[Hypothesis]:
    """Yield fits by a truncated SVD. If `first_column` is 1, it is of the centred predictors."""
    fit = hypothesis.fit
    if fit.rank == fit.x.shape[1] > first_column:
        # Without its first row and column, the R factor is that of the centred predictors.
        r_factor = fit.solution.r_factor[first_column:, first_column:]
        if np.linalg.cond(r_factor) * SVD_CUTOFF_RANGE[0] < 0.5:
            return
    x = fit.x[:, first_column:]
    x = x - np.average(x, axis=0, weights=fit.weights) if first_column else x
    if not x.any():
        return
    _, singular_values, right_vectors = np.linalg.svd(
        refit.weight_rows(x, fit.weights), full_matrices=False
    )
    singular_values = singular_values / singular_values[0]
    possible_ranks = np.flatnonzero(
        (singular_values < SVD_CUTOFF_RANGE[0]) & (singular_values > SVD_CUTOFF_RANGE[1])
    )
    for k in dict.fromkeys(
        [*possible_ranks[-8:], *np.flatnonzero(singular_values <= SVD_CUTOFF_RANGE[1])[:1]]
    ):
        if k + first_column == fit.rank and singular_values[k] <= SVD_CUTOFF_RANGE[1]:
            continue  # this is R's rank, which `assume_minimum_norm` covers
        matrix = np.eye(fit.x.shape[1], k + first_column)
        matrix[first_column:, first_column:] = right_vectors[:k].T
        ratio = singular_values[k]
        evidence = f"an SVD treated a singular value of {ratio:.0e} times the largest as zero"
        names = [str(j) for j in range(k + first_column)]
        reduced = refit.refit_lm(
            hypothesis, evidence, fit.x @ matrix, names, intercept=bool(first_column)
        )
        reduced = refit.derive_from_fit(
            hypothesis, evidence, reduced.fit, epsilon_factor=min(1 / singular_values[k - 1], 1e6)
        )
        reduced = (
            inference.recompute_fit_about_mean(reduced)
            if fit.intercept and not first_column
            else reduced
        )
        yield _transform_coefficients(
            reduced,
            evidence,
            matrix[:, reduced.fit.solution.kept_columns],
            hypothesis["coefficients"],
        )
