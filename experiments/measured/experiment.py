"""From the recording to each frame's images and metrics."""

from pathlib import Path

import numpy as np
import xarray as xr

import simfw
from simfw.acquisition.channel_data import Geometry, geometry_of
from simfw.formats.stored_arrays import open_array
from simfw.imaging.apertures import ArrayOutline
from simfw.imaging.beamform import check_imaging
from simfw.imaging.scans import Scan
from simfw.metrics.regions import Region
from simfw.parameters import Floats
from simfw.runs import console
from simfw.runs.folder import RunFolder
from simfw.runs.settings import AutoScan

from .scans import along_beams, covering_scan, recorded_depths
from .settings import BeamScan, Levels, Settings


def chosen_frames(settings: Settings, data: xr.DataArray) -> xr.DataArray:
    if "frame" not in data.dims:
        data = data.expand_dims(frame=[0])
    if settings.frames is None:
        return data
    if max(settings.frames) >= len(data):
        raise simfw.InputError(f"frames: the recording has the frames 0 to {len(data) - 1}, not {max(settings.frames)}")
    return data.isel(frame=list(dict.fromkeys(settings.frames)))


def levels_db(levels: Levels, file: Path, frames: int) -> Floats:
    """Each frame's level."""
    ratios = np.ravel(open_array(file, levels.variable)[()]).astype(float)
    if len(ratios) != frames or frames % levels.frames:
        raise simfw.InputError(f"levels: {len(ratios)} values for {frames} frames, which come {levels.frames} a level")
    if not (np.isfinite(ratios) & (ratios > 0)).all():
        raise simfw.InputError(f"levels.variable: {levels.variable} must hold power ratios above 0, not decibels")
    return np.repeat(10 * np.log10(ratios.reshape(-1, levels.frames).mean(axis=1)), levels.frames)


def scan_of(settings: Settings, geometry: Geometry) -> Scan:
    if isinstance(settings.scan, AutoScan):
        return covering_scan(geometry, settings.regions)
    return along_beams(settings.scan, geometry) if isinstance(settings.scan, BeamScan) else settings.scan.build()


def viewed(settings: Settings, images: xr.DataArray) -> xr.DataArray:
    """On (z, x), within the view. NaN outside a sector."""
    images = (simfw.scan_convert(images) if "azimuth" in images.dims else images).sortby(["z", "x"])
    if settings.view is not None:
        images = images.sel(x=slice(*settings.view.x), z=slice(*settings.view.z))
        if min(images.sizes["x"], images.sizes["z"]) < 2:
            raise simfw.InputError("view: it lies outside the scan")
    return images


def check_region(name: str, region: Region, pixels: xr.DataArray, geometry: Geometry) -> None:
    mask = region.mask(pixels, name)
    if pixels.where(mask, 0).isnull().any():
        raise simfw.InputError(f"{name}: it reaches outside the sector")
    z, (nearest, farthest) = mask["z"].where(mask), recorded_depths(geometry)
    if z.max() > farthest:
        raise simfw.InputError(
            f"{name}: z from {z.min():.3g} to {z.max():.3g} m is not all in the record, whose {len(geometry.time)} "
            f"samples hold the depths {nearest:.3g} to {farthest:.3g} m; are its axes and times right?"
        )


