"""From a table of regions and a folder of images to exemplars."""

from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import islice
from pathlib import Path, PureWindowsPath
from typing import Annotated, NamedTuple

from PIL import Image
from pydantic import Field

from simfw.formats.circles import Circle
from simfw.formats.images import image_files, open_image
from simfw.parameters import Identifier, InputError, about
from simfw.texture.exemplars import cut_exemplar
from simfw.texture.grey import Grey, as_grey, eight_bit
from simfw.texture.synthesis import AnySynthesis

Syntheses = Annotated[dict[Identifier, AnySynthesis], Field(min_length=1)]


class Source(NamedTuple):
    region: Circle
    image: Grey
    exemplar: Grey

    def shown(self, values: Grey) -> Grey:
        """In 8 bits, on the same grey scale for everything that comes from this image."""
        return eight_bit(values, self.image)


def source_of(region: Circle, image: Grey, size: int) -> Source:
    with about(f"regions: {region.name}"):
        exemplar = cut_exemplar(image, region.x, region.y, size, radius=region.radius, apex=region.apex)
    return Source(region, image, exemplar)


def read_frame(path: Path, frame: int | None, how_to_choose: str) -> Grey:
    stream = open_image(path, only_the_scan=True)
    if frame is None and stream.length > 1:
        raise InputError(f"{path} has {stream.length} frames; choose one, from 0, with {how_to_choose}")
    if (frame or 0) >= stream.length:
        raise InputError(f"{path} has no frame {frame}: its last is {stream.length - 1}")
    return as_grey(next(islice(stream.frames, frame or 0, None)), str(path))


def frame_reader() -> Callable[[Path, int | None], Grey]:
    """Reads each frame once, however many regions it has."""
    return lru_cache(None)(lambda path, frame: read_frame(path, frame, "a column 'frame' in the regions"))


def files_of(regions: list[Circle], place: Path) -> list[Path]:
    """The image of each region. ``place`` is a folder, or the one image that all regions are in."""
    place, listed = place.expanduser(), list[Path]()

    def file_of(region: Circle) -> Path:
        given = PureWindowsPath(region.file or region.name)  # takes either slash
        if region.file and (path := place / given.as_posix()).is_file():
            return path
        if not listed:
            listed.extend(image_files(place))
        if not region.file and len(listed) == 1:
            return listed[0]
        matches = [file for file in listed if given.name.casefold() in (file.name.casefold(), file.stem.casefold())]
        if len(matches) > 1:
            raise InputError(f"regions: {given.name!r} may be {matches[0].name} or {matches[1].name}; say which")
        if not matches:
            hint = "" if region.file else "; name each region's image in a column 'file'"
            raise InputError(f"regions: there is no image {given.name!r} in {place}{hint}")
        return matches[0]

    return [file_of(region) for region in regions]


def require_kept(inputs: Iterable[Path | None], folder: Path, outputs: Iterable[str]) -> None:
    """Raise if one of these files of the run would replace one that it reads."""
    read = {path.expanduser().resolve() for path in inputs if path is not None}
    if clash := next((name for name in outputs if (folder / name).resolve() in read), None):
        raise InputError(f"hydra.run.dir: the run would overwrite its own input {folder / clash}; choose another")


def save_png(values: Grey, path: Path) -> None:
    """From the pixels alone, so that none of the source's metadata comes along."""
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(values).save(path)
