"""The table of quantities, each with its expression in R and its accessor in pyprincomp."""

import io
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import dataclass
from typing import Any, Final, Literal

from pyprincomp.errors import ComparisonError, DataError, format_suggestion
from pyprincomp.models.lm.anova import anova
from pyprincomp.models.lm.aov import convert_to_aov
from pyprincomp.models.lm.covariance import HC_EXPONENTS
from pyprincomp.models.lm.stepwise import step
lazy from pyprincomp.models.pca.rotation import varimax

# fmt: off
type ToleranceRule = Literal[
    "text", "names", "exact",
    "loadings", "sdev", "scores", "center", "scale", "eigenvalues", "share", "factor loadings",
    "coefficients", "residuals", "weighted residuals", "predictions", "prediction errors", "sigma",
    "std errors", "vcov", "t", "p", "f", "interval", "sum of squares", "r squared", "likelihood",
    "design", "influence", "derived", "derived statistic", "lack of fit",
    "robust vcov", "wald", "vif",
]
# fmt: on
TEXT: Final = "text"
NAMES: Final = "names"
EXACT: Final = "exact"


@dataclass(frozen=True)
class Quantity:
    """A named part of a fit. `axes` names its dimensions, and is empty for a scalar."""

    name: str
    axes: tuple[str, ...]
    tolerance_rule: ToleranceRule
    """The rule in `conformance.comparison.tolerances` that applies to it."""
    r_expression: str
    """The expression that reference/answer.R evaluates."""
    extract: Callable[[Any], Any]
    """The accessor. Its argument, `m` in the table, is the model's `FitQuantities`."""
    extra: str | None = None
    """If set, only a case with this extra, argument or input includes the quantity."""
    printed_quantities: tuple[str, ...] = ()
    """For text, the quantities whose values it prints."""

    @property
    def is_numeric(self) -> bool:
        return self.tolerance_rule not in (TEXT, NAMES)


# fmt: off
Q = Quantity
_IMPORTANCE = ("sdev", "proportion", "cumulative")


def _rotate_components(m: Any) -> Any:
    """Return what `rotate_components` in reference/answer.R returns."""
    loadings = m.fit.factor_loadings.iloc[:, : min(len(m.fit.loadings) - 1, 3)]
    if loadings.shape[1] < 2:
        raise DataError("a rotation needs at least 2 components and 3 variables")
    return varimax(loadings.mul(1 - 2 * (loadings.iloc[0] < 0)))


