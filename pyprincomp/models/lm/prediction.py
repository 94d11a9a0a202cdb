"""Predictions from a linear model, with their standard errors and intervals."""

from collections.abc import Sequence
from enum import StrEnum, auto
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pyprincomp.errors import ArgumentError, DataError, UnsupportedError, warn
from pyprincomp.formula.model_frame import evaluate_argument
from pyprincomp.formula.model_spec import build_model_spec
from pyprincomp.formula.row_selection import RowSelection
from pyprincomp.models import inputs
from pyprincomp.models.inputs import Data, VectorOrExpression
from pyprincomp.models.labels import Vector, label_matrix, make_index
from pyprincomp.models.lm.inference import compute_sigma, compute_t_interval
from pyprincomp.models.lm.record import FitRecord, add_offset
from pyprincomp.models.validation import check_flags, match_choice, resolve_label_selection
from pyprincomp.numerics.arrays import FloatArray, is_dask_array
from pyprincomp.numerics.blocked.matrix import prepend_intercept
from pyprincomp.numerics.least_squares import solve_least_squares
from pyprincomp.numerics.scaling import compute_norm
from pyprincomp.numerics.solution import LeastSquaresSolution
from pyprincomp.printing.printable import PrintableFrame
from pyprincomp.rlang.environment import DataEnvironment
from pyprincomp.rlang.frame_adapters import convert_to_pandas
from pyprincomp.rlang.row_alignment import check_label_order, get_row_labels
from pyprincomp.rlang.values import require_numeric
lazy from pyprincomp.printing import diagnostics as printing

type TermSelection = str | int | Sequence[str | int]

_ESTIMABILITY_TOLERANCE = 1e-6


class IntervalType(StrEnum):
    CONFIDENCE = auto()
    PREDICTION = auto()
    NONE = auto()


class PredictionType(StrEnum):
    RESPONSE = auto()
    TERMS = auto()


def compute_predictions(
    fit: FitRecord,
    newdata: Data | None,
    se_fit: bool,
    interval: str,
    level: float,
    weights: VectorOrExpression | None,
    prediction_type: str = PredictionType.RESPONSE,
    terms: TermSelection | None = None,
) -> Vector | pd.DataFrame:
    """Return the result of `LinearModel.predict`. Rule L12."""
    check_flags(se_fit=se_fit)
    interval = match_choice("interval", interval, IntervalType)
    if match_choice("type", prediction_type, PredictionType) == PredictionType.TERMS:
        return _predict_terms(fit, newdata, se_fit, interval, level, weights, terms)
    if terms is not None:
        raise ArgumentError(f'terms={terms!r} requires type="terms"')
    if newdata is None:
        x, rows, offset = fit.solution.x, fit.rows, fit.offset
        values = fit.solution.fitted_values
    else:
        x, rows, offset = _build_new_design(fit, newdata)
        x, values = _apply_coefficients(fit.solution, x)
    values = add_offset(values, offset)
    if interval == IntervalType.NONE and not se_fit:
        return fit.label_by_response(rows.pad_excluded(values), rows.padded_labels)

    solution = fit.require_single_response("a standard error or interval")
    sigma = float(compute_sigma(solution))
    unscaled_errors = solution.compute_unscaled_prediction_errors(x)
    columns = {"fit": values}
    if interval != IntervalType.NONE:
        noise = _compute_unscaled_noise(solution, newdata, rows, interval, weights)
        interval_errors = np.hypot(unscaled_errors, noise)
        columns["lwr"], columns["upr"] = compute_t_interval(
            values, interval_errors * sigma, level, solution.df_residual
        )
    if se_fit:
        columns["se_fit"] = unscaled_errors * sigma
    table = np.stack(list(columns.values())).T
    return label_matrix(rows.pad_excluded(table), rows.padded_labels, make_index(tuple(columns)))


def _predict_terms(
    fit: FitRecord,
    newdata: Data | None,
    se_fit: bool,
    interval: str,
    level: float,
    weights: VectorOrExpression | None,
    terms: TermSelection | None,
) -> pd.DataFrame:
    """Return each term's part of the prediction, centred if there is an intercept. Rule L26."""
    solution = fit.require_single_response('type="terms"')
    if is_dask_array(solution.x):
        raise UnsupportedError('type="terms" needs a fit of data in memory')
    kept, labels = solution.kept_columns, make_index(fit.design.term_labels)
    x, rows = solution.x, fit.rows
    if newdata is not None:
        x, rows, _ = _build_new_design(fit, newdata)
    center = solution.x.mean(axis=0)[kept] * fit.design.has_intercept
    x, coefficients = x[:, kept] - center, solution.coefficients[kept]
    assign = np.array(fit.design.assign, dtype=int)[kept]
    has_errors = se_fit or interval != IntervalType.NONE
    values, unscaled_errors = np.zeros((2, len(x), len(labels)))
    for term in np.unique(assign[assign > 0]):
        columns = assign == term
        values[:, term - 1] = x[:, columns] @ coefficients[columns]
        if has_errors:
            root = x[:, columns] @ solution.r_inverse[columns]
            unscaled_errors[:, term - 1] = compute_norm(root, axis=1)
    if terms is not None:
        indices = resolve_label_selection("terms", terms, fit.design.term_labels, "term")
        values, unscaled_errors = values[:, indices], unscaled_errors[:, indices]
        labels = labels[indices]

    constant, sigma = float(center @ coefficients), float(compute_sigma(solution))
    parts = {"fit": values, "se_fit": unscaled_errors * sigma} if has_errors else {"fit": values}
    if interval != IntervalType.NONE:
        noise = _compute_unscaled_noise(solution, newdata, rows, interval, weights)
        errors = np.hypot(unscaled_errors.T, noise).T * sigma
        parts["lwr"], parts["upr"] = compute_t_interval(values, errors, level, solution.df_residual)
    padded = rows.pad_excluded(np.hstack(list(parts.values())))
    # R loses the attribute when it pads the excluded rows.
    printed_constant = constant if len(padded) == len(values) else None
    row_names = rows.number_from_one().padded_labels
    if has_errors:
        headers = pd.MultiIndex.from_product([list(parts), labels])
        table = PrintableFrame(padded, rows.padded_labels, headers).set_formatter(
            partial(
                printing.format_term_list, row_names, printed_constant, solution.df_residual, sigma
            )
        )
    else:
        table = PrintableFrame(padded, rows.padded_labels, labels).set_formatter(
            partial(printing.format_terms, row_names, printed_constant)
        )
    table.attrs["constant"] = constant
    return table


