"""The loop over an ensemble's realizations: from the store or the simulator, through an analysis, into one dataset."""

import math
import socket
from collections.abc import Callable, Collection
from contextlib import closing
from functools import partial
from typing import TypeVar

import numpy as np
import xarray as xr

from simfw.acquisition.channel_data import Geometry, coordinate
from simfw.compute.devices import choose_device
from simfw.compute.memory import require_memory
from simfw.imaging.noise import covariance_root, noise_bins
from simfw.parameters import InputError
from simfw.phantoms.speckle import BYTES_PER_SCATTERER
from simfw.runs import console
from simfw.runs.current import current_run
from simfw.runs.ensemble import Ensemble
from simfw.runs.executors.tasks import Needs
from simfw.runs.journal import Journal
from simfw.runs.record import versions
from simfw.runs.store.channel_store import ChannelStore, fresh
from simfw.runs.store.recipe import Recipe

Settings = TypeVar("Settings", bound=Ensemble)

_WORKER_BYTES = 3e8  # Python with numba and xarray loaded


def map_realizations(
    analyse: Callable[[Settings, xr.DataArray, int], xr.Dataset], settings: Settings, *, examples: Collection[str] = ()
) -> xr.Dataset:
    """``analyse(settings, data, k)`` of each realization k, along a last dimension ``realization``.

    The channel data comes from the store, or is simulated. The variables named in ``examples`` are taken from the
    first realization, and the others may leave them out.
    """
    if settings.device == "auto":  # decided here, for all workers alike
        settings = settings.model_copy(update={"device": choose_device("auto").name})
    needs, run = Needs(_task_bytes(settings, check_ensemble(settings)), settings.device == "cuda"), current_run()
    recipe = Recipe(simulation=settings.simulation, phantom=settings.phantom, seed=settings.seed)
    store = None if settings.store is None else ChannelStore(settings.store, recipe)
    analysis, journal = partial(analyse, settings), None
    if store is None and run.config is not None:
        run.journals.append(journal := Journal(run.config, recipe.digest(), len(run.journals)))
    results = {} if journal is None else journal.read()
    indices = [k for k in range(settings.realizations) if k not in results]
    if run.dry is not None:
        workers = settings.executor.worker_count(max(len(indices), 1), needs)
        timed = run.dry.plan(recipe, store, analysis, indices, workers, needs.memory)
        return stack([timed] * settings.realizations, examples)

    missing = set(indices if store is None else store.missing(indices))
    if store is None:
        kept = f"{len(results)} finished earlier; no channel data is kept"
    else:
        store.require_room(len(missing))
        kept = f"{len(indices) - len(missing)} in {store.folder}"
    console.say(f"Realizations of {_scatterers(settings):,} scatterers: {len(missing)} to simulate, {kept}")
    task, damaged = partial(_task, _edition(), store or recipe, analysis), 0
    with closing(settings.executor.run(task, indices, needs)) as finished:
        for k, (result, simulated) in console.track(finished, len(indices), "Realizations"):
            results[k] = result
            damaged += simulated and k not in missing
            if journal is not None:
                journal.write(k, result)
    if damaged:
        console.say(f"{damaged} stored realizations failed their checksums and were simulated again.")
    return stack([results[k] for k in range(settings.realizations)], examples)


def check_ensemble(settings: Ensemble) -> Geometry:
    """Raise for whatever would fail later. Returns the geometry of the channel data to come."""
    phantom, simulation = settings.phantom, settings.simulation
    nearest = [[x, y, phantom.z[0]] for x in (*phantom.x, np.clip(0, *phantom.x)) for y in phantom.y]
    simulation.require_in_front(np.array(nearest), "phantom.z")
    if settings.scan.y is not None:
        raise InputError("scan.y: this experiment measures in the plane y = 0")
    geometry = simulation.geometry(phantom.box)
    noise_bins(geometry, settings.noise.band)
    if (covariance := settings.noise.matrix()) is not None:
        covariance_root(covariance, len(geometry.elements))
    require_memory(_task_bytes(settings, geometry), "scan and phantom: one realization")
    return geometry


def stack(results: list[xr.Dataset], examples: Collection[str] = ()) -> xr.Dataset:
    """One dataset, with ``realization`` as the last dimension of all but the ``examples``."""
    repeated = [name for name in results[0] if name not in examples]
    parts = [result[repeated] for result in results]
    stacked = xr.concat(parts, "realization", coords="minimal", compat="override", join="exact", data_vars="all")
    stacked = stacked.assign_coords(realization=coordinate("realization", np.arange(len(results)), "1"))
    return stacked.transpose(..., "realization").merge(results[0].drop_vars(repeated), compat="override", join="exact")


def _scatterers(settings: Ensemble) -> int:
    return settings.phantom.count(settings.probe, settings.pulse, settings.medium)


def _task_bytes(settings: Ensemble, geometry: Geometry) -> float:
    focused = 2 * 12 * settings.scan.x.points * settings.scan.z.points * len(geometry.elements)
    return _WORKER_BYTES + 24 * math.prod(geometry.shape) + focused + BYTES_PER_SCATTERER * _scatterers(settings)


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
