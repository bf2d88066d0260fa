"""The settings, the simulated images, and the measures of what is synthesized from them."""

import math
from typing import TYPE_CHECKING, Annotated, NamedTuple, Self

import numpy as np
import xarray as xr
from pydantic import Field, model_validator
from scipy import ndimage, stats

import simfw
from simfw import texture
from simfw.acoustics.boxes import bounding_box
from simfw.compute.threads import thread_map
from simfw.imaging.beamform import check_imaging
from simfw.parameters import Floats, InputError, Length, Seed, within
from simfw.runs import console
from simfw.runs.settings import Acquisition
from simfw.texture.grey import Grey, cast
from simfw.texture.synthesis import check_synthesis

from ..texture_synthesis.sources import Syntheses
from .layout import Layout

if TYPE_CHECKING:
    from simfw.runs.folder import RunFolder

YARDSTICK = "independent"
NEAR_COPY = 0.25  # standard deviations of the exemplar
_HEADROOM_DB = 12  # above the stronger RMS envelope, which a Rayleigh variable exceeds once in 8 million
_PHANTOM_MARGIN, _GAIN_SCALE = 3e-3, 1e-3


class Settings(Acquisition):
    synthesis: Syntheses
    seed: Seed
    realizations: Annotated[int, Field(ge=1, le=1000)]
    f_number: Annotated[float, Field(ge=0.25, le=50)]
    pixel: Annotated[float, within(1e-6, 2e-3, "metres")]
    depth: Length
    contrast_db: Annotated[float, within(-30, 30, "dB")]
    per_cell: Annotated[float, Field(gt=0)]
    dynamic_range_db: Annotated[float, within(20, 200, "dB")] | None
    exemplar_size: Annotated[int, Field(ge=16, le=256)]
    output_size: Annotated[int, Field(ge=16, le=512)]

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if self.output_size < self.exemplar_size:
            raise InputError("output_size: must be at least exemplar_size")
        if YARDSTICK in self.synthesis:
            raise InputError(f"synthesis: the name {YARDSTICK} is taken by the yardstick")
        if self.depth <= (least := self.layout.shape[0] / 2 * self.pixel + _PHANTOM_MARGIN):
            raise InputError(f"depth: must be above {least:g} metres, for the phantom to lie in front of the probe")
        return self

    @property
    def layout(self) -> Layout:
        return Layout(self.exemplar_size, self.output_size)

    @property
    def white_db(self) -> float:
        return _HEADROOM_DB + max(self.contrast_db, 0)

    def picture(self, envelope: Floats) -> Grey:
        if (span := self.dynamic_range_db) is None:
            return envelope
        level_db = 20 * np.log10(np.maximum(envelope, 1e-12)) - self.white_db
        return cast(255 * (1 + level_db / span), np.dtype(np.uint8), 0, 255)

    def envelope(self, picture: Grey) -> Floats:
        if (span := self.dynamic_range_db) is None:
            return picture
        return np.asarray(10 ** (((picture / 255 - 1) * span + self.white_db) / 20))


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
    wide, deep = ((axis[0] - _PHANTOM_MARGIN, axis[-1] + _PHANTOM_MARGIN) for axis in (x, z))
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
        image = np.abs(simfw.beamform(data, scan, aperture=aperture).values).astype(float)
        power = np.mean(image**2, axis=1, where=layout.outside())
        return np.asarray(image / np.sqrt(ndimage.gaussian_filter1d(power, _GAIN_SCALE / settings.pixel))[:, None])

    count = 2 * settings.realizations
    return np.reshape(list(console.track(map(envelope, range(count)), count, "Simulations")), (-1, 2, rows, columns))


def measures(settings: Settings, exemplar: Grey, outcome: Outcome) -> dict[str, float]:
    envelope, lesion = settings.envelope(outcome.uniform), settings.envelope(outcome.with_lesion)
    inside, outside = lesion[settings.layout.inside()], lesion[settings.layout.outside()]
    (axial, lateral), errors = texture.speckle_size(envelope), texture.copy_errors(exemplar, outcome.uniform)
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


def run(settings: Settings, folder: "RunFolder") -> None:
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
