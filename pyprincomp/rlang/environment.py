"""Conversion of the caller's data to R values. The caller's arrays are never modified."""

import math
from collections.abc import Mapping
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray
from pandas.api.types import infer_dtype

from pyprincomp.errors import ArgumentError, DataError
from pyprincomp.rlang.frame_adapters import convert_dictionary, convert_to_pandas, split_columns
from pyprincomp.rlang.invalid_cells import require_valid_cells
from pyprincomp.rlang.names import find_column
from pyprincomp.rlang.row_alignment import RowAlignment, get_row_labels
from pyprincomp.rlang.values import (
    Factor,
    Numeric,
    NumericKind,
    RValue,
    StoredContrast,
    format_as_character,
    make_character,
    make_numeric,
)

type DataSource = pd.DataFrame | Mapping[str, Any]

EVALUATED_PREFIX = "<evaluated> "
_MAX_SMALL_FRAME_CELLS = 2**15
_KIND_OF_DTYPE: frozendict[str, NumericKind] = frozendict(
    {"f": "double", "i": "integer", "u": "integer", "b": "logical"}
)
_KIND_OF_INFERRED_TYPE: frozendict[str, NumericKind] = frozendict(
    {
        "floating": "double",
        "mixed-integer-float": "double",
        "decimal": "double",
        "integer": "integer",
        "boolean": "logical",
        "empty": "logical",
    }
)


