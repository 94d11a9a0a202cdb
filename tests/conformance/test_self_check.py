"""pyprincomp against R 4.6.1's stored outputs, and the corpus itself."""

import json
from dataclasses import replace

import numpy as np
import pytest

from pyprincomp import datasets
from pyprincomp.conformance.comparison.verdicts import Verdict
from pyprincomp.conformance.corpus import storage
from pyprincomp.conformance.corpus.cases import Response
from pyprincomp.conformance.reports.report import Report
from pyprincomp.conformance.runners import execution
from pyprincomp.errors import DataError
from pyprincomp.models.lm.model import LinearModel
from pyprincomp.results import serialization

CASES = {case.id: case for case in storage.load_bundled_corpus().cases}


@pytest.mark.parametrize("name", CASES)
def test_pyprincomp_matches_stored_r_output(name):
    (case_result,) = execution.run_self_check([CASES[name]])
    report = Report("pyprincomp", "stored R", [case_result])
    assert report.passed, report
    assert not [
        c.quantity for c in case_result.checks if c.verdict == Verdict.NOT_CHECKED and not c.note
    ]


def test_stored_files_match_provenance_digests():
    provenance = json.loads((datasets.REFERENCE_DIRECTORY / "provenance.json").read_bytes())
    outputs = json.loads((datasets.REFERENCE_DIRECTORY / "outputs.json").read_bytes())
    assert provenance["made_with"]["r"] == "4.6.1"
    assert serialization.compute_digest(outputs) == provenance["outputs"]
    assert {
        name: serialization.compute_digest(datasets.load_json_table(name))
        for name in provenance["data"]
    } == provenance["data"]
    assert {case.data.name for case in CASES.values() if case.data} <= provenance["data"].keys()


def test_rewriting_corpus_is_byte_identical(tmp_path):
    storage.write_bundled_corpus(list(CASES.values()), tmp_path)
    for name in ("outputs.json", "provenance.json"):
        assert (tmp_path / name).read_bytes() == (datasets.REFERENCE_DIRECTORY / name).read_bytes()


def test_cases_have_unique_ids_and_descriptions():
    cases = storage.load_bundled_corpus().cases
    assert cases[0].id == "princomp/iris/cor"
    assert len(CASES) == len(cases) >= 300
    assert all(case.description.endswith(".") for case in cases)


@pytest.mark.parametrize("name", ["princomp/iris/cor", "princomp/iris/cov"])
def test_iris_tolerances_are_at_most_1e_12(name):
    reference, _ = execution.build_reference(CASES[name])
    for quantity in ("sdev", "loadings", "scores", "center", "scale"):
        interval = reference.get_interval(quantity)
        assert np.max(interval.tolerance / np.maximum(np.abs(interval.value), 1)) <= 1e-12, quantity


def _perturb_first_element(values):
    values = np.array(values)
    values.flat[0] *= 1 + 1e-11
    return values


@pytest.mark.parametrize(
    ("name", "quantity", "corrupt"),
    [
        ("princomp/iris/cor", "sdev", _perturb_first_element),
        ("princomp/iris/cor", "scores", _perturb_first_element),
        ("princomp/iris/cor", "loadings", lambda x: x * [1, -1, 1, 1]),
        ("princomp/iris/cor", "scores", lambda x: x * [1, -1, 1, 1]),
        ("princomp/iris/cor", "scores", lambda x: np.array(x)[:-1]),
        ("princomp/iris/cor", "sdev", lambda x: np.array(x)[1:]),  # not the leading ones
        ("princomp/iris/cor", "sdev", lambda x: x * np.nan),
        ("princomp/iris/cor", "variable_names", lambda x: x[::-1]),
        ("princomp/iris/cor", "text", lambda x: x.replace("  variables", " variables")),
        ("princomp/iris/cor", "summary_text", lambda x: x.replace("1.7083611", "1.7083612")),
        ("prcomp/iris/cov", "text", lambda x: x.replace("0.3613", "0.3614")),
        ("prcomp/iris/cov", "scores", lambda x: -x),  # a free sign is shared with the loadings
        ("princomp/zero-first/cov", "scores", lambda x: -x),
        ("princomp/small-first/cov", "loadings", lambda x: x * [1, -1, 1]),
        ("princomp/tied/cov", "scores", lambda x: np.array(x)[:, [0, 2, 1]]),
        ("princomp/nearly-tied/cov", "loadings", lambda x: np.array(x)[:, [0, 2, 1]]),
        ("lm/cars/origin", "coefficients", _perturb_first_element),
        ("lm/cars/origin", "p_values", lambda x: x * 1.000001),
        ("lm/cars/origin", "df_residual", lambda x: x + 1),
        ("lm/cars/origin", "coefficient_names", lambda x: ["Speed"]),
        ("lm/cars/origin", "summary_text", lambda x: x.replace("***\n---", "** \n---")),
        ("lm/aliased/sum", "coefficients", lambda x: x.fillna(0)),
    ],
)
def test_one_wrong_value_sign_name_or_shape_fails(name, quantity, corrupt):
    values = dict(CASES[name].compute_own_response().values)
    values[quantity] = corrupt(values[quantity])
    (case_result,) = execution.run_cases(lambda _: Response(values), [CASES[name]])
    assert case_result.status == "differs"
    assert quantity == "loadings" or [c.quantity for c in case_result.checks if c.differs] == [
        quantity
    ]


