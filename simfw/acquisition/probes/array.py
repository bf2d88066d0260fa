"""Arrays: linear, phased, convex, multi-row and matrix."""

import math
from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, field_validator, model_validator

from simfw.acquisition.patches import Patches, depth_of_curve, strips
from simfw.acquisition.probes.base import MOST_ELEMENTS, Probe
from simfw.acquisition.surface import Surface
from simfw.parameters import FARTHEST, Floats, InputError, Integers, Length, Numbers, within

ElementSize = Annotated[float, within(1e-6, 0.1, "metres")]


class Array(Probe):
    """``rows`` rows of ``elements`` rectangles each, numbered with x running fastest.

    ``height`` is one value, or one per row. ``mask``, (row, element), keeps the elements where it is true.
    ``radius`` bends the rows backwards into a convex arc, along which ``pitch`` and ``width`` are measured.
    ``elevation_focus`` cups the face like a cylinder of that radius; heights are then chords.
    The middle of the face is at z = 0.
    """

    kind: Literal["array"] = "array"
    elements: Annotated[int, Field(ge=1)]
    pitch: ElementSize
    width: ElementSize
    height: Annotated[tuple[ElementSize, ...], Field(min_length=1)]
    rows: Annotated[int, Field(ge=1)] = 1
    row_gap: Annotated[float, within(0, 0.1, "metres")] = 0.0
    radius: Length | None = None
    elevation_focus: Length | None = None
    mask: Numbers | None = None

    @field_validator("height", mode="before")
    @classmethod
    def _one_height_is_a_list(cls, height: Any) -> Any:
        return np.ravel(height).tolist()

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        length = self.elements * self.pitch
        if self.elements * self.rows > (MOST_ELEMENTS if self.mask is None else 1_000_000):
            raise InputError(f"elements × rows is {self.elements * self.rows:,}, over the limit of {MOST_ELEMENTS:,}")
        if self.width > self.pitch * (1 + 1e-9):
            raise InputError(f"width ({self.width:g} m) exceeds pitch ({self.pitch:g} m): the elements overlap")
        if len(self.height) not in (1, self.rows):
            raise InputError(f"height has {len(self.height)} values for {self.rows} rows")
        if self.rows == 1 and self.row_gap:
            raise InputError("row_gap needs more than one row")
        if self.elevation_focus is not None and self.elevation_focus < 1.1 * self.row_edges.max():
            raise InputError(f"elevation_focus ({self.elevation_focus:g} m) is too short for the height of the face")
        if length > (longest := FARTHEST if self.radius is None else math.pi * self.radius + self.pitch):
            raise InputError(f"elements × pitch is {length:g} m, over the {longest:g} m that the array can span")
        if self.mask is not None:
            if self.mask.values.shape != (self.rows, self.elements):
                raise InputError(
                    f"mask must have the shape ({self.rows}, {self.elements}), not {self.mask.values.shape}"
                )
            if not np.isin(self.mask.values, (0, 1)).all() or not 1 <= self.mask.values.sum() <= MOST_ELEMENTS:
                raise InputError(f"mask must hold only zeros and ones, and from 1 to {MOST_ELEMENTS:,} ones")
        return self

    @property
    def row_edges(self) -> Floats:
        """The lower and the upper y of each row, (row, 2)."""
        heights = np.broadcast_to(self.height, self.rows)
        tops = np.cumsum(heights + self.row_gap) - self.row_gap
        return np.asarray(np.column_stack([tops - heights, tops]) - tops[-1] / 2)

    @property
    def sag(self) -> float:
        """The z of the face's edges in elevation."""
        return float(depth_of_curve(self.row_edges[-1], self.elevation_focus)[1])

    @property
    def grid_places(self) -> tuple[Integers, Integers]:
        """Each element's row and column."""
        rows, columns = np.nonzero(np.ones((self.rows, self.elements)) if self.mask is None else self.mask.values)
        return rows, columns

    def build(self) -> Surface:
        rows, columns = self.grid_places
        along, origins = (columns - (self.elements - 1) / 2) * self.pitch, self._row_origins()[rows]
        centers, tilts = origins + np.outer(along, [1, 0, 0]), np.zeros(len(rows))
        if self.radius is not None:
            tilts, reach = along / self.radius, self.radius + origins[:, 2]
            centers[:, 0], centers[:, 2] = reach * np.sin(tilts), reach * np.cos(tilts) - self.radius
        designs = rows if self.elevation_focus or len(set(self.height)) > 1 else 0 * rows
        return Surface(centers, tilts, designs, self.divided(np.arange(designs.max() + 1), 1, 1), self._clearance)

    def divided(self, rows: Integers, across: int, along: int) -> Patches:
        """One design for each of the ``rows``, as ``across`` × ``along`` patches with x running fastest."""
        design, v, u = np.indices((len(rows), along, across)).reshape(3, -1)
        x = self.width * (np.column_stack([u, u + 1]) / across - 0.5)
        low, high = self.row_edges[rows[design]].T[:, :, None]
        y = low + (high - low) * np.column_stack([v, v + 1]) / along
        return Patches.plain(strips(x, y, self.radius, self.elevation_focus, self._row_origins()[rows[design]]), design)

    def _row_origins(self) -> Floats:
        y = self.row_edges.mean(axis=1)
        return np.column_stack([0 * y, y, depth_of_curve(y, self.elevation_focus)])

    def _clearance(self, positions: Floats) -> Floats:
        x, y, z = positions.T
        if self.radius is not None:
            z = np.where(z > -self.radius, np.hypot(x, z + self.radius) - self.radius, z)
        return np.asarray(z - depth_of_curve(np.minimum(np.abs(y), self.row_edges.max()), self.elevation_focus))


def _array(**fields: Any) -> Array:
    return Array.model_validate(fields)


def linear_array(
    *, elements: int, pitch: float, width: float, height: float, elevation_focus: float | None = None
) -> Array:
    """One straight row. Lengths are in metres; without ``elevation_focus`` the elements are flat."""
    return _array(elements=elements, pitch=pitch, width=width, height=height, elevation_focus=elevation_focus)


phased_array = linear_array  # what sets it apart is its fine pitch, and sequences that steer


def convex_array(
    *, elements: int, pitch: float, width: float, height: float, radius: float, elevation_focus: float | None = None
) -> Array:
    """One row on an arc around (0, 0, −``radius``). ``pitch`` and ``width`` are measured along the arc."""
    return _array(
        elements=elements, pitch=pitch, width=width, height=height, radius=radius, elevation_focus=elevation_focus
    )


def multirow_array(
    *,
    elements: int,
    pitch: float,
    width: float,
    heights: Sequence[float],
    row_gap: float,
    radius: float | None = None,
    elevation_focus: float | None = None,
) -> Array:
    """A 1.5-D array: one row for each of the ``heights``, straight or convex."""
    shape = {"radius": radius, "elevation_focus": elevation_focus, "rows": len(heights), "row_gap": row_gap}
    return _array(elements=elements, pitch=pitch, width=width, height=heights, **shape)


def matrix_array(*, columns: int, rows: int, pitch: float, width: float, mask: ArrayLike | None = None) -> Array:
    """A square grid of square elements. ``mask``, (row, column), makes it sparse."""
    gap = max(pitch - width, 0) if rows > 1 else 0
    return _array(elements=columns, rows=rows, pitch=pitch, width=width, height=width, row_gap=gap, mask=mask)