class DataEnvironment:
    """The variables of a DataFrame or a mapping, each converted on first use.

    `table_columns` has the column names of each table that an expression has indexed. Given those
    of a fit, a position such as `d[, 2]` selects the column of the same name from new data.
    """

    def __init__(
        self, data: DataSource | None, table_columns: Mapping[str, tuple[str, ...]] = frozendict()
    ) -> None:
        self.table_columns = dict(table_columns)
        self.used_columns: set[str] = set()
        self._is_data_frame = data is not None and not isinstance(data, Mapping)
        self._tables: dict[str, DataEnvironment | None] = {}
        data = {} if data is None else split_columns(data)
        if not isinstance(data, pd.DataFrame | Mapping):
            raise ArgumentError(
                "data must be a DataFrame or a mapping of names to vectors and matrices, "
                f"not {type(data).__name__}"
            )
        self._data = data
        self._keys = (
            _convert_to_list(data.columns.array) if isinstance(data, pd.DataFrame) else list(data)
        )
        self.names = tuple(map(str, self._keys))
        self._index_by_name = {name: i for i, name in enumerate(self.names)}
        self._converted: dict[str, RValue] = {}
        self._used_labels: list[pd.Index[Any]] = []
        self._used_widths: dict[str, int] = {}
        self._alignment = RowAlignment()
        self._alignment.add_input(data, "the data")

    def find_variable(self, name: str) -> RValue | None:
        """Return the column that `name` refers to, or None if there is none."""
        if name not in self._converted:
            column_name = find_column(name, self._index_by_name)
            if column_name is None:
                return None
            if len(self._index_by_name) < len(self.names) and self.names.count(column_name) > 1:
                raise DataError(f"the data has more than one column named '{column_name}'")
            self.used_columns.add(column_name)
            column = self._get_column(self._index_by_name[column_name])
            if not isinstance(self._data, pd.DataFrame):
                column = self.align_input(column, f"'{column_name}'", is_variable=True)
            self._converted[name] = value = convert_to_r_value(column, column_name)
            if isinstance(value, Numeric):
                self._used_widths[column_name] = math.prod(value.values.shape[1:])
        return self._converted[name]

    def find_table(self, name: str) -> DataEnvironment | None:
        """Return the table `name`: an entry of a mapping, or else the data itself. Rule F8."""
        if name not in self._tables:
            self._tables[name] = table = self._resolve_table(name)
            if table is not None:
                self.table_columns.setdefault(name, table.names)
        return self._tables[name]

    def get_alias(self) -> str | None:
        """Return the name that has stood for the data itself, if any."""
        return next((name for name, table in self._tables.items() if table is self), None)

    def _resolve_table(self, name: str) -> DataEnvironment | None:
        if (column_name := find_column(name, self._index_by_name)) is not None:
            if self._is_data_frame:
                return None
            entry = self._get_column(self._index_by_name[column_name])
            entry = self.align_input(entry, f"'{column_name}'", is_variable=True)
            return DataEnvironment(entry) if isinstance(entry, pd.DataFrame | Mapping) else None
        if not self._is_data_frame and name not in self.table_columns:
            return None
        if alias := self.get_alias():
            raise DataError(
                f"'{alias}' and '{name}' cannot both stand for the data frame: pass a mapping "
                f"as data, such as {{'{alias}': ..., '{name}': ...}}"
            )
        return self

    @cached_property
    def has_evaluated_columns(self) -> bool:
        """Whether the data ends with columns that supply the values of whole expressions."""
        return bool(self.names) and self.names[-1].startswith(EVALUATED_PREFIX)

    @property
    def has_column_names(self) -> bool:
        """Whether the columns have names, and not pandas' default numbers."""
        return not isinstance(getattr(self._data, "columns", None), pd.RangeIndex)

    def align_input(self, value: Any, name: str, *, is_variable: bool = False) -> Any:
        """Return `value` as pandas holds it, after checking the order of its row labels."""
        converted = convert_to_pandas(value)
        self._alignment.add_input(converted, name)
        if is_variable and (labels := get_row_labels(converted)) is not None:
            self._used_labels.append(labels)
        return converted

    def count_used_columns(self) -> int:
        """Return the number of numeric columns read so far, counting each column of a matrix."""
        tables = [x for x in self._tables.values() if x is not None and x is not self]
        return sum([*self._used_widths.values(), *(x.count_used_columns() for x in tables)])

    def _get_column(self, index: int) -> Any:
        if not isinstance(self._data, pd.DataFrame):
            return self._data[self._keys[index]]
        if self._small_numeric_columns:
            return self._small_numeric_columns[index]
        key = self._keys[index]
        return self._data[key] if isinstance(key, str) else self._data.iloc[:, index]

    @cached_property
    def _small_numeric_columns(self) -> list[Numeric]:
        """All columns of a small numeric frame, converted at once to avoid a Series for each."""
        data = self._data
        if not isinstance(data, pd.DataFrame) or math.prod(data.shape) > _MAX_SMALL_FRAME_CELLS:
            return []
        dtypes = data.dtypes.to_numpy()
        if not all(isinstance(dtype, np.dtype) and dtype.kind in "fiu" for dtype in dtypes):
            return []
        columns = zip(data.to_numpy(np.float64).T, dtypes, strict=True)
        return [Numeric(values, _KIND_OF_DTYPE[dtype.kind]) for values, dtype in columns]

    def count_rows(self) -> int:
        """Return the number of rows of the data, for a formula without variables."""
        if isinstance(self._data, pd.DataFrame):
            return len(self._data)
        return len(convert_to_r_value(self._get_column(0), self.names[0])) if self.names else 0

    def get_row_labels(self, row_count: int) -> pd.Index[Any] | None:
        """Return the data's labels for `row_count` rows, or None if R would number the rows."""
        tables = [self._data] if isinstance(self._data, pd.DataFrame) else self._data.values()
        for index in chain(self._used_labels, map(get_row_labels, tables)):
            if index is not None and len(index) == row_count:
                return get_explicit_labels(index)
        return None


def convert_to_r_value(column: Any, name: str) -> RValue:
    """Convert a vector, matrix or scalar to an R value, which may share its memory."""
    if isinstance(column, Numeric):
        return make_numeric(column.values, column.kind)
    column = convert_to_pandas(column)
    if isinstance(column, pd.DataFrame):
        return _convert_frame(column, name)
    if isinstance(column, pd.Series | pd.Index):
        column = column.to_numpy() if isinstance(column.dtype, np.dtype) else column.array
    if isinstance(column, ExtensionArray):
        return _convert_extension_array(column, name)
    if isinstance(column, np.ma.MaskedArray):
        column = np.where(np.ma.getmaskarray(column), np.array(None), column.data)
    # Without dtype=object, numpy converts the NaN in a list of strings to the text "nan".
    try:
        array = np.asarray(column, dtype=None if hasattr(column, "__array__") else object)
    except (TypeError, ValueError) as error:
        raise DataError(f"'{name}' is not a vector or a matrix: {error}") from None
    if array.ndim == 0:
        array = array.reshape(1)
    if array.ndim > 2:
        raise DataError(f"'{name}' has {array.ndim} dimensions: give a vector or a matrix")
    if kind := _KIND_OF_DTYPE.get(array.dtype.kind):
        return make_numeric(array.astype(np.float64, copy=False), kind)
    if array.dtype.kind not in "OUT":
        raise _make_type_error(name, str(array.dtype))
    return _convert_object_array(array.astype(object, copy=False), name)


