"""The images that a study shows, from a folder of references and candidates."""

import io
import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from simfw.formats.circles import read_circles
from simfw.formats.images import image_files, open_image
from simfw.parameters import InputError
from simfw.texture.grey import as_grey, eight_bit, sides

Pixels = NDArray[np.uint8]
Circle = tuple[float, float, float]  # column, row and radius, in pixels

MOST_METHODS = 12
LONGEST_SIDE = 4096
_EXEMPLAR_SIDE = 64


class Stimulus(NamedTuple):
    reference: Pixels
    circle: Circle | None
    exemplar: Pixels  # never shown; the realism predictor measures the patches against it
    patches: dict[str, Pixels]  # by method


@dataclass(frozen=True)
class Stimuli:
    images: dict[str, Stimulus]

    @property
    def methods(self) -> list[str]:
        return list(next(iter(self.images.values())).patches)


def read_stimuli(folder: str | Path) -> Stimuli:
    """From references/NAME.png and candidates/METHOD/NAME.png, and if there, regions.csv and exemplars/NAME.png."""
    folder = Path(folder).expanduser()
    for part in ("references", "candidates"):
        if not (folder / part).is_dir():
            raise InputError(
                f"{folder} has no folder {part}; a study needs references/NAME.png and candidates/METHOD/NAME.png"
            )
    references = _named_files(folder / "references")
    methods = sorted(
        path for path in (folder / "candidates").iterdir() if path.is_dir() and not path.name.startswith(".")
    )
    if not 2 <= len(methods) <= MOST_METHODS:
        raise InputError(
            f"{folder / 'candidates'} must hold 2 to {MOST_METHODS} folders, one per method, not {len(methods)}"
        )
    method_names = _names([method.name for method in methods], folder / "candidates")
    sources = [*methods, *([folder / "exemplars"] if (folder / "exemplars").is_dir() else [])]
    files = [_named_files(source) for source in sources]
    for source, found in zip(sources, files, strict=True):
        _require_same_names(found, references, source)
    circles = _circles(folder / "regions.csv", references)

    images = {}
    for name, file in references.items():
        reference, *others = _on_one_scale([file, *(found[name] for found in files)])
        patches = dict(zip(method_names, others, strict=False))
        if len({patch.shape for patch in patches.values()}) > 1:
            sizes = ", ".join(f"{method} {sides(patch.shape)}" for method, patch in patches.items())
            raise InputError(f"the candidates for {name} differ in size, which would give their methods away: {sizes}")
        circle, exemplar = circles.get(name), others[-1] if len(others) > len(methods) else reference
        if circle:
            (x, y, radius), (rows, columns) = circle, reference.shape
            if not (radius - 1 <= x <= columns - radius and radius - 1 <= y <= rows - radius):
                raise InputError(
                    f"{folder / 'regions.csv'}: the circle of {name} leaves its {columns} columns and {rows} rows"
                )
            if exemplar is reference and others[0].shape != reference.shape:
                top, left = (max(round(centre) - _EXEMPLAR_SIDE // 2, 0) for centre in (y, x))
                exemplar = reference[top : top + _EXEMPLAR_SIDE, left : left + _EXEMPLAR_SIDE]
        images[name] = Stimulus(reference, circle, exemplar, patches)
    return Stimuli(images)


def read_frame(path: Path) -> NDArray[Any]:
    """In the file's own type."""
    stream = open_image(path, only_the_scan=True)
    if stream.length > 1:
        raise InputError(f"{path} has {stream.length} frames; save the one to show by itself")
    frame = as_grey(next(stream.frames), str(path), 2)
    if max(frame.shape) > LONGEST_SIDE:
        raise InputError(f"{path} has {sides(frame.shape)} pixels, and the limit is {LONGEST_SIDE} each way")
    return frame


def to_png(pixels: Pixels, compression: int = 6) -> bytes:
    """Nothing but the pixels."""
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "PNG", compress_level=compression)
    return file.getvalue()


def from_png(content: bytes) -> Pixels:
    return np.asarray(Image.open(io.BytesIO(content)))


def _named_files(folder: Path) -> dict[str, Path]:
    files = image_files(folder)
    return dict(zip(_names([file.stem for file in files], folder), files, strict=True))


def _names(written: list[str], folder: Path) -> list[str]:
    """As they would come back from a table, and distinct there."""
    names, seen = [unicodedata.normalize("NFC", " ".join(name.split())) for name in written], set()
    for name in names:
        if name.casefold() in seen:
            raise InputError(f"{folder} has {name!r} twice")
        seen.add(name.casefold())
    return names


def _require_same_names(found: Collection[str], references: Collection[str], source: Path) -> None:
    if missing := [name for name in references if name not in found]:
        raise InputError(f"{source} has nothing for the reference {missing[0]!r}")
    if extra := [name for name in found if name not in references]:
        raise InputError(f"{source} has {extra[0]!r}, and references has not")


def _circles(path: Path, references: Collection[str]) -> dict[str, Circle]:
    if not path.exists():
        return {}
    by_spelling, circles = {_plain(name): name for name in references}, {}
    for region in read_circles(path):
        written = PureWindowsPath(region.file).stem
        name = next(
            (name for name in (region.name, written) if name in references), by_spelling.get(_plain(region.name))
        )
        if name is None or name in circles:
            raise InputError(f"{path}: the region {region.name!r} has no reference of its own")
        circles[name] = region.x, region.y, region.radius
    _require_same_names(circles, references, path)
    return circles


def _plain(name: str) -> str:
    """``read_circles`` drops accents, and replaces spaces and signs."""
    return re.sub(
        r"[^a-z0-9]+", " ", unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    ).strip()


def _on_one_scale(files: list[Path]) -> list[Pixels]:
    """8-bit files stay as they are. Others are stretched together, so that they keep their differences."""
    frames = [read_frame(file) for file in files]
    kinds = ["floating-point" if frame.dtype.kind == "f" else frame.dtype.name for frame in frames]
    for file, kind in zip(files, kinds, strict=True):
        if kind != kinds[0]:
            raise InputError(f"{file} is {kind} and its reference {kinds[0]}; save both on one grey scale")
    ends = np.array([[frame.min(), frame.max()] for frame in frames])
    return [eight_bit(frame, ends) for frame in frames]
