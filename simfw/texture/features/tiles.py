"""Exemplar and output differ in size, so features that depend on the size are averaged over equal tiles."""

import numpy as np

from simfw.parameters import Floats
from simfw.texture.grey import Shape

TILE = 64


def tiles_of(image: Floats, shape: Shape) -> Floats:
    """(tile, row, column): the fewest evenly spread tiles that cover the image."""
    tops, lefts = (
        np.linspace(0, whole - side, -(-whole // side)).round().astype(int)
        for whole, side in zip(image.shape, shape, strict=True)
    )
    return np.array([image[top : top + shape[0], left : left + shape[1]] for top in tops for left in lefts])
