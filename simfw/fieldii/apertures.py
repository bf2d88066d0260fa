"""Making apertures. Each function returns a handle.

``no_sub_x``, ``no_sub_y`` and ``ele_size`` define the sub-elements that ``ele_*`` and ``xdc_get`` address.
They do not affect the accuracy: the surface is the ideal one.
"""

import itertools
import math

import numpy as np
from numpy.typing import ArrayLike

from simfw.acquisition.probes import Array, Round
from simfw.fieldii.arguments import count, matrix, named_errors, number, vector
from simfw.fieldii.controls import focus_on
from simfw.fieldii.layout import Layout, array_layout, polygon_layout, round_layout
from simfw.fieldii.state import SESSION, Aperture, Form
from simfw.parameters import Floats, InputError


def _register(layout: Layout, focus: ArrayLike | None, form: Form | None = None, weights: Floats | None = None) -> int:
    aperture = Aperture(layout, form or SESSION.settings.form)
    if weights is not None:
        aperture.sub_weights[:] = weights
    if focus is not None:
        focus_on(aperture, np.zeros(1), vector(focus, "focus", 3)[None])
    return SESSION.add(aperture)


def _array(
    across: tuple[int, float, float],
    along: tuple[int, ArrayLike, float],
    divisions: tuple[int, int],
    focus: ArrayLike,
    r_convex: float | None = None,
    r_focus: float | None = None,
    mask: Floats | None = None,
) -> int:
    """``across`` and ``along`` are each a count, the size or sizes, and the kerf."""
    width, kerf, rows = number(across[1], "width"), number(across[2], "kerf"), count(along[0], "the number of rows")
    fields = {
        "elements": count(across[0], "the number of elements"), "width": width, "pitch": width + kerf,
        "rows": rows, "height": vector(along[1], "height"), "row_gap": number(along[2], "kerf_y") if rows > 1 else 0,
        "elevation_focus": None if r_focus is None else number(r_focus, "Rfocus"), "mask": mask,
    }  # fmt: skip
    # Field II has the edges of a focused face at z = 0, where simfw has its middle.
    sag = Array.model_validate(fields).sag
    fields["position"] = (0, 0, -sag)
    if r_convex is not None:
        if (radius := number(r_convex, "Rconvex")) <= width + kerf + sag:
            raise InputError(f"Rconvex, {radius:g} m, is too small for the elements")
        arc, gap = ((radius - sag) * math.asin(chord / radius) for chord in (width, kerf))
        fields |= {"radius": radius - sag, "width": arc, "pitch": arc + gap}
    layout = array_layout(
        Array.model_validate(fields), count(divisions[0], "no_sub_x"), count(divisions[1], "no_sub_y")
    )
    return _register(layout, focus)


@named_errors
def xdc_linear_array(
    no_elements: int, width: float, height: float, kerf: float, no_sub_x: int, no_sub_y: int, focus: ArrayLike
) -> int:
    """A row of flat rectangles."""
    return _array((no_elements, width, kerf), (1, height, 0), (no_sub_x, no_sub_y), focus)


@named_errors
def xdc_focused_array(
    no_elements: int,
    width: float,
    height: float,
    kerf: float,
    r_focus: float,
    no_sub_x: int,
    no_sub_y: int,
    focus: ArrayLike,
) -> int:
    """A linear array that is curved in elevation."""
    return _array((no_elements, width, kerf), (1, height, 0), (no_sub_x, no_sub_y), focus, None, r_focus)


@named_errors
def xdc_convex_array(
    no_elements: int,
    width: float,
    height: float,
    kerf: float,
    r_convex: float,
    no_sub_x: int,
    no_sub_y: int,
    focus: ArrayLike,
) -> int:
    """An array on an arc around (0, 0, −r_convex)."""
    return _array((no_elements, width, kerf), (1, height, 0), (no_sub_x, no_sub_y), focus, r_convex)


@named_errors
def xdc_convex_focused_array(
    no_elements: int,
    width: float,
    height: float,
    kerf: float,
    r_convex: float,
    r_focus: float,
    no_sub_x: int,
    no_sub_y: int,
    focus: ArrayLike,
) -> int:
    """A convex array that is curved in elevation."""
    return _array((no_elements, width, kerf), (1, height, 0), (no_sub_x, no_sub_y), focus, r_convex, r_focus)


@named_errors
def xdc_linear_multirow(
    no_elem_x: int,
    width: float,
    no_elem_y: int,
    heights: ArrayLike,
    kerf_x: float,
    kerf_y: float,
    no_sub_x: int,
    no_sub_y: int,
    focus: ArrayLike,
) -> int:
    """A flat array of several rows, numbered with x running fastest."""
    return _array((no_elem_x, width, kerf_x), (no_elem_y, heights, kerf_y), (no_sub_x, no_sub_y), focus)


@named_errors
def xdc_focused_multirow(
    no_elem_x: int,
    width: float,
    no_elem_y: int,
    heights: ArrayLike,
    kerf_x: float,
    kerf_y: float,
    r_focus: float,
    no_sub_x: int,
    no_sub_y: int,
    focus: ArrayLike,
) -> int:
    """An array of several rows that is curved in elevation."""
    return _array((no_elem_x, width, kerf_x), (no_elem_y, heights, kerf_y), (no_sub_x, no_sub_y), focus, None, r_focus)


