"""Filling a mask, or the labels of a map, with synthesized speckle."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from simfw.compute.memory import require_memory
from simfw.compute.threads import thread_map, use_cores
from simfw.parameters import Floats, InputError, Integers, Mask, finite_reals
from simfw.texture.grey import Grey, as_grey, cast, sides, with_channels_of
from simfw.texture.measures import grain_size
from simfw.texture.seams import kriged, spread
from simfw.texture.sector import Apex, fan_through, resampled
from simfw.texture.synthesis import as_synthesis, check_synthesis, synthesize
from simfw.texture.synthesis.base import SMALLEST_EXEMPLAR, Synthesis

_MARGIN = 16  # pixels around the hole that have a say in it
_BYTES_PER_PIXEL = 500


class _Canvas(NamedTuple):
    """The hole and its margin, on a grid where the beams run down the columns."""

    image: Floats
    known: Mask
    hole: Mask
    owner: Integers  # the index of the exemplar of the nearest pixel of the hole


def inpaint(
    image: ArrayLike,
    mask: ArrayLike,
    exemplar: ArrayLike,
    method: str | Synthesis = "param",
    *,
    seed: int = 0,
    match_brightness: bool = True,
    apex: Apex | None = None,
    exemplar_range: float | None = None,
) -> Grey:
    """The image with the exemplar's speckle where ``mask`` is not zero. No other pixel changes.

    The fill takes on the brightness around it, or without ``match_brightness`` keeps the exemplar's.
    With the ``apex`` of a sector, speckle turns with the beam and widens with the distance from the apex. The
    exemplar's beams must run down its columns. It has its own width at the distance ``exemplar_range``, by default
    the mask's mean.
    """
    grey = as_grey(image, "image")
    hole = _same_size(as_grey(mask, "mask"), grey, "mask") != 0
    if not hole.any():
        raise InputError("mask: it is zero everywhere, so there is nothing to fill")
    exemplars = _checked({"exemplar": exemplar}, grey)
    filled = _filled(grey, hole - 1, exemplars, [exemplar_range], as_synthesis(method), seed, apex, match_brightness)
    return with_channels_of(image, filled)


def paint_labels(
    labels: ArrayLike,
    exemplars: Mapping[int, ArrayLike],
    method: str | Synthesis = "param",
    *,
    image: ArrayLike | None = None,
    seed: int = 0,
    apex: Apex | None = None,
    exemplar_ranges: Mapping[int, float] | None = None,
) -> Grey:
    """Each label of the map in the speckle and brightness of its exemplar, blended over about one speckle.

    Labels without an exemplar keep the ``image``. If there is none, only label 0 may lack one, and is black.
    ``apex`` and ``exemplar_ranges`` are as in ``inpaint``.
    """
    grey, ranges = None if image is None else as_grey(image, "image"), exemplar_ranges or {}
    labelled = _same_size(as_grey(labels, "labels"), grey, "labels")
    present = np.unique(labelled).tolist()
    listed = ", ".join(f"{label:g}" for label in present[:12]) + (", …" if len(present) > 12 else "")
    if not exemplars:
        raise InputError(f"exemplars: there is none for any of the labels {listed}")
    if absent := [label for label in exemplars if label not in present]:
        raise InputError(f"labels: the map has no label {absent[0]!r}, only {listed}")
    if grey is None and (bare := [label for label in present if label and label not in exemplars]):
        raise InputError(f"labels: label {bare[0]:g} has no exemplar, and there is no image to keep there")
    if unused := [label for label in ranges if label not in exemplars]:
        raise InputError(f"exemplar_ranges: label {unused[0]!r} has no exemplar")
    order = sorted(exemplars)
    checked = _checked({f"the exemplar of label {label}": exemplars[label] for label in order}, grey)
    owner = np.full(labelled.shape, -1)
    for k, label in enumerate(order):
        owner[labelled == label] = k
    base = np.full(labelled.shape, min(0, *(e.min() for e in checked)), checked[0].dtype) if grey is None else grey
    filled = _filled(base, owner, checked, [ranges.get(k) for k in order], as_synthesis(method), seed, apex, False)
    return filled if image is None else with_channels_of(image, filled)


def _same_size(values: Grey, image: Grey | None, name: str) -> Grey:
    if image is not None and values.shape != image.shape:
        raise InputError(f"{name}: it has {sides(values.shape)} pixels, and the image {sides(image.shape)}")
    return values


def _checked(exemplars: Mapping[str, ArrayLike], image: Grey | None) -> list[Grey]:
    greys = [as_grey(exemplar, name, SMALLEST_EXEMPLAR) for name, exemplar in exemplars.items()]
    dtype = (greys[0] if image is None else image).dtype
    for name, grey in zip(exemplars, greys, strict=True):
        if grey.dtype != dtype and not grey.dtype.kind == dtype.kind == "f":
            raise InputError(f"{name} is {grey.dtype}, and the rest {dtype}; bring them to one type and grey scale")
    return greys


def _filled(
    image: Grey,
    owner: Integers,
    exemplars: list[Grey],
    ranges: list[float | None],
    method: Synthesis,
    seed: int,
    apex: Apex | None,
    match_brightness: bool,
) -> Grey:
    """``owner`` is the index of each pixel's exemplar, and −1 where the image stays."""
    if any(distance is not None and (apex is None or not 1 <= distance < math.inf) for distance in ranges):
        raise InputError("exemplar_range: it is a distance from the apex, so it needs one, and is at least 1 pixel")
    require_memory(_BYTES_PER_PIXEL * image.size, f"image: inpainting {sides(image.shape)} pixels")
    hole = owner >= 0
    known = ~hole & ~_blank(image, hole)
    # Interpolation reaches across borders, so there must be no trace of what the hole held.
    around = image[_nearest(known)].astype(float) if known.any() else np.zeros(image.shape)
    whole = _Canvas(around, known, hole, owner[_nearest(hole)])
    if apex is None:
        box = _box(hole, _MARGIN)
        canvas = _Canvas._make(part[box] for part in whole)
        values = _painted(canvas, exemplars, method, seed, match_brightness)[hole[box]]
    else:
        canvas, places, widened = _unrolled(whole, exemplars, ranges, apex)
        values = resampled(_painted(canvas, widened, method, seed, match_brightness), places)
    greys, filled = [*exemplars, image[~hole]], image.copy()
    low, high = min(grey.min() for grey in greys if grey.size), max(grey.max() for grey in greys if grey.size)
    filled[hole] = cast(values, image.dtype, low, high)
    return filled


