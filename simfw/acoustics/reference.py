"""The same physics, slowly: a float64 Rayleigh integral at every frequency, with no plan.

It shares no numerics with the simulator, so it can measure the simulator's error.
"""

import math

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from simfw.acoustics.simulate import AMPLITUDE_SCALE
from simfw.acquisition.medium import TISSUE, Medium
from simfw.acquisition.probes import LinearArray
from simfw.acquisition.pulses import Pulse
from simfw.acquisition.scatterers import Scatterers
from simfw.compute.jit import kernel
from simfw.compute.threads import pieces, thread_map
from simfw.parameters import Complexes, Floats


def reference_spectra(
    probe: LinearArray, scatterers: Scatterers, elements: ArrayLike, spacing: float, count: int, medium: Medium = TISSUE
) -> Complexes:
    """Σ a·H·H in SI units between ``elements``, (transmit, receive, frequency), at 0, ``spacing``, …"""
    centers = probe.centers[np.asarray(elements)]
    step = spacing / medium.sound_speed

    def partial_sum(some: slice) -> Complexes:
        positions = scatterers.positions[some]
        nearest = float(probe.clearance(positions).min())

        def order(length: float, sideways: float, slope: float) -> int:
            phase = math.pi * step * count * length * (sideways / math.hypot(sideways, nearest) + slope)
            return math.ceil(0.55 * phase + 4 + 3 * length / nearest)

        across = order(probe.width, np.abs(positions[:, :1] - centers[:, 0]).max() + probe.width, 0)
        along = order(probe.height, np.abs(positions[:, 1]).max() + probe.height / 2, 4 * probe.sag / probe.height)
        offsets, areas = probe.quadrature(across, along)
        responses = _rayleigh(centers[:, None] + offsets, areas[0], positions, step, count)
        return np.asarray((responses * scatterers.amplitudes[some]) @ responses.transpose(0, 2, 1))

    total = np.zeros((count, len(centers), len(centers)), complex)
    chunks = pieces(len(scatterers), 64)
    for batch in pieces(len(chunks), 8):
        total += sum(thread_map(partial_sum, chunks[batch]))
    return total.transpose(1, 2, 0)


def reference_traces(
    probe: LinearArray,
    pulse: Pulse,
    scatterers: Scatterers,
    time: ArrayLike,
    elements: ArrayLike,
    medium: Medium = TISSUE,
) -> Floats:
    """Synthetic-aperture RF between ``elements`` at the given times, which must hold every echo."""
    time = np.asarray(time)
    spacing = 1 / (1.1 * np.ptp(time))
    frequencies = np.arange(0, pulse.energy_spectrum()[0][-1], spacing)
    spectra = reference_spectra(probe, scatterers, elements, spacing, len(frequencies), medium)
    weights = np.where(frequencies == 0, 1, 2) * spacing * AMPLITUDE_SCALE * pulse.spectrum(frequencies)
    return np.asarray(((spectra * weights) @ np.exp(2j * np.pi * np.outer(frequencies, time))).real)


def error_db(values: ArrayLike | xr.DataArray, truth: ArrayLike) -> float:
    """The relative L2 error, in dB."""
    truth = np.asarray(truth)
    with np.errstate(divide="ignore"):
        return float(20 * np.log10(np.linalg.norm(np.asarray(values) - truth) / np.linalg.norm(truth)))


@kernel
def _rayleigh(nodes: Floats, areas: Floats, positions: Floats, step: float, count: int) -> Complexes:
    """Σ area · exp(−2πi k·step·R) / (2πR) over the nodes, as (k, element, scatterer)."""
    out = np.empty((count, len(nodes), len(positions)), np.complex128)
    for e in range(len(nodes)):
        for s in range(len(positions)):
            distance = np.sqrt(((nodes[e] - positions[s]) ** 2).sum(axis=1))
            cos, sin = np.cos(2 * np.pi * step * distance), np.sin(2 * np.pi * step * distance)
            real, imag = areas / (2 * np.pi * distance), np.zeros(len(areas))
            for k in range(count):
                real_sum = imag_sum = 0.0
                for n in range(len(areas)):
                    real_sum += real[n]
                    imag_sum += imag[n]
                    real[n], imag[n] = (real[n] * cos[n] + imag[n] * sin[n], imag[n] * cos[n] - real[n] * sin[n])
                out[k, e, s] = complex(real_sum, imag_sum)
    return out
