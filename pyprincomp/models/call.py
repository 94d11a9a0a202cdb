"""A call of `lm`, `princomp` or `prcomp`, and its text in R."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from pyprincomp.formula.row_selection import normalize_na_action
from pyprincomp.models.data_selection import DataSelection
from pyprincomp.rlang.deparser import deparse, deparse_lines
from pyprincomp.rlang.parser import parse_expression
from pyprincomp.rlang.syntax_tree import Argument, Call, Constant, Name, Node

R_ARGUMENT_NAMES = frozendict(
    na_action="na.action", singular_ok="singular.ok", scale="scale.", rank="rank."
)
"""R's name for each keyword argument that Python spells differently."""
_SCALAR_TYPES = (int, float, str)
_INLINE_TYPES = (*_SCALAR_TYPES, Name, np.number, np.bool_)


@dataclass(frozen=True)
class ModelCall:
    """A call of a model function, from a fit, a saved result, a test case or the command line.

    Attributes
    ----------
    function : str
        "lm", "princomp" or "prcomp".
    arguments : mapping of str to object
        The keyword arguments under their Python names. A formula is under "formula", also for
        principal components. An R expression is a string or a syntax tree.
    selection : DataSelection
        The rows, columns and transforms that a call read from R applies to its data.
    text : str
        The source text of a call read from R, on one line. Otherwise empty.
    unsupported : tuple of str
        The source text of each argument that could not be translated from R.
    """

    function: str
    arguments: Mapping[str, Any] = field(default_factory=dict)
    selection: DataSelection = field(default=DataSelection())
    text: str = field(default="", compare=False)
    unsupported: tuple[str, ...] = ()

    @classmethod
    def from_arguments(cls, function: str, **arguments: object) -> ModelCall:
        """Build the call that a fit prints, from `arguments` in R's order.

        None is omitted. An array is replaced by its parameter's name, as in `weights = weights`,
        so the call holds no reference to the data.
        """
        expressions = {
            name: _convert_argument(name, value) if _is_printed_inline(name, value) else Name(name)
            for name, value in arguments.items()
            if value is not None
        }
        return cls(function, expressions)

    def parse_argument(self, name: str) -> Node:
        """Return the syntax tree of the argument `name`."""
        expression = _convert_argument(name, self.arguments[name])
        return parse_expression(expression) if isinstance(expression, str) else expression

    def with_formula(self, node: Node) -> ModelCall:
        """Return a copy whose formula is `node`."""
        return replace(self, arguments={**self.arguments, "formula": node})

    def format_lines(self) -> list[str]:
        """Return the lines that R prints under `Call:`."""
        return deparse_lines(self._build_tree())

    def __str__(self) -> str:
        return self.text or deparse(self._build_tree())

    def _build_tree(self) -> Node:
        arguments = (
            Argument(R_ARGUMENT_NAMES.get(name, name), self.parse_argument(name))
            for name in self.arguments
        )
        return Call(Name(self.function), tuple(arguments))


def format_argument(name: str, value: object) -> str:
    """Return `name = value` in R. An expression is not parsed, so it may be invalid."""
    expression = _convert_argument(name, value)
    text = expression if isinstance(expression, str) else deparse(expression)
    return f"{R_ARGUMENT_NAMES.get(name, name)} = {text}"


def omit_default[T](value: T, default: object) -> T | None:
    """Return `value`, or None if it is a scalar that equals `default`."""
    return None if isinstance(value, _SCALAR_TYPES) and value == default else value


def get_data_name(data: object, otherwise: str) -> Name:
    """Return the name in `data.attrs["name"]`, or `otherwise` if there is none."""
    attributes = getattr(data, "attrs", None)  # In a Dask frame, this may be a column.
    name = attributes.get("name") if isinstance(attributes, Mapping) else None
    return Name(name if isinstance(name, str) and name else otherwise)


def build_literal(value: Any) -> Node:
    """Return the R literal for a scalar, a vector, a list of rows or a mapping of those."""
    if isinstance(value, Mapping):
        items = (Argument(str(key), build_literal(item)) for key, item in value.items())
        return Call(Name("list"), tuple(items))
    if isinstance(value, list | tuple | np.ndarray):
        items = (Argument("", build_literal(item)) for item in value)
        return Call(Name("rbind" if np.ndim(value) == 2 else "c"), tuple(items))
    if isinstance(value, str):
        return Constant(value)
    if isinstance(value, bool | np.bool_):
        return Constant(bool(value))
    if value is None or math.isnan(value):
        return Constant(math.nan, "NA")
    return Constant(float(value))


def _is_printed_inline(name: str, value: Any) -> bool:
    if name == "contrasts":
        return all(isinstance(contrast, str) for contrast in value.values())
    return isinstance(value, _INLINE_TYPES)


def _convert_argument(name: str, value: Any) -> Node | str:
    """Return the argument as an R expression: a syntax tree, or text that is not yet parsed."""
    if isinstance(value, str):
        return Name(f"na.{normalize_na_action(value)}") if name == "na_action" else value
    if isinstance(value, Node):
        return value
    if name == "covmat" and isinstance(value, Mapping):
        value = {key.replace("_", "."): item for key, item in value.items()}
    return build_literal(value)
