"""Section 4.1 of the paper: every test, for every questionnaire, as one dataset."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import xarray as xr

from simfw.parameters import Floats
from simfw.study.agreement import Agreement, agreement, concordance
from simfw.study.anova import UNTESTED, FTest, RepeatedAnova, mixed_anova, repeated_anova, superiority
from simfw.study.questions import QUESTIONNAIRES
from simfw.study.responses import Responses
from simfw.study.scales import bradley_terry
from simfw.study.scores import Tally, tally
from simfw.study.tukey import tukey_hsd

from .settings import Settings

LONGEST_ANSWER = 300
"""Seconds. A page that stood open for longer counts as this much."""

FACTORS = {"expertise": "lifetime_scans", "specialization": "specialization"}
EFFECTS = ["method", "favourite", *FACTORS, *(f"{factor}_by_method" for factor in FACTORS)]


def labels(names: Iterable[str]) -> Any:
    return np.array(list(names), object)


def analyse(responses: Responses, images: Sequence[str], methods: Sequence[str], settings: Settings) -> xr.Dataset:
    asked = {answer.question.questionnaire for answer in responses.answers}
    tallies = [tally(responses, name, images, methods) for name in QUESTIONNAIRES if name in asked]
    people = responses.participants.values()
    groups = {factor: labels(getattr(person, field) for person in people) for factor, field in FACTORS.items()}
    favourite = None if settings.favourite is None else methods.index(settings.favourite)
    parts = [
        _scores(one, responses)
        .assign(_scale(one, settings.alpha))
        .assign(_tests(one, groups, methods, favourite, settings.alpha))
        for one in tallies
    ]
    names = labels(one.questionnaire for one in tallies)
    agreements = np.array([[agreement(a, b) for b in tallies] for a in tallies])
    return (
        xr.concat(parts, "questionnaire", data_vars="all")
        .assign(
            {
                f"agreement_{name}": (("questionnaire", "other_questionnaire"), agreements[..., k])
                for k, name in enumerate(Agreement._fields)
            }
        )
        .assign_coords(
            questionnaire=names,
            other_questionnaire=names,
            participant=labels(responses.participants),
            image=labels(images),
            method=labels(methods),
            other_method=labels(methods),
            effect=labels(EFFECTS),
        )
        .assign_coords({factor: ("participant", values) for factor, values in groups.items()})
    )


def _scores(one: Tally, responses: Responses) -> xr.Dataset:
    seconds = defaultdict[str, float](float)
    for answer in responses.answers:
        if answer.question.questionnaire == one.questionnaire:
            seconds[answer.participant] += np.nan if answer.seconds is None else min(answer.seconds, LONGEST_ANSWER)
    return xr.Dataset(
        {
            "score": (("participant", "method"), one.scores),
            "patch_score": (("participant", "image", "method"), one.patch_scores),
            "wins": (("method", "other_method"), one.wins.sum((0, 1))),
            "seconds": ("participant", [seconds.get(name, np.nan) for name in responses.participants], {"units": "s"}),
            "balanced": one.is_balanced,
        }
    )


def _scale(one: Tally, alpha: float) -> dict[str, Any]:
    """Not of ratings, whose many ties the model has no place for."""
    fit = bradley_terry(one.wins.sum(1) * (one.questionnaire != "rating"), alpha)
    return {
        "scale": ("method", fit.scale),
        "scale_margin": ("method", fit.margin),
        "scale_deviance": fit.deviance if one.questionnaire == "paired" else np.nan,  # a ranking's pairs are dependent
        "scale_df": fit.df,
        "scale_smoothed": fit.smoothed,
    }


def _tests(
    one: Tally, groups: dict[str, Any], methods: Sequence[str], favourite: int | None, alpha: float
) -> dict[str, Any]:
    merit, count = one.sign * one.scores[one.complete], len(methods)
    tests = dict.fromkeys(EFFECTS, UNTESTED)
    anova, kendall_w, tested = RepeatedAnova(UNTESTED, *[np.nan] * 6), np.nan, ""
    tukey_p: Floats = np.full((count, count), np.nan)
    letters, hsd = [""] * count, np.nan
    if len(merit) > 1:
        anova, tukey, kendall_w = repeated_anova(merit), tukey_hsd(merit, alpha), concordance(merit)
        tukey_p, letters, hsd = tukey.p_values(), tukey.groups(), tukey.hsd
        best, tests["favourite"] = superiority(merit, favourite)
        tests["method"], tested = anova.method, methods[best]
    for factor, values in groups.items():
        group = values[one.complete]
        if (stated := group != "").sum() > 1:
            mixed = mixed_anova(merit[stated], group[stated])
            tests[f"{factor}_by_method"] = mixed.interaction
            if one.questionnaire == "rating":  # otherwise everyone hands out the same total
                tests[factor] = mixed.group
    columns = zip(FTest._fields, np.array(list(tests.values()), float).T, strict=True)
    further = ("p_uncorrected", "p_huynh_feldt", "partial_eta_squared", "mauchly_w", "mauchly_p")
    return {
        **{f"anova_{name}": ("effect", column) for name, column in columns},
        **{name: getattr(anova, name) for name in further},
        "favourite": ((), np.array(tested, object)),
        "tukey_p": (("method", "other_method"), tukey_p),
        "tukey_group": ("method", labels(letters)),
        "tukey_hsd": hsd,
        "kendall_w": kendall_w,
    }
