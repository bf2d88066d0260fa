"""The tables. What the answers cannot tell is left empty."""

import itertools
from collections import Counter

import numpy as np
import xarray as xr

from simfw.report.table import Table
from simfw.study.questions import TITLES
from simfw.study.responses import Responses

from .figures import VALIDATIONS, parts, tested_scores
from .statistics import FACTORS

_EFFECTS = {
    "method": "Method",
    **{factor: factor.capitalize() for factor in FACTORS},
    **{f"{factor}_by_method": f"{factor.capitalize()} × method" for factor in FACTORS},
}
_PREDICTORS = {
    "method_mean": "The method's mean rating",
    "linear": "Linear, on Dai's features",
    "trees": "Boosted trees",
}


def _cell(value: "xr.DataArray | float", form: str = ".3f") -> str:
    return "" if np.isnan(value) else format(float(value), f"z{form}")


def _p(value: xr.DataArray) -> str:
    return _cell(value, ".1e" if value < 0.001 else ".3f")


def _mean_and_sd(values: xr.DataArray, form: str = ".3f") -> list[str]:
    known = values.values[values.notnull().values]
    return [_cell(known.mean(), form) if len(known) else "", _cell(known.std(ddof=1), form) if len(known) > 1 else ""]


def participants(everything: Responses, results: xr.Dataset) -> Table:
    took_part = results["score"].notnull().any("method").T.values
    counts = dict(
        zip(results["participant"].values, (results["questionnaire"].values[k] for k in took_part), strict=True)
    )
    rows = [
        [
            name, person.gender, person.specialization, person.specialization_detail, person.lifetime_scans,
            "" if person.scans_per_week is None else f"{person.scans_per_week:g}",
            ", ".join(person.unfinished), ", ".join(counts.get(name, ["none"])),
        ]
        for name, person in everything.participants.items()
    ]  # fmt: skip
    columns = ["Participant", "Gender", "Specialization", "Detail", "Lifetime scans", "Scans per week"]
    return Table("participants", "Everyone who answered", [*columns, "Unfinished", "Counted in"], rows)


def background(everything: Responses, results: xr.Dataset) -> Table:
    people = [everything.participants[name] for name in results["participant"].values]
    rows = [
        [f"{field.replace('_', ' ').capitalize()}: {value or 'not stated'}", str(count)]
        for field in ("gender", "specialization", "lifetime_scans")
        for value, count in Counter(getattr(person, field) for person in people).most_common()
    ]
    mean, sd = _mean_and_sd(xr.DataArray(np.array([person.scans_per_week for person in people], float)), ".1f")
    rows += [["Scans per week: mean", mean], ["Scans per week: SD", sd]] * bool(mean)
    return Table("background", "The participants who count", ["Background", "Number"], rows)


def time_spent(results: xr.Dataset) -> Table:
    rows = [
        [TITLES[name], str(int(part["seconds"].count())), *_mean_and_sd(part["seconds"] / 60, ".1f")]
        for name, part in parts(results).items()
    ]
    return Table("time", "Minutes spent", ["Questionnaire", "Participants timed", "Mean", "SD"], rows)


def scores(results: xr.Dataset) -> Table:
    rows = [
        [TITLES[name], method, str(int(score.count())), *_mean_and_sd(score), letters]
        for name, part in parts(results).items()
        for method, score, letters in zip(
            results["method"].values, tested_scores(part).T, part["tukey_group"].values, strict=True
        )
    ]
    return Table("scores", "Scores", ["Questionnaire", "Method", "Participants", "Mean", "SD", "Group"], rows)


def table_1(results: xr.Dataset) -> Table:
    rows = []
    for name, part in parts(results).items():
        tests = [part.sel(effect=effect) for effect in ("favourite", *(f"{factor}_by_method" for factor in FACTORS))]
        cells = [cell for test in tests for cell in (_cell(test["anova_f"], ".2f"), _p(test["anova_p"]))]
        rows.append([TITLES[name], part["favourite"].item(), *cells])
    headings = itertools.product(("Superiority", "Expertise × method", "Specialization × method"), "Fp")
    columns = ["Questionnaire", "Method", *(f"{effect}: {figure}" for effect, figure in headings)]
    return Table("table1", "One method's superiority, and the participants' backgrounds", columns, rows)


