"""Wavefronts: the simple waves that transmits make, and that focusing assumes."""

import math
from typing import NamedTuple

import numpy as np

from simfw.acquisition.firing import Firing
from simfw.parameters import Floats


def unit_vectors(azimuths: Floats, elevations: Floats) -> Floats:
    """The azimuth turns from z towards x, and the elevation from there towards y."""
    flat = np.cos(elevations)
    return np.stack(np.broadcast_arrays(np.sin(azimuths) * flat, np.sin(elevations), np.cos(azimuths) * flat), axis=-1)


class Wavefronts(NamedTuple):
    """Each transmit's wave passes its origin at its time, and has its focus ``focal_distances`` further on.

    That distance is infinite for a plane wave, negative for a diverging one, and zero for a single element.
    """

    origins: Floats  # (transmit, 3)
    times: Floats
    azimuths: Floats
    elevations: Floats
    focal_distances: Floats
    widths: Floats  # of the aperture that fires

    @property
    def directions(self) -> Floats:
        return unit_vectors(self.azimuths, self.elevations)

    def paths(self, points: Floats) -> Floats:
        """How far each wave travels from its origin to the (n, 3) points before its focus, (transmit, n).

        With the curvature κ = 1/focal distance it is (1 − |u − κp|)/κ, here in a form that holds at κ = 0.
        """
        offsets, u = points - self.origins[:, None], self.directions[:, None]
        curvature = 1 / self.focal_distances[:, None]
        numerator = 2 * (offsets * u).sum(axis=-1) - curvature * (offsets**2).sum(axis=-1)
        return np.asarray(numerator / (1 + np.linalg.norm(u - curvature[..., None] * offsets, axis=-1)))

    def fired(self, centers: Floats, weights: Floats, sound_speed: float) -> tuple[Firing, "Wavefronts"]:
        """The firing that makes these waves, starting at time zero, and the waves on that clock."""
        firing = Firing(weights, self.paths(centers) / sound_speed)
        first, _ = firing.span(np.zeros(1), np.zeros(1))
        delays = np.where(weights != 0, firing.delays - first[:, None], 0)
        return Firing(weights, delays), self._replace(times=-first, widths=aperture_widths(centers, weights))

    @classmethod
    def along(
        cls, origins: Floats, azimuths: Floats, elevations: Floats | float, focal_distances: Floats | float
    ) -> "Wavefronts":
        azimuths, elevations, distances = (
            np.array(a, float) for a in np.broadcast_arrays(azimuths, elevations, focal_distances)
        )
        zeros = np.zeros(len(azimuths))
        return cls(origins + zeros[:, None], zeros, azimuths, elevations, distances, zeros)

    @classmethod
    def fitted(cls, centers: Floats, firing: Firing, sound_speed: float) -> "Wavefronts":
        """The waves that come closest to any firing."""
        fits = [
            _fit(centers[w != 0], d[w != 0] * sound_speed) for w, d in zip(firing.weights, firing.delays, strict=True)
        ]
        origins, paths, azimuths, elevations, distances = (np.array(column) for column in zip(*fits, strict=True))
        times = paths / sound_speed + firing.lag
        return cls(origins, times, azimuths, elevations, distances, aperture_widths(centers, firing.weights))


def aperture_widths(centers: Floats, weights: Floats) -> Floats:
    return np.array([np.ptp(centers[row != 0], axis=0).max() for row in weights])


def _fit(centers: Floats, paths: Floats) -> tuple[Floats, float, float, float, float]:
    from scipy.optimize import least_squares  # slow to import

    origin = centers[np.linalg.norm(centers - centers.mean(axis=0), axis=1).argmin()]
    size = float(np.abs(centers - origin).max())
    if size == 0:
        return origin, float(paths[0]), 0.0, 0.0, 0.0

    has_rows = np.ptp(centers[:, 1]) > 0  # one row cannot tell an elevation

    def misfit(guess: Floats) -> Floats:
        path, azimuth, elevation, bend = guess
        wave = Wavefronts.along(origin, np.array([azimuth]), elevation * has_rows, size / bend if bend else math.inf)
        # The faint pull to zero settles what the elements leave open.
        return np.append(path + (wave.paths(centers)[0] - paths) / size, 1e-5 * guess[1:])

    # Start from the paraxial fit: path + u·p − κ|p|²/2, with the wave running along z.
    x, y, z = (centers - origin).T / size
    terms = np.column_stack([x**0, x, y, -(x**2 + y**2) / 2])
    path, slope_x, slope_y, bend = np.linalg.lstsq(terms, paths / size - z)[0]
    guess = [path, *np.arcsin(np.clip([slope_x, slope_y], -0.95, 0.95)), bend]
    path, azimuth, elevation, bend = least_squares(misfit, guess, method="lm", x_scale=1.0).x
    if math.cos(azimuth) < 0:  # a flat array cannot tell a wave from its mirror image
        azimuth = math.pi - azimuth
    return origin, path * size, azimuth, elevation * has_rows, size / bend if abs(bend) > size / 50 else math.inf