def _blank(image: Grey, hole: Mask) -> Mask:
    """The black around the field of view, which is no tissue to join up with."""
    if hole.all():
        return hole
    black = np.pad((image == image[~hole].min()) | hole, 3, constant_values=True)
    wide = ndimage.binary_opening(black, np.ones((3, 3), bool))
    parts, _ = ndimage.label(wide)
    return np.asarray(parts == parts[0, 0])[3:-3, 3:-3]


def _nearest(mask: Mask) -> tuple[Integers, ...]:
    return tuple(ndimage.distance_transform_edt(~mask, return_distances=False, return_indices=True))


def _box(mask: Mask, margin: int) -> tuple[slice, ...]:
    return tuple(slice(max(along.min() - margin, 0), along.max() + margin + 1) for along in np.nonzero(mask))


def _unrolled(
    whole: _Canvas, exemplars: list[Grey], ranges: list[float | None], apex: Apex
) -> tuple[_Canvas, Floats, list[Grey]]:
    """The canvas on a fan, the places of the hole's pixels on it, and the exemplars at the fan's lateral scale."""
    if finite_reals(apex, "apex: its x and y").shape != (2,):
        raise InputError(f"apex: must be (x, y), not {apex}")
    rows, columns = np.nonzero(whole.hole)
    distances, owners = np.hypot(columns - apex[0], rows - apex[1]), whole.owner[whole.hole]
    own = [distance or max(distances[owners == k].mean(), 1) for k, distance in enumerate(ranges)]
    fan = fan_through(apex, columns.mean(), rows.mean())._replace(pitch=max(own))
    places = fan.from_image(rows, columns)
    first, last = np.floor(places.min(axis=1)) - _MARGIN, np.ceil(places.max(axis=1)) + _MARGIN
    require_memory(_BYTES_PER_PIXEL * np.prod(last - first), "apex: unrolling the sector")
    grid = fan.to_image(np.arange(first[0], last[0] + 1)[:, None], np.arange(first[1], last[1] + 1))
    known, hole = (ndimage.map_coordinates(part, grid, order=0) for part in (whole.known, whole.hole))
    hole[tuple(np.rint(places - first[:, None]).astype(int))] = True  # however thin it is
    owner = ndimage.map_coordinates(whole.owner, grid, order=0, mode="nearest")
    widened = [
        ndimage.zoom(exemplar.astype(float), (1, fan.pitch / distance), mode="mirror")
        if np.ptp(exemplar.astype(float))
        else exemplar
        for exemplar, distance in zip(exemplars, own, strict=True)
    ]
    return _Canvas(resampled(whole.image, grid), known & ~hole, hole, owner), places - first[:, None], widened


def _painted(canvas: _Canvas, exemplars: list[Grey], method: Synthesis, seed: int, match_brightness: bool) -> Floats:
    """A level, plus textures that vary around it."""
    near = ndimage.maximum_filter(canvas.hole, 2 * _MARGIN + 1)
    # The beam blurs a boundary by about as much as it blurs the scatterers.
    blur = np.fmin.reduce([(9, 9), *map(grain_size, exemplars)]).clip(2) / 3
    boxes = {int(k): _box(near & (canvas.owner == k), math.ceil(4 * blur.max())) for k in np.unique(canvas.owner[near])}
    for k, box in boxes.items():
        check_synthesis(exemplars[k].shape, near[box].shape, method)

    def grown(k: int) -> Floats:
        return synthesize(exemplars[k].astype(float), near[boxes[k]].shape, method, seed=seed, realization=k)

    level, texture, total, power = np.zeros((4, *near.shape))
    for (k, box), output in zip(boxes.items(), thread_map(grown, boxes), strict=True):
        weight = ndimage.gaussian_filter((canvas.owner[box] == k).astype(float), blur)
        level[box] += weight * exemplars[k].mean(dtype=float)
        texture[box] += weight * (output - output.mean()) * (output.min() < output.max())
        total[box] += weight
        power[box] += weight**2
    # Independent textures add in power, so this keeps their contrast where they mix.
    level, texture = level / np.maximum(total, 1e-12), texture / np.sqrt(np.maximum(power, 1e-24))
    if not (known := canvas.known & near).any():
        return np.asarray(level + texture)
    with use_cores(1):
        around = spread(canvas.image - texture, known)
        joined = texture + kriged(canvas.image - texture - around, known, canvas.hole, texture * near)
    share = 1 if match_brightness else (2 * ndimage.gaussian_filter(known.astype(float), blur)).clip(0, 1)
    return np.asarray(level + share * (around - level) + joined)
