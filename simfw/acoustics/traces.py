"""From the gathered blocks to RF traces."""

import numpy as np

from simfw.acoustics.echoes import Block
from simfw.acoustics.record import Record
from simfw.acquisition.firing import Firing
from simfw.compute.devices import device_of
from simfw.compute.phasors import phase_ramps
from simfw.compute.threads import pieces
from simfw.parameters import Complexes, Floats


def spectra(signals: Complexes, response: Complexes) -> Complexes:
    """The signals' spectra times ``response``, in their place."""
    device = device_of(signals)
    result: Complexes = device.fft.fft(signals, overwrite_x=True)
    result *= device.put(response)
    return result


def _is_reciprocal(blocks: list[Block]) -> bool:
    return bool(blocks[-1].receivers.start)


def write_channels(traces: Floats, record: Record, blocks: list[Block], response: Complexes) -> None:
    def write(block: Block) -> None:
        values, first = spectra(block.signals, response), block.transmits.start
        if not _is_reciprocal(blocks):
            for rows in _transmits_at_once(traces, len(values)):
                traces[first + rows.start : first + rows.stop] = record.traces(values[rows])
            return
        for row, transmit in enumerate(range(first, block.transmits.stop)):
            traces[transmit, transmit:] = traces[transmit:, transmit] = record.traces(values[row, row:])

    device_of(traces).map(write, blocks)


def write_fired(traces: Floats, record: Record, blocks: list[Block], response: Complexes, firing: Firing) -> None:
    """From blocks of single elements: Σ weight · exp(−2πi f delay) · S over the transmitting elements."""
    device = device_of(traces)
    each = device.map(lambda block: spectra(block.signals, response), blocks)
    mixed = device.xp.zeros((record.bins, *traces.shape[:2]), np.complex64)

    def mix(bins: slice) -> None:
        frequencies = record.frequencies[bins]
        drive = phase_ramps(-firing.delays * frequencies[0], -firing.delays * record.spacing, len(frequencies))
        drive = device.put(np.ascontiguousarray((drive * firing.gains(frequencies)).transpose(2, 0, 1)))
        for (rows, receivers, _), block in zip(blocks, each, strict=True):
            matrix = device.xp.ascontiguousarray(block[:, :, bins].transpose(2, 0, 1))
            mixed[bins, :, receivers] += drive[:, :, rows] @ matrix
            if _is_reciprocal(blocks):
                mirrored = matrix[:, :, rows.stop - rows.start :].transpose(0, 2, 1)
                mixed[bins, :, rows] += drive[:, :, rows.stop :] @ mirrored

    def write(rows: slice) -> None:
        traces[rows] = record.traces(mixed[:, rows].transpose(1, 2, 0))

    device.map(mix, pieces(record.bins, 32))
    device.map(write, _transmits_at_once(traces, len(traces)))


def _transmits_at_once(traces: Floats, count: int) -> list[slice]:
    return pieces(count, device_of(traces).at_once(1, 4 * traces[0].nbytes))
