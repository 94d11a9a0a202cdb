"""Conversion of the records that r/records.R writes to cases."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pyprincomp.conformance.corpus.cases import Response
from pyprincomp.conformance.corpus.fit_inputs import NewRows, PcaInputs, RegressionInputs
from pyprincomp.conformance.corpus.script_cases import ScriptCase
from pyprincomp.models.call import R_ARGUMENT_NAMES, ModelCall
from pyprincomp.results.quantities import DEFAULT_QUANTITIES, QUANTITIES, Quantity
from pyprincomp.rlang.names import is_row_number

type Record = dict[str, Any]

_PYTHON_ARGUMENT_NAMES = frozendict((r_name, name) for name, r_name in R_ARGUMENT_NAMES.items())
_FLAG_ARGUMENTS = frozenset({"cor", "scores", "fix_sign", "retx"})
_PREDICTIONS = (
    "predictions",
    "prediction_std_errors",
    "confidence_interval",
    "prediction_interval",
)
_INTERVALS = frozenset({"confint", "confidence_interval", "prediction_interval"})
_QUANTITY_GROUPS = frozendict(
    {name: (name,) for name in ("aic", "bic", "log_lik", "vcov", "confint")}
    | {
        "fit": (*sorted(DEFAULT_QUANTITIES), "coefficient_names"),
        "anova": ("anova_df", "anova_sum_sq", "anova_mean_sq", "anova_f", "anova_p"),
        "predictions": _PREDICTIONS,
    }
)
"""The quantities that R computes for each fit, and for each request of the script."""


def build_quantity_requests() -> dict[str, dict[str, Any]]:
    """Return answer.R's request for each group of quantities, by kind of fit and group."""

    def build_request(quantities: list[Quantity]) -> dict[str, Any]:
        return {"arrays": {quantity.name: quantity.r_expression for quantity in quantities}}

    return {
        kind: {
            group: build_request([table[name] for name in names if name in table])
            for group, names in _QUANTITY_GROUPS.items()
            if table.keys() & set(names)
        }
        for kind, table in QUANTITIES.items()
    }


def build_cases(records: Iterable[Record], script: str) -> list[ScriptCase]:
    """Return a case for each fit in `records`, with the requests that the script made of it."""
    fits: list[Record] = []
    latest_fits: dict[str, Record] = {}
    provenance: dict[str, str] = {}
    unsupported_fits: dict[str, str] = {}
    for record in records:
        if "unsupported" in record:
            unsupported_fits[record["location"][0]] = record["unsupported"][0]
            continue
        if "provenance" in record:
            provenance = {name: value[0] for name, value in record["provenance"].items()}
            continue
        (fingerprint,) = record["fingerprint"]
        if "requested" in record:
            if fingerprint in latest_fits:
                latest_fits[fingerprint]["requests"].append(record)
        # A step that changes nothing returns a fit that is already recorded.
        elif not (record.get("is_selected") and fingerprint in latest_fits):
            latest_fits[fingerprint] = record | {"requests": []}
            fits.append(latest_fits[fingerprint])
    provenance["route"] = "Rscript"
    case_ids = _assign_ids(fits, script)
    cases = [_build_case(*pair, script, provenance) for pair in zip(fits, case_ids, strict=True)]
    return [replace(case, unsupported_fits=unsupported_fits) for case in cases[:1]] + cases[1:]


def _get_function(fit: Record) -> str:
    return "lm" if fit["kind"] == ["mlm"] else str(fit["kind"][0])


def _assign_ids(fits: Sequence[Record], script: str) -> list[str]:
    """Return ids such as "lm/a.R:5", with "/1", "/2", ... if the line makes several fits."""
    stems = []
    for fit in fits:
        (location,) = fit["location"]
        file_name, _, line = location.rpartition(":")
        is_sourced = file_name != script.rpartition("/")[2]
        stems.append(f"{_get_function(fit)}/{script}{f'/{location}' if is_sourced else f':{line}'}")
    totals, counts = Counter(stems), Counter[str]()
    case_ids = []
    for stem in stems:
        counts[stem] += 1
        case_ids.append(stem if totals[stem] == 1 else f"{stem}/{counts[stem]}")
    return case_ids


