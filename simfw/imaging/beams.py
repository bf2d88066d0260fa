"""Focused transmits light up a line each, so a pixel takes only the two beams that pass nearest."""

import math
from typing import NamedTuple

import numpy as np

from simfw.acquisition.wavefronts import Wavefronts
from simfw.compute.devices import Device
from simfw.compute.jit import kernel
from simfw.compute.threads import pieces, thread_map
from simfw.imaging.scans import Scan
from simfw.parameters import Floats, Integers


class NearestBeams(NamedTuple):
    """Both are (2, line, depth). The weights interpolate linearly between the two beams."""

    transmits: Integers
    weights: Floats

    @classmethod
    def of(cls, waves: Wavefronts, focused: Integers, scan: Scan, depths: Floats) -> "NearestBeams":
        axes = np.ascontiguousarray(np.vstack([waves.origins[focused].T, waves.directions[focused].T]))
        parts = thread_map(
            lambda lines: _nearest(axes, scan.origins[lines], scan.directions[lines], depths),
            pieces(len(scan.origins), 32),
        )
        nearest, weights = (np.concatenate(part, axis=1) for part in zip(*parts, strict=True))
        return cls(focused[nearest], weights)

    def weights_of(self, transmits: Integers, lines: slice, device: Device) -> Floats:
        """(line, transmit, depth)."""
        chosen = device.put(self.transmits[:, lines, None]) == device.put(transmits[:, None])
        weights: Floats = (chosen * device.put(self.weights[:, lines, None])).sum(axis=0)
        return weights


@kernel
def _nearest(axes: Floats, origins: Floats, directions: Floats, depths: Floats) -> tuple[Integers, Floats]:
    shape = 2, len(origins), len(depths)
    nearest, weights, squares = np.zeros(shape, np.int32), np.zeros(shape, np.float32), np.empty(axes.shape[1])
    for line in range(len(origins)):
        for k, depth in enumerate(depths):
            x = origins[line, 0] + depth * directions[line, 0]
            y = origins[line, 1] + depth * directions[line, 1]
            z = origins[line, 2] + depth * directions[line, 2]
            for t in range(len(squares)):
                a, b, c = x - axes[0, t], y - axes[1, t], z - axes[2, t]
                squares[t] = a * a + b * b + c * c - (a * axes[3, t] + b * axes[4, t] + c * axes[5, t]) ** 2
            first = second = 0
            least = next_least = 1e30
            for t, square in enumerate(squares):
                if square < least:
                    first, second, least, next_least = t, first, square, least
                elif square < next_least:
                    second, next_least = t, square
            near, far = math.sqrt(abs(least)) + 1e-9, math.sqrt(abs(next_least)) + 1e-9
            nearest[0, line, k], nearest[1, line, k] = first, second
            weights[0, line, k], weights[1, line, k] = far / (near + far), near / (near + far)
    return nearest, weights
