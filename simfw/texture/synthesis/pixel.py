"""PIXEL: Efros and Leung, Texture synthesis by non-parametric sampling, 1999."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field, field_validator

from simfw.compute.jit import kernel
from simfw.parameters import Floats, InputError, Integers
from simfw.texture.grey import Grey, Shape, standardised
from simfw.texture.synthesis.base import Synthesis, require_room
from simfw.texture.synthesis.search import Probe, Search, compare, draw_window, probe_of, search_in, variable

_WINDOW_PER_SIGMA = 6.4
_PIXELS_BETWEEN_CHECKS = 8


class Pixel(Synthesis):
    """Grows outwards from 3 × 3 pixels of the exemplar, ring by ring.

    Each new pixel is the centre of an exemplar window, drawn among those whose Gaussian-weighted squared difference
    from the pixels known so far is within ``tolerance`` of the least. ``window`` is its side: by default 11,
    or about half the side of a smaller exemplar.
    """

    kind: Literal["pixel"] = "pixel"
    window: Annotated[int, Field(ge=3, le=101)] | None = None
    tolerance: Annotated[float, Field(ge=0, le=100)] = 0.1

    @field_validator("window")
    @classmethod
    def _has_a_centre(cls, window: int | None) -> int | None:
        if window is not None and window % 2 == 0:
            raise InputError(f"must be odd, not {window}")
        return window

    def check(self, exemplar_shape: Shape) -> None:
        if self.window:
            require_room(exemplar_shape, self.window + 2, f"PIXEL's window of {self.window}")

    def grow(self, exemplar: Grey, shape: Shape, random: np.random.Generator) -> Grey:
        window = self.window or min(11, min(exemplar.shape) // 2 | 1)
        half, rows, columns = window // 2, max(shape[0], 3), max(shape[1], 3)
        search = search_in(standardised(exemplar), window, window)

        # Each pixel's flat index in the exemplar, in a frame that stays unknown.
        sources = np.full((rows + 2 * half, columns + 2 * half), -1)
        top, left = (random.integers(half - 1, side - half - 1) for side in exemplar.shape)
        first = np.arange(exemplar.size).reshape(exemplar.shape)[top : top + 3, left : left + 3]
        sources[half + rows // 2 - 1 :, half + columns // 2 - 1 :][:3, :3] = first

        down, across = np.indices((window, window)).reshape(2, -1)
        squared_radii = (down - half) ** 2 + (across - half) ** 2
        nearest_first = np.argsort(squared_radii, kind="stable")
        scales = np.exp(-squared_radii / (4 * (window / _WINDOW_PER_SIGMA) ** 2)).astype(np.float32)
        in_exemplar, in_output = (down * width + across for width in (search.width, sources.shape[1]))
        corners = np.ravel_multi_index(_order(rows, columns, half, random), sources.shape)
        _grow(
            sources.ravel(), corners, random.random(len(corners)), search, probe_of(window**2),
            in_output[nearest_first], in_exemplar[nearest_first], scales[nearest_first], 1 + self.tolerance,
        )  # fmt: skip
        return np.asarray(exemplar.ravel()[sources[half:, half:][: shape[0], : shape[1]]])


def _order(rows: int, columns: int, half: int, random: np.random.Generator) -> tuple[Integers, ...]:
    """Ring by ring; in a ring, those first that have the most pixels of the inner rings in their window."""
    places = np.indices((rows, columns)).reshape(2, -1)
    last = np.array([[rows - 1], [columns - 1]])
    middle = (last + 1) // 2
    ring = np.abs(places - middle).max(axis=0)
    low = np.maximum(np.maximum(places - half, middle - ring + 1), 0)
    high = np.minimum(np.minimum(places + half, middle + ring - 1), last)
    known = (high - low + 1).prod(axis=0)
    return tuple(places[:, np.argsort(ring * (2 * half + 1) ** 2 - known + random.random(len(ring)))[9:]])


@kernel
def _grow(
    sources: Integers,
    corners: Integers,
    draws: Floats,
    search: Search,
    probe: Probe,
    in_output: Integers,
    in_exemplar: Integers,
    scales: Floats,
    slack: float,
) -> None:
    """Fill the centre of the window at each of the ``corners``. The offsets start with that of the centre."""
    for step in range(len(corners)):
        count, guess = variable(0), variable(0)
        for k in range(len(scales)):
            source = sources[corners[step] + in_output[k]]
            if source >= 0:
                if count == 0:
                    guess = source - in_exemplar[k]  # the window that carries on where the nearest pixel came from
                probe.offsets[count], probe.scales[count] = in_exemplar[k], scales[k]
                probe.targets[count] = scales[k] * search.pixels[source]
                count += 1
        least = compare(search, probe, count, variable(_PIXELS_BETWEEN_CHECKS), slack, guess)
        sources[corners[step] + in_output[0]] = draw_window(search, slack * least, draws[step]) + in_exemplar[0]
