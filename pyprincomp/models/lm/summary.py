"""R's summary of a linear model."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from pyprincomp.errors import warn
from pyprincomp.models.labels import Mask, Vector, label_matrix, label_vector, make_index
from pyprincomp.models.lm.covariance import Covariance, Restrictions, SuppliedCovariance
from pyprincomp.models.lm.inference import (
    COEFFICIENT_COLUMNS,
    compute_sigma,
    compute_t_tests,
    divide_ieee,
)
from pyprincomp.models.lm.record import FitRecord
from pyprincomp.numerics.arrays import FloatArray
from pyprincomp.numerics.distributions import compute_f_p_value
from pyprincomp.numerics.scaling import compute_norm
from pyprincomp.printing import lm as printing
from pyprincomp.printing.printable import Printable
from pyprincomp.rlang.summaries import compute_quantiles
from pyprincomp.rlang.transforms import Scaling
lazy from pyprincomp.printing.diagnostics import format_correlation

_QUANTILE_NAMES = ("Min", "1Q", "Median", "3Q", "Max")
_PERFECT_FIT_TOLERANCE = 1e-15  # for sigma, relative to the root mean square of the fitted values


class FStatistic(NamedTuple):
    """An F statistic, with its numerator and denominator degrees of freedom."""

    value: float
    numdf: int
    dendf: int


def summarize_fit(fit: FitRecord, with_correlation: bool = False) -> LinearModelSummary:
    """Return the summary of a `fit` that has one response. Rules L5 and L6.

    MSS is `model_norm` squared, and RSS is `residual_norm` squared. Ratios are taken before
    squaring, since the sums of squares may overflow.
    """
    solution, intercept = fit.solution, int(fit.design.has_intercept)
    n, df_model, df_residual = solution.n_obs, solution.rank - intercept, solution.df_residual
    sigma = float(compute_sigma(solution))
    if sigma < _PERFECT_FIT_TOLERANCE * compute_norm(solution.effects) / math.sqrt(n):
        warn("essentially perfect fit: summary may be unreliable")
    if df_model <= 0:
        return LinearModelSummary(
            fit,
            sigma,
            r_squared=0.0,
            adj_r_squared=0.0,
            fstatistic=None,
            with_correlation=with_correlation,
        )

    model_norm, residual_norm = float(solution.model_norm), float(solution.residual_norm)
    total_norm = math.hypot(model_norm, residual_norm)
    r_squared = divide_ieee(model_norm, total_norm) ** 2
    one_minus_r_squared = divide_ieee(residual_norm, total_norm) ** 2
    adj_r_squared = 1 - one_minus_r_squared * divide_ieee(n - intercept, df_residual)
    signal_to_noise = divide_ieee(model_norm, sigma)
    f = signal_to_noise * signal_to_noise / df_model  # ** would raise on overflow
    return LinearModelSummary(
        fit,
        sigma,
        r_squared,
        adj_r_squared,
        FStatistic(f, df_model, df_residual),
        with_correlation=with_correlation,
    )


def apply_covariance(summary: LinearModelSummary, covariance: Covariance) -> LinearModelSummary:
    """Return `summary` with the t tests and the Wald F test of `covariance`. Rule L19."""
    solution, fstatistic = summary.fit.solution, summary.fstatistic
    if fstatistic is not None:
        tested = slice(int(solution.has_intercept), None)
        matrix = np.eye(solution.rank)[tested]
        estimates = solution.coefficients[solution.kept_columns][tested]
        restrictions = Restrictions(matrix, estimates, matrix.T, solution.effects[tested])
        statistic = covariance.compute_wald_statistic(restrictions)
        fstatistic = fstatistic._replace(value=statistic / fstatistic.numdf)
    return replace(summary, fstatistic=fstatistic, covariance=covariance)


@dataclass(frozen=True, eq=False, repr=False)
class LinearModelSummary(Printable):
    """The result of `LinearModel.summary` for one response.

    Attributes
    ----------
    sigma : float
        The residual standard error.
    r_squared, adj_r_squared : float
        R-squared and its adjusted form: about the mean with an intercept, and about zero without.
    fstatistic : (value, numdf, dendf) or None
        The F test of every coefficient but the intercept. None if there is no such coefficient.
    """

    fit: FitRecord
    sigma: float
    r_squared: float
    adj_r_squared: float
    fstatistic: FStatistic | None
    covariance: Covariance | None = None
    with_correlation: bool = False

    @property
    def coefficients(self) -> pd.DataFrame:
        """Estimate, Std. Error, t value and Pr(>|t|), of shape (rank, 4). Rules L4 and L8."""
        table = self.coefficient_tests[self.fit.solution.kept_columns]
        return label_matrix(table, make_index(self.fit.kept_names), make_index(COEFFICIENT_COLUMNS))

    @cached_property
    def coefficient_tests(self) -> FloatArray:
        """`coefficients` as an array of shape (p, 4), with NaN for each aliased column."""
        std_errors = None if self.covariance is None else self.covariance.std_errors
        return compute_t_tests(self.fit.solution, std_errors)

    @property
    def aliased(self) -> Mask:
        """Whether each column of the design is aliased, of shape (p,). Rule L8."""
        names = make_index(self.fit.design.column_names)
        return label_vector(self.fit.solution.coefficients, names).isna()

    @property
    def df(self) -> tuple[int, int, int]:
        """The rank, the residual degrees of freedom and p."""
        solution = self.fit.solution
        return solution.rank, solution.df_residual, len(solution.coefficients)

    @property
    def cov_unscaled(self) -> pd.DataFrame:
        """The inverse of X'WX, of shape (rank, rank). Rule L3."""
        r_inverse, names = self.fit.solution.r_inverse, make_index(self.fit.kept_names)
        return label_matrix(r_inverse @ r_inverse.T, names, names)

    @property
    def correlation(self) -> pd.DataFrame:
        """The correlations of the coefficients, of shape (rank, rank). Rule L27."""
        solution, names = self.fit.solution, make_index(self.fit.kept_names)
        kept = solution.kept_columns
        with np.errstate(all="ignore"):
            if isinstance(self.covariance, SuppliedCovariance):
                errors = self.covariance.std_errors[kept]
                return label_matrix(self.covariance.values / errors / errors[:, None], names, names)
            root = solution.r_inverse
            root = root * self.sigma if self.covariance is None else root @ self.covariance.factor.T
            root = root / compute_norm(root, axis=1)[:, None]
        return label_matrix(root @ root.T, names, names)

    @property
    def f_p_value(self) -> float | None:
        """The p-value of `fstatistic`. Rule L6."""
        return None if self.fstatistic is None else compute_f_p_value(*self.fstatistic)

    @property
    def residuals(self) -> Vector:
        """The residuals times the square roots of the weights, of shape (n,). Rule L9."""
        return label_vector(self._weighted_residuals, self.fit.rows.labels)

    @property
    def residual_quantiles(self) -> Vector:
        """The minimum, quartiles and maximum of `residuals`, of shape (5,). Rule L9."""
        # Exact quantiles need all residuals at once, so a Dask array is computed here.
        quantiles = compute_quantiles(np.asarray(self._weighted_residuals), np.arange(5) / 4)
        return label_vector(quantiles, make_index(_QUANTILE_NAMES))

    @property
    def _weighted_residuals(self) -> FloatArray:
        residuals, weights = self.fit.solution.residuals, self.fit.solution.weights
        return residuals if weights is None else residuals * np.sqrt(weights)

    def _format_lines(self) -> list[str]:
        fit, solution = self.fit, self.fit.solution
        names, columns = make_index(fit.design.column_names), make_index(COEFFICIENT_COLUMNS)
        # R does not report the deleted rows of a model that has no coefficient.
        deleted_row_count = fit.deleted_row_count if solution.rank else 0
        return [
            *printing.format_call(fit.call.format_lines()),
            *self._format_residuals(),
            *printing.format_coefficient_tests(
                label_matrix(self.coefficient_tests, names, columns)
            ),
            *printing.format_sigma(self.sigma, solution.df_residual, deleted_row_count),
            *printing.format_goodness_of_fit(
                self.r_squared, self.adj_r_squared, self.fstatistic, self.f_p_value
            ),
            *printing.format_covariance_note(self.covariance.name if self.covariance else None),
            *(format_correlation(self.correlation) if self.with_correlation else ()),
            "",
        ]

    def _format_residuals(self) -> list[str]:
        """Return the quartiles, or every residual if few degrees of freedom remain. Rule T1."""
        solution, weights = self.fit.solution, self.fit.solution.weights
        if solution.df_residual > printing.MAX_DF_TO_LIST_RESIDUALS:
            body = printing.format_residual_quantiles(self.residual_quantiles)
        elif solution.df_residual > 0:
            labels = self.fit.rows.number_from_one().labels
            residuals = label_vector(np.asarray(self._weighted_residuals), labels)
            body = printing.format_residuals(residuals, _get_scale_attributes(self.fit))
        else:
            body = [f"ALL {solution.rank} residuals are 0: no residual degrees of freedom!"]
        is_weighted = weights is not None and weights.min() != weights.max()
        return ["Weighted Residuals:" if is_weighted else "Residuals:", *body, ""]


