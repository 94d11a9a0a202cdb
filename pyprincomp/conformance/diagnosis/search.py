"""The search for the smallest set of causes that reproduces a result."""

import itertools
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from pyprincomp.conformance.comparison.hypothesis import Hypothesis
from pyprincomp.conformance.diagnosis.causes import CAUSES, Cause
from pyprincomp.conformance.diagnosis.patterns import describe_patterns
from pyprincomp.conformance.diagnosis.support import (
    INAPPLICABLE_ERRORS,
    DiagnosisStep,
    count_predictions,
)
from pyprincomp.results.quantities import EXACT, ORIENTED_QUANTITIES, QUANTITIES

MAX_GLOBAL_CAUSE_COUNT, MAX_LOCAL_CAUSE_COUNT = 4, 3
"""The limits on global causes for a result, and on local causes for each quantity."""
MAX_HYPOTHESIS_COUNT = 400
"""The number of combinations of global causes after which the search stops."""
NEGLIGIBLE_CHANGE = 1e-6
"""A fitted change of the data with a smaller relative effect gets no further global cause."""
COUPLED_QUANTITIES = (*ORIENTED_QUANTITIES, "sdev", "eigenvalues")
"""Where these fail, a global cause of a PCA is attributed to all of them."""
INPUT_QUANTITIES = ("center", "scale", "model_matrix")
"""An implementation may report these correctly and still not use them."""

CONFIRMING_QUANTITIES = (
    *("coefficients", "std_errors", "sigma", "r_squared", "df_residual", "nobs"),
    *("residuals", "fitted_values", "vcov", "deviance"),
)
"""These can confirm an estimated parameter. A t value cannot, as it follows from two of them."""

type Evidence = Mapping[str, str]
"""The sentence of evidence, by cause id."""
type Steps = tuple[DiagnosisStep, ...]


@dataclass(frozen=True)
class Diagnosis:
    explained: Mapping[str, Evidence]
    """The causes of each failing quantity that has any."""
    unexplained_count: int

    @property
    def evidence(self) -> Evidence:
        # Reversed, so that a cause keeps the evidence of the first quantity that shows it.
        return dict(item for each in reversed([*self.explained.values()]) for item in each.items())

    @property
    def cost(self) -> tuple[int, float]:
        """The key that the search minimises: unexplained quantities first, then causes."""
        return self.unexplained_count, sum(CAUSES[cause].cost for cause in self.evidence)

    @property
    def specific_names(self) -> set[str]:
        """The quantities that are explained by other than a generic cause."""
        return {
            name
            for name, evidence in self.explained.items()
            if not any(CAUSES[cause].is_generic for cause in evidence)
        }

    @property
    def unspecific_count(self) -> int:
        """The number of failing quantities that are unexplained, or have a generic cause."""
        return self.unexplained_count + len(self.explained) - len(self.specific_names)


@dataclass(frozen=True)
class _Explanation:
    """The `steps` that lead to `hypothesis`, which reproduces one quantity."""

    steps: Steps
    hypothesis: Hypothesis

    @property
    def evidence(self) -> Evidence:
        return dict(step.form for step in self.steps)


def find_causes(
    hypothesis: Hypothesis,
    failing: Sequence[str],
    candidates: Collection[str],
    *,
    are_established: bool = False,
) -> Diagnosis:
    """Return the lowest-cost diagnosis of the `failing` quantities of `hypothesis`.

    Each cause in `candidates` turns a hypothesis into variants, its *forms*. A *global* cause
    changes the whole analysis (weights ignored). A *local* cause changes only some quantities
    (one-sided p-values), each of which a port may have computed independently.

    1. Combinations of global causes are enumerated breadth first, starting with the empty one.
    2. Under each, every failing quantity gets the fewest local causes that reproduce it. The
       combination is rejected if the leading quantity (coefficients, loadings) is not reproduced.
    3. Each cause must be *supported*: it predicts a differing element far more accurately than
       chance would (`count_predictions`), or has tested the values itself (`is_verified`).
    4. No cause may be *contradicted* by a quantity that it changes and does not reproduce. A local
       form that fails 3 or 4 is excluded, and 2 is repeated. A global one rejects the combination.
    5. The diagnosis with the lowest `Diagnosis.cost` is returned; ties go to the first found. The
       enumeration stops when no larger combination can cost less.
    6. Each quantity that is still unexplained is tested for a generic cause (`describe_patterns`).

    `are_established` means that other results of the same implementation support all `candidates`,
    so that an element equal to zero counts as support too.
    """
    kind = hypothesis.reference.kind
    causes = [c.specialize(kind) for c in CAUSES.values() if c.id in candidates and kind in c.kinds]
    global_causes = [cause for cause in causes if cause.affected_quantities is None]
    local_causes = [cause for cause in causes if cause.affected_quantities is not None]
    search = _Search(hypothesis, failing, local_causes, are_established)
    best = search.diagnose_variant((), hypothesis) or Diagnosis({}, len(failing))
    combinations = _combine_causes(
        hypothesis, global_causes, MAX_GLOBAL_CAUSE_COUNT, search.is_plausible
    )
    for steps in itertools.islice(combinations, MAX_HYPOTHESIS_COUNT):
        if best.cost <= (0, len(steps)):
            break
        candidate = search.diagnose_variant(steps, steps[-1].after)
        if candidate is not None and candidate.cost < best.cost:
            best = candidate
    remaining = [name for name in failing if name not in best.explained]
    generic = describe_patterns(search.base, remaining, candidates)
    return Diagnosis({**best.explained, **generic}, len(remaining) - len(generic))


