"""What R prints for `anova` and `aov`, and car for `Anova`, `linearHypothesis` and `vif`."""

import re
from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from pyprincomp.numerics.arrays import FloatArray
from pyprincomp.printing import layout, tables
from pyprincomp.printing.lm import format_deleted_rows
from pyprincomp.printing.printable import PrintableFrame
from pyprincomp.rlang.number_format import format_number, format_numbers

_TITLES = frozendict(
    {
        1: "Analysis of Variance Table",
        2: "Anova Table (Type II tests)",
        3: "Anova Table (Type III tests)",
    }
)
_AOV_SUMMARY_DIGITS = 4


def build_table(
    columns: Mapping[str, ArrayLike],
    index: list[str] | range,
    is_blank: NDArray[np.bool_],
    heading: list[str],
) -> pd.DataFrame:
    """Return a frame that prints under `heading`, with NaN and no text where `is_blank`."""
    values = np.where(is_blank, np.nan, np.array(list(columns.values()), float).T)
    table = PrintableFrame(values, index, list(columns), copy=False)
    return table.set_formatter(partial(_format_table, heading, is_blank))


def _format_table(
    heading: list[str], is_blank: NDArray[np.bool_], table: pd.DataFrame
) -> list[str]:
    """Return the lines of `print(anova(...))`."""
    return [*heading, *tables.format_anova_table(table, is_blank)]


def format_response_heading(response: list[str], sum_type: int) -> list[str]:
    """Return the heading for one fit. R repeats the label on each line of a long `response`."""
    return [_TITLES[sum_type], "", *(f"Response: {line}" for line in response)]


def format_models_heading(formulas: list[list[str]]) -> list[str]:
    """Return the heading for several fits, from the lines of each formula."""
    pairs = zip(format_numbers(range(1, len(formulas) + 1)), formulas, strict=True)
    return [_TITLES[1], "", *(f"Model {i}: " + "\n".join(lines) for i, lines in pairs)]


def format_hypothesis_heading(
    matrix: FloatArray,
    constants: FloatArray,
    names: Sequence[str],
    formula: list[str],
    has_covariance: bool,
) -> list[str]:
    """Return the heading of the test of `matrix` b = `constants`."""
    pairs = zip(matrix, constants, strict=True)
    equations = [_format_equation(row, constant, names) for row, constant in pairs]
    models = ["Model 1: restricted model", "Model 2: " + "\n".join(formula), ""]
    note = ["Note: Coefficient covariance matrix supplied.", ""] if has_covariance else []
    return ["", "Linear hypothesis test:", *equations, "", *models, *note]


def _format_equation(row: FloatArray, constant: float, names: Sequence[str]) -> str:
    """Return an equation with car's spacing, which also separates the sign of an exponent."""

    def format_multiplier(value: float) -> str:
        return re.sub(r"[-+]", r" \g<0> ", format_number(value, 15)).lstrip()

    terms = (
        ("  + " if value > 0 else " - ")
        + ("" if abs(value) == 1 else f"{format_multiplier(abs(value))} ")
        + name
        for value, name in zip(row, names, strict=True)
        if value
    )
    return f"{''.join(terms).removeprefix('  + ').lstrip()} = {format_multiplier(constant)}"


def format_aov_terms(table: pd.DataFrame) -> list[str]:
    """Return the `Terms:` section of `print(aov(...))`, from the `table` of its summary."""
    if table.empty:
        table = pd.DataFrame({"Sum Sq": 0.0, "Df": 0.0}, ["<empty>"])
    sums = table["Sum Sq"].to_numpy()
    is_null_model = list(table.index) == ["Residuals"]
    cells = format_numbers(sums if is_null_model else tables.zap_small(sums, 7))
    columns = list(zip(cells, format_numbers(table["Df"]), strict=True))
    rows = ["Sum of Squares", "Deg. of Freedom"]
    return ["Terms:", *layout.format_matrix(rows, table.index, columns)]


def format_aov_summary(
    has_intercept: bool, deleted_row_count: int, table: pd.DataFrame
) -> list[str]:
    """Return the lines of `summary(aov(...))`. The margin fits the omitted intercept's label."""
    if table.empty:
        return [" ".join(["    ", *table.columns]), *format_deleted_rows(deleted_row_count)]
    is_blank = np.zeros(table.shape, bool)
    is_blank[-1, 3:] = True
    width = len("(Intercept)") * has_intercept
    padded = table.rename(lambda label: label + " " * (width - layout.measure_width(label)))
    lines = tables.format_anova_table(padded, is_blank, _AOV_SUMMARY_DIGITS)
    return [*lines, *format_deleted_rows(deleted_row_count)]
