"""What a beamforming method is."""

import inspect
from abc import abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from simfw.parameters import Complexes, Floats, InputError, Parameters

Image = NDArray[Any]
"""Real or complex values, (depth, line)."""


class Grid(NamedTuple):
    """What a method may need to know about the scan and the probe."""

    axial_step: float  # metres between depths; NaN unless they rise evenly
    wavelength: float
    elements: int
    is_single_row: bool = True
    lateral_step: float = np.nan  # metres between lines; NaN unless they are one plane of x that rises evenly
    sound_speed: float = np.nan
    depths: int = 1  # their number

    def odd_steps(self, wavelengths: float) -> int:
        """A length as USTB counts it for axial kernels: in depths, both ends included, and then made odd."""
        return (round(wavelengths * self.wavelength / self.axial_step) + 1) | 1

    def require_single_row(self, method: str) -> None:
        if not self.is_single_row:
            raise InputError(f"method: {method} works along one row of elements, and this probe has several")

    def require_even_depths(self, method: str) -> None:
        if np.isnan(self.axial_step):
            raise InputError(f"scan.z: {method} needs depths that rise in equal steps")


class Method(Parameters):
    """Turns focused data into an image: ``combine`` on each block of lines, then ``finish`` on the frame."""

    needs_only_the_sum: ClassVar[bool] = False
    """If true, ``combine`` may get the receivers already summed."""

    runs_on_a_card: ClassVar[bool] = False
    """If true, ``combine`` takes CuPy's arrays where the data is on a GPU. Otherwise each block is fetched for it."""

    def check(self, grid: Grid) -> None:
        """Raise ``InputError`` if the method cannot work on this grid."""

    @abstractmethod
    def combine(self, signals: Complexes, weights: Floats, grid: Grid) -> Image:
        """(depth, line) from ``signals`` and ``weights``, both (depth, line, receive) and read-only.

        A block has all depths, some lines, and the consecutive receivers that those lines use.
        The signals are analytic, already weighted, and zero outside a pixel's aperture.
        """

    def finish(self, frame: Image, grid: Grid) -> Image:
        return frame


class FunctionMethod(Method):
    """A plain function of ``signals`` and ``weights``, and of ``grid`` if it has such an argument."""

    function: Callable[..., Image]

    def combine(self, signals: Complexes, weights: Floats, grid: Grid) -> Image:
        wanted = {"grid": grid} if "grid" in inspect.signature(self.function).parameters else {}
        image = np.asarray(self.function(signals, weights, **wanted))
        if image.shape != signals.shape[:2]:
            raise InputError(
                f"method: must reduce a block of {signals.shape} to {signals.shape[:2]}, not {image.shape}"
            )
        return image


def power(signals: Complexes) -> Floats:
    return signals.real**2 + signals.imag**2


def ratio(numerator: Image, denominator: Floats) -> Image:
    """The quotient, with 0/0 = 0: a pixel without signal is dark."""
    has_signal = denominator > 0
    return np.where(has_signal, numerator / np.where(has_signal, denominator, 1), 0)


def over_receivers(values: Image) -> Image:
    total: Image = values.sum(axis=-1)
    return total
