"""Hypotheses that a linear model was fitted to other rows."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pyprincomp.conformance.comparison.hypothesis import Hypothesis
from pyprincomp.conformance.comparison.label_spelling import normalize_label
from pyprincomp.conformance.diagnosis import lm_screening, refit
from pyprincomp.models.lm.refitting import update_fit
from pyprincomp.numerics.arrays import FloatArray
from pyprincomp.numerics.scaling import compute_norm
from pyprincomp.results.interval import Interval
from pyprincomp.rlang.values import Factor

MAX_LISTED_ROW_COUNT, MAX_REFIT_COUNT = 6, 8
MAX_GROUP_COUNT, MAX_COLUMN_COUNT = 30, 30
"""Only so many columns are searched for a filter, each with at most so many distinct values."""
MAX_REMAINING_GRADIENT = 1e-3
"""The fraction of the gradient that may remain once the right rows are deleted."""

type _Deletion = tuple[float, Any, str, int]
"""The gradient that remains, the indices of the deleted rows, the reason, the parameter count."""


def assume_other_rows(hypothesis: Hypothesis) -> Iterator[Hypothesis]:
    """Yield fits with missing values filled, and fits without some rows."""
    actual, fit = lm_screening.read_actual(hypothesis, "coefficients"), hypothesis.fit
    if hypothesis.matches_quantity("coefficients"):
        return
    if (
        coefficients := lm_screening.align_coefficients(actual, fit.design.column_names)
    ) is not None:
        for _, deleted, reason, parameter_count in _find_deletions(hypothesis, coefficients):
            yield replace(
                _delete_rows(hypothesis, deleted, reason), parameter_count=parameter_count
            )
    elif len(np.atleast_1d(actual.value)) < fit.x.shape[1]:
        yield from _assume_model_level_filtered(hypothesis, actual)
    yield from _assume_missing_values_filled(hypothesis)


def _format_rows(labels: pd.Index[Any]) -> str:
    listed = ", ".join(map(str, labels[:MAX_LISTED_ROW_COUNT]))
    if len(labels) == 1:
        return f"row {listed}"
    return f"{len(labels):,} rows ({listed}{', ...' * (len(labels) > MAX_LISTED_ROW_COUNT)})"


def _describe_deletion(hypothesis: Hypothesis, deleted: Any, reason: str) -> str:
    rows = _format_rows(hypothesis.fit.rows.labels[deleted])
    return f"the results are those of R without {rows}{reason}"


def _delete_rows(hypothesis: Hypothesis, deleted: Any, reason: str) -> Hypothesis:
    fit = hypothesis.fit
    kept = np.delete(np.arange(len(fit.x)), deleted)
    weights, offset = (x if x is None else x[kept] for x in (fit.weights, fit.offset))
    refitted = refit.refit_design(
        hypothesis,
        _describe_deletion(hypothesis, deleted, reason),
        replace(fit.design, matrix=fit.x[kept]),
        fit.solution.y[kept],
        fit.frame and refit.take_frame_rows(fit.frame, kept),
        weights=weights,
        offset=offset,
        rows=refit.take_selected_rows(fit.rows, kept),
    )
    return _keep_newdata(hypothesis, refitted.evidence, refitted.fit)


def _keep_newdata(hypothesis: Hypothesis, evidence: str, fit: Any) -> Hypothesis:
    assert hypothesis.reference.fit_quantities is not None
    newdata = hypothesis.reference.fit_quantities.newdata
    return refit.derive_from_fit(hypothesis, evidence, fit, newdata)


def _find_deletions(hypothesis: Hypothesis, coefficients: Interval) -> list[_Deletion]:
    """Return the best deletions after which `coefficients` could solve the normal equations.

    Each row adds a term to the gradient of the RSS at `coefficients`. The terms of the deleted rows
    must sum to the whole gradient, so every candidate is tested without a fit.
    """
    solution = hypothesis.fit.solution
    if not solution.rank:
        return []
    shift, basis = solution.compute_centred_basis()
    residuals = solution.y - solution.x @ coefficients.value
    terms = (solution.x - shift) @ basis
    terms *= (residuals if solution.weights is None else residuals * solution.weights)[:, None]
    total = terms.sum(axis=0)
    rounding = np.abs(solution.r_factor) @ coefficients.element_tolerances[solution.kept_columns]
    limit = MAX_REMAINING_GRADIENT * compute_norm(total) + compute_norm(rounding)
    deletions: list[_Deletion] = []

    def find_closest(sums: FloatArray) -> tuple[float, int]:
        distances = compute_norm(sums - total, axis=1)
        return float(distances.min()), int(distances.argmin())

    for mask, reason in _list_incomplete_rows(hypothesis):
        deletions.append((find_closest((mask @ terms)[None])[0], np.flatnonzero(mask), reason, 0))
    for name, codes, levels in _list_groupings(hypothesis):
        sums = np.column_stack([np.bincount(codes + 1, column)[1:] for column in terms.T])
        distance, code = find_closest(sums)
        deleted = np.flatnonzero(codes == code)
        deletions.append((distance, deleted, f", where {name} is {levels[code]}", 1))
    indices = np.arange(len(terms))
    for step, end in ((1, "start"), (-1, "end")):
        if (max_count := len(terms) - solution.rank - 1) > 0:
            distance, last = find_closest(terms[::step][:max_count].cumsum(axis=0))
            deleted = np.sort(indices[::step][: last + 1])
            deletions.append((distance, deleted, f", at the {end} of the data", int(last > 0)))
    distance, row = find_closest(terms)
    deletions.append((distance, [row], "", 1))
    survivors = [x for x in deletions if x[0] <= limit and len(x[1]) < len(terms)]
    return survivors[:MAX_REFIT_COUNT]


def _list_incomplete_rows(hypothesis: Hypothesis) -> Iterator[tuple[Any, str]]:
    """Yield masks of the fit's rows that lack any unused column, and each unused column."""
    table = refit.get_source_table(hypothesis)
    if table.empty:
        return
    is_missing = table.isna().to_numpy()[hypothesis.fit.rows.kept_indices]
    columns = np.flatnonzero(is_missing.any(axis=0))
    groups = [columns, *columns[:MAX_COLUMN_COUNT, None]] if len(columns) > 1 else columns[:, None]
    for group in groups:
        names = " or ".join(map(str, table.columns[group][:MAX_LISTED_ROW_COUNT]))
        reason = f", where the unused {names} is missing, as after `dropna()`"
        yield is_missing[:, group].any(axis=1), reason


