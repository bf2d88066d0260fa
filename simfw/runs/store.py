"""The channel-data store: ``STORE/DIGEST/REALIZATION`` is a zarr group.

Object storage cannot rename, so a group is committed by a manifest of checksums that is written last.
A group whose files do not all match a manifest counts as absent.
"""

import hashlib
import json
import math
import posixpath
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import fsspec
import xarray as xr
from fsspec.implementations.local import LocalFileSystem

from simfw.parameters import InputError
from simfw.runs import encoding
from simfw.runs.claims import claim
from simfw.runs.recipe import Recipe

FORMAT_VERSION = 1
MANIFEST = "manifest.json"


class ChannelStore:
    """The realizations of one recipe, in a folder that any number of recipes and processes may share."""

    def __init__(self, location: str | Path, recipe: Recipe) -> None:
        try:
            self._files, root = fsspec.url_to_fs(str(location))
        except (ImportError, ValueError) as error:
            raise InputError(f"store: {error}") from error
        self.recipe = recipe
        self.folder = posixpath.join(root, recipe.digest())

    def group(self, realization: int) -> str:
        """The path that ``xarray.open_zarr`` opens."""
        return f"{self.folder}/{realization:05d}"

    def get(self, realization: int) -> tuple[xr.DataArray, bool]:
        """The channel data, and whether it had to be simulated. It is the same to the bit either way."""
        counts = self._read(realization)
        if counts is None:
            self._files.makedirs(self.folder, exist_ok=True)
            with claim(self._files, f"{self.group(realization)}.claim"):
                counts = self._read(realization)  # whoever held the claim may have finished it
                if counts is None:
                    data = self.recipe.simulate(realization)
                    counts = encoding.rounded(data, self.recipe.simulation.tolerance_db)
                    self._write(realization, counts)
                    return encoding.restored(counts), True
        return encoding.restored(counts), False

    def missing(self, realizations: Iterable[int]) -> list[int]:
        if not self._files.exists(self.folder):
            return list(realizations)
        return [k for k in realizations if not self._files.exists(f"{self.group(k)}/{MANIFEST}")]

    def require_room(self, count: int) -> None:
        """Raise unless ``count`` more realizations can be written."""
        if count == 0:
            return
        simulation = self.recipe.simulation
        samples = math.prod(simulation.geometry(self.recipe.phantom.box).shape)
        # Compressed speckle takes about a bit per 6 dB of range; the silence around the echoes takes none.
        size = count * samples * (encoding.ROUNDING_BELOW_TOLERANCE_DB - simulation.tolerance_db) / 6 / 8
        try:
            if isinstance(self._files, LocalFileSystem):
                existing = next(path for path in Path(self.folder, "group").parents if path.exists())
                if size > (free := shutil.disk_usage(existing).free):
                    raise InputError(
                        f"store: {count} more realizations need about {size / 1e9:.3g} GB of disk, "
                        f"and {existing} has {free / 1e9:.3g} GB free"
                    )
            self._files.makedirs(self.folder, exist_ok=True)
        except OSError as error:
            raise InputError(f"store: cannot write to it: {error}") from error

    def _read(self, realization: int) -> xr.DataArray | None:
        group = self.group(realization)
        try:
            manifest = json.loads(self._files.cat_file(f"{group}/{MANIFEST}"))
            version = int(manifest["format_version"])
            checksums = dict(manifest["sha256"]) if version <= FORMAT_VERSION else {}
            files = {name: self._files.cat_file(f"{group}/{name}") for name in checksums}
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            return None
        if version > FORMAT_VERSION:
            raise InputError(
                f"store: {group} has format {version}, from a newer simfw; this one reads {FORMAT_VERSION}"
            )
        return encoding.from_files(files) if files and _checksums(files) == checksums else None

    def _write(self, realization: int, counts: xr.DataArray) -> None:
        group = self.group(realization)
        attributes = {"format_version": FORMAT_VERSION, "realization": realization, "recipe": self.recipe.description()}
        files = encoding.to_files(counts, attributes)
        for name in (MANIFEST, "zarr.json"):
            with suppress(FileNotFoundError):
                self._files.rm_file(f"{group}/{name}")
        # The group's own metadata follows its arrays, so that xarray cannot open half of it either.
        files["zarr.json"] = files.pop("zarr.json")
        files[MANIFEST] = json.dumps({"format_version": FORMAT_VERSION, "sha256": _checksums(files)}, indent=1).encode()
        for name, content in files.items():
            self._files.makedirs(posixpath.dirname(f"{group}/{name}"), exist_ok=True)
            self._files.pipe_file(f"{group}/{name}", content)


def _checksums(files: dict[str, bytes]) -> dict[str, str]:
    return {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
