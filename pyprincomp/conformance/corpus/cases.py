"""A test case, its data, its fit by pyprincomp, and an implementation's response to it."""

from collections.abc import Container, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pyprincomp import datasets
from pyprincomp.datasets import JsonTable
from pyprincomp.errors import IS_WARNING_SUPPRESSED, InputError
from pyprincomp.models.call import ModelCall, build_literal, format_argument
from pyprincomp.models.labels import label_vector, make_index
from pyprincomp.models.lm.anova import anova
from pyprincomp.models.lm.aov import AovModel
from pyprincomp.models.lm.inference import COEFFICIENT_COLUMNS
from pyprincomp.models.lm.model import LinearModel
from pyprincomp.models.pca.model import PrincipalComponents
from pyprincomp.models.registry import MODEL_FUNCTIONS, fit_model, get_parameter_names
from pyprincomp.numerics.arrays import FloatArray
from pyprincomp.results import serialization
from pyprincomp.results.quantities import DEFAULT_QUANTITIES, QUANTITIES, Quantity
from pyprincomp.rlang.deparser import deparse, quote_name
from pyprincomp.rlang.environment import convert_to_r_value
from pyprincomp.rlang.factors import coerce_to_factor
from pyprincomp.rlang.values import Factor, Numeric

_SELECTORS = frozenset({"formula", "columns", "versus"})
"""The arguments of a case that select its variables, and are not keyword arguments in R."""


@contextmanager
def suppress_warnings() -> Iterator[None]:
    """Suppress `PyprincompWarning` and floating-point warnings, as internal fits require."""
    with IS_WARNING_SUPPRESSED.set(True), np.errstate(all="ignore"):
        yield


@dataclass(frozen=True)
class Dataset:
    """A JSON `table`, and the `name` that it has in R's printed call."""

    name: str
    table: JsonTable

    @cached_property
    def variables(self) -> dict[str, Any]:
        return datasets.decode_columns(self.table)

    @cached_property
    def digest(self) -> str:
        return serialization.compute_digest(self.table)

    @cached_property
    def frame(self) -> Any:
        """A DataFrame or, where there is a matrix variable, a mapping."""
        if any(values.ndim > 1 for values in self.variables.values()):
            return self.variables
        frame = pd.DataFrame(self.variables, index=self.table.get("row_names"))
        frame.attrs["name"] = self.name
        return frame

    def format_selection(self, columns: list[str] | None) -> str:
        """Return the R code that selects `columns`, or all columns if None."""
        name, all_columns = quote_name(self.name), list(self.table["data"])
        if columns is None or columns == all_columns:
            return name
        if columns and columns == all_columns[: len(columns)]:
            return f"{name}[1:{len(columns)}]"
        return f"{name}[{deparse(build_literal(columns))}]"

    @classmethod
    def from_frame(cls, frame: pd.DataFrame) -> Dataset:
        """Encode `frame` as a JSON table."""
        frame = frame.copy(deep=False)
        factors: dict[str, Factor] = {}
        for label, column in frame.items():
            if isinstance(column.dtype, pd.CategoricalDtype):
                factor = coerce_to_factor(convert_to_r_value(column, str(label)))
                factors[str(label)] = factor
                # Levels are strings, because R would name the double 100000 "1e+05".
                frame[label] = pd.Categorical.from_codes(factor.codes, pd.Index(factor.levels))
        cells = frame.astype(object).where(frame.notna(), None)
        table: dict[str, Any] = {
            "data": {str(name): serialization.encode_json_value(cells[name]) for name in frame}
        }
        if factors:
            table["levels"] = {name: list(factor.levels) for name, factor in factors.items()}
            table["ordered"] = [name for name, factor in factors.items() if factor.is_ordered]
        if integers := [str(name) for name in frame if _is_integer_column(frame[name])]:
            table["integers"] = integers
        if not frame.index.equals(pd.RangeIndex(len(frame))):
            table["row_names"] = [str(label) for label in frame.index]
        return cls(frame.attrs.get("name", "data"), table)


