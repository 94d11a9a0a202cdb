"""`read_table` against `pandas.read_csv`, on files with each kind of column."""

import csv
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import report, samples
from benchmarks.samples import Shape
from benchmarks.timing import make_timer, measure_best_times
from pyprincomp import read_table

SHAPE = Shape(500_000, 5)


def run(rounds: int) -> None:
    numbers = samples.make_frame(samples.make_regression(SHAPE)[0])
    rng = np.random.default_rng(3)
    mixed = numbers.round(3).assign(
        group=rng.choice(["low", "middle", "high"], SHAPE.rows),
        count=rng.integers(0, 100, SHAPE.rows),
    )
    named = mixed.set_axis([f"row{i}" for i in range(SHAPE.rows)])
    incomplete = mixed.assign(x1=mixed["x1"].mask(mixed["count"] == 0))
    writers = {
        "17-digit doubles": partial(numbers.to_csv, index=False),
        "Numbers, text and NA": partial(incomplete.to_csv, index=False, na_rep="NA"),
        "Quoted text and row names": partial(named.to_csv, quoting=csv.QUOTE_NONNUMERIC),
    }
    title = f"Reading {SHAPE.rows:,} rows (ms)"
    report.print_heading(title, "file", "`pandas.read_csv`", "floor", "`read_table`", "ratios")
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "data.csv")
        readers = (pd.read_csv, _read_checked_csv, read_table)
        timers = {read.__name__: make_timer(partial(read, path)) for read in readers}
        for name, write_file in writers.items():
            write_file(path)
            best = measure_best_times(timers, rounds)
            _, *ratios = (report.format_ratio(x / best["read_csv"]) for x in best.values())
            report.print_row(
                name, *map(report.format_milliseconds, best.values()), " / ".join(ratios)
            )


def _read_checked_csv(path: Path) -> object:
    """`read_csv`, after a check of the file's encoding, and with the levels of its factor."""
    path.read_bytes().isascii()
    frame = pd.read_csv(path)
    return frame["group"].factorize() if "group" in frame else frame
