"""What is measured."""

from functools import partial

import numpy as np
import xarray as xr

import simfw
from simfw.acquisition.channel_data import coordinate
from simfw.runs import console
from simfw.runs.folder import RunFolder
from simfw.runs.realizations import stack

from ..cyst_sweep import experiment as cyst_sweep
from .settings import Settings
from .targets import check_gradient, check_point, gradient_levels, point_images


def analyse(settings: Settings, data: xr.DataArray, realization: int) -> xr.Dataset:
    from scipy.stats import rankdata  # slow to import

    regions = settings.regions
    images = cyst_sweep.sweeper(settings, data, realization)[0](settings.methods, snr_db=settings.snr_db)
    metrics = simfw.measure(images, regions.inside, regions.outside, bins=settings.gcnr_bins)
    fair = simfw.measure(simfw.match_histogram(images, images[0].drop_vars("method")), regions.inside, regions.outside)
    # With ranks for intensities, no change of dynamic range can pass for one of speckle size.
    outside, sizes = regions.outside.mask(images), np.empty((*images.shape[:2], 2))
    for at in np.ndindex(images.shape[:2]):
        ranks = xr.zeros_like(outside, float)
        ranks.values[outside.values] = rankdata(images.values[at][outside.values])
        sizes[at] = simfw.speckle_size(ranks**0.5, outside)
    metrics = metrics.assign(matched_contrast_db=fair.contrast_db, matched_cnr=fair.cnr)
    for k, axis in enumerate(("axial", "lateral")):
        metrics[f"{axis}_speckle_size"] = coordinate(("method", "snr_db"), sizes[..., k], "m")
    return metrics.assign(example=images) if realization == 0 else metrics


def against_smoothing(results: xr.Dataset, baseline: list[str]) -> xr.DataArray:
    """gCNR less that of DAS when it is smoothed to the same speckle size, with its paired interval.

    A method with finer speckle than DAS is set against DAS. For one that is coarser than the baseline gets, NaN.
    """
    sizes, equals = results.speckle_size.mean("realization"), xr.full_like(results.gcnr, np.nan)
    for level in results.snr_db.values:
        steps, curves = sizes.loc[baseline, level].values, results.gcnr.loc[baseline, level].values
        rising = steps >= np.fmax.accumulate(steps)
        if rising.any():
            wanted = sizes.loc[:, level].values
            found = [np.interp(wanted, steps[rising], curve[rising], right=np.nan) for curve in curves.T]
            equals.loc[:, level] = np.transpose(found)
    return with_interval(results.gcnr, equals)


def with_interval(values: xr.DataArray, reference: xr.DataArray) -> xr.DataArray:
    both = xr.concat(xr.broadcast(values, reference), "pair").rename(method="of", pair="method")
    difference = simfw.paired_difference(both.assign_coords(method=["ours", "theirs"]), "theirs")
    bounds = difference.sel({"method": "ours"}, drop=True).rename(of="method")[["mean", "low", "high"]]
    return bounds.to_dataarray("bound").assign_coords(bound=np.array(["estimate", "low", "high"], object))


def run(settings: Settings, folder: RunFolder) -> None:
    methods = settings.methods
    cyst_sweep.check(settings)
    checks = {f"gradients.{name}": partial(check_gradient, gradient) for name, gradient in settings.gradients}
    for name, check in ({"point": partial(check_point, settings.point)} | checks).items():
        try:
            check(settings, methods)
        except simfw.InputError as error:
            raise simfw.InputError(f"{name}.{error}") from error

    results = simfw.map_realizations(analyse, settings, examples=["example"])
    results["speckle_size"] = (results.axial_speckle_size * results.lateral_speckle_size) ** 0.5
    results["gcnr_over_das"] = with_interval(results.gcnr, results.gcnr.sel({"method": "das"}, drop=True))
    results["gcnr_over_smoothing"] = against_smoothing(results, list(settings.baseline))

    point = point_images(settings.point, settings, methods)
    results = results.assign(simfw.point_resolution(point, (settings.point.x, settings.point.z)))
    results["resolution_cells"] = simfw.resolution_cells(
        settings.regions.inside.mask(results.example), results.cell_area
    )
    results = results.assign(point=point.rename(z="point_z", x="point_x"))
    for name, gradient in settings.gradients:
        count = gradient.realizations
        runs = console.track(
            map(partial(gradient_levels, gradient, settings, methods), range(count)), count, f"The {name} gradient"
        )
        levels = stack(list(runs)).mean("realization").rename({gradient.along: f"{name}_position"})
        results = results.assign({f"{name}_{key}": values for key, values in levels.items()})
    results["dynamic_range_slope"] = (results.lateral_slope + results.axial_slope) / 2
    folder.save_results(results)

    from .report import publish  # matplotlib is slow to import, and workers never need it

    publish(settings, results, folder)
