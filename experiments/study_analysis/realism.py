"""Section 4.2 of the paper: predicting each patch's mean rating from its feature distances."""

import numpy as np
import xarray as xr

import simfw
from simfw.compute.threads import thread_map
from simfw.parameters import Floats, InputError
from simfw.runs import console
from simfw.study import predictor
from simfw.study.agreement import correlation
from simfw.study.stimuli import Stimuli
from simfw.texture.realism import FEATURES, RealismModel

from .settings import Realism
from .statistics import labels

FEWEST_IMAGES = 4  # the selection leaves out one, then another, and still has to learn


def obstacle(results: xr.Dataset, stimuli: Stimuli | None) -> str:
    """Why there can be no predictor, or nothing."""
    if "rating" not in results["questionnaire"]:
        return "it learns from ratings, and there are none"
    if stimuli is None:
        return "a CSV holds no images; give their folder as images=FOLDER"
    if (count := int(_ratings(results).notnull().any("method").sum())) < FEWEST_IMAGES:
        return f"it needs ratings of {FEWEST_IMAGES} images, and there are {count}"
    return ""


def _ratings(results: xr.Dataset) -> xr.DataArray:
    return results["patch_score"].sel(questionnaire="rating", drop=True).mean("participant")


def analyse(
    results: xr.Dataset, stimuli: Stimuli, settings: Realism, simulated: bool
) -> tuple[xr.Dataset, RealismModel]:
    table = _ratings(results)
    rated = table.notnull().values
    rows, columns = rated.nonzero()
    images, methods, ratings = table["image"].values[rows], table["method"].values[columns], table.values[rated]
    for kind, names, present in (("image", images, stimuli.images), ("method", methods, stimuli.methods)):
        if missing := [name for name in names if name not in present]:
            raise InputError(f"images: the folder has no {kind} {missing[0]!r}, which was rated")

    console.say(f"Measuring the features of {len(ratings)} patches.")
    try:
        exemplars = [stimuli.images[name].exemplar for name in dict.fromkeys(images)]
        feature_set = simfw.texture.FeatureSet.learn(exemplars, seed=settings.seed)
        pairs = [
            (stimuli.images[i].exemplar, stimuli.images[i].patches[m]) for i, m in zip(images, methods, strict=True)
        ]
        measured = thread_map(lambda pair: feature_set.distances(*pair), pairs)
    except InputError as error:
        raise InputError(f"realism: {error}; realism=null leaves the predictor out") from error
    distances = np.array([[patch[name] for name in FEATURES] for patch in measured])

    exemplar, boosting = np.unique(rows, return_inverse=True)[1], settings.boosting
    if settings.features is None:
        chosen = predictor.select_features(distances, ratings, exemplar, boosting)
        selections = predictor.selections_without_each(distances, ratings, exemplar, boosting)
    else:
        chosen = [FEATURES.index(name) for name in settings.features]
        selections = [chosen] * len(exemplars)
    dai = [FEATURES.index(name) for name in predictor.DAI_FEATURES]
    predictors = {
        "method_mean": predictor.linear(np.eye(table.shape[1])[columns], ratings),
        "linear": predictor.linear(distances[:, dai], ratings),
        "trees": predictor.nested(distances, ratings, exemplar, selections, boosting),
    }
    validations = {"leave_patch_out": np.arange(len(ratings)), "leave_exemplar_out": exemplar}
    predicted = np.array(
        [[predictor.left_out(one, groups) for groups in validations.values()] for one in predictors.values()]
    )
    fits = np.array([[correlation(values, ratings) for values in each] for each in predicted])
    every = np.ones(len(ratings), bool)

    def per_patch(values: Floats) -> Floats:
        full = np.full((*table.shape, *values.shape[1:]), np.nan)
        full[rated] = values
        return full

    judged = ("predictor", "validation")
    dataset = xr.Dataset(
        {
            "mean_rating": (("image", "method"), table.values),
            "distance": (("image", "method", "feature"), per_patch(distances)),
            "feature_pearson": ("feature", [correlation(column, ratings).pearson for column in distances.T]),
            "feature_used": ("feature", [k in chosen for k in range(len(FEATURES))]),
            "feature_selected": ("feature", np.bincount(np.concatenate(selections), minlength=len(FEATURES))),
            "linear_fit_pearson": correlation(predictors["linear"](every, every), ratings).pearson,
            "predicted_rating": (("image", "method", *judged), per_patch(np.moveaxis(predicted, -1, 0))),
            "predictor_pearson": (judged, fits[..., 0]),
            "predictor_spearman": (judged, fits[..., 1]),
            "predictor_rmse": (judged, np.sqrt(np.mean((predicted - ratings) ** 2, -1))),
        },
        {"feature": labels(FEATURES), "predictor": labels(predictors), "validation": labels(validations)},
    )
    used = {FEATURES[k]: distances[:, k] for k in chosen}
    return dataset, RealismModel.fit(feature_set, used, ratings, boosting=boosting, simulated=simulated)
