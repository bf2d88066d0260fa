"""From the gathered blocks to RF traces."""

import numpy as np
from scipy import fft

from simfw.acoustics.echoes import Block
from simfw.acoustics.record import Record
from simfw.acquisition.firing import Firing
from simfw.compute.phasors import phase_ramps
from simfw.compute.threads import pieces, thread_map
from simfw.parameters import Complexes, Floats


def spectra(signals: Complexes, response: Complexes) -> Complexes:
    """The signals' spectra times ``response``, in their place."""
    result = fft.fft(signals, overwrite_x=True)
    result *= response
    return result


def _is_reciprocal(blocks: list[Block]) -> bool:
    return bool(blocks[-1].receivers.start)


def write_channels(traces: Floats, record: Record, blocks: list[Block], response: Complexes) -> None:
    def write(block: Block) -> None:
        for row, values in enumerate(spectra(block.signals, response)):
            transmit = block.transmits.start + row
            if _is_reciprocal(blocks):
                traces[transmit, transmit:] = traces[transmit:, transmit] = record.traces(values[row:])
            else:
                traces[transmit] = record.traces(values)

    thread_map(write, blocks)


def write_fired(traces: Floats, record: Record, blocks: list[Block], response: Complexes, firing: Firing) -> None:
    """From blocks of single elements: Σ weight · exp(−2πi f delay) · S over the transmitting elements."""
    each = thread_map(lambda block: spectra(block.signals, response), blocks)
    mixed = np.zeros((record.bins, *traces.shape[:2]), np.complex64)

    def mix(bins: slice) -> None:
        frequencies = record.frequencies[bins]
        drive = phase_ramps(-firing.delays * frequencies[0], -firing.delays * record.spacing, len(frequencies))
        drive = np.ascontiguousarray((drive * firing.gains(frequencies)).transpose(2, 0, 1))
        for (rows, receivers, _), block in zip(blocks, each, strict=True):
            matrix = np.ascontiguousarray(block[:, :, bins].transpose(2, 0, 1))
            mixed[bins, :, receivers] += drive[:, :, rows] @ matrix
            if _is_reciprocal(blocks):
                mixed[bins, :, rows] += drive[:, :, rows.stop :] @ matrix[:, :, rows.stop - rows.start :].transpose(
                    0, 2, 1
                )

    def write(transmit: int) -> None:
        traces[transmit] = record.traces(mixed[:, transmit].T)

    thread_map(mix, pieces(record.bins, 32))
    thread_map(write, range(len(traces)))
