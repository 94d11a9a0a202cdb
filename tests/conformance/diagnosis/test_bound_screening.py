"""The screen by error bounds changes no diagnosis, and avoids the replicates of variants."""

import math

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from pyprincomp import compare, lm
from pyprincomp.conformance.comparison.tolerances.lm import LmErrorModel
from pyprincomp.conformance.diagnosis import bound_screening

FORMULA = "y ~ a + b + g"


def make_data(scale):
    generator = np.random.default_rng(0)
    a, b, noise = generator.normal(size=(3, 2_000))
    groups = [f"g{i % 25:02}" for i in range(len(a))]
    return pd.DataFrame(
        {"y": a + b + noise, "a": a * scale, "b": b + math.sqrt(scale), "g": groups}
    )


def run_port(data, formula=FORMULA, **options):
    fit = smf.ols(formula, data).fit(method="qr", **options)
    return {"coefficients": fit.params, "std_errors": fit.bse, "r_squared": fit.rsquared}


def add_noise(values, name, size):
    noise = np.random.default_rng(1).normal(1, size, np.shape(values[name]))
    return values | {name: values[name] * noise}


PORTS = [
    (lambda data: run_port(data, cov_type="HC1"), ["robust-standard-errors"]),
    (lambda data: run_port(data.iloc[1:]), ["rows-differ"]),
    (lambda data: add_noise(run_port(data), "coefficients", 0.05), ["unexplained"]),
    (lambda data: add_noise(run_port(data, cov_type="HC1"), "std_errors", 1e-4), ["unexplained"]),
]


@pytest.mark.parametrize("scale", [1, 1e5])
@pytest.mark.parametrize(("port", "expected"), PORTS)
def test_diagnosis_is_that_of_the_full_search(port, expected, scale, monkeypatch):
    data = make_data(scale)
    values, fit = port(data), lm(FORMULA, data)
    assert fit.x.size > bound_screening.MIN_CELL_COUNT
    report = compare(values, fit)
    assert report.causes == expected
    monkeypatch.setattr(bound_screening, "MIN_CELL_COUNT", math.inf)
    assert str(compare(values, fit)) == str(report)


def test_rejected_hypotheses_need_no_replicate(monkeypatch):
    data, replicated, generate = make_data(1e3), set(), LmErrorModel.generate_replicates
    monkeypatch.setattr(
        LmErrorModel,
        "generate_replicates",
        lambda model, quantity: replicated.add(quantity.name) or generate(model, quantity),
    )
    values, fit = add_noise(run_port(data), "std_errors", 0.05), lm(FORMULA, data)
    assert compare(values, fit).causes == ["unexplained"]
    assert replicated <= values.keys()
    monkeypatch.setattr(bound_screening, "MIN_CELL_COUNT", math.inf)
    compare(values, fit)
    assert "vcov_hc1" in replicated
