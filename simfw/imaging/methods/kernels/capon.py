"""The loops of minimum variance."""

import numpy as np

from simfw.compute.jit import formula, kernel
from simfw.compute.lanes import LANES, load, padded, registers, repeat, store, store_complex, where_below
from simfw.imaging.methods.kernels.eigenbasis import add_product, get, scaled, to_eigenbasis
from simfw.parameters import Complexes, Floats, Integers


def minimum_variance(
    signals: Complexes, apertures: Integers, reach: int, loading: float, threshold: float, both_ways: bool
) -> Complexes:
    """``apertures``, (line, depth, 3), has each pixel's first element, M and L. R spans ±``reach`` depths."""
    # A row of zeros at the end stands for every depth beyond the scan.
    parts = np.zeros((signals.shape[1], len(signals) + 1, 2, signals.shape[2]))
    parts[:, :-1, 0], parts[:, :-1, 1] = signals.real.swapaxes(0, 1), signals.imag.swapaxes(0, 1)
    settings = float(loading), float(threshold), both_ways
    image = _minimum_variance(parts, np.ascontiguousarray(apertures), padded(len(signals)), reach, *settings)
    return image[:, : len(signals)].T


@kernel
def _minimum_variance(
    parts: Floats, apertures: Integers, width: int, reach: int, loading: float, threshold: float, both_ways: bool
) -> Complexes:
    """The pixels of a register are solved together."""
    (lines, depths, _), longest = apertures.shape, apertures[:, :, 2].max()
    out, products = np.zeros((lines, width), np.complex64), np.zeros((longest, 2, parts.shape[3]))
    matrix, vectors, work = registers(longest, 2 * longest), registers(2, 2 * longest), registers(2, 2 * longest)
    eigenvalues, loads, sums = registers(2, longest), np.ones(LANES, np.float32), np.empty((2, longest))
    for line in range(lines):
        products[:] = 0
        for z in range(-min(reach, depths), depths):
            entering = z + min(reach, depths)
            _slide(products, parts[line, min(entering, depths)], parts[line, max(z - reach - 1, -1)])
            if z < 0:
                continue
            lane, (first, count, length) = z % LANES, apertures[line, z]
            if lane == 0:
                matrix[:], vectors[:] = 0, 0
            loads[lane] = loading / length
            _covariance(matrix, lane, products, first, count, length, both_ways, sums)
            _subarray_sums(sums, parts[line, z], first, count, length)
            for i in range(length):
                vectors[0, 2 * i, lane] = 1
                for part in range(2):
                    vectors[1, 2 * i + part, lane] = sums[part, i] * count / (count - length + 1)
            if lane == LANES - 1 or z == depths - 1:
                size = apertures[line, z - lane : z + 1, 2].max()
                to_eigenbasis(matrix, size, vectors, work, eigenvalues)
                _apply_weights(out, (line, z - lane), eigenvalues, vectors, size, loads, threshold)
    return out


@formula
def _slide(products: Floats, entering: Floats, leaving: Floats) -> None:
    """products[lag, :, m] = Σ s[m + lag] s[m]* over the depths. float64 lets a bright depth leave without a trace."""
    (a, b), (c, d) = (entering[0], entering[1]), (leaving[0], leaving[1])
    for lag in range(len(products)):
        real, imag = products[lag, 0], products[lag, 1]
        for m in range(np.uint64(len(a) - lag)):
            k = m + np.uint64(lag)
            real[m] += a[k] * a[m] + b[k] * b[m] - (c[k] * c[m] + d[k] * d[m])
            imag[m] += b[k] * a[m] - a[k] * b[m] - (d[k] * c[m] - c[k] * d[m])


@formula
def _subarray_sums(sums: Floats, values: Floats, first: int, count: int, length: int) -> None:
    """sums[:, i] is the sum of element i over the subarrays."""
    start, subarrays, one = np.uint64(first), np.uint64(count - length + 1), np.uint64(1)
    real = imag = 0.0
    for m in range(start, start + subarrays - one):
        real, imag = real + values[0, m], imag + values[1, m]
    for i in range(np.uint64(length)):
        real, imag = real + values[0, start + i + subarrays - one], imag + values[1, start + i + subarrays - one]
        sums[0, i], sums[1, i] = real, imag
        real, imag = real - values[0, start + i], imag - values[1, start + i]


@formula
def _covariance(
    matrix: Floats, lane: int, products: Floats, first: int, count: int, length: int, both_ways: bool, sums: Floats
) -> None:
    """Fill one lane with R over its trace, a diagonal at a time."""
    scale = 0.0
    for lag in range(length):
        _subarray_sums(sums, products[lag], first, count - lag, length - lag)
        if lag == 0:
            trace = np.abs(sums[0, :length]).sum()
            scale = 0.5 / trace if trace > 0 else 0.0
        for j in range(length - lag):
            mirrored = np.uint64(length - lag - 1 - j if both_ways else j)
            row, column = np.uint64(j + lag), np.uint64(j)
            matrix[row, np.uint64(2 * j), lane] = (sums[0, column] + sums[0, mirrored]) * scale
            matrix[row, np.uint64(2 * j + 1), lane] = (sums[1, column] + sums[1, mirrored]) * scale


@formula
def _apply_weights(
    out: Complexes,
    at: tuple[int, int],
    eigenvalues: Floats,
    vectors: Floats,
    size: int,
    loads: Floats,
    threshold: float,
) -> None:
    """In the eigenbasis, where 1 has become a: wᴴv = Σ a* v/(λ + load) / Σ |a|²/(λ + load)."""
    largest, response, total = repeat(0), repeat(1e-30), (repeat(0), repeat(0))
    for k in range(size):
        value = load(eigenvalues, (0, k, 0))
        store(eigenvalues, (0, k, 0), where_below(value, 0, 0, value))
        largest = where_below(largest, value, value, largest)
    for k in range(size):
        value, a = load(eigenvalues, (0, k, 0)), get(vectors, 0, k)
        gain = 1 / (value + load(loads, (0,)))
        response += (a[0] * a[0] + a[1] * a[1]) * gain
        kept = where_below(value, largest * threshold, 0, gain)
        total = add_product(total, scaled(a, kept, 0 - kept), get(vectors, 1, k))
    store_complex(out, at, total[0] / response, total[1] / response)
