"""Convert a column of text cells to numbers, logicals or strings, and report ambiguous cells."""

import re
import unicodedata
from collections.abc import Callable, Collection
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pyprincomp.errors import FileFormatError, truncate_text, warn
from pyprincomp.readers.tables.decimal_marks import (
    DECIMAL_ADVICE,
    GROUPED_NUMBER_PATTERNS,
    INTEGER_PATTERN,
    NUMBER_PATTERNS,
    has_unambiguous_decimal_mark,
    is_number,
    remove_grouping,
)
from pyprincomp.rlang.invalid_cells import InvalidCell

_AMOUNT = re.compile(r"-?[$€£¥]\s?-?[\d.,]+|[-+]?[\d.,]+\s?[%$€£¥]")
_LOGICAL = frozendict({"T": True, "F": False, "TRUE": True, "FALSE": False})
_MISSING_MARKER = re.compile(r"n\.?/?[ad]\.?|null|none|missing|#.*|\W*|[<>].*", re.IGNORECASE)
TO_ASCII = {ord("−"): "-"} | {code + 0xFEE0: chr(code) for code in range(0x21, 0x7F)}
_MAX_SAMPLED_LEVELS = 2000  # Enough to distinguish names from numbers.
_SMALL_COUNT = 10
_MAX_INTEGER = 2**31 - 1

type CellDescriber = Callable[[int], str]


def convert_integers(values: NDArray[np.float64]) -> Any:
    """Return whole numbers as R's integers, nullable if any is NaN, or as doubles past 32 bits."""
    is_missing = np.isnan(values)
    if is_missing.all() or (np.abs(values) > _MAX_INTEGER).any():
        return values
    if not is_missing.any():
        return values.astype(np.int64)
    return pd.arrays.IntegerArray(np.where(is_missing, 0, values).astype(np.int64), is_missing)


def convert_column(
    cells: pd.Series[str],
    decimal: str,
    is_explicit: bool,
    describe_row: CellDescriber,
    na_strings: Collection[str],
) -> Any:
    """Return `cells` as numbers, logicals or strings. `describe_row` locates a row in messages.

    `is_explicit` says that the user gave `decimal`, so that any other mark separates thousands.
    """
    if _are_identifiers(cells):  # Finding the levels would take as long as parsing the file.
        return _mask_missing(normalize_unicode(pd.Index(cells.array)), na_strings)
    codes, distinct = pd.factorize(cells)
    texts = normalize_unicode(pd.Index(distinct))
    step = 1 + len(texts) // _MAX_SAMPLED_LEVELS

    def strip_levels(step: int = 1) -> list[str]:
        levels = map(str.strip, texts[::step].tolist())
        return ["NA" if level in na_strings else level for level in levels]

    sampled_levels = [level for level in strip_levels(step) if level not in ("", "NA")]
    if (
        sampled_levels
        and step == 1
        and all(parse_logical(cell) is not None for cell in sampled_levels)
    ):
        logicals = pd.array(list(map(parse_logical, strip_levels())), dtype="boolean").take(codes)
        return logicals if logicals.isna().any() else logicals.to_numpy(dtype=bool)

    def describe_level(level: int) -> str:
        return f"{describe_row(int(np.argmax(codes == level)))} holds {truncate_text(texts[level])}"

    is_all_missing = not sampled_levels and ("NA" in na_strings or "NA" not in texts)
    if is_all_missing or any(_is_numeric(cell.translate(TO_ASCII)) for cell in sampled_levels):
        numbers = _parse_levels(
            strip_levels(), np.bincount(codes), decimal, is_explicit, describe_level
        )
        if numbers is not None:
            return numbers[codes]
    elif sampled_levels and all(map(_AMOUNT.fullmatch, sampled_levels)):
        example = describe_level(strip_levels().index(sampled_levels[0]))
        warn(f"{example}, so the column is text; remove the symbols")
    if step == 1:
        _check_spellings(texts.tolist(), np.bincount(codes), describe_level)
    levels = _mask_missing(texts, na_strings)
    return cells.array if levels.equals(distinct.array) else levels.take(codes)


