"""What studies of speckle realizations share: their settings, and the loop over the realizations."""

import math
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated

import numpy as np
import xarray as xr
from pydantic import Field

from simfw.acoustics.simulate import Simulation, require_clearance
from simfw.acquisition.channel_data import Geometry, coordinate
from simfw.acquisition.medium import Medium
from simfw.acquisition.probes import LinearArray
from simfw.acquisition.pulses import Pulse
from simfw.acquisition.sequences import Scheme, Sequence
from simfw.compute.memory import require_memory
from simfw.imaging.noise import channel_noise, covariance_root, noise_bins
from simfw.imaging.scans import Scan, linear_scan
from simfw.parameters import Complexes, Coordinate, InputError, Parameters, SamplingFrequency, Seed, ToleranceDb
from simfw.phantoms.speckle import Speckle
from simfw.runs import console
from simfw.runs.executors import LocalExecutor
from simfw.runs.recipe import Recipe
from simfw.runs.store import ChannelStore

_WORKER_BYTES = 3e8  # Python with numba and xarray loaded


class Axis(Parameters):
    """Evenly spaced positions, both ends included."""

    start: Coordinate
    stop: Coordinate
    points: Annotated[int, Field(ge=2, le=100_000)]


class ScanSettings(Parameters):
    x: Axis
    z: Axis

    def build(self) -> Scan:
        return linear_scan(*(np.linspace(axis.start, axis.stop, axis.points) for axis in (self.x, self.z)))


class NoiseSettings(Parameters):
    band: tuple[float, float]
    covariance: str | None = None  # a .npy file

    def matrix(self) -> Complexes | None:
        if self.covariance is None:
            return None
        try:
            return np.asarray(np.load(Path(self.covariance).expanduser(), allow_pickle=False), complex)
        except OSError as error:
            raise InputError(f"noise.covariance: {error}") from error
        except (ValueError, EOFError, TypeError) as error:
            raise InputError(f"noise.covariance: {self.covariance} is not a matrix written by numpy.save") from error


class Study(Parameters):
    """Settings of an experiment that images seeded realizations of a phantom, with channel noise."""

    probe: LinearArray
    pulse: Pulse
    sequence: Scheme
    medium: Medium
    phantom: Speckle
    tolerance_db: ToleranceDb
    sampling_frequency: SamplingFrequency | None
    noise: NoiseSettings
    scan: ScanSettings
    seed: Seed
    realizations: Annotated[int, Field(ge=1, le=1_000_000)]
    store: Annotated[str, Field(min_length=1, coerce_numbers_to_str=True)]
    executor: LocalExecutor

    @property
    def recipe(self) -> Recipe:
        simulation = Simulation(
            pulse=self.pulse,
            sequence=Sequence(probe=self.probe, scheme=self.sequence),
            medium=self.medium,
            tolerance_db=self.tolerance_db,
            sampling_frequency=self.sampling_frequency,
        )
        return Recipe(simulation=simulation, phantom=self.phantom, seed=self.seed)

    def check(self) -> Geometry:
        """Raise for whatever would fail later. Returns the geometry of the channel data to come."""
        require_clearance(self.probe, np.array([[0, y, self.phantom.z[0]] for y in self.phantom.y]), "phantom.z")
        geometry = self.recipe.simulation.geometry(self.phantom.box)
        noise_bins(geometry, self.noise.band)
        if (covariance := self.noise.matrix()) is not None:
            covariance_root(covariance, self.probe.elements)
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
        focused = 2 * 12 * self.scan.x.points * self.scan.z.points * self.probe.elements
        scatterers = 150 * self.phantom.count(self.probe, self.pulse, self.medium)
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
