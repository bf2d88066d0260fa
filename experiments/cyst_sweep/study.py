"""The settings, and what is measured on each realization."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Annotated

import numpy as np
import xarray as xr
from pydantic import Field, field_validator

import simfw
from simfw.imaging.beamform import check_imaging
from simfw.metrics.regions import Region, Regions
from simfw.parameters import within
from simfw.runs.settings import ConfiguredMethods
from simfw.runs.study import Study, stack

if TYPE_CHECKING:
    from simfw.runs.folder import RunFolder


class Settings(Study):
    snr_db: Annotated[tuple[Annotated[float, within(-100, 200, "dB")], ...], Field(min_length=1, max_length=100)]
    aperture: simfw.Aperture
    regions: Regions
    method: ConfiguredMethods
    gcnr_bins: Annotated[int, Field(ge=2, le=1_000_000)] | None

    @field_validator("snr_db", mode="before")
    @classmethod
    def _one_level_is_a_list(cls, levels: object) -> object:
        return [levels] if isinstance(levels, int | float) else levels

    @field_validator("snr_db")
    @classmethod
    def _in_order(cls, levels: tuple[float, ...]) -> tuple[float, ...]:
        return tuple(sorted(set(levels)))

    @property
    def methods(self) -> dict[str, simfw.Method]:
        """DAS is always there, since everything is compared with it."""
        return {"das": simfw.DAS(), **self.method}

    def speckle_power(self, region: Region) -> float:
        """The phantom's mean scattering power over the region's pixels, in the plane y = 0."""
        mask = region.mask(xr.Dataset(coords=self.scan.build().axes))
        rows, columns = np.nonzero(mask.values)
        x, z = mask["x"].values[columns], mask["z"].values[rows]
        return float(self.phantom.power(np.column_stack([x, 0 * x, z])).mean())


def sweeper(
    settings: Settings, data: xr.DataArray, realization: int
) -> tuple[Callable[..., xr.DataArray], xr.DataArray]:
    """``sweep_snr`` on this realization and its noise; and the mean number of active elements in region O."""
    scan = settings.scan.build()
    speckle = simfw.focus(data, scan, aperture=settings.aperture)
    noise = simfw.focus(settings.noise_like(data, realization), scan, aperture=settings.aperture)
    outside = settings.regions.outside.mask(speckle)
    active = (speckle.weight > 0).sum("receive").where(outside).mean()
    return partial(simfw.sweep_snr, speckle, noise, where=outside), active


def analyse(settings: Settings, data: xr.DataArray, realization: int) -> xr.Dataset:
    regions, (sweep, active_elements) = settings.regions, sweeper(settings, data, realization)
    images = sweep(settings.methods, snr_db=settings.snr_db)
    metrics = simfw.measure(images, regions.inside, regions.outside, bins=settings.gcnr_bins)
    if realization == 0:
        metrics["example"] = images
        metrics["example_s_das"] = sweep({"s_das": "s_das"}, snr_db=settings.snr_db[-1]).squeeze(drop=True)
        metrics["active_elements"] = active_elements
    return metrics


def check(settings: Settings) -> None:
    scan, regions = settings.scan.build(), settings.regions
    check_imaging(settings.check(), scan, settings.aperture, settings.methods.values())
    regions.masks(xr.Dataset(coords=scan.axes))
    x, z = regions.outside.outline()
    settings.require_speckle("regions.outside", (x.min(), x.max()), (z.min(), z.max()))
    if settings.speckle_power(regions.outside) == 0:
        raise simfw.InputError("regions.outside: it lies in an anechoic cyst, where there is no speckle to set the SNR")


def run(settings: Settings, folder: "RunFolder") -> None:
    check(settings)
    each = settings.map_realizations(partial(analyse, settings))
    metrics = ["contrast_db", "cnr", "gcnr"]
    results = stack([result[metrics] for result in each]).merge(
        each[0].drop_vars(metrics), compat="override", join="exact"
    )
    inside, outside = (settings.speckle_power(region) for _, region in settings.regions)
    results["lesion_power"] = inside / outside
    folder.save_results(results)

    from .report import publish  # matplotlib is slow to import, and workers never need it

    publish(settings, results, folder)
