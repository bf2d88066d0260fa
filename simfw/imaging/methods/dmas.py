"""Filtered delay, multiply and sum, of Matrone, Savoia, Caliano and Magenes."""

from typing import Literal

import numpy as np
from scipy import fft

from simfw.imaging.methods.base import Grid, Image, Method
from simfw.parameters import Complexes, Floats, InputError

# In multiples of the carrier: the filter's cut-offs, the width of its slopes, and where the upper one ends.
_CUTOFFS, _SLOPE, _TOP = np.array([1.625, 2.625]), 0.25, 2.75
_SMOOTHING_BINS = 26


class DMAS(Method):
    """Σ_{m<n} q_m q_n with q = sign(r) √|r| and r = Re s, band-passed about twice the carrier; analytic.

    The carrier is the pulse's centre frequency or, as in the paper, estimated from each frame's spectrum.
    """

    kind: Literal["dmas"] = "dmas"
    carrier: Literal["nominal", "estimated"] = "nominal"

    def check(self, grid: Grid) -> None:
        grid.require_even_depths("DMAS")
        if grid.axial_step >= (coarsest := grid.wavelength / (4 * _TOP)):
            raise InputError(
                f"scan.z: DMAS needs steps under an eleventh of a wavelength, "
                f"{coarsest:.3g} m, not {grid.axial_step:.3g} m"
            )

    def combine(self, signals: Complexes, weights: Floats, grid: Grid) -> Image:
        magnitude = np.abs(signals.real)
        products = (np.copysign(np.sqrt(magnitude), signals.real).sum(axis=-1) ** 2 - magnitude.sum(axis=-1)) / 2
        if self.carrier == "nominal":
            return np.asarray(products)
        # Each line's axial spectrum travels with it, to be averaged over the frame.
        spectrum = np.abs(fft.fft(signals.transpose(1, 2, 0))).sum(axis=1).T
        return np.stack([products, spectrum], axis=-1)

    def finish(self, frame: Image, grid: Grid) -> Image:
        from scipy import signal  # slow to import

        carrier = 2 * grid.axial_step / grid.wavelength  # cycles per depth step
        if self.carrier == "estimated":
            frame, spectrum = frame[..., 0], frame[..., 1].mean(axis=1)
            carrier = min(_middle_of_band(spectrum), 0.5 / _TOP) or carrier
        taps, beta = signal.kaiserord(60, 2 * _SLOPE * carrier)
        band_pass = signal.firwin(taps | 1, _CUTOFFS * carrier, window=("kaiser", beta), pass_zero=False, fs=1)
        filtered = signal.fftconvolve(frame, band_pass[:, None].astype(np.float32), mode="same", axes=0)
        return np.asarray(signal.hilbert(filtered, axis=0))


def _middle_of_band(spectrum: Floats) -> float:
    """Halfway between the half-maximum crossings of the smoothed spectrum, in cycles per sample."""
    positive = spectrum[: len(spectrum) // 2 + 1]
    width = min(_SMOOTHING_BINS, len(positive))
    smooth = np.convolve(positive, np.ones(width))
    above = np.flatnonzero(smooth >= smooth.max() / 2) - (width - 1) / 2
    return float(max(above[0] + above[-1], 0) / 2 / len(spectrum)) if smooth.any() else 0.0