def _compute_unscaled_noise(
    solution: LeastSquaresSolution,
    newdata: Data | None,
    rows: RowSelection,
    interval: str,
    weights: VectorOrExpression | None,
) -> FloatArray | float:
    """Return a future response's standard deviation over sigma, or 0 for a confidence interval."""
    if interval != IntervalType.PREDICTION:
        return 0.0
    weights = convert_to_pandas(weights)
    check_label_order(get_row_labels(weights), "weights", rows.labels, "the predicted rows")
    with np.errstate(divide="ignore"):
        return 1 / np.sqrt(_resolve_weights(solution, newdata, weights, len(rows)))


def _build_new_design(
    fit: FitRecord, newdata: Any
) -> tuple[FloatArray, RowSelection, FloatArray | None]:
    """Return the design matrix, the rows and the offset of `newdata`."""
    if fit.frame is None:
        if fit.offset is not None:
            raise UnsupportedError("to predict with an offset, fit with lm and an offset() term")
        has_intercept = fit.design.has_intercept
        names = fit.design.column_names[has_intercept:]
        columns = make_index(names) if "data" in fit.call.arguments else None
        x, _, rows = inputs.convert_newdata(newdata, columns, len(names))
        return np.concatenate(prepend_intercept(x), axis=1) if has_intercept else x, rows, None

    if is_dask_array(newdata):
        raise UnsupportedError("newdata must be in memory: use its map_partitions(fit.predict)")
    frame, design = build_model_spec(fit.frame, fit.design).build_design(newdata)
    offset = frame.offset
    if offset is not None and offset.ndim == 2:
        if fit.frame.offset is None or offset.shape[1:] != fit.frame.offset.shape[1:]:
            raise DataError("the offset in newdata has other columns than in the fit")
        if fit.response_index is not None:
            offset = offset[:, fit.response_index]
    return design.matrix, frame.rows, offset


def _apply_coefficients(
    solution: LeastSquaresSolution, x: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Return `x` with zeros in its aliased columns, which may hold NaN, and the product x b."""
    kept = solution.kept_columns
    with np.errstate(invalid="ignore"):
        if solution.rank == x.shape[1]:
            return x, x @ solution.coefficients[kept]
        if _has_non_estimable_rows(solution, x):
            warn("prediction from rank-deficient fit has doubtful cases")
        is_kept = np.isin(np.arange(x.shape[1]), kept)
        return np.where(is_kept, x, 0.0), x[:, kept] @ solution.coefficients[kept]


def _has_non_estimable_rows(solution: LeastSquaresSolution, x: FloatArray) -> bool:
    """Return whether a row of `x` violates the linear relation that aliased a column."""
    kept = solution.kept_columns
    aliased = np.setdiff1d(np.arange(x.shape[1]), kept)
    relation = solve_least_squares(
        solution.x[:, kept], solution.x[:, aliased], weights=solution.weights, tol=0
    ).coefficients
    deviations = np.abs(x[:, aliased] - x[:, kept] @ relation)
    magnitudes = np.abs(x[:, aliased]) + np.abs(x[:, kept]) @ np.abs(relation)
    return bool((deviations > _ESTIMABILITY_TOLERANCE * magnitudes).any())


def _resolve_weights(
    solution: LeastSquaresSolution,
    newdata: Any,
    weights: VectorOrExpression | None,
    row_count: int,
) -> FloatArray | float:
    """Return the weights of future responses, with R's warnings where they are assumed."""
    if newdata is None:
        warn("predictions on current data refer to _future_ responses")
    if weights is not None:
        environment = DataEnvironment(newdata if isinstance(weights, str) else None)
        values = require_numeric(evaluate_argument(weights, "weights", environment)).values
        values = inputs.convert_vector(values, "weights", row_count if len(values) > 1 else 1)
        if (values < 0).any():
            raise ArgumentError(f"weights must not be negative, and include {np.nanmin(values):g}")
        return values
    if solution.weights is None:
        return 1.0
    if newdata is None:
        warn("assuming prediction variance inversely proportional to weights used for fitting")
        return solution.weights
    warn("assuming constant prediction variance even though model fit is weighted")
    return 1.0
