"""The channel-data store: ``STORE/DIGEST/REALIZATION`` is a zarr group. One that is damaged counts as absent."""

import json
import math
import posixpath
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import xarray as xr

from simfw.acquisition.channel_data import to_device
from simfw.parameters import InputError
from simfw.runs.executors.tasks import NotNow
from simfw.runs.store import encoding
from simfw.runs.store.claims import claim
from simfw.runs.store.locations import each, is_local, open_location, store_errors
from simfw.runs.store.manifests import FORMAT_VERSION, MANIFEST, Damaged, read_group, write_group
from simfw.runs.store.recipe import Recipe, digest_of

LABEL = "recipe.json"
"""Says that simfw made a digest's folder, and which arrays it writes there."""


class ChannelStore:
    """The realizations of one recipe, in a folder that any number of recipes and processes may share."""

    def __init__(self, location: str | Path, recipe: Recipe) -> None:
        self._files, root = open_location(location)
        self.recipe = recipe
        self.folder = posixpath.join(root, recipe.digest())

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._files.dircache.use_listings_cache = False

    def group(self, realization: int) -> str:
        """The path that ``xarray.open_zarr`` opens."""
        return f"{self.folder}/{realization:05d}"

    def get(self, realization: int, wait: bool = True) -> tuple[xr.DataArray, bool]:
        """The channel data, and whether it had to be simulated. It is the same to the bit either way.

        While another process simulates it, this waits, or else raises ``NotNow``.
        """
        if (counts := self._read(realization)) is not None:
            return encoding.restored(counts), False
        with store_errors("cannot write to it: "):
            self._files.makedirs(self.folder, exist_ok=True)
        with claim(self._files, f"{self.group(realization)}.claim", wait) as held:
            if not held:
                raise NotNow
            if (counts := self._read(realization)) is not None:  # whoever held the claim finished it
                return encoding.restored(counts), False
            counts = _simulated(self.recipe, realization)
            self._write(realization, counts)
        return encoding.restored(counts), True

    def missing(self, realizations: Iterable[int]) -> list[int]:
        realizations, present = list(realizations), set()
        with store_errors():
            with suppress(FileNotFoundError, NotADirectoryError):
                present = {posixpath.basename(path.rstrip("/")) for path in self._files.ls(self.folder, detail=False)}
            begun = [k for k in realizations if f"{k:05d}" in present]
            committed = each(self._files, lambda k: self._files.exists(f"{self.group(k)}/{MANIFEST}"), begun)
        stored = {k for k, is_committed in zip(begun, committed, strict=True) if is_committed}
        return [k for k in realizations if k not in stored]

    @property
    def realization_bytes(self) -> float:
        """Compressed speckle takes about a bit per 6 dB of range; the silence around the echoes takes none."""
        simulation = self.recipe.simulation
        samples = math.prod(simulation.geometry(self.recipe.phantom.box).shape)
        return samples * (encoding.ROUNDING_BELOW_TOLERANCE_DB - simulation.tolerance_db) / 6 / 8

    def free_bytes(self) -> int | None:
        """None at a URL."""
        if not is_local(self._files):
            return None
        return shutil.disk_usage(next(path for path in Path(self.folder, "group").parents if path.exists())).free

    def require_room(self, count: int) -> None:
        """Raise unless ``count`` more realizations can be written."""
        if count == 0:
            return
        size = count * self.realization_bytes
        with store_errors("cannot write to it: "):
            if (free := self.free_bytes()) is not None and size > free:
                raise InputError(
                    f"store: {count} more realizations need about {size / 1e9:.3g} GB of disk, and "
                    f"{posixpath.dirname(self.folder)} has {free / 1e9:.3g} GB free; store=null keeps no channel data"
                )
            self._files.makedirs(self.folder, exist_ok=True)

    def _read(self, realization: int) -> xr.DataArray | None:
        counts = None
        with store_errors(), suppress(Damaged):
            counts = read_counts(self._files, self.group(realization))
        return None if counts is None else to_device(counts, self.recipe.simulation.device)

    def _write(self, realization: int, counts: xr.DataArray) -> None:
        about = {"format_version": FORMAT_VERSION, "recipe": self.recipe.description()}
        contents = encoding.to_files(to_device(counts, "cpu"), about | {"realization": realization})
        label = json.dumps(about | {"arrays": sorted(["rf", *map(str, counts.coords)])}, indent=1).encode()
        with store_errors("cannot write to it: "):
            path = f"{self.folder}/{LABEL}"
            if not (self._files.exists(path) and self._files.cat_file(path) == label):
                self._files.pipe_file(path, label)
            write_group(self._files, self.group(realization), contents)


def fresh(recipe: Recipe, realization: int) -> xr.DataArray:
    """What a store would give, without one."""
    return encoding.restored(_simulated(recipe, realization))


def read_counts(files: Any, group: str) -> xr.DataArray | None:
    """The stored integers, or None if the group was never committed. Raises ``Damaged``."""
    if (contents := read_group(files, group)) is None:
        return None
    try:
        attributes = json.loads(contents["zarr.json"])["attributes"]
        if not group.endswith(f"{digest_of(attributes['recipe'])}/{attributes['realization']:05d}"):
            raise Damaged("it is a copy of another realization")
        return encoding.from_files(contents)
    except LookupError as error:
        raise Damaged(f"{MANIFEST} leaves out {error}") from error


def _simulated(recipe: Recipe, realization: int) -> xr.DataArray:
    return encoding.rounded(recipe.simulate(realization), recipe.simulation.tolerance_db)
