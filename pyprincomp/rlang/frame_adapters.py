"""Frames and series of other libraries (polars, Arrow, xarray) as pandas objects."""

from typing import Any

import numpy as np
import pandas as pd
lazy import narwhals as nw

from pyprincomp.errors import ArgumentError, DataError
from pyprincomp.rlang.collation import compute_sort_key

_NATIVE_PACKAGES = frozenset(["builtins", "numpy", "pandas", "dask", "pyprincomp"])


def convert_to_pandas(data: Any) -> Any:
    """Return another library's frame or series as pandas', and any other object unchanged."""
    if (package := _get_package(data)) in _NATIVE_PACKAGES:
        return data
    if package == "xarray":
        is_table = hasattr(data, "to_pandas") and len(data.dims) <= (
            2 if hasattr(data, "ndim") else 1
        )
        return data.to_pandas() if is_table and data.dims else data
    wrapped = _wrap_native(data)
    if isinstance(wrapped, nw.Series):
        return _convert_series(wrapped)
    if isinstance(wrapped, nw.DataFrame):
        return pd.DataFrame({x.name: _convert_series(x) for x in wrapped.iter_columns()})
    return data


def split_columns(data: Any) -> Any:
    """Like `convert_to_pandas`, but a frame becomes a dict of its columns, not yet converted."""
    if _get_package(data) not in {*_NATIVE_PACKAGES, "xarray"}:
        wrapped = _wrap_native(data)
        if isinstance(wrapped, nw.DataFrame):
            return {column.name: column.to_native() for column in wrapped.iter_columns()}
    return convert_to_pandas(data)


def convert_dictionary(chunked: Any) -> pd.Categorical:
    """Return an Arrow dictionary array with its own level order, which narwhals does not keep."""
    entries = (entry for chunk in chunked.chunks for entry in chunk.dictionary.to_pylist())
    levels = [entry for entry in dict.fromkeys(entries) if pd.notna(entry)]
    values = pd.Index(chunked.cast(chunked.type.value_type).to_pandas())
    codes = pd.Index(levels).get_indexer(values)
    return pd.Categorical.from_codes(codes, pd.Index(levels), chunked.type.ordered)


def _get_package(data: Any) -> str:
    if isinstance(data, pd.DataFrame | pd.Series | np.ndarray):
        return "pandas"
    return type(data).__module__.partition(".")[0]


def _wrap_native(data: Any) -> Any:
    # narwhals takes only Arrow's chunked containers.
    if arrow := nw.dependencies.get_pyarrow():  # type: ignore[no-untyped-call,unused-ignore]
        if isinstance(data, arrow.RecordBatch):
            data = arrow.Table.from_batches([data])
        elif isinstance(data, arrow.Array):
            data = arrow.chunked_array([data])
    try:
        wrapped = nw.from_native(data, pass_through=True, allow_series=True)
    except nw.exceptions.DuplicateError as error:
        raise DataError(f"the data has duplicate column names: {error}") from None
    if isinstance(wrapped, nw.LazyFrame):
        raise ArgumentError(
            f"a {type(data).__name__} is a lazy query: collect it into a frame, or use Dask"
        )
    return wrapped


def _convert_series(series: nw.Series[Any]) -> pd.Series[Any]:
    """narwhals' own `to_pandas` needs pyarrow, and makes doubles of integers that have nulls."""
    dtype, name = series.dtype, series.name or None
    values: Any
    if dtype == nw.Categorical and series.implementation.is_pyarrow():
        values = convert_dictionary(series.to_native())
    elif isinstance(dtype, nw.Enum):
        values = pd.Categorical(series.to_list(), dtype.categories)
    elif dtype == nw.Categorical:
        levels = sorted(series.drop_nulls().unique().to_list(), key=compute_sort_key)
        values = pd.Categorical(series.to_list(), levels)
    elif dtype == nw.Boolean:
        values = pd.arrays.BooleanArray(
            series.fill_null(False).to_numpy(), series.is_null().to_numpy()
        )
    elif dtype.is_integer() and dtype not in (nw.Int128, nw.UInt128):
        values = pd.arrays.IntegerArray(series.fill_null(0).to_numpy(), series.is_null().to_numpy())
    elif dtype.is_float():
        values = series.to_numpy()
    else:
        return pd.Series(series.to_list(), name=name, dtype=object)
    return pd.Series(values, name=name, copy=False)
