"""What is to be filled, and from which exemplars: read from files, or simulated."""

import math
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from PIL import Image
from scipy import ndimage

from simfw.formats.circles import Circle, read_circles
from simfw.parameters import InputError, Mask
from simfw.texture.exemplars import cut_exemplar
from simfw.texture.grey import Grey, sides
from simfw.texture.sector import Apex

from ..texture_synthesis.sources import Source, files_of, frame_reader, read_frame, source_of

if TYPE_CHECKING:
    from .settings import Settings


class Scene(NamedTuple):
    image: Grey | None
    apex: Apex | None
    mask: Mask | None
    labels: Grey | None
    sources: dict[int | None, Source]  # by label; None is the mask's
    files: list[Path]

    def range_of(self, label: int | None) -> float | None:
        """How far from the apex the exemplar was cut, if it comes from this sector."""
        source = self.sources[label]
        if self.apex is None or source.image is not self.image:
            return None
        return math.dist(self.apex, (source.region.x, source.region.y))


def simulated_scene(settings: "Settings") -> Scene:
    """The mask covers the picture's cyst. The labels draw an organ with two vessels into its sector."""
    from ..texture_synthesis.simulated import sector_picture

    image, apex = sector_picture(settings.seed)
    y, x = np.indices(image.shape)
    labels = np.ones(image.shape, np.uint8)
    labels[np.hypot((x - 220) / 135, (y - 0.2 * x - 150) / 75) < 1] = 2
    labels[(np.hypot(x - 190, y - 185) < 18) | (np.hypot((x - 280) / 2, y - 215) < 12)] = 3
    tissue = source_of(Circle("tissue", 170, 200, 60, apex=apex), image, settings.exemplar_size)
    sources: dict[int | None, Source] = {None: tissue, 1: tissue}
    for label, name, gain in ((2, "darker_tissue", 0.7), (3, "blood", 0.15)):
        sources[label] = Source(tissue.region._replace(name=name), image, (gain * tissue.exemplar).astype(np.uint8))
    return Scene(
        image, apex, np.hypot(x - 360, y - 220) < 42, labels * ndimage.binary_fill_holes(image > 0), sources, []
    )


def read_scene(settings: "Settings", table: Path) -> Scene:
    regions, read = read_circles(table), frame_reader()
    image = None if settings.image is None else read_frame(settings.image, settings.frame, "frame=")
    mask = None if settings.mask is None else _read_mask(settings.mask)
    labels = None if settings.labels is None else _read_labels(settings.labels)
    for name, values in (("mask", mask), ("labels", labels)):
        if values is not None and image is not None and values.shape != image.shape:
            raise InputError(f"{name}: it has {sides(values.shape)} pixels, and the image {sides(image.shape)}")

    sources, files = dict[int | None, Source](), []
    for region in regions:
        label = _label_of(region, mask is not None, labels is not None)
        if label in sources:
            what = "the mask" if label is None else f"label {label}"
            raise InputError(f"regions: {sources[label].region.name} and {region.name} are both for {what}; keep one")
        file = _file_of(region, settings.image, table)
        if image is not None and file == settings.image and region.frame in (None, settings.frame or 0):
            source = source_of(region._replace(apex=region.apex or settings.apex), image, settings.exemplar_size)
            if label is None and _touches(source, mask):
                raise InputError(f"regions: the exemplar of {region.name} overlaps the mask")
        else:
            source = source_of(region, read(file, region.frame), settings.exemplar_size)
        sources[label] = source
        files.append(file)
    if mask is not None and None not in sources:
        raise InputError("regions: the mask needs one without a label")
    return Scene(image, settings.apex, mask, labels, sources, files)


def _file_of(region: Circle, image: Path | None, table: Path) -> Path:
    if image is not None and region.file.casefold() in ("", image.name.casefold(), image.stem.casefold()):
        return image
    [file] = files_of([region], table.parent)
    return image if image is not None and file.samefile(image.expanduser()) else file


def _touches(source: Source, mask: Mask | None) -> bool:
    region = source.region
    return bool(cut_exemplar(np.asarray(mask), region.x, region.y, len(source.exemplar), apex=region.apex).any())


def _label_of(region: Circle, has_mask: bool, has_labels: bool) -> int | None:
    if not has_labels or (has_mask and not region.label):
        return None
    with suppress(ValueError):
        if (label := float(region.label.replace(",", "."))).is_integer():
            return int(label)
    raise InputError(f"regions: {region.name} needs a whole number in a column 'label', not {region.label!r:.40}")


def _read_labels(path: Path) -> Grey:
    """In a palette image, labels are the indices and not their colours."""
    values = read_frame(path, None, "a file of its own")
    with suppress(OSError), Image.open(path.expanduser()) as picture:
        if picture.mode == "P":
            return np.array(picture)
    return values


def _read_mask(path: Path) -> Mask:
    values = read_frame(path, None, "a file of its own")
    return np.asarray(values > values.max() / 2)