def anova(results: xr.Dataset) -> Table:
    rows = [
        [
            TITLES[name], title, _cell(test["anova_f"]), _cell(test["anova_df_effect"], "g"),
            _cell(test["anova_df_error"], "g"), _cell(test["anova_epsilon"]), _p(test["anova_p"]),
        ]
        for name, part in parts(results).items()
        for effect, title in _EFFECTS.items()
        if (test := part.sel(effect=effect))["anova_df_effect"].notnull()
    ]  # fmt: skip
    columns = ["Questionnaire", "Effect", "F", "df", "Error df", "ε", "p"]
    return Table(
        "anova",
        "Repeated-measures ANOVA, with Greenhouse-Geisser's ε for the method and Huynh-Feldt's for interactions",
        columns,
        rows,
    )


def sphericity(results: xr.Dataset) -> Table:
    rows = [
        [
            TITLES[name], _cell(part["partial_eta_squared"]), _cell(part["mauchly_w"]), _p(part["mauchly_p"]),
            _p(part["p_huynh_feldt"]), _p(part["p_uncorrected"]), _cell(part["kendall_w"]),
        ]
        for name, part in parts(results).items()
    ]  # fmt: skip
    columns = ["Questionnaire", "Partial η²", "Mauchly's W", "Its p", "p, Huynh-Feldt", "p, uncorrected", "Kendall's W"]
    return Table("method_effect", "More on the effect of the method", columns, rows)


def tukey(results: xr.Dataset) -> Table:
    methods, rows = results["method"].values, []
    for name, part in parts(results).items():
        means = tested_scores(part).mean("participant").values
        for a, b in itertools.combinations(range(len(methods)), 2):
            figures = [_cell(means[a] - means[b]), _cell(part["tukey_hsd"]), _p(part["tukey_p"][a, b])]
            rows.append([TITLES[name], methods[a], methods[b], *figures])
    return Table("tukey", "Tukey's HSD", ["Questionnaire", "Method", "Against", "Difference", "HSD", "p"], rows)


def scales(results: xr.Dataset) -> Table:
    rows = [
        [TITLES[name], method, _cell(scale), _cell(scale - margin), _cell(scale + margin)]
        for name, part in parts(results).items()
        for method, scale, margin in zip(part["method"].values, part["scale"], part["scale_margin"], strict=True)
        if scale.notnull()
    ]
    return Table("bradley_terry", "Bradley-Terry scales", ["Questionnaire", "Method", "Scale", "From", "To"], rows)


def agreement(results: xr.Dataset) -> Table:
    figures, rows = ("patch_pearson", "patch_spearman", "method_kendall", "same_preference"), []
    for (a, first), (b, second) in itertools.combinations(parts(results).items(), 2):
        cells = [_cell(first[f"agreement_{name}"].sel(other_questionnaire=b)) for name in figures]
        groups = [part["tukey_group"].values.tolist() for part in (first, second)]
        same = "" if not all(groups[0] + groups[1]) else "yes" if groups[0] == groups[1] else "no"
        rows.append([f"{TITLES[a]} and {TITLES[b].lower()}", *cells, same])
    columns = ["Patches: Pearson", "Patches: Spearman", "Methods: Kendall's τ", "Same preference", "Same groups"]
    return Table("agreement", "Agreement between the questionnaires", ["Questionnaires", *columns], rows)


def features(results: xr.Dataset, is_selected: bool) -> Table:
    rows = [
        [name, _cell(pearson), "yes" if used else "no", *[str(selected)] * is_selected]
        for name, pearson, used, selected in zip(
            *(results[key].values for key in ("feature", "feature_pearson", "feature_used", "feature_selected")),
            strict=True,
        )
    ]
    columns = ["Feature", "Pearson", "In the saved model", *["Folds that selected it"] * is_selected]
    return Table("features", "Each feature's distance against the mean rating", columns, rows)


def predictors(results: xr.Dataset) -> Table:
    rows = []
    for (predictor, name), (validation, how) in itertools.product(_PREDICTORS.items(), VALIDATIONS.items()):
        one = results.sel(predictor=predictor, validation=validation)
        rows.append([name, how, *(_cell(one[f"predictor_{figure}"]) for figure in ("pearson", "spearman", "rmse"))])
    columns = ["Predictor", "Validation", "Pearson", "Spearman", "RMS error"]
    return Table("predictors", "Predictions of the mean ratings", columns, rows)