def _are_identifiers(cells: pd.Series[str]) -> bool:
    """Return whether evenly spaced `cells` are many, distinct, and start with a letter."""
    if len(cells) < _MAX_SAMPLED_LEVELS:
        return False
    sample = cells.iloc[:: len(cells) // _MAX_SAMPLED_LEVELS]
    return sample.is_unique and bool(sample.str.match("[A-Za-z]").all())


def _mask_missing(texts: pd.Index[str], na_strings: Collection[str]) -> Any:
    # As in read.csv, only `na_strings` are missing: an empty cell, None and N/A are levels.
    # Leading and trailing spaces are part of a level.
    is_missing = texts.isin(na_strings)
    return (texts.where(~is_missing) if is_missing.any() else texts).array


def normalize_unicode(texts: pd.Index[str]) -> pd.Index[str]:
    """Return `texts` in Unicode's composed form, NFC."""
    if texts.str.isascii().all():
        return texts
    return pd.Index([unicodedata.normalize("NFC", text) for text in texts.tolist()], dtype="str")


def normalize_numbers(cells: pd.Series[str], decimal: str) -> NDArray[Any]:
    """Return `cells` as strings, with each number in ASCII and with a decimal point."""
    texts = [unicodedata.normalize("NFC", cell.strip()) for cell in cells.tolist()]
    ascii_texts = [text.translate(TO_ASCII).replace("< ", "<") for text in texts]
    number = NUMBER_PATTERNS["," if has_unambiguous_decimal_mark(ascii_texts, ",") else decimal]
    normalized = (
        ascii_text.replace(",", ".") if number.fullmatch(ascii_text.lstrip("<")) else text
        for ascii_text, text in zip(ascii_texts, texts, strict=True)
    )
    return np.array(list(normalized), dtype=object)


def parse_logical(cell: str) -> bool | None:
    return _LOGICAL.get(cell.upper() if len(cell) > 1 else cell)


def _is_numeric(cell: str) -> bool:
    return is_number(cell) or bool(GROUPED_NUMBER_PATTERNS.fullmatch(cell))


def _parse_levels(
    levels: list[str],
    counts: NDArray[np.intp],
    decimal: str,
    is_explicit: bool,
    describe_level: CellDescriber,
) -> Any:
    """Return the numeric value of each level, or None if the column is text.

    Text among numbers becomes an `InvalidCell`, which raises an error when a model uses it.
    """
    cells = [level if level.isascii() else level.translate(TO_ASCII) for level in levels]
    is_missing = np.array([cell in ("", "NA") for cell in cells], dtype=bool)
    other = "," if decimal == "." else "."
    if is_explicit:
        cells = [remove_grouping(cell, decimal) for cell in cells]
    elif has_unambiguous_decimal_mark(cells, other) and not any(decimal in cell for cell in cells):
        decimal = other
    is_valid = np.array(
        [bool(NUMBER_PATTERNS[decimal].fullmatch(cell)) for cell in cells], dtype=bool
    )
    invalid_levels = np.flatnonzero(~is_valid & ~is_missing).tolist()
    normalized = (cell.replace(",", ".") for cell in cells)
    values = np.array(
        [float(c) if ok else np.nan for c, ok in zip(normalized, is_valid, strict=True)]
    )
    if not invalid_levels:
        are_integers = all(
            INTEGER_PATTERN.fullmatch(cell) for cell in cells if cell not in ("", "NA")
        )
        return convert_integers(values) if are_integers else values
    text_levels = [level for level in invalid_levels if not _is_numeric(cells[level])]
    if not text_levels:
        cause = (
            "a thousands separator"
            if GROUPED_NUMBER_PATTERNS.fullmatch(cells[invalid_levels[0]])
            else "another mark"
        )
        advice = "save the numbers with one decimal mark and no thousands separators"
        raise FileFormatError(
            f"{describe_level(invalid_levels[0])}, with {cause} where '{decimal}' is the decimal "
            f"mark; {advice}{'' if is_explicit else f', or {DECIMAL_ADVICE}'}"
        )
    numeric_counts = np.delete(counts, [*text_levels, *np.flatnonzero(is_missing)])
    are_missing_markers = [bool(_MISSING_MARKER.fullmatch(cells[level])) for level in text_levels]
    if (
        numeric_counts.sum() < counts[text_levels].sum()
        and len(numeric_counts) <= len(text_levels)
        and not all(are_missing_markers)
    ):
        return None
    # Codes are like ticket numbers, and grades like 1, 2, 3+.
    is_code = (
        len(text_levels) > _SMALL_COUNT and counts[text_levels].sum() > counts.sum() / _SMALL_COUNT
    )
    is_grade = (
        len(numeric_counts) <= _SMALL_COUNT
        and counts[~is_missing].min() > 1
        and not any(are_missing_markers)
    )
    if not (is_code or is_grade):
        mixed = values.astype(object)
        for count, level in enumerate([*text_levels, *sorted({*invalid_levels} - {*text_levels})]):
            if count < _SMALL_COUNT:  # Locating a cell rereads the file, so limit it.
                message = (
                    f"{describe_level(level)}, but the column is otherwise numeric; correct the "
                    "cell, write NA for a missing value or list its marker in na_strings "
                    "(--na-strings on the command line), or remove a row that is not data"
                )
            mixed[level] = InvalidCell.with_message(levels[level], message)
        return mixed
    warn(f"{describe_level(text_levels[0])} among numbers, so the column is text, as in R")
    return None


def _check_spellings(
    levels: list[str], counts: NDArray[np.intp], describe_level: CellDescriber
) -> None:
    """Warn of levels such as Low and LOW. Short codes (Aa, aa) are exempt."""
    most_frequent: dict[str, str] = {}
    for level in np.argsort(-counts, kind="stable").tolist():
        key = unicodedata.normalize("NFKC", levels[level]).casefold().strip().rstrip(".")
        if len(key) > 2 and most_frequent.setdefault(key, levels[level]) != levels[level]:
            warn(
                f"{describe_level(level)}, another spelling of "
                f"{truncate_text(most_frequent[key])}; they are different levels, as in R"
            )
            return
