"""The check of pyprincomp itself, with the cases divided among forked processes."""

import gc
import os
import sys
import threading
import warnings
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, suppress
lazy import multiprocessing
lazy from multiprocessing.connection import Connection

from pyprincomp.conformance.comparison.tolerances.precision import Precision
from pyprincomp.conformance.comparison.verdicts import CaseResult, Status
from pyprincomp.conformance.corpus.cases import Case
from pyprincomp.conformance.runners.execution import run_self_check

MIN_CASES_PER_PROCESS = 40
MAX_PROCESS_COUNT = 8


def count_processes(case_count: int) -> int:
    """Return the number of processes for `case_count` cases: 1 wherever `fork` is unsafe.

    A process that is not forked would spend most of the gain on importing pandas again.
    """
    if sys.platform != "linux" or threading.active_count() > 1:
        return 1
    limit = min(os.process_cpu_count() or 1, MAX_PROCESS_COUNT)
    return max(min(case_count // MIN_CASES_PER_PROCESS, limit), 1)


def run_parallel_self_check(
    cases: Sequence[Case],
    precision: Precision,
    process_count: int,
    track_progress: Callable[[Sequence[Case]], Iterable[Case]] = iter,
) -> list[CaseResult]:
    """Return the results of `run_self_check`, computed by `process_count` processes.

    Only a pass is independent of the other cases, since diagnoses are reconciled. The cases that do
    not pass, and those of a process that fails, are therefore run again together in this process.
    """
    if process_count == 1:
        return run_self_check(track_progress(cases), precision)
    results: dict[int, CaseResult] = {}
    own_indices, *worker_indices = (
        range(i, len(cases), process_count) for i in range(process_count)
    )
    with ExitStack() as stack:
        gc.freeze()  # A collection would copy every inherited page, by writing to its objects.
        stack.callback(gc.unfreeze)
        receivers = [_start_worker(stack, [cases[i] for i in x], precision) for x in worker_indices]
        own_cases = track_progress([cases[i] for i in own_indices])
        own_results = run_self_check(own_cases, precision, diagnose=False)
        results.update(zip(own_indices, own_results, strict=True))
        for indices, receiver in zip(worker_indices, receivers, strict=True):
            with suppress(EOFError, OSError):
                results.update(zip(indices, receiver.recv(), strict=True))
    passed = {i for i, result in results.items() if result.status == Status.PASSED}
    pending = [i for i in range(len(cases)) if i not in passed]
    results.update(
        zip(pending, run_self_check([cases[i] for i in pending], precision), strict=True)
    )
    return [results[i] for i in range(len(cases))]


def _start_worker(stack: ExitStack, cases: Sequence[Case], precision: Precision) -> Connection:
    """Fork a process that sends the results of `cases`. `stack` kills it on exit."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)

    def send_results() -> None:
        receiver.close()  # If the parent is killed, `send` then fails and does not block.
        with suppress(BaseException):  # The parent runs the cases again, and reports the error.
            sender.send(run_self_check(cases, precision, diagnose=False))

    process = context.Process(target=send_results)
    # The warning concerns the threads of OpenBLAS and Arrow's allocator, which handle a fork.
    with sender, warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        process.start()
    stack.enter_context(receiver)
    stack.callback(process.join)
    stack.callback(process.kill)
    return receiver
