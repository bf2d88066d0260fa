"""Transmit sequences: how the elements fire, and the wavefronts that result."""

import math
from typing import Annotated, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from simfw.acquisition.medium import Medium
from simfw.acquisition.probes import LinearArray
from simfw.parameters import Floats, Parameters, within


class Firing(NamedTuple):
    """Each element's weight and delay in each transmit, both (transmit, element)."""

    weights: Floats
    delays: Floats


class Wavefronts(NamedTuple):
    """Each transmit's wave passes ``sources`` at ``times``: a plane wave along its angle, or else a sphere."""

    sources: Floats  # (transmit, 3)
    times: Floats
    angles: Floats  # from z towards x; NaN for a spherical wave


class SyntheticAperture(Parameters):
    """Transmit k is element k alone, at time zero."""

    kind: Literal["synthetic_aperture"] = "synthetic_aperture"

    def firing(self, probe: LinearArray, medium: Medium) -> Firing | None:
        """None: the pairs of elements are the channel data already."""
        return None

    def wavefronts(self, probe: LinearArray, medium: Medium) -> Wavefronts:
        return Wavefronts(probe.centers, np.zeros(probe.elements), np.full(probe.elements, np.nan))


class PlaneWaves(Parameters):
    """One plane wave per angle. The first element to fire does so at time zero."""

    kind: Literal["plane_waves"] = "plane_waves"
    angles: Annotated[
        tuple[Annotated[float, within(-math.radians(80), math.radians(80), "radians")], ...], Field(min_length=1)
    ]

    def firing(self, probe: LinearArray, medium: Medium) -> Firing:
        delays = np.outer(np.sin(self.angles), probe.centers[:, 0]) / medium.sound_speed
        return Firing(np.ones_like(delays), delays - delays.min(axis=1, keepdims=True))

    def wavefronts(self, probe: LinearArray, medium: Medium) -> Wavefronts:
        # The array is centred, so the wave passes the origin at the mean firing time.
        times = self.firing(probe, medium).delays.mean(axis=1)
        return Wavefronts(np.zeros((len(self.angles), 3)), times, np.array(self.angles))


Scheme = Annotated[SyntheticAperture | PlaneWaves, Field(discriminator="kind")]


class Sequence(Parameters):
    """A transmit scheme on a probe."""

    probe: LinearArray
    scheme: Scheme


def synthetic_aperture(probe: LinearArray) -> Sequence:
    """Every element transmits in turn."""
    return Sequence(probe=probe, scheme=SyntheticAperture())


def plane_waves(probe: LinearArray, *, angles: ArrayLike = (0.0,)) -> Sequence:
    """Plane waves, steered from z towards x by ``angles`` in radians."""
    return Sequence(probe=probe, scheme=PlaneWaves(angles=tuple(np.atleast_1d(angles).tolist())))
