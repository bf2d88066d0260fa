"""The paper's closed forms for DAS in fully developed speckle. Powers and SNRs are linear, not in dB.

``c`` is the contrast C₀, ``mu_i`` and ``mu_o`` are the mean powers inside and outside the lesion,
and ``m_t`` and ``m_r`` count the transmit and receive elements. All functions take arrays.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import exprel

from simfw.parameters import Floats


def _floats(values: ArrayLike) -> Floats:
    return np.asarray(values, np.float64)


def beamformed_snr(channel_snr: ArrayLike, m: ArrayLike) -> Floats:
    """SNR_M = (2M/3) SNR₁, eq. (21)."""
    return approximate_beamformer_gain(m) * _floats(channel_snr)


def contrast(channel_snr: ArrayLike, m: ArrayLike, lesion_power: ArrayLike = 0.0) -> Floats:
    """C₀ = 3 / (2M SNR₁ + 3), eqs. (22) to (25). A hypoechoic lesion keeps ``lesion_power`` of the speckle."""
    snr = beamformed_snr(channel_snr, m)
    return (_floats(lesion_power) * snr + 1) / (snr + 1)


def cnr(c: ArrayLike) -> Floats:
    """CNR₀ = |C₀ − 1| / √(C₀² + 1), eq. (26)."""
    return np.abs(_floats(c) - 1) / np.hypot(_floats(c), 1)


def power_density(power: ArrayLike, mu: ArrayLike) -> Floats:
    """p(x) = exp(−x/μ) / μ, eqs. (27) and (28)."""
    return miss(power, mu) / _floats(mu)


def false_detection(threshold: ArrayLike, mu_o: ArrayLike) -> Floats:
    """P_F = 1 − exp(−ε/μ_o), eq. (29)."""
    return 1 - miss(threshold, mu_o)


def miss(threshold: ArrayLike, mu_i: ArrayLike) -> Floats:
    """P_M = exp(−ε/μ_i), eq. (30)."""
    return np.exp(-_floats(threshold) / _floats(mu_i))


def error_probability(threshold: ArrayLike, mu_i: ArrayLike, mu_o: ArrayLike) -> Floats:
    """P_e = (P_F + P_M) / 2, eq. (31)."""
    return (false_detection(threshold, mu_o) + miss(threshold, mu_i)) / 2


def optimal_threshold(mu_i: ArrayLike, mu_o: ArrayLike) -> Floats:
    """ε₀ = μ_i μ_o ln(μ_i/μ_o) / (μ_i − μ_o), eq. (32), written so that it holds at μ_i = μ_o too."""
    return _floats(mu_i) / exprel(np.log(_floats(mu_i) / _floats(mu_o)))


def min_error(c: ArrayLike) -> Floats:
    """P_min, eq. (33)."""
    return 1 - max_success(c)


def max_success(c: ArrayLike) -> Floats:
    """P_max = (1 + gCNR₀) / 2, eq. (34)."""
    return (1 + gcnr(c)) / 2


def gcnr(c: ArrayLike) -> Floats:
    """gCNR₀ = C₀^(−C₀/(C₀ − 1)) − C₀^(−1/(C₀ − 1)), eq. (35). It is the same for C₀ and 1/C₀."""
    c = _floats(c)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(c == 1, 0.0, np.abs(c ** (-c / (c - 1)) - c ** (-1 / (c - 1))))[()]


def noise_gain(m_r: ArrayLike) -> Floats:
    """μ_N/ν_N = M_R, eq. (39)."""
    return _floats(m_r)


def speckle_coherence(lag: ArrayLike, m_t: ArrayLike) -> Floats:
    """R = max(0, 1 − |lag|/M_T), the van Cittert-Zernike theorem, eq. (43)."""
    return np.maximum(1 - np.abs(_floats(lag)) / _floats(m_t), 0)


def speckle_gain(m_r: ArrayLike, m_t: ArrayLike) -> Floats:
    """μ_S/ν_S, eqs. (48) and (49); at M_R = M_T, eq. (51)."""
    r, t = _floats(m_r), _floats(m_t)
    return np.where(r < t, r**2 - r**3 / (3 * t) + r / (3 * t), t * r - t**2 / 3 + 1 / 3)[()]


def beamformer_gain(m_r: ArrayLike, m_t: ArrayLike) -> Floats:
    """G, the SNR after DAS over that before, eq. (50); at M_R = M_T, eq. (52)."""
    return speckle_gain(m_r, m_t) / noise_gain(m_r)


def approximate_speckle_gain(m: ArrayLike) -> Floats:
    """μ_S/ν_S ≈ 2M²/3 for M_R = M_T = M > 10, eq. (53)."""
    return approximate_beamformer_gain(m) * noise_gain(m)


def approximate_beamformer_gain(m: ArrayLike) -> Floats:
    """G ≈ 2M/3 for M_R = M_T = M > 10, eq. (54)."""
    return 2 * _floats(m) / 3
