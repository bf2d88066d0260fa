"""From the settings to the filled images."""

import numpy as np
import xarray as xr

from simfw import texture
from simfw.runs import console
from simfw.runs.folder import RunFolder
from simfw.texture.grey import Grey, eight_bit
from simfw.texture.synthesis.base import Synthesis

from ..texture_synthesis.sources import require_kept, save_png
from .scene import Scene, read_scene, simulated_scene
from .settings import Settings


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


def run(settings: Settings, folder: RunFolder) -> None:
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