def _convert_frame(table: pd.DataFrame, name: str) -> Numeric:
    names = tuple(map(str, table.columns))
    matrix = np.empty(table.shape, order="F")
    kinds: set[NumericKind] = set()
    for j, (_, column) in enumerate(table.items()):
        value = convert_to_r_value(column, names[j])
        if not isinstance(value, Numeric):
            raise DataError(f"column '{names[j]}' of the matrix '{name}' is not numeric")
        matrix[:, j] = value.values
        kinds.add(value.kind)
    kind: NumericKind = "integer" if kinds == {"integer"} else "double"
    return Numeric(matrix, kind, None if isinstance(table.columns, pd.RangeIndex) else names)


def _convert_extension_array(array: Any, name: str) -> RValue:
    if hasattr(getattr(array.dtype, "pyarrow_dtype", None), "index_type"):
        # An Arrow dictionary defines a level order, as a Categorical does.
        array = convert_dictionary(array.__arrow_array__())
    if isinstance(array, pd.Categorical):
        labels = [
            _format_category(category) for category in _convert_to_list(array.categories.array)
        ]
        character = make_character(labels, array.codes.astype(np.intp))
        stored = tag if isinstance(tag := array.categories.name, StoredContrast) else None
        return Factor(
            character.codes, character.levels, bool(array.ordered), stored_contrast=stored
        )
    if kind := _KIND_OF_DTYPE.get(array.dtype.kind):
        return make_numeric(array.to_numpy(dtype=np.float64, na_value=np.nan), kind)
    if array.dtype.type is str:
        codes, levels = array.factorize()
        return Factor(codes, tuple(_convert_to_list(levels)), is_character=True)
    return _convert_object_array(np.asarray(array, dtype=object), name)


def _convert_to_list(array: ExtensionArray) -> list[Any]:
    """Return `array.tolist()`, using Arrow's faster conversion where it applies."""
    if isinstance(array, pd.arrays.ArrowExtensionArray):
        return list(array.__arrow_array__().to_pylist())
    return array.tolist()


def _format_category(category: object) -> str:
    if isinstance(category, bool | np.bool_):
        return format_as_character(bool(category), "logical")
    return format_as_character(category, "double") if isinstance(category, float) else str(category)


def _convert_object_array(array: np.ndarray[Any, Any], name: str) -> RValue:
    if array.ndim == 1 and infer_dtype(array, skipna=True) == "string":
        codes, levels = pd.factorize(array)
        require_valid_cells(levels)
        return Factor(codes, tuple(map(str, levels)), is_character=True)
    is_present = ~pd.isna(array)
    inferred_type = infer_dtype(array[is_present])
    if array.ndim == 1 and inferred_type == "string":
        return _convert_object_array(np.where(is_present, array, np.array(None)), name)
    if inferred_type in _KIND_OF_INFERRED_TYPE:
        try:
            return make_numeric(
                np.where(is_present, array, np.nan).astype(np.float64),
                _KIND_OF_INFERRED_TYPE[inferred_type],
            )
        except OverflowError:
            raise DataError(f"'{name}' holds a number too large for a double") from None
    require_valid_cells(array[is_present])
    first_rows: dict[str, int] = {}
    for row, element in zip(np.nonzero(is_present)[0].tolist(), array[is_present], strict=True):
        first_rows.setdefault(type(element).__name__, row + 1)
    type_names = " and ".join(f"{kind} (first in row {row})" for kind, row in first_rows.items())
    raise _make_type_error(name, type_names)


def _make_type_error(name: str, type_names: str) -> DataError:
    # R counts a Date in days and a POSIXct in seconds, and pandas does not distinguish them.
    is_temporal = any(word in type_names.lower() for word in ("date", "time", "period"))
    hint = "convert it to a number of days or seconds" if is_temporal else "it must be of one kind"
    return DataError(
        f"'{name}' holds {type_names}, and is not numeric, logical or a vector of text: {hint}"
    )


def get_explicit_labels(index: pd.Index[Any] | None) -> pd.Index[Any] | None:
    """Return a view of `index`, or None if it is pandas' default index."""
    default = isinstance(index, pd.RangeIndex) and index.start == 0 and index.step == 1
    # A view has its own `name`, so renaming the caller's index does not reach the fit.
    return None if default or index is None else index.view()
