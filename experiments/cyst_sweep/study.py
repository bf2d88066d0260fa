"""The settings, and what is measured on each realization."""

from functools import partial
from typing import TYPE_CHECKING, Annotated

import numpy as np
import xarray as xr
from pydantic import Field, field_validator

import simfw
from simfw.imaging.beamform import check_imaging
from simfw.metrics.regions import ConfiguredRegion
from simfw.parameters import Parameters, within
from simfw.runs.settings import ConfiguredMethods
from simfw.runs.study import Study, stack

if TYPE_CHECKING:
    from simfw.runs.folder import RunFolder


class Regions(Parameters):
    inside: ConfiguredRegion
    outside: ConfiguredRegion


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

    @property
    def lesion_power(self) -> float:
        """The speckle's power at the centre of region I, relative to that at the centre of region O."""
        inside, outside = self.phantom.power(
            np.array([[r.x, 0, r.z] for r in (self.regions.inside, self.regions.outside)])
        )
        if outside == 0:
            raise simfw.InputError(
                "regions.outside: it lies in an anechoic cyst, where there is no speckle to set the SNR"
            )
        return float(inside / outside)


def analyse(settings: Settings, data: xr.DataArray, realization: int) -> xr.Dataset:
    scan, regions = settings.scan.build(), settings.regions
    speckle = simfw.focus(data, scan, aperture=settings.aperture)
    noise = simfw.focus(settings.noise_like(data, realization), scan, aperture=settings.aperture)
    outside = regions.outside.mask(speckle)
    sweep = partial(simfw.sweep_snr, speckle, noise, where=outside)
    images = sweep(settings.methods, snr_db=settings.snr_db)
    metrics = simfw.measure(images, regions.inside, regions.outside, bins=settings.gcnr_bins)
    if realization == 0:
        metrics["example"] = images
        metrics["example_s_das"] = sweep({"s_das": "s_das"}, snr_db=settings.snr_db[-1]).squeeze(drop=True)
        metrics["active_elements"] = (speckle.weight > 0).sum("receive").where(outside).mean()
    return metrics


def run(settings: Settings, folder: "RunFolder") -> None:
    scan, regions = settings.scan.build(), settings.regions
    check_imaging(settings.check(), scan, settings.aperture, settings.methods.values())
    pixels = xr.Dataset(coords=scan.axes)
    inside, outside = (regions.inside.mask(pixels, "regions.inside"), regions.outside.mask(pixels, "regions.outside"))
    if (inside & outside).any():
        raise simfw.InputError("regions: inside and outside overlap")
    x, z = regions.outside.outline()
    settings.require_speckle("regions.outside", (x.min(), x.max()), (z.min(), z.max()))
    lesion_power = settings.lesion_power

    each = settings.map_realizations(partial(analyse, settings))
    metrics = ["contrast_db", "cnr", "gcnr"]
    results = stack([result[metrics] for result in each]).merge(
        each[0].drop_vars(metrics), compat="override", join="exact"
    )
    results["lesion_power"] = lesion_power
    folder.save_results(results)

    from .report import publish  # matplotlib is slow to import, and workers never need it

    publish(settings, results, folder)
