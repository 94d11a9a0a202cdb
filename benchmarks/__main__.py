"""Measure pyprincomp through its public API, beside R and the Python peers. Prints Markdown."""

import argparse
import contextlib
import importlib.metadata
import os
import platform
import shutil
import sys
import warnings
from pathlib import Path

import threadpoolctl

from benchmarks import accuracy, diagnosis, everyday, memory, r, reading, small, speed
from benchmarks.samples import Shape
from pyprincomp import PyprincompWarning

SHAPES = ("120x5", "30000x14", "700000x7", "90000x70", "4000x600")
DEFAULT_PARTS = (
    *speed.BENCHMARKS,
    *("small", "memory", "calls", "reading", "diagnosis", "commands", "dask"),
)
PARTS = (*DEFAULT_PARTS, "accuracy")


def main() -> None:
    options = _parse_options()
    sys.setrecursionlimit(20_000)  # statsmodels parses a formula with a call for each term
    warnings.simplefilter("ignore", PyprincompWarning)  # some of NIST's fits are perfect
    with (
        r.start_session(options.rscript) if options.rscript else contextlib.nullcontext() as session
    ):
        print(_describe_environment(), session.version if session else "no R", sep="; ")
        for part in options.parts:
            if part in speed.BENCHMARKS:
                speed.run(speed.BENCHMARKS[part], options.shapes, session, options.rounds)
            elif part == "small":
                small.run(session, options.rounds)
            elif part == "memory":
                memory.run(options.shapes)
            elif part == "calls":
                everyday.run_calls(options.rounds)
            elif part == "commands":
                everyday.run_commands(options.rounds, options.rscript)
            elif part == "reading":
                reading.run(options.rounds)
            elif part == "diagnosis":
                diagnosis.run(options.rounds)
            elif part == "accuracy":
                accuracy.run(options.nist, session)
            else:
                from benchmarks import cluster  # only this part needs Dask

                cluster.run(options.dask_rows)


def _parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("--parts", nargs="+", choices=PARTS, help="default: all; accuracy needs --nist")
    add("--shapes", nargs="+", type=Shape.parse, metavar="NxP", help=f"default: {' '.join(SHAPES)}")
    add("--rounds", type=int, default=2, help="rounds after the first run (default: 2)")
    add("--rscript", default=shutil.which("Rscript"), help="default: the one on PATH, if any")
    add("--nist", type=Path, metavar="DIRECTORY", help="NIST's linear regression files, *.dat")
    add("--dask-rows", type=int, default=40_000_000, metavar="N", help="default: 40 million")
    options = parser.parse_args()
    options.parts = options.parts or [*DEFAULT_PARTS, *["accuracy"] * bool(options.nist)]
    options.shapes = options.shapes or list(map(Shape.parse, SHAPES))
    if "accuracy" in options.parts and not (options.nist and any(options.nist.glob("*.dat"))):
        parser.error("the accuracy part needs --nist, a directory of .dat files")
    if options.rscript and not shutil.which(options.rscript):
        parser.error(f"cannot run {options.rscript}")
    return options


def _describe_environment() -> str:
    packages = ("numpy", "pandas", "scikit-learn", "statsmodels", "polars-ols")
    blas = {
        f"{pool['internal_api']} {pool.get('architecture', '')} on {pool['num_threads']} thread(s)"
        for pool in threadpoolctl.threadpool_info()
        if pool["user_api"] == "blas"
    }
    machine = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores"
    versions = (f"{name} {importlib.metadata.version(name)}" for name in packages)
    return "; ".join([machine, *sorted(blas), f"Python {platform.python_version()}", *versions])


if __name__ == "__main__":
    main()
