"""Sequences: a transmit scheme on a probe. In those that steer, the first element fires at time zero."""

from functools import lru_cache
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import model_validator

from simfw.acquisition.medium import TISSUE, Medium
from simfw.acquisition.probes import AnyProbe, Probe
from simfw.acquisition.schemes import AnyScheme, Transmits
from simfw.acquisition.waveforms import IMPULSE_AREA
from simfw.acquisition.windows import WindowName
from simfw.parameters import InputError, Parameters


class Sequence(Parameters):
    """A transmit scheme on a probe."""

    probe: AnyProbe
    scheme: AnyScheme

    @model_validator(mode="after")
    def _suits_the_probe(self) -> Self:
        self.transmits(TISSUE)
        return self

    def transmits(self, medium: Medium) -> Transmits:
        return _transmits(self, medium.sound_speed)

    def only(self, transmit: int, medium: Medium = TISSUE) -> "Sequence":
        """One of the transmits, with the delays that it has in this medium."""
        firing, waves = self.transmits(medium)
        if not 0 <= transmit < len(waves.times):
            raise InputError(f"transmit: must be from 0 to {len(waves.times) - 1}, not {transmit}")
        if firing is None:
            return custom_sequence(self.probe, np.zeros(len(self.probe)), np.arange(len(self.probe)) == transmit)
        if firing.waveforms is None:
            return custom_sequence(self.probe, firing.delays[transmit], firing.weights[transmit])
        rate = firing.sampling_frequency
        waveforms = firing.waveforms[transmit % len(firing.waveforms)] * rate * IMPULSE_AREA
        return custom_sequence(
            self.probe, firing.delays[transmit], firing.weights[transmit], waveforms=waveforms, sampling_frequency=rate
        )

    def require_probe(self, probe: Probe) -> None:
        if probe != self.probe:
            raise InputError("sequence: it was made for another probe")


@lru_cache(maxsize=16)
def _transmits(sequence: Sequence, sound_speed: float) -> Transmits:
    return sequence.scheme.transmits(sequence.probe.surface, sound_speed)


def _sequence(probe: Probe, kind: str, **settings: Any) -> Sequence:
    return Sequence.model_validate({"probe": probe, "scheme": {"kind": kind, **settings}})


def synthetic_aperture(probe: Probe) -> Sequence:
    """Every element transmits in turn."""
    return _sequence(probe, "synthetic_aperture")


def plane_waves(
    probe: Probe, angles: ArrayLike = 0.0, *, elevations: ArrayLike = 0.0, window: WindowName = "rectangular"
) -> Sequence:
    """Plane waves, steered from z towards x by ``angles`` and towards y by ``elevations``, in radians."""
    return _sequence(probe, "plane_waves", angles=angles, elevations=elevations, window=window)


def diverging_waves(
    probe: Probe,
    angles: ArrayLike = 0.0,
    *,
    distance: float,
    elevations: ArrayLike = 0.0,
    window: WindowName = "rectangular",
) -> Sequence:
    """Waves from virtual sources ``distance`` behind the middle of the face, tilted like plane waves."""
    return _sequence(probe, "diverging_waves", angles=angles, elevations=elevations, distance=distance, window=window)


def focused_beams(
    probe: Probe,
    angles: ArrayLike = 0.0,
    *,
    focus: float,
    elevations: ArrayLike = 0.0,
    window: WindowName = "rectangular",
) -> Sequence:
    """Beams from the whole array, steered like plane waves and focused at the distance ``focus``."""
    return _sequence(probe, "focused_beams", angles=angles, elevations=elevations, focus=focus, window=window)


def focused_lines(
    probe: Probe, *, focus: float, elements: int, lines: int | None = None, window: WindowName = "rectangular"
) -> Sequence:
    """Focused lines from a walking aperture that is ``elements`` wide; by default, one line per element."""
    return _sequence(probe, "focused_lines", focus=focus, elements=elements, lines=lines, window=window)


def custom_sequence(
    probe: Probe,
    delays: ArrayLike,
    weights: ArrayLike | None = None,
    *,
    waveforms: ArrayLike | None = None,
    sampling_frequency: float | None = None,
) -> Sequence:
    """Any delays and weights, (transmit, element), and a drive for each element, ([transmit,] element, sample).

    Beamforming assumes the plane, diverging or focused wave that fits each transmit's delays best.
    """
    return _sequence(
        probe, "custom", delays=delays, weights=weights, waveforms=waveforms, sampling_frequency=sampling_frequency
    )
