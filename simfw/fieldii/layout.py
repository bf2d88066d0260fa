"""An aperture's geometry as Field II numbers it: physical elements, each divided into sub-elements."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial

import numpy as np

from simfw.acquisition.patches import Patches, depth_of_curve, disc_sections
from simfw.acquisition.probes import Array, Polygons, Round
from simfw.acquisition.surface import Surface
from simfw.parameters import Floats, InputError, Integers, Numbers

MOST_SUB_ELEMENTS = 5_000_000


@dataclass(frozen=True, eq=False)
class Layout:
    whole: Surface  # with every sub-element at weight 1 and no delay
    centers: Floats  # those that Field II reports, and focuses with
    counts: Integers  # of sub-elements in each element
    outlines: Callable[[], list[Floats] | Floats]  # each sub-element's corners
    divided: Callable[[Floats, Floats], Surface]  # with a weight and a delay for each sub-element

    def __post_init__(self) -> None:
        if self.counts.sum() > MOST_SUB_ELEMENTS:
            raise InputError(f"{self.counts.sum():,} sub-elements are over the limit of {MOST_SUB_ELEMENTS:,}")

    @cached_property
    def owners(self) -> Integers:
        return np.repeat(np.arange(len(self.counts)), self.counts)

    @cached_property
    def firsts(self) -> Integers:
        return np.cumsum(self.counts) - self.counts


@lru_cache(maxsize=16)
def array_layout(probe: Array, across: int, along: int) -> Layout:
    """Equal arguments give the same layout, so that the simulator sees when two apertures share their responses."""
    surface, (rows, _), each = probe.surface, probe.grid_places, across * along
    centers = surface.centers.copy()
    if probe.radius is None and probe.rows == 1:
        centers[:, 2] *= -1  # Field II reports the centre of a focused linear array mirrored, at +sag

    def outlines() -> Floats:
        corners = probe.divided(np.arange(probe.rows), across, along).shape(
            np.array([-1, 1, 1, -1]), np.array([-1, -1, 1, 1])
        )
        return surface.place(corners.reshape(probe.rows, -1, 3)[rows], np.arange(len(rows))).reshape(-1, 4, 3)

    def divided(weights: Floats, delays: Floats) -> Surface:
        values = np.stack([weights, delays], axis=-1).reshape(len(rows), along, across, 2)
        # A lens varies only along the element, and is the same on all of them; such copies need no work of their own.
        values = values[:, :, :1] if (values == values[:, :, :1]).all() else values
        kinds, designs = np.unique(np.column_stack([rows, values.reshape(len(rows), -1)]), axis=0, return_inverse=True)
        patches = probe.divided(kinds[:, 0].astype(int), values.shape[2], along)
        patches = patches._replace(weights=kinds[:, 1::2].ravel(), delays=kinds[:, 2::2].ravel())
        return replace(surface, designs=designs.ravel(), patches=patches)

    return Layout(surface, centers, np.full(len(rows), each), outlines, divided)


@lru_cache(maxsize=16)
def round_layout(probe: Round, size: float) -> Layout:
    """Squares of ``size`` whose middles lie inside the rim, with x running fastest."""
    if not probe.radius / 1200 <= size <= 2 * probe.radius:
        raise InputError(f"ele_size must be from {probe.radius / 1200:g} to {2 * probe.radius:g} m, not {size:g}")
    side = math.ceil(2 * probe.radius / size - 1e-9)
    side -= side == 2 and size / math.sqrt(2) >= probe.radius  # or none of the four would lie inside
    y, x = (np.indices((side, side)).reshape(2, -1) - (side - 1) / 2) * size
    inside = np.hypot(x, y) < probe.radius
    middles = np.column_stack([x, y])[inside]

    def outlines() -> Floats:
        flat = middles[:, None] + size / 2 * np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
        return np.dstack([flat, depth_of_curve(np.minimum(np.linalg.norm(flat, axis=-1), probe.radius), probe.focus)])

    return Layout(
        probe.surface,
        np.zeros((1, 3)),
        np.array([len(middles)]),
        outlines,
        partial(_divided_disc, probe, size, side, middles),
    )


def _divided_disc(probe: Round, size: float, side: int, middles: Floats, weights: Floats, delays: Floats) -> Surface:
    """The ideal disc, cut along the squares. What lies inside the rim but in no square goes to the nearest."""
    from scipy.spatial import KDTree

    radius, lines = probe.radius, (np.arange(side + 1) - side / 2) * size
    lines[[0, -1]] = -radius, radius
    sections = []
    for (left, right), (low, high) in itertools.product(itertools.pairwise(lines), repeat=2):
        crossings = [sign * math.sqrt(max(radius**2 - y**2, 0)) for y in (low, high) for sign in (-1, 1)]
        for first, last in itertools.pairwise(sorted({left, right, *(x for x in crossings if left < x < right)})):
            rim = math.sqrt(radius**2 - ((first + last) / 2) ** 2)
            if max(low, -rim) < min(high, rim):
                sections.append((first, last, low, high, (left + right) / 2, (low + high) / 2))
    table = np.array(sections)
    nearest = KDTree(middles).query(table[:, 4:])[1]
    shape = disc_sections(table[:, :2], table[:, 2:4], radius, probe.focus)
    return replace(probe.surface, patches=Patches(shape, np.zeros(len(table), int), weights[nearest], delays[nearest]))


def polygon_layout(outlines: list[Floats], numbers: Floats, centers: Floats) -> Layout:
    """``numbers`` gives each outline's physical element, from 1."""
    steps = np.diff(numbers, prepend=0)
    if steps[0] != 1 or not np.isin(steps, (0, 1)).all():
        raise InputError("the physical elements must be numbered from 1, in rising order and without gaps")
    if len(centers) != numbers[-1]:
        raise InputError(f"center must have a row for each of the {numbers[-1]:g} elements, not {len(centers)}")
    probe = Polygons(vertices=tuple(map(Numbers, outlines)), elements=Numbers(numbers - 1))

    def divided(weights: Floats, delays: Floats) -> Surface:
        return probe.model_copy(update={"weights": Numbers(weights), "delays": Numbers(delays)}).surface

    return Layout(probe.surface, centers, np.bincount(numbers.astype(int))[1:], lambda: outlines, divided)
