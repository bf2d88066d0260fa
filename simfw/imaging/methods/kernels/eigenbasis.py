"""The eigenvalues of small Hermitian matrices, one matrix in each lane of a register.

LAPACK takes some 60 µs for one 22 × 22 matrix, mostly to form eigenvectors. Beamforming needs only a few vectors
in their basis, so these ride along through Householder's reduction and the QR sweeps.

A matrix is ``registers(rows, 2 * columns)``, with real and imaginary parts alternating.
"""

import math
from typing import TypeAlias

from simfw.compute.jit import formula, kernel
from simfw.compute.lanes import Lanes, highest, load, repeat, store, where_below
from simfw.parameters import Floats

Complex: TypeAlias = tuple[Lanes, Lanes]
_NEGLIGIBLE = 1e-24  # of a square, in a matrix whose trace is 1; it keeps denormal numbers away


@formula
def get(matrix: Floats, row: int, column: int) -> Complex:
    return load(matrix, (row, 2 * column, 0)), load(matrix, (row, 2 * column + 1, 0))


@formula
def _put(matrix: Floats, row: int, column: int, value: Complex) -> None:
    store(matrix, (row, 2 * column, 0), value[0])
    store(matrix, (row, 2 * column + 1, 0), value[1])


@formula
def add_product(total: Complex, a: Complex, b: Complex) -> Complex:
    return total[0] + a[0] * b[0] - a[1] * b[1], total[1] + a[0] * b[1] + a[1] * b[0]


@formula
def scaled(a: Complex, real: Lanes, imag: Lanes) -> Complex:
    """Each part by its own factor: (1, −1) conjugates."""
    return a[0] * real, a[1] * imag


@kernel
def to_eigenbasis(matrix: Floats, size: int, vectors: Floats, work: Floats, eigenvalues: Floats) -> None:
    """Turn each row u of ``vectors`` into Eᴴu, where the columns of E are the eigenvectors.

    ``matrix`` has its lower triangle filled, and is overwritten. ``work`` is a matrix of two rows.
    ``eigenvalues`` is ``registers(2, size)``, and gets them in its first row.
    """
    for k in range(size - 1):
        store(eigenvalues, (1, k, 0), _reflect(matrix, size, k, vectors, work))
    for k in range(size):
        store(eigenvalues, (0, k, 0), get(matrix, k, k)[0])
    for last in range(size - 1, 0, -1):
        for _ in range(30):
            coupling = load(eigenvalues, (1, last - 1, 0))
            if highest(coupling * coupling) < 1e-15:
                break
            _sweep(eigenvalues, last, vectors)


@formula
def _reflect(matrix: Floats, size: int, k: int, vectors: Floats, work: Floats) -> Lanes:
    """Apply the H = 1 − τvvᴴ that leaves column k one real number below the diagonal, and return that."""
    zero, square = (repeat(0), repeat(0)), repeat(0)
    for i in range(k + 1, size):
        real, imag = get(matrix, i, k)
        square += real * real + imag * imag
    real, imag = get(matrix, k + 1, k)
    used, norm = where_below(square, _NEGLIGIBLE, 0, 1), math.sqrt(where_below(square, _NEGLIGIBLE, 1, square))
    beta = norm * where_below(real, 0, 1, -1)
    tau, real = scaled((beta - real, imag), used / beta, (0 - used) / beta), real - beta
    inverse = scaled((real, imag), used / (real * real + imag * imag), (0 - used) / (real * real + imag * imag))
    for i in range(k + 1, size):
        _put(work, 0, i, (repeat(1), repeat(0)) if i == k + 1 else add_product(zero, get(matrix, i, k), inverse))

    # With y = Av, HᴴAH = A + vwᴴ + wvᴴ, where w = |τ|² (vᴴy/2) v − τy.
    for i in range(k + 1, size):
        v = get(work, 0, i)
        y = scaled(v, get(matrix, i, i)[0], get(matrix, i, i)[0])
        for j in range(k + 1, i):
            entry = get(matrix, i, j)
            y = add_product(y, entry, get(work, 0, j))
            _put(work, 1, j, add_product(get(work, 1, j), scaled(entry, 1, -1), v))
        _put(work, 1, i, y)
    share = zero
    for i in range(k + 1, size):
        share = add_product(share, scaled(get(work, 0, i), 1, -1), get(work, 1, i))
    half = (tau[0] * tau[0] + tau[1] * tau[1]) * share[0] * 0.5
    for i in range(k + 1, size):
        v = get(work, 0, i)
        w = add_product(scaled(v, half, half), scaled(tau, -1, -1), get(work, 1, i))
        _put(work, 1, i, w)
        for j in range(k + 1, i + 1):
            entry = add_product(get(matrix, i, j), v, scaled(get(work, 1, j), 1, -1))
            _put(matrix, i, j, add_product(entry, w, scaled(get(work, 0, j), 1, -1)))

    for row in range(len(vectors)):
        share = zero
        for i in range(k + 1, size):
            share = add_product(share, scaled(get(work, 0, i), 1, -1), get(vectors, row, i))
        share = add_product(zero, scaled(tau, -1, 1), share)
        for i in range(k + 1, size):
            _put(vectors, row, i, add_product(get(vectors, row, i), share, get(work, 0, i)))
    return beta * used


@formula
def _sweep(bands: Floats, last: int, vectors: Floats) -> None:
    """One QR step on the diagonal and the band beside it, up to ``last``, with Wilkinson's shift.

    The shift is explicit, since an implicit one would not pass a zero that only some lanes have.
    """
    corner, coupling = load(bands, (0, last, 0)), load(bands, (1, last - 1, 0))
    gap = (load(bands, (0, last - 1, 0)) - corner) * 0.5
    root = math.sqrt(gap * gap + coupling * coupling + _NEGLIGIBLE) * where_below(gap, 0, -1, 1)
    shift = corner - coupling * coupling / (gap + root)
    pivot, cos, sin = load(bands, (0, 0, 0)) - shift, repeat(1), repeat(0)
    for i in range(last):
        beside, below = load(bands, (1, i, 0)), load(bands, (0, i + 1, 0)) - shift
        beside = where_below(beside * beside, _NEGLIGIBLE, 0, beside)
        turned, kept, square = cos * beside, cos * pivot, pivot * pivot + beside * beside
        radius = math.sqrt(square)
        if i:
            store(bands, (1, i - 1, 0), sin * radius)
        cos = where_below(square, _NEGLIGIBLE, 1, pivot / radius)
        sin = where_below(square, _NEGLIGIBLE, 0, beside / radius)
        pivot = cos * below - sin * turned
        store(bands, (0, i, 0), kept + sin * (cos * turned + sin * below) + shift)
        for row in range(len(vectors)):
            for part in range(2 * i, 2 * i + 2):
                first, second = load(vectors, (row, part, 0)), load(vectors, (row, part + 2, 0))
                store(vectors, (row, part, 0), cos * first + sin * second)
                store(vectors, (row, part + 2, 0), cos * second - sin * first)
    store(bands, (1, last - 1, 0), sin * pivot)
    store(bands, (0, last, 0), cos * pivot + shift)
