"""`compare DOCUMENT`. R wrote the files in `inputs`, through `inputs/generate.R`."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from pyprincomp import datasets
from pyprincomp.readers.documents.reader import read_cells

INPUTS = Path(__file__).parent / "inputs"
CASE_IDS = {
    "regression.html": ["lm/fit/1", "lm/big", "lm/fit/2"],
    "regression-held.md": ["lm/fit/1", "lm/big", "lm/fit/2"],
    "components.md": ["prcomp/pc", "lm/m", "princomp/p"],
}
CARS_FIT = """
Call:
lm(formula = dist ~ speed, data = d)

Coefficients:
(Intercept)        speed
    -17.579        3.932
"""


@pytest.fixture
def compare_text(run_cli, tmp_path):
    """Return a function that compares a document, and returns the exit code and the report."""

    def run_compare(text, *arguments):
        (tmp_path / "document").write_text(text, encoding="utf-8", newline="")
        result = run_cli("compare", "document", *arguments, "--json", "-")
        return result.returncode, json.loads(result.stdout) if result.stdout else result.stderr

    return run_compare


def read_input(name):
    return (INPUTS / name).read_text(encoding="utf-8")


def get_statuses(report):
    return {case["id"]: case["status"] for case in report["cases"]}


def change_number(text, anchor, offset):
    """Change the first decimal of the last number `offset` lines below the line with `anchor`."""
    lines = text.split("\n")
    index = next(i for i, line in enumerate(lines) if anchor in line) + offset
    match = list(re.finditer(r"\d+\.(\d)\d*(?:e-\d+)?", lines[index]))[-1]
    digit = str((int(match[1]) + 3) % 10)
    lines[index] = lines[index][: match.start(1)] + digit + lines[index][match.end(1) :]
    return "\n".join(lines), index + 1, lines[index][match.start() : match.end()]


@pytest.mark.parametrize("name", [*CASE_IDS, "selection.Rout", "inference.Rout", "hidden.md"])
def test_genuine_document_passes(compare_text, name):
    exit_code, report = compare_text(read_input(name))
    assert exit_code == 0, report["findings"]
    assert list(get_statuses(report)) == CASE_IDS.get(name, list(get_statuses(report)))


@pytest.mark.parametrize(
    ("name", "anchor", "offset"),
    [
        ("regression.html", "Res.Df", 2),
        ("regression.html", "95 %", 1),
        ("regression.html", "## RMSE", 0),
        ("regression.html", "Residual standard error", 0),
        ("regression-held.md", "$se.fit", 2),
        ("components.md", "cumsum(v)", 1),
        ("components.md", "%*%", 3),
        ("components.md", "t(p$sd", 4),
        ("selection.Rout", "Start:", 0),
        ("selection.Rout", "Start:", 5),
        ("selection.Rout", "Correlation of", 3),
        ("selection.Rout", "car::vif", 2),
        ("inference.Rout", "1st Qu.", 1),
        ("inference.Rout", "qt(", 1),
        ("inference.Rout", "pt(-abs", 2),
        ("inference.Rout", "1 - pt", 1),
        ("inference.Rout", "pf(", 2),
        ("inference.Rout", "pc$x <-", 3),
        ("inference.Rout", "pc$sdev^2", 1),
        ("hidden.md", "Res.Df", 1),
        ("hidden.md", "SS loadings", 0),
        ("hidden.md", "Cumulative Var", 0),
        ("hidden.md", "97.5 %", 2),
    ],
)
def test_changed_digit_fails_with_line_and_number(compare_text, name, anchor, offset):
    text, line_number, number = change_number(read_input(name), anchor, offset)
    exit_code, report = compare_text(text)
    assert exit_code == 1
    assert re.search(rf"line {line_number} has -?{number}", report["findings"][0]["evidence"])


@pytest.mark.live
@pytest.mark.parametrize(("anchor", "offset"), [("(Intercept)", 1), ("> sqrt(", 1)])
def test_changed_digit_fails_on_badly_scaled_data(compare_text, anchor, offset):
    script = """fit <- lm(mpg ~ I(wt / 1e8) + I(hp * 1e9), mtcars)
