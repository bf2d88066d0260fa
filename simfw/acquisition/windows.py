"""The usual windows, over an aperture or over a burst."""

from typing import Any, Literal, NamedTuple

import numpy as np

from simfw.parameters import Floats

WindowName = Literal["rectangular", "hann", "hamming", "blackman", "triangular", "tukey25", "tukey50", "tukey75"]


class Window(NamedTuple):
    """Flat in the middle. Over the outer ``taper`` share, v rises from 0 to 1 and the window is ``level``."""

    constant: float
    first: float = 0.0
    second: float = 0.0
    slope: float = 0.0
    taper: float = 1.0


WINDOWS = {
    "rectangular": Window(1.0),
    "hann": Window(0.5, 0.5),
    "hamming": Window(0.54, 0.46),
    "blackman": Window(0.42, 0.5, 0.08),
    "triangular": Window(1.0, slope=-1.0),
    "tukey25": Window(0.5, 0.5, taper=0.25),
    "tukey50": Window(0.5, 0.5, taper=0.5),
    "tukey75": Window(0.5, 0.5, taper=0.75),
}


def level(window: Window, v: Any, cos: Any) -> Any:
    """a₀ + a₁ cos πv + a₂ cos 2πv + b v, given cos πv. For arrays, and compiled for registers."""
    return window.constant + window.first * cos + window.second * (2 * cos * cos - 1) + window.slope * v


def window_weights(name: WindowName, distance: Floats, half_width: Floats | float) -> Floats:
    """The window at a ``distance`` from its middle; zero beyond ``half_width``."""
    weights, window = (distance <= half_width).astype(distance.dtype), WINDOWS[name]
    if name != "rectangular":
        v = np.clip((distance / half_width - 1) / window.taper + 1, 0, 1)
        weights *= np.maximum(level(window, v, np.cos(np.pi * v)), 0)
    return weights
