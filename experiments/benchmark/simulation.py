"""Timing the simulator."""

import numpy as np
import xarray as xr

import simfw
from simfw import fieldii
from simfw.acoustics.reference import error_db, reference_traces
from simfw.parameters import Floats

from . import operations
from .timing import Measurement, fastest, share_of_peak
from .workloads import scene


class FullMatrix:
    """Errors are against the float64 reference, on the pairs of a few elements."""

    def __init__(self, simulation: simfw.Simulation, scatterers: simfw.Scatterers) -> None:
        self.simulation, self.scatterers, self.data = simulation, scatterers, simulation.run(scatterers)
        self._few = np.unique(np.linspace(0, len(simulation.probe) - 1, 6).astype(int))
        self._truth = reference_traces(simulation, scatterers, self.data.time, self._few)

    def measure(self, tolerance_db: float, repeats: int) -> Measurement:
        timed, data = _timed(
            self.simulation.model_copy(update={"tolerance_db": tolerance_db}), self.scatterers, repeats
        )
        return timed._replace(error_db=error_db(data.values[np.ix_(self._few, self._few)], self._truth))


def any_sequence(simulation: simfw.Simulation, scatterers: simfw.Scatterers, repeats: int) -> Measurement:
    """The reference would need every element, so the error is against another plan, at −70 dB."""
    timed, data = _timed(simulation, scatterers, repeats)
    return timed._replace(error_db=error_db(data, simulation.model_copy(update={"tolerance_db": -70}).run(scatterers)))


def _timed(
    simulation: simfw.Simulation, scatterers: simfw.Scatterers, repeats: int
) -> tuple[Measurement, xr.DataArray]:
    seconds, data = fastest(lambda: simulation.run(scatterers), repeats)
    share = share_of_peak(operations.of_simulation(simulation, scatterers), seconds)
    return Measurement(seconds, share_of_peak=share), data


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