fit
sqrt(vcov(fit)[3, 3])
"""
    command = ["R", "--vanilla", "--quiet"]
    text = subprocess.run(command, input=script, capture_output=True, text=True, check=True).stdout
    assert compare_text(text)[0] == 0
    assert compare_text(change_number(text, anchor, offset)[0])[0] == 1


def test_signs_of_old_r_are_sign_flip(compare_text):
    exit_code, report = compare_text(read_input("components-r-3.4.1.Rout"))
    assert (exit_code, report["causes"]) == (1, ["sign-flip"])
    assert compare_text(read_input("components-r-3.4.1.Rout"), "--allow", "sign-flip")[0] == 0


def test_prcomp_signs_must_be_consistent(compare_text):
    lines = read_input("components.md").split("\n")
    index = lines.index("pc$rotation[, 2]") + 2
    lines[index] = "#> " + " ".join(f"{-float(x):.7f}" for x in lines[index].split()[1:])
    assert compare_text("\n".join(lines))[0] == 1


def test_crlf_and_non_breaking_spaces_are_ignored(compare_text):
    text = read_input("components.md").replace("  ", " \xa0").replace("\n", "\r\n")
    assert compare_text(text)[0] == 0


def test_notebook_has_line_numbers_of_its_file(compare_text):
    cells = [
        {
            "cell_type": "code",
            "source": [f"{line.text}\n" for line in cell.code],
            "outputs": [
                {
                    "output_type": "display_data",
                    "data": {"text/plain": [f"{line.text}\n" for line in cell.output]},
                }
            ],
        }
        for cell in read_cells(read_input("regression-held.md"))
    ]
    text = json.dumps({"cells": cells}, indent=1)
    text, line_number, _ = change_number(text, "95 %", 1)
    exit_code, report = compare_text(text)
    assert get_statuses(report) == {"lm/fit/1": "differs", "lm/big": "passed", "lm/fit/2": "passed"}
    assert exit_code == 1
    assert f"line {line_number} has" in report["findings"][0]["evidence"]


@pytest.mark.parametrize("selection", [["--case", "big"], ["--lm", "mpg~wt+cyl+qsec"]])
def test_selection_leaves_one_case(compare_text, selection):
    exit_code, report = compare_text(read_input("regression.html"), *selection)
    assert (exit_code, get_statuses(report)) == (0, {"lm/big": "passed"})
    assert "glm" in report["facts"]["Out of scope"]


def test_hidden_factor_is_reported(compare_text):
    _, report = compare_text(read_input("hidden.md"))
    assert "cyl is a factor with the levels 8, 4, 6" in report["cases"][1]["message"]


@pytest.mark.parametrize("data", [[], ["cars"]])
def test_model_on_unknown_data_is_unchecked(compare_text, data):
    code = "> d <- cars\n> d$dist <- d$dist + rnorm(50)\n> lm(dist ~ speed, data = d)\n"
    exit_code, report = compare_text(code + CARS_FIT.replace("3.932", "3.950"), *data)
    assert exit_code == 2
    assert re.search("line 2.*verify", report["cases"][0]["message"])


def test_unevaluated_output_of_model_is_unchecked(compare_text):
    code = "> d <- cars\n> (fit <- lm(dist ~ speed, data = d))\n"
    exit_code, report = compare_text(f"{code}{CARS_FIT}> score(fit)\n[1] 0.25\n")
    assert (exit_code, get_statuses(report)) == (2, {"lm/fit": "unchecked"})


@pytest.mark.parametrize("argument", ["table.csv", "d=table.csv", "stopping.csv=table.csv"])
@pytest.mark.parametrize(("shift", "expected_exit_code"), [(0, 0), (1, 1)])
def test_supplied_file_is_used(compare_text, tmp_path, argument, shift, expected_exit_code):
    (datasets.load("cars") + shift).to_csv(tmp_path / "table.csv", index=False)
    code = '> d <- read.csv("~/stopping.csv")\n> (fit <- lm(dist ~ speed, data = d))\n'
    text = f"{code}{CARS_FIT}> coef(fit)[[2]] * 2\n[1] 7.864818\n"
    assert compare_text(text, argument)[0] == expected_exit_code


def test_number_beside_markup_is_checked_with_data_argument(compare_text):
    text = (
        '<pre class="r">(fit &lt;- lm(dist ~ speed, data = d))</pre>\n'
        f'<pre>{CARS_FIT}</pre>\n<pre class="r">coef(fit)[[2]] * 2</pre>\n<pre>[1] 7.864818</pre>'
    )
    assert compare_text(text, "cars")[0] == 0
    assert compare_text(text.replace("7.864818", "7.864819"), "cars")[0] == 1


def test_number_of_another_statement_is_not_compared(compare_text):
    code = "```r\nfit <- lm(dist ~ speed, cars)\nnrow(cars)\nAIC(fit)\n```\n\n"
    assert compare_text(code + "```\n[1] 50\n[1] 419.1569\n```\n")[0] == 0
    assert compare_text(code + "```\n[1] 50\n[1] 419.1579\n```\n")[0] == 1
    assert compare_text(code + "```\n[1] 50\n```\n")[0] == 2


@pytest.mark.parametrize(
    ("code", "output", "expected_exit_code"),
    [
        ("sprintf('slope %.3f', coef(fit)[2])", '[1] "slope 3.932"', 0),
        ("sprintf('slope %.3f', coef(fit)[2])", '[1] "slope 3.933"', 1),
        ("sprintf('slope %1$.3f', coef(fit)[2])", '[1] "slope 3.932"', 2),
        ("cat('b', format(coef(fit)[1], digits = 3))", "b -17.6", 0),
        ("cat('b', format(coef(fit)[1], digits = 3))", "b -17.5", 1),
        ("cat('b', format(round(coef(fit)[1], 1), nsmall = 2))", "b -17.60", 0),
        ("cat('b', format(round(coef(fit)[1], 1), nsmall = 2))", "b -17.61", 1),
        ("1 - pt(coef(summary(fit))[2, 3], 48)", "[1] 7.449596e-13", 2),
        # Before version 3.4, R rounded the summary of a vector to 4 significant digits.
        (
            "summary(resid(fit))",
            "Min. 1st Qu. Median Mean 3rd Qu. Max.\n-29.070 -9.525 -2.272 0.000 9.215 43.200",
            0,
        ),
    ],
)
def test_derived_output_has_exit_code(compare_text, code, output, expected_exit_code):
    text = f"> d <- cars\n> (fit <- lm(dist ~ speed, data = d))\n{CARS_FIT}> {code}\n{output}\n"
    assert compare_text(text)[0] == expected_exit_code


def test_printed_bound_has_no_digits_to_count(compare_text):
    text = """> summary(lm(mpg ~ wt + cyl, mtcars))

