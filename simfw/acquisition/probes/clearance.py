"""How far points lie in front of an aperture of any shape."""

import math

import numpy as np

from simfw.compute.jit import kernel
from simfw.parameters import Floats


@kernel
def from_patches(anchors: Floats, normals: Floats, boxes: Floats, positions: Floats) -> Floats:
    """At most the distance to the nearest patch; negative behind that patch."""
    top, out = boxes[:, 1, 2].max(), np.empty(len(positions))
    for s in range(len(positions)):
        out[s] = positions[s, 2] - top
        if out[s] > 2e-3:
            continue
        out[s] = np.inf
        for p in range(len(boxes)):
            height = to_box = 0.0
            for axis in range(3):
                x = positions[s, axis]
                height += (x - anchors[p, axis]) * normals[p, axis]
                to_box += max(boxes[p, 0, axis] - x, x - boxes[p, 1, axis], 0.0) ** 2
            distance = max(math.sqrt(to_box), abs(height))
            if distance < abs(out[s]):
                out[s] = distance if height > 0 else -distance
    return out
