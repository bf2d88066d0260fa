"""What studies of speckle realizations share: their settings, and the loop over the realizations."""

import math
import socket
from collections.abc import Callable
from contextlib import closing
from functools import partial
from typing import Annotated

import numpy as np
import xarray as xr
from pydantic import Field, field_validator

from simfw.acquisition.channel_data import Geometry, coordinate
from simfw.compute.memory import require_memory
from simfw.imaging.noise import channel_noise, covariance_root, noise_bins
from simfw.parameters import Complexes, InputError, Parameters, Seed, load_array
from simfw.phantoms.speckle import BYTES_PER_SCATTERER, Speckle
from simfw.runs import console
from simfw.runs.current import current_run
from simfw.runs.executors import AnyExecutor
from simfw.runs.journal import Journal
from simfw.runs.recipe import Recipe
from simfw.runs.record import versions
from simfw.runs.settings import Acquisition, LinearScanSettings
from simfw.runs.store import ChannelStore, fresh

_WORKER_BYTES = 3e8  # Python with numba and xarray loaded


class NoiseSettings(Parameters):
    band: tuple[float, float]
    covariance: str | None = None  # a .npy file

    def matrix(self) -> Complexes | None:
        if self.covariance is None:
            return None
        try:
            return np.asarray(load_array(self.covariance), complex)
        except ValueError as error:
            raise InputError(f"noise.covariance: {error}") from error


class Study(Acquisition):
    """Settings of an experiment that images seeded realizations of a phantom, with channel noise."""

    phantom: Speckle
    noise: NoiseSettings
    scan: LinearScanSettings
    seed: Seed
    realizations: Annotated[int, Field(ge=1, le=1_000_000)]
    store: Annotated[str, Field(min_length=1, coerce_numbers_to_str=True)] | None  # None keeps no channel data
    executor: AnyExecutor

    @field_validator("store")
    @classmethod
    def _none_is_no_folder(cls, store: str | None) -> str | None:
        return None if store in ("none", "None") else store

    @property
    def recipe(self) -> Recipe:
        return Recipe(simulation=self.simulation, phantom=self.phantom, seed=self.seed)

    def check(self) -> Geometry:
        """Raise for whatever would fail later. Returns the geometry of the channel data to come."""
        nearest = [
            [x, y, self.phantom.z[0]] for x in (*self.phantom.x, np.clip(0, *self.phantom.x)) for y in self.phantom.y
        ]
        self.simulation.require_in_front(np.array(nearest), "phantom.z")
        if self.scan.y is not None:
            raise InputError("scan.y: this experiment measures in the plane y = 0")
        geometry = self.simulation.geometry(self.phantom.box)
        noise_bins(geometry, self.noise.band)
        if (covariance := self.noise.matrix()) is not None:
            covariance_root(covariance, len(geometry.elements))
        require_memory(self._task_bytes(geometry), "scan and phantom: one realization")
        return geometry

    def require_speckle(self, setting: str, x: tuple[float, float], z: tuple[float, float]) -> None:
        """Raise unless the phantom covers this area."""
        for name, (low, high), (first, last) in (("x", x, self.phantom.x), ("z", z, self.phantom.z)):
            if low < first or high > last:
                raise InputError(
                    f"{setting}: {name} from {low:g} to {high:g} m reaches outside the phantom, {first:g} to {last:g} m"
                )

    def noise_like(self, data: xr.DataArray, realization: int) -> xr.DataArray:
        return channel_noise(
            data, self.noise.band, seed=self.seed, realization=realization, covariance=self.noise.matrix()
        )

    def map_realizations(self, analyse: Callable[[xr.DataArray, int], xr.Dataset]) -> list[xr.Dataset]:
        """``analyse(data, k)`` of each realization k, in order; simulating those that the store lacks."""
        task_bytes, recipe, run = self._task_bytes(self.check()), self.recipe, current_run()
        store = None if self.store is None else ChannelStore(self.store, recipe)
        journal = None
        if store is None and run.config is not None:
            run.journals.append(journal := Journal(run.config, recipe.digest(), len(run.journals)))
        results = {} if journal is None else journal.read()
        indices = [k for k in range(self.realizations) if k not in results]
        if run.dry is not None:
            workers = self.executor.worker_count(max(len(indices), 1), task_bytes)
            return [run.dry.plan(recipe, store, analyse, indices, workers, task_bytes)] * self.realizations

        missing = set(indices if store is None else store.missing(indices))
        if store is None:
            kept = f"{len(results)} finished earlier; no channel data is kept"
        else:
            store.require_room(len(missing))
            kept = f"{len(indices) - len(missing)} in {store.folder}"
        count = self.phantom.count(self.probe, self.pulse, self.medium)
        console.say(f"Realizations of {count:,} scatterers: {len(missing)} to simulate, {kept}")
        damaged = 0
        with closing(
            self.executor.run(partial(_task, _edition(), store or recipe, analyse), indices, task_bytes)
        ) as tasks:
            for k, (result, simulated) in console.track(tasks, len(indices), "Realizations"):
                results[k] = result
                damaged += simulated and k not in missing
                if journal is not None:
                    journal.write(k, result)
        if damaged:
            console.say(f"{damaged} stored realizations failed their checksums and were simulated again.")
        return [results[k] for k in range(self.realizations)]

    def _task_bytes(self, geometry: Geometry) -> float:
        focused = 2 * 12 * self.scan.x.points * self.scan.z.points * len(geometry.elements)
        scatterers = BYTES_PER_SCATTERER * self.phantom.count(self.probe, self.pulse, self.medium)
        return _WORKER_BYTES + 24 * math.prod(geometry.shape) + focused + scatterers


def stack(results: list[xr.Dataset]) -> xr.Dataset:
    """One dataset, with ``realization`` as its last dimension."""
    stacked = xr.concat(results, "realization", coords="minimal", compat="override", join="exact", data_vars="all")
    realization = coordinate("realization", np.arange(len(results)), "1")
    return stacked.assign_coords(realization=realization).transpose(..., "realization")


def _edition() -> str:
    return "simfw {simfw} with simulator {simulator}".format_map(versions())


def _task(
    edition: str, source: ChannelStore | Recipe, analyse: Callable[[xr.DataArray, int], xr.Dataset], realization: int
) -> tuple[xr.Dataset, bool]:
    if edition != _edition():
        raise InputError(f"executor: a worker on {socket.gethostname()} has {_edition()}, and this run {edition}")
    if isinstance(source, Recipe):
        data, simulated = fresh(source, realization), True
    else:
        data, simulated = source.get(realization, wait=False)
    return analyse(data, realization), simulated
