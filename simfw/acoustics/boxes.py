"""Axis-aligned boxes, (2, 3): the lowest and the highest corner."""

import math

import numpy as np

from simfw.compute.jit import kernel
from simfw.parameters import Floats


@kernel
def bounding_box(positions: Floats) -> Floats:
    box = np.empty((2, 3))
    box[0], box[1] = np.inf, -np.inf
    for point in range(len(positions)):
        for axis in range(3):
            box[0, axis] = min(box[0, axis], positions[point, axis])
            box[1, axis] = max(box[1, axis], positions[point, axis])
    return box


@kernel
def distance_ranges(box: Floats, others: Floats) -> Floats:
    """The shortest and the longest distance from ``box`` to each of the ``others``, as (2, other)."""
    ranges = np.empty((2, len(others)))
    for other in range(len(others)):
        near = far = 0.0
        for axis in range(3):
            ahead, behind = box[0, axis] - others[other, 1, axis], others[other, 0, axis] - box[1, axis]
            near += max(ahead, behind, 0.0) ** 2
            far += min(ahead, behind) ** 2
        ranges[0, other], ranges[1, other] = math.sqrt(near), math.sqrt(far)
    return ranges


@kernel
def path_spread(box: Floats, centers: Floats, element_boxes: Floats) -> tuple[float, float]:
    """The least and the most by which a path from an element into the box exceeds that between their centres."""
    ranges = distance_ranges(box, element_boxes)
    least, most = np.inf, -np.inf
    for e in range(len(centers)):
        square = 0.0
        for axis in range(3):
            square += ((box[0, axis] + box[1, axis]) / 2 - centers[e, axis]) ** 2
        least, most = min(least, ranges[0, e] - math.sqrt(square)), max(most, ranges[1, e] - math.sqrt(square))
    return least, most
