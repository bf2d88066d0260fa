"""Other simulators, at their default accuracy. Each runs the middle transmit, and its time is per scatterer."""

import contextlib
import io
import warnings

import numpy as np

import simfw
from simfw.acoustics.reference import error_db, reference_spectra
from simfw.parameters import Complexes

from .timing import Measurement, fastest


def _middle_transmit(simulation: simfw.Simulation) -> simfw.Simulation:
    count = len(simulation.sequence.transmits(simulation.medium)[1].times)
    return simulation.model_copy(update={"sequence": simulation.sequence.only(count // 2, simulation.medium)})


def pymust_transmit(
    simulation: simfw.Simulation, scatterers: simfw.Scatterers, *, with_error: bool = False
) -> Measurement:
    """It has its own pulse shape, so its error is taken after the best filter common to all channels."""
    import pymust

    simulation, probe, carrier = _middle_transmit(simulation), simulation.probe, simulation.pulse.center_frequency
    firing, _ = simulation.sequence.transmits(simulation.medium)
    assert firing is not None
    assert isinstance(probe, simfw.Array)
    delays = np.where(firing.weights != 0, firing.delays, np.nan)
    layout = (
        {"elements": probe.centers[:, :2].T}
        if probe.rows > 1
        else {"Nelements": len(probe), "pitch": probe.pitch, "focus": probe.elevation_focus or np.inf}
    )

    def simulate() -> Complexes:
        settings = pymust.utils.Param()
        settings.update(
            layout, width=probe.width, height=probe.height[0], radius=probe.radius or np.inf, baffle="rigid",
            fc=carrier, fs=4 * carrier, bandwidth=60, c=simulation.medium.sound_speed,
            attenuation=simulation.medium.attenuation_db_per_m / 100,
        )  # fmt: skip
        x, y, z = scatterers.positions.T[:, None].copy()
        simus = pymust.simus3 if probe.rows > 1 else pymust.simus
        return np.asarray(simus(x, y, z, scatterers.amplitudes[None].copy(), delays.copy(), settings)[1])

    seconds, spectra = fastest(simulate, 1)
    if not with_error:
        return Measurement(seconds / len(scatterers))
    theirs, frequencies = spectra.conj().T.astype(complex), np.linspace(0, 2 * carrier, len(spectra))
    truth = reference_spectra(simulation, scatterers, frequencies)[0] * simulation.pulse.spectrum(frequencies)
    gain = (theirs.conj() * truth).sum(axis=0) / np.maximum((np.abs(theirs) ** 2).sum(axis=0), 1e-300)
    return Measurement(seconds / len(scatterers), error_db(theirs * gain, truth))


def esdiva_transmit(simulation: simfw.Simulation, scatterers: simfw.Scatterers) -> Measurement:
    """All elements at once. Arrays are divided into patches of about a wavelength."""
    import esdiva
    from esdiva import transducers

    probe, carrier = simulation.probe, simulation.pulse.center_frequency
    time = np.arange(-2 / carrier, 2 / carrier, 1e-8)
    pulse = np.sin(2 * np.pi * carrier * time) * np.exp(-((time * carrier / 0.9) ** 2))
    with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
        if isinstance(probe, simfw.Array):
            face = transducers.MatrixArrayTransducer(
                n_elements_x=probe.elements, n_elements_y=probe.rows, element_width_mm=probe.width * 1e3,
                element_height_mm=np.array(probe.height) * 1e3, kerf_x_mm=(probe.pitch - probe.width) * 1e3,
                kerf_y_mm=probe.row_gap * 1e3, no_sub_x=1, no_sub_y=6, frequency_Hz=carrier,
            )  # fmt: skip
        else:
            assert isinstance(probe, simfw.Round)
            disc = {"diameter_mm": 2e3 * probe.radius, "frequency_Hz": carrier}
            face = (
                transducers.FlatCircularTransducer(**disc)
                if probe.focus is None
                else transducers.ConcaveCircularTransducer(**disc, focus_mm=probe.focus * 1e3)
            )
        reception = esdiva.Reception(face, face, excitation=pulse, verbose=False)
        seconds, _ = fastest(lambda: reception.pulse_echo_rf(scatterers.positions * 1e3, scatterers.amplitudes), 1)
    return Measurement(seconds / len(scatterers))
