"""The quantities parsed from one block of text, and their merging into a `Result`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pyprincomp.errors import FileFormatError
from pyprincomp.models.call import ModelCall
from pyprincomp.numerics.arrays import FloatArray
from pyprincomp.readers.bounded_values import BoundedValues
from pyprincomp.results.quantities import PCA_QUANTITIES, PER_ROW_QUANTITIES
from pyprincomp.results.result import QuantityValue, Result
from pyprincomp.rlang.names import is_row_number

type Labels = Sequence[str] | None

MAX_MERGED_CELLS = 10_000_000
"""The maximum size of a matrix that is merged from several printed blocks."""


@dataclass(frozen=True)
class ParsedQuantity:
    name: str
    numbers: BoundedValues
    labels: tuple[Labels, ...] = ()
    """The labels of each axis, or None."""
    line: int = 0
    model_name: str | None = None
    """The R object that was printed, if a prompt names it."""
    is_subset: bool = False
    omitted_count: int = 0
    """The number of further rows that R's `max.print` notice reports."""

    @property
    def row_count(self) -> int:
        return len(np.atleast_1d(self.numbers.value))

    @property
    def function(self) -> str | None:
        if self.name not in PCA_QUANTITIES:
            return "lm"
        first = self.labels[-1][0] if self.labels and self.labels[-1] else ""
        if self.name in ("center", "scale") or not first.startswith(("PC", "Comp")):
            return None
        return "prcomp" if first.startswith("PC") else "princomp"


def attach_labels(name: str, values: FloatArray, labels: Sequence[Labels]) -> QuantityValue:
    """Return `values` as a float, Series or DataFrame, or unchanged if an axis has no labels."""
    if values.ndim == 0:
        return float(values)
    axes: list[pd.Index[Any] | None] = [None if x is None else pd.Index(x) for x in labels]
    if name in PER_ROW_QUANTITIES and (rows := labels[0]) and all(map(is_row_number, rows)):
        axes[0] = pd.Index([int(row) for row in rows])
    elif name in ("scores", "loadings") and not labels[0]:
        axes[0] = pd.RangeIndex(1, len(values) + 1)
    if any(axis is None for axis in axes):
        return values
    if values.ndim == 1:
        return pd.Series(values, axes[0])
    return pd.DataFrame(values, axes[0], axes[1])


def assemble_result(
    parsed: Iterable[ParsedQuantity], call: ModelCall | None, unread: Iterable[str]
) -> Result:
    """Merge `parsed` into one result. A number that occurs twice gets the bounds of both."""
    by_name: dict[str, list[ParsedQuantity]] = {}
    for part in parsed:
        by_name.setdefault(part.name, []).append(part)
    function = _infer_function([part for parts in by_name.values() for part in parts], call)
    quantities, bounds = {}, {}
    for name, parts in by_name.items():
        numbers, labels = (
            _merge_parts(parts) if len(parts) > 1 else (parts[0].numbers, parts[0].labels)
        )
        quantities[name] = attach_labels(name, numbers.value, labels)
        bounds[name] = (numbers.low, numbers.high)
    partial = frozenset(name for name, parts in by_name.items() if all(p.is_subset for p in parts))
    return Result(quantities, function, bounds, call, tuple(unread), partial)


def make_multiple_models_error(descriptions: Iterable[str]) -> FileFormatError:
    first, *rest = descriptions
    listed = "; ".join([first, *rest[:9], *["..."] * (len(rest) > 9)])
    return FileFormatError(f"these are results of several models, so give one at a time: {listed}")


def _infer_function(parsed: list[ParsedQuantity], call: ModelCall | None) -> str | None:
    """Return the one function that produced `parsed`. Component names identify the PCA."""
    descriptions = {call.function: call.text} if call else {}
    for part in (part for part in parsed if part.name != "n_rows"):  # Every function has it.
        descriptions.setdefault(
            part.function or "PCA", f"{part.function or 'PCA'} on line {part.line}"
        )
    if descriptions.keys() & {"princomp", "prcomp"}:
        descriptions.pop("PCA", None)
    if len(descriptions) > 1:
        raise make_multiple_models_error(descriptions.values())
    return next((function for function in descriptions if function != "PCA"), None)


def _merge_parts(parts: list[ParsedQuantity]) -> tuple[BoundedValues, tuple[Labels, ...]]:
    first = parts[0]
    if mismatched := next(
        (part for part in parts if part.numbers.value.ndim != first.numbers.value.ndim), None
    ):
        raise make_multiple_models_error(map(_describe_part, (first, mismatched)))
    axes = [_align_axis(parts, axis) for axis in range(first.numbers.value.ndim)]
    shape = [size for _, size, _ in axes]
    if np.prod(shape) > MAX_MERGED_CELLS:
        raise FileFormatError(f"{first.name} has more than {MAX_MERGED_CELLS:,} entries, the limit")
    merged = BoundedValues.make_unbounded(shape)
    for number, part in enumerate(parts):
        index = np.ix_(*(part_indices[number] for _, _, part_indices in axes))
        overlap_count = np.count_nonzero(~np.isneginf(merged.low[index]))
        merged[index] = intersection = merged[index].intersect(part.numbers)
        conflict_count = np.count_nonzero(intersection.low > intersection.high)
        # A few conflicts are mismatches to report. A majority indicates another model.
        if conflict_count > max(1, overlap_count / 2) and not (
            first.model_name and part.model_name
        ):
            raise make_multiple_models_error(map(_describe_part, (first, part)))
    return merged, tuple(labels for labels, _, _ in axes)


def _describe_part(part: ParsedQuantity) -> str:
    return f"{part.name}{f' of {part.model_name}' if part.model_name else ''} on line {part.line}"


def _align_axis(parts: list[ParsedQuantity], axis: int) -> tuple[Labels, int, list[list[int]]]:
    """Return the union of the labels along `axis`, its length, and each part's indices in it."""
    index_by_label: dict[tuple[str, int], int] = {}
    part_indices = []
    for part in parts:
        label_counts: dict[str, int] = {}
        indices = []
        for label in part.labels[axis] or ():
            label_counts[label] = label_counts.get(label, 0) + 1  # R allows a name twice.
            indices.append(
                index_by_label.setdefault((label, label_counts[label]), len(index_by_label))
            )
        part_indices.append(indices or list(range(part.numbers.value.shape[axis])))
    size = max(len(index_by_label), *map(len, part_indices))
    return (
        [label for label, _ in index_by_label] if len(index_by_label) == size else None,
        size,
        part_indices,
    )
