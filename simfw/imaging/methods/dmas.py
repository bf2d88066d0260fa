"""Filtered delay, multiply and sum, of Matrone, Savoia, Caliano and Magenes."""

from typing import ClassVar, Literal, Self

import numpy as np
from pydantic import model_validator

from simfw.compute.devices import device_of
from simfw.imaging.methods import kernels
from simfw.imaging.methods.base import Grid, Image, Method
from simfw.parameters import Complexes, Floats, Frequency, InputError

_EDGES = np.array([1.5, 1.75, 2.5, 2.75])  # of the filter's two slopes, in multiples of the carrier
_SMOOTHING_BINS = 26


class DMAS(Method):
    """Σ_{m<n} q_m q_n with q = sign(r) √|r| and r = Re s, band-passed about twice the carrier; analytic.

    The carrier is the pulse's centre frequency or, as in the paper, estimated from each frame's spectrum.
    ``edges`` sets the filter in hertz instead: where its lower slope starts and ends, and then its upper one.
    """

    kind: Literal["dmas"] = "dmas"
    carrier: Literal["nominal", "estimated"] = "nominal"
    edges: tuple[Frequency, Frequency, Frequency, Frequency] | None = None
    runs_on_a_card: ClassVar[bool] = True

    @model_validator(mode="after")
    def _edges_fit(self) -> Self:
        if self.edges is not None and (self.carrier != "nominal" or np.diff(self.edges).min() < self.edges[3] / 1000):
            raise InputError("edges must rise, and go with carrier=nominal")
        return self

    def check(self, grid: Grid) -> None:
        grid.require_even_depths("DMAS")
        if (top := self._edges(grid)[-1]) >= 0.5:
            rule = "an eleventh of a wavelength" if self.edges is None else "a quarter wavelength at its last edge"
            raise InputError(
                f"scan.z: DMAS needs steps under {rule}, {grid.axial_step / top / 2:.3g} m, not {grid.axial_step:.3g} m"
            )

    def _edges(self, grid: Grid) -> Floats:
        """In cycles per depth step."""
        per_metre = _EDGES / grid.wavelength if self.edges is None else np.array(self.edges) / grid.sound_speed
        return np.asarray(2 * grid.axial_step * per_metre)

    def combine(self, signals: Complexes, weights: Floats, grid: Grid) -> Image:
        products = kernels.root_products(signals)
        if self.carrier == "nominal":
            return products
        # Each line's axial spectrum travels with it, to be averaged over the frame.
        spectrum = np.abs(device_of(signals).fft.fft(signals.transpose(1, 2, 0))).sum(axis=1).T
        return np.stack([products, spectrum], axis=-1)

    def finish(self, frame: Image, grid: Grid) -> Image:
        from scipy import signal  # slow to import

        edges = self._edges(grid)
        if self.carrier == "estimated":
            frame, spectrum = frame[..., 0], frame[..., 1].mean(axis=1)
            if carrier := min(_middle_of_band(spectrum), 0.5 / _EDGES[-1]):
                edges = _EDGES * carrier
        slopes = edges.reshape(2, 2)
        taps, beta = signal.kaiserord(60, 2 * np.diff(slopes).min())
        low, high = slopes.mean(axis=1)
        low_pass = signal.firwin(taps | 1, (high - low) / 2, window=("kaiser", beta), fs=1)
        # One-sided, so that the result is analytic. A Hilbert transform would wrap the top of the frame to its bottom.
        band_pass = 2 * low_pass * np.exp(1j * np.pi * (low + high) * (np.arange(len(low_pass)) - len(low_pass) // 2))
        return np.asarray(signal.fftconvolve(frame, band_pass[:, None].astype(np.complex64), mode="same", axes=0))


def _middle_of_band(spectrum: Floats) -> float:
    """Halfway between the half-maximum crossings of the smoothed spectrum, in cycles per sample."""
    positive = spectrum[: len(spectrum) // 2 + 1]
    width = min(_SMOOTHING_BINS, len(positive))
    smooth = np.convolve(positive, np.ones(width))
    above = np.flatnonzero(smooth >= smooth.max() / 2) - (width - 1) / 2
    return float(max(above[0] + above[-1], 0) / 2 / len(spectrum)) if smooth.any() else 0.0
