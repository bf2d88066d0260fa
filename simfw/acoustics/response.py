"""An element's one-way response: the Rayleigh integral, by quadrature.

    H(f, s) = ∫ exp(−(2πi f/c + γ(f)) (R − R₀)) / (2πR) dS

R runs from a point of the element to the scatterer s. R₀, from the element's centre to a reference
point near the scatterers, is left out: callers restore that bulk delay and loss in float64.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from simfw.acoustics.on_cpu import NODES_AT_ONCE
from simfw.acoustics.rays import Frequencies
from simfw.acoustics.side import Side
from simfw.acquisition.surface import Surface
from simfw.compute.devices import CPU, Device, loops
from simfw.compute.lanes import padded
from simfw.parameters import Complexes, Floats, Integers

LENGTH_UNIT = 1e-6
"""H is in micrometres, which keeps its fourth power within float32."""

_NOTHING = np.empty((0, 0, 0), np.float32)


class Orders(NamedTuple):
    """Quadrature nodes across each patch and along it."""

    across: int
    along: int


class Points(NamedTuple):
    """Scatterers as the kernel reads them: relative to ``reference``, and padded with silent ones."""

    reference: Floats
    positions: Floats
    rows: Floats  # (5, padded count): x, y, z, and the real and imaginary part of a factor on H

    @classmethod
    def around(cls, reference: Floats, positions: Floats, factors: Complexes | Floats | None = None) -> "Points":
        size = len(positions)
        rows = np.zeros((5, padded(size)), np.float32)
        rows[:3, :size] = (positions - reference).T
        rows[:3, size:] = rows[:3, :1]
        rows[3, :size], rows[4, :size] = (1, 0) if factors is None else (factors.real, factors.imag)
        return cls(reference, positions, rows)


def element_responses(
    side: Side,
    orders: Orders,
    chosen: Integers,
    points: Points,
    frequencies: Frequencies,
    steering: tuple[Floats, Floats] | None = None,
    device: Device = CPU,
) -> Complexes:
    """H of the side's ``chosen`` elements, as (frequency, element, scatterer).

    ``steering`` is a further weight and delay for each (element, scatterer).
    """
    surface, elements, size = side.surface, side.elements[chosen], len(points.positions)
    responses: Complexes = device.xp.empty((frequencies.size, len(chosen), points.rows.shape[1]), np.complex64)
    steps = _NOTHING
    if steering is not None:
        steps = np.zeros((len(chosen), 2, points.rows.shape[1]), np.float32)
        steps[:, 0, :size], steps[:, 1, :size] = steering[0], steering[1] * frequencies.sound_speed
    in_plane = not (points.reference[1] or points.rows[1].any())
    nodes, first_nodes = _nodes(surface, orders, frequencies.sound_speed, in_plane)
    placement = points.reference - surface.centers[elements], surface.tilts[elements], surface.designs[elements]
    integrate = loops("simfw.acoustics", device).integrate
    integrate(responses, nodes, first_nodes, *placement, points.rows, steps, frequencies, side.soft_baffle)
    return responses[:, :, :size]


@lru_cache(maxsize=128)
def _nodes(surface: Surface, orders: Orders, sound_speed: float, in_plane: bool) -> tuple[Floats, Integers]:
    """A row per node: its position, area/2π, normal and lens path. And where each design's rows begin.

    Scatterers ``in_plane`` y = 0 see both halves of a symmetric element alike, so one half counts twice.
    """
    patches = surface.patches
    positions, areas, normals = patches.nodes(*orders)
    weighted = areas * patches.weights[:, None] / (2 * np.pi * LENGTH_UNIT)
    paths = np.broadcast_to(patches.delays[:, None] * sound_speed, areas.shape)
    rows = np.dstack([positions, weighted, normals, paths]).reshape(-1, 8).astype(np.float32)
    counts = np.diff(surface.first_patches) * areas.shape[1]
    if in_plane and len(counts) == 1 and not surface.centers[:, 1].any():
        rows = _folded(rows)
        counts = np.array([len(rows)])
    # Each design is filled up with copies of its last node that have no area.
    filled = counts + -counts % NODES_AT_ONCE
    first = np.append(0, np.cumsum(filled))
    within = np.arange(first[-1]) - np.repeat(first[:-1], filled)
    last = np.repeat(counts - 1, filled)
    rows = rows[np.repeat(np.cumsum(counts) - counts, filled) + np.minimum(within, last)]
    rows[within > last, 3] = 0
    return rows, first


def _folded(nodes: Floats) -> Floats:
    """Those with y ≥ 0, standing for their mirror images too; or all, if any has no mirror image."""
    side = np.sign(nodes[:, 1].round(10))
    upper, mirrored = nodes[side > 0], nodes[side < 0] * np.array([1, -1, 1, 1, 1, -1, 1, 1], np.float32)
    upper, mirrored = (half[np.lexsort(half[:, :3].round(8).T)] for half in (upper, mirrored))
    if upper.shape != mirrored.shape or not np.allclose(upper, mirrored, rtol=1e-6, atol=1e-10):
        return nodes
    upper[:, 3] *= 2
    return np.concatenate([upper, nodes[side == 0]])