@named_errors
def xdc_convex_focused_multirow(
    no_elem_x: int,
    width: float,
    no_elem_y: int,
    heights: ArrayLike,
    kerf_x: float,
    kerf_y: float,
    r_convex: float,
    r_focus: float,
    no_sub_x: int,
    no_sub_y: int,
    focus: ArrayLike,
) -> int:
    """A convex array of several rows that is curved in elevation."""
    return _array(
        (no_elem_x, width, kerf_x), (no_elem_y, heights, kerf_y), (no_sub_x, no_sub_y), focus, r_convex, r_focus
    )


@named_errors
def xdc_2d_array(
    no_ele_x: int,
    no_ele_y: int,
    width: float,
    height: float,
    kerf_x: float,
    kerf_y: float,
    enabled: ArrayLike,
    no_sub_x: int,
    no_sub_y: int,
    focus: ArrayLike,
) -> int:
    """A matrix array. ``enabled`` is (no_ele_x, no_ele_y); only enabled elements are numbered, x running fastest."""
    mask = matrix(enabled, "enabled", count(no_ele_x, "no_ele_x"), count(no_ele_y, "no_ele_y")).T
    return _array((no_ele_x, width, kerf_x), (no_ele_y, height, kerf_y), (no_sub_x, no_sub_y), focus, mask=mask)


@named_errors
def xdc_piston(radius: float, ele_size: float) -> int:
    """A flat round element."""
    return _register(round_layout(Round(radius=number(radius, "radius")), number(ele_size, "ele_size")), None)


@named_errors
def xdc_concave(radius: float, focal_radius: float, ele_size: float) -> int:
    """A spherically focused element, with its apex at the origin."""
    probe = Round(radius=number(radius, "radius"), focus=number(focal_radius, "focal_radius"))
    return _register(round_layout(probe, number(ele_size, "ele_size")), None)


@named_errors
def xdc_rectangles(rect: ArrayLike, center: ArrayLike, focus: ArrayLike) -> int:
    """A row of ``rect`` is the element's number, four corners, an apodization, width, height and the middle.

    The corners define the rectangle. Its width, height and middle follow from them, and are not read.
    """
    table = matrix(rect, "rect", None, 19)
    # Scripts list the corners in any order. Going around, the two diagonals have the same middle.
    orders = table[:, 1:13].reshape(-1, 4, 3)[:, [[0, 1, 2, 3], [0, 1, 3, 2], [0, 2, 1, 3]]]
    apart = np.linalg.norm(orders[:, :, ::2].sum(axis=2) - orders[:, :, 1::2].sum(axis=2), axis=-1)
    corners = orders[np.arange(len(table)), apart.argmin(axis=1)]
    return _register(
        polygon_layout(list(corners), table[:, 0], matrix(center, "center", None, 3)), focus, "rect", table[:, 13]
    )


@named_errors
def xdc_triangles(data: ArrayLike, center: ArrayLike, focus: ArrayLike) -> int:
    """A row of ``data`` is the element's number, three corners and an apodization."""
    table = matrix(data, "data", None, 11)
    layout = polygon_layout(list(table[:, 1:10].reshape(-1, 3, 3)), table[:, 0], matrix(center, "center", None, 3))
    return _register(layout, focus, "tri", table[:, 10])


@named_errors
def xdc_lines(lines: ArrayLike, center: ArrayLike, focus: ArrayLike) -> int:
    """Convex polygons in z = 0. A row of ``lines`` is one of their borders:

    the element's number, the sub-element's, the slope, whether that is infinite, the intercept (with the y axis;
    if infinite, with the x axis), and whether the polygon lies above the line (if infinite, to its left).
    """
    raw = np.array(lines, float, ndmin=2)
    if raw.ndim == 2 and raw.shape[1] == 6:
        raw[raw[:, 3] != 0, 2] = 0  # an infinite slope is given as NaN
    table = matrix(raw, "lines", None, 6)
    keys, polygon = np.unique(table[:, :2], axis=0, return_inverse=True)
    outlines = [_bounded(table[polygon.ravel() == k]) for k in range(len(keys))]
    return _register(polygon_layout(outlines, keys[:, 0], matrix(center, "center", None, 3)), focus, "lin")


def _bounded(lines: Floats) -> Floats:
    """The corners of the polygon on the inner side of all the lines."""
    _, _, slope, upright, intercept, above = lines.T
    # Inside, normal · (x, y) ≤ limit.
    sign = np.where(above != 0, 1, -1)
    normals = sign[:, None] * np.where(upright[:, None] != 0, [1, 0], np.column_stack([slope, -np.ones(len(slope))]))
    limits = sign * np.where(upright != 0, intercept, -intercept)
    lengths = np.linalg.norm(normals, axis=1)
    normals, limits = normals / lengths[:, None], limits / lengths
    pairs = [list(pair) for pair in itertools.combinations(range(len(lines)), 2)]
    crossings = [
        np.linalg.solve(normals[pair], limits[pair]) for pair in pairs if abs(np.linalg.det(normals[pair])) > 1e-12
    ]
    corners = np.unique(np.round([p for p in crossings if (normals @ p <= limits + 1e-12).all()], 12), axis=0)
    facing = np.sort(np.arctan2(normals[:, 1], normals[:, 0]))
    if len(corners) < 3 or np.diff(facing, append=facing[0] + 2 * np.pi).max() >= np.pi - 1e-9:
        raise InputError(f"the lines of element {lines[0, 0]:g}, sub-element {lines[0, 1]:g}, enclose no polygon")
    x, y = (corners - corners.mean(axis=0)).T
    return np.pad(corners[np.argsort(np.arctan2(y, x))], ((0, 0), (0, 1)))
