"""Miniature PCA ports with other data or another convention get exactly that cause."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import optimize

from pyprincomp import compare, datasets, prcomp, princomp
from pyprincomp.conformance.diagnosis import row_sampling

ARRESTS = datasets.load("USArrests")
UNEVEN = ARRESTS * [1e-2, 1e2, 1, 1] + [0, 0, 1e4, 0]


def run_pca(data, cor=True, ddof=0):
    x = np.asarray(data, float)
    z = (x - x.mean(axis=0)) / (x.std(axis=0, ddof=ddof) if cor else 1)
    _, singular_values, right = np.linalg.svd(z, full_matrices=False)
    loadings = right.T * np.sign(right[:, 0])
    sdev = singular_values / np.sqrt(len(x) - ddof)
    return {"sdev": sdev, "loadings": loadings, "scores": z @ loadings}


def get_evidence(report, *causes):
    assert report.causes == sorted(causes), report
    return report.outcomes[0].evidence[causes[0]]


def rotate_plane(loadings, normalize):
    """Return two columns at the angle that maximises the varimax criterion."""
    norms = np.linalg.norm(loadings, axis=1, keepdims=True) if normalize else 1

    def rotate(angle):
        return loadings @ [[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]

    def compute_loss(angle):
        return -((rotate(angle) / norms) ** 2).var(axis=0).sum()

    return rotate(optimize.brute(lambda x: compute_loss(x[0]), [(0, np.pi / 2)], Ns=200)[0])


@pytest.mark.parametrize("normalize", [True, False])
@pytest.mark.parametrize("exponent", [0, 1])
@pytest.mark.parametrize("function", ["princomp", "prcomp"])
def test_varimax_rotation(function, exponent, normalize):
    values = run_pca(ARRESTS, ddof=function == "prcomp")
    leading = (values["loadings"] * values["sdev"] ** exponent)[:, :2]
    rotated = rotate_plane(leading, normalize)[:, ::-1] * [1, -1]
    fit = princomp(ARRESTS, cor=True) if function == "princomp" else prcomp(ARRESTS, scale=True)
    report = compare({"sdev": values["sdev"], "loadings": rotated}, fit)
    evidence = get_evidence(report, "varimax-rotation")
    assert ("times sdev" in evidence) == bool(exponent)
    assert ("with Kaiser" in evidence) == normalize


def test_other_rotation_is_not_varimax():
    values = run_pca(ARRESTS)
    rotated = values["loadings"][:, :2] @ [[0.96, -0.28], [0.28, 0.96]]
    report = compare({"sdev": values["sdev"], "loadings": rotated}, princomp(ARRESTS, cor=True))
    assert report.causes == ["unexplained"]


@pytest.mark.parametrize("data", [ARRESTS, UNEVEN], ids=["plain", "uneven"])
def test_loadings_in_data_units(data):
    values = run_pca(data)
    values["loadings"] = values["loadings"] * data.std(ddof=0).to_numpy()[:, None]
    get_evidence(compare(values, princomp(data, cor=True)), "loadings-in-data-units")


def test_null_components_dropped():
    data = ARRESTS.assign(Total=ARRESTS["Murder"] + ARRESTS["Rape"])
    values = {name: value[..., :4] for name, value in run_pca(data, False, 1).items()}
    get_evidence(compare(values | {"n_components": 4}, prcomp(data)), "null-components-dropped")
    assert compare(values | {"n_components": 3}, prcomp(data)).causes == ["unexplained"]


@pytest.mark.parametrize(("exponent", "expected"), [(1, "of sdev"), (4, "squared eigenvalues")])
def test_proportion_of_sdev(exponent, expected):
    values = run_pca(ARRESTS)
    shares = values["sdev"] ** exponent / np.sum(values["sdev"] ** exponent)
    values |= {"proportion": shares, "cumulative": shares.cumsum()}
    report = compare(values, princomp(ARRESTS, cor=True))
    assert expected in get_evidence(report, "proportion-of-sdev")


def test_scores_scaled_as_in_a_biplot():
    values = run_pca(ARRESTS, ddof=1)
    scores = values["scores"] / values["sdev"] / np.sqrt(len(ARRESTS))
    report = compare({"scores": scores[:, :2]}, prcomp(ARRESTS, scale=True))
    assert "biplot" in get_evidence(report, "scores-whitened")


DATA_FAULTS = {
    "first row": (lambda x: x.iloc[1:], "rows-differ", "1 of R's 50 rows: Alabama"),
    "head": (lambda x: x.iloc[:40], "rows-differ", "10 of R's 50 rows: South Dakota"),
    "filter": (lambda x: x.drop(["Iowa", "Ohio", "Utah"]), "rows-differ", "Iowa, Ohio, Utah"),
    "dropped": (lambda x: x.drop(columns="UrbanPop"), "variables-differ", "without UrbanPop"),
    "index": (lambda x: x.assign(row=range(1, 51)), "variables-differ", "row number as the last"),
    "log": (lambda x: x.assign(Rape=np.log(x["Rape"])), "values-differ", "Rape is replaced by"),
    "rounded": (lambda x: x.assign(Rape=x["Rape"].round()), "values-differ", "to integers"),
}


@pytest.mark.parametrize("cor", [True, False])
@pytest.mark.parametrize("data", [ARRESTS, UNEVEN], ids=["plain", "uneven"])
@pytest.mark.parametrize("fault", DATA_FAULTS)
def test_other_data(fault, data, cor):
    transform, cause, expected = DATA_FAULTS[fault]
    report = compare(run_pca(transform(data), cor), princomp(data, cor=cor))
    assert expected in get_evidence(report, cause)


def test_rescaled_variable_with_another_divisor():
    values = run_pca(ARRESTS * [2.54, 1, 1, 1], cor=False, ddof=1)
    report = compare(values, princomp(ARRESTS))
    assert get_evidence(report, "values-differ", "divisor-n-minus-1") == "Murder is 2.54 times R's"


@pytest.mark.parametrize("seed", range(10))
def test_coarse_noise_is_not_attributed_to_the_data(seed):
    data = datasets.load("cars")
    sdev = run_pca(data)["sdev"] + np.random.default_rng(seed).normal(0, 0.01, 2)
    assert compare({"sdev": sdev.round(3)}, princomp(data, cor=True)).causes == ["unexplained"]


@pytest.fixture(scope="module")
def large_data():
    generator = np.random.default_rng(0)
    return pd.DataFrame(generator.normal(size=(25_000, 10)) @ generator.normal(size=(10, 10)) + 3)


@pytest.mark.parametrize(
    ("name", "row_count"), [("sdev", 25_000), ("loadings", 25_000), ("scores", 20_000)]
)
def test_unexplained_difference_needs_at_most_ten_times_the_scores(large_data, name, row_count):
    data = large_data.head(row_count)
    values, fit = run_pca(data), princomp(data, cor=True)
    values[name] = values[name] + np.random.default_rng(1).normal(0, 0.01, values[name].shape)
    compare(run_pca(ARRESTS), princomp(ARRESTS))  # Imports are not measured.
    tracemalloc.start()
    try:
        report, (_, peak) = compare(values, fit), tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert report.causes == ["unexplained"]
    assert peak <= 10 * values["scores"].nbytes


def test_other_rows_and_values_are_explained_above_the_sampling_threshold(large_data):
    data = large_data.iloc[: row_sampling.MIN_ROW_COUNT + 1000, :4]
    fit = princomp(data, cor=True)
    assert compare(run_pca(data.iloc[1:]), fit).causes == ["rows-differ"]
    assert compare(run_pca(data.round({1: 0})), fit).causes == ["values-differ"]


@pytest.mark.parametrize("shape", [(25_000, 10), (1_500, 140)])
def test_omitted_variable_and_nan_are_explained_on_a_sample_of_rows(shape):
    values = np.random.default_rng(0).normal(size=shape) * np.linspace(1, 9, shape[1])
    data = pd.DataFrame(values).add_prefix("v")
    fit, port = princomp(data), princomp(data.iloc[:, 1:])
    results = {"sdev": port.sdev, "loadings": port.loadings, "scores": port.scores}
    assert compare(results, fit).causes == ["variables-differ"]
    scores = fit.scores.copy()
    scores.iloc[1, 2] = np.nan
    report = compare({"scores": scores}, fit)
    assert report.causes == ["non-finite-result"]
    assert f"NaN in 1 of {scores.size:,} elements" in " ".join(str(report).split())
    scores.iloc[2, 2] += 1
    assert compare({"scores": scores}, fit).causes == ["unexplained"]


def test_wrong_score_of_a_small_component_fails_on_wide_badly_scaled_data():
    data = np.random.default_rng(0).normal(size=(2_100, 100)) * np.geomspace(1e3, 1e-3, 100)
    fit = prcomp(data)
    scores = fit.scores.to_numpy(copy=True)
    assert compare({"scores": scores}, fit).passed
    scores[1, -1] *= 1.001  # The sample does not include this row.
    assert compare({"scores": scores}, fit).causes == ["unexplained"]


def test_cause_of_large_scores_must_reproduce_every_row(large_data):
    assert len(large_data) > row_sampling.MIN_ROW_COUNT
    values, fit = run_pca(large_data, cor=False), princomp(large_data, cor=True)
    assert compare(values, fit).causes == ["covariance-not-correlation"]
    values["scores"][12_345, 2] += 1
    assert "unexplained" in compare(values, fit).causes
