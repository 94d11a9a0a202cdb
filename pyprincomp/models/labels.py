"""Arrays as labelled results.

Each access makes a new Series or DataFrame over read-only memory, so that mutating a result
cannot change the fit. A Dask array is returned without labels.
"""

from collections.abc import Hashable, Sequence
from functools import lru_cache
from typing import Any, cast

import pandas as pd

from pyprincomp.numerics.arrays import FloatArray, is_dask_array

# Quoted, because pandas classes are generic only in their stubs.
type Labels = "pd.Index[Any]"
type Vector = "pd.Series[float]"
type Mask = "pd.Series[bool]"


def label_vector(values: FloatArray, index: Labels) -> Vector:
    """Return `values` as a read-only Series."""
    if is_dask_array(values):
        return cast("Vector", values)
    return pd.Series(make_read_only(values), index.view(), copy=False)


def label_matrix(
    values: FloatArray,
    index: Labels,
    columns: Labels,
    frame_type: type[pd.DataFrame] = pd.DataFrame,
) -> pd.DataFrame:
    """Return `values` as a read-only `frame_type`."""
    if is_dask_array(values):
        return cast("pd.DataFrame", values)
    return frame_type(make_read_only(values), index.view(), columns.view(), copy=False)


def make_read_only(values: FloatArray) -> FloatArray:
    """Return a view of `values` that cannot be written to."""
    if is_dask_array(values):
        return values
    view = values.view()
    view.setflags(write=False)
    return view


def make_index(labels: Sequence[Hashable]) -> Labels:
    """Return the tuple `labels` as a view of a cached Index, whose own `name` is mutable."""
    return _build_index(labels).view()


@lru_cache(maxsize=256)
def _build_index(labels: Sequence[Hashable]) -> Labels:
    """Return a cached Index, since constructing one takes as long as a small fit."""
    return pd.Index(list(labels), dtype=None if labels else object, tupleize_cols=False)


@lru_cache(maxsize=64)
def make_numbered_names(prefix: str, count: int) -> tuple[str, ...]:
    """Return `count` names numbered from 1, such as Comp.1 and Comp.2."""
    return tuple(f"{prefix}{k}" for k in range(1, count + 1))
