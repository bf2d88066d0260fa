"""All features of an image, and their distances between an exemplar and an output."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from simfw.compute.memory import require_memory
from simfw.compute.random import random_stream
from simfw.parameters import Floats, InputError, finite_reals, require_extra
from simfw.texture.archives import load_arrays, save_arrays
from simfw.texture.grey import Grey, Shape, as_grey, sides

require_extra("texture", "skimage", "sklearn")

from sklearn.ensemble import RandomForestRegressor  # noqa: E402
from threadpoolctl import ThreadpoolController  # noqa: E402

from simfw.texture.features import after_dai, banks, classic, textons  # noqa: E402
from simfw.texture.features.gist import gist  # noqa: E402
from simfw.texture.features.tiles import TILE, tiles_of  # noqa: E402

FORMAT_VERSION = 1
SMALLEST_IMAGE = 32
RATINGS = {"good": 1.0, "acceptable": 0.5, "bad": 0.0}

_MOST_VECTORS = 50_000  # for k-means
_BYTES_PER_PIXEL = 1500
_FOREST_INPUTS = ("lbp", "schmid", "gist", "textureness", "homogeneity", "repetitiveness", "irregularity")
_FOREST_WIDTH = 59 + 26 + 512 + 4


@dataclass(frozen=True, eq=False)
class FeatureSet:
    """What the features have learnt. Distances are comparable only if they come from one feature set."""

    seed: int
    grey_range: Floats  # the values of black and white
    textons: Floats
    textons_invariant: Floats
    textureness: Floats
    rated_features: Floats  # what the synthesizability forest grows from; no rows if there is none
    ratings: Floats

    @classmethod
    def learn(
        cls, exemplars: Iterable[ArrayLike], seed: int = 0, *, grey_range: tuple[float, float] | None = None
    ) -> Self:
        """The texton dictionaries come from the exemplars, which share one grey scale.

        ``grey_range`` is its black and white. By default that is 0 to 255 for uint8, and otherwise 0 to the first of
        1, 255, 1023, 4095 and 65535 that no exemplar exceeds.
        """
        images = [as_grey(image, f"exemplars.{k}", SMALLEST_IMAGE) for k, image in enumerate(exemplars)]
        if not images:
            raise InputError("exemplars: there are none")
        scale = finite_reals(_usual_range(images) if grey_range is None else grey_range, "grey_range: its ends")
        if scale.shape != (2,) or scale[0] >= scale[1]:
            raise InputError(f"grey_range: must be black and then white, not {grey_range}")
        random, samples = random_stream("textons", seed, 0), []
        if seed >= 2**32:
            raise InputError(f"seed: must be below 2³², not {seed}")
        with _one_thread():
            for k, image in enumerate(images):
                vectors = textons.response_vectors(_on_scale(image, scale, f"exemplars.{k}"))
                chosen = random.permutation(image.size)[: -(-_MOST_VECTORS // len(images))]
                samples.append([bank[chosen] for bank in vectors])
            words = [
                textons.learn_words(np.concatenate(bank), textons.TEXTONS, seed) for bank in zip(*samples, strict=True)
            ]
            machine = _textureness(seed)
        return cls(seed, scale, words[0], words[1], machine, np.zeros((0, _FOREST_WIDTH)), np.zeros(0))

    def with_synthesizability(self, exemplars: Sequence[ArrayLike], ratings: Sequence[float | str]) -> Self:
        """With a forest of 30 trees, trained on how well each exemplar could be synthesized.

        A rating is good, acceptable or bad, or a number from 1 down to 0.
        """
        scores = [_score(rating) for rating in ratings]
        if wrong := [rating for rating, score in zip(ratings, scores, strict=True) if not 0 <= score <= 1]:
            raise InputError(f"ratings: {wrong[0]!r} is neither good, acceptable, bad, nor a number from 0 to 1")
        if len(exemplars) != len(scores):
            raise InputError(f"ratings: there are {len(scores)} for {len(exemplars)} exemplars")
        if len(set(scores)) < 2:
            raise InputError("ratings: at least two must differ")
        rated = np.array([_forest_inputs(self.features(exemplar)) for exemplar in exemplars])
        return replace(self, rated_features=rated, ratings=np.array(scores, float))

    @cached_property
    def _forest(self) -> Any:
        return RandomForestRegressor(30, random_state=self.seed).fit(self.rated_features, self.ratings)

    def features(self, image: ArrayLike) -> dict[str, Floats]:
        """Each feature as a vector. ``bhattacharyya`` is the grey histogram; SSIM needs a pair, so it is absent."""
        scaled = _on_scale(image, self.grey_range, "image")
        return self._features(scaled, _tile_shape(scaled))

    def distances(self, exemplar: ArrayLike, output: ArrayLike) -> dict[str, float]:
        """Each is 0 between equal images, so ``ssim`` is 1 − SSIM."""
        pair = _on_scale(exemplar, self.grey_range, "exemplar"), _on_scale(output, self.grey_range, "output")
        first, second = (self._features(image, _tile_shape(*pair)) for image in pair)
        common = np.minimum(pair[0].shape, pair[1].shape)
        ours, theirs = (tiles_of(image, (common[0], common[1])) for image in pair)
        similarity = np.mean([classic.ssim(a, b) for a in ours for b in theirs])
        return {"ssim": float(1 - similarity)} | {
            name: _DISTANCES.get(name, _l2)(first[name], second[name]) for name in first
        }

    def _features(self, image: Floats, tile_shape: Shape) -> dict[str, Floats]:
        tiles = tiles_of(image, tile_shape)
        with _one_thread():
            sensitive, invariant = (
                textons.shares(textons.nearest_words(vectors, words), len(words))
                for vectors, words in zip(
                    textons.response_vectors(image), (self.textons, self.textons_invariant), strict=True
                )
            )
            mean_gist = np.mean([gist(tile) for tile in tiles], axis=0)
            found = {
                "textons": sensitive,
                "textons_invariant": invariant,
                "lbp": classic.lbp(image, "nri_uniform"),
                "lbp_invariant": classic.lbp(image, "uniform"),
                "schmid": banks.schmid(image),
                "gist": mean_gist,
                "textureness": np.array([after_dai.textureness(mean_gist, self.textureness)]),
            }
            for feature in (after_dai.homogeneity, after_dai.repetitiveness, after_dai.irregularity):
                found[feature.__name__] = np.mean([[feature(tile, self.seed)] for tile in tiles], axis=0)
        found |= {"glcm": classic.glcm(image), "bhattacharyya": classic.grey_histogram(image)}
        if len(self.ratings):
            found["synthesizability"] = self._forest.predict([_forest_inputs(found)])
        return found

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        """Plain numbers, for storing without pickle."""
        stored = {field.name: np.array(getattr(self, field.name)) for field in fields(self)}
        return stored | {"format_version": np.array(FORMAT_VERSION)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        """The inverse of ``to_arrays``. Other keys are passed over."""

        def checked(name: str, *shape: int) -> NDArray[Any]:
            values = np.asarray(arrays.get(name))
            if values.dtype.kind not in "iuf" or values.shape != shape or not np.isfinite(values).all():
                raise InputError(f"it is damaged or no feature set: {name} must be numbers of the shape {shape}")
            return values

        if (version := checked("format_version")) > FORMAT_VERSION:
            raise InputError(f"its features have the format {version}, and this simfw reads {FORMAT_VERSION}; upgrade")
        rated = np.size(arrays.get("ratings", []))
        return cls(
            int(checked("seed")),
            checked("grey_range", 2),
            checked("textons", textons.TEXTONS, 38),
            checked("textons_invariant", textons.TEXTONS, 8),
            checked("textureness", 513),
            checked("rated_features", rated, _FOREST_WIDTH),
            checked("ratings", rated),
        )

    def save(self, path: str | Path) -> None:
        """As a .npz file."""
        save_arrays(path, self.to_arrays())

    @classmethod
    def load(cls, path: str | Path) -> Self:
        return load_arrays(path, cls.from_arrays, "not a .npz file")


_textureness = cache(after_dai.learn_textureness)
_thread_pools = ThreadpoolController()  # made after the imports above, so that it finds scikit-learn's


def _one_thread() -> Any:
    """k-means sums in another order on more threads, and gains nothing from them at these sizes."""
    return _thread_pools.limit(limits=1)


def _l2(first: Floats, second: Floats) -> float:
    return float(np.linalg.norm(first - second))


def _l1(first: Floats, second: Floats) -> float:
    return float(np.abs(first - second).sum())


_DISTANCES = {
    "textons": textons.chi_square,
    "textons_invariant": textons.chi_square,
    "glcm": _l1,
    "bhattacharyya": classic.bhattacharyya,
}


def _score(rating: float | str) -> float:
    try:
        return RATINGS[text] if (text := str(rating).lower()) in RATINGS else float(text.replace(",", "."))
    except ValueError:
        return np.nan


def _forest_inputs(features: Mapping[str, Floats]) -> Floats:
    return np.concatenate([features[name] for name in _FOREST_INPUTS])


def _tile_shape(*images: Floats) -> Shape:
    return min(TILE, *(image.shape[0] for image in images)), min(TILE, *(image.shape[1] for image in images))


def _usual_range(images: list[Grey]) -> tuple[float, float]:
    low, high = min(float(image.min()) for image in images), max(float(image.max()) for image in images)
    if low < 0 or high > 65535:
        raise InputError(f"grey_range: the exemplars run from {low:g} to {high:g}, so say what black and white are")
    whites = [255] if all(image.dtype == np.uint8 for image in images) else [1, 255, 1023, 4095, 65535]
    return 0, next(white for white in whites if high <= white)


def _on_scale(image: ArrayLike, grey_range: Floats, name: str) -> Floats:
    values, (black, white) = as_grey(image, name, SMALLEST_IMAGE), grey_range
    if values.min() < black or values.max() > white:
        raise InputError(
            f"{name}: its values, {float(values.min()):g} to {float(values.max()):g}, "
            f"leave the feature set's grey_range, {black:g} to {white:g}"
        )
    require_memory(_BYTES_PER_PIXEL * values.size, f"{name}: the features of {sides(values.shape)} pixels")
    return np.asarray((values.astype(float) - black) * (255 / (white - black)))