def _list_groupings(hypothesis: Hypothesis) -> Iterator[tuple[Any, Any, Any]]:
    """Yield the name, codes and levels of each column of the data that has few distinct values."""
    table = refit.get_source_table(hypothesis)
    for name, column in table.iloc[:, :MAX_COLUMN_COUNT].items():
        values = column.to_numpy()[hypothesis.fit.rows.kept_indices]
        if pd.api.types.is_hashable(values[0]) and len(set(values[:200])) <= MAX_GROUP_COUNT:
            codes, levels = pd.factorize(values)
            if 1 < len(levels) <= len(values) / 2:
                yield name, codes, levels


def _assume_model_level_filtered(hypothesis: Hypothesis, actual: Interval) -> Iterator[Hypothesis]:
    """Yield fits without a level of one of the model's factors, which has a coefficient fewer."""
    fit = hypothesis.fit
    if fit.frame is None or fit.source is None:
        return
    labels = {normalize_label(x) for axis in actual.labels if axis is not None for x in axis}
    candidates = [
        (name, level, factor.codes == code)
        for name, factor in fit.frame.categorical_predictors.items()
        if isinstance(factor, Factor) and len(factor.levels) > 2
        for code, level in enumerate(factor.levels)
        if normalize_label(name + level) not in labels
    ]
    for name, level, is_deleted in candidates[:MAX_REFIT_COUNT]:
        subset = fit.rows.kept_indices[~is_deleted] + 1
        evidence = _describe_deletion(hypothesis, is_deleted, f", where {name} is {level}")
        yield _keep_newdata(hypothesis, evidence, update_fit(fit, None, {"subset": subset}))


def _assume_missing_values_filled(hypothesis: Hypothesis) -> Iterator[Hypothesis]:
    fit, table = hypothesis.fit, refit.get_source_table(hypothesis)
    if table.empty or not len(fit.rows.omitted):
        return
    numbers = table.select_dtypes("number").astype(float)
    for description, values in (("0", 0.0), ("the column's mean", numbers.mean())):
        filled = table.copy()
        filled[numbers.columns] = numbers.fillna(values)
        refitted = update_fit(fit, None, {"data": filled})
        if len(added := refitted.rows.labels.difference(fit.rows.labels, sort=False)):
            evidence = f"R drops {_format_rows(added)}, and this fit has {description} for each NA"
            yield _keep_newdata(hypothesis, evidence, refitted)
