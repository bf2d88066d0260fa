"""Other simulators. Each runs the middle transmit, and its time is per scatterer."""

import contextlib
import io
import warnings

import numpy as np
from scipy import fft

import simfw
from simfw.acoustics.reference import error_db, reference_spectra
from simfw.parameters import Complexes, Floats

from .timing import Measurement, fastest

_RATE = 100e6  # eSDIva's default


def _middle_transmit(simulation: simfw.Simulation) -> simfw.Simulation:
    count = len(simulation.sequence.transmits(simulation.medium)[1].times)
    return simulation.model_copy(update={"sequence": simulation.sequence.only(count // 2, simulation.medium)})


def _error_db(
    simulation: simfw.Simulation, scatterers: simfw.Scatterers, theirs: Complexes, frequencies: Floats
) -> float:
    """Of (receive, frequency). Peers have pulses of their own, so a filter common to all channels is fitted."""
    truth = reference_spectra(simulation, scatterers, frequencies)[0] * simulation.pulse.spectrum(frequencies)
    gain = (theirs.conj() * truth).sum(axis=0) / np.maximum((np.abs(theirs) ** 2).sum(axis=0), 1e-300)
    return error_db(theirs * gain, truth)


def pymust_transmit(
    simulation: simfw.Simulation, scatterers: simfw.Scatterers, *, with_error: bool = False, **options: float
) -> Measurement:
    """``options`` are its own, for more accuracy than its default."""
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
        chosen = pymust.utils.Options()
        chosen.update(options)
        return np.asarray(simus(x, y, z, scatterers.amplitudes[None].copy(), delays.copy(), settings, chosen)[1])

    seconds, spectra = fastest(simulate, 1)
    if not with_error:
        return Measurement(seconds / len(scatterers))
    theirs, frequencies = spectra.conj().T.astype(complex), np.linspace(0, 2 * carrier, len(spectra))
    return Measurement(seconds / len(scatterers), _error_db(simulation, scatterers, theirs, frequencies))


def esdiva_transmit(simulation: simfw.Simulation, scatterers: simfw.Scatterers) -> Measurement:
    """All elements at once. Arrays are divided into patches of about a wavelength."""
    import esdiva
    from esdiva import transducers

    probe, carrier = simulation.probe, simulation.pulse.center_frequency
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
        reception = esdiva.Reception(face, face, excitation=_burst(carrier), verbose=False)
        seconds, _ = fastest(lambda: reception.pulse_echo_rf(scatterers.positions * 1e3, scatterers.amplitudes), 1)
    return Measurement(seconds / len(scatterers))


def esdiva_element(simulation: simfw.Simulation, scatterers: simfw.Scatterers, across: int, along: int) -> Measurement:
    """The middle element of a linear array fires. Each element has ``across`` × ``along`` patches."""
    import esdiva
    from esdiva import transducers

    simulation, probe, carrier = _middle_transmit(simulation), simulation.probe, simulation.pulse.center_frequency
    assert isinstance(probe, simfw.Array)
    focus = probe.elevation_focus
    sag = focus - np.sqrt(focus**2 - probe.height[0] ** 2 / 4) if focus else 0  # its lens has the rim at z = 0
    with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
        sender, receiver = (
            transducers.LinearArrayTransducer(
                n_elements=len(probe), element_width_mm=probe.width * 1e3, element_height_mm=probe.height[0] * 1e3,
                kerf_mm=(probe.pitch - probe.width) * 1e3, no_sub_x=across, no_sub_y=along,
                elevation_focus_mm=focus and focus * 1e3, frequency_Hz=carrier,
            )
            for _ in range(2)
        )  # fmt: skip
        sender.set_apodization(np.eye(len(probe))[len(probe) // 2])
        reception = esdiva.Reception(sender, receiver, excitation=_burst(carrier, 0.4), verbose=False)
        positions = (scatterers.positions - [0, 0, sag]) * 1e3
        seconds, (rf, _) = fastest(lambda: reception.pulse_echo_rf(positions, scatterers.amplitudes), 1)
    frequencies = fft.rfftfreq(rf.shape[-1], 1 / _RATE)
    kept = frequencies < 2 * carrier
    theirs = fft.rfft(np.asarray(rf, float))[:, kept]
    return Measurement(seconds / len(scatterers), _error_db(simulation, scatterers, theirs, frequencies[kept]))


def _burst(carrier: float, cycles: float = 0.9) -> Floats:
    time = np.arange(-2 / carrier, 2 / carrier, 1 / _RATE)
    return np.asarray(np.sin(2 * np.pi * carrier * time) * np.exp(-((time * carrier / cycles) ** 2)))
