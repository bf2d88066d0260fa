"""Focusing channel data on a scan, a block of lines at a time."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import xarray as xr

from simfw.acquisition.channel_data import Geometry
from simfw.compute.devices import CPU, Device, loops
from simfw.compute.lanes import padded
from simfw.compute.threads import pieces
from simfw.imaging.apertures import Aperture, ArrayOutline
from simfw.imaging.baseband import Baseband, to_baseband
from simfw.imaging.beams import NearestBeams
from simfw.imaging.legs import Clock, Legs
from simfw.imaging.scans import Scan
from simfw.parameters import Complexes, Floats, InputError, Integers, Mask

_VALUES_AT_ONCE = 250_000  # pixels × elements of the array: a block and a method's temporaries stay in the cache
_BYTES_PER_VALUE = 200  # on a card: a few frames, the weights and the temporaries
_BASEBAND_SAMPLES_AT_ONCE = 2_000_000  # frames share their delays, as long as their traces stay in the cache


class Block(NamedTuple):
    """Focused data in the methods' order. In memory, depth runs fastest."""

    signals: Iterable[Complexes]  # each frame's (depth, line, receive)
    weights: Floats  # (depth, line, receive)
    receivers: slice


def line_blocks(depths: int, lines: int, elements: int, device: Device) -> list[slice]:
    count = device.at_once(_VALUES_AT_ONCE // (depths * max(elements, 64)), _BYTES_PER_VALUE * depths * elements)
    return pieces(lines, count)


def span(used: Mask | np.bool_) -> slice:
    """From the first to the last true value; if there is none, just the first place."""
    where = np.flatnonzero(used)
    return slice(where[0], where[-1] + 1) if len(where) else slice(0, 1)


class Focuser:
    """One geometry, scan and pair of apertures, for any number of frames.

    With ``summed``, blocks hold only the sum over receivers, which reciprocity makes twice as quick.
    """

    def __init__(
        self,
        geometry: Geometry,
        scan: Scan,
        transmit: Aperture,
        receive: Aperture,
        *,
        summed: bool,
        device: Device = CPU,
    ) -> None:
        self.geometry, self.scan, self.summed, self.device = geometry, scan, summed, device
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
        legs = self.array.elements // (4 if self.summed and not self.device.is_card else 1)
        return line_blocks(len(self.scan.depths), len(self.scan.origins), legs, self.device)

    def prepare(self, frames: xr.Variable) -> Iterator[tuple[slice, Baseband]]:
        """The (..., transmit, receive, time) frames, read a few at a time, with their place in the flattened list."""
        indices = list(np.ndindex(frames.shape[:-3]))
        samples = int(self._pairs.sum()) * frames.shape[-1]
        frame_bytes = 8 * samples + 8 * math.prod(frames.shape[-3:])
        self.device.require_room(2 * frame_bytes, "data: one frame")
        at_once = min(self.device.at_once(_BASEBAND_SAMPLES_AT_ONCE // samples, frame_bytes), 16)
        for some in pieces(len(indices), at_once):
            values = [self.device.put(frames[k].data) for k in indices[some]]
            baseband = to_baseband(values, self.geometry, self._pairs, add_reciprocal=self._reciprocal)
            if not self.summed and baseband.peak and not 1e-12 < baseband.peak < 1e13:
                raise InputError(
                    f"data: its peak, {baseband.peak:.1e}, is too far from 1 to square in float32; rescale it"
                )
            yield some, baseband

    def focus(self, baseband: Baseband, lines: slice) -> Block:
        senders, listeners = np.flatnonzero(self._sending[lines].any(axis=0)), span(self._listening[lines].any(axis=0))
        # The two legs share the time before the record equally, so that reciprocal legs are the same.
        timing = (baseband.start - self.geometry.wavefronts.times[0]) / 2, baseband.rate
        transmits = receives = _legs(senders, self._outward, self._transmit_weights(lines, senders), *timing)
        if not self._reciprocal:
            receivers = np.arange(listeners.start, listeners.stop)
            weights = self._weights(self._receive, self.geometry.elements[receivers], lines)
            receives = _legs(receivers, self._back, weights, *timing)

        pixels = self.scan.origins[lines, :, None] + self.scan.directions[lines, :, None] * self._depths
        clock = Clock(baseband.rate / self.geometry.sound_speed, self.geometry.center_frequency / baseband.rate)
        channels = 1 if self.summed else len(receives.indices)
        out = self.device.xp.zeros((len(baseband.samples), len(pixels), channels, len(self._depths)), np.complex64)
        loops("simfw.imaging", self.device).delay_and_sum(
            out, baseband.samples, baseband.rows, transmits, receives, pixels.astype(np.float32), clock,
            self._reciprocal,
        )  # fmt: skip
        unpadded = slice(len(self.scan.depths))
        return Block(out.transpose(0, 3, 1, 2)[:, unpadded], receives.weights.transpose(2, 0, 1)[unpadded], listeners)

    def _elements_used(self) -> tuple[Mask, Mask]:
        """(line, transmit) and (line, receive). Apertures only grow with depth, so the deepest pixels tell."""
        scan, deepest = self.scan, np.abs(self.scan.depths).max(keepdims=True)

        def within(aperture: Aperture, centers: Floats) -> Mask:
            axes = aperture.reach(self.array, centers, scan.origins, scan.directions, deepest)
            return np.asarray(np.all([distances <= halves for distances, halves in axes], axis=0))

        sending = np.tile(~self._is_focused, (len(scan.origins), 1))
        sending[:, self._is_element] = within(self._transmit, self.geometry.wavefronts.origins[self._is_element])
        if self._beams is not None:
            sending[np.arange(len(sending))[:, None], self._beams.transmits] = True
        return sending, within(self._receive, self.geometry.elements)

    def _weights(self, aperture: Aperture, centers: Floats, lines: slice) -> Floats:
        """(line, element, depth)."""
        origins, directions = self.scan.origins[lines], self.scan.directions[lines]
        weights: Floats = self.device.xp.ones((len(origins), len(centers), len(self._depths)), np.float32)
        for distances, halves in aperture.reach(self.array, centers, origins, directions, self._depths):
            loops("simfw.imaging", self.device).apply_window(weights, aperture.window, distances, halves)
        return weights

    def _transmit_weights(self, lines: slice, transmits: Integers) -> Floats:
        """The aperture weighs single elements. Plane and diverging waves count whole, focused ones near their axis."""
        elements, focused = (np.flatnonzero(kind[transmits]) for kind in (self._is_element, self._is_focused))
        by_aperture = self._weights(self._transmit, self.geometry.wavefronts.origins[transmits[elements]], lines)
        if len(elements) == len(transmits):
            return by_aperture
        weights: Floats = self.device.xp.ones((len(by_aperture), len(transmits), len(self._depths)), np.float32)
        weights[:, self.device.put(elements)] = by_aperture
        if self._beams is not None:
            weights[:, self.device.put(focused)] = self._beams.weights_of(transmits[focused], lines, self.device)
        return weights


def _legs(used: Integers, waves: Floats, weights: Floats, half_start: float, rate: float) -> Legs:
    table = np.column_stack([(waves[used, 0] - half_start) * rate, waves[used, 1:]]).astype(np.float32)
    return Legs(used, table, weights)