def _get_scale_attributes(fit: FitRecord) -> dict[str, FloatArray]:
    """Return the attributes that residuals inherit from a response `scale(y)` without `subset`."""
    state = fit.frame.states.get(0) if fit.frame else None
    if not isinstance(state, Scaling) or len(state.center) > 1 or fit.rows.selected is not None:
        return {}
    attributes = {"scaled:center": (state.center, 0), "scaled:scale": (state.scale, 1)}
    return {name: values for name, (values, neutral) in attributes.items() if values[0] != neutral}


@dataclass(frozen=True, eq=False, repr=False)
class MultiResponseSummary(Printable, Mapping[str, LinearModelSummary]):
    """A mapping from the name of each of several responses to its `LinearModelSummary`."""

    titles: tuple[str, ...]
    summaries: tuple[LinearModelSummary, ...]

    def __getitem__(self, title: str) -> LinearModelSummary:
        return dict(zip(self.titles, self.summaries, strict=True))[title]

    def __iter__(self) -> Iterator[str]:
        return iter(self.titles)

    def __len__(self) -> int:
        return len(self.titles)

    def _format_lines(self) -> list[str]:
        pairs = zip(self.titles, self.summaries, strict=True)
        return [
            line for title, summary in pairs for line in (f"Response {title} :", str(summary), "")
        ]
