"""Timing the simulator."""

import numpy as np
import xarray as xr

import simfw
from simfw import fieldii
from simfw.acoustics.reference import error_db, reference_traces
from simfw.parameters import Floats

from .timing import Measurement, fastest
from .workloads import scene


def full_matrix(
    simulation: simfw.Simulation, scatterers: simfw.Scatterers, repeats: int
) -> tuple[Measurement, xr.DataArray]:
    """The error is against the float64 reference, on the pairs of a few elements."""
    seconds, data = fastest(lambda: simulation.run(scatterers), repeats)
    few = np.unique(np.linspace(0, len(simulation.probe) - 1, 6).astype(int))
    truth = reference_traces(simulation, scatterers, data.time, few)
    return Measurement(seconds, error_db(data.values[np.ix_(few, few)], truth)), data


def any_sequence(simulation: simfw.Simulation, scatterers: simfw.Scatterers, repeats: int) -> Measurement:
    """The reference would need every element, so the error is against another plan, at −70 dB."""
    seconds, data = fastest(lambda: simulation.run(scatterers), repeats)
    return Measurement(seconds, error_db(data, simulation.model_copy(update={"tolerance_db": -70}).run(scatterers)))


def cyst_line(count: int, seed: int, tolerance_db: float, repeats: int) -> Measurement:
    """The middle line of Field II's cyst example: its array, pulse, receive zones and phantom size."""
    fieldii.field_init()
    drive, depths = np.sin(2 * np.pi * 3.5e6 * np.arange(58) / 100e6), np.arange(30, 200, 20) / 1000
    transmit, receive = (fieldii.xdc_linear_array(192, 440e-6, 5e-3, 50e-6, 1, 10, [0, 0, 60e-3]) for _ in range(2))
    fieldii.xdc_excitation(transmit, drive)
    for aperture in (transmit, receive):
        fieldii.xdc_impulse(aperture, drive * np.hanning(60)[1:-1])
        fieldii.xdc_apodization(aperture, 0, np.pad(np.hanning(66)[1:-1], 64))
    fieldii.xdc_focus(receive, (depths - 10e-3) / 1540, np.outer(depths, [0, 0, 1]))
    cloud = scene(([-25e-3, -5e-3, 30e-3], [25e-3, 5e-3, 90e-3]), count, seed)

    def line(tolerance_db: float) -> Floats:
        fieldii.set_field("tolerance_db", tolerance_db)
        return fieldii.calc_scat(transmit, receive, cloud.positions, cloud.amplitudes)[0]

    seconds, ours = fastest(lambda: line(tolerance_db), repeats)
    return Measurement(seconds, error_db(ours, line(-70)))
