"""Small fits beside R and their floors: the parts that remain without checks or a formula."""

from functools import partial

import numpy as np
import pandas as pd

from benchmarks import jobs, report, samples
from benchmarks.r import R
from benchmarks.samples import Shape
from benchmarks.timing import make_timer, measure_best_times
from pyprincomp.numerics.arrays import FloatArray
from pyprincomp.numerics.distributions import compute_t_p_value
from pyprincomp.numerics.least_squares import solve_least_squares

SHAPE = Shape(120, 5)
ROUND_FACTOR = 10  # A round takes only milliseconds.


def run(r: R | None, rounds: int) -> None:
    data = samples.make_model_data(SHAPE, factors=False)
    frame, y = data.drop(columns="y"), data["y"].to_numpy()
    design = np.column_stack([np.ones(len(y)), frame])
    calls = {
        "`princomp`": partial(jobs.run_princomp, frame),
        "floor of `princomp`": partial(_run_minimal_princomp, frame),
        "`lm`": partial(jobs.run_lm, data),
        "floor of `lm`": partial(_run_minimal_lm, design, y),
    }
    timers = {name: make_timer(call) for name, call in calls.items()}
    if r is not None:
        r.load(frame.to_numpy(), y)
        timers |= {f"R's `{job}`": r.make_timer(job) for job in ("princomp", "lm")}
    report.print_heading(f"Small fits and their floors, {SHAPE} (ms)", "job", "time")
    for name, seconds in measure_best_times(timers, ROUND_FACTOR * rounds).items():
        report.print_row(name, report.format_milliseconds(seconds))


def _run_minimal_princomp(frame: pd.DataFrame) -> object:
    """The textbook's numpy calls and three pandas results, with no check of the input."""
    z = frame.to_numpy() - frame.to_numpy().mean(axis=0)
    z /= np.sqrt((z * z).mean(axis=0))
    values, vectors = np.linalg.eigh(z.T @ z / len(z))
    loadings, names = vectors[:, ::-1] * np.sign(vectors[0, ::-1]), frame.columns
    return (
        pd.Series(np.sqrt(values[::-1]), names, copy=False),
        pd.DataFrame(loadings, names, names, copy=False),
        pd.DataFrame(z @ loadings, frame.index, names, copy=False),
    )


def _run_minimal_lm(design: FloatArray, y: FloatArray) -> object:
    """The 14-digit solver and the p-values, with no formula, data frame or labels."""
    solution = solve_least_squares(design, y, intercept=True)
    errors = solution.unscaled_std_errors * solution.residual_norm / solution.df_residual**0.5
    return compute_t_p_value(solution.coefficients / errors, solution.df_residual)
