"""A larger texture from a small exemplar, by the four methods that Mattausch et al. compared."""

import math
import operator
from collections.abc import Sequence
from typing import Annotated

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from simfw.compute.memory import require_memory
from simfw.compute.random import random_stream
from simfw.compute.threads import use_cores
from simfw.parameters import InputError
from simfw.texture.grey import Grey, Shape, as_grey, cast, sides, with_channels_of
from simfw.texture.synthesis.base import SMALLEST_EXEMPLAR, Synthesis
from simfw.texture.synthesis.optim import Optim
from simfw.texture.synthesis.param import Param
from simfw.texture.synthesis.patch import Patch
from simfw.texture.synthesis.pixel import Pixel

METHODS: dict[str, Synthesis] = {"pixel": Pixel(), "param": Param(), "optim": Optim(), "patch": Patch()}
AnySynthesis = Annotated[Pixel | Param | Optim | Patch, Field(discriminator="kind")]

_MOST_EXEMPLAR_PIXELS = 2048**2
_MOST_PIXEL_PAIRS = 1e12  # of exemplar and output: about half an hour of searching
_BYTES_PER_PIXEL = 400


def synthesize(
    exemplar: ArrayLike, shape: Sequence[int], method: str | Synthesis = "pixel", *, seed: int = 0, realization: int = 0
) -> Grey:
    """A texture of ``shape`` (rows, columns) like the exemplar, in its dtype and within its range.

    ``method`` is pixel, patch, optim or param, or a ``Pixel``, ``Patch``, ``Optim`` or ``Param`` with its settings.
    """
    grey, chosen, size = as_grey(exemplar, "exemplar", SMALLEST_EXEMPLAR), as_synthesis(method), _as_shape(shape)
    check_synthesis(grey.shape, size, chosen)
    random, low, high = random_stream("texture", seed, realization), grey.min(), grey.max()
    if low == high:
        return with_channels_of(exemplar, np.full(size, low, grey.dtype))
    with use_cores(1):  # BLAS's sums then do not depend on the number of cores
        output = chosen.grow(grey, size, random)
    output = output.clip(low, high) if output.dtype == grey.dtype else cast(output, grey.dtype, low, high)
    return with_channels_of(exemplar, output.astype(grey.dtype, order="C"))


def as_synthesis(method: str | Synthesis) -> Synthesis:
    if isinstance(method, Synthesis):
        return method
    if not isinstance(method, str) or method.lower() not in METHODS:
        raise InputError(f"method: {method!r:.40} is none of {', '.join(METHODS)}")
    return METHODS[method.lower()]


def check_synthesis(exemplar_shape: Shape, shape: Shape, method: Synthesis) -> None:
    """Raise now what ``synthesize`` would raise about these sizes."""
    method.check(exemplar_shape)
    given, wanted = math.prod(exemplar_shape), math.prod(shape)
    if given > _MOST_EXEMPLAR_PIXELS:
        raise InputError(f"exemplar: {sides(exemplar_shape)} pixels are more than 2048 × 2048; crop it")
    if given * wanted > _MOST_PIXEL_PAIRS and not isinstance(method, Param):
        raise InputError(
            f"shape: searching {sides(exemplar_shape)} pixels for each of {sides(shape)} would take too long; "
            f"the product of the two counts may be {_MOST_PIXEL_PAIRS:g}"
        )
    require_memory(_BYTES_PER_PIXEL * (given + wanted), f"shape: an output of {sides(shape)} pixels")


def _as_shape(shape: Sequence[int]) -> Shape:
    try:
        rows, columns = map(operator.index, shape)
    except (TypeError, ValueError) as error:
        raise InputError(f"shape: must be two whole numbers, (rows, columns), not {shape!r:.40}") from error
    if min(rows, columns) < 1:
        raise InputError(f"shape: must be at least 1 × 1, not {rows} × {columns}")
    return rows, columns
