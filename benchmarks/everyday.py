"""Times of the other public functions and of the commands."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np

import pyprincomp
from benchmarks import report, samples
from benchmarks.samples import Shape
from benchmarks.timing import make_timer, measure_best_times

ROOT = Path(__file__).parents[1]
SHAPES = (Shape(120, 5), Shape(30_000, 14), Shape(700_000, 7))

IMPORT_FLOOR = "floor: `import pandas`"
_COMMAND = ("-m", "pyprincomp")
_FAULTY_PORT = (sys.executable, "examples/python/naive.py")
_SCRIPTS = "examples/scripts"
_VERIFY_RECORDED = (*_COMMAND, "verify", f"{_SCRIPTS}/analysis.json")
# The work of one of two cores in `pyprincomp check`, without any comparison.
_HALF_OF_THE_FITS = """
from pyprincomp.conformance.corpus.storage import load_corpus
for case in load_corpus().cases[::2]:
    case.compute_own_response()
"""
# Python's arguments, and the exit code that they must give.
COMMANDS = {
    IMPORT_FLOOR: (("-c", "import pandas"), 0),
    "`import pyprincomp`": (("-c", "import pyprincomp"), 0),
    "`from pyprincomp import lm`": (("-c", "from pyprincomp import lm"), 0),
    "`pyprincomp --help`": ((*_COMMAND, "--help"), 0),
    "`pyprincomp lm 'dist ~ 0 + speed' cars`": ((*_COMMAND, "lm", "dist ~ 0 + speed", "cars"), 0),
    "`pyprincomp check`": ((*_COMMAND, "check"), 0),
    "floor: the fits and outputs of half of the cases": (("-c", _HALF_OF_THE_FITS), 0),
    "floor: the faulty port, with no requests": (_FAULTY_PORT[1:], 0),
    "`pyprincomp check -- python examples/python/naive.py`": (
        (*_COMMAND, "check", "--", *_FAULTY_PORT),
        1,
    ),
    "`pyprincomp compare`, console text": (
        (*_COMMAND, "compare", "examples/results/iris-r-3.4.1.txt", "iris"),
        1,
    ),
    "`pyprincomp compare`, a document": ((*_COMMAND, "compare", "examples/results/report.md"), 0),
    "floor: the script `port.py`": ((f"{_SCRIPTS}/port.py",), 0),
    "`pyprincomp verify analysis.json port.py`": ((*_VERIFY_RECORDED, f"{_SCRIPTS}/port.py"), 0),
    "`pyprincomp verify analysis.json faulty_port.py`": (
        (*_VERIFY_RECORDED, f"{_SCRIPTS}/faulty_port.py"),
        1,
    ),
}


def run_calls(rounds: int) -> None:
    times = []
    for shape in SHAPES:
        timers = {name: make_timer(call) for name, call in _make_calls(shape).items()}
        times.append(measure_best_times(timers, rounds))
    report.print_heading("Other calls (ms)", "call", *map(str, SHAPES))
    for name in times[0]:
        report.print_row(name, *(report.format_milliseconds(best[name]) for best in times))


def run_commands(rounds: int, rscript: str | None) -> None:
    commands = dict(COMMANDS)
    if rscript:
        scripts = (f"{_SCRIPTS}/analysis.R", f"{_SCRIPTS}/port.py")
        arguments = (*_COMMAND, "verify", "--rscript", rscript, *scripts)
        commands["`pyprincomp verify analysis.R port.py`"] = (arguments, 0)
    with tempfile.TemporaryDirectory() as directory:
        # The first round compiles the modules, as installing the package would.
        variables = {**os.environ, "PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": directory}
        jobs = {
            name: partial(_run_python, *command, variables) for name, command in commands.items()
        }
        best = measure_best_times({name: make_timer(job) for name, job in jobs.items()}, rounds)
    report.print_heading("Commands (ms)", "command", "time", "over `import pandas`")
    for name, seconds in best.items():
        ratio = report.format_ratio(seconds / best[IMPORT_FLOOR])
        report.print_row(name, report.format_milliseconds(seconds), ratio)


def _make_calls(shape: Shape) -> dict[str, Callable[[], object]]:
    data = samples.make_model_data(shape, factors=False)
    x = data.drop(columns="y")
    fit, components = pyprincomp.lm("y ~ .", data), pyprincomp.princomp(x, cor=True)
    smaller = pyprincomp.lm("y ~ x1", data)
    noise = np.random.default_rng(4).normal(size=shape.rows)
    overfitted = pyprincomp.lm("y ~ .", data.assign(y=data["x1"] + noise))
    return {
        "`lm`": lambda: pyprincomp.lm("y ~ .", data),
        # A fit keeps its leverages, so each of these rounds needs a new one.
        "`lm`, `cooks_distance`": lambda: pyprincomp.lm("y ~ .", data).cooks_distance(),
        "`dfbetas`": fit.dfbetas,
        "`predict`": lambda: fit.predict(data),
        "`predict`, with intervals": lambda: fit.predict(data, interval="prediction"),
        "`confint`": fit.confint,
        "`anova`": lambda: pyprincomp.anova(fit),
        "`anova`, nested": lambda: pyprincomp.anova(smaller, fit),
        "printing `summary`": lambda: str(fit.summary()),
        "`anova`, type II": lambda: pyprincomp.anova(fit, type=2),
        "`update`": lambda: fit.update(". ~ . - x1"),
        "`drop1`": lambda: fit.drop1(test="F"),
        "`add1`": lambda: smaller.add1("~ . + x2 + x3", test="F"),
        "`step`, backward": lambda: pyprincomp.step(overfitted, trace=False),
        "`summary`, HC3": lambda: fit.summary(vcov="HC3").coefficients,
        "`linear_hypothesis`": lambda: fit.linear_hypothesis("x1 = x2"),
        "`vif`": fit.vif,
        "`influence_measures`": fit.influence_measures,
        "`varimax`": lambda: pyprincomp.varimax(components.loadings.iloc[:, :3]),
        "`predict`, of components": lambda: components.predict(x),
        "printing components": lambda: str(components.summary(loadings=True)),
    }


def _run_python(arguments: Sequence[str], expected: int, variables: Mapping[str, str]) -> None:
    command = [sys.executable, *arguments]
    done = subprocess.run(
        command, cwd=ROOT, env=variables, input="", capture_output=True, text=True, check=False
    )
    if done.returncode != expected:
        raise SystemExit(f"{' '.join(command)} exited with {done.returncode}\n{done.stderr}")
