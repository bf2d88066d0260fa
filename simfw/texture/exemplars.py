"""Cutting exemplars out of images."""

import math

import numpy as np
from numpy.typing import ArrayLike

from simfw.parameters import InputError
from simfw.texture.grey import Grey, as_grey, cast, sides
from simfw.texture.sector import Apex, fan_through, resampled


def cut_exemplar(
    image: ArrayLike, x: float, y: float, size: int = 64, *, radius: float = math.inf, apex: Apex | None = None
) -> Grey:
    """The square of ``size`` pixels around column x and row y. It must fit the image, and a circle of ``radius``.

    With the ``apex`` of a sector image, the square is cut along the beams, so that they run down its columns.
    """
    grey, offsets = as_grey(image, "image"), np.arange(size) - size // 2
    if size < 1 or not math.isfinite(x + y):
        raise InputError(f"an exemplar needs a finite centre and a size from 1, not ({x:g}, {y:g}) and {size}")
    if (fitting := math.floor((radius + 0.5) * math.sqrt(2)) if radius < size else size) < size:
        raise InputError(
            f"a circle of radius {radius:g} holds an exemplar of {fitting} pixels, not {size}; "
            f"make the radius {math.ceil(size / math.sqrt(2) - 0.5)}, or the exemplar smaller"
        )
    if apex is None:
        places = np.array(np.meshgrid(np.rint(y) + offsets, np.rint(x) + offsets, indexing="ij"))
    else:
        fan = fan_through(apex, x, y)
        if fan.pitch < size:
            raise InputError(f"the exemplar around x = {x:g}, y = {y:g} is within {size} pixels of the apex")
        places = fan.to_image(fan.pitch + offsets[:, None], offsets.astype(float))
    if places.min() < 0 or (places.max(axis=(1, 2)) > np.subtract(grey.shape, 1)).any():
        raise InputError(
            f"the exemplar of {size} pixels around x = {x:g}, y = {y:g} lies outside the image, wholly or in part; "
            f"that has {sides(grey.shape[::-1])} pixels in x and y"
        )
    if apex is None:
        return np.asarray(grey[tuple(places.astype(int))])
    return cast(resampled(grey, places), grey.dtype, grey.min(), grey.max())
