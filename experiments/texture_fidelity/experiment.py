"""The simulated images, and the measures of what is synthesized from them."""

import math
from typing import NamedTuple

import numpy as np
import xarray as xr
from scipy import ndimage, stats

import simfw
from simfw import texture
from simfw.acoustics.boxes import bounding_box
from simfw.compute.threads import thread_map
from simfw.imaging.beamform import check_imaging
from simfw.parameters import Floats, InputError
from simfw.runs import console
from simfw.runs.folder import RunFolder
from simfw.texture.grey import Grey
from simfw.texture.synthesis import check_synthesis

from .settings import PHANTOM_MARGIN, YARDSTICK, Settings

NEAR_COPY = 0.25  # standard deviations of the exemplar
_GAIN_SCALE = 1e-3


class Outcome(NamedTuple):
    """What one method made of one source, as pictures."""

    uniform: Grey
    with_lesion: Grey


def simulated_envelopes(settings: Settings) -> Floats:
    """(realization, source or yardstick, row, column), with a gain that makes the background's mean power 1."""
    layout, simulation, (rows, columns) = settings.layout, settings.simulation, settings.layout.shape
    x = (np.arange(columns) - columns // 2) * settings.pixel
    z = (np.arange(rows) - rows // 2) * settings.pixel + settings.depth
    lesion = simfw.Cylinder(
        x=x[layout.lesion_column], z=settings.depth, radius=layout.radius * settings.pixel,
        contrast_db=settings.contrast_db,
    )  # fmt: skip
    wide, deep = ((axis[0] - PHANTOM_MARGIN, axis[-1] + PHANTOM_MARGIN) for axis in (x, z))
    phantom = simfw.Speckle(
        x=wide, y=(0, 0), z=deep, lesions=(lesion,), per_cell=settings.per_cell, f_number=settings.f_number
    )
    scan, aperture = simfw.linear_scan(x, z), simfw.Aperture(f_number=settings.f_number, window="hann")
    if (needed := np.ptp(x) + z[-1] / settings.f_number / 2) > (width := np.ptp(simulation.receiver.centers[:, 0])):
        raise InputError(
            f"probe: it is {width * 1e3:.1f} mm wide, and even speckle over the image needs {needed * 1e3:.1f} mm; "
            "lower pixel, depth or the sizes, or raise f_number"
        )
    check_imaging(simulation.geometry(bounding_box(phantom.box)), scan, aperture, [simfw.DAS()])

    def envelope(realization: int) -> Floats:
        scatterers = phantom.scatterers(
            settings.probe, settings.pulse, seed=settings.seed, realization=realization, medium=settings.medium
        )
        data = simulation.run(scatterers)
        if isinstance(settings.pulse.drive, simfw.Chirp):
            data = simfw.matched_filter(data, settings.pulse)
        image = np.abs(simfw.beamform(data, scan, aperture=aperture, device=settings.device).values).astype(float)
        power = np.mean(image**2, axis=1, where=layout.outside())
        return np.asarray(image / np.sqrt(ndimage.gaussian_filter1d(power, _GAIN_SCALE / settings.pixel))[:, None])

    count = 2 * settings.realizations
    return np.reshape(list(console.track(map(envelope, range(count)), count, "Simulations")), (-1, 2, rows, columns))


def measures(settings: Settings, exemplar: Grey, outcome: Outcome) -> dict[str, float]:
    envelope, lesion = settings.envelope(outcome.uniform), settings.envelope(outcome.with_lesion)
    inside, outside = lesion[settings.layout.inside()], lesion[settings.layout.outside()]
    axial, lateral = simfw.speckle_size(xr.DataArray(envelope, dims=("z", "x")))
    errors = texture.copy_errors(exemplar, outcome.uniform)
    power = np.mean(envelope**2)
    return {
        "rayleigh_distance": stats.kstest(envelope.ravel(), stats.rayleigh(scale=math.sqrt(power / 2)).cdf).statistic,
        "envelope_snr": envelope.mean() / envelope.std(),
        "level_db": 10 * math.log10(power),
        "axial_size": axial * settings.pixel,
        "lateral_size": lateral * settings.pixel,
        "contrast_db": simfw.contrast_db(inside, outside),
        "gcnr": simfw.gcnr(inside, outside),
        "verbatim_share": float(np.mean(errors == 0)),
        "near_copy_share": float(np.mean(errors < NEAR_COPY)),
        "nearest_window_error": errors.mean(),
    }


def run(settings: Settings, folder: RunFolder) -> None:
    layout, shape = settings.layout, (settings.output_size,) * 2
    for method in settings.synthesis.values():
        check_synthesis((settings.exemplar_size,) * 2, layout.shape, method)
    pictures = settings.picture(simulated_envelopes(settings))

    def outcomes_of(k: int) -> list[Outcome]:
        source, independent = pictures[k]
        exemplars = {0: layout.uniform(source, settings.exemplar_size), 1: layout.in_lesion(source)}
        # Each realization has seeds of its own, also where the function takes no realization.
        seed = int(np.random.SeedSequence([settings.seed, k]).generate_state(1)[0])
        synthesized = thread_map(
            lambda method: Outcome(
                texture.synthesize(exemplars[0], shape, method, seed=seed),
                texture.paint_labels(layout.lesion().astype(int), exemplars, method, seed=seed + 1),
            ),
            settings.synthesis.values(),
        )
        return [Outcome(layout.uniform(independent, settings.output_size), independent), *synthesized]

    count = settings.realizations
    outcomes = list(console.track(map(outcomes_of, range(count)), count, "Syntheses"))
    rows = [
        [measures(settings, layout.uniform(source, settings.exemplar_size), outcome) for outcome in by_method]
        for source, by_method in zip(pictures[:, 0], outcomes, strict=True)
    ]
    results = xr.Dataset(
        {
            name: (("method", "realization"), np.transpose([[m[name] for m in row] for row in rows]))
            for name in rows[0][0]
        },
        {"method": np.array([YARDSTICK, *settings.synthesis], object), "realization": np.arange(count)},
    )
    for name in ("axial_size", "lateral_size"):
        results[name].attrs["units"] = "m"
    folder.save_results(results)

    from .report import publish  # matplotlib is slow to import

    publish(settings, results, pictures[0, 0], outcomes, folder)
