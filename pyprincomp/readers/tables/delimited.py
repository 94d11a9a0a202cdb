"""Read a delimited text file with pandas, keeping its header names and row names."""

import io
import re
import unicodedata
import warnings
from collections.abc import Callable, Collection, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pyprincomp.errors import ArgumentError, FileFormatError, truncate_text
from pyprincomp.readers.tables.body import Body, extract_body, normalize_bytes
from pyprincomp.readers.tables.cells import (
    convert_column,
    convert_integers,
    normalize_numbers,
    normalize_unicode,
    parse_logical,
)
from pyprincomp.readers.tables.decimal_marks import (
    DECIMAL_ADVICE,
    INTEGER_PATTERN,
    NUMBER_PATTERNS,
    find_ambiguous_cell,
    is_number,
)
from pyprincomp.readers.tables.layout import Row, TableLayout, detect_layout, split_rows

# The headers that R, pandas and readr give to a column of row names.
_ROW_NAME_HEADER = re.compile(r"|Unnamed: 0(?:\.\d+)*|\.\.\.1|\.?row\.?names")

type _Cells = NDArray[Any] | pd.Series[str]
"""A parsed column: an array of numbers, or a Series of text."""


def read_delimited(
    data: bytes,
    *,
    as_text: bool = False,
    decimal: str | None = None,
    separator: str | None = None,
    na_strings: Collection[str] = ("NA",),
    path: Path | None = None,
) -> pd.DataFrame:
    """Return the table in `data`. With `as_text`, cells stay strings (see `normalize_numbers`).

    `path` is a file whose content is `data`, from which a large table is parsed faster.
    """
    data, is_unchanged = normalize_bytes(data)
    layout = detect_layout(data, decimal, separator)
    if decimal is None and not as_text:
        _require_unambiguous_mark(data, layout)
    body = extract_body(data, layout, path if is_unchanged else None)
    column_count = max(len(layout.names), *(len(row.cells) for row in layout.sample_rows))
    names = layout.names + [""] * (column_count - len(layout.names))
    if body.line_count * column_count > 10 * (len(body.data) - body.start) + 10**6:
        raise FileFormatError(
            f"most rows have far fewer cells than the first, which has {column_count}"
        )

    # pandas cannot parse a decimal comma between commas.
    is_parsed_as_text = as_text or layout.separator == layout.decimal
    numeric_columns = (
        [] if is_parsed_as_text else [j for j in range(column_count) if _looks_numeric(layout, j)]
    )
    parsed = _parse_body(data, body, layout, column_count, numeric_columns, na_strings)
    if mixed_columns := {j for j in numeric_columns if parsed[j].dtype.kind not in "if"}:
        parsed = _parse_body(
            data,
            body,
            layout,
            column_count,
            [j for j in numeric_columns if j not in mixed_columns],
            na_strings,
        )
    last_column = parsed[len(layout.names) - 1]
    if layout.separator == " " and (last_column.isna().any() or (last_column == "").any()):
        _check_widths(data, layout)  # The column of an absent cell is undetermined.

    index, columns = None, []
    labels: list[str] = []
    for j, name in enumerate(names):
        kind = parsed[j].dtype.kind
        cells: Any = parsed[j].to_numpy() if kind in "if" else parsed[j]
        if not name and _is_empty(cells):
            continue
        if j >= len(layout.names):
            _check_widths(data, layout)
        if _ROW_NAME_HEADER.fullmatch(name) and (name or not labels or _are_row_names(cells)):
            index = _build_row_index(cells) if index is None else index
            continue
        if as_text:
            cells = normalize_numbers(cells, layout.decimal)
        elif kind == "i":
            cells = convert_integers(cells.astype(float, copy=False))
        elif kind != "f":
            describe_row = partial(_describe_cell, data, layout, j)
            cells = convert_column(
                cells, layout.decimal, decimal is not None, describe_row, na_strings
            )
        columns.append(cells)
        labels.append(unicodedata.normalize("NFC", name))
    if not columns:
        raise FileFormatError("the table has no columns of data")
    frame = pd.DataFrame(dict(enumerate(columns)), copy=False)
    frame.columns = pd.Index(labels)
    if index is not None:
        frame.index = index
    return frame


def convert_to_utf8(data: bytes, encoding: str) -> bytes:
    """Return `data`, which is text in `encoding`, as UTF-8."""
    try:
        return data.decode(encoding).encode()
    except LookupError:
        raise ArgumentError(f"encoding={encoding!r} is not the name of a text encoding") from None
    except UnicodeError as error:
        raise FileFormatError(f"the file is not text in encoding={encoding!r}: {error}") from None


def _get_sample_cells(layout: TableLayout, column: int) -> list[str]:
    return [row.cells[column] for row in layout.sample_rows if column < len(row.cells)]


def _looks_numeric(layout: TableLayout, column: int) -> bool:
    cells, pattern = _get_sample_cells(layout, column), NUMBER_PATTERNS[layout.decimal]
    return all(cell in ("", "NA") or pattern.fullmatch(cell) for cell in cells)


def _has_text_cell(layout: TableLayout, column: int) -> bool:
    """Return whether the sample has a cell that pandas can read only as text."""
    cells = _get_sample_cells(layout, column)
    return any(not is_number(cell) and parse_logical(cell) is None for cell in cells)


def _has_missing_integers(layout: TableLayout, column: int) -> bool:
    cells = _get_sample_cells(layout, column)
    others = {cell for cell in cells if not INTEGER_PATTERN.fullmatch(cell)}
    return bool(others) and others <= {"", "NA"}


