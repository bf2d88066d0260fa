"""UFF's probes to and from element centres."""

from typing import Any

import numpy as np
import pyuff_ustb as uff

from simfw.acquisition.probes import Array, Probe
from simfw.formats.uff.objects import as_point, required
from simfw.parameters import FARTHEST, Floats, InputError


def read(probe: Any) -> Floats:
    """(element, 3)."""
    try:
        geometry = np.asarray(required(probe, "geometry", "probe."), float)
    except TypeError as error:  # pyuff-ustb computing it from fields that are missing
        raise InputError("the field probe.geometry is missing, and so are the count and the pitch") from error
    if len(geometry) != 7:
        raise InputError(f"probe.geometry must have 7 rows, but has the shape {geometry.shape}; are its axes swapped?")
    centers = geometry.reshape(7, -1)[:3].T.copy()
    if not np.abs(centers).max() < FARTHEST:
        raise InputError(f"probe.geometry must be in metres, but reaches {np.abs(centers).max():g}")
    return centers


def as_uff(centers: Floats, probe: Probe | None) -> Any:
    """A linear or a curvilinear array if the centres are those that USTB computes for one, or else a plain probe.

    A matrix array is a plain probe too: USTB would compute its elements anew, in another order.
    """
    if probe is not None and (len(probe) != len(centers) or np.abs(probe.centers - centers).max() > 1e-7):
        raise InputError("probe: its elements are not those that received the data")
    pitch = float(np.linalg.norm(centers[1] - centers[0])) if len(centers) > 1 else 0.0
    geometry = np.vstack([centers.T, np.zeros((2, len(centers))), np.full((2, len(centers)), pitch)])
    fields: dict[str, Any] = {"geometry": geometry, "origin": as_point(np.zeros(3))}
    row: dict[str, Any] = {"N": len(centers), "pitch": pitch}
    if isinstance(probe, Array):
        geometry[5], geometry[6] = probe.width, np.diff(probe.row_edges)[probe.grid_places[0], 0]
        row |= {"element_width": probe.width, "element_height": probe.height[0]}
    elif probe is not None:
        geometry[5:] = np.ptp(probe.surface.boxes, axis=1).T[:2]
    if probe is not None:
        geometry[3] = probe.surface.tilts

    x, _, z = centers[0]
    if z < -1e-9 and pitch < 2 * (radius := float((x * x + z * z) / (-2 * z))):
        kind, row["radius"] = uff.CurvilinearArray, radius
    else:
        kind = uff.LinearArray
    regular = kind(**row).geometry
    if pitch == 0 or np.abs(regular[:3] - geometry[:3]).max() > 1e-7:
        return uff.Probe(**fields)
    geometry[3] = regular[3]
    return kind(**fields, **row)
