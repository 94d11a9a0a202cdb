"""The data and arguments that a fit retains, so that it can be fitted again with changes."""

import copy
import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from pyprincomp.errors import DataError
from pyprincomp.formula.model_frame import ModelFrame
from pyprincomp.rlang.syntax_tree import Name

MAX_DEEP_COPY_CELL_COUNT = 2**16  # a larger pandas object relies on copy-on-write


class FitSource(NamedTuple):
    """The `function` that produced a fit, and its `arguments` other than the formula."""

    function: Callable[..., Any]
    arguments: Mapping[str, Any]
    is_data_discarded: bool = False

    def __reduce__(self) -> tuple[type[Self], tuple[Any, ...]]:
        # A pickle must not disclose the columns and rows that the model does not use.
        is_discarded = self.is_data_discarded or self.arguments["data"] is not None
        return type(self), (self.function, {**self.arguments, "data": None}, is_discarded)

    def __deepcopy__(self, memo: object) -> Self:
        return self


class _Snapshot(dict[str, Any]):
    """A mapping that the caller has no reference to, and that is thus never copied again."""


_IMMUTABLE_TYPES = frozenset({type(None), str, bool, int, float, _Snapshot})


def capture_arguments(arguments: Mapping[str, Any], frame: ModelFrame) -> dict[str, Any]:
    """Return copies of `arguments`, which reuse the arrays of `frame` where possible. Rule L16."""
    return {
        name: value if type(value) in _IMMUTABLE_TYPES else _copy_argument(name, value, frame)
        for name, value in arguments.items()
    }


def _copy_argument(name: str, value: Any, frame: ModelFrame) -> Any:
    if name == "weights" and _has_all_rows(frame):
        return _copy_value(value, frame.weights)
    if name != "data" or isinstance(value, pd.DataFrame) or not isinstance(value, Mapping):
        return _copy_value(value)
    columns = _get_plain_columns(frame) if _has_all_rows(frame) else {}
    return _Snapshot((key, _copy_value(x, columns.get(key))) for key, x in value.items())


def require_unchanged(data: object, frame: ModelFrame) -> None:
    """Raise if a large `data` was modified through an array, which bypasses copy-on-write."""
    if not isinstance(data, pd.DataFrame) or data.size <= MAX_DEEP_COPY_CELL_COUNT:
        return
    rows = slice(None) if _has_all_rows(frame) else frame.rows.kept_indices
    for name, values in _get_plain_columns(frame).items():
        column = data.get(name)
        if not isinstance(column, pd.Series) or column.dtype.kind not in "fiub":
            continue
        if not np.array_equal(column.to_numpy(float, na_value=np.nan)[rows], values):
            raise DataError(
                f"'{name}' was modified after the fit, through an array that shares memory with "
                "the data frame: call fit.update(data=...) first"
            )


def _has_all_rows(frame: ModelFrame) -> bool:
    return frame.rows.selected is None and not len(frame.rows.omitted)


def _get_plain_columns(frame: ModelFrame) -> dict[str, Any]:
    """Return the values of the numeric variables of `frame` that are columns of the data."""
    nodes = frame.terms.variables
    return {
        node.name: getattr(value, "values", None)
        for i, value in frame.variables.items()
        if isinstance(node := nodes[i], Name)
    }


def _copy_value(value: Any, existing_copy: Any = None) -> Any:
    """Return `value`, isolated from later changes by the caller."""
    if isinstance(value, pd.DataFrame | pd.Series):
        return value.copy(deep=math.prod(value.shape) <= MAX_DEEP_COPY_CELL_COUNT)
    if type(value) is np.ndarray and isinstance(existing_copy, np.ndarray):
        is_identical = (value.dtype, value.shape) == (existing_copy.dtype, existing_copy.shape)
        return existing_copy if is_identical else value.copy(order="K")
    if isinstance(value, Mapping):
        return {key: _copy_value(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        is_matrix = bool(value) and isinstance(value[0], list | np.ndarray)
        return list(map(copy.copy, value) if is_matrix else value)
    if isinstance(value, pd.api.extensions.ExtensionArray):
        return value.copy()
    package = type(value).__module__.partition(".")[0]
    return _COPY_FUNCTIONS[package](value) if package in _COPY_FUNCTIONS else value


_COPY_FUNCTIONS: frozendict[str, Callable[[Any], Any]] = frozendict(
    numpy=copy.copy, array=copy.copy, polars=copy.copy, dask=copy.copy, xarray=copy.deepcopy
)
"""By package, how to copy its mutable containers. Arrow's are immutable."""
