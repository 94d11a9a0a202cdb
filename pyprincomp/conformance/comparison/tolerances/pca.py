"""Tolerances for principal components: Weyl's bound for eigenvalues, and gaps for eigenvectors."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from pyprincomp.conformance.comparison.rotation import RotationAmbiguity
from pyprincomp.conformance.comparison.tolerances import replicates
from pyprincomp.conformance.comparison.tolerances.ceiling import SAFETY_FACTOR, ErrorModel
from pyprincomp.conformance.comparison.tolerances.eigensolver import is_graded
from pyprincomp.conformance.comparison.tolerances.precision import Precision
from pyprincomp.conformance.comparison.tolerances.without_data import compute_shared_scale
from pyprincomp.conformance.corpus.cases import FitQuantities
from pyprincomp.numerics.arrays import FloatArray
from pyprincomp.numerics.pca import PcaSolution
from pyprincomp.numerics.scaling import compute_norm
from pyprincomp.results.interval import Interval
from pyprincomp.results.quantities import QUANTITIES, Quantity

TIE_ANGLE = 0.01
"""Components are tied if rounding the data may rotate them into each other by this angle."""


class PcaErrorModel(ErrorModel):
    """The errors of a PCA. Norms are in units of the first sdev, so that no square overflows."""

    def __init__(self, quantities: FitQuantities, precision: Precision) -> None:
        self.fit, self.components = quantities.fit, quantities.fit.components
        self.quantities, self.precision = quantities, precision
        sdev, (p, k) = self.components.sdev, self.components.loadings.shape
        root_n = math.sqrt(self.components.n_obs or 0)
        self.epsilon = precision.epsilon * (24 + 2 * root_n + p)
        self.unit = float(sdev[0]) or 1.0
        self.sdev = sdev / self.unit
        self.means = np.abs(np.nan_to_num(self.components.center) / self.components.scale)
        mean = float(compute_norm(self.means)) / self.unit if root_n else 0.0
        # Rounding an observation moves it in proportion to its mean, not to its deviation.
        self.data_error = precision.epsilon * (2 + root_n / 2) * mean
        # Summed in order, nearly equal terms have rounding errors of one sign.
        self.center_error = precision.epsilon * root_n**2 / 8 * mean
        # A one-pass covariance, as scikit-learn's, may lose three digits.
        self.one_pass_loss = loss = (
            1.0 if self.fit.is_scaled else min(max(1.0, mean**2 / 16), 1000.0)
        )
        sensitivities = self.sdev + self.sdev**2 * self.fit.is_scaled
        # The error of the matrix, in the basis of its eigenvectors.
        self.matrix_error = self.epsilon * loss + self.data_error * np.add.outer(
            sensitivities, sensitivities
        )
        self.matrix_error += (self.data_error + self.center_error) ** 2
        gaps = np.abs(np.subtract.outer(self.sdev**2, self.sdev**2))
        # Ties are judged in the units of the variables that make up each component, so that
        # a variable in large units does not tie the components that it has no part in.
        weights = np.abs(self.components.loadings.T)
        self.component_scales = weights @ self._deviations / self.unit
        mean_errors = weights @ self.means * (self.data_error / (mean * self.unit) if mean else 0.0)
        intrinsic_error = self.epsilon * np.outer(
            self.component_scales, self.component_scales
        ) + np.outer(mean_errors, mean_errors)
        intrinsic_error += np.outer(mean_errors, sensitivities) + np.outer(
            sensitivities, mean_errors
        )
        is_separate = intrinsic_error.diagonal(1) < TIE_ANGLE * gaps.diagonal(1)
        self.tie_groups = np.concatenate([[0], np.cumsum(is_separate)])
        with np.errstate(divide="ignore", invalid="ignore"):
            angles = np.minimum(self.matrix_error / gaps, 2.0)
            # With fewer rows than variables, prcomp returns only part of the null space.
            self.null_space_angles = np.fmin(self.matrix_error.diagonal() / self.sdev**2, 2.0) * (
                k < p
            )
        self.angles = np.where(np.equal.outer(self.tie_groups, self.tie_groups), 0.0, angles)
        np.fill_diagonal(self.angles, np.minimum((self.angles**2).sum(axis=0), 2.0))
        is_null = (intrinsic_error.diagonal() >= TIE_ANGLE * self.sdev**2) & (k < p)
        self.kept_count = self.fit.loadings.shape[1]
        self.is_arbitrary = is_null | np.isin(self.tie_groups, self.tie_groups[self.kept_count :])

    @cached_property
    def rotation_ambiguity(self) -> RotationAmbiguity:
        loadings = self.components.loadings[:, : self.kept_count]
        tolerance = self.compute_tolerance(QUANTITIES[self.quantities.kind]["loadings"], loadings)
        is_free = np.abs(loadings[0]) <= tolerance[0]
        return RotationAmbiguity(self.tie_groups, is_free | (not self.fit.fix_sign))

    def compute_scale(self, quantity: Quantity, value: FloatArray) -> Any:
        sizes = self.component_scales * self.unit
        match quantity.tolerance_rule:
            case "sdev":
                return sizes
            case "eigenvalues":
                return sizes * sizes
            case "scores":
                return sizes[: self.kept_count]
            case "loadings" | "factor loadings":
                largest = np.fmin(sizes / self._deviations[:, None], 1.0)
                return (largest * (1.0 if quantity.tolerance_rule == "loadings" else sizes))[
                    :, : self.kept_count
                ]
            case "share":
                return self.component_scales**2
            case "derived":
                return np.abs(value).max()
            case "center":
                return self._deviations * self.components.scale
        return compute_shared_scale(quantity, value)

    def generate_replicates(self, quantity: Quantity) -> Iterator[FloatArray]:
        for seed, components in enumerate(self._replicates):
            if quantity.name == "scores":
                epsilon = self.precision.epsilon
                scores = replicates.replicate_scores(self.components, components, epsilon, seed)
                components = replace(components, scores=scores)
            replicate = replace(self.quantities, fit=replace(self.fit, components=components))
            yield replicate.get_array(quantity.name)

    def measure_error(
        self, quantity: Quantity, value: FloatArray, limit: Any = math.inf
    ) -> FloatArray:
        error = super().measure_error(quantity, value, limit)
        return np.where(self._find_lost(quantity), math.inf, error)

    def compute_resolution(self, quantity: Quantity, value: FloatArray) -> Any:
        usual = super().compute_resolution(quantity, value)
        if not np.any(is_lost := self._find_lost(quantity)):
            return usual
        # The tolerance of a lost component admits anything, so only close agreement is a match.
        strict = np.abs(value) + self.compute_scale(quantity, value) / 1000
        return np.where(is_lost, self.precision.ceiling * strict, usual)

    def _find_lost(self, quantity: Quantity) -> Any:
        """Return whether R's solver may lose the component of each element of `quantity`."""
        if quantity.axes[-1:] != ("component",) or not self._is_graded:
            return False
        return self._is_lost[: self.kept_count if len(quantity.axes) > 1 else None]

    @cached_property
    def _is_graded(self) -> bool:
        return is_graded((self._deviations / self.unit) ** 2)

    @cached_property
    def _is_lost(self) -> Any:
        """Once one component has no correct digit, all the small ones may mix or change order."""
        original = self.components
        resolution = np.maximum(
            original.sdev, self.component_scales * self.unit * self.precision.ceiling * 10
        )
        errors = [
            np.maximum(
                abs(x.sdev - original.sdev) / resolution,
                compute_norm(x.loadings - original.loadings),
            )
            for x in self._replicates
        ]
        is_any_lost = (SAFETY_FACTOR * np.array(errors)[:, ~self.is_arbitrary] > 1).any()
        return is_any_lost & (
            self.matrix_error.diagonal() > self.precision.ceiling * self.component_scales**2
        )

    @cached_property
    def _replicates(self) -> list[PcaSolution]:
        """The replicates, each with the signs and rotations that are nearest to the fit's."""
        any_sign = RotationAmbiguity(self.tie_groups, np.ones(len(self.tie_groups), bool))
        aligned = []
        count = replicates.GRADED_REPLICATE_COUNT if self._is_graded else replicates.REPLICATE_COUNT
        for seed in range(count):
            replicate = replicates.replicate_components(self.fit, self.precision.epsilon, seed)
            rotation = any_sign.find_rotation(
                Interval(replicate.loadings), Interval(self.components.loadings)
            )
            aligned.append(replace(replicate, loadings=replicate.loadings @ rotation.value))
        return aligned

    def compute_bound(self, quantity: Quantity, value: FloatArray) -> Any:
        match quantity.tolerance_rule:
            case "sdev":
                return self._bound_sdev()
            case "eigenvalues":
                return self.matrix_error.diagonal() * self.unit * self.unit
            case "share":
                return 2 * self.matrix_error.trace() / max(float(np.sum(self.sdev**2)), 1.0)
            case "loadings":
                return self._bound_loadings()
            case "factor loadings":
                loadings = Interval(
                    self.components.loadings[:, : self.kept_count], self._bound_loadings()
                )
                sdev = Interval(self.components.sdev, self._bound_sdev())
                return (loadings * sdev.take(np.arange(self.kept_count), 0)).tolerance
            case "scores":
                return self._bound_scores(value)
            case "derived":  # the loadings' error, as the replicates propagate it
                # A rotation mixes the components.
                axis = 0 if quantity.name == "contributions" else None
                relative = self._bound_loadings()[:, : value.shape[1]].max(axis=axis)
                measured, magnitude = self.measure_error(quantity, value), np.abs(value).max()
                if axis is None and measured.max() > magnitude:  # rounding decides it: rule P10
                    return math.inf
                return measured + 2 * relative * magnitude
            case "center":
                epsilon = self.epsilon + self.precision.epsilon * (self.components.n_obs or 0) / 8
                return epsilon * (np.abs(value) + self._deviations * self.components.scale)
            case "scale":
                return (
                    value
                    * (self.epsilon * self.one_pass_loss + self.data_error * self.unit)
                    * self.fit.is_scaled
                )
        raise AssertionError(quantity.tolerance_rule)

    @cached_property
    def _deviations(self) -> Any:
        return compute_norm(self.components.loadings * self.components.sdev, axis=1)

    def _bound_sdev(self) -> Any:
        return (
            np.asarray(
                Interval(self.sdev**2, self.matrix_error.diagonal())
                .apply_monotone(np.sqrt, 0)
                .tolerance
            )
            * self.unit
        )

    def _bound_rotation(self, values: FloatArray, noise: Any, row_norms: Any) -> FloatArray:
        """Bound the effect on each row of `values` of the components' rotation into each other."""
        bound = np.abs(values) @ self.angles + noise + self.null_space_angles * row_norms
        return np.asarray(np.where(self.is_arbitrary, math.inf, bound))[:, : self.kept_count]

    def _bound_loadings(self) -> FloatArray:
        return self._bound_rotation(self.components.loadings, self.epsilon, 1.0)

    def _bound_scores(self, scores: FloatArray) -> FloatArray:
        # Components beyond prcomp's rank are not given. Four sdev stands in for their scores.
        omitted_scores = np.broadcast_to(4 * self.components.sdev, (len(scores), len(self.sdev)))
        scores = np.hstack([np.nan_to_num(scores), omitted_scores[:, self.kept_count :]])
        row_norms = compute_norm(scores, axis=1)[:, None] + self.unit
        centring = (self.data_error + self.center_error) * self.unit
        rescaling = (
            self.epsilon * (self.one_pass_loss - 1) + self.data_error * self.unit
        ) * self.fit.is_scaled
        return self._bound_rotation(
            scores, row_norms * (self.epsilon + rescaling) + centring, row_norms
        )
