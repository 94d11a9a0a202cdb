"""`read_table`: read a data file into the data frame that R would have."""

import io
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pyprincomp.errors import ArgumentError, FileFormatError
from pyprincomp.readers.rds import objects
from pyprincomp.readers.source import Source, is_rds, read_content
from pyprincomp.readers.tables.containers import is_workspace, read_sheet_text, read_workspace
from pyprincomp.readers.tables.decimal_marks import validate_decimal_mark
from pyprincomp.readers.tables.delimited import convert_to_utf8, read_delimited
from pyprincomp.readers.workbooks import is_workbook
from pyprincomp.rlang.names import make_names

_MISSING_WORKBOOK_CELLS = ("", "#N/A")
_TOTAL = re.compile(r"(?:grand |sub)?totals?:?|sum:?|mean:?|average:?", re.IGNORECASE)


def read_table(
    source: Source,
    sheet: str | int | None = None,
    encoding: str = "utf-8",
    decimal: str | None = None,
    na_strings: str | Iterable[str] = ("NA",),
) -> pd.DataFrame:
    """Read a data file with R's column names, types and missing values.

    Parameters
    ----------
    source : str, path-like or file object
        A path, ``"-"`` for standard input, or an open file. The content is a workbook, a data frame
        or matrix in an .rds or .RData file, or text separated by commas, semicolons, tabs, bars or
        spaces. It may be compressed with gzip, bzip2, xz or zstd.
    sheet : str or int, optional
        The sheet of a workbook or the object of an .RData file: its name, or its number from 1.
        It is required if the file holds several tables.
    encoding : str, default "utf-8"
        The encoding of a text file, such as "cp1252" or "utf-16".
    decimal : {".", ","}, optional
        The decimal mark of a text file. The other mark then separates thousands. By default it is
        inferred from the cells.
    na_strings : str or iterable of str, default ("NA",)
        The cells of a text file or workbook that are missing values, as in R's ``na.strings``.

    Returns
    -------
    pandas.DataFrame of shape (n_rows, n_columns)
        Row names are the index, and headers are R's names (``body weight`` is ``body.weight``).
        ``attrs["name"]`` is the name that a printed call shows. A text cell in a numeric column
        raises an error only when a model uses that column.

    Raises
    ------
    ArgumentError
        If `decimal` or `encoding` is invalid, or `sheet` is given for a file without sheets.
    FileFormatError
        If the file is unreadable, malformed, ambiguous, or exceeds a size limit.
    MissingDependencyError
        If the file needs the ``rds`` or ``excel`` extra, which is not installed.

    Warns
    -----
    PyprincompWarning
        If a text column resembles numbers, or has two spellings of one level.
    """
    validate_decimal_mark(decimal)
    data, path = read_content(source)
    markers = (na_strings,) if isinstance(na_strings, str) else tuple(map(str, na_strings))
    if is_workspace(data):
        return read_workspace(data, sheet)
    if is_workbook(data):
        text = read_sheet_text(data, sheet, decimal)
        frame = _read_text(
            text.encode(), markers + _MISSING_WORKBOOK_CELLS, decimal=decimal, separator="\t"
        )
    elif sheet is not None:
        raise ArgumentError(f"sheet={sheet!r} needs a workbook or an .RData file")
    elif is_rds(data):
        frame = objects.load_rds(data, objects.convert_to_frame)
    else:
        if encoding != "utf-8" and not isinstance(source, io.TextIOBase):
            data, path = convert_to_utf8(data, encoding), None
        frame = _read_text(data, markers, decimal=decimal, path=path)
    if isinstance(source, str | os.PathLike) and source != "-":
        frame.attrs["name"] = make_names([Path(source).name.partition(".")[0] or "data"])[0]
    else:
        frame.attrs["name"] = "data"
    return frame


def _read_text(data: bytes, na_strings: tuple[str, ...], **options: Any) -> pd.DataFrame:
    frame = read_delimited(data, na_strings=na_strings, **options)
    frame.columns = pd.Index(make_names(list(frame.columns), unique=True))
    _reject_aggregate_row(frame)
    return frame


def _reject_aggregate_row(frame: pd.DataFrame) -> None:
    """Raise an error if the last row is labelled as, and equals, a column's total or mean."""
    if len(frame) < 3:
        return
    last_row = [frame.index[-1], *frame.iloc[-1]]
    label = next(
        (cell for cell in last_row if isinstance(cell, str) and _TOTAL.fullmatch(cell)), None
    )
    if label is None:
        return
    for name, column in frame.select_dtypes("number").items():
        preceding, last_value = column.astype(float).iloc[:-1], column.astype(float).iloc[-1]
        if (
            last_value
            and preceding.nunique() > 1
            and np.isclose([preceding.sum(), preceding.mean()], last_value, 1e-3, 0).any()
        ):
            raise FileFormatError(
                f"row {len(frame)} ('{label}') is an aggregate row: {name}={last_value:g} "
                f"equals the sum or mean of rows 1-{len(frame) - 1}; remove it"
            )
