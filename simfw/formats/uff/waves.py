"""UFF's waves to and from simfw's wavefronts.

In UFF a wave's clock reads −``delay`` as it passes (0, 0, 0), and it has gone D(p) further at a point p:

    plane                 p · u
    source behind, z < 0  |p − s| − |s|
    any other source      |s| ± |p − s|, with the minus before a focus
"""

import math
from typing import Any

import numpy as np
import pyuff_ustb as uff

from simfw.acquisition.wavefronts import Wavefronts, unit_vectors
from simfw.formats.uff.objects import ON_THE_FACE, as_point, position, required
from simfw.parameters import Floats, InputError

_SAME_PLACE = 1e-6  # metres


def _path_to_source(source: Floats) -> float:
    """D(s)."""
    distance = float(np.linalg.norm(source))
    return -distance if source[2] < -ON_THE_FACE * distance else distance


def read(sequence: list[Any], elements: Floats, sound_speed: float, aperture_width: float) -> Wavefronts:
    """``aperture_width`` is for the waves that do not state theirs."""
    sources = [required(wave, "source", f"sequence[{k}].") for k, wave in enumerate(sequence)]
    # pyuff-ustb takes what is missing for zero. Only the oldest files have no delays, and then none at all.
    has_delays = any("delay" in wave._reader for wave in sequence)
    for k, wave in enumerate(sequence):
        for field in ["source/distance", "source/azimuth", "source/elevation"] + ["delay"] * has_delays:
            if field not in wave._reader:
                raise InputError(f"the field sequence[{k}].{field.replace('/', '.')} is missing")
    if any(wave.wavefront == uff.Wavefront.photoacoustic for wave in sequence):
        raise InputError("it is photoacoustic, and simfw images only echoes")
    is_plane = [
        wave.wavefront == uff.Wavefront.plane or np.isinf(source.distance)
        for wave, source in zip(sequence, sources, strict=True)
    ]
    points = np.array([np.zeros(3) if flat else position(s) for s, flat in zip(sources, is_plane, strict=True)])
    origins = np.array([position(wave.origin) for wave in sequence])
    if not (np.isfinite(points).all() and np.isfinite(origins).all()):
        raise InputError("the sequence has a source or an origin that is not a number")
    if not origins.any():
        origins = _beam_origins(points, elements)

    rows = []
    for wave, source, flat, point, origin in zip(sequence, sources, is_plane, points, origins, strict=True):
        if flat:
            angles, focal_distance = (float(source.azimuth), float(source.elevation)), math.inf
            path = float(origin @ unit_vectors(*np.array(angles)))
        else:
            origin, angles, focal_distance = _spherical(point, origin, elements)
            path = _path_to_source(point) - focal_distance
        width = _width(wave.apodization, elements, focal_distance) or aperture_width
        rows.append((origin, path / sound_speed - float(wave.delay), *angles, focal_distance, width))
    waves = Wavefronts(*(np.array(column) for column in zip(*rows, strict=True)))
    if not np.isfinite([waves.times, waves.azimuths, waves.elevations]).all():
        raise InputError("the sequence has a delay or an angle that is not a number")
    # Times that differ by float32's rounding are the same, which lets focusing use reciprocity.
    times = np.full_like(waves.times, waves.times.mean()) if np.ptp(waves.times) < 2e-11 else waves.times
    return waves._replace(times=times, widths=waves.widths * (waves.focal_distances != 0))


def _spherical(source: Floats, origin: Floats, elements: Floats) -> tuple[Floats, tuple[float, float], float]:
    """The origin, the angles and the focal distance."""
    apart = np.linalg.norm(elements - source, axis=1)
    if apart.min() < _SAME_PLACE:
        return elements[apart.argmin()], (0.0, 0.0), 0.0
    if abs(source[2]) <= ON_THE_FACE * np.linalg.norm(source):
        return source, (0.0, 0.0), 0.0
    if np.linalg.norm(source - origin) < _SAME_PLACE:
        origin = source * [1, 1, 0]
    x, y, z = (source - origin) * np.sign(source[2])
    angles = math.atan2(x, z), math.atan2(y, math.hypot(x, z))
    return origin, angles, math.copysign(math.hypot(x, y, z), source[2])


def _beam_origins(foci: Floats, elements: Floats) -> Floats:
    """Older files have no origins. Foci on a line or an arc parallel to the face are those of a walking aperture."""
    if np.ptp(np.linalg.norm(foci, axis=1)) > _SAME_PLACE and (foci[:, 2] > _SAME_PLACE).all():
        x, _, z = elements[elements[:, 2].argmin()]
        if np.ptp(elements[:, 2]) < _SAME_PLACE:
            over_the_array = (np.abs(foci[:, 0]) < 1.1 * np.abs(elements[:, 0]).max()).all()
            if np.ptp(foci[:, 2]) < _SAME_PLACE and over_the_array:
                return np.asarray(foci * [1, 1, 0] + [0, 0, z])
        elif z < 0:
            radius = (x * x + z * z) / (-2 * z)
            rays = foci + np.array([0, 0, radius])
            if np.ptp(lengths := np.linalg.norm(rays, axis=1, keepdims=True)) < 100 * _SAME_PLACE:
                return np.asarray(radius * (rays / lengths - [0, 0, 1]))
    return np.zeros_like(foci)


def _width(apodization: Any, elements: Floats, focal_distance: float) -> float | None:
    if apodization is None:
        return None
    weights = apodization.apodization_vector
    if weights is not None and weights.size == len(elements) and weights.any():
        return float(np.ptp(elements[weights.ravel() != 0], axis=0).max())
    f_number = float(np.ravel(apodization.f_number)[0])
    has_window = apodization.window != uff.Window.none and f_number > 0
    return abs(focal_distance) / f_number if has_window and math.isfinite(focal_distance) else None


def as_uff(waves: Wavefronts, sound_speed: float, probe: Any) -> list[Any]:
    sequence = []
    for k, (origin, time, azimuth, elevation, distance, width) in enumerate(zip(*waves, strict=True)):
        direction, apodization = unit_vectors(azimuth, elevation), uff.Apodization()
        if math.isinf(distance):
            kind, path = uff.Wavefront.plane, float(origin @ direction)
            source = uff.Point(distance=math.inf, azimuth=float(azimuth), elevation=float(elevation))
        else:
            point = origin + distance * direction
            if distance and (distance > 0) != (point[2] > 0):
                raise InputError(
                    f"data: UFF tells a focus from a virtual source by the sign of z, and that of transmit {k} "
                    f"has z = {point[2]:g} m"
                )
            kind, path, source = uff.Wavefront.spherical, _path_to_source(point) - distance, as_point(point)
            if distance and width:
                apodization = uff.Apodization(window=uff.Window.boxcar, f_number=np.full(2, abs(distance) / width))
        timing = {"delay": float(path / sound_speed - time), "sound_speed": sound_speed}
        places = {"source": source, "origin": as_point(origin), "probe": probe, "apodization": apodization}
        sequence.append(uff.Wave(wavefront=kind, **places, **timing))
    return sequence
