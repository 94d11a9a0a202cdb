"""Hypotheses that a linear model has other variables, or variables of another type."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pyprincomp.conformance.comparison.hypothesis import Hypothesis
from pyprincomp.conformance.comparison.label_spelling import are_generated, normalize_label
from pyprincomp.conformance.diagnosis import lm_screening, refit
from pyprincomp.formula.design_matrix import DesignMatrix, build_design_matrix
from pyprincomp.formula.model_frame import ModelFrame, is_categorical
from pyprincomp.numerics.arrays import FloatArray
from pyprincomp.results.interval import Interval
from pyprincomp.rlang.values import Factor, Numeric, RValue, as_factor

MAX_CANDIDATE_COUNT = 12
"""The limit on the variables that are tried where no label identifies one."""


def fit_if_solved(
    hypothesis: Hypothesis,
    evidence: str,
    design: DesignMatrix,
    y: FloatArray,
    frame: ModelFrame | None = None,
) -> Iterator[Hypothesis]:
    """Yield the fit of `y` on `design`, if the actual coefficients solve its normal equations."""
    actual = lm_screening.read_actual(hypothesis, "coefficients")
    coefficients = lm_screening.align_coefficients(actual, design.column_names)
    if lm_screening.solves_least_squares(design.matrix, y, hypothesis.fit.weights, coefficients):
        yield refit.refit_design(hypothesis, evidence, design, y, frame)


def replace_variables(fit: Any, variables: Mapping[int, RValue]) -> tuple[DesignMatrix, ModelFrame]:
    """Return the design and the frame of `fit`, with `variables` replaced by index."""
    states = {i: state for i, state in fit.frame.states.items() if i not in variables}
    frame = replace(fit.frame, variables={**fit.frame.variables, **variables}, states=states)
    names = {frame.terms.names[i] for i in variables}
    contrasts = {name: x for name, x in fit.design.contrasts.items() if name not in names}
    return build_design_matrix(frame, contrasts), frame


def get_response_name(fit: Any) -> str:
    return "y" if fit.frame is None else str(fit.frame.terms.names[0])


def assume_swapped_variables(hypothesis: Hypothesis) -> Iterator[Hypothesis]:
    """Yield fits of a predictor on the response, whose coefficient may have either name."""
    fit, names = hypothesis.fit, hypothesis.fit.design.column_names
    if hypothesis.matches_quantity("coefficients") or len(names) > MAX_CANDIDATE_COUNT:
        return
    response = get_response_name(fit)
    for j in (
        j for j, name in enumerate(names) if name in fit.design.term_labels or len(names) < 3
    ):
        if j < fit.intercept:
            continue
        x = fit.x.copy(order="K")
        x[:, j] = fit.solution.y
        evidence = f"the results are those of {names[j]} regressed on {response}"
        for name in (response, names[j])[: 1 + bool(_get_labels(hypothesis))]:
            design = replace(fit.design, matrix=x, column_names=(*names[:j], name, *names[j + 1 :]))
            yield from fit_if_solved(hypothesis, evidence, design, fit.x[:, j])


def _get_labels(hypothesis: Hypothesis) -> list[str]:
    """Return the normalized names of the actual coefficients, or none if they are generated."""
    labels = lm_screening.read_actual(hypothesis, "coefficients").labels
    if not labels or labels[0] is None or are_generated(labels[0]):
        return []
    return list(map(normalize_label, labels[0]))


def _list_conversions(value: RValue, extra_count: int) -> Iterator[tuple[str, RValue]]:
    """Yield `value` as each other type that could give `extra_count` more coefficients."""
    if isinstance(value, Factor):
        if extra_count <= 2 - len(value.levels):
            numbers = pd.to_numeric(pd.Series(value.levels), errors="coerce").to_numpy(float)
            if np.isfinite(numbers).all():
                yield "a number", Numeric(numbers[value.codes])
            for start in (0, 1):
                yield f"its level's index from {start}", Numeric(value.codes + float(start))
    elif extra_count >= 0 and not is_categorical(value) and value.values.ndim == 1:
        samples = value.values[:1000], value.values
        if all(len(np.unique(x)) <= extra_count + 2 for x in samples) and np.ptp(value.values):
            yield "a factor", as_factor(value)


def assume_other_variable_type(hypothesis: Hypothesis) -> Iterator[Hypothesis]:
    """Yield fits in which one factor or all are numbers, or in which numbers are factors."""
    fit, actual = hypothesis.fit, lm_screening.read_actual(hypothesis, "coefficients")
    if fit.frame is None or hypothesis.matches_quantity("coefficients"):
        return
    by_type: dict[str, dict[int, RValue]] = {}
    for i in fit.frame.terms.predictor_indices:
        extra_count = actual.value.size - fit.x.shape[1]
        for description, value in _list_conversions(fit.frame.variables[i], extra_count):
            by_type.setdefault(description, {})[i] = value
    for description, converted in by_type.items():
        singles = [{i: value} for i, value in converted.items()][:MAX_CANDIDATE_COUNT]
        for variables in singles + [converted] * (len(converted) > 1):
            names = " and ".join(fit.frame.terms.names[i] for i in variables)
            original = "a number" if description == "a factor" else "a factor"
            evidence = f"the fit takes {names} as {description}, where R has {original}"
            design, frame = replace_variables(fit, variables)
            yield from fit_if_solved(hypothesis, evidence, design, fit.solution.y, frame)


def assume_other_variables(hypothesis: Hypothesis) -> Iterator[Hypothesis]:
    """Yield the fit of the variables that the labels name, or else of a term fewer or more."""
    fit, actual = hypothesis.fit, lm_screening.read_actual(hypothesis, "coefficients")
    names, labels = fit.design.column_names, _get_labels(hypothesis)
    extra_count, assign = actual.value.size - len(names), np.array(fit.design.assign)
    keys = list(map(normalize_label, names))
    if set(labels) == set(keys) or not (labels or extra_count):
        return
    table = refit.get_source_table(hypothesis).select_dtypes("number")
    unused = {
        key: table[name].to_numpy(float, na_value=np.nan)[fit.rows.kept_indices]
        for name in table
        if (key := normalize_label(name)) not in (*keys, get_response_name(fit))
        and (labels or extra_count == 1)
    }
    if labels:
        columns = dict(zip(keys, fit.x.T, strict=True)) | unused
        parts = {label: label.split(":") for label in labels if label not in keys}
        if all(part in columns for each in parts.values() for part in each):
            added = {label: math.prod(columns[x] for x in each) for label, each in parts.items()}
            yield from _change_columns(hypothesis, [key not in labels for key in keys], added)
    elif extra_count < 0:
        for term in _rank_deleted_terms(hypothesis, actual)[:2]:
            yield from _change_columns(hypothesis, assign == term, {})
    else:
        for name in [*unused][:MAX_CANDIDATE_COUNT]:
            yield from _change_columns(hypothesis, [False] * len(names), {name: unused[name]})


def _rank_deleted_terms(hypothesis: Hypothesis, actual: Interval) -> list[int]:
    """Return the terms of the missing width, by the gradient at `actual` without each."""
    solution, assign = hypothesis.fit.solution, np.array(hypothesis.fit.design.assign)
    scores = {}
    for term in np.unique(assign[assign > 0]).tolist():
        if np.count_nonzero(assign != term) == actual.value.size:
            padded = np.zeros(len(assign))
            padded[assign != term] = np.nan_to_num(actual.value.ravel())
            error = solution.effects - solution.r_factor @ padded[solution.kept_columns]
            remaining = solution.r_factor[:, assign[solution.kept_columns] != term]
            scores[term] = np.linalg.norm(error @ remaining / np.linalg.norm(remaining, axis=0))
    return sorted(scores, key=scores.__getitem__)


def _change_columns(
    hypothesis: Hypothesis, is_deleted: Sequence[bool] | Any, added: Mapping[str, Any]
) -> Iterator[Hypothesis]:
    """Yield the fit without the columns `is_deleted`, and with `added` as its last terms."""
    fit, is_kept = hypothesis.fit, ~np.asarray(is_deleted, bool)
    if (fit.intercept and not is_kept[0]) or not (added or is_kept.any()):
        return
    design, names = fit.design, np.array(fit.design.column_names, object)
    first_term = len(design.term_labels) + 1
    design = replace(
        design,
        matrix=np.column_stack([fit.x[:, is_kept], *added.values()]),
        column_names=(*names[is_kept], *added),
        assign=(*np.array(design.assign)[is_kept], *range(first_term, first_term + len(added))),
        term_labels=(*design.term_labels, *added),
    )
    changes = {"without": [*names[~is_kept]], "with": [*added]}
    clauses = (f"{word} {', '.join(x[:6])}" for word, x in changes.items() if x)
    evidence = f"the results are those of R's model {' and '.join(clauses)}"
    yield from fit_if_solved(hypothesis, evidence, design, fit.solution.y)
