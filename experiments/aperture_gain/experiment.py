"""What is measured on each realization."""

import numpy as np
import xarray as xr

import simfw
from simfw.acquisition.channel_data import coordinate
from simfw.parameters import Complexes, Floats
from simfw.runs.folder import RunFolder

from .settings import Settings


def powers(focused: xr.DataArray) -> tuple[Floats, Floats]:
    """For M = 1, 2, …: the mean power of the sum of each pixel's M nearest receivers, and of the Mth alone."""
    nearest = np.argsort(abs(focused.x - focused.element_x).transpose("x", "receive").values, kind="stable")
    signals = np.take_along_axis(focused.values, nearest[None], axis=-1).astype(complex)
    return np.mean(np.abs(signals.cumsum(axis=-1)) ** 2, axis=(0, 1)), np.mean(np.abs(signals) ** 2, axis=(0, 1))


def speckle_gain(focused: xr.DataArray) -> Floats:
    """μ_S/ν_S. The theory has one ν_S for all channels; directivity dims the far ones, so take the nearest."""
    summed, single = powers(focused)
    return np.asarray(summed / single[0])


def noise_gain(focused: xr.DataArray) -> Floats:
    """μ_N/ν_N, with ν_N as the mean over the channels in the sum."""
    summed, single = powers(focused)
    return np.asarray(summed / (single.cumsum() / np.arange(1, len(single) + 1)))


def coherence(signals: Complexes) -> Floats:
    """The correlation coefficient at each lag, over all pixels, and averaged over the pairs at that lag."""
    channels = signals.reshape(-1, signals.shape[-1]).astype(complex)
    covariance = (channels.conj().T @ channels).real
    correlation = covariance / np.sqrt(np.outer(covariance.diagonal(), covariance.diagonal()))
    return np.array([correlation.diagonal(lag).mean() for lag in range(len(correlation))])


def analyse(settings: Settings, data: xr.DataArray, realization: int) -> xr.Dataset:
    apertures = simfw.Aperture(elements=settings.transmit_elements), simfw.Aperture()
    speckle, noise = (
        simfw.to_device(simfw.focus(channels, settings.scan.build(), aperture=apertures), "cpu")
        for channels in (data, settings.noise_like(data, realization))
    )
    # Eq. (43) leaves out the elements' directivity, so compare it where that is mild: around the middle.
    middle = np.sort(np.argsort(abs(speckle.element_x - speckle.x.mean()).values)[: 2 * settings.transmit_elements])
    return xr.Dataset(
        {
            "speckle_gain": ("receive_elements", speckle_gain(speckle), {"units": "1"}),
            "noise_gain": ("receive_elements", noise_gain(noise), {"units": "1"}),
            "speckle_coherence": ("lag", coherence(speckle.values[..., middle]), {"units": "1"}),
        },
        {
            "receive_elements": coordinate("receive_elements", np.arange(1, speckle.sizes["receive"] + 1), "1"),
            "lag": coordinate("lag", np.arange(len(middle)), "1"),
        },
    )


def run(settings: Settings, folder: RunFolder) -> None:
    if settings.sequence.kind != "synthetic_aperture":
        raise simfw.InputError("sequence: transmit_elements needs synthetic_aperture")
    if settings.receive is not None or np.ptp(settings.probe.centers[:, 1:], axis=0).any():
        raise simfw.InputError("probe: the closed forms need one straight row of elements, on transmit and receive")
    if settings.transmit_elements > len(settings.probe):
        raise simfw.InputError(
            f"transmit_elements: {settings.transmit_elements} is more than the array's {len(settings.probe)}"
        )
    axes = settings.scan.build().axes
    x, z = axes["x"].values, axes["z"].values
    settings.require_speckle("scan", (x.min(), x.max()), (z.min(), z.max()))
    results = simfw.map_realizations(analyse, settings)
    folder.save_results(results)

    from .report import publish  # matplotlib is slow to import, and workers never need it

    publish(settings, results, folder)