def _build_pca_quantities(loadings: str, scores: str, n_obs: str) -> tuple[Quantity, ...]:
    factor_loadings = f"t(t({loadings}) * fit$sdev[seq_len(ncol({loadings}))])"
    return (
        Q("loadings", ("variable", "component"), "loadings", loadings, lambda m: m.fit.loadings),
        Q("sdev", ("component",), "sdev", "fit$sdev", lambda m: m.fit.sdev),
        Q("scores", ("row", "component"), "scores", scores, lambda m: m.fit.scores),
        Q("center", ("variable",), "center", "if (is.numeric(fit$center)) fit$center",
          lambda m: m.fit.center if m.fit.is_centred else None),
        Q("scale", ("variable",), "scale", "if (is.numeric(fit$scale)) fit$scale",
          lambda m: None if m.fit.scale is False else m.fit.scale),
        Q("eigenvalues", ("component",), "eigenvalues", "fit$sdev^2", lambda m: m.fit.eigenvalues),
        Q("proportion", ("component",), "share", "fit$sdev^2 / sum(fit$sdev^2)",
          lambda m: m.fit.proportion),
        Q("cumulative", ("component",), "share", "cumsum(fit$sdev^2) / sum(fit$sdev^2)",
          lambda m: m.fit.cumulative),
        Q("factor_loadings", ("variable", "component"), "factor loadings", factor_loadings,
          lambda m: m.fit.factor_loadings),
        Q("contributions", ("variable", "component"), "derived", f"100 * {loadings}^2",
          lambda m: m.fit.contributions, "rotation"),
        Q("varimax_loadings", ("variable", "factor"), "derived",
          "unclass(rotate_components(fit)$loadings)", lambda m: _rotate_components(m).loadings,
          "rotation"),
        Q("varimax_rotmat", ("factor", "factor"), "derived", "rotate_components(fit)$rotmat",
          lambda m: _rotate_components(m).rotmat, "rotation"),
        Q("varimax_text", (), TEXT, "printed(rotate_components(fit))",
          lambda m: str(_rotate_components(m)), "rotation", ("varimax_loadings", "varimax_rotmat")),
        Q("n_obs", (), EXACT, n_obs, lambda m: m.fit.n_obs),
        Q("n_components", (), EXACT, "length(fit$sdev)", lambda m: len(m.fit.sdev), "counts"),
        Q("n_rows", (), EXACT, f"nrow({scores})",
          lambda m: None if m.fit.scores is None else len(m.fit.scores), "counts"),
        Q("predictions", ("new row", "component"), "scores", "predict(fit, newdata)",
          lambda m: m.fit.predict(m.newdata), "newdata"),
        Q("variable_names", ("variable",), NAMES, f"rownames({loadings})",
          lambda m: m.fit.loadings.index),
        Q("component_names", ("component",), NAMES, f"colnames({loadings})",
          lambda m: m.fit.loadings.columns, "labels"),
        Q("row_names", ("row",), NAMES, f"row.names(as.data.frame({scores}))",
          lambda m: None if m.fit.scores is None else m.fit.scores.index, "labels"),
        Q("summary_text", (), TEXT, "printed(s)", lambda m: str(m.summary),
          printed_quantities=_IMPORTANCE),
    )


_PRINCOMP = (
    *_build_pca_quantities("unclass(fit$loadings)", "fit$scores",
                           "if (!is.na(fit$n.obs)) fit$n.obs"),
    Q("text", (), TEXT, "printed(fit)", lambda m: str(m.fit), printed_quantities=("sdev",)),
    Q("loadings_text", (), TEXT, "printed(fit$loadings)", lambda m: str(m.fit.loadings),
      printed_quantities=("loadings",)),
    Q("summary_loadings_text", (), TEXT, "printed(summary(fit, loadings = TRUE))",
      lambda m: str(m.fit.summary(loadings=True)),
      printed_quantities=(*_IMPORTANCE, "loadings")),
)

_PRCOMP = (
    *_build_pca_quantities("fit$rotation", "fit$x", "sum(complete.cases(fit$x))"),
    Q("text", (), TEXT, "printed(fit)", lambda m: str(m.fit),
      printed_quantities=("sdev", "loadings")),
)


def _build_t_test(name: str, rule: ToleranceRule, column: str) -> Quantity:
    return Q(name, ("coefficient",), rule, f'with_aliased(coef(s)[, "{column}"])',
             lambda m: m.coefficient_tests[column])


def _build_influence(name: str, r_function: str, axes: tuple[str, ...] = ("row",)) -> Quantity:
    return Q(name, axes, "influence", f"{r_function}(fit)",
             lambda m: getattr(m.fit, name)(), "influence")


def _build_anova(name: str, rule: ToleranceRule, column: str) -> Quantity:
    return Q(name, ("term",), rule, f'anova(fit)[["{column}"]]', lambda m: m.anova[column],
             "inference")


def _build_robust_vcov(name: str) -> Quantity:
    return Q(f"vcov_{name.lower()}", ("coefficient", "coefficient"), "robust vcov",
             f'compute_robust_vcov(fit, "{name}")', lambda m: m.fit.vcov(name), "tests")


def _build_partial_sums(sum_type: int) -> tuple[Quantity, ...]:
    table, prefix = f"tabulate_partial_sums(fit, {sum_type})", f"anova{sum_type}"

    def build_column(name: str, rule: ToleranceRule, column: str) -> Quantity:
        return Q(f"{prefix}_{name}", (f"type {sum_type} term",), rule, f'{table}[["{column}"]]',
                 lambda m: anova(m.fit, type=sum_type)[column], "tests")

    return (
        build_column("df", EXACT, "Df"),
        build_column("sum_sq", "sum of squares", "Sum Sq"),
        build_column("f", "wald", "F value"),
        Q(f"{prefix}_text", (), TEXT, f"printed({table})",
          lambda m: str(anova(m.fit, type=sum_type)), "tests", (f"{prefix}_sum_sq", f"{prefix}_f")),
    )


