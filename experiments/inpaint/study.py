"""The settings, and the way from them to the filled images."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Self

import numpy as np
import xarray as xr
from pydantic import Field, model_validator

from simfw import texture
from simfw.parameters import InputError, Parameters, Seed
from simfw.runs import console
from simfw.texture.grey import Grey, eight_bit
from simfw.texture.synthesis.base import SMALLEST_EXEMPLAR, Synthesis

from ..texture_synthesis.sources import Syntheses, require_kept, save_png
from .scene import Scene, read_scene, simulated_scene

if TYPE_CHECKING:
    from simfw.runs.folder import RunFolder


class Settings(Parameters):
    synthesis: Syntheses
    seed: Seed
    image: Path | None
    frame: Annotated[int, Field(ge=0)] | None
    mask: Path | None
    labels: Path | None
    regions: Path | None
    apex: tuple[float, float] | None
    exemplar_size: Annotated[int, Field(ge=SMALLEST_EXEMPLAR, le=512)]
    match_brightness: bool

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if self.image is None and (self.mask is not None or self.frame is not None):
            raise InputError(f"image: {'a mask' if self.mask else 'frame'} needs one")
        if self.mask is None and self.labels is None:
            if self.image or self.regions or self.apex:
                raise InputError("mask: say what to fill, with mask=FILE or labels=FILE")
        elif self.regions is None:
            raise InputError("regions: say where the exemplars are, in a table with the columns x, y and radius")
        elif self.mask is None and not self.match_brightness:
            raise InputError("match_brightness: it is for a mask; labels always have their exemplars' brightness")
        return self


def filled(settings: Settings, scene: Scene, task: str, method: Synthesis) -> Grey:
    if task == "mask":
        return texture.inpaint(
            np.asarray(scene.image), np.asarray(scene.mask), scene.sources[None].exemplar, method, seed=settings.seed,
            match_brightness=settings.match_brightness, apex=scene.apex, exemplar_range=scene.range_of(None),
        )  # fmt: skip
    exemplars = {label: source.exemplar for label, source in scene.sources.items() if label is not None}
    ranges = {label: distance for label in exemplars if (distance := scene.range_of(label))}
    return texture.paint_labels(
        np.asarray(scene.labels), exemplars, method, image=scene.image, seed=settings.seed, apex=scene.apex,
        exemplar_ranges=ranges,
    )  # fmt: skip


def run(settings: Settings, folder: "RunFolder") -> None:
    methods = settings.synthesis
    for method in methods.values():
        method.check((settings.exemplar_size,) * 2)
    if settings.regions is None:
        console.say("No mask or labels are given, so the image is simulated.")
    scene = simulated_scene(settings) if settings.regions is None else read_scene(settings, settings.regions)
    maps = {task: values for task, values in (("mask", scene.mask), ("labels", scene.labels)) if values is not None}
    jobs = {f"inpainted/{task}_{name}.png": (task, method) for task in maps for name, method in methods.items()}
    inputs = [settings.image, settings.mask, settings.labels, settings.regions, *scene.files]
    require_kept(inputs, folder.path, [*jobs, "fills.csv", *(f"{task}_figure.png" for task in maps)])

    outputs = np.array([filled(settings, scene, *job) for job in console.track(jobs.values(), len(jobs), "Images")])
    pixels = ("row", "column")
    results = xr.Dataset(
        {"inpainted": (("task", "method", *pixels), outputs.reshape(len(maps), len(methods), *outputs.shape[1:]))}
        | {name: (pixels, values) for name, values in (maps | {"image": scene.image}).items() if values is not None},
        {"task": np.array(list(maps), object), "method": np.array(list(methods), object)},
    )
    folder.save_results(results)
    for name, output in zip(jobs, outputs, strict=True):
        save_png(output if output.dtype == np.uint16 else eight_bit(output, outputs), folder.path / name)

    from .report import publish  # matplotlib is slow to import

    publish(scene, results, folder)
