"""Scans: where the pixels are."""

from dataclasses import dataclass, field

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from simfw.acquisition.channel_data import coordinate
from simfw.acquisition.wavefronts import unit_vectors
from simfw.parameters import FARTHEST, Floats, InputError, finite_reals


@dataclass(frozen=True, eq=False)
class Scan:
    """Straight lines of pixels: line k has its pixels at ``origins[k] + depths · directions[k]``."""

    origins: Floats
    directions: Floats
    depths: Floats
    axes: dict[str, xr.Variable]  # the image's dimensions in order, the one along the lines first
    constants: dict[str, xr.Variable] = field(default_factory=dict)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(axis.size for axis in self.axes.values())


def linear_scan(x: ArrayLike, z: ArrayLike, y: ArrayLike = 0.0) -> Scan:
    """The grid of lateral positions ``x`` and depths ``z`` in metres: (z, x), or (z, x, y) if ``y`` is a list."""
    axes = _axes(z=(z, "m"), x=(x, "m"), y=(y, "m"))
    across, up = (grid.ravel() for grid in np.meshgrid(axes["x"].values, axes["y"].values, indexing="ij"))
    origins = np.column_stack([across, up, 0 * up])
    if np.ndim(y) == 0:
        del axes["y"]
    return Scan(origins, np.tile([0.0, 0.0, 1.0], (len(origins), 1)), axes["z"].values, axes)


def sector_scan(
    azimuths: ArrayLike, depths: ArrayLike, *, radius: float = 0.0, elevations: ArrayLike | None = None
) -> Scan:
    """A fan of lines, (depth, azimuth), or with ``elevations`` a pyramid, (depth, azimuth, elevation).

    The apex is at (0, 0, −``radius``), and depths count from that distance: from the face of a convex array.
    """
    axes = _axes(
        depth=(depths, "m"), azimuth=(azimuths, "rad"), elevation=(0 if elevations is None else elevations, "rad")
    )
    if not 0 <= radius <= FARTHEST:
        raise InputError(f"scan.radius: must be from 0 to {FARTHEST:g} metres, not {radius:g}")
    directions = unit_vectors(axes["azimuth"].values[:, None], axes["elevation"].values).reshape(-1, 3)
    if elevations is None:
        del axes["elevation"]
    origins = radius * (directions - [0, 0, 1])
    return Scan(origins, directions, axes["depth"].values, axes, {"radius": coordinate((), float(radius), "m")})


def _axes(**given: tuple[ArrayLike, str]) -> dict[str, xr.Variable]:
    axes = {}
    for name, (values, units) in given.items():
        axis, limit = finite_reals(values, f"scan.{name}: its values"), FARTHEST if units == "m" else np.pi / 2
        if axis.ndim != 1 or axis.size == 0:
            raise InputError(f"scan.{name}: must be a list, not an array of the shape {axis.shape}")
        if np.abs(axis).max() > limit:
            unit = "metres" if units == "m" else "radians"
            raise InputError(f"scan.{name}: is in {unit} and ends at {limit:.3g}, but reaches {np.abs(axis).max():g}")
        if name == "depth" and axis.min() < 0:
            raise InputError(f"scan.depth: {axis.min():g} m is behind the probe")
        axes[name] = coordinate(name, axis.copy(), units)
    return axes
