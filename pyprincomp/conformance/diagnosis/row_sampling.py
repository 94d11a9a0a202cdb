"""Diagnose a large PCA on a sample of its rows, so that no variant holds all of the scores."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from pyprincomp.conformance.comparison.alignment import AlignmentError
from pyprincomp.conformance.comparison.hypothesis import Hypothesis
from pyprincomp.conformance.diagnosis import refit
from pyprincomp.conformance.diagnosis.bound_screening import search_with_bounds_first
from pyprincomp.conformance.diagnosis.patterns import NON_FINITE_CAUSE, describe_patterns
from pyprincomp.conformance.diagnosis.search import Diagnosis, find_causes
from pyprincomp.formula.row_selection import RowSelection
from pyprincomp.models.labels import make_index, make_numbered_names
from pyprincomp.results.interval import Interval

MIN_ROW_COUNT, MIN_CELL_COUNT = 5_000, 200_000
"""A PCA is sampled if it has more cells, or more rows and the actual scores have R's shape."""
SAMPLE_ROW_COUNT = 500
BLOCK_COUNT = 10
"""A diagnosis of the sampled scores is confirmed on all rows, in so many blocks."""


def diagnose_quantities(
    hypothesis: Hypothesis,
    failing: Sequence[str],
    candidates: Collection[str],
    *,
    are_established: bool = False,
) -> Diagnosis:
    """Return `find_causes` of the arguments. For a large PCA, memory is linear in the scores."""
    search = partial(find_causes, are_established=are_established)
    if not _is_large_pca(hypothesis):
        return search_with_bounds_first(search, hypothesis, failing, candidates)
    expected = hypothesis["scores"]
    row_indices = np.flatnonzero(~np.isnan(expected.value[:, 0]))  # na.exclude pads with NA
    actual = _align_scores(hypothesis, row_indices)
    sampled_failing = [name for name in failing if name != "scores" or actual is not None]
    if not sampled_failing:
        return Diagnosis({}, len(failing))

    def select_rows(indices: Any) -> Hypothesis:
        return _select_rows(hypothesis, actual, indices, row_indices[indices])

    sample = np.linspace(0, len(row_indices) - 1, SAMPLE_ROW_COUNT).astype(np.intp)
    # The evidence of this cause counts elements, so it is tested last, on all rows.
    non_finite = {NON_FINITE_CAUSE}.intersection(candidates)
    others = set(candidates) - non_finite
    explained = dict(search(select_rows(sample), sampled_failing, others).explained)
    causes = {cause for evidence in explained.values() for cause in evidence}
    if actual is not None and causes:
        for block in np.array_split(np.arange(len(row_indices)), BLOCK_COUNT):
            # The sample comes first, since evidence of rounding is read from the first values.
            selection = select_rows(np.concatenate([sample, block]))
            confirmed = search(selection, sampled_failing, causes).explained
            explained = {name: x for name, x in explained.items() if confirmed.get(name) == x}
    remaining = [
        name
        for name in failing
        if name not in explained and not np.isfinite(hypothesis.actual[name].value).all()
    ]
    if remaining:
        explained |= describe_patterns(hypothesis.orient_components(), remaining, non_finite)
    return Diagnosis(explained, len(failing) - len(explained))


def _is_large_pca(hypothesis: Hypothesis) -> bool:
    reference = hypothesis.reference
    if not reference.is_pca or reference.fit_quantities is None:
        return False
    scores = hypothesis.fit.components.scores
    if scores is None or len(scores) <= 2 * SAMPLE_ROW_COUNT:
        return False
    # Scores of another shape may be those of other rows or variables, which a sample cannot show.
    actual = hypothesis.actual.get("scores")
    has_shape = actual is not None and actual.value.shape == scores.shape
    if scores.size <= MIN_CELL_COUNT and not (has_shape and len(scores) > MIN_ROW_COUNT):
        return False
    return isinstance(scores, np.ndarray) and reference.get_value("scores") is not None


def _align_scores(hypothesis: Hypothesis, row_indices: Any) -> Interval | None:
    """Return the actual scores in R's order, or None if they are absent or have other rows."""
    if "scores" not in hypothesis.actual:
        return None
    try:
        actual = hypothesis.align_actual("scores")
    except AlignmentError:
        return None
    return actual if np.isnan(np.delete(actual.value, row_indices, axis=0)).all() else None


def _select_rows(
    hypothesis: Hypothesis, scores: Interval | None, indices: Any, padded_indices: Any
) -> Hypothesis:
    """Return `hypothesis` with the scores of only the fit's rows at `indices`."""

    def select(interval: Interval) -> Interval:
        return Interval(interval.value[padded_indices], interval.element_tolerances[padded_indices])

    reference = hypothesis.reference
    assert reference.fit_quantities is not None
    components = refit.sample_scores(
        hypothesis.fit.components, indices, partial(refit.reconstruct_observations, hypothesis)
    )
    fit = replace(hypothesis.fit, components=components, rows=RowSelection.select_all(len(indices)))
    sampled = replace(reference, fit_quantities=replace(reference.fit_quantities, fit=fit))
    actual = {name: x for name, x in hypothesis.actual.items() if name != "scores"}
    changes = {"n_rows": partial(hypothesis.__getitem__, "n_rows")}
    if scores is not None:
        actual["scores"] = _omit_absent_components(select(scores))
        changes["scores"] = partial(select, hypothesis["scores"])
    return Hypothesis(sampled, actual, hypothesis.rotation_ambiguity, changes)


def _omit_absent_components(scores: Interval) -> Interval:
    """Return the aligned `scores` without padding, which a variant with fewer variables lacks."""
    is_given = (scores.element_tolerances != np.inf).any(axis=0)
    if is_given.all():
        return scores
    names = make_index(make_numbered_names("Comp.", len(is_given)))[is_given]
    return replace(scores.take(np.flatnonzero(is_given), 1), labels=(None, names))
