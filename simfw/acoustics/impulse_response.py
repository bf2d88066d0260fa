"""The spatial impulse response in the time domain: h(t) = ∫ δ(t − R/c) / (2πR) dS.

For a flat polygon its running integral F(r) = ∫_{R<r} dS/(2πR) has a closed form, so the mean of h over
each sample is exact. A curved face is cut into flat facets.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from simfw.acoustics.record import TimeAxis
from simfw.acoustics.side import Side
from simfw.acquisition.patches import Shape
from simfw.compute.jit import formula, kernel
from simfw.compute.threads import pieces, thread_map
from simfw.parameters import Floats, Integers

_SAG_AT_0_DB = 1e-4  # metres by which a facet may leave the face, times the tolerance as an amplitude


class Facets(NamedTuple):
    corners: Floats  # (facet, 4, 3); a triangle repeats its last
    normals: Floats
    elements: Integers  # among the side's
    weights: Floats
    delays: Floats


def impulse_responses(side: Side, positions: Floats, axis: TimeAxis, sound_speed: float, tolerance_db: float) -> Floats:
    """h in m/s for each of the side's beams, as (beam, point, time)."""
    assert side.firing is not None
    firing, facets = side.firing, _facets(side, _SAG_AT_0_DB * 10 ** (tolerance_db / 20))
    out, rate = np.zeros((side.channels, len(positions), axis.size)), axis.sampling_frequency

    def fill(some: slice) -> None:
        weights, delays = np.ones((1, some.stop - some.start)), np.zeros((1, some.stop - some.start))
        if side.zones is not None:
            weights, delays = side.zones.at(cdist(side.zones.centers[side.elements], positions[some]), side.elements)
        for beam, traces in enumerate(out):
            gains, starts = (
                weights * firing.weights[beam, :, None],
                delays + firing.delays[beam, :, None] - axis.times[0],
            )
            _add_facets(traces[some], facets, positions[some], gains, starts, rate, sound_speed, side.soft_baffle)

    thread_map(fill, pieces(len(positions), 8))
    return out


def _facets(side: Side, sag: float) -> Facets:
    surface = side.surface
    corners = _tessellate(surface.patches.shape, sag)
    elements, patches = surface.instances
    used = np.isin(elements, side.elements)
    elements, patches, each = elements[used], patches[used], corners.shape[1]
    placed = surface.place(corners[patches].reshape(len(patches), -1, 3), elements).reshape(-1, 4, 3)
    normals = np.cross(placed[:, 2] - placed[:, 0], placed[:, 3] - placed[:, 1])
    areas = np.linalg.norm(normals, axis=1, keepdims=True)
    columns = (
        np.searchsorted(side.elements, elements),
        surface.patches.weights[patches],
        surface.patches.delays[patches],
    )
    kept = areas[:, 0] > 1e-9 * areas.max()
    indices, weights, delays = (np.repeat(column, each)[kept] for column in columns)
    return Facets(placed[kept], normals[kept] / areas[kept], indices, weights, delays)


def _tessellate(shape: Shape, sag: float) -> Floats:
    """Flat facets within ``sag`` of each patch, as (patch, facet, 4, 3)."""

    def on_grid(u: Floats, v: Floats) -> Floats:
        return shape(np.repeat(u, len(v)), np.tile(v, len(u))).reshape(-1, len(u), len(v), 3)

    probe = on_grid(np.linspace(-1, 1, 9), np.linspace(-1, 1, 9))
    # A chord over 1/n of a curve strays from it by (its second difference over eighths) · 8/n².
    bends = (np.linalg.norm(np.diff(probe, 2, axis=axis), axis=-1).max() for axis in (1, 2))
    counts = [max(math.ceil(math.sqrt(8 * bend / sag)), 1) for bend in bends]
    points = on_grid(*(np.linspace(-1, 1, 2 * count + 1) for count in counts))
    low, middle, high = slice(0, -1, 2), slice(1, None, 2), slice(2, None, 2)
    quads = np.stack([points[:, u, v] for u, v in ((low, low), (high, low), (high, high), (low, high))], axis=3)
    # Chords all lie on one side of a curve. Moving each facet onto the mean of its part of the face undoes that.
    normals = np.cross(quads[..., 2, :] - quads[..., 0, :], quads[..., 3, :] - quads[..., 1, :])
    normals /= np.linalg.norm(normals, axis=-1, keepdims=True) + 1e-300
    bulge = ((points[:, middle, middle] - quads.mean(axis=3)) * normals).sum(axis=-1, keepdims=True)
    quads = quads + (2 / 3 * bulge * normals)[..., None, :]
    twist = np.abs(((quads[..., 1, :] - quads[..., 0, :]) * normals).sum(axis=-1)).max()
    quads = quads.reshape(len(points), -1, 4, 3)
    return (
        quads if twist < 1e-3 * sag else np.concatenate([quads[:, :, [0, 1, 2, 2]], quads[:, :, [0, 2, 3, 3]]], axis=1)
    )


