"""The cost of a comparison, as multiples of one fit's time and of the compared values' memory."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import pyprincomp
from benchmarks import jobs, report, samples
from benchmarks.memory import measure_peak_bytes
from benchmarks.samples import Shape
from benchmarks.timing import make_timer, measure_best_times

LARGE_SHAPE = Shape(1_000_000, 10)
MISMATCH_SHAPE = Shape(30_000, 10)
WIDE_SHAPE = Shape(2_000, 200)
FACTOR_ROW_COUNT, LEVEL_COUNTS = 5_000, (70, 300, 700)


def run(rounds: int) -> None:
    columns = ("comparison", "fit (ms)", "`compare` (ms)", "fits' time", "memory over the scores")
    report.print_heading("Comparison and diagnosis", *columns)
    for title, run_fit, fit, values in _generate_comparisons():
        run_comparison = partial(_compare_and_format, values, fit)
        timers = {"fit": make_timer(run_fit), "compare": make_timer(run_comparison)}
        best = measure_best_times(timers, rounds)
        memory_ratio = "-"
        if "scores" in values:
            memory_ratio = f"{measure_peak_bytes(run_comparison) / (8 * values['scores'].size):.1f}"
        report.print_row(
            title,
            *map(report.format_milliseconds, best.values()),
            report.format_ratio(best["compare"] / best["fit"]),
            memory_ratio,
        )


def _compare_and_format(values: Mapping[str, Any], fit: Any) -> str:
    return str(pyprincomp.compare(values, fit))


def _generate_comparisons() -> Iterator[tuple[str, Any, Any, dict[str, Any]]]:
    """Yield a title, the job that fits the model, its fit, and the values to compare with it."""
    data = samples.make_model_data(LARGE_SHAPE, factors=False)
    run_fit, fit, values = _fit_regression(data)
    yield f"`lm`, a match, {LARGE_SHAPE}", run_fit, fit, values
    yield f"`lm`, unexplained, {LARGE_SHAPE}", run_fit, fit, _add_noise(values)
    x = data.drop(columns="y")
    run_fit, fit, values = _fit_components(x)
    yield f"`princomp`, a match, {LARGE_SHAPE}", run_fit, fit, values
    run_fit, fit, values = _fit_components(x.head(MISMATCH_SHAPE.rows))
    scores = values["scores"] / fit.sdev  # whitened
    yield f"`princomp`, explained, {MISMATCH_SHAPE}", run_fit, fit, values | {"scores": scores}
    yield f"`princomp`, unexplained, {MISMATCH_SHAPE}", run_fit, fit, _add_noise(values)
    run_fit, fit, values = _fit_components(
        samples.make_frame(samples.make_regression(WIDE_SHAPE)[0])
    )
    yield f"`princomp`, unexplained, {WIDE_SHAPE}", run_fit, fit, _add_noise(values)
    for level_count in LEVEL_COUNTS:
        data = samples.make_model_data(Shape(FACTOR_ROW_COUNT, 3), factors=False)
        data["g"] = pd.Categorical([f"l{i % level_count:03}" for i in range(len(data))])
        run_fit, fit, values = _fit_regression(data)
        title = f"`lm`, unexplained, {len(data):,} rows, {level_count} levels"
        yield title, run_fit, fit, _add_noise(values)


def _fit_regression(data: pd.DataFrame) -> tuple[Any, Any, dict[str, Any]]:
    fit = pyprincomp.lm("y ~ .", data)
    std_errors = fit.summary().coefficients["Std. Error"]
    values = {
        "coefficients": fit.coefficients,
        "std_errors": std_errors,
        "residuals": fit.residuals,
    }
    return partial(jobs.run_lm, data), fit, values


def _fit_components(x: pd.DataFrame) -> tuple[Any, Any, dict[str, Any]]:
    fit = pyprincomp.princomp(x, cor=True)
    values = {"sdev": fit.sdev, "loadings": fit.loadings, "scores": fit.scores}
    return partial(jobs.run_princomp, x), fit, values


def _add_noise(values: Mapping[str, Any]) -> dict[str, Any]:
    """Return `values` with random relative errors of 5%, which no cause explains."""
    rng = np.random.default_rng(2)
    return {name: x * rng.normal(1, 0.05, x.shape) for name, x in values.items()}
