"""The usual windows, over an aperture or over a burst."""

from collections.abc import Callable
from functools import partial
from typing import Literal

import numpy as np

from simfw.parameters import Floats

WindowName = Literal["rectangular", "hann", "hamming", "blackman", "triangular", "tukey25", "tukey50", "tukey75"]


def _tukey(taper: float, u: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.cos(np.pi * np.maximum(u - (1 - taper), 0) / taper))


_TAPERS: dict[str, Callable[[Floats], Floats]] = {
    "hann": partial(_tukey, 1.0),
    "hamming": lambda u: 0.54 + 0.46 * np.cos(np.pi * u),
    "blackman": lambda u: np.maximum(0.42 + 0.5 * np.cos(np.pi * u) + 0.08 * np.cos(2 * np.pi * u), 0),
    "triangular": lambda u: 1 - u,
    "tukey25": partial(_tukey, 0.25),
    "tukey50": partial(_tukey, 0.5),
    "tukey75": partial(_tukey, 0.75),
}


def window_weights(window: WindowName, distance: Floats, half_width: Floats | float) -> Floats:
    """The window at a ``distance`` from its middle; zero beyond ``half_width``."""
    weights = (distance <= half_width).astype(distance.dtype)
    if window != "rectangular":
        weights *= _TAPERS[window](np.minimum(distance / half_width, 1))
    return weights