def _build_nested_test(test: str | None) -> Quantity:
    argument = f'"{test}"' if test else "NULL"
    return Q(f"nested_{str(test).lower()}_text", (), TEXT,
             f"printed(anova(smaller, fit, test = {argument}))",
             lambda m: m.reduced_fit and str(anova(m.reduced_fit, m.fit, test=test)), "tests",
             ("deviance",))


def _compute_hypothesis_f(fit: Any) -> Any:
    """Return F for the hypothesis that the first coefficient is 1 plus twice the last."""
    multipliers = [1, *[0] * (fit.rank - 2), -2]
    return fit.linear_hypothesis(multipliers, 1)["F"].iloc[1]


def _build_interval(kind: str) -> Quantity:
    return Q(f"{kind}_interval", ("new row", "bound"), "interval",
             f'predict(fit, newdata, interval = "{kind}")[, -1, drop = FALSE]',
             lambda m: m.fit.predict(m.newdata, interval=kind).iloc[:, 1:], "newdata")


def _build_drop1(name: str, rule: ToleranceRule, column: str) -> Quantity:
    return Q(name, ("deletion",), rule, f'drop1(fit)[["{column}"]]',
             lambda m: m.fit.drop1()[column], "selection")


def _build_selection_text(name: str, r_call: str, call: Callable[[Any], object]) -> Quantity:
    """Return the quantity for all that a call prints. R evaluates it where the data is visible."""
    def capture_output(m: Any) -> str:
        with redirect_stdout(io.StringIO()) as output:
            result = call(m.fit)
        return output.getvalue() + str(result)

    expression = f"printed(eval(quote({r_call}), list(fit = fit), environment(terms(fit))))"
    return Q(name, (), TEXT, expression, capture_output, "selection", ("drop1_rss", "drop1_aic"))


_SELECTION = (
    Q("extract_aic", (), "likelihood", "extractAIC(fit)[2]", lambda m: m.fit.extract_aic()[1],
      "selection"),
    _build_drop1("drop1_df", EXACT, "Df"),
    _build_drop1("drop1_rss", "sum of squares", "RSS"),
    _build_drop1("drop1_aic", "likelihood", "AIC"),
    _build_selection_text("drop1_text", 'drop1(fit, test = "F")', lambda fit: fit.drop1(test="F")),
    _build_selection_text("add1_text", 'add1(fit, ~ .^2, test = "Chisq")',
                          lambda fit: fit.add1("~ .^2", "Chisq")),
    _build_selection_text("update_text", "update(fit, ~ .^2)", lambda fit: fit.update("~ .^2")),
    _build_selection_text("step_text", "step(fit, ~ .^2)", lambda fit: step(fit, "~ .^2")),
    _build_selection_text("step_anova_text", "step(fit, trace = 0)$anova",
                          lambda fit: step(fit, trace=False).anova),
)
_SUMMARY = ("coefficients", "std_errors", "t_values", "p_values", "residual_quantiles", "sigma",
          "r_squared", "adj_r_squared", "f_statistic", "f_p_value")
_ANOVA = ("anova_sum_sq", "anova_mean_sq", "anova_f", "anova_p")
_FIT_TEXT = (
    Q("text", (), TEXT, "printed(fit)", lambda m: str(m.fit), printed_quantities=("coefficients",)),
    Q("summary_text", (), TEXT, "printed(s)", lambda m: str(m.summary),
      printed_quantities=_SUMMARY),
)


