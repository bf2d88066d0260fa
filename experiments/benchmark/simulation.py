"""The simulator's workloads. Errors are against the float64 reference, on the pairs of a few elements."""

import numpy as np
import xarray as xr

import simfw
from simfw.acoustics.reference import error_db, reference_spectra, reference_traces

from .timing import Measurement, fastest

BOX = [-10e-3, -2.5e-3, 14e-3], [10e-3, 2.5e-3, 26e-3]


def scene(count: int, seed: int) -> simfw.Scatterers:
    random = np.random.default_rng(seed)
    return simfw.Scatterers(random.uniform(*BOX, (count, 3)), random.standard_normal(count))


def full_matrix(
    simulation: simfw.Simulation, scatterers: simfw.Scatterers, repeats: int
) -> tuple[Measurement, xr.DataArray]:
    seconds, data = fastest(lambda: simulation.run(scatterers), repeats)
    few = np.unique(np.linspace(0, simulation.probe.elements - 1, 6).astype(int))
    truth = reference_traces(simulation.probe, simulation.pulse, scatterers, data.time, few)
    return Measurement(seconds, error_db(data.values[np.ix_(few, few)], truth)), data


def plane_wave(simulation: simfw.Simulation, scatterers: simfw.Scatterers, repeats: int) -> Measurement:
    """The reference needs every element here, so the error comes from the full matrix at −70 dB, summed."""
    plane = simulation.model_copy(update={"sequence": simfw.plane_waves(simulation.probe)})
    seconds, data = fastest(lambda: plane.run(scatterers), repeats)
    truth = simulation.model_copy(update={"tolerance_db": -70}).run(scatterers).sum("transmit")
    return Measurement(seconds, error_db(data[0], truth.reindex(time=data.time, fill_value=0)))


def pymust_transmit(simulation: simfw.Simulation, scatterers: simfw.Scatterers, *, plane: bool) -> Measurement:
    """PyMUST's time per scatterer for one transmit, of all elements or of the middle one.

    It has its own pulse shape, so its error is taken after the best filter common to all channels.
    """
    import pymust

    probe, carrier = simulation.probe, simulation.pulse.center_frequency
    firing = slice(None) if plane else slice(probe.elements // 2, probe.elements // 2 + 1)
    delays = np.full((1, probe.elements), np.nan)
    delays[0, firing] = 0

    def simulate() -> np.typing.NDArray[np.complex64]:
        settings = pymust.utils.Param()
        settings.update(
            Nelements=probe.elements, pitch=probe.pitch, width=probe.width, height=probe.height,
            focus=probe.elevation_focus or np.inf, radius=np.inf, baffle="rigid", fc=carrier, fs=4 * carrier,
            bandwidth=60, c=simulation.medium.sound_speed,
        )  # fmt: skip
        x, y, z = scatterers.positions.T[:, None].copy()
        return np.asarray(pymust.simus(x, y, z, scatterers.amplitudes[None].copy(), delays.copy(), settings)[1])

    seconds, spectra = fastest(simulate, 1)
    theirs, spacing = spectra.conj().T, 2 * carrier / (len(spectra) - 1)
    # PyMUST puts the whole face at z = 0; the nearest equivalent of a lens has its middle there.
    truth = reference_spectra(probe, scatterers, np.arange(probe.elements), spacing, len(spectra))[firing].sum(axis=0)
    truth *= simulation.pulse.spectrum(spacing * np.arange(len(spectra)))
    gain = (theirs.conj() * truth).sum(axis=0) / np.maximum((np.abs(theirs.astype(complex)) ** 2).sum(axis=0), 1e-300)
    return Measurement(seconds / len(scatterers), error_db(theirs * gain, truth))
