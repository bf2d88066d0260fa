"""Scatterers from CSV, .npz and .mat files."""

import re
import zipfile
import zlib
from pathlib import Path
from typing import Any, Literal

import numpy as np

from simfw.acquisition.scatterers import Scatterers
from simfw.formats.tables import read_table
from simfw.parameters import Floats, InputError, about

LengthUnit = Literal["m", "cm", "mm", "um"]
_METRES = {"m": 1.0, "cm": 1e-2, "mm": 1e-3, "um": 1e-6, "µm": 1e-6, "μm": 1e-6}
_COLUMN = re.compile(r"(x|y|z|amplitudes?|amp|a)(?:[\s_]*[\s_(\[/]\s*([^\s)\]]+)\s*[)\]]?)?")


def read_scatterers(path: str | Path, *, unit: LengthUnit | None = None) -> Scatterers:
    """Scatterers from a file. Positions are in ``unit``: by default that of the table's header, or metres.

    A table has the columns x, y, z and amplitude: in any order under a header such as ``x (mm)``, or in
    that order without one. A .npz or .mat file has one (n, 3) array of positions and one of n amplitudes.
    """
    path = Path(path).expanduser()
    with about(path):
        if unit is not None and unit not in _METRES:
            raise InputError(f"the unit {unit!r} is none of m, cm, mm, um")
        if path.suffix.lower() not in (".npz", ".mat"):
            return _from_table(path, unit)
        positions, amplitudes = _pick(_arrays(path))
        return Scatterers(positions * _METRES[unit or "m"], amplitudes)


def _columns(header: list[str]) -> list[tuple[str, int, str | None]]:
    """For each known column: its first letter, its place and its unit."""
    matches = (_COLUMN.fullmatch(cell.lower()) for cell in header)
    return [(match[1][0], place, match[2]) for place, match in enumerate(matches) if match]


def _from_table(path: Path, unit: str | None) -> Scatterers:
    table = read_table(path, lambda cells: {"x", "z"} <= {letter for letter, _, _ in _columns(cells)})
    header = table.header or ["x", "y", "z", "amplitude"]
    if table.header is None and len(table.rows[0][1]) != 4:
        raise InputError(f"line {table.rows[0][0]} is neither a header that names x and z, nor x, y, z and amplitude")
    found = _columns(header)
    letters = [letter for letter, _, _ in found]
    if len(set(letters)) < len(letters):
        raise InputError(f"the header names a column twice: {header}")
    # A column that is absent has a default. One that may be there under another name must not.
    if len(letters) < 4 and (unknown := [cell for cell in header if cell and not _COLUMN.fullmatch(cell.lower())]):
        raise InputError(
            f"the header has {unknown[0]!r}, but no {'y' if 'a' in letters else 'amplitude'}; rename or remove it"
        )
    values = dict(zip(letters, table.numbers([place for _, place, _ in found]).T, strict=True))
    for letter, place, stated in found:
        if letter == "a":
            if stated == "db":
                raise InputError(f"{header[place]!r}: amplitudes must be linear")
        elif stated is not None and (stated not in _METRES or (unit is not None and _METRES[unit] != _METRES[stated])):
            raise InputError(f"{header[place]!r}: the unit is not {unit or 'm, cm, mm or um'}")
        else:
            values[letter] = values[letter] * _METRES[stated or unit or "m"]
    zeros = np.zeros(len(values["x"]))
    return Scatterers(np.column_stack([values["x"], values.get("y", zeros), values["z"]]), values.get("a", zeros + 1))


def _arrays(path: Path) -> dict[str, Any]:
    import pymatreader  # slow to import
    from scipy.io.matlab import MatReadError

    try:
        if path.suffix.lower() == ".mat":
            return dict(pymatreader.read_mat(path))
        with np.load(path, allow_pickle=False) as file:
            return dict(file)
    except (ValueError, TypeError, EOFError, IndexError, zipfile.BadZipFile, zlib.error, MatReadError) as error:
        raise InputError(f"it is damaged, or not a {path.suffix} file: {error}") from error


def _pick(arrays: dict[str, Any]) -> tuple[Floats, Floats]:
    """By shape, and among several of one shape by name."""
    numeric = {
        name: np.squeeze(a)
        for name, a in arrays.items()
        if isinstance(a, np.ndarray | float | int) and np.asarray(a).dtype.kind in "fiuc"
    }

    def only(candidates: list[str], hint: str, what: str) -> Floats:
        named = [name for name in candidates if hint in name.lower()] or candidates
        if len(named) != 1:
            held = ", ".join(f"{name} {a.shape}" for name, a in numeric.items()) or "no arrays"
            raise InputError(f"it must hold one array of {what}, but holds {held}")
        return numeric[named[0]]

    tables = [
        name for name, a in numeric.items() if 3 in a.shape and (a.ndim == 2 or (a.ndim == 1 and "pos" in name.lower()))
    ]
    positions = np.atleast_2d(only(tables, "pos", "positions, (n, 3)"))
    positions = positions if positions.shape[1] == 3 else positions.T
    lists = [name for name, a in numeric.items() if a.ndim < 2 and a.size == len(positions)]
    return positions, only(lists, "amp", f"{len(positions)} amplitudes")
