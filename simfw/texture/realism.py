"""Predicting how realistic raters find a patch, from its feature distances to its exemplar."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from simfw.parameters import Floats, InputError, finite_reals
from simfw.texture.archives import load_arrays, save_arrays
from simfw.texture.boosting import Boosting, Trees, boost
from simfw.texture.grey import as_grey

if TYPE_CHECKING:
    from simfw.texture.features.feature_set import FeatureSet

FORMAT_VERSION = 1
FEATURES = (
    "ssim", "textons", "textons_invariant", "lbp", "lbp_invariant", "schmid", "gist",
    "textureness", "homogeneity", "repetitiveness", "irregularity", "glcm", "bhattacharyya",
)  # fmt: skip
PAPER_FEATURES = (
    "textureness", "repetitiveness", "gist", "lbp", "lbp_invariant", "textons", "textons_invariant", "bhattacharyya",
)  # fmt: skip

_FEATURE_SET = "feature_set."  # before the names of its arrays


@dataclass(frozen=True, eq=False)
class RealismModel:
    """Boosted trees, with the feature set that their distances come from. It is as good as the ratings it learnt."""

    feature_set: "FeatureSet" = field(repr=False)
    features: tuple[str, ...]
    trees: Trees = field(repr=False)
    simulated: bool  # it learnt from simulated raters, and says nothing about people

    @classmethod
    def fit(
        cls,
        feature_set: "FeatureSet",
        distances: Mapping[str, ArrayLike],
        ratings: ArrayLike,
        *,
        boosting: Boosting | None = None,
        simulated: bool = False,
    ) -> Self:
        """``distances`` holds the features to use, each with a value per rating, as ``feature_set`` measured them."""
        features, targets, boosting = tuple(distances), finite_reals(ratings, "ratings"), boosting or Boosting()
        if not features or not set(features) <= set(FEATURES):
            raise InputError(f"distances: must have names from {', '.join(FEATURES)}")
        values = _columns(distances, features)
        if targets.shape != values.shape[:1]:
            raise InputError(f"ratings: there are {targets.size} for {len(values)} patches")
        if len(targets) < 2 * boosting.smallest_leaf:
            raise InputError(f"ratings: {len(targets)} are too few for two leaves of {boosting.smallest_leaf}")
        return cls(feature_set, features, boost(values, targets, boosting), simulated)

    def predict(self, distances: Mapping[str, ArrayLike]) -> Floats:
        """A rating for each patch whose distances are known."""
        return self.trees.predict(_columns(distances, self.features))

    def score(self, exemplar: ArrayLike, patch: ArrayLike) -> float:
        """The predicted rating of a new patch. Both images are uint8, as raters would see them."""
        for name, image in (("exemplar", exemplar), ("patch", patch)):
            if (dtype := as_grey(image, name).dtype) != np.uint8:
                raise InputError(f"{name}: must be 8-bit grey, as raters would see it, not {dtype}")
        return float(self.predict(self.feature_set.distances(exemplar, patch))[0])

    def save(self, path: str | Path) -> None:
        """As a .npz file of plain arrays."""
        arrays: dict[str, Any] = {_FEATURE_SET + name: array for name, array in self.feature_set.to_arrays().items()}
        arrays |= {"format_version": FORMAT_VERSION, "features": self.features, "simulated": self.simulated}
        save_arrays(path, arrays | self.trees._asdict())

    @classmethod
    def load(cls, path: str | Path) -> Self:
        return load_arrays(path, cls._from_arrays, "no realism model")

    @classmethod
    def _from_arrays(cls, arrays: dict[str, NDArray[Any]]) -> Self:
        from simfw.texture.features.feature_set import FeatureSet  # slow to import

        if (version := int(arrays["format_version"])) > FORMAT_VERSION:
            raise InputError(f"its format version {version} is newer than this simfw's {FORMAT_VERSION}")
        features = tuple(map(str, arrays["features"]))
        kinds = zip(Trees._fields, (np.int64, float, float), strict=True)
        trees = Trees(*(arrays[name].astype(kind, order="C", casting="safe") for name, kind in kinds))
        _, width = trees.leaves.shape
        # The kernel checks no index.
        if not (
            trees.columns.shape == trees.thresholds.shape == trees.leaves.shape
            and width.bit_count() == 1
            and 0 <= trees.columns.min() <= trees.columns.max() < len(features)
            and np.isfinite(trees.leaves).all()
            and set(features) <= set(FEATURES)
        ):
            raise InputError("its trees are damaged")
        learnt = {name.removeprefix(_FEATURE_SET): arrays[name] for name in arrays if name.startswith(_FEATURE_SET)}
        return cls(FeatureSet.from_arrays(learnt), features, trees, bool(arrays["simulated"]))


def _columns(distances: Mapping[str, ArrayLike], features: tuple[str, ...]) -> Floats:
    if missing := [name for name in features if name not in distances]:
        raise InputError(f"distances: {missing[0]} is missing")
    values = finite_reals([np.ravel(distances[name]) for name in features], "distances")
    return values.T
