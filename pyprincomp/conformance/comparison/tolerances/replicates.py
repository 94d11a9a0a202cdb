"""Fits with simulated rounding errors, which measure what R's method loses on given data.

The errors are seeded, so a tolerance is the same in every run.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from pyprincomp.conformance.comparison.tolerances.eigensolver import simulate_eigensolver
from pyprincomp.conformance.comparison.tolerances.polynomials import perturb_design
from pyprincomp.numerics.blocked.estimates import scatter_rows
from pyprincomp.numerics.blocked.matrix import BlockedMatrix
from pyprincomp.numerics.least_squares import solve_least_squares
from pyprincomp.numerics.pca import PcaSolution
from pyprincomp.numerics.scaling import compute_norm
from pyprincomp.numerics.triangular import multiply_by_triangular

REPLICATE_COUNT = 8
GRADED_REPLICATE_COUNT = 32
"""Among variables in very different units, the worst errors arise in about one fit of six."""


def estimate_summation_error(row_count: int) -> float:
    """Return the relative error, in epsilons, of a sum of `row_count` terms taken in order.

    It is a random walk, except among equal terms, whose errors have one sign.
    """
    return 1 + math.sqrt(row_count) / 8 + row_count / 256


def make_regression_replicator(fit: Any, epsilon: float) -> Callable[[int], Any]:
    """Return a function from a seed to the accurate fit of data with a QR's backward error.

    Householder reflection k rounds each cell of what remains of a column. It also misjudges an
    inner product, which moves that column along the k-th column of Q and in the k-th row of
    positive weight.
    """
    solution = fit.solution
    kept, rank, row_count = solution.kept_columns, solution.rank, len(solution.y)
    columns = slice(None) if rank == solution.x.shape[1] else kept  # a slice copies nothing
    weights = np.ones(row_count) if fit.weights is None else fit.weights
    residuals = solution.residuals.reshape(row_count, -1)
    r_factor = np.column_stack([solution.r_factor, solution.effects])
    last_row = np.append(np.zeros(rank), solution.residual_norm)
    remaining_norms = np.hypot.accumulate(np.vstack([last_row, r_factor[::-1]]))[:0:-1]
    reflections = multiply_by_triangular(solution.x[:, columns], solution.r_inverse)
    cell_errors = multiply_by_triangular(np.abs(reflections), remaining_norms)
    cell_errors[:, rank:] += np.abs(residuals) + np.abs(fit.y).reshape(residuals.shape)
    pivot_rows = np.flatnonzero(weights)[:rank]
    reflections[pivot_rows, np.arange(rank)] += weights[pivot_rows] ** -0.5

    def fit_replicate(seed: int) -> Any:
        generator = np.random.default_rng(seed)
        errors = BlockedMatrix((cell_errors,)).map_blocks(
            lambda block, out: np.multiply(block, generator.standard_normal(block.shape), out=out),
            cell_errors.shape[1],
        )
        product_errors = remaining_norms * generator.standard_normal(remaining_norms.shape)
        product_errors *= estimate_summation_error(row_count)
        errors += multiply_by_triangular(reflections, product_errors)
        errors[:, : int(solution.has_intercept)] = 0.0
        errors *= epsilon

        design = perturb_design(fit, epsilon, generator)
        errors[:, :rank] += (solution.x if design is None else design.matrix)[:, columns]
        # Aliased columns stay aliased, as zeros.
        x = scatter_rows(errors[:, :rank].T, kept, solution.x.shape[1]).T
        y = solution.y + errors[:, rank:].reshape(solution.y.shape)
        options = {"weights": fit.weights, "intercept": solution.has_intercept}
        perturbed = solve_least_squares(x, y, tol=fit.tol / 100, copy=False, **options)
        return replace(fit, solution=perturbed, design=design or fit.design)

    return fit_replicate


def replicate_components(fit: Any, epsilon: float, seed: int) -> PcaSolution:
    """Return the components, without scores, as LAPACK finds them in a matrix with rounding errors.

    As in R, the variables stay in their order. Small components lose their digits where a
    variable in large units comes after one in small units, and may keep them otherwise.
    """
    generator, components = np.random.default_rng(seed), fit.components
    unit = (float(components.sdev[0]) or 1.0) * generator.uniform(0.5, 1.0)
    row_count = components.n_obs or 1
    root = (components.loadings * (components.sdev / unit)).T
    deviations = compute_norm(root, axis=0)
    means = np.abs(np.nan_to_num(components.center) / components.scale) / unit
    summation_error = epsilon * estimate_summation_error(row_count)
    center_errors = summation_error * (means + deviations) * generator.standard_normal(len(means))
    cell_errors = epsilon * (means + deviations) / math.sqrt(row_count)
    root = np.linalg.qr(root, mode="r")
    root += (cell_errors + epsilon * deviations) * generator.standard_normal(root.shape)
    scale_ratios = np.ones(len(means))
    if fit.is_scaled:
        scale_ratios = np.hypot(compute_norm(root, axis=0), center_errors) / deviations
        scale_ratios *= 1 + summation_error * generator.standard_normal(len(means))
    root = np.vstack([root, center_errors]) / scale_ratios
    if fit.function == "princomp":
        product_errors = np.outer(deviations, deviations) * summation_error
        product_errors *= generator.standard_normal(product_errors.shape)
        matrix = root.T @ root + np.tril(product_errors) + np.tril(product_errors, -1).T
        sdev, loadings = simulate_eigensolver(matrix, epsilon, generator)
    else:
        _, sdev, transposed = np.linalg.svd(np.linalg.qr(root, mode="r"), full_matrices=False)
        sdev, loadings = sdev[: len(components.sdev)], transposed[: len(components.sdev)].T
    return PcaSolution(
        sdev * unit,
        loadings,
        components.center + center_errors * unit * components.scale,
        components.scale * scale_ratios,
        n_obs=components.n_obs,
    )


def replicate_scores(
    original: PcaSolution, replicate: PcaSolution, epsilon: float, seed: int
) -> Any:
    """Return the scores that `replicate` gives to the rows of `original`, with rounding errors."""
    assert original.scores is not None
    rows = original.scores @ original.loadings.T
    errors = epsilon * np.random.default_rng(seed).standard_normal(rows.shape)
    rows += errors * np.abs(rows) + (original.center - replicate.center) / original.scale
    return rows * (original.scale / replicate.scale) @ replicate.loadings
