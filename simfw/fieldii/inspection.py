"""Reading an aperture back."""

import numpy as np

from simfw.fieldii.arguments import named_errors
from simfw.fieldii.state import SESSION, Aperture
from simfw.parameters import Floats, InputError, Integers


@named_errors
def xdc_convert(th: int) -> None:
    """Describe the aperture by triangles, two to a rectangle. Its surface, and so every result, stays the same."""
    SESSION[th].form = "tri"


@named_errors
def xdc_line_convert(th: int) -> None:
    """Describe the aperture, which must be flat, by bounding lines. Its surface stays the same."""
    if SESSION[th].layout.whole.boxes[:, :, 2].any():
        raise InputError("only an aperture in the plane z = 0 can be bounded by lines")
    SESSION[th].form = "lin"


@named_errors
def xdc_get(th: int, info_type: str = "rect") -> Floats:
    """A column per sub-element for "rect" and "tri", per line for "lin", and per zone for "focus" and "apo".

    docs/field-ii.md gives the rows. As in Field II, the tables count elements from 0.
    """
    aperture = SESSION[th]
    if info_type in ("focus", "apo"):
        return np.column_stack(aperture.delays if info_type == "focus" else aperture.weights).T
    tables = {"rect": _rectangles, "tri": _triangles, "lin": _lines}
    if info_type not in tables:
        raise InputError(f"info_type {info_type!r} is none of rect, tri, lin, focus, apo")
    if info_type != aperture.form:
        raise InputError(f"the aperture is described by {aperture.form!r}, not {info_type!r}")
    return tables[info_type](aperture).T


@named_errors
def xdc_show(th: int, info_type: str = "all") -> None:
    """Print the "elements", the "focus" or "apo" time line, or "all"."""
    aperture = SESSION[th]
    if info_type not in ("elements", "focus", "apo", "all"):
        raise InputError(f"info_type {info_type!r} is none of elements, focus, apo, all")
    if info_type in ("elements", "all"):
        print("Element  Sub-elements  Centre (mm)")
        for k, (count, center) in enumerate(zip(aperture.layout.counts, aperture.layout.centers * 1e3, strict=True)):
            print(f"{k + 1:7}  {count:12}  {center[0]:z.4f}, {center[1]:z.4f}, {center[2]:z.4f}")
    for kind, title, line, unit in (
        ("focus", "Delays (ns)", aperture.delays, 1e9),
        ("apo", "Weights", aperture.weights, 1),
    ):
        if info_type in (kind, "all"):
            for start, row in zip(*line, strict=True):
                print(f"{title} from {start * 1e6:g} µs:", " ".join(f"{value:z.4g}" for value in row * unit))
    if info_type in ("focus", "all") and aperture.dynamic is not None:
        print(f"Dynamic focus from {aperture.dynamic[0] * 1e6:g} µs, along {aperture.dynamic[1].round(4)}")


def _numbers(owners: Integers) -> Integers:
    """The element, and the position within it."""
    return np.column_stack([owners, np.arange(len(owners)) - np.searchsorted(owners, owners)])


def _rectangles(aperture: Aperture) -> Floats:
    layout = aperture.layout
    corners = np.array(layout.outlines())
    first, second = (corners[:, ends[0]] - corners[:, ends[1]] for ends in (([1, 2], [0, 3]), ([3, 2], [0, 1])))
    first, second = first.mean(axis=1), second.mean(axis=1)
    in_x = (np.abs(first[:, 0]) >= np.abs(second[:, 0]))[:, None]
    across, along = np.where(in_x, first, second), np.where(in_x, second, first)
    sizes = np.linalg.norm([across, along], axis=-1).T
    with np.errstate(divide="ignore", invalid="ignore"):
        tangents = np.column_stack([across[:, 2] / across[:, 0], along[:, 2] / along[:, 1]])
    shape = [tangents, corners.mean(axis=1), corners.reshape(-1, 12)]
    return np.column_stack(
        [
            _numbers(layout.owners),
            sizes,
            aperture.sub_weights,
            *shape,
            aperture.sub_delays,
            layout.centers[layout.owners],
        ]
    )


def _triangles(aperture: Aperture) -> Floats:
    outlines = aperture.layout.outlines()
    corners = np.array([outline[[0, k, k + 1]] for outline in outlines for k in range(1, len(outline) - 1)])
    source = np.repeat(np.arange(len(outlines)), [len(outline) - 2 for outline in outlines])
    numbers = _numbers(aperture.layout.owners[source])
    return np.column_stack([numbers, aperture.sub_weights[source], corners.mean(axis=1), corners.reshape(-1, 9)])


def _lines(aperture: Aperture) -> Floats:
    rows = []
    for numbers, outline in zip(_numbers(aperture.layout.owners), aperture.layout.outlines(), strict=True):
        x, y, _ = outline.mean(axis=0)
        for (x0, y0, _), (x1, y1, _) in zip(outline, np.roll(outline, -1, axis=0), strict=True):
            if abs(x1 - x0) < 1e-9 * abs(y1 - y0):
                rows.append([*numbers, np.nan, 1, x0, x < x0])
            else:
                slope = (y1 - y0) / (x1 - x0)
                rows.append([*numbers, slope, 0, y0 - slope * x0, y > y0 + slope * (x - x0)])
    return np.array(rows)