class _Search:
    """Steps 2 to 4 of `find_causes`, for the `failing` quantities of one result."""

    def __init__(
        self,
        hypothesis: Hypothesis,
        failing: Sequence[str],
        local_causes: Sequence[Cause],
        are_established: bool,
    ) -> None:
        self.are_established = are_established
        self.base, self.failing, self.local_causes = (
            hypothesis.orient_components(),
            failing,
            local_causes,
        )
        self.quantities = QUANTITIES[hypothesis.reference.kind]
        self.leading_name = next(name for name in self.quantities if name in hypothesis.actual)
        self.passing = [
            name for name in hypothesis.actual if name not in (*failing, *INPUT_QUANTITIES)
        ]
        self._explanations: dict[tuple[object, ...], _Explanation | None] = {}
        self.local_explanations = {
            name: self._explain_quantity(self.base, name) for name in failing
        }

    def is_plausible(self, variant: Hypothesis) -> bool:
        """Return whether further global causes are to be combined with `variant`.

        They are not if sdev or the leading quantity matches R and does not match `variant`, or if
        its estimated parameter has so small an effect that any rounding error could supply it.
        """
        if variant.parameter_count and _is_negligible_change(self.base, variant):
            return False
        if "sdev" in self.passing and not _reproduces_quantity(variant, "sdev"):
            return False
        return self.leading_name in self.failing or _reproduces_quantity(
            variant.orient_components(), self.leading_name
        )

    def diagnose_variant(self, global_steps: Steps, variant: Hypothesis) -> Diagnosis | None:
        """Return the diagnosis under `global_steps`, which give `variant`; None if rejected."""
        variant = variant.orient_components()
        # Of the quantities that may contradict a global step, sdev is the cheapest to test.
        if "sdev" in variant.actual and self._is_contradicted(global_steps, variant, "sdev"):
            return None
        rejected: set[tuple[str, str]] = set()
        while True:
            # The leading quantity is the fit itself: the other quantities are derived from it.
            if self._explain_quantity(variant, self.leading_name, rejected) is None:
                return None
            explanations = {
                name: self._add_global_steps(global_steps, name, explanation)
                for name in self.failing
                if (explanation := self._explain_quantity(variant, name, rejected)) is not None
            }
            local_steps = {step for each in explanations.values() for step in each.steps} - {
                *global_steps
            }
            invalid = {
                step.form
                for step in local_steps
                if not self._is_local_step_valid(step, explanations)
            }
            if not invalid:
                break
            rejected |= invalid
        if global_steps and not self._are_global_steps_valid(global_steps, variant, explanations):
            return None
        explained = {name: each.evidence for name, each in explanations.items() if each.steps}
        return Diagnosis(explained, len(self.failing) - len(explained))

    def _explain_quantity(
        self,
        hypothesis: Hypothesis,
        name: str,
        rejected: Collection[tuple[str, str]] = (),
        applied: Collection[str] = (),
    ) -> _Explanation | None:
        """Return the fewest steps that reproduce `name`, excluding `rejected` and `applied`."""
        key = hypothesis, name, frozenset(rejected), tuple(applied)
        if key not in self._explanations:
            self._explanations[key] = self._find_local_steps(hypothesis, name, rejected, applied)
        return self._explanations[key]

    def _find_local_steps(
        self,
        hypothesis: Hypothesis,
        name: str,
        rejected: Collection[tuple[str, str]],
        applied: Collection[str],
    ) -> _Explanation | None:
        if _reproduces_quantity(hypothesis, name):
            return _Explanation((), hypothesis)
        causes = [
            c
            for c in self.local_causes
            if name in (c.affected_quantities or ()) and c.id not in applied
        ]
        for steps in _combine_causes(hypothesis, causes, MAX_LOCAL_CAUSE_COUNT):
            if all(s.form not in rejected for s in steps) and _reproduces_quantity(
                steps[-1].after, name
            ):
                return _Explanation(steps, steps[-1].after)
        return None

    def _add_global_steps(
        self, global_steps: Steps, name: str, local: _Explanation
    ) -> _Explanation:
        """Return `local` preceded by `global_steps`, unless its own causes explain `name`."""
        local_only = self.local_explanations[name]
        is_coupled = self.base.reference.is_pca and name in COUPLED_QUANTITIES
        if local_only and not is_coupled and local_only.evidence.keys() <= local.evidence.keys():
            return local
        return _Explanation((*global_steps, *local.steps), local.hypothesis)

    def _is_local_step_valid(
        self, step: DiagnosisStep, explanations: Mapping[str, _Explanation]
    ) -> bool:
        """Return whether the local `step` is supported, and no quantity contradicts it."""
        cause = step.cause
        related_ids = [
            c.id
            for c in self.local_causes
            if c is cause or (c.exclusion_group and c.exclusion_group == cause.exclusion_group)
        ]
        required = [name for name in step.after.subjects if name in self.base.actual]
        for name in self.failing:
            # A quantity that the cause would change may have been computed independently of it,
            # but then it is neither unexplained, nor explained by another form or by
            # another cause of the same exclusion group.
            evidence = explanations[name].evidence if name in explanations else None
            if evidence is None or (
                evidence.keys() & related_ids and step.form not in evidence.items()
            ):
                required += [name] if step.changes_quantity(name) else []
        return self._is_supported(step, explanations) and all(
            (name in explanations and step.form in explanations[name].evidence.items())
            or self._explain_quantity(step.after, name, applied=related_ids)
            for name in required
        )

    def _are_global_steps_valid(
        self, global_steps: Steps, variant: Hypothesis, explanations: Mapping[str, _Explanation]
    ) -> bool:
        """Return whether each of `global_steps` is supported, and no quantity contradicts it."""
        unexplained = [name for name in self.failing if name not in explanations]
        if unexplained and any(
            step.cause.is_tolerance_only or step.cause.changes_data for step in global_steps
        ):
            return False
        return all(
            self._is_supported(step, explanations)
            and not any(map(step.changes_quantity, unexplained))
            for step in global_steps
        ) and not any(self._is_contradicted(global_steps, variant, name) for name in self.passing)

    def _is_contradicted(self, global_steps: Steps, variant: Hypothesis, name: str) -> bool:
        """Return whether `global_steps` change `name`, and no local cause then reproduces it."""
        is_changed = any(step.changes_quantity(name) for step in global_steps)
        return is_changed and self._explain_quantity(variant, name) is None

    def _is_supported(self, step: DiagnosisStep, explanations: Mapping[str, _Explanation]) -> bool:
        """Return whether `step` accurately predicts a failing quantity that it changes."""
        if step.after.parameter_count:
            return step.after.parameter_count < sum(
                count_predictions(
                    self.base, each.hypothesis, name, allow_zero=False, is_strict=True
                )
                for name, each in explanations.items()
                if name in CONFIRMING_QUANTITIES and step.form in each.evidence.items()
            )
        # An integer matches by chance too easily to count while anything else is unexplained.
        is_complete = len(explanations) == len(self.failing)
        return step.after.is_verified or any(
            step.form in each.evidence.items()
            and (is_complete or self.quantities[name].tolerance_rule != EXACT)
            and step.changes_quantity(name)
            and count_predictions(self.base, each.hypothesis, name, allow_zero=self.are_established)
            for name, each in explanations.items()
        )


