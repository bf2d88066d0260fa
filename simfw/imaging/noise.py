"""Band-pass Gaussian noise on the channels."""

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike
from scipy import fft

from simfw.acquisition.channel_data import DIMENSIONS, Geometry, geometry_of
from simfw.compute.devices import device_of
from simfw.compute.random import random_stream
from simfw.compute.threads import pieces, thread_map
from simfw.parameters import Complexes, InputError


def channel_noise(
    like: xr.DataArray,
    band: tuple[float, float],
    *,
    seed: int,
    realization: int = 0,
    covariance: ArrayLike | None = None,
) -> xr.DataArray:
    """RF noise with the shape and coordinates of ``like``, flat over ``band`` in hertz.

    Its analytic signal over √2 is CN(0, Σ) across the receive channels, so channel m has the variance
    Σ[m, m]. Σ is ``covariance``, by default the identity. Transmits and frames are independent.
    It lies on the same device as ``like``.
    """
    geometry = geometry_of(like)
    if np.iscomplexobj(like):
        raise InputError("like: must be real RF; add the noise first, and demodulate after")
    length, bins = noise_bins(geometry, band)
    mixing = None if covariance is None else covariance_root(covariance, len(geometry.elements))
    ordered, device = like.transpose(..., *DIMENSIONS), device_of(like.variable)
    noise = device.xp.empty(ordered.shape, np.float32)
    transmits = noise.reshape(-1, *noise.shape[-2:])
    streams = random_stream("noise", seed, realization).spawn(len(transmits))
    shape = len(geometry.elements), 2 * (bins.stop - bins.start)

    def draw(stream: np.random.Generator) -> Complexes:
        """On the CPU, so that a seed gives the same noise on every device."""
        return stream.standard_normal(shape, np.float32).view(np.complex64)

    def shape_noise(some: slice) -> None:
        drawn = thread_map(draw, streams[some]) if device.is_card else list(map(draw, streams[some]))
        white = device.put(np.stack(drawn))
        white *= (2 * shape[1]) ** -0.5
        spectrum = device.xp.zeros((len(white), shape[0], length // 2 + 1), np.complex64)
        spectrum[..., bins] = white if mixing is None else device.put(mixing) @ white
        transmits[some] = device.fft.irfft(spectrum, length, norm="forward")[..., : len(geometry.time)]

    device.map(shape_noise, pieces(len(transmits), min(device.at_once(1, 16 * shape[0] * length), 256)))
    return ordered.copy(deep=False, data=noise).transpose(*like.dims)


def noise_bins(geometry: Geometry, band: tuple[float, float]) -> tuple[int, slice]:
    """The length of the transform that makes the noise, and its bins within the band."""
    (low, high), rate = band, geometry.sampling_frequency
    if not 0 <= low < high <= rate / 2 * (1 + 1e-9):
        raise InputError(
            f"noise.band: {low:g} to {high:g} Hz must rise, and end by half the sampling frequency, {rate / 2:g} Hz"
        )
    length = fft.next_fast_len(len(geometry.time), real=True)
    first = max(int(np.ceil(low / rate * length)), 1)
    last = min(int(high / rate * length), (length - 1) // 2)
    if last < first:
        raise InputError(
            f"noise.band: {low:g} to {high:g} Hz is narrower than the record resolves, {rate / length:g} Hz"
        )
    return length, slice(first, last + 1)


def covariance_root(covariance: ArrayLike, channels: int) -> Complexes:
    """The Hermitian square root of Σ, which unlike a Cholesky factor exists for a singular Σ too."""
    matrix = np.asarray(covariance, complex)
    if matrix.shape != (channels, channels):
        raise InputError(f"noise.covariance: must have the shape ({channels}, {channels}), not {matrix.shape}")
    scale = np.abs(matrix).max()
    if not 0 < scale < np.inf:
        raise InputError("noise.covariance: must be finite and not all zero")
    if np.abs(matrix - matrix.conj().T).max() > 1e-5 * scale:
        raise InputError("noise.covariance: must be symmetric (Hermitian)")
    values, vectors = np.linalg.eigh(matrix)
    if values[0] < -1e-5 * abs(values[-1]):
        raise InputError(f"noise.covariance: must be positive semidefinite, but has the eigenvalue {values[0]:.3g}")
    return np.asarray((vectors * np.sqrt(values.clip(0))) @ vectors.conj().T, np.complex64)
