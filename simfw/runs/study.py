"""What studies of speckle realizations share: their settings, and the loop over the realizations."""

import math
from collections.abc import Callable
from functools import partial
from typing import Annotated

import numpy as np
import xarray as xr
from pydantic import Field

from simfw.acquisition.channel_data import Geometry, coordinate
from simfw.compute.memory import require_memory
from simfw.imaging.noise import channel_noise, covariance_root, noise_bins
from simfw.parameters import Complexes, InputError, Parameters, Seed, load_array
from simfw.phantoms.speckle import BYTES_PER_SCATTERER, Speckle
from simfw.runs import console
from simfw.runs.executors import LocalExecutor
from simfw.runs.recipe import Recipe
from simfw.runs.settings import Acquisition, LinearScanSettings
from simfw.runs.store import ChannelStore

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
    store: Annotated[str, Field(min_length=1, coerce_numbers_to_str=True)]
    executor: LocalExecutor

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
        geometry, store, indices = (self.check(), ChannelStore(self.store, self.recipe), range(self.realizations))
        missing = len(store.missing(indices))
        store.require_room(missing)
        count = self.phantom.count(self.probe, self.pulse, self.medium)
        console.say(
            f"Realizations of {count:,} scatterers: {missing} to simulate, {len(indices) - missing} in {store.folder}"
        )
        finished = self.executor.run(partial(_task, store, analyse), indices, self._task_bytes(geometry))
        results = dict(console.track(finished, len(indices), "Realizations"))
        if (damaged := sum(simulated for _, simulated in results.values()) - missing) > 0:
            console.say(f"{damaged} stored realizations failed their checksums and were simulated again.")
        return [results[k][0] for k in indices]

    def _task_bytes(self, geometry: Geometry) -> float:
        focused = 2 * 12 * self.scan.x.points * self.scan.z.points * len(geometry.elements)
        scatterers = BYTES_PER_SCATTERER * self.phantom.count(self.probe, self.pulse, self.medium)
        return _WORKER_BYTES + 24 * math.prod(geometry.shape) + focused + scatterers


def stack(results: list[xr.Dataset]) -> xr.Dataset:
    """One dataset, with ``realization`` as its last dimension."""
    stacked = xr.concat(results, "realization", coords="minimal", compat="override", join="exact", data_vars="all")
    realization = coordinate("realization", np.arange(len(results)), "1")
    return stacked.assign_coords(realization=realization).transpose(..., "realization")


def _task(
    store: ChannelStore, analyse: Callable[[xr.DataArray, int], xr.Dataset], realization: int
) -> tuple[xr.Dataset, bool]:
    data, simulated = store.get(realization)
    return analyse(data, realization), simulated
