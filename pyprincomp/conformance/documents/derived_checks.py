"""Compare derived output with its expression's value, within the rounding errors of the fits."""

import textwrap
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from pyprincomp.conformance.comparison.tolerances import replicates
from pyprincomp.conformance.comparison.tolerances.ceiling import SAFETY_FACTOR
from pyprincomp.conformance.comparison.tolerances.precision import Precision
from pyprincomp.conformance.comparison.verdicts import UNEXPLAINED, QuantityResult, Verdict
from pyprincomp.conformance.documents.model_values import ModelSite
from pyprincomp.conformance.documents.outputs import DerivedOutput
from pyprincomp.conformance.documents.session import Session
from pyprincomp.errors import InputError
from pyprincomp.models.pca.model import PrincipalComponents
from pyprincomp.numerics.arrays import FloatArray

_MAX_NAME_WIDTH = 60
_EXPRESSION_EPSILONS = 64
"""The relative error of evaluating an expression on an exact fit, in machine epsilons."""


def compute_expected(output: DerivedOutput) -> FloatArray:
    """Return the value of each printed number, or NaN if the current fits give another layout."""
    with suppress(InputError, IndexError):
        return output.located.select_entries(output.compute())
    return np.full(len(output.located.numbers), np.nan)


@contextmanager
def substitute_fits(session: Session, fits: dict[ModelSite, Any]) -> Iterator[None]:
    """Make `session` use `fits` within the block."""
    originals = {site: session.fit(site).fit for site in fits}
    for site, fit in fits.items():
        session.replace_fit(site, fit)
    try:
        yield
    finally:
        for site, fit in originals.items():
            session.replace_fit(site, fit)


def check_derived_output(
    session: Session, output: DerivedOutput, sites: Sequence[ModelSite], precision: Precision
) -> QuantityResult:
    """Return the verdict on `output`, which depends on the models `sites`."""
    located, expected = output.located, compute_expected(output)
    magnitudes = np.nan_to_num(np.abs(expected), posinf=0.0)
    relative = 10.0**-precision.digits if precision.digits else 0.0
    tolerance = (relative + _EXPRESSION_EPSILONS * precision.epsilon) * magnitudes
    is_undetermined = np.zeros(len(expected), bool)
    if (is_mismatch := located.find_mismatches(expected, tolerance)).any():
        error = _measure_error(session, output, sites, precision.epsilon)
        tolerance += error
        is_undetermined = is_mismatch & (error > 0.01 * magnitudes)
        is_mismatch = located.find_mismatches(expected, tolerance)
    index = int(np.argmax(is_mismatch))
    number = located.numbers[index]
    verdict = Verdict.PARTLY_DETERMINED if is_undetermined.any() else Verdict.PRINTED_MATCH
    result = QuantityResult(
        textwrap.shorten(output.expression, _MAX_NAME_WIDTH, placeholder=" ..."),
        Verdict.UNDETERMINED if is_undetermined.all() else verdict,
        number.label,
        number.value,
        float(expected[index]),
        float(tolerance[index] + (number.high - number.low) / 2),
        f"line {number.line}" + f" has {number.text}" * bool(is_mismatch.any()),
    )
    return result.attribute_to([UNEXPLAINED]) if is_mismatch.any() else result


def _measure_error(
    session: Session, output: DerivedOutput, sites: Sequence[ModelSite], epsilon: float
) -> FloatArray:
    """Return `SAFETY_FACTOR` times the largest change of each number among replicate fits."""
    expected = compute_expected(output)
    error = np.zeros(len(expected))
    replicators = {site: _make_replicator(session.fit(site).fit, epsilon) for site in sites}
    for seed in range(replicates.REPLICATE_COUNT):
        fits = {site: fit_replicate(seed) for site, fit_replicate in replicators.items()}
        with substitute_fits(session, fits), np.errstate(invalid="ignore"):
            error = np.fmax(error, np.abs(compute_expected(output) - expected))
    return SAFETY_FACTOR * error


def _make_replicator(fit: Any, epsilon: float) -> Callable[[int], Any]:
    if isinstance(fit, PrincipalComponents):
        return partial(_replicate_pca, fit, epsilon)
    return replicates.make_regression_replicator(fit, epsilon)


def _replicate_pca(fit: Any, epsilon: float, seed: int) -> Any:
    original = fit.components
    replicate = replicates.replicate_components(fit, epsilon, seed)
    loadings = replicate.loadings[:, : original.loadings.shape[1]]
    signs = np.where(np.sum(loadings * original.loadings, axis=0) < 0, -1.0, 1.0)
    replicate = replace(replicate, loadings=loadings * signs)
    if original.scores is not None:
        scores = replicates.replicate_scores(original, replicate, epsilon, seed)
        replicate = replace(replicate, scores=scores)
    return replace(fit, components=replicate)