def coherence(settings: Settings, frame: xr.DataArray, outside: xr.DataArray) -> xr.Dataset:
    """In the outside region, on at most 64 × 64 of its pixels."""
    geometry, box = geometry_of(frame), outside.isel(z=outside.any("x"), x=outside.any("z"))
    box = box.thin({axis: -(-box.sizes[axis] // 64) for axis in "zx"})
    array, waves = ArrayOutline.of(geometry.elements), geometry.wavefronts
    if not array.is_single_row or array.elements < 2:
        return xr.Dataset()
    focused = simfw.focus(frame, simfw.linear_scan(box["x"], box["z"]), aperture=settings.aperture)
    active = float((focused.weight > 0).sum("receive").where(box).mean())
    if active < 2:
        return xr.Dataset()
    found = xr.Dataset({"lag_one_coherence": simfw.lag_one_coherence(focused, box), "active_elements": active})
    # Only a synthetic aperture is in focus everywhere, as the SNR's formula assumes.
    if len(waves.times) == array.elements and not waves.focal_distances.any():
        found["implied_snr_db"] = simfw.implied_snr_db(found.lag_one_coherence, active)
    return found


def analyse(settings: Settings, frame: xr.DataArray, scan: Scan) -> tuple[xr.Dataset, xr.DataArray]:
    """The metrics, and the envelopes with the largest sample as their unit."""
    frame = frame.compute()
    if not 0 < (peak := max(float(frame.real.max(skipna=False)), -float(frame.real.min()))) < np.inf:
        raise simfw.InputError(f"recording: frame {int(frame.frame)} is all zeros, or holds NaN or infinity")
    frame = frame / peak
    if settings.band is not None:
        frame = simfw.band_pass(frame, settings.band)
    groups = [
        simfw.envelopes(frame, scan, methods, aperture=(settings.aperture, receive), device=settings.device)
        for receive, methods in settings.by_aperture.items()
    ]
    images = viewed(settings, xr.concat(groups, "method").sel({"method": list(settings.methods)})).fillna(0)
    if (regions := settings.regions) is None:
        return xr.Dataset(), images
    das = images.sel({"method": "das"})
    for name, region in regions:
        if (share := (region.values(das) == 0).mean()) > 0:
            raise simfw.InputError(
                f"regions.{name}: {share:.1%} of it has no signal, since it lies outside the record or beyond the "
                "aperture's reach; aperture.f_number=null takes the whole array"
            )
    metrics = simfw.measure(images, regions.inside, regions.outside, bins=settings.gcnr_bins)
    if "x" in scan.axes:  # a sector's apertures are not those of its converted pixels
        metrics = metrics.merge(coherence(settings, frame, regions.outside.mask(das)), compat="override")
    return metrics, images


def run(settings: Settings, folder: RunFolder) -> None:
    sequence, file, regions = settings.described_sequence, settings.recording.file(), settings.regions
    data = chosen_frames(settings, settings.recording.open(file, sequence))
    geometry = geometry_of(data)
    scan = scan_of(settings, geometry)
    for receive, methods in settings.by_aperture.items():
        check_imaging(geometry, scan, (settings.aperture, receive), methods.values())
    pixels = viewed(settings, xr.DataArray(np.ones(scan.shape), scan.axes | scan.constants, list(scan.axes)))
    if regions is None:
        data = data[:1]
    else:
        for name, region in regions:
            check_region(f"regions.{name}", region, pixels, geometry)
        regions.masks(pixels)
    snr_db = None if settings.levels is None else levels_db(settings.levels, file, len(data))
    shown = 0 if snr_db is None else int(snr_db.argmax())

    each = []
    for k in console.track(range(len(data)), len(data), "Frames"):
        metrics, images = analyse(settings, data[k], scan)
        each.append(metrics.assign_coords(frame=data.frame[k]))
        if k == shown:
            example = images.rename(frame="example_frame")
    results = xr.concat(each, "frame", data_vars="all", coords="minimal", compat="override", join="exact")
    results = results.transpose(..., "frame").assign(example=example)
    if snr_db is not None:
        results.coords["snr_db"] = ("frame", snr_db, {"units": "dB"})
    if regions is not None:
        intervals = [
            simfw.bootstrap_interval(image, regions.inside, regions.outside, bins=settings.gcnr_bins)
            for image in example
        ]
        bounds = xr.concat(intervals, example["method"], data_vars="all", coords="minimal", compat="override")
        results = results.assign({f"example_{name}": values for name, values in bounds.items()})
    folder.save_results(results)

    from .report import publish  # matplotlib is slow to import

    publish(settings, results, file.name, geometry, folder)
