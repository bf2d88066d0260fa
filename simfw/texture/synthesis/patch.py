"""PATCH: Efros and Freeman, Image quilting for texture synthesis and transfer, 2001."""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from simfw.compute.jit import kernel
from simfw.parameters import Floats, InputError, Integers
from simfw.texture.grey import Grey, Shape, standardised
from simfw.texture.synthesis.base import Synthesis, require_room
from simfw.texture.synthesis.search import Probe, Search, compare, draw_window, probe_of, search_in, variable


class Patch(Synthesis):
    """Lays blocks of the exemplar row by row, and joins them along the cuts of least squared difference.

    A block is drawn among those that fit the ``overlap`` within ``tolerance`` of the best, and among no fewer than
    the best ``choices``: with 1, the exemplar's own continuation always wins. By default ``size`` is 16, or half the
    side of a smaller exemplar, and ``overlap`` half of that.
    """

    kind: Literal["patch"] = "patch"
    size: Annotated[int, Field(ge=2)] | None = None
    overlap: Annotated[int, Field(ge=1)] | None = None
    tolerance: Annotated[float, Field(ge=0, le=100)] = 0.1
    choices: Annotated[int, Field(ge=1, le=100)] = 1

    @model_validator(mode="after")
    def _advances(self) -> Self:
        if self.overlap and self.overlap >= (self.size or 16):
            raise InputError(f"overlap must be less than the size, {self.size or 16}, not {self.overlap}")
        return self

    def _size(self, exemplar_shape: Shape) -> int:
        return self.size or (16 if self.overlap else min(16, min(exemplar_shape) // 2))

    def check(self, exemplar_shape: Shape) -> None:
        size = self._size(exemplar_shape)
        require_room(exemplar_shape, size + 2, f"PATCH's size of {size}")

    def grow(self, exemplar: Grey, shape: Shape, random: np.random.Generator) -> Grey:
        size = self._size(exemplar.shape)
        step = size - (self.overlap or size // 2)
        blocks = [-(-max(side - size, 0) // step) + 1 for side in shape]
        sources = np.zeros([(count - 1) * step + size for count in blocks], np.int64)
        search = search_in(standardised(exemplar), size, size)
        _quilt(sources, random.random(blocks), search, probe_of(size**2), size, step, 1 + self.tolerance, self.choices)
        return np.asarray(exemplar.ravel()[sources[: shape[0], : shape[1]]])


@kernel
def _quilt(
    sources: Integers, draws: Floats, search: Search, probe: Probe, size: int, step: int, slack: float, choices: int
) -> None:
    """Set each pixel's flat index in the exemplar."""
    errors, flipped = np.zeros((size, size)), np.zeros((size, size))
    for row in range(draws.shape[0]):
        for column in range(draws.shape[1]):
            block = sources[row * step :, column * step :]
            above, beside = (size - step) * (row > 0), (size - step) * (column > 0)
            count = variable(0)
            for i in range(size):
                for j in range(size if i < above else beside):
                    probe.offsets[count], probe.targets[count] = i * search.width + j, search.pixels[block[i, j]]
                    count += 1
            least = compare(search, probe, count, count, slack, variable(0))
            limit = max(slack * least, _cost_of_rank(search.costs, least, choices))
            window = draw_window(search, limit, draws[row, column])
            for k in range(count):
                i, j = divmod(probe.offsets[k], search.width)
                errors[i, j] = flipped[j, i] = (search.pixels[window + probe.offsets[k]] - probe.targets[k]) ** 2
            left, top = cheapest_cut(errors, beside), cheapest_cut(flipped, above)
            for i in range(size):
                for j in range(left[i], size):
                    if i >= top[j]:
                        block[i, j] = window + i * search.width + j


@kernel
def _cost_of_rank(costs: Floats, least: float, rank: int) -> float:
    """The ``rank``-th smallest distinct cost, or the largest that is finite."""
    for _ in range(rank - 1):
        following = np.inf
        for cost in costs:
            if least < cost < following:
                following = cost
        least = following if following < np.inf else least
    return least


@kernel
def cheapest_cut(errors: Floats, width: int) -> Integers:
    """Each row's column on the cheapest path down the first ``width`` columns.

    E[i, j] = e[i, j] + min E[i − 1, j − 1 … j + 1], traced back from the least in the last row.
    """
    totals, cut = np.zeros((len(errors) + 1, width)), np.zeros(len(errors), np.int64)
    for i in range(len(errors)):
        for j in range(width):
            before = min(totals[i, max(j - 1, 0)], totals[i, j], totals[i, min(j + 1, width - 1)])
            totals[i + 1, j] = errors[i, j] + before
    first, end = 0, width
    for i in range(len(errors) - 1, -1, -1):
        cut[i] = first
        for j in range(first, end):
            if totals[i + 1, j] < totals[i + 1, cut[i]]:
                cut[i] = j
        first, end = max(cut[i] - 1, 0), min(cut[i] + 2, width)
    return cut