def _is_integer_column(column: pd.Series[Any]) -> bool:
    """Return whether `column` has R's integer type, which overflows and prints differently."""
    if pd.api.types.infer_dtype(column, skipna=True) != "integer":
        return False
    value = convert_to_r_value(column, str(column.name))
    return isinstance(value, Numeric) and value.kind == "integer"


def label_covmat(covmat: Any, columns: list[str]) -> Any:
    """Return the argument `covmat` with `columns` as the names of its matrix."""
    if isinstance(covmat, Mapping):
        return {**covmat, "cov": label_covmat(covmat["cov"], columns)}
    return pd.DataFrame(covmat, index=columns, columns=columns, dtype=float)


@dataclass(frozen=True, eq=False)
class FitQuantities:
    """The quantities of a pyprincomp `fit`, each computed on first use.

    Predictions need `newdata`, and the nested anova needs `reduced_fit`.
    """

    fit: Any
    newdata: Any = None
    reduced_fit: Any = None
    _values: dict[str, Any] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        fit = self.fit
        if isinstance(fit, AovModel):  # Its summary is another table than the quantities need.
            fit = LinearModel(**{field.name: getattr(fit, field.name) for field in fields(fit)})
        # Reports number rows from 1, as R does.
        object.__setattr__(self, "fit", replace(fit, rows=fit.rows.number_from_one()))

    @cached_property
    def kind(self) -> str:
        """The fit's key in `QUANTITIES`."""
        if isinstance(self.fit, PrincipalComponents):
            return str(self.fit.function)
        return "lm" if self.fit.solution.y.ndim == 1 else "mlm"

    @property
    def row_counts(self) -> dict[str, int]:
        rows = self.fit.rows
        counts = {"rows used": len(rows), "rows dropped": len(rows.omitted)}
        return counts if rows.total_count else {}

    @cached_property
    def summary(self) -> Any:
        return self.fit.summary()

    @cached_property
    def coefficient_tests(self) -> dict[str, pd.Series[float]]:
        """The columns of the summary's table, with NaN for the aliased rows that R omits."""
        index = make_index(self.fit.design.column_names)
        return {
            name: label_vector(self.summary.coefficient_tests[:, j], index)
            for j, name in enumerate(COEFFICIENT_COLUMNS)
        }

    @property
    def fstatistic(self) -> Any:
        return self.summary.fstatistic or (None, None, None)

    @cached_property
    def anova(self) -> pd.DataFrame:
        return anova(self.fit)

    def get_quantity(self, name: str) -> Any:
        """Return the quantity `name`, or None if it is undefined for this fit."""
        if name not in self._values:
            self._values[name] = self._compute_quantity(QUANTITIES[self.kind][name])
        return self._values[name]

    def get_array(self, name: str) -> FloatArray:
        """Return the numeric quantity `name` without its labels, or NaN if it is undefined."""
        value = self.get_quantity(name)
        # numpy is slow to find that a pandas object has no array interface.
        is_labelled = isinstance(value, pd.Series | pd.DataFrame)
        return np.asarray(value.to_numpy() if is_labelled else value, float)

    def get_quantities(self, names: Container[str]) -> dict[str, Any]:
        """Return the quantities in `names` that are defined, in the order of `QUANTITIES`."""
        values = {name: self.get_quantity(name) for name in QUANTITIES[self.kind] if name in names}
        return {name: value for name, value in values.items() if value is not None}

    def get_default_quantities(self, *, names: bool = False) -> dict[str, Any]:
        """Return `DEFAULT_QUANTITIES` and, if `names`, the variable or coefficient names."""
        labels = ("variable_names", "coefficient_names") if names else ()
        return self.get_quantities(DEFAULT_QUANTITIES.union(labels))

    def _compute_quantity(self, quantity: Quantity) -> Any:
        inputs = {"newdata": self.newdata, "versus": self.reduced_fit}
        if quantity.extra in inputs and inputs[quantity.extra] is None:
            return None
        with suppress_warnings(), suppress(InputError):
            return quantity.extract(self)
        return None


