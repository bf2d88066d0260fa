"""Tables of circular regions in images."""

import re
import unicodedata
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from simfw.formats.images import SUFFIXES
from simfw.formats.tables import Table, read_table
from simfw.parameters import InputError, about

_CENTRE = "(?:cent(?:re|er)|c)?"
_COLUMNS = {
    "x": rf"{_CENTRE}x{_CENTRE}|col(?:umn)?",
    "y": rf"{_CENTRE}y{_CENTRE}|row",
    "radius": r"radius|r",
    "diameter": r"diameter",
    "apex_x": r"apexx|xapex",
    "apex_y": r"apexy|yapex",
    "file": r"(?:image)?(?:file|path)(?:name|path)?|image(?:name)?",
    "name": r"(?:region)?name|region",
    "frame": r"frame",
    "label": r"label",
    "synthesizability": r"synthesi[sz]ability",
}
_IN_PIXELS = ("x", "y", "radius", "diameter", "apex_x", "apex_y")
_UNIT = re.compile(r"[(\[]([^)\]]*)[)\]]$|[\s_/](px|pixels?|[cmuµμ]?m)$")
_DEVICE = re.compile(r"con|prn|aux|nul|com\d|lpt\d", re.IGNORECASE)  # no file may have these names on Windows


class Circle(NamedTuple):
    """A circle, in pixels from the top left corner; x is the column."""

    name: str  # safe as a file's name, and unique in its table
    x: float
    y: float
    radius: float
    file: str = ""
    frame: int | None = None
    label: str = ""
    synthesizability: str = ""
    apex: tuple[float, float] | None = None  # of the sector that the image shows


def read_circles(path: str | Path) -> list[Circle]:
    """From a table with the columns x, y and radius (or diameter), in pixels.

    It may also have file, name, frame, label, synthesizability, apex_x and apex_y. Other columns are passed over.
    """
    path = Path(path).expanduser()
    with about(path):
        return _regions(read_table(path, lambda cells: {"x", "y"} <= set(map(_meaning, cells))))


def _meaning(heading: str) -> str | None:
    bare = re.sub(r"[\W_]", "", _UNIT.sub("", heading.lower()))
    return next((meaning for meaning, pattern in _COLUMNS.items() if re.fullmatch(pattern, bare)), None)


def _places(header: list[str] | None) -> dict[str, int]:
    if header is None:
        raise InputError("it has no header that names the columns x, y and radius")
    places: dict[str, int] = {}
    for place, heading in enumerate(header):
        if (meaning := _meaning(heading)) is None:
            continue
        if meaning in places:
            raise InputError(f"the header gives {meaning} twice, as {header[places[meaning]]!r} and {heading!r}")
        unit = _UNIT.search(heading.lower())
        if meaning in _IN_PIXELS and unit and not (unit[1] or unit[2] or "px").startswith("p"):
            raise InputError(f"{heading!r}: positions and sizes must be in pixels")
        places[meaning] = place
    if ("radius" in places) == ("diameter" in places):
        raise InputError("the header must name either radius or diameter")
    return places


def _regions(table: Table) -> list[Circle]:
    places = _places(table.header)
    size = "radius" if "radius" in places else "diameter"
    circles = table.numbers([places["x"], places["y"], places[size]]) / [1, 1, 1 if size == "radius" else 2]
    regions, taken = [], set[str]()
    for (line, cells), (x, y, radius) in zip(table.rows, circles.tolist(), strict=True):
        texts = dict.fromkeys(_COLUMNS, "") | {key: cells[place] for key, place in places.items() if place < len(cells)}
        if radius <= 0:
            raise InputError(f"line {line}: the {size} must be above 0, not {texts[size]}")
        if not (frame := re.fullmatch(r"(?:(\d{1,9})(?:[.,]0*)?)?", texts["frame"])):
            raise InputError(f"line {line}: the frame must be a whole number from 0, not {texts['frame']!r:.40}")
        if not texts["file"] and texts["name"].lower().endswith(SUFFIXES):
            texts |= {"file": texts["name"], "name": ""}
        name = _unique(texts["name"] or PureWindowsPath(texts["file"]).stem, taken)
        index = int(frame[1]) if frame[1] else None
        region = Circle(name, x, y, radius, texts["file"], index, texts["label"], texts["synthesizability"])
        if texts["apex_x"] or texts["apex_y"]:
            apex = Table(None, [(line, [texts["apex_x"], texts["apex_y"]])]).numbers([0, 1])[0]
            region = region._replace(apex=(float(apex[0]), float(apex[1])))
        regions.append(region)
    return regions


def _unique(wanted: str, taken: set[str]) -> str:
    """Letters, digits, - and _ only. It differs from those ``taken`` also where file names ignore case."""
    plain = unicodedata.normalize("NFKD", wanted).encode("ascii", "ignore").decode()
    name = stem = re.sub(r"[^\w-]+", "_", plain).strip("_-")[:60] or "region"
    count = 1
    while name.lower() in taken or _DEVICE.fullmatch(name):
        count += 1
        name = f"{stem}_{count}"
    taken.add(name.lower())
    return name
