"""Focusing channel data on a scan, a block of lines at a time."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import xarray as xr

from simfw.acquisition.channel_data import Geometry
from simfw.compute.lanes import padded
from simfw.compute.threads import pieces
from simfw.imaging.apertures import Aperture, ArrayOutline
from simfw.imaging.baseband import Baseband, to_baseband
from simfw.imaging.beams import NearestBeams
from simfw.imaging.delay_and_sum import Legs, Pixels, delay_and_sum
from simfw.imaging.scans import Scan
from simfw.parameters import Complexes, Floats, InputError, Integers, Mask

_VALUES_AT_ONCE = 250_000  # pixels × elements of the array: a block and a method's temporaries stay in the cache
_BASEBAND_SAMPLES_AT_ONCE = 2_000_000  # frames share their delays, as long as their traces stay in the cache


class Block(NamedTuple):
    """Focused data in the methods' order. In memory, depth runs fastest."""

    signals: Iterable[Complexes]  # each frame's (depth, line, receive)
    weights: Floats  # (depth, line, receive)
    receivers: slice


def line_blocks(depths: int, lines: int, elements: int) -> list[slice]:
    return pieces(lines, max(_VALUES_AT_ONCE // (depths * max(elements, 64)), 1))


def span(used: Mask | np.bool_) -> slice:
    """From the first to the last true value; if there is none, just the first place."""
    where = np.flatnonzero(used)
    return slice(where[0], where[-1] + 1) if len(where) else slice(0, 1)


class Focuser:
    """One geometry, scan and pair of apertures, for any number of frames.

    With ``summed``, blocks hold only the sum over receivers, which reciprocity makes twice as quick.
    """

    def __init__(self, geometry: Geometry, scan: Scan, transmit: Aperture, receive: Aperture, *, summed: bool) -> None:
        self.geometry, self.scan, self.summed = geometry, scan, summed
        self.array, waves = ArrayOutline.of(geometry.elements), geometry.wavefronts
        self._transmit, self._receive = transmit, receive
        transmit.check(self.array)
        receive.check(self.array)
        self._depths = np.pad(scan.depths, (0, padded(len(scan.depths)) - len(scan.depths)), "edge")
        distances = waves.focal_distances
        self._is_element, self._is_focused = distances == 0, (distances > 0) & np.isfinite(distances)
        self._beams = (
            NearestBeams.of(waves, np.flatnonzero(self._is_focused), scan, self._depths)
            if self._is_focused.any()
            else None
        )
        f_numbers = np.where(self._is_focused, distances, 0) / np.maximum(waves.widths, geometry.wavelength)
        focal_zones = 2 * geometry.wavelength * f_numbers**2
        self._outward = np.column_stack(
            [waves.times - waves.times[0], waves.origins, waves.directions, distances, focal_zones]
        )
        self._back = np.pad(geometry.elements, ((0, 0), (1, 5)))
        same_legs = transmit == receive and np.array_equal(waves.origins, geometry.elements) and self._is_element.all()
        self._reciprocal = bool(summed and same_legs and not np.ptp(waves.times))

        self._sending, self._listening = self._elements_used()
        self._pairs = self._sending.T.astype(np.float32) @ self._listening.astype(np.float32) > 0
        if not self._pairs.any():
            raise InputError("aperture: no pixel of the scan has an element within its aperture")
        if self._reciprocal:
            self._pairs = np.triu(self._pairs)

    @property
    def blocks(self) -> list[slice]:
        # A summed block is small whatever its width, and wide ones reuse more of the traces.
        return line_blocks(
            len(self.scan.depths), len(self.scan.origins), self.array.elements // (4 if self.summed else 1)
        )

    def prepare(self, frames: xr.Variable) -> Iterator[tuple[slice, Baseband]]:
        """The (..., transmit, receive, time) frames, read a few at a time, with their place in the flattened list."""
        indices = list(np.ndindex(frames.shape[:-3]))
        at_once = int(np.clip(_BASEBAND_SAMPLES_AT_ONCE // (self._pairs.sum() * frames.shape[-1]), 1, 16))
        for some in pieces(len(indices), at_once):
            baseband = to_baseband(
                [frames[k].values for k in indices[some]], self.geometry, self._pairs, add_reciprocal=self._reciprocal
            )
            if not self.summed and baseband.peak and not 1e-12 < baseband.peak < 1e13:
                raise InputError(
                    f"data: its peak, {baseband.peak:.1e}, is too far from 1 to square in float32; rescale it"
                )
            yield some, baseband

    def focus(self, baseband: Baseband, lines: slice) -> Block:
        senders, listeners = np.flatnonzero(self._sending[lines].any(axis=0)), span(self._listening[lines].any(axis=0))
        # The two legs share the time before the record equally, so that reciprocal legs are the same.
        clock = (baseband.start - self.geometry.wavefronts.times[0]) / 2, baseband.rate
        transmits = receives = _legs(
            senders, self._outward, self._transmit_weights(lines, senders, self._depths), *clock
        )
        if not self._reciprocal:
            receivers = np.arange(listeners.start, listeners.stop)
            weights = self._weights(self._receive, self.geometry.elements[receivers], lines, self._depths)
            receives = _legs(receivers, self._back, weights, *clock)

        places = self.scan.origins[lines], self.scan.directions[lines], self._depths
        pixels = Pixels(*(values.astype(np.float32) for values in places))
        scale = baseband.rate / self.geometry.sound_speed, self.geometry.center_frequency / baseband.rate
        shape = (
            len(baseband.samples),
            len(pixels.origins),
            1 if self.summed else len(receives.indices),
            len(self._depths),
        )
        out = np.zeros(shape, np.complex64)
        delay_and_sum(out, baseband.samples, baseband.rows, transmits, receives, pixels, scale, self._reciprocal)
        unpadded = slice(len(self.scan.depths))
        return Block(out.transpose(0, 3, 1, 2)[:, unpadded], receives.weights.transpose(2, 0, 1)[unpadded], listeners)

    def _elements_used(self) -> tuple[Mask, Mask]:
        """(line, transmit) and (line, receive). Apertures only grow with depth, so the deepest pixels tell."""
        lines, deepest = slice(None), np.abs(self.scan.depths).max(keepdims=True)
        sending = np.tile(~self._is_focused, (len(self.scan.origins), 1))
        sources = self.geometry.wavefronts.origins[self._is_element]
        sending[:, self._is_element] = self._weights(self._transmit, sources, lines, deepest)[:, :, 0] > 0
        if self._beams is not None:
            sending[np.arange(len(sending))[:, None], self._beams.transmits] = True
        return sending, self._weights(self._receive, self.geometry.elements, lines, deepest)[:, :, 0] > 0

    def _weights(self, aperture: Aperture, centers: Floats, lines: slice, depths: Floats) -> Floats:
        return aperture.weights(self.array, centers, self.scan.origins[lines], self.scan.directions[lines], depths)

    def _transmit_weights(self, lines: slice, transmits: Integers, depths: Floats) -> Floats:
        """The aperture weighs single elements. Plane and diverging waves count whole, focused ones near their axis."""
        is_element, is_focused = self._is_element[transmits], self._is_focused[transmits]
        by_aperture = self._weights(
            self._transmit, self.geometry.wavefronts.origins[transmits[is_element]], lines, depths
        )
        if is_element.all():
            return by_aperture
        weights = np.ones((len(by_aperture), len(transmits), len(depths)), np.float32)
        weights[:, is_element] = by_aperture
        if self._beams is not None:
            weights[:, is_focused] = self._beams.weights_of(transmits[is_focused], lines)
        return weights


def _legs(used: Integers, waves: Floats, weights: Floats, half_start: float, rate: float) -> Legs:
    table = np.column_stack([(waves[used, 0] - half_start) * rate, waves[used, 1:]]).astype(np.float32)
    # A broadcast view is read-only, which numba would compile for separately.
    return Legs(used, table, np.require(weights, requirements=["C", "W"]))