@dataclass(frozen=True)
class Response:
    """An implementation's quantities, its error message, or its reason to skip the case."""

    values: Mapping[str, Any] = field(default_factory=dict)
    error: str | None = None
    skip: str | None = None
    design: Mapping[str, Any] | None = None
    """For lm, the body of a request without a formula: R's design matrix, response and weights."""


@dataclass(frozen=True, eq=False)
class Case:
    """A call and its data. `extras` selects optional quantities by `Quantity.extra`."""

    id: str
    description: str
    profile: str
    call: ModelCall
    """Its arguments may include `columns`, the variables of a call without a formula, and
    `versus`, the formula of the reduced model in a nested anova."""
    data: Dataset | None
    newdata: Dataset | None = None
    extras: tuple[str, ...] = ()
    reference_response: Response | None = None
    """R's recorded response. If None, pyprincomp's fit is the reference."""
    provenance: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        # A saved corpus is untrusted input, and its function and argument names are passed to R.
        function, names = self.call.function, self.call.arguments.keys()
        if function not in MODEL_FUNCTIONS or names - _SELECTORS - get_parameter_names(function):
            raise TypeError(f"unknown function or option: {function}, {list(names)}")

    @property
    def data_digest(self) -> str | None:
        """The SHA-256 of the case's data, if it has any."""
        return self.data.digest if self.data else None

    def format_call(self) -> str:
        """Return the call as R code, with the formula and the data as positional arguments."""
        arguments = self.call.arguments
        parts = [arguments["formula"]] if "formula" in arguments else []
        if self.data is not None:
            parts.append(self.data.format_selection(arguments.get("columns")))
        parts += [format_argument(*item) for item in arguments.items() if item[0] not in _SELECTORS]
        return f"{self.call.function}({', '.join(parts)})"

    @cached_property
    def own_fit(self) -> FitQuantities | InputError:
        """The fit by pyprincomp, or the error that the call or `newdata` raises."""
        arguments, newdata = self.call.arguments, self.newdata and self.newdata.frame
        try:
            with suppress_warnings():
                fit = self._fit_formula(arguments.get("formula"))
                reduced = self._fit_formula(arguments["versus"]) if "versus" in arguments else None
                if newdata is not None:
                    fit.predict(newdata)
        except InputError as error:
            return error
        return FitQuantities(fit, newdata, reduced)

    def _fit_formula(self, formula: str | None) -> Any:
        stored = self.call.arguments
        arguments = {name: value for name, value in stored.items() if name not in _SELECTORS}
        if "covmat" in arguments:
            arguments["covmat"] = label_covmat(arguments["covmat"], stored["columns"])
        data = self.data.frame if self.data else None
        if formula is not None:
            arguments["formula"] = formula
        elif self.data and stored["columns"] != list(self.data.variables):
            data = self.data.frame[stored["columns"]]
        return fit_model(replace(self.call, arguments=arguments), data)

    @property
    def kind(self) -> str:
        """The case's key in `QUANTITIES`."""
        return self.own_fit.kind if isinstance(self.own_fit, FitQuantities) else self.call.function

    @cached_property
    def quantities(self) -> list[Quantity]:
        """The quantities of a complete response to this case."""
        extras = {None, *self.extras, *self.call.arguments, self.newdata and "newdata"}
        return [quantity for quantity in QUANTITIES[self.kind].values() if quantity.extra in extras]

    def compute_own_response(self) -> Response:
        """Return pyprincomp's response, as if it were the port under test."""
        if not isinstance(self.own_fit, FitQuantities):
            return Response(error=str(self.own_fit))
        names = {quantity.name for quantity in self.quantities}
        return Response(self.own_fit.get_quantities(names))
