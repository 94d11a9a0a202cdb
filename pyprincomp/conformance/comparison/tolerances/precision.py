"""The arithmetic that an implementation is held to."""

from dataclasses import dataclass, replace
from numbers import Real

import numpy as np

from pyprincomp.errors import ArgumentError


@dataclass(frozen=True)
class Precision:
    """The constants of one floating-point format, and the digits that the user requires."""

    epsilon: float = float(np.finfo(np.float64).eps)
    smallest_p: float = 1e-250
    """Below this, R's own tail probabilities are unreliable."""
    ceiling: float = 1e-5
    """The largest relative tolerance of an element that R's method computes more accurately."""
    default_tolerance: float = 2e-10
    """The relative tolerance where there is no data to derive one from."""
    digits: float | None = None
    """If set, the correct significant digits that a match needs, in place of the error bound."""
    is_screening: bool = False
    """Whether a minority of near-zero elements gets the ceiling, without replicates."""
    uses_bounds: bool = False
    """Whether each tolerance is its error bound, without replicates. No verdict depends on this."""


MAX_REQUIRED_DIGITS = 15
DOUBLE = Precision()
SINGLE = Precision(float(np.finfo(np.float32).eps), 1e-30, ceiling=1e-3, default_tolerance=1e-4)
PRECISIONS = frozendict(float64=DOUBLE, float32=SINGLE)


def get_precision(name: str, digits: float | None = None) -> Precision:
    if name not in PRECISIONS:
        raise ArgumentError(f"precision must be 'float64' or 'float32', not {name!r}")
    is_number = isinstance(digits, Real) and not isinstance(digits, bool)
    if digits is not None and not (is_number and 1 <= digits <= MAX_REQUIRED_DIGITS):
        raise ArgumentError(
            f"digits must be a number from 1 to {MAX_REQUIRED_DIGITS}, the most that a double "
            f"always holds, not {digits!r}"
        )
    return replace(PRECISIONS[name], digits=digits)
