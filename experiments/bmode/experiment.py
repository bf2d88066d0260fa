"""From the settings to the images."""

import time

import numpy as np
import xarray as xr

import simfw
from simfw.acoustics.boxes import bounding_box
from simfw.imaging.beamform import check_imaging
from simfw.runs import console
from simfw.runs.folder import RunFolder
from simfw.runs.settings import AutoScan

from .auto_scan import covering_scan
from .settings import Settings


def run(settings: Settings, folder: RunFolder) -> None:
    simulation, motion, methods = settings.simulation, settings.motion, settings.method
    if motion.frames == 1 and any(motion.velocity):
        raise simfw.InputError("motion.velocity: it needs motion.frames above 1")
    scatterers = settings.phantom.scatterers(settings.probe, settings.pulse, seed=settings.seed, medium=settings.medium)
    if len(scatterers) == 0:
        raise simfw.InputError("phantom: it has no scatterers")
    times = motion.interval * np.arange(motion.frames)
    swept = np.concatenate([frame.positions for frame in scatterers.moving(motion.velocity, np.unique(times[[0, -1]]))])
    simulation.require_in_front(swept, "phantom")
    if isinstance(settings.scan, AutoScan):
        is_axial = any(isinstance(method, simfw.DMAS | simfw.SLSC) for method in methods.values())
        scan = covering_scan(simulation, swept, 12 if is_axial else 4)
    else:
        scan = settings.scan.build()
    check_imaging(simulation.geometry(bounding_box(swept)), scan, settings.aperture, methods.values())

    def images_at(moment: float) -> xr.DataArray:
        data = simulation.run(scatterers.moving(motion.velocity, moment)[0])
        if isinstance(settings.pulse.drive, simfw.Chirp):
            data = simfw.matched_filter(data, settings.pulse)
        return simfw.envelopes(data, scan, methods, aperture=settings.aperture, device=settings.device)

    console.say(f"{len(scatterers):,} scatterers, onto {' × '.join(map(str, scan.shape))} pixels")
    start = time.perf_counter()
    envelope = xr.concat(list(console.track(map(images_at, times), len(times), "Frames")), "frame")
    seconds = time.perf_counter() - start
    results = xr.Dataset({"envelope": envelope}, {"frame_time": ("frame", times, {"units": "s"})})
    folder.save_results(results)

    from .report import publish  # matplotlib is slow to import

    publish(settings, results.envelope, len(scatterers), seconds, folder)
