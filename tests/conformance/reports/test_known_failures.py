"""An entry of a known-failures file excuses only the failure that it records."""

import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from pyprincomp import PyprincompError
from pyprincomp.cli import main
from pyprincomp.conformance.comparison.verdicts import CaseResult
from pyprincomp.conformance.reports import known_failures
from pyprincomp.conformance.runners.callable_port import create_checkers
from tests.conformance.mock_ports import check_port, make_port

CASE_ID = "lm/cars/intercept"


def make_scaled_port(*faults, **factors):
    """A port whose quantities are multiplied by `factors`. A factor of None omits one."""

    def respond(request):
        values = make_port(*faults)(request)
        for name, factor in factors.items():
            value = values.pop(name)
            values |= {} if factor is None else {name: np.multiply(value, factor)}
        return values

    return respond


def record_failures(path, implementation, globs=(CASE_ID,)):
    report = check_port(implementation, globs=globs)
    known_failures.write_known_failures(path, report.outcomes, report.failed)
    return known_failures.read_known_failures(path)


def write_version_1(path, cases):
    path.write_text(json.dumps({"format": known_failures.FORMAT, "version": 1, "cases": cases}))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "known.json"


@pytest.mark.parametrize(
    ("recorded", "actual", "change"),
    [
        ({"coefficients": 1.00123}, {"coefficients": 1.00123 + 4e-16}, None),
        ({"coefficients": 1.00123}, {"coefficients": 1.0000123}, None),
        ({"coefficients": 2}, {"coefficients": 2 + 1e-15}, None),
        ({"coefficients": 1 + 1e-11}, {"coefficients": 1 + 2e-11}, None),
        ({"coefficients": 2, "sigma": 7}, {"coefficients": 2}, None),
        ({"coefficients": 1.00123}, {"coefficients": 1.00246}, "2.6 correct digits"),
        ({"coefficients": 1.00123}, {"coefficients": 0}, "coefficients has"),
        ({"coefficients": 2}, {"coefficients": 0}, "coefficients has"),
        ({"coefficients": 2}, {"coefficients": -2}, "no correct digit"),
        ({"coefficients": 2}, {"coefficients": np.nan}, "coefficients has"),
        ({"coefficients": [1.123, 1]}, {"coefficients": [1.123, 1.01]}, "in 2 elements"),
        ({"sigma": 7}, {"sigma": 7, "coefficients": 0}, "the entry does not list it"),
        ({"sigma": 7, "coefficients": 2}, {"sigma": None, "coefficients": 2}, "no longer compared"),
    ],
)
def test_entry_excuses_only_the_recorded_error(path, recorded, actual, change):
    entries = record_failures(path, make_scaled_port(**recorded))
    report = check_port(make_scaled_port(**actual), globs=[CASE_ID], known_failures=entries)
    assert report.passed == (change is None), report
    if change:
        (case,) = json.loads(report.to_json())["cases"]
        assert change in case["failure_change"] and not case["known_failure"]
        assert "changed failure" in str(report) and "<failure" in report.to_junit()


@pytest.mark.parametrize("case_id", ["lm/longley/all", "lm/uneven-scales/origin"])
def test_entry_does_not_excuse_a_new_error_in_the_smallest_coefficient(path, case_id):
    def make_wrong_port(smallest_factor):
        def respond(request):
            values = make_port()(request)
            coefficients = np.array(values["coefficients"], float)
            order = np.argsort(np.abs(coefficients))
            coefficients[order[[0, -1]]] *= [smallest_factor, 1.00123]
            return values | {"coefficients": coefficients}

        return respond

    entries = record_failures(path, make_wrong_port(1), [case_id])
    assert check_port(make_wrong_port(1), globs=[case_id], known_failures=entries).passed
    assert not check_port(make_wrong_port(1.0001), globs=[case_id], known_failures=entries).passed


def test_entry_from_full_run_excuses_the_case_alone(path):
    implementation = make_port("r-squared-centred", "rounded")
    entries = record_failures(path, implementation, ["lm/cars/*"])
    assert len(entries) > 1
    for case_id in entries:
        assert check_port(implementation, globs=[case_id], known_failures=entries).passed


@pytest.mark.parametrize("note", ["r-squared-centred", "unexplained", "see the tracker", "refused"])
def test_version_1_note_does_not_excuse_zero_coefficients(note):
    implementation = make_scaled_port("r-squared-centred", coefficients=0)
    entries = {"lm/cars/origin": note}
    assert not check_port(implementation, globs=entries, known_failures=entries).passed


@pytest.mark.parametrize(
    ("note", "passed"),
    [
        ("r-squared-centred", True),
        ("Later (r-squared-centred).", True),
        ("see the tracker", True),
        ("unexplained", True),
        ("sign-flip", False),
        ("crashed", False),
    ],
)
def test_version_1_note_restricts_the_causes_that_it_names(note, passed):
    entries = {"lm/cars/origin": note}
    assert (
        check_port(make_port("r-squared-centred"), globs=entries, known_failures=entries).passed
        == passed
    )


@pytest.mark.parametrize(
    ("note", "exit_code"),
    [(None, 1), ("unexplained", 1), ("later", 1), ("skipped", 1), ("crashed: no QR yet", 0)],
)
def test_crash_is_excused_only_if_listed(path, capsys, note, exit_code):
    if note is None:
        record_failures(path, make_scaled_port(coefficients=2))
    else:
        write_version_1(path, {CASE_ID: note})
    arguments = ["check", "--case", CASE_ID, "--known-failures", str(path), "--", "false"]
    assert main(arguments) == exit_code
    assert ("the status is 'crashed'" in capsys.readouterr().out) == bool(exit_code)


def test_rewrite_migrates_version_1_and_keeps_notes(path):
    write_version_1(path, {CASE_ID: "później", "lm/cars/cubic": "crashed", "other": "mine"})
    for _ in range(2):
        entries = record_failures(
            path, make_scaled_port(coefficients=2), [CASE_ID, "lm/cars/cubic"]
        )
        assert (entries[CASE_ID].note, entries["other"]) == ("później", "mine")
        assert entries["lm/cars/cubic"].note == "constant-factor"


def test_damaged_entry_is_refused(path):
    write_version_1(path, {CASE_ID: {"status": "differs", "quantities": {"sigma": 3}}})
    with pytest.raises(PyprincompError, match=f"damaged at '{CASE_ID}'"):
        known_failures.read_known_failures(path)


def test_pytest_checker_records_and_enforces_an_entry(path):
    def check_port(implementation, **options):
        (checker,) = create_checkers(cases=CASE_ID, known_failures=path, **options)
        checker.check(implementation)

    for options in ({"write_known_failures": True}, {}):
        with pytest.raises(pytest.xfail.Exception):
            check_port(make_scaled_port(coefficients=2), **options)
    for implementation in (make_scaled_port(coefficients=0), lambda request: 1 / 0):
        with pytest.raises(AssertionError, match="changed failure"):
            check_port(implementation)
    write_version_1(path, {CASE_ID: "crashed"})
    with pytest.raises(pytest.xfail.Exception):
        check_port(lambda request: 1 / 0)


def test_concurrent_writes_keep_every_entry(path):
    outcomes = [CaseResult(f"case/{index}", "crashed") for index in range(24)]
    with ThreadPoolExecutor(8) as pool:
        list(
            pool.map(
                lambda outcome: known_failures.write_known_failures(path, [outcome], [outcome]),
                outcomes,
            )
        )
    assert len(known_failures.read_known_failures(path)) == 24 and list(path.parent.iterdir()) == [
        path
    ]