def _build_lm_quantities(*response: str) -> tuple[Quantity, ...]:
    return (
        Q("coefficients", ("coefficient", *response), "coefficients", "coef(fit)",
          lambda m: m.fit.coefficients),
        Q("residuals", ("row", *response), "residuals", "residuals(fit)",
          lambda m: m.fit.residuals),
        Q("fitted_values", ("row", *response), "residuals", "fitted(fit)",
          lambda m: m.fit.fitted_values),
        Q("predictions", ("new row", *response), "predictions", "predict(fit, newdata)",
          lambda m: m.fit.predict(m.newdata), "newdata"),
        Q("rank", (), EXACT, "fit$rank", lambda m: m.fit.rank),
        Q("df_residual", (), EXACT, "fit$df.residual", lambda m: m.fit.df_residual),
        Q("n_rows", (), EXACT, "NROW(residuals(fit))", lambda m: len(m.fit.residuals), "counts"),
        Q("coefficient_names", ("coefficient",), NAMES,
          "as.character(rownames(as.matrix(coef(fit))))", lambda m: m.fit.coefficients.index),
    )


_DIAGNOSTICS = (
    Q("dfbeta", ("row", "coefficient"), "derived statistic", "dfbeta(fit)",
      lambda m: m.fit.dfbeta(), "diagnostics"),
    Q("influence_measures", ("row", "measure"), "influence",
      "influence.measures(fit)$infmat", lambda m: m.fit.influence_measures().infmat, "diagnostics"),
    Q("influence_flags", ("row", "measure"), "derived statistic",
      "pmax(influence.measures(fit)$is.inf + 0, 0, na.rm = TRUE)",
      lambda m: m.fit.influence_measures().is_inf.astype(float), "diagnostics"),
    Q("influence_text", (), TEXT, "printed(influence.measures(fit))",
      lambda m: str(m.fit.influence_measures()), "diagnostics", ("influence_measures",)),
    Q("influence_summary_text", (), TEXT, "echoed(summary(influence.measures(fit)))",
      lambda m: str(m.fit.influence_measures().summary()), "diagnostics",
      ("influence_measures", "influence_flags")),
    Q("term_predictions", ("predicted row", "model term"), "derived",
      "predict_terms(fit, newdata)",
      lambda m: m.fit.predict(m.newdata, type="terms"), "diagnostics"),
    Q("term_std_errors", ("predicted row", "model term"), "derived statistic",
      "predict_terms(fit, newdata, se.fit = TRUE)$se.fit",
      lambda m: m.fit.predict(m.newdata, type="terms", se_fit=True).get("se_fit"), "diagnostics"),
    Q("term_constant", (), "derived", 'attr(predict(fit, newdata, type = "terms"), "constant")',
      lambda m: m.fit.predict(m.newdata, type="terms").attrs["constant"], "diagnostics"),
    Q("term_text", (), TEXT, "printed(predict_terms(fit, newdata))",
      lambda m: str(m.fit.predict(m.newdata, type="terms")), "diagnostics",
      ("term_predictions", "term_constant")),
    Q("correlation", ("estimate", "estimate"), "derived statistic",
      "summary(fit, correlation = TRUE)$correlation", lambda m: m.summary.correlation,
      "diagnostics"),
    Q("correlation_text", (), TEXT, "printed(summary(fit, correlation = TRUE))",
      lambda m: str(m.fit.summary(correlation=True)), "diagnostics", (*_SUMMARY, "correlation")),
    Q("inverse_predictions", ("sample", "statistic"), "derived statistic", "invert_line(fit)",
      lambda m: m.fit.inverse_predict([[m.fit.y.min()] * 2, [m.fit.y.max()]], weights=1),
      "calibration"),
    Q("lack_of_fit", ("statistic",), "lack of fit", "unlist(compare_with_means(fit)[2, ])",
      lambda m: m.fit.lack_of_fit().iloc[1], "calibration"),
    Q("lack_of_fit_text", (), TEXT, "printed(compare_with_means(fit))",
      lambda m: str(m.fit.lack_of_fit()), "calibration", ("deviance", "lack_of_fit")),
)

