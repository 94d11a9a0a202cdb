"""The corpus through every solver, against R's stored outputs.

The cases are small, so by default nearly all of them use one factorisation and one refinement.
"""

from dataclasses import replace

import numpy as np
import pytest

from pyprincomp.conformance.corpus import storage
from pyprincomp.conformance.corpus.cases import suppress_warnings
from pyprincomp.conformance.runners import execution
from pyprincomp.numerics import least_squares
from pyprincomp.numerics.blocked import matrix, refinement, row_reduction, solver_selection
from pyprincomp.numerics.blocked.moments import compute_sums_of_squares
from pyprincomp.numerics.blocked.solver_selection import Solver
from pyprincomp.results.interval import Interval

LM_QUANTITIES = ("coefficients", "std_errors", "sigma", "rank", "residuals", "r_squared")
PCA_QUANTITIES = ("sdev", "center", "scale")


def load_expected_values(functions, names):
    """Return each case with R's values of `names`, as intervals with the checker's tolerance."""
    expected_values = []
    with suppress_warnings():
        for case in storage.load_bundled_corpus().cases:
            if case.call.function in functions and (stored := case.reference_response.values):
                reference, _ = execution.build_reference(case)
                intervals = {name: reference.get_interval(name) for name in names if name in stored}
                expected_values.append((case, intervals))
    return expected_values


@pytest.fixture(scope="module")
def lm_expected():
    return load_expected_values({"lm"}, LM_QUANTITIES)


@pytest.fixture(scope="module")
def pca_expected():
    return load_expected_values({"princomp", "prcomp"}, PCA_QUANTITIES)


def assert_matches_r(expected_values):
    comparison_count = 0
    with suppress_warnings():
        for case, intervals in expected_values:
            fit = replace(case).own_fit  # a copy, because a case caches its fit
            for name, expected in intervals.items():
                value = np.asarray(fit.get_quantity(name), dtype=float)
                actual = Interval(value.reshape(expected.value.shape), np.zeros(()))
                assert (expected.compute_error_ratio(actual) <= 1).all(), (case.id, name)
                comparison_count += 1
    assert comparison_count > 2 * len(expected_values) > 100


@pytest.fixture
def _small_blocks(monkeypatch):
    """Process every case as a large problem: in several blocks, shifted, and by Cholesky."""
    monkeypatch.setattr(matrix, "BLOCK_CELL_COUNT", 0)
    monkeypatch.setattr(matrix, "CACHED_BLOCK_ROW_COUNT", 25)
    monkeypatch.setattr(least_squares, "MAX_QR_CELL_COUNT", 0)
    for module in (least_squares, row_reduction):
        monkeypatch.setattr(module, "SMALL_CELL_COUNT", 0)


def test_unrefined_textbook_solver_matches_r(lm_expected, monkeypatch):
    def skip_refinement(data, estimate, *_):
        residuals = refinement.compute_residuals(data, estimate)
        squares = compute_sums_of_squares(residuals, data.weights)
        return refinement.RefinedFit(estimate, residuals, squares)

    monkeypatch.setattr(least_squares, "refine_estimate", skip_refinement)
    assert_matches_r(lm_expected)


@pytest.mark.usefixtures("_small_blocks")
@pytest.mark.parametrize("solver", Solver)
def test_blocked_solver_matches_r(solver, lm_expected, monkeypatch):
    monkeypatch.setattr(
        solver_selection,
        "select_solver",
        lambda estimate, *_: solver if estimate.rank else Solver.COEFFICIENTS,
    )
    assert_matches_r(lm_expected)


@pytest.mark.usefixtures("_small_blocks")
def test_blocked_qr_matches_r(lm_expected, monkeypatch):
    monkeypatch.setattr(least_squares, "should_try_cholesky", lambda *_: False)
    assert_matches_r(lm_expected)


@pytest.mark.usefixtures("_small_blocks")
def test_blocked_pca_matches_r(pca_expected):
    assert_matches_r(pca_expected)
