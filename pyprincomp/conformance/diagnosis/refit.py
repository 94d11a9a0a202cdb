"""Repeat the reference's fit with other data or arguments."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
import pandas as pd

from pyprincomp.conformance.comparison.hypothesis import Hypothesis
from pyprincomp.conformance.comparison.reference import MissingQuantityError, Reference
from pyprincomp.conformance.corpus.cases import FitQuantities
from pyprincomp.formula.design_matrix import DesignMatrix
from pyprincomp.formula.model_frame import ModelFrame
from pyprincomp.formula.row_selection import NO_ROWS, RowSelection
from pyprincomp.models.lm.fitting import lm_fit
from pyprincomp.numerics.arrays import FloatArray
from pyprincomp.numerics.least_squares import solve_least_squares
from pyprincomp.numerics.pca import PcaSolution, decompose_by_svd, decompose_data_covariance
from pyprincomp.numerics.scaling import compute_norm


def weight_rows(values: FloatArray, weights: FloatArray | None) -> FloatArray:
    """Return the vector or matrix `values`, with each row times the square root of its weight."""
    return values if weights is None else (values.T * np.sqrt(weights)).T


def derive_from_fit(
    hypothesis: Hypothesis, evidence: str, fit: Any, newdata: Any = None, epsilon_factor: float = 1
) -> Hypothesis:
    """Return a hypothesis whose reference is `fit`, with epsilon times `epsilon_factor`."""
    reference = hypothesis.reference
    precision = replace(reference.precision, epsilon=reference.precision.epsilon * epsilon_factor)
    return Hypothesis.from_reference(
        Reference(reference.kind, FitQuantities(fit, newdata), None, precision),
        hypothesis.actual,
        evidence,
    )


def refit_lm(
    hypothesis: Hypothesis,
    evidence: str,
    x: FloatArray | None = None,
    names: Sequence[str] = (),
    **changes: Any,
) -> Hypothesis:
    """Return the hypothesis of `lm_fit` with the design `x`, and the arguments in `changes`.

    `x` includes the intercept's column, if any. It and its column `names` default to the fit's.
    """
    fit = hypothesis.fit
    settings = {name: getattr(fit, name) for name in ("y", "intercept", "weights", "offset", "tol")}
    settings |= changes
    columns = list(names) or fit.coefficients.index
    design = pd.DataFrame(fit.x if x is None else x, columns=columns, copy=False)
    refitted = lm_fit(design.iloc[:, int(settings["intercept"]) :], **settings)
    return derive_from_fit(hypothesis, evidence, replace(refitted, rows=fit.rows))


@dataclass(frozen=True, eq=False, kw_only=True)
class SampledSolution(PcaSolution):
    """Components with the scores of only the rows at `row_indices`."""

    row_indices: Any
    load_observations: Callable[[], FloatArray]
    """Computes all rows of the data, which are not kept."""


def sample_scores(
    components: PcaSolution, row_indices: Any, load_observations: Callable[[], FloatArray]
) -> SampledSolution:
    """Return `components` with only the scores at `row_indices`."""
    assert components.scores is not None
    members = {field.name: getattr(components, field.name) for field in fields(PcaSolution)}
    members["scores"] = components.scores[row_indices]
    return SampledSolution(**members, row_indices=row_indices, load_observations=load_observations)


def sample_like(
    original: PcaSolution,
    components: PcaSolution,
    transform: Callable[[FloatArray], FloatArray] = np.asarray,
) -> PcaSolution:
    """Return `components`, of `transform` of the data of `original`, with the same rows sampled."""
    if not isinstance(original, SampledSolution):
        return components
    return sample_scores(
        components, original.row_indices, lambda: transform(original.load_observations())
    )


def refit_design(
    hypothesis: Hypothesis,
    evidence: str,
    design: DesignMatrix,
    y: FloatArray,
    frame: ModelFrame | None = None,
    **fields: Any,
) -> Hypothesis:
    """Return the hypothesis of the fit of `y`, net of any offset, on `design`.

    `frame` is the design's model frame, if it has one. `fields` replace those of the fit, and may
    include `weights`.
    """
    fit = hypothesis.fit
    weights = fields.pop("weights", fit.weights)
    solution = solve_least_squares(
        design.matrix, y, weights=weights, intercept=design.has_intercept, tol=fit.tol
    )
    refitted = replace(fit, solution=solution, design=design, frame=frame, **fields)
    return derive_from_fit(hypothesis, evidence, refitted)


def take_frame_rows(frame: ModelFrame, indices: Any) -> ModelFrame:
    """Return the rows of `frame` at `indices`. Its factors keep all their levels."""
    weights, offset = (x if x is None else x[indices] for x in (frame.weights, frame.offset))
    variables = {i: value.take(indices) for i, value in frame.variables.items()}
    rows = take_selected_rows(frame.rows, indices)
    return replace(frame, variables=variables, rows=rows, weights=weights, offset=offset)


def take_selected_rows(rows: RowSelection, indices: Any) -> RowSelection:
    return replace(rows, selected=rows.kept_indices[indices], omitted=NO_ROWS, na_action="omit")


def get_source_table(hypothesis: Hypothesis) -> pd.DataFrame:
    """Return all rows and columns of the fit's data frame, or an empty one if it has none."""
    fit = hypothesis.fit
    data: Any = fit.source and fit.source.arguments["data"]
    is_aligned = isinstance(data, pd.DataFrame) and len(data) == fit.rows.total_count
    return data if is_aligned and data.columns.is_unique else pd.DataFrame()