def _is_negligible_change(base: Hypothesis, variant: Hypothesis) -> bool:
    """Return whether two linear models have the same shape, and nearly the same coefficients."""
    before, after = base.fit.solution, variant.fit.solution
    return before.x.shape == after.x.shape and np.allclose(
        after.coefficients, before.coefficients, rtol=NEGLIGIBLE_CHANGE, atol=0, equal_nan=True
    )


def _reproduces_quantity(hypothesis: Hypothesis, name: str) -> bool:
    with suppress(*INAPPLICABLE_ERRORS):
        return hypothesis.matches_quantity(name)
    return False


def _combine_causes(
    hypothesis: Hypothesis,
    causes: Sequence[Cause],
    max_count: int,
    is_plausible: Callable[[Hypothesis], bool] = lambda hypothesis: True,
) -> Iterator[Steps]:
    """Yield every form of every set of up to `max_count` of `causes`, smallest sets first.

    A combination is extended only if its hypothesis satisfies `is_plausible`. A form for `lm`
    that does not reproduce its subjects is skipped, and a cause that changes data must come first.
    """
    is_pca = hypothesis.reference.is_pca
    level: list[tuple[Steps, Hypothesis, Sequence[Cause]]] = [((), hypothesis, causes)]
    for _ in range(max_count):
        parents, level = level, []
        for steps, parent, remaining in parents:
            before = parent.derive_variant(parent.evidence)
            for index, cause in enumerate(remaining):
                if cause.changes_data and steps:
                    continue
                compatible = [
                    c
                    for c in remaining[index + 1 :]
                    if not c.exclusion_group or c.exclusion_group != cause.exclusion_group
                ]
                with suppress(*INAPPLICABLE_ERRORS):
                    for after in cause.generate_hypotheses(before):
                        if not is_pca and not all(
                            _reproduces_quantity(after, name)
                            for name in after.subjects
                            if name in after.actual
                        ):
                            continue
                        extended = (*steps, DiagnosisStep(cause, before, after))
                        yield extended
                        if is_plausible(after):
                            level.append((extended, after, compatible))
                        if is_pca:  # Each variant in `level` would keep its scores.
                            after.release_intervals()
            if is_pca and steps:
                parent.release_intervals()
                before.release_intervals()
