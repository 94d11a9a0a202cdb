"""A large match needs no replicate fit, and screening changes no verdict."""

import numpy as np
import pytest

from pyprincomp import compare, lm_fit
from pyprincomp.conformance.comparison.tolerances import lm as lm_tolerances
from pyprincomp.conformance.comparison.tolerances import replicates
from pyprincomp.conformance.comparison.tolerances.precision import DOUBLE
from pyprincomp.conformance.corpus.cases import FitQuantities
from pyprincomp.conformance.diagnosis import screening
from pyprincomp.errors import DataError
from pyprincomp.results.quantities import QUANTITIES


@pytest.fixture(scope="module")
def fit():
    rng = np.random.default_rng(0)
    x = rng.normal(100, 1, (30_000, 2))
    return lm_fit(x, x @ [3, 5] + rng.normal(size=len(x)), intercept=True)


def test_large_match_computes_no_replicate(fit, monkeypatch):
    monkeypatch.setattr(lm_tolerances, "make_regression_replicator", None)
    quartiles = fit.summary().residual_quantiles  # The median is near zero.
    assert compare({"residuals": fit.residuals, "residual_quantiles": quartiles}, fit).passed
    monkeypatch.setattr(screening, "MANY_ELEMENTS", np.inf)
    with pytest.raises(TypeError, match="not callable"):
        compare({"residuals": fit.residuals}, fit)


@pytest.mark.parametrize(("error", "is_match"), [(1e-13, True), (1e-6, False)])
def test_verdict_on_the_smallest_residual_is_unchanged(fit, monkeypatch, error, is_match):
    residuals = fit.residuals.to_numpy(copy=True)
    residuals[np.abs(residuals).argmin()] += error
    assert compare({"residuals": residuals}, fit).passed == is_match
    monkeypatch.setattr(screening, "MANY_ELEMENTS", np.inf)
    assert compare({"residuals": residuals}, fit).passed == is_match


@pytest.mark.parametrize("scale", [1e-8, 1e8])
@pytest.mark.parametrize("name", ["coefficients", "residual_quantiles"])
def test_wrong_element_of_a_small_quantity_fails_beside_a_large_one(name, scale):
    rng = np.random.default_rng(1)
    x = rng.normal(100, 1, (30_000, 2))
    fit = lm_fit(x * [scale, 1], x @ [3, 5] + rng.normal(size=len(x)), intercept=True)
    values = {"residuals": fit.residuals, "coefficients": fit.coefficients}
    values["residual_quantiles"] = fit.summary().residual_quantiles
    assert compare(values, fit).passed
    wrong = values[name].to_numpy(copy=True)
    wrong[np.abs(wrong).argmin()] *= 1.0001
    assert compare(values | {name: wrong}, fit).exit_code == 1


def test_failed_replicate_raises_the_same_error_on_each_request(fit, monkeypatch):
    def raise_error(*_, **__):
        raise DataError("no replicate")

    monkeypatch.setattr(replicates, "solve_least_squares", raise_error)
    model = lm_tolerances.LmErrorModel(FitQuantities(fit), DOUBLE)
    for _ in range(2):  # The search catches the error, and asks again for another hypothesis.
        with pytest.raises(DataError, match="no replicate"):
            next(model.generate_replicates(QUANTITIES["lm"]["coefficients"]))
