"""Diagnose a large linear model with error bounds first, so no variant needs replicate fits."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from pyprincomp.conformance.comparison.hypothesis import Hypothesis
from pyprincomp.conformance.diagnosis.causes import CAUSES
from pyprincomp.conformance.diagnosis.search import Diagnosis

MIN_CELL_COUNT = 50_000
"""Up to this size of the design, the replicates of a variant take little time."""

type Search = Callable[[Hypothesis, Sequence[str], Collection[str]], Diagnosis]


def search_with_bounds_first(
    search: Search, hypothesis: Hypothesis, failing: Sequence[str], candidates: Collection[str]
) -> Diagnosis:
    """Return `search` of the arguments, with only the `candidates` that pass a screen.

    The screen is the same search with each tolerance at its bound, which is never smaller. If the
    full tolerances do not confirm its result, all `candidates` are searched with them.
    """
    if (screen := _create_screen(hypothesis, failing)) is not None:
        screened = search(screen, failing, candidates)
        retained = [x for x in candidates if x in screened.evidence or CAUSES[x].is_generic]
        if (confirmed := search(hypothesis, failing, retained)) == screened:
            return confirmed
    return search(hypothesis, failing, candidates)


def _create_screen(hypothesis: Hypothesis, failing: Sequence[str]) -> Hypothesis | None:
    """Return `hypothesis` with error bounds, if it is large and all of `failing` exceed them."""
    reference = hypothesis.reference
    if reference.is_pca or reference.fit_quantities is None or reference.precision.digits:
        return None
    if hypothesis.changes or hypothesis.fit.solution.x.size <= MIN_CELL_COUNT:
        return None
    precision = replace(reference.precision, uses_bounds=True)
    screen = replace(hypothesis, reference=replace(reference, precision=precision))
    return None if any(map(screen.matches_quantity, failing)) else screen