_LM = (
    *_build_lm_quantities(),
    _build_t_test("std_errors", "std errors", "Std. Error"),
    _build_t_test("t_values", "t", "t value"),
    _build_t_test("p_values", "p", "Pr(>|t|)"),
    Q("sigma", (), "sigma", "s$sigma", lambda m: m.summary.sigma),
    Q("r_squared", (), "r squared", "s$r.squared", lambda m: m.summary.r_squared),
    Q("adj_r_squared", (), "r squared", "s$adj.r.squared", lambda m: m.summary.adj_r_squared),
    Q("f_statistic", (), "f", "s$fstatistic[1]", lambda m: m.fstatistic[0]),
    Q("f_numdf", (), EXACT, "s$fstatistic[2]", lambda m: m.fstatistic[1]),
    Q("f_p_value", (), "p", "do.call(pf, c(unname(as.list(s$fstatistic)), lower.tail = FALSE))",
      lambda m: m.summary.f_p_value),
    Q("residual_quantiles", ("quantile",), "weighted residuals", "quantile(s$residuals)",
      lambda m: m.summary.residual_quantiles),
    Q("deviance", (), "sum of squares", "deviance(fit)", lambda m: m.fit.deviance()),
    Q("log_lik", (), "likelihood", "logLik(fit)", lambda m: m.fit.log_lik()),
    Q("aic", (), "likelihood", "AIC(fit)", lambda m: m.fit.aic()),
    Q("bic", (), "likelihood", "BIC(fit)", lambda m: m.fit.bic()),
    Q("nobs", (), EXACT, "nobs(fit)", lambda m: m.fit.nobs()),
    Q("n_omitted", (), EXACT, "length(fit$na.action)", lambda m: m.fit.deleted_row_count, "counts"),
    Q("weighted_residuals", ("row",), "weighted residuals", "s$residuals",
      lambda m: m.summary.residuals, "influence"),
    Q("vcov", ("coefficient", "coefficient"), "vcov", "vcov(fit)", lambda m: m.fit.vcov(),
      "inference"),
    Q("confint", ("coefficient", "bound"), "interval", "confint(fit)", lambda m: m.fit.confint(),
      "inference"),
    _build_anova("anova_df", EXACT, "Df"),
    _build_anova("anova_sum_sq", "sum of squares", "Sum Sq"),
    _build_anova("anova_mean_sq", "sum of squares", "Mean Sq"),
    _build_anova("anova_f", "f", "F value"),
    _build_anova("anova_p", "p", "Pr(>F)"),
    _build_influence("hatvalues", "hatvalues"),
    _build_influence("rstandard", "rstandard"),
    _build_influence("rstudent", "rstudent"),
    _build_influence("cooks_distance", "cooks.distance"),
    _build_influence("dffits", "dffits"),
    _build_influence("covratio", "covratio"),
    _build_influence("dfbetas", "dfbetas", ("row", "coefficient")),
    Q("model_matrix", ("row", "coefficient"), "design", "model.matrix(fit)",
      lambda m: m.fit.model_matrix(), "labels"),
    Q("prediction_std_errors", ("new row",), "prediction errors",
      "predict(fit, newdata, se.fit = TRUE)$se.fit",
      lambda m: m.fit.predict(m.newdata, se_fit=True)["se_fit"], "newdata"),
    _build_interval("confidence"),
    _build_interval("prediction"),
    Q("row_names", ("row",), NAMES, "names(residuals(fit))", lambda m: m.fit.residuals.index,
      "labels"),
    *_SELECTION,
    *_FIT_TEXT,
    *_DIAGNOSTICS,
    Q("anova_text", (), TEXT, "printed(anova(fit))", lambda m: str(m.anova), "inference", _ANOVA),
    Q("nested_anova_text", (), TEXT, "printed(anova(smaller, fit))",
      lambda m: str(anova(m.reduced_fit, m.fit)), "versus", ("deviance",)),
    *map(_build_nested_test, ("Chisq", "Cp", None)),
    *map(_build_robust_vcov, HC_EXPONENTS),
    Q("robust_f", (), "wald", 'compute_robust_f(fit, "HC1")',
      lambda m: (m.fit.summary(vcov="HC1").fstatistic or [None])[0], "tests"),
    *_build_partial_sums(2),
    *_build_partial_sums(3),
    Q("hypothesis_f", (), "wald", "compute_hypothesis_f(fit)",
      lambda m: _compute_hypothesis_f(m.fit), "tests"),
    Q("vif", ("predictor term",), "vif", "compute_vif(fit)",
      lambda m: vif if (vif := m.fit.vif()).ndim == 1 else vif["GVIF"], "tests"),
    Q("aov_text", (), TEXT, "printed(refit_as_aov(fit))", lambda m: str(convert_to_aov(m.fit)),
      "tests", ("anova_sum_sq", "sigma")),
    Q("aov_summary_text", (), TEXT, "printed(summary(refit_as_aov(fit)))",
      lambda m: str(convert_to_aov(m.fit).summary()), "tests", _ANOVA),
)

