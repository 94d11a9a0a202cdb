"""The commands that work on a corpus of cases."""

import functools
import shlex
import sys
from argparse import Namespace
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path

from pyprincomp.cli import output
from pyprincomp.conformance.comparison.tolerances.precision import get_precision
from pyprincomp.conformance.comparison.verdicts import CaseResult, Status
from pyprincomp.conformance.corpus import storage
from pyprincomp.conformance.corpus.cases import Case
from pyprincomp.conformance.reports import known_failures
from pyprincomp.conformance.reports.report import Report
from pyprincomp.conformance.reports.run_result import OWN_CALCULATION, describe_reference
from pyprincomp.conformance.runners import execution
from pyprincomp.conformance.runners.export import export_corpus
from pyprincomp.conformance.runners.fuzz import find_minimal_failure
from pyprincomp.conformance.runners.parallel import count_processes, run_parallel_self_check
from pyprincomp.conformance.runners.r_session import RSession, open_r_session
from pyprincomp.conformance.runners.selection import find_excluded_case_ids
from pyprincomp.conformance.runners.subprocess_port import SubprocessPort
from pyprincomp.errors import ArgumentError


def run_check(options: Namespace) -> int:
    """Select cases, run them, and report. Without a port, pyprincomp itself is checked."""
    corpus = storage.load_corpus(options.corpus)
    if options.port:
        cases = corpus.select_port_cases(options.profile, options.case)
    else:
        cases = corpus.select_cases(options.profile or "all", options.case)
    precision = get_precision(options.precision, options.digits)
    excluded_ids = find_excluded_case_ids(cases, corpus.digest, options.case, precision)
    cases = [case for case in cases if case.id not in excluded_ids]

    entries_path = options.known_failures
    report = replace(
        _create_empty_report(options, describe_reference(cases), options.corpus),
        known_failures=known_failures.read_known_failures(entries_path) if entries_path else {},
        corpus=corpus.digest,
        provenance=cases[0].provenance,
        excluded_case_ids=excluded_ids,
    )
    with _open_live_session(options) as r_session:
        outcomes = _run_cases(cases, r_session, options)
    report = replace(_set_live_reference(report, r_session), outcomes=outcomes)

    if options.write_known_failures:
        known_failures.write_known_failures(options.write_known_failures, outcomes, report.failed)
    return output.emit_report(report, options)


def _run_cases(
    cases: Sequence[Case], r_session: RSession | None, options: Namespace
) -> list[CaseResult]:
    """Compare the port or pyprincomp with `r_session` or, if that is None, with stored values."""
    precision = get_precision(options.precision, options.digits)
    track_progress = functools.partial(output.track_progress, description="Checking")
    if options.port:
        tracked = track_progress(cases)
        recorded = map(r_session.record_case, tracked) if r_session else tracked
        with SubprocessPort(options.port, options.timeout, options.profile == "formula") as port:
            return execution.run_cases(port, recorded, precision)
    if r_session:
        return execution.run_cases_against_r(r_session.run_case, track_progress(cases), precision)
    # A user's corpus may hold large data, on which BLAS already uses every core.
    process_count = 1 if options.corpus else count_processes(len(cases))
    return run_parallel_self_check(cases, precision, process_count, track_progress)


def run_fuzz(options: Namespace) -> int:
    """Run the port on random cases, and save the smallest one that it fails."""
    if options.examples < 1:
        raise ArgumentError(f"--examples must be at least 1, not {options.examples}")
    report = _create_empty_report(options, OWN_CALCULATION, options.save)
    precision = get_precision(options.precision, options.digits)
    functions = [options.function] if options.function else ["princomp", "lm"]
    cases: dict[str, Case] = {}
    outcomes: dict[str, CaseResult] = {}
    with (
        _open_live_session(options) as r_session,
        SubprocessPort(options.port, options.timeout) as port,
    ):
        call_port = functools.cache(port)
        # The cause decides whether a case fails only if some cause is allowed.
        diagnose = bool(set(options.allow) - {Status.SKIPPED})

        def is_failing(case: Case) -> bool:
            if case.id not in cases:
                cases[case.id] = r_session.record_case(case) if r_session else case
                (outcomes[case.id],) = execution.run_cases(
                    call_port, [cases[case.id]], precision, diagnose=diagnose
                )
            # After repeated timeouts no case is run, and that must not count as shrinking.
            outcome = outcomes[case.id]
            return report.is_failure(outcome) and outcome.status != Status.NOT_RUN

        smallest = find_minimal_failure(is_failing, functions, options.examples, options.seed)
    report = _set_live_reference(report, r_session)
    if smallest is None:
        return output.emit_report(replace(report, outcomes=list(outcomes.values())), options)

    outcome = outcomes[smallest.id]
    if outcome.status == Status.DIFFERS:  # Its response is cached.
        (outcome,) = execution.run_cases(call_port, [cases[smallest.id]], precision)
    storage.add_cases(options.save, [cases[smallest.id]])
    exit_code = output.emit_report(replace(report, outcomes=[outcome]), options)
    assert smallest.data is not None
    print(f"\nThe smallest failing data:\n{smallest.data.frame.to_string()}", file=sys.stderr)
    print(f"Replay: {report.command(outcome)}", file=sys.stderr)
    return exit_code


def run_export(options: Namespace) -> int:
    """Write the selected cases, R's values and the protocol's schemas as plain files."""
    corpus = storage.load_corpus(options.corpus)
    cases = corpus.select_port_cases(options.profile or "all", options.case)
    export_corpus(options.output_directory, cases, corpus.digest, options.profile == "formula")
    print(f"Wrote {len(cases)} cases and the protocol's schemas to {options.output_directory}")
    return 0


def _open_live_session(options: Namespace) -> AbstractContextManager[RSession | None]:
    return open_r_session(options.rscript) if options.live or options.rscript else nullcontext()


def _set_live_reference(report: Report, r_session: RSession | None) -> Report:
    if r_session is None:
        return report
    provenance = r_session.provenance
    reference = f"live R {provenance['r']} through {provenance['route']}"
    return replace(report, reference=reference, provenance=provenance)


def _create_empty_report(options: Namespace, reference: str, corpus_path: Path | None) -> Report:
    """Return a report without outcomes, which validates `--allow` before any case is run."""
    rerun_options = {
        "--profile": getattr(options, "profile", None),
        "--corpus": corpus_path,
        "--rscript": options.rscript,
        "--precision": None if options.precision == "float64" else options.precision,
        "--digits": options.digits and f"{options.digits:g}",
    }
    arguments = ["pyprincomp", "check", *(["--live"] if options.live else [])]
    for flag, value in rerun_options.items():
        if value:
            arguments += [flag, str(value)]
    return Report(
        subject=shlex.join(options.port) or "pyprincomp",
        reference=reference,
        outcomes=(),
        allowed=options.allow,
        precision=options.precision,
        digits=options.digits,
        rerun_arguments=(arguments, ["--", *options.port] if options.port else []),
    )
