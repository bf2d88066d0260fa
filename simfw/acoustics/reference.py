"""The same physics, slowly: a float64 Rayleigh integral at every frequency, with no plan.

It shares only the geometry and the waveforms with the simulator, so it can measure the simulator's error.
"""

import math

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist

from simfw.acoustics.response import Orders
from simfw.acoustics.side import Side
from simfw.acoustics.simulate import AMPLITUDE_SCALE, Simulation
from simfw.acoustics.trials import ample_orders
from simfw.acquisition.patches import Nodes
from simfw.acquisition.scatterers import Scatterers
from simfw.acquisition.surface import Surface
from simfw.compute.jit import kernel
from simfw.compute.threads import pieces, thread_map
from simfw.parameters import Complexes, Floats, Integers


def _converged_nodes(surface: Surface, elements: Integers, positions: Floats, wavenumber: float) -> Nodes:
    """A rule for which a third more nodes change nothing, even at the highest frequency."""
    ends = elements[[0, len(elements) // 2, -1]]

    def integrals(nodes: Nodes) -> Complexes:
        owns = (surface.patches.owners == surface.designs[element] for element in ends)
        rays = [
            (
                cdist(positions, surface.place(nodes.positions[own].reshape(1, -1, 3), ends[k : k + 1])[0]),
                nodes.areas[own].ravel(),
            )
            for k, own in enumerate(owns)
        ]
        return np.array([[np.exp(-2j * np.pi * k * r) / r @ areas for r, areas in rays] for k in (0, wavenumber)])

    orders = ample_orders(Side(surface, elements), positions, wavenumber)
    for _ in range(6):
        more = Orders(*(math.ceil(4 / 3 * order) for order in orders))
        coarse, fine = (integrals(surface.patches.nodes(*rule)) for rule in (orders, more))
        if (np.abs(coarse - fine) < 1e-6 * np.abs(fine[0])).all():
            break
        orders = more
    return surface.patches.nodes(*orders)


def reference_responses(
    simulation: Simulation, surface: Surface, elements: Integers, positions: Floats, frequencies: Floats
) -> Complexes:
    """H in SI units at even ``frequencies`` from zero, as (frequency, element, scatterer)."""
    propagation = simulation.medium.propagation(simulation.pulse.center_frequency)
    speed, patches = propagation.sound_speed, surface.patches
    points, areas, normals = _converged_nodes(surface, elements, positions, frequencies[-1] / speed)
    gamma = propagation.gamma(frequencies) if propagation.is_lossy else np.empty(0, complex)

    def response(element: Integers) -> Complexes:
        own = patches.owners == surface.designs[element]
        (sources,) = surface.place(points[own].reshape(1, -1, 3), element)
        distances = cdist(positions, sources)
        amplitudes = (areas[own] * patches.weights[own, None]).ravel() / (2 * np.pi * distances)
        if simulation.medium.baffle == "soft":
            rays = positions[:, None] - sources
            amplitudes *= (rays * surface.turn(normals[own].reshape(1, -1, 3), element)).sum(axis=-1) / distances
        delays = distances / speed + np.repeat(patches.delays[own], areas.shape[1])
        return _sum_of_rays(amplitudes, delays * frequencies[1], distances, gamma, len(frequencies))

    return np.stack([response(element) for element in elements[:, None]], axis=1)


def reference_spectra(
    simulation: Simulation, scatterers: Scatterers, frequencies: Floats, channels: ArrayLike | None = None
) -> Complexes:
    """Σ a·H·H in SI units, without the pulse, as (transmit, receive, frequency).

    ``channels`` picks some receivers and, in a synthetic aperture, the same transmitters.
    """
    firing, _ = simulation.sequence.transmits(simulation.medium)
    sender, receiver = simulation.probe.surface, simulation.receiver.surface
    listening = np.arange(len(receiver)) if channels is None else np.asarray(channels)
    sending = listening if firing is None and channels is not None else np.arange(len(sender))

    def partial_sum(some: slice) -> Complexes:
        there = reference_responses(simulation, sender, sending, scatterers.positions[some], frequencies)
        if sender is receiver and (len(sending) == len(sender) or sending is listening):
            back = there if sending is listening else there[:, listening]
        else:
            back = reference_responses(simulation, receiver, listening, scatterers.positions[some], frequencies)
        return np.asarray((there * scatterers.amplitudes[some]) @ back.transpose(0, 2, 1))

    total = np.zeros((len(frequencies), len(sending), len(listening)), complex)
    chunks = pieces(len(scatterers), 64)
    for batch in pieces(len(chunks), 4):
        total += sum(thread_map(partial_sum, chunks[batch]))
    if firing is not None:
        total = (firing.gains(frequencies) * np.exp(-2j * np.pi * firing.delays[..., None] * frequencies)).transpose(
            2, 0, 1
        ) @ total
    return total.transpose(1, 2, 0)


def reference_traces(
    simulation: Simulation, scatterers: Scatterers, time: ArrayLike, channels: ArrayLike | None = None
) -> Floats:
    """RF at the given times, which must hold every echo. See ``reference_spectra``."""
    time, pulse = np.asarray(time), simulation.pulse
    spacing = 1 / (1.1 * np.ptp(time))
    frequencies = np.arange(0, pulse.energy_spectrum()[0][-1], spacing)
    spectra = reference_spectra(simulation, scatterers, frequencies, channels)
    weights = np.where(frequencies == 0, 1, 2) * spacing * AMPLITUDE_SCALE**2 * pulse.spectrum(frequencies)
    return np.asarray(((spectra * weights) @ np.exp(2j * np.pi * np.outer(frequencies, time))).real)


def error_db(values: ArrayLike | xr.DataArray, truth: ArrayLike) -> float:
    """The relative L2 error, in dB."""
    truth = np.asarray(truth)
    with np.errstate(divide="ignore"):
        return float(20 * np.log10(np.linalg.norm(np.asarray(values) - truth) / np.linalg.norm(truth)))


@kernel
def _sum_of_rays(amplitudes: Floats, turns: Floats, distances: Floats, gamma: Complexes, count: int) -> Complexes:
    """Σ amplitude · exp(−2πi k·turns − γ[k]·distance) over the nodes, as (k, scatterer). γ may be empty."""
    out = np.zeros((count, len(amplitudes)), np.complex128)
    for s in range(len(amplitudes)):
        cos, sin = np.cos(2 * np.pi * turns[s]), np.sin(2 * np.pi * turns[s])
        real, imag = amplitudes[s].copy(), np.zeros(len(cos))
        for k in range(count):
            if len(gamma):
                out[k, s] = np.sum((real + 1j * imag) * np.exp(-gamma[k] * distances[s]))
            real_sum = imag_sum = 0.0
            for n in range(len(cos)):
                real_sum, imag_sum = real_sum + real[n], imag_sum + imag[n]
                real[n], imag[n] = real[n] * cos[n] + imag[n] * sin[n], imag[n] * cos[n] - real[n] * sin[n]
            if not len(gamma):
                out[k, s] = complex(real_sum, imag_sum)
    return out
