"""Tolerances for least squares, from the perturbation theory of a backward stable solver."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from pyprincomp.conformance.comparison.tolerances import polynomials
from pyprincomp.conformance.comparison.tolerances.ceiling import ErrorModel
from pyprincomp.conformance.comparison.tolerances.precision import Precision
from pyprincomp.conformance.comparison.tolerances.replicates import (
    REPLICATE_COUNT,
    make_regression_replicator,
)
from pyprincomp.conformance.comparison.tolerances.without_data import compute_shared_scale
from pyprincomp.conformance.corpus.cases import FitQuantities
from pyprincomp.formula.model_spec import build_model_spec
from pyprincomp.models.lm.covariance import HC_EXPONENTS, compute_robust_covariance
from pyprincomp.numerics.arrays import FloatArray
from pyprincomp.numerics.distributions import (
    compute_f_p_value,
    compute_t_p_value,
    compute_t_quantile,
)
from pyprincomp.numerics.scaling import compute_norm
from pyprincomp.results.interval import Interval
from pyprincomp.results.quantities import QUANTITIES, Quantity

SVD_ALLOWANCE = 1000.0
"""An SVD loses digits where columns differ in length. A loss up to this factor is accepted."""
SIGMA_DEPENDENT_RULES = (
    "t",
    "p",
    "f",
    "wald",
    "likelihood",
    "influence",
    "derived statistic",
    "lack of fit",
)
"""In a perfect fit sigma is rounding noise, and so is whatever these rules cover."""
DF_DEPENDENT_RULES = ("robust vcov", "std errors", "vcov", "interval", "prediction errors")


def compute_p_interval(
    tail: Callable[[FloatArray], FloatArray], statistic: Interval, precision: Precision
) -> Interval:
    """Return the p-value, with the tolerances of `statistic` and of a typical `tail` routine."""
    p = Interval(np.abs(statistic.value), statistic.tolerance, statistic.labels).apply_monotone(
        tail, 0
    )
    return p.widen(5e4 * precision.epsilon * p.value + precision.smallest_p)


def _find_largest(amplifications: Iterable[FloatArray]) -> float:
    return max((float(factors.max()) for factors in amplifications), default=1.0)


class LmErrorModel(ErrorModel):
    """The errors of a least squares fit. A bound that depends on y has an entry per response."""

    def __init__(self, quantities: FitQuantities, precision: Precision) -> None:
        self.quantities, self.fit, self.precision = quantities, quantities.fit, precision
        self.solution = solution = self.fit.solution
        self._replicates: list[FitQuantities] = []  # by seed, extended on demand
        self.column_norms = compute_norm(solution.r_factor, axis=0)
        inverse = solution.r_inverse * self.column_norms[:, None]
        # The unscaled covariance, and the condition number, of columns of unit length.
        self.covariance = inverse @ inverse.T
        self.condition = math.sqrt(self.covariance.trace())
        predictors = self.column_norms[int(solution.has_intercept) :]
        norm_ratio = float(self.column_norms.max() / predictors.min()) if len(predictors) else 0.0
        allowance = min(norm_ratio / 10, SVD_ALLOWANCE)
        rounding = 64 + 2 * math.sqrt(len(solution.y)) + len(solution.y) / 64 + solution.rank
        self._stable_epsilon = precision.epsilon * rounding
        amplification = _find_largest(polynomials.compute_poly_amplifications(self.fit).values())
        self.epsilon = epsilon = self._stable_epsilon * max(allowance, amplification, 1.0)

        offset = 0.0 if self.fit.offset is None else np.abs(self.fit.offset.T)
        response = compute_norm(((np.abs(self.fit.y.T) + offset) * self._root_weights).T, axis=0)
        self.magnitude = response + self.column_norms @ np.abs(
            solution.coefficients[solution.kept_columns]
        )
        self.residual_norm = solution.residual_norm
        # Bounds on the error of the fitted values, and on that of the residuals' norm.
        self.fitted_error = epsilon * self.magnitude
        self.fitted_error += self.condition * (
            epsilon * self.residual_norm + precision.epsilon * response
        )
        second_order = self.fitted_error * np.fmin(1.0, self.fitted_error / self.residual_norm)
        self.residual_norm_error = epsilon * self.magnitude + second_order
        # The column space rotates by at most this angle. Standard errors may also have the error
        # of (X'X)^-1, which many libraries compute even beside a QR fit.
        self.span_angle = 2 * epsilon * self.condition
        self.inverse_error = self.span_angle + precision.epsilon * solution.rank * self.condition**2

    @cached_property
    def is_perfect(self) -> bool:
        return bool(np.all(self.residual_norm <= 10 * self._stable_epsilon * self.magnitude))

    def compute_bound(self, quantity: Quantity, value: FloatArray) -> Any:
        rule = quantity.tolerance_rule
        if rule in SIGMA_DEPENDENT_RULES and self.is_perfect and quantity.name != "hatvalues":
            return math.inf
        needs_df = rule in DF_DEPENDENT_RULES or quantity.name == "adj_r_squared"
        if needs_df and not self.solution.df_residual:
            return math.inf  # R has 0/0, and a port may have rounding noise over 0
        bound = _BOUND_METHODS[rule](self, quantity.name, value)
        # Errors in polynomial contrasts change the coefficients, and not the columns' span.
        return bound * self._contrast_amplification if "coefficient" in quantity.axes else bound

    def compute_scale(self, quantity: Quantity, value: FloatArray) -> Any:
        # In a perfect fit, the residuals are zero beside the response.
        total = self.magnitude if self.is_perfect else self._total_norm
        match quantity.name:
            case "coefficients" | "std_errors":
                return np.multiply.outer(self.solution.unscaled_std_errors, total)
            case "correlation" | "influence_measures" | "influence_flags":
                return 1.0
            case "lack_of_fit":  # RSS and Sum of Sq
                return np.array([0, 1, 0, 1, 0, 0]) * total**2 * self.precision.ceiling
            case "dfbeta":
                return self.solution.unscaled_std_errors[self.solution.kept_columns] * total
            case "term_predictions" | "term_std_errors" | "term_constant":
                return total / math.sqrt(self.solution.n_obs)
            case "confint":
                return self.solution.unscaled_std_errors[:, None] * total
        match quantity.tolerance_rule:
            case "vcov" | "robust vcov":  # the square of a standard error's resolution
                errors = self.solution.unscaled_std_errors * total
                return np.outer(errors, errors) * self.precision.ceiling
            case "sum of squares":
                return total**2 * self.precision.ceiling
            case (
                "residuals"
                | "weighted residuals"
                | "sigma"
                | "predictions"
                | "interval"
                | "prediction errors"
            ):
                return total / math.sqrt(self.solution.n_obs)
            case "influence" | "likelihood":
                return 1.0
        return compute_shared_scale(quantity, value)

    def generate_replicates(self, quantity: Quantity) -> Iterator[FloatArray]:
        for seed in range(REPLICATE_COUNT):
            if seed == len(self._replicates):
                self._replicates.append(replace(self.quantities, fit=self._replicator(seed)))
            yield self._replicates[seed].get_array(quantity.name)

    def measure_error(
        self, quantity: Quantity, value: FloatArray, limit: Any = math.inf
    ) -> FloatArray:
        error = super().measure_error(quantity, value, limit)
        if quantity.tolerance_rule != "residuals":
            return error
        # Gram-Schmidt and centring leave the error of a sum of n terms in every residual.
        offset = self.precision.epsilon * math.sqrt(self.solution.n_obs) / 8 * self.magnitude
        return np.asarray(np.maximum(error, offset / np.max(self._root_weights)))

    @cached_property
    def _replicator(self) -> Callable[[int], Any]:
        return make_regression_replicator(self.fit, self.precision.epsilon)

    @cached_property
    def _total_norm(self) -> Any:
        return np.hypot(self.solution.model_norm, self.residual_norm)

    @cached_property
    def _contrast_amplification(self) -> float:
        return _find_largest(polynomials.compute_contrast_amplifications(self.fit).values())

    @cached_property
    def _root_weights(self) -> Any:
        return 1.0 if self.fit.weights is None else np.sqrt(self.fit.weights)

    @cached_property
    def _relative_std_error(self) -> Any:
        """The relative error of sigma, and of a standard error."""
        return self.residual_norm_error / self.residual_norm + self.inverse_error

    @cached_property
    def _sigma(self) -> Any:
        return self.residual_norm / np.sqrt(self.solution.df_residual)

    def _build_interval(self, name: str, rule: Callable[[str, FloatArray], Any]) -> Interval:
        value = self.quantities.get_array(name)
        return Interval(value, rule(name, value))

    def _bound_coefficients(self, name: str, value: FloatArray) -> FloatArray:
        outer, bound = np.multiply.outer, np.zeros(self.solution.coefficients.shape)
        direct = outer(
            np.sqrt(self.covariance.diagonal()) / self.column_norms, self.epsilon * self.magnitude
        )
        indirect = outer(
            np.abs(self.covariance).sum(axis=1) / self.column_norms,
            self.epsilon * self.residual_norm,
        )
        bound[self.solution.kept_columns] = direct + indirect
        return bound

    def _bound_residuals(self, name: str, value: FloatArray) -> Any:
        weights = self.fit.weights
        if weights is None:
            return self.fitted_error
        # A row of zero weight is a prediction.
        extrapolation = self._compute_extrapolation(self.solution.x)
        bound = np.multiply.outer(
            np.where(weights > 0, 1 / self._root_weights, extrapolation), self.fitted_error
        )
        return bound if self.fit.frame is None else self.fit.frame.rows.pad_excluded(bound, 0.0)

    def _compute_extrapolation(self, x: FloatArray) -> Any:
        """Return the factor by which a fit error grows in the prediction at each row of `x`."""
        return 1 + np.nan_to_num(self.solution.compute_unscaled_prediction_errors(x))

    @cached_property
    def _newdata_extrapolation(self) -> Any:
        spec = build_model_spec(self.fit.frame, self.fit.design)
        return self._compute_extrapolation(spec.build_design(self.quantities.newdata)[1].matrix)

    def _bound_predictions(self, name: str, value: FloatArray) -> Any:
        return np.multiply.outer(
            self._newdata_extrapolation, self.fitted_error
        ) + self.epsilon * np.abs(value)

    def _bound_prediction_errors(self, name: str, value: FloatArray) -> FloatArray:
        size = value + self._sigma * self._newdata_extrapolation
        return np.asarray(
            self._bound_sigma(name, value) * self._newdata_extrapolation + self.inverse_error * size
        )

    def _bound_sigma(self, name: str, value: FloatArray) -> Any:
        return self.residual_norm_error / np.sqrt(self.solution.df_residual)

    def _bound_std_errors(self, name: str, value: FloatArray) -> FloatArray:
        unscaled = self.solution.unscaled_std_errors
        return np.asarray(unscaled * self._bound_sigma(name, value) + self.inverse_error * value)

    def _bound_vcov(self, name: str, value: FloatArray) -> FloatArray:
        errors = np.sqrt(value.diagonal())
        bounds = self._bound_std_errors(name, errors)
        return np.asarray(np.outer(errors + bounds, bounds) + np.outer(bounds, errors))

    def _bound_robust_vcov(self, name: str, value: FloatArray) -> FloatArray:
        exponent = HC_EXPONENTS[name.removeprefix("vcov_").upper()]
        remainder = 1 - self.solution.leverages.max()
        residual_error = self.fitted_error + self.inverse_error * self.residual_norm
        inflation = math.sqrt(self.solution.n_obs / self.solution.df_residual) / remainder**exponent
        errors = np.sqrt(value.diagonal())
        bounds = self.solution.unscaled_std_errors * residual_error * inflation
        if exponent:
            bounds += errors * self.inverse_error / remainder
        return np.asarray(np.outer(errors + bounds, bounds) + np.outer(bounds, errors))

    def _bound_wald(self, name: str, value: FloatArray) -> Any:
        """F is the squared length of some effects, in units of their smallest deviation."""
        deviation = self._sigma
        if name == "robust_f" and self.solution.df_residual:
            factor = compute_robust_covariance(self.solution, "HC1").factor
            deviation = np.linalg.norm(factor[:, int(self.solution.has_intercept) :], -2)
        relative = self.fitted_error / deviation + self.inverse_error
        root = (self.fitted_error + self._sequential_error) / deviation + relative * np.sqrt(value)
        return root * (2 * np.sqrt(value) + root)

    def _bound_t(self, name: str, value: FloatArray) -> FloatArray:
        errors = self.solution.unscaled_std_errors * self._sigma
        return np.asarray(
            self._bound_coefficients(name, value) / errors
            + self._relative_std_error * np.abs(value)
        )

    def _bound_interval(self, name: str, value: FloatArray) -> FloatArray:
        bound_center = self._bound_coefficients if name == "confint" else self._bound_predictions
        width = value[:, 1] - value[:, 0]
        quantile = compute_t_quantile(0.975, self.solution.df_residual)
        bound = bound_center(name, value.mean(axis=1)) + width * 1e4 * self.precision.epsilon
        errors = self._bound_std_errors if name == "confint" else self._bound_prediction_errors
        return np.asarray(bound + quantile * errors(name, width / quantile))[:, None]

    def _bound_sum_of_squares(self, name: str, value: FloatArray) -> Any:
        error = (
            self.residual_norm_error
            if name == "deviance"
            else self.fitted_error + self._sequential_error
        )
        return error * (2 * np.sqrt(value) + error)

    @cached_property
    def _sequential_error(self) -> Any:
        """A sequential sum of squares depends on the conditioning of the columns before it."""
        return self.span_angle * compute_norm(
            self.solution.effects[int(self.solution.has_intercept) :]
        )

    def _bound_r_squared(self, name: str, value: FloatArray) -> Any:
        total = self._total_norm
        if total <= 10 * self._stable_epsilon * self.magnitude:
            return math.inf
        adjustment = self.solution.n_obs / max(self.solution.df_residual, 1)
        return 4 * self.fitted_error / total * (adjustment if name == "adj_r_squared" else 1.0)

    def _bound_f(self, name: str, value: FloatArray) -> Any:
        sequential = name == "anova_f"
        numdf = self.quantities.get_array("anova_df" if sequential else "f_numdf")
        df = self.solution.df_residual
        root = (
            (self.fitted_error + self._sequential_error * sequential) / self._sigma / np.sqrt(numdf)
        )
        # F may come from R-squared, or from a difference of sums of squares.
        cancelled = 8 * self.precision.epsilon * (1 + value * numdf / df) * (value + df / numdf)
        relative = 2 * self.residual_norm_error / self.residual_norm
        return relative * value + root * (2 * np.sqrt(value) + root) + cancelled

    def _bound_p(self, name: str, value: FloatArray) -> Any:
        df = self.solution.df_residual
        if name == "p_values":
            t = self._build_interval("t_values", self._bound_t)
            return compute_p_interval(
                lambda t: compute_t_p_value(t, df), t, self.precision
            ).tolerance
        f, numdf = ("anova_f", "anova_df") if name == "anova_p" else ("f_statistic", "f_numdf")
        tail = np.vectorize(compute_f_p_value, otypes=[float])
        degrees = self.quantities.get_array(numdf)
        statistic = self._build_interval(f, self._bound_f)
        return compute_p_interval(
            lambda f: tail(f, degrees, df), statistic, self.precision
        ).tolerance

    def _bound_likelihood(self, name: str, value: FloatArray) -> Any:
        n = self.solution.n_obs
        return 2 * n * self.residual_norm_error / self.residual_norm + self.epsilon * (
            np.abs(value) + 10 * n
        )

    def _bound_design(self, name: str, value: FloatArray) -> Any:
        return self.epsilon * np.abs(value).max(axis=0, initial=0)

    def _bound_influence(self, name: str, value: FloatArray) -> Any:
        if name == "hatvalues":
            return self.inverse_error
        # Leaving a row out divides by 1 - h, and by the share of the RSS that then remains.
        one_minus_leverage = 1 - self.quantities.get_array("hatvalues")
        standardised = np.nan_to_num(self.quantities.get_array("rstandard"))
        remaining_share = 1 - standardised**2 / self.solution.df_residual
        if name in ("rstandard", "cooks_distance"):
            remaining_share = np.ones(len(one_minus_leverage))
        noise = self.fitted_error / self._sigma + self.inverse_error
        factor = (
            2 * (1 + self.solution.rank) * noise / (one_minus_leverage**2 * np.abs(remaining_share))
        )
        factor = factor.reshape(-1, *[1] * (value.ndim - 1))
        bound = factor * (1 + np.abs(np.nan_to_num(value)))
        return np.where((factor < 0.1) | np.isfinite(factor + value), bound, math.inf)

    def _bound_derived(self, name: str, value: FloatArray) -> Any:
        """Add the replicates' error to the fit's relative error, for values that cancel to zero."""
        measured = self.measure_error(QUANTITIES["lm"][name], value)
        if name == "influence_flags":  # a flag is undetermined where its measure is
            measures = self.quantities.get_array("influence_measures")
            return measured + np.where(np.isinf(self._bound_influence(name, measures)), math.inf, 0)
        relative = self.inverse_error + self.fitted_error / self.magnitude
        magnitudes = np.abs(np.nan_to_num(np.atleast_1d(value), posinf=0.0, neginf=0.0))
        bound = measured + relative * magnitudes.max(axis=0, initial=0)
        # A cell that is finite in the fit but not in a replicate depends on rounding.
        return np.where(np.isnan(bound) & np.isfinite(value), math.inf, bound)

    def _bound_lack_of_fit(self, name: str, value: FloatArray) -> FloatArray:
        pure_df, pure_sum, df, lack_sum, f, _ = value
        error = self.fitted_error
        pure = Interval(np.asarray(pure_sum), error * (2 * np.sqrt(pure_sum) + error))
        # R subtracts one residual sum of squares from the other.
        lack_error = 2 * error * (2 * self.residual_norm + error)
        f_error = (lack_error + lack_sum * pure.tolerance / pure_sum) / pure_sum * pure_df / df
        tail = np.vectorize(compute_f_p_value, otypes=[float])
        p = compute_p_interval(lambda f: tail(f, df, pure_df), Interval(f, f_error), self.precision)
        return np.array([0, pure.tolerance, 0, lack_error, f_error, p.tolerance], float)


_BOUND_METHODS: frozendict[str, Callable[[LmErrorModel, str, FloatArray], Any]] = frozendict(
    {
        "coefficients": LmErrorModel._bound_coefficients,
        "residuals": LmErrorModel._bound_residuals,
        "predictions": LmErrorModel._bound_predictions,
        "prediction errors": LmErrorModel._bound_prediction_errors,
        "sigma": LmErrorModel._bound_sigma,
        "std errors": LmErrorModel._bound_std_errors,
        "vcov": LmErrorModel._bound_vcov,
        "robust vcov": LmErrorModel._bound_robust_vcov,
        "wald": LmErrorModel._bound_wald,
        "vif": lambda model, name, value: 2 * model.solution.rank * model.inverse_error * value,
        "t": LmErrorModel._bound_t,
        "interval": LmErrorModel._bound_interval,
        "sum of squares": LmErrorModel._bound_sum_of_squares,
        "r squared": LmErrorModel._bound_r_squared,
        "f": LmErrorModel._bound_f,
        "p": LmErrorModel._bound_p,
        "likelihood": LmErrorModel._bound_likelihood,
        "design": LmErrorModel._bound_design,
        "derived": LmErrorModel._bound_derived,
        "derived statistic": LmErrorModel._bound_derived,
        "lack of fit": LmErrorModel._bound_lack_of_fit,
        "influence": LmErrorModel._bound_influence,
        "weighted residuals": lambda model, name, value: model.fitted_error,
    }
)
"""The bound for each `Quantity.tolerance_rule`."""