Call:
lm(formula = mpg ~ wt + cyl, data = mtcars)

Residuals:
    Min      1Q  Median      3Q     Max
-4.2893 -1.5512 -0.4684  1.5743  6.1004

Coefficients:
            Estimate Std. Error t value Pr(>|t|)
(Intercept)  39.6863     1.7150  23.141  < 2e-16 ***
wt           -3.1910     0.7569  -4.216 0.000222 ***
cyl          -1.5078     0.4147  -3.636 0.001064 **

Residual standard error: 2.568 on 29 degrees of freedom
Multiple R-squared:  0.8302,	Adjusted R-squared:  0.8185
F-statistic: 70.91 on 2 and 29 DF,  p-value: 6.809e-12
"""
    exit_code, report = compare_text(text)
    assert exit_code == 0
    assert float(report["facts"]["Fewest correct digits"].split()[0]) > 2


@pytest.mark.parametrize("printer", ["fit", "print(fit)", "copy <- fit; copy"])
def test_model_with_edited_component_is_unchecked(compare_text, printer):
    code = "> d <- cars\n> fit <- lm(dist ~ speed, data = d)\n> fit$coefficients[2] <- 4.125\n"
    assert compare_text(f"{code}> {printer}\n{CARS_FIT.replace('3.932', '4.125')}")[0] == 2


def test_evidence_names_largest_error_beside_first(compare_text):
    output = CARS_FIT.replace("3.932", "3.933")
    code = "> d <- cars\n> (fit <- lm(dist ~ speed, data = d))\n"
    _, report = compare_text(f"{code}{output}> AIC(fit)\n[1] 719.1569\n")
    assert "line 9 has 3.933, and line 11 has 719.1569" in report["findings"][0]["evidence"]