def _has_reliable_types(frame: pd.DataFrame, text_columns: set[int]) -> bool:
    """Return whether text stayed text, and no missing value can have made doubles of integers."""
    return all(
        isinstance(column.dtype, pd.StringDtype)
        if j in text_columns
        else column.dtype.kind != "f" or not column.hasnans or (column > np.floor(column)).any()
        for j, column in frame.items()
    )


def _parse_body(
    data: bytes,
    body: Body,
    layout: TableLayout,
    column_count: int,
    numeric_columns: list[int],
    na_strings: Collection[str],
) -> pd.DataFrame:
    missing: dict[Any, list[str]] = {
        j: ["", "NA", "NaN", "nan", *na_strings] for j in numeric_columns
    }
    is_padded = body.is_padded(layout.separator)
    text_columns = set(range(column_count)) - set(numeric_columns)

    def read_csv(declared_text_columns: set[int], **options: Any) -> pd.DataFrame:
        parse: Callable[..., Any] = partial(
            pd.read_csv,
            sep=r"\s+" if layout.separator == " " else layout.separator,
            decimal="." if layout.separator == "," else layout.decimal,
            names=range(column_count),
            index_col=False,
            skipinitialspace=is_padded,
            keep_default_na=False,
            na_values=missing,
            dtype=dict.fromkeys(declared_text_columns, "str"),
            **options,
        )
        # A column of mixed types is read again.
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            return body.parse(parse)

    try:
        frame = None
        # pandas reads strings far faster if their type is inferred, and not nullable.
        inferred = {j for j in text_columns if _has_text_cell(layout, j)}
        if inferred and not any(_has_missing_integers(layout, j) for j in numeric_columns):
            frame = read_csv(text_columns - inferred)
        if frame is None or not _has_reliable_types(frame, text_columns):
            frame = read_csv(text_columns, dtype_backend="numpy_nullable")
    except (ValueError, OverflowError) as error:
        if "EOF inside string" not in str(error):
            _check_widths(data, layout)
            raise FileFormatError(f"cannot read the table: {str(error).strip()}") from None
        unbalanced_lines = (i for i, line in enumerate(io.BytesIO(data), 1) if line.count(b'"') % 2)
        raise FileFormatError(
            f"a quote opened on line {next(unbalanced_lines, 1)} is never closed"
        ) from None
    if is_padded and layout.separator == "|":  # A Markdown table pads both sides of a cell.
        for j in text_columns:
            frame[j] = frame[j].str.rstrip()
    return frame


def _require_unambiguous_mark(data: bytes, layout: TableLayout) -> None:
    if not find_ambiguous_cell([row.cells for row in layout.sample_rows], layout.separator):
        return
    rows = [row.cells for row in _iterate_rows(data, layout)]  # A later row may prove the mark.
    if ambiguous := find_ambiguous_cell(rows, layout.separator):
        row, column = ambiguous
        cell, location = rows[row][column], _describe_cell(data, layout, column, row)
        raise FileFormatError(
            f"{location} holds {truncate_text(cell)}, which is "
            f"ambiguous: its '{cell[-4]}' may be a thousands separator or the decimal mark; "
            f"{DECIMAL_ADVICE}"
        )


def _iterate_rows(data: bytes, layout: TableLayout) -> Iterator[Row]:
    """Yield the data rows with their line numbers. This is slow, and used for validation only."""
    lines = (
        "\n" if i < layout.skipped_line_count else x.decode()
        for i, x in enumerate(io.BytesIO(data))
    )
    return split_rows(lines, layout.separator)


def _check_widths(data: bytes, layout: TableLayout) -> None:
    column_count = len(layout.names)
    for number, row in enumerate(_iterate_rows(data, layout), 1):
        if any(row.cells[column_count:]) or (
            layout.separator == " " and len(row.cells) < column_count
        ):
            raise FileFormatError(
                f"row {number} (line {row.line}) has {len(row.cells)} cells, but the table has "
                f"{column_count} columns; fill each cell, and quote any that holds the separator"
            )


def _describe_cell(data: bytes, layout: TableLayout, column: int, row_index: int) -> str:
    row = next(islice(_iterate_rows(data, layout), row_index, None), None)
    name = "".join(layout.names[column : column + 1])
    line = f" (line {row.line})" if row else ""
    return f"column {truncate_text(name) if name else column + 1}, row {row_index + 1}{line}"


def _is_empty(cells: _Cells) -> bool:
    if isinstance(cells, pd.Series):
        return not any(map(str.strip, cells))
    return bool(np.isnan(cells).all())


def _are_row_names(cells: _Cells) -> bool:
    """Return whether `cells` are distinct strings, or consecutive integers from 0 or 1."""
    if isinstance(cells, pd.Series):
        return bool((cells != "").all()) and cells.is_unique
    return bool(cells[0] in (0, 1) and (np.diff(cells) == 1).all())


def _build_row_index(cells: _Cells) -> pd.Index[Any]:
    if isinstance(cells, pd.Series):
        return normalize_unicode(pd.Index(cells.str.strip().array))
    if _are_row_names(cells):
        return pd.RangeIndex(len(cells))  # R's automatic row names, or pandas'.
    is_whole = (np.abs(cells) < 2**53).all() and (cells == np.round(cells)).all()
    index: pd.Index[Any] = pd.Index(cells.astype(np.int64) if is_whole else cells)
    return index
