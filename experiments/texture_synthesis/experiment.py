"""From the settings to the textures and their distances."""

from pathlib import Path

import numpy as np
import xarray as xr

from simfw import texture
from simfw.compute.memory import require_memory
from simfw.compute.threads import cores, pieces, thread_map
from simfw.formats.circles import Circle, read_circles
from simfw.parameters import InputError, require_extra
from simfw.report.table import Table
from simfw.runs import console
from simfw.runs.folder import RunFolder
from simfw.texture.grey import Grey
from simfw.texture.synthesis import check_synthesis

from .settings import Settings
from .sources import Source, files_of, frame_reader, require_kept, save_png, source_of


def simulated_sources(settings: Settings) -> list[Source]:
    from .simulated import linear_picture, sector_picture

    if settings.exemplar_size > 70:
        raise InputError("exemplar_size: the simulated images' regions hold at most 70 pixels")
    console.say("No regions are given, so the images are simulated.")
    linear, (sector, _) = linear_picture(settings.seed), sector_picture(settings.seed)
    circles = (
        (Circle("simulated_tissue", 110, 150, 50), linear),
        (Circle("simulated_lesion", 270, 100, 50), linear),
        (Circle("simulated_sector", 130, 200, 50), sector),
    )
    return [source_of(region, image, settings.exemplar_size) for region, image in circles]


def read_sources(settings: Settings, table: Path, folder: Path) -> list[Source]:
    regions, read = read_circles(table), frame_reader()
    files = files_of(regions, settings.images or table.parent)
    folders = ["references", "exemplars", *(f"candidates/{method}" for method in settings.synthesis)]
    pictures = [f"{place}/{region.name}.png" for place in folders for region in regions]
    figures = [f"fig{number}{page}.png" for number in (1, 2) for page in ("", "_2", "_3", "_4")]
    others = ["regions.csv", "methods.csv", "distances.csv", "distances.png"]
    require_kept([table, *files], folder, [*others, *figures, *pictures])
    return [
        source_of(region, read(file, region.frame), settings.exemplar_size)
        for region, file in zip(regions, files, strict=True)
    ]


def feature_set_for(settings: Settings, sources: list[Source]) -> "texture.FeatureSet":
    exemplars = [source.shown(source.exemplar) for source in sources]
    if settings.features is None:
        features = texture.FeatureSet.learn(exemplars, settings.seed)
    elif tuple((features := texture.FeatureSet.load(settings.features)).grey_range) != (0, 255):
        raise InputError(f"features: {settings.features} was not learnt from 8-bit images")
    if rated := [k for k, source in enumerate(sources) if source.region.synthesizability]:
        ratings = [sources[k].region.synthesizability for k in rated]
        features = features.with_synthesizability([exemplars[k] for k in rated], ratings)
    return features


def save_pictures(sources: list[Source], outputs: list[dict[str, Grey]], folder: Path) -> None:
    for source, by_method in zip(sources, outputs, strict=True):
        candidates = {f"candidates/{method}": output for method, output in by_method.items()}
        for place, values in ({"references": source.image, "exemplars": source.exemplar} | candidates).items():
            save_png(source.shown(values), folder / place / f"{source.region.name}.png")
    circles = [[name, f"{x:g}", f"{y:g}", f"{radius:g}"] for name, x, y, radius, *_ in (s.region for s in sources)]
    Table("regions", "Regions", ["name", "x", "y", "radius"], circles).write_csv(folder)


def run(settings: Settings, folder: RunFolder) -> None:
    require_extra("texture", "skimage", "sklearn")
    methods, shape = settings.synthesis, (settings.output_size,) * 2
    for method in methods.values():
        check_synthesis((settings.exemplar_size,) * 2, shape, method)
    table = settings.regions
    sources = simulated_sources(settings) if table is None else read_sources(settings, table, folder.path)
    require_memory(24 * len(sources) * len(methods) * settings.output_size**2, f"regions: {len(sources)} outputs")
    features = feature_set_for(settings, sources)

    def synthesized(k: int) -> dict[str, Grey]:
        return {
            name: texture.synthesize(sources[k].exemplar, shape, method, seed=settings.seed, realization=k)
            for name, method in methods.items()
        }

    every = range(len(sources))
    batches = (output for part in pieces(len(sources), cores()) for output in thread_map(synthesized, every[part]))
    outputs, distances = [], []
    for source, by_method in console.track(zip(sources, batches, strict=True), len(sources), "Regions"):
        outputs.append(by_method)
        exemplar = source.shown(source.exemplar)
        distances.append([features.distances(exemplar, source.shown(output)) for output in by_method.values()])

    regions = [source.region for source in sources]
    results = xr.Dataset(
        {
            "distance": (("image", "method", "feature"), [[list(d.values()) for d in row] for row in distances]),
            "exemplar": (("image", "exemplar_row", "exemplar_column"), [source.exemplar for source in sources]),
            "output": (("image", "method", "row", "column"), [list(by_method.values()) for by_method in outputs]),
        },
        {
            "image": np.array([region.name for region in regions], object),
            "method": np.array(list(methods), object),
            "feature": np.array(list(distances[0][0]), object),
        }
        | {key: ("image", [getattr(r, key) for r in regions], {"units": "pixel"}) for key in ("x", "y", "radius")},
    )
    if len(features.ratings):
        predicted = [features.features(source.shown(source.exemplar))["synthesizability"][0] for source in sources]
        results["synthesizability"] = ("image", predicted)
    folder.save_results(results)
    save_pictures(sources, outputs, folder.path)
    features.save(folder.path / "features.npz")

    from .report import publish  # matplotlib is slow to import

    publish(settings, sources, results, folder)
