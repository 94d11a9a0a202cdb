"""R's rounding and formatting of doubles."""

import math
import sys
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike, NDArray

_MAX_DIGITS = sys.float_info.dig
_MAX_EXPONENT = sys.float_info.max_10_exp


def format_numbers(
    values: Iterable[float], digits: int = 7, *, nan: str = "NA", trim: bool = False
) -> list[str]:
    """Return R's `format(values, digits = digits)`, which also prints vectors and columns.

    All numbers share one notation, and enough decimals to show each to `digits` significant digits.
    They are padded to one width unless `trim`. `nan` is the text for NaN, which represents both
    `NA` and `NaN`.
    """
    # Adding zero turns -0.0 into 0.0: R never prints a negative zero.
    numbers = [float(value) + 0.0 for value in values]
    width, format_spec = _choose_format([x for x in numbers if math.isfinite(x)], digits)
    special = {"nan": nan, "inf": "Inf", "-inf": "-Inf"}
    texts = [format(x, format_spec) if math.isfinite(x) else special[str(x)] for x in numbers]
    if trim:
        return texts
    width = max([width, *map(len, texts)])
    return [text.rjust(width) for text in texts]


def format_number(x: float, digits: int = 7, *, nan: str = "NA") -> str:
    """Return R's `format(x, digits = digits)`. R deparses with 15 digits."""
    return format_numbers([x], digits, nan=nan, trim=True)[0]


def _choose_format(finite: list[float], digits: int) -> tuple[int, str]:
    """Return the common width and format specification: fixed notation unless it is wider."""
    if not finite:
        return 0, ""
    integer_digits = decimals = significant_digits = 0
    exponent_digits = 2
    for x in finite:
        mantissa, power = f"{abs(x):.{digits - 1}e}".split("e")
        exponent = int(power)
        required_digits = max(len(mantissa.replace(".", "").rstrip("0")), 1)
        integer_width = max(exponent + 1, 1)
        if required_digits == 1 and exponent > 0:
            # 9996 is 1e+04 to three digits, yet fixed notation writes it in four characters.
            integer_part = f"{abs(x):.{max(digits - exponent, 0)}f}".partition(".")[0]
            integer_width = min(len(integer_part), integer_width)
        integer_digits = max(integer_digits, (x < 0) + integer_width)
        decimals = max(decimals, required_digits - exponent - 1)
        significant_digits = max(significant_digits, required_digits)
        exponent_digits = max(exponent_digits, len(power) - 1)
    fixed_width = integer_digits + (decimals > 0) + decimals
    scientific_width = (
        (min(finite) < 0) + significant_digits + (significant_digits > 1) + 2 + exponent_digits
    )
    if fixed_width <= scientific_width:
        return fixed_width, f".{decimals}f"
    return scientific_width, f".{significant_digits - 1}e"


def round_decimals(values: ArrayLike, digits: int = 0) -> NDArray[np.float64]:
    """Return R's `round`: the nearest number with `digits` decimals, with ties to even.

    Distances are computed in double precision (`?round`), so 0.15 gives 0.1 and 0.65 gives 0.7.
    """
    x = np.asarray(values, dtype=np.float64)
    if digits == 0:
        return np.asarray(np.rint(x))
    magnitude = np.abs(x)
    with np.errstate(all="ignore"):
        first, second = _split_power_of_ten(np.asarray(max(digits, -_MAX_EXPONENT), np.float64))
        scaled = magnitude * first * second
        floor = np.floor(scaled)
        below, above = floor / first / second, np.ceil(scaled) / first / second
        distance_below, distance_above = magnitude - below, above - magnitude
        rounded = np.where(
            (distance_below < distance_above)
            | ((distance_below == distance_above) & (floor % 2 == 0)),
            below,
            above,
        )
        exceeds_precision = digits + (np.frexp(magnitude)[1] - 0.5) * math.log10(2) > _MAX_DIGITS
    return np.where(exceeds_precision | ~np.isfinite(rounded), x, np.copysign(rounded, x))


def signif(values: ArrayLike, digits: int = 6) -> NDArray[np.float64]:
    """Return R's `signif`: scale to `digits` integer digits, round half to even, and scale back."""
    x = np.asarray(values, dtype=np.float64)
    with np.errstate(all="ignore"):
        shift = max(digits, 1) - 1 - np.floor(np.log10(np.abs(x)))
        # A negative power of ten is inexact, so large numbers are divided by the positive one.
        first, second = _split_power_of_ten(np.abs(shift))
        small = np.rint(x * first * second) / first / second
        rounded = np.where(shift > 0, small, np.rint(x / first) * first)
    return np.where(np.isfinite(rounded), rounded, x)


def _split_power_of_ten(
    exponent: NDArray[np.float64],
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return two factors of 10^exponent, which scale subnormal numbers without overflow."""
    first = np.minimum(exponent, _MAX_EXPONENT)
    return 10.0**first, 10.0 ** (exponent - first)