@formula
def _along_edge(t: float, d: float, z: float) -> tuple[float, float]:
    """At t along an edge that passes the foot point at d: the angle φ, and ∫ R dφ."""
    square = d * d + z * z
    return math.atan2(t, d), d * math.asinh(t / math.sqrt(square)) + z * math.atan2(
        z * t, d * math.sqrt(square + t * t)
    )


@formula
def _swept(edges: Floats, count: int, z: float, r: float) -> float:
    """2π F(r): over the triangles between the foot point and each edge, ∫ (min(r, R) − z) dφ."""
    total = 0.0
    for k in range(count):
        d, first, last = abs(edges[k, 0]), edges[k, 1], edges[k, 2]
        angle, reach = edges[k, 5] - edges[k, 3], math.sqrt(max(r * r - z * z - d * d, 0.0))
        part = (r - z) * angle
        if reach > 0 and first < reach and -reach < last:  # some of the edge lies within r
            low, high = (edges[k, 3], edges[k, 4]), (edges[k, 5], edges[k, 6])
            if first < -reach or reach < last:
                cut = _along_edge(reach, d, z)
                low, high = (-cut[0], -cut[1]) if first < -reach else low, cut if reach < last else high
            part += high[1] - low[1] - r * (high[0] - low[0])
        total += math.copysign(1.0, edges[k, 0]) * part
    return total


@formula
def _measure(edges: Floats, corners: Floats, normal: Floats, point: Floats) -> tuple[int, float, float, float]:
    """Fill a row per edge: its signed distance d, its ends t, and ``_along_edge`` at each.

    Returns the rows filled, the point's height over the facet, and its least and greatest distance.
    """
    count, inside, nearest, farthest = 0, True, np.inf, 0.0
    nx, ny, nz = normal[0], normal[1], normal[2]
    z = (point[0] - corners[0, 0]) * nx + (point[1] - corners[0, 1]) * ny + (point[2] - corners[0, 2]) * nz
    for k in range(4):
        j = (k + 1) % 4
        ax, ay, az = corners[k, 0] - point[0], corners[k, 1] - point[1], corners[k, 2] - point[2]
        ex, ey, ez = corners[j, 0] - corners[k, 0], corners[j, 1] - corners[k, 1], corners[j, 2] - corners[k, 2]
        length = math.sqrt(ex * ex + ey * ey + ez * ez)
        if length < 1e-13:
            continue
        d = (nx * (ay * ez - az * ey) + ny * (az * ex - ax * ez) + nz * (ax * ey - ay * ex)) / length
        t = (ax * ex + ay * ey + az * ez) / length
        inside &= d >= 0
        nearest = min(nearest, d * d + max(t, -t - length, 0.0) ** 2)
        farthest = max(farthest, d * d + t * t)
        if abs(d) > 1e-15:
            edges[count, 0], edges[count, 1], edges[count, 2] = d, t, t + length
            edges[count, 3], edges[count, 4] = _along_edge(t, abs(d), abs(z))
            edges[count, 5], edges[count, 6] = _along_edge(t + length, abs(d), abs(z))
            count += 1
    return count, z, math.sqrt(z * z + (0 if inside else nearest)), math.sqrt(z * z + farthest)


@kernel
def _add_facets(
    out: Floats,
    facets: Facets,
    positions: Floats,
    gains: Floats,
    starts: Floats,
    rate: float,
    sound_speed: float,
    soft: bool,
) -> None:
    edges, step = np.empty((4, 7)), sound_speed / rate
    for p in range(len(positions)):
        for k in range(len(facets.corners)):
            gain = gains[facets.elements[k], p] * facets.weights[k] * rate / (2 * np.pi)
            if gain == 0:
                continue
            count, z, near, far = _measure(edges, facets.corners[k], facets.normals[k], positions[p])
            zero = -(starts[facets.elements[k], p] + facets.delays[k]) * sound_speed  # the distance at sample 0
            sample, r, before = math.floor((near - zero) / step + 0.5), near, 0.0
            while r < far:
                further = min(zero + (sample + 0.5) * step, far)
                swept = _swept(edges, count, abs(z), further)
                obliquity = 2 * z / (r + further) if soft else 1.0
                out[p, min(max(sample, 0), out.shape[1] - 1)] += gain * obliquity * (swept - before)
                sample, r, before = sample + 1, further, swept