_MLM = (*_build_lm_quantities("response"), *_FIT_TEXT)
# fmt: on

QUANTITIES = frozendict(
    (kind, frozendict((quantity.name, quantity) for quantity in table))
    for kind, table in (("princomp", _PRINCOMP), ("prcomp", _PRCOMP), ("lm", _LM), ("mlm", _MLM))
)
"""The quantities by name for each kind of fit. "mlm" is `lm` with several responses."""
REQUIRED_QUANTITIES = frozendict(
    (kind, ("sdev", "loadings") if "sdev" in table else ("coefficients",))
    for kind, table in QUANTITIES.items()
)
"""The quantities that a port's reply must contain."""
DEFAULT_QUANTITIES = frozenset(
    quantity.name
    for table in QUANTITIES.values()
    for quantity in table.values()
    if quantity.is_numeric and not quantity.extra
)
"""The numeric quantities that a case includes without extras."""
ORIENTED_QUANTITIES = ("loadings", "factor_loadings", "scores", "predictions")
"""The quantities that change when a component is negated or rotated."""

_ALL = QUANTITIES["prcomp"] | QUANTITIES["lm"]
PCA_QUANTITIES = frozenset(QUANTITIES["prcomp"].keys() - QUANTITIES["lm"].keys())
COUNT_QUANTITIES = frozenset(q.name for q in _ALL.values() if q.tolerance_rule == EXACT)
PER_ROW_QUANTITIES = frozenset(
    q.name for q in _ALL.values() if q.is_numeric and q.axes in (("row",), ("row", "component"))
)

_LM_FIELDS = {"coefficients": "coefficients", "residuals": "residuals", "rank": "rank"}
_LM_FIELDS |= {"fitted.values": "fitted_values", "df.residual": "df_residual"}
_PCA_FIELDS = {"sdev": "sdev", "center": "center", "scale": "scale"}
R_FIELDS = frozendict(
    {
        "lm": _LM_FIELDS,
        "summary.lm": {
            name.replace("_", "."): name for name in ("sigma", "r_squared", "adj_r_squared")
        },
        "princomp": _PCA_FIELDS | {"loadings": "loadings", "scores": "scores", "n.obs": "n_obs"},
        "prcomp": _PCA_FIELDS | {"rotation": "loadings", "x": "scores"},
    }
)
"""For each class of R's fitted objects, the quantity in each of its fields."""
R_EXTRACTORS = frozendict(
    {name.replace("_", "."): name for name in PER_ROW_QUANTITIES - {"scores"}}
    | {name: name for name in ("coefficients", "loadings", "sigma", "deviance", "nobs", "vcov")}
    | {"coef": "coefficients", "resid": "residuals", "fitted": "fitted_values"}
    | {"df.residual": "df_residual", "AIC": "aic", "BIC": "bic", "logLik": "log_lik"}
)
"""The quantity that each of R's extractor functions returns."""


def find_quantity(kind: str, name: str) -> Quantity:
    """Return the quantity `name` of a fit of `kind`, or raise `ComparisonError`."""
    table = QUANTITIES[kind]
    if name not in table:
        raise ComparisonError(
            f"{kind} has no quantity called '{name}'{format_suggestion(name, table)}"
        )
    return table[name]
