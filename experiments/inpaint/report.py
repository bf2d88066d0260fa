"""Before and after."""

from functools import partial

import numpy as np
import xarray as xr
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from simfw import texture
from simfw.report.page import Plot, Section
from simfw.report.plots import PAGE, panels, show_grey
from simfw.report.table import Table
from simfw.runs.folder import RunFolder
from simfw.texture.grey import eight_bit

from .scene import Scene

_CAPTIONS = {
    "mask": "The image with the mask in yellow and, if it lies there, the exemplar's region in red; then the fills.",
    "labels": "The label map, and the images painted from it.",
}


def comparison(scene: Scene, outputs: xr.DataArray) -> Figure:
    rows, aspect = len(outputs) // 2 + 1, np.clip(outputs.shape[1] / outputs.shape[2], 0.25, 1.5)
    figure, grid = panels(rows, 2, PAGE, rows * (0.25 + aspect * PAGE / 2))
    first, *others = grid.flat
    if outputs["task"] == "mask":
        show_grey(first, eight_bit(np.asarray(scene.image), outputs.values), "Before")
        first.contour(np.asarray(scene.mask), [0.5], colors="yellow", linewidths=0.6)
        if (source := scene.sources[None]).image is scene.image:
            region = source.region
            first.add_artist(Circle((region.x, region.y), region.radius, fill=False, color="red", linewidth=0.6))
    else:
        ranks = np.unique(np.asarray(scene.labels), return_inverse=True)[1]
        show_grey(first, ranks, "Labels", (0, max(int(ranks.max()), 1)))
        first.images[0].set_cmap("cividis")
    for axes, output in zip(others, outputs, strict=False):
        show_grey(axes, eight_bit(output.values, outputs.values), str(output["method"].item()).upper())
    for axes in others[len(outputs) :]:
        axes.set_visible(False)
    return figure


def fills(scene: Scene, results: xr.Dataset) -> Table:
    rows = []
    for label, source in scene.sources.items():
        task, name = ("mask", "Mask") if label is None else ("labels", f"Label {label}")
        area = np.asarray(scene.mask if label is None else scene.labels == label)
        for output in results["inpainted"].sel(task=task):
            fill, exemplar = output.values[area].astype(float), source.exemplar.astype(float)
            numbers = fill.mean(), exemplar.mean(), fill.std(), exemplar.std()
            seam = f"{texture.seam_ratio(output.values, area):.2f}" if label is None else ""
            rows.append([name, str(output["method"].item()).upper(), *(f"{number:.4g}" for number in numbers), seam])
    columns = ["Area", "Method", "Mean", "Exemplar's", "SD", "Exemplar's", "Seam ratio"]
    return Table("fills", "The filled areas", columns, rows)


def publish(scene: Scene, results: xr.Dataset, folder: RunFolder) -> None:
    plots = [
        Plot(f"{task}_figure", _CAPTIONS[task], partial(comparison, scene, results["inpainted"].sel(task=task)))
        for task in results["task"].values
    ]
    table = fills(scene, results)
    sections = [
        Section("Pictures", "inpainted/ holds each result at its own size.", plots=plots),
        Section(
            "Fills",
            "The seam ratio is the mean step between neighbouring pixels across the mask's border, over that within "
            "five pixels of it. It is near 1 without a seam, and higher where two brightnesses meet.",
            [table],
        ),
    ]
    geometry = "run down the columns" if scene.apex is None else "meet at x = {:g}, y = {:g}".format(*scene.apex)
    folder.publish("Inpainting", f"Speckle from exemplars, in an image whose beams {geometry}.", sections, table)
