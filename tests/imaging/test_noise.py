import numpy as np
import pytest
from scipy import signal, stats

import simfw


def test_noise_is_gaussian_flat_and_independent(speckle_data):
    noise = simfw.channel_noise(speckle_data, (2e6, 7e6), seed=0).values
    assert noise.var() == pytest.approx(1, rel=0.01)
    assert stats.kurtosis(noise, axis=None) == pytest.approx(0, abs=0.03)
    frequencies, density = signal.welch(noise, 20e6, nperseg=128, detrend=False)
    density = density.mean(axis=(0, 1)) * 5e6
    np.testing.assert_allclose(density[(frequencies > 2.5e6) & (frequencies < 6.5e6)], 1, rtol=0.06)
    assert density[(frequencies < 1.4e6) | (frequencies > 7.6e6)].max() < 1e-3
    for shifted in (np.roll(noise, 1, 0), np.roll(noise, 1, 1)):
        assert abs(np.mean(noise * shifted)) < 0.01


def test_covariance_between_channels(speckle_data):
    lag = np.subtract.outer(np.arange(48), np.arange(48))
    covariance = 2 * 0.8 ** abs(lag) * np.exp(0.5j * lag)
    noise = simfw.channel_noise(speckle_data, (2e6, 8e6), seed=0, covariance=covariance)
    channels = signal.hilbert(noise.values).swapaxes(0, 1).reshape(48, -1) / np.sqrt(2)
    np.testing.assert_allclose(channels @ channels.conj().T / channels.shape[1], covariance, atol=0.12)


@pytest.mark.parametrize(
    ("band", "covariance", "message"),
    [
        ((2e6, 12e6), None, "noise.band"),
        ((2, 9), None, "noise.band"),
        ((2e6, 8e6), np.eye(4), "shape"),
        ((2e6, 8e6), np.eye(48) - 0.5, "semidefinite"),
        ((2e6, 8e6), np.tri(48), "symmetric"),
    ],
)
def test_bad_input_is_named(speckle_data, band, covariance, message):
    with pytest.raises(simfw.InputError, match=message):
        simfw.channel_noise(speckle_data, band, seed=0, covariance=covariance)
