"""The self-check in several processes gives the results of one process."""

import multiprocessing
import os
import sys
import threading
from dataclasses import replace

import pytest

from pyprincomp.conformance.comparison.tolerances.precision import DOUBLE
from pyprincomp.conformance.corpus import storage
from pyprincomp.conformance.corpus.cases import Case, Response
from pyprincomp.conformance.runners import parallel
from pyprincomp.conformance.runners.execution import run_self_check

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")


def load_cases():
    """Return copies, which have no cached fit."""
    cases = storage.load_bundled_corpus().select_cases("all", ["lm/cars/*", "princomp/iris/*"])
    return [replace(case) for case in cases[:3] + cases[-4:]]


def patch_workers(monkeypatch, action):
    """Call `action` before each case that another process than this one runs."""
    parent_id, compute = os.getpid(), Case.compute_own_response

    def compute_after_action(case):
        if os.getpid() != parent_id:
            action()
        return compute(case)

    monkeypatch.setattr(Case, "compute_own_response", compute_after_action)


@pytest.mark.parametrize("process_count", [1, 2, 3])
def test_results_equal_those_of_one_process(process_count, tmp_path, monkeypatch):
    patch_workers(monkeypatch, lambda: (tmp_path / str(os.getpid())).touch())
    actual = parallel.run_parallel_self_check(load_cases(), DOUBLE, process_count)
    assert repr(actual) == repr(run_self_check(load_cases()))
    assert len(list(tmp_path.iterdir())) == process_count - 1
    assert not multiprocessing.active_children()


@pytest.mark.parametrize("index", [0, 1])
def test_difference_in_any_process_is_reported_and_diagnosed(index):
    cases = load_cases()
    values = cases[index].reference_response.values
    loadings = [[-x for x in row] for row in values["loadings"]]
    cases[index] = replace(
        cases[index], reference_response=Response(values | {"loadings": loadings})
    )
    actual = parallel.run_parallel_self_check(cases, DOUBLE, 2)
    assert [i for i, result in enumerate(actual) if result.status != "passed"] == [index]
    assert actual[index].evidence
    assert repr(actual) == repr(run_self_check(cases))


@pytest.mark.parametrize("action", [lambda: os._exit(1), lambda: 1 / 0])
def test_cases_of_a_failed_process_are_run_again(action, monkeypatch):
    patch_workers(monkeypatch, action)
    actual = parallel.run_parallel_self_check(load_cases(), DOUBLE, 2)
    assert [(x.id, x.status) for x in actual] == [(case.id, "passed") for case in load_cases()]


def test_interrupt_terminates_the_other_processes(monkeypatch):
    def raise_interrupt(_):
        raise KeyboardInterrupt

    patch_workers(monkeypatch, threading.Event().wait)
    with pytest.raises(KeyboardInterrupt):
        parallel.run_parallel_self_check(load_cases(), DOUBLE, 2, raise_interrupt)
    assert not multiprocessing.active_children()


@pytest.mark.parametrize(
    ("case_count", "cpu_count", "thread_count", "expected"),
    [(365, 2, 1, 2), (365, 64, 1, 8), (79, 4, 1, 1), (0, 4, 1, 1), (365, 4, 2, 1)],
)
def test_process_count(case_count, cpu_count, thread_count, expected, monkeypatch):
    monkeypatch.setattr(os, "process_cpu_count", lambda: cpu_count)
    monkeypatch.setattr(threading, "active_count", lambda: thread_count)
    assert parallel.count_processes(case_count) == expected