def _build_case(fit: Record, case_id: str, script: str, provenance: Record) -> ScriptCase:
    table, function = QUANTITIES[fit["kind"][0]], _get_function(fit)
    values, requested = dict(fit["values"]), set[str]()
    predictions: dict[bytes, Record] = {}
    interval_levels: dict[str, set[float]] = {}
    nested_anovas = []
    for request in fit["requests"]:
        for name in _INTERVALS.intersection(request["requested"]):
            interval_levels.setdefault(name, set()).update(request["level"].tolist())
        if "p_values" in request:
            nested_anovas.append(request["p_values"])
        elif "new_rows" in request:
            predictions[request["new_rows"]["x"].tobytes() + _encode_offset(request)] = request
            requested.update(request["requested"])
        else:
            values |= request["values"]
            requested.update(request["values"])
    for name in requested.intersection(_PREDICTIONS):
        if all(name in request["values"] for request in predictions.values()):
            values[name] = np.concatenate([x["values"][name] for x in predictions.values()])
    new_rows = _stack_new_rows([request["new_rows"] for request in predictions.values()])
    build_inputs = _build_regression_inputs if function == "lm" else _build_pca_inputs
    # An empty value is one that R does not define, as the F test of a model without predictors.
    values = {
        name: value if table[name].axes else float(value.item())
        for name, value in values.items()
        if table[name].axes or value.size == 1
    }
    (location,) = fit["location"]
    return ScriptCase(
        case_id,
        f"Recorded from {location}.",
        "edge",
        ModelCall(function, _convert_arguments(fit), text=fit["call"][0]),
        None,
        reference_response=Response(values),
        provenance=provenance,
        script=script,
        location=location,
        inputs=build_inputs(fit, new_rows),
        requested=frozenset(requested & values.keys()),
        interval_levels={name: tuple(sorted(x)) for name, x in sorted(interval_levels.items())},
        nested_anovas=tuple(nested_anovas),
    )


def _encode_offset(request: Record) -> bytes:
    return np.asarray(request["new_rows"].get("offset", ())).tobytes()


def _convert_arguments(fit: Record) -> dict[str, Any]:
    arguments: dict[str, Any] = {}
    for r_name, value in fit["arguments"].items():
        name = _PYTHON_ARGUMENT_NAMES.get(r_name, r_name)
        if name in _FLAG_ARGUMENTS or value.dtype == bool:
            arguments[name] = bool(value[0])
        elif name in ("center", "scale"):
            arguments[name] = value.tolist()
        else:
            arguments[name] = int(value[0]) if name == "rank" else float(value[0])
    if covmat := fit.get("covmat"):
        arguments["covmat"] = {
            name: value.item() if name == "n_obs" else value.tolist()
            for name, value in covmat.items()
            if np.isfinite(value).all()
        }
    return arguments


def _convert_variable(value: Any) -> Any:
    if not isinstance(value, Mapping):
        return value
    codes = np.maximum(value["codes"], 0) - 1  # NA is the most negative integer.
    levels = pd.Index(value.get("levels", ()))
    if not levels.is_unique:  # addNA() on a factor that has the level "NA"
        levels = pd.Index([*levels[:-1], "<NA>"])
    return pd.Categorical.from_codes(codes, levels, ordered=bool(value["is_ordered"][0]))


def _convert_row_names(names: Any) -> pd.Index[Any]:
    if isinstance(names, list) and all(map(is_row_number, names)):
        names = list(map(int, names))
    return pd.Index(np.asarray(names, np.int64) if not _has_strings(names) else names)


def _has_strings(names: Any) -> bool:
    return len(names) > 0 and isinstance(names[0], str)


def _stack_new_rows(parts: list[Record]) -> NewRows | None:
    if not parts:
        return None

    def stack(values: list[Any]) -> Any:
        if isinstance(values[0], Mapping):
            return _convert_variable({**values[0], "codes": stack([x["codes"] for x in values])})
        return np.concatenate(values)

    return NewRows(
        stack([part["x"] for part in parts]),
        tuple(len(part["x"]) for part in parts),
        stack([part["offset"] for part in parts]) if "offset" in parts[0] else None,
        {
            name: stack([part["variables"][name] for part in parts])
            for name in parts[0].get("variables", ())
        },
    )


def _build_regression_inputs(fit: Record, new_rows: NewRows | None) -> RegressionInputs:
    response_column_names = fit.get("response_column_names")
    return RegressionInputs(
        x=fit["x"],
        column_names=tuple(fit.get("column_names", ())),
        row_names=_convert_row_names(fit["row_names"]),
        assign=tuple(map(int, fit.get("assign", ()))),
        terms={label: tuple(names) for label, names in fit["terms"].items()},
        has_intercept=bool(fit["has_intercept"][0]),
        y=fit["y"],
        response_name=fit["response_name"][0],
        response_column_names=response_column_names and tuple(response_column_names),
        weights=fit.get("weights"),
        offset=fit.get("offset"),
        variables={name: _convert_variable(value) for name, value in fit["variables"].items()},
        contrasts={
            name: value[0] if isinstance(value, list) else value
            for name, value in fit["contrasts"].items()
        },
        polynomial_inputs=fit.get("polynomial_inputs", {}),
        omitted_row_names=_convert_row_names(fit.get("omitted_row_names", [])),
        new_rows=new_rows,
    )


def _build_pca_inputs(fit: Record, new_rows: NewRows | None) -> PcaInputs:
    default_names = (f"V{j + 1}" for j in range(len(fit["values"]["loadings"])))
    return PcaInputs(
        fit.get("x"),
        tuple(fit.get("column_names", default_names)),
        _convert_row_names(fit.get("row_names", [])),
        new_rows,
    )