def test_common_rotation_of_tied_components_passes():
    case = CASES["princomp/tied/cov"]
    rotation = np.array([[1, 0, 0], [0, 0.6, -0.8], [0, 0.8, 0.6]])
    values = {
        name: np.array(case.reference_response.values[name]) @ rotation
        for name in ("loadings", "scores")
    }
    (case_result,) = execution.run_cases(lambda _: Response(values), [case])
    assert [check.verdict for check in case_result.checks[:2]] == [Verdict.MATCH, Verdict.MATCH]
    assert case_result.ambiguities == ("the rotation of Comp.2, Comp.3",)


def test_error_response_passes_only_where_r_raises():
    refusing, accepting = CASES["princomp/faulty/constant-cor"], CASES["princomp/iris/cor"]
    outcomes = execution.run_cases(lambda _: Response(error="no"), [refusing, accepting])
    assert [case_result.status for case_result in outcomes] == ["passed", "refused"]
    assert (
        execution.run_cases(lambda _: accepting.compute_own_response(), [refusing])[0].status
        == "accepted"
    )


@pytest.mark.parametrize("method", ["vcov", "aic", "rstudent"])
def test_quantity_that_raises_fails_the_self_check_and_the_live_check(monkeypatch, method):
    def raise_error(*_, **__):
        raise DataError("broken")

    monkeypatch.setattr(LinearModel, method, raise_error)
    case = replace(CASES["lm/cars/origin"])  # a copy has no cached fit
    for (case_result,) in (
        execution.run_self_check([case]),
        execution.run_cases_against_r(lambda _: case.reference_response, [case]),
    ):
        notes = {check.quantity: check.note for check in case_result.checks if check.differs}
        assert case_result.status == "differs"
        assert notes[method] == "is computed by R and not by pyprincomp"


def test_quantity_that_r_lacks_fails_the_self_check_and_the_live_check():
    case = CASES["lm/cars/origin"]
    response = Response(
        {name: x for name, x in case.reference_response.values.items() if name != "aic"}
    )
    for (case_result,) in (
        execution.run_self_check([replace(case, reference_response=response)]),
        execution.run_cases_against_r(lambda _: response, [case]),
    ):
        assert case_result.status == "differs"
        assert case_result.checks[0].note == "is computed by pyprincomp and not by R"


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("princomp/iris/cor", "princomp(iris[1:4], cor = TRUE)"),
        ("princomp/airquality/exclude", "na.action = na.exclude"),
        ("prcomp/trees/given-center", "center = c(10, 70, 30), scale. = c(3, 6, 16)"),
        ("lm/study/weights", "weights = w)"),
        ("lm/study/sum", 'contrasts = list(g = "contr.sum", h = "contr.sum")'),
    ],
)
def test_call_is_printed_as_r_code(name, expected):
    assert expected in CASES[name].format_call()


def test_empty_quantity_that_r_lacks_passes_the_live_check():
    case = CASES["lm/formaldehyde/rank-zero"]
    assert "dfbetas" not in case.reference_response.values
    assert (
        execution.run_cases_against_r(lambda _: case.reference_response, [case])[0].status
        == "passed"
    )


@pytest.mark.parametrize("name", ["lm/study/exclude", "princomp/airquality/exclude"])
def test_excluded_rows_do_not_lower_the_correct_digits(name):
    (case_result,) = execution.run_self_check([CASES[name]])
    assert min(x.correct_digits for x in case_result.checks if x.correct_digits is not None) > 10
