"""Focusing channel data on a scan, a block of lines at a time."""

from typing import NamedTuple

import numpy as np

from simfw.acquisition.channel_data import Geometry
from simfw.compute.lanes import padded
from simfw.compute.threads import pieces
from simfw.imaging.apertures import Aperture
from simfw.imaging.baseband import Baseband, to_baseband
from simfw.imaging.delay_and_sum import Legs, Pixels, delay_and_sum
from simfw.imaging.scans import Scan
from simfw.parameters import Complexes, Floats, InputError, Mask

_PIXELS_AT_ONCE = 2048  # with some 50 receivers, a block and a method's temporaries stay in the cache


class Block(NamedTuple):
    """Focused data in the methods' order, (depth, line, receive). In memory, depth runs fastest."""

    signals: Complexes
    weights: Floats
    receivers: slice


def line_blocks(depths: int, lines: int) -> list[slice]:
    return pieces(lines, max(_PIXELS_AT_ONCE // depths, 1))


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
        self._transmit, self._receive = transmit, receive
        self._depths = np.pad(scan.depths, (0, padded(len(scan.depths)) - len(scan.depths)), "edge")
        waves = geometry.wavefronts
        self._is_plane = ~np.isnan(waves.angles)
        directions = np.nan_to_num(np.stack([np.sin(waves.angles), 0 * waves.angles, np.cos(waves.angles)], axis=1))
        self._outward = np.column_stack([waves.sources, directions, waves.times - waves.times[0]])
        self._back = np.pad(geometry.elements, ((0, 0), (0, 4)))
        for aperture in (transmit, receive):
            aperture.check(geometry.elements[:, 0])
        self._reciprocal = bool(
            summed
            and transmit == receive
            and np.array_equal(waves.sources, geometry.elements)
            and not (self._is_plane.any() or np.ptp(waves.times))
        )
        # Apertures only grow with depth, so the deepest pixels use every element that their line does.
        everything, deepest = slice(None), scan.depths.max(keepdims=True)
        self._sending = self._transmit_weights(everything, everything, deepest)[:, :, 0] > 0
        self._listening = self._receive_weights(everything, everything, deepest)[:, :, 0] > 0
        self._pairs = self._sending.T.astype(np.float32) @ self._listening.astype(np.float32) > 0
        if not self._pairs.any():
            raise InputError("aperture: no pixel of the scan has an element within its aperture")
        if self._reciprocal:
            self._pairs = np.triu(self._pairs)

    @property
    def blocks(self) -> list[slice]:
        return line_blocks(len(self.scan.depths), len(self.scan.origins))

    def prepare(self, traces: Floats) -> Baseband:
        baseband = to_baseband(traces, self.geometry, self._pairs, add_reciprocal=self._reciprocal)
        if not self.summed and baseband.peak and not 1e-12 < baseband.peak < 1e13:
            raise InputError(f"data: its peak, {baseband.peak:.1e}, is too far from 1 to square in float32; rescale it")
        return baseband

    def focus(self, baseband: Baseband, lines: slice) -> Block:
        senders, listeners = span(self._sending[lines].any(axis=0)), span(self._listening[lines].any(axis=0))
        # The two legs share the time before the record equally, so that reciprocal legs are the same.
        half_start = (baseband.start - self.geometry.wavefronts.times[0]) / 2
        clock = half_start, baseband.rate
        transmits = _legs(senders, self._outward, self._transmit_weights(lines, senders, self._depths), *clock)
        receives = transmits
        if not self._reciprocal:
            receives = _legs(listeners, self._back, self._receive_weights(lines, listeners, self._depths), *clock)

        places = self.scan.origins[lines], self.scan.directions[lines], self._depths
        pixels = Pixels(*(values.astype(np.float32) for values in places))
        scale = baseband.rate / self.geometry.sound_speed, self.geometry.center_frequency / baseband.rate
        shape = len(pixels.origins), 1 if self.summed else len(receives.indices), len(self._depths)
        out = np.zeros(shape, np.complex64)
        delay_and_sum(out, baseband.samples, baseband.rows, transmits, receives, pixels, scale, self._reciprocal)
        unpadded = slice(len(self.scan.depths))
        return Block(out.transpose(2, 0, 1)[unpadded], receives.weights.transpose(2, 0, 1)[unpadded], listeners)

    def _receive_weights(self, lines: slice, receivers: slice, depths: Floats) -> Floats:
        array = self.geometry.elements[:, 0]
        return self._receive.weights(array[receivers], array, self.scan.origins[lines, 0], depths)

    def _transmit_weights(self, lines: slice, transmits: slice, depths: Floats) -> Floats:
        """The aperture weighs single elements' transmits. A plane wave has no place in it, and counts whole."""
        sources, array = self.geometry.wavefronts.sources[transmits, 0], self.geometry.elements[:, 0]
        weights = self._transmit.weights(sources, array, self.scan.origins[lines, 0], depths)
        return np.where(self._is_plane[transmits, None], np.float32(1), weights) if self._is_plane.any() else weights


def _legs(used: slice, waves: Floats, weights: Floats, half_start: float, rate: float) -> Legs:
    table = np.column_stack([waves[used, :6], (waves[used, 6] - half_start) * rate]).astype(np.float32)
    # A broadcast view is read-only, which numba would compile for separately.
    return Legs(np.arange(used.start, used.stop), table, np.require(weights, requirements=["C", "W"]))