def reconstruct_observations(hypothesis: Hypothesis) -> FloatArray:
    """Return the data of a principal component analysis, from its scores."""
    components = hypothesis.fit.components
    if isinstance(components, SampledSolution):
        return components.load_observations()
    if components.scores is None:
        raise MissingQuantityError("scores")
    observations: FloatArray = components.scores @ components.loadings.T
    observations *= components.scale
    observations += components.center
    return observations


def _measure_reconstruction_error(hypothesis: Hypothesis) -> float:
    """Return the relative error of `reconstruct_observations`, in units of machine epsilon."""
    components = hypothesis.fit.components
    loadings = components.loadings
    scores = np.diag(components.sdev) if components.scores is None else components.scores
    deviations = scores @ loadings.T
    errors = compute_norm(deviations @ loadings @ loadings.T - deviations, axis=0)
    column_norms = compute_norm(deviations, axis=0)
    return float(2 + (errors / column_norms)[column_norms > 0].max(initial=0) / np.finfo(float).eps)


def derive_from_components(
    hypothesis: Hypothesis,
    evidence: str,
    components: PcaSolution,
    transform: Callable[[FloatArray], FloatArray] = np.asarray,
    **changes: Any,
) -> Hypothesis:
    """Return a hypothesis with the `components` of `transform(data)`, and the fit's `changes`."""
    components = sample_like(hypothesis.fit.components, components, transform)
    fit = replace(hypothesis.fit, components=components, **changes)
    assert hypothesis.reference.fit_quantities is not None
    return derive_from_fit(
        hypothesis,
        evidence,
        fit,
        hypothesis.reference.fit_quantities.newdata,
        _measure_reconstruction_error(hypothesis),
    )


def compute_components(hypothesis: Hypothesis, x: FloatArray, is_scaled: bool) -> PcaSolution:
    """Return the decomposition of `x` by the reference's function, princomp or prcomp."""
    if hypothesis.fit.function == "prcomp":
        return decompose_by_svd(x, center=hypothesis.fit.is_centred, scale=is_scaled)
    return decompose_data_covariance(x, cor=is_scaled)


def refit_with_changed_data(
    hypothesis: Hypothesis, evidence: str, transform: Callable[[FloatArray], FloatArray]
) -> list[Hypothesis]:
    """Return the hypothesis of the same analysis of `transform(data)`, if that is other data."""
    fit = hypothesis.fit
    data = (
        reconstruct_observations(hypothesis)
        if hypothesis.reference.is_pca
        else np.column_stack([fit.x, fit.y])
    )
    changed = transform(data)
    if all(np.allclose(a, b, rtol=1e-12, atol=0) for a, b in zip(changed.T, data.T, strict=True)):
        return []
    if hypothesis.reference.is_pca:
        del data  # It is as large as the scores.
        components = compute_components(hypothesis, changed, fit.is_scaled)
        return [derive_from_components(hypothesis, evidence, components, transform)]
    x, y = np.hsplit(changed, [fit.x.shape[1]])
    return [refit_lm(hypothesis, evidence, x, y=y.reshape(fit.y.shape))]
