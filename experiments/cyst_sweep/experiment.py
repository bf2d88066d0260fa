"""What is measured on each realization."""

from collections.abc import Callable
from functools import partial

import numpy as np
import xarray as xr

import simfw
from simfw.imaging.beamform import check_imaging
from simfw.metrics.regions import Region
from simfw.runs.folder import RunFolder
from simfw.runs.realizations import check_ensemble

from .settings import Settings


def speckle_power(settings: Settings, region: Region) -> float:
    """The phantom's mean scattering power over the region's pixels, in the plane y = 0."""
    mask = region.mask(xr.Dataset(coords=settings.scan.build().axes))
    rows, columns = np.nonzero(mask.values)
    x, z = mask["x"].values[columns], mask["z"].values[rows]
    return float(settings.phantom.power(np.column_stack([x, 0 * x, z])).mean())


def sweeper(
    settings: Settings, data: xr.DataArray, realization: int
) -> tuple[Callable[..., xr.DataArray], xr.DataArray]:
    """``sweep_snr`` on this realization and its noise; and its receive weights."""
    scan = settings.scan.build()
    speckle = simfw.focus(data, scan, aperture=settings.aperture)
    noise = simfw.focus(settings.noise_like(data, realization), scan, aperture=settings.aperture)
    return partial(simfw.sweep_snr, speckle, noise, where=settings.regions.outside.mask(speckle)), speckle.weight


def analyse(settings: Settings, data: xr.DataArray, realization: int) -> xr.Dataset:
    regions, (sweep, weights) = settings.regions, sweeper(settings, data, realization)
    images = sweep(settings.methods, snr_db=settings.snr_db)
    metrics = simfw.measure(images, regions.inside, regions.outside, bins=settings.gcnr_bins)
    if realization == 0:
        metrics["example"] = images
        metrics["example_s_das"] = sweep({"s_das": "s_das"}, snr_db=settings.snr_db[-1]).squeeze(drop=True)
        active = (simfw.to_device(weights, "cpu") > 0).sum("receive")
        metrics["active_elements"] = regions.outside.values(active).mean()
    return metrics


def check(settings: Settings) -> None:
    scan, regions = settings.scan.build(), settings.regions
    check_imaging(check_ensemble(settings), scan, settings.aperture, settings.methods.values())
    regions.masks(xr.Dataset(coords=scan.axes))
    x, z = regions.outside.outline()
    settings.require_speckle("regions.outside", (x.min(), x.max()), (z.min(), z.max()))
    if speckle_power(settings, regions.outside) == 0:
        raise simfw.InputError("regions.outside: it lies in an anechoic cyst, where there is no speckle to set the SNR")


def run(settings: Settings, folder: RunFolder) -> None:
    check(settings)
    results = simfw.map_realizations(analyse, settings, examples=["example", "example_s_das", "active_elements"])
    inside, outside = (speckle_power(settings, region) for _, region in settings.regions)
    results["lesion_power"] = inside / outside
    folder.save_results(results)

    from .report import publish  # matplotlib is slow to import, and workers never need it

    publish(settings, results, folder)
