"""The results of a sweep's jobs as one dataset."""

import math
import warnings
from collections.abc import Hashable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from simfw.compute.memory import require_memory
from simfw.parameters import InputError
from simfw.runs.record import read_record
from simfw.runs.sweeps.files import Job, SweptKey, read_jobs, read_plan

Position = tuple[int, ...]


def open_sweep(folder: str | Path, variables: str | Iterable[str] | None = None) -> xr.Dataset:
    """The results of ``python -m simfw -m ...``, with each swept key as a leading dimension.

    A job that failed or is missing is NaN. The attributes ``failed`` and ``missing`` list those, and a warning counts
    them. The coordinates ``job_status`` and ``job_folder`` lie over the swept keys. Where jobs differ in a dimension,
    such as ``realization``, it holds the values of all, with NaN where a job lacks one. ``variables`` reads only those.
    """
    folder = Path(folder).expanduser()
    keys = read_plan(folder)["keys"]
    shape = tuple(len(key.values) for key in keys)
    jobs = dict(zip(np.ndindex(shape), map(_with_results, read_jobs(folder, keys)), strict=True))
    results = {position: _open(job.folder) for position, job in jobs.items() if job.folder}
    if variables is not None and results:
        wanted = [variables] if isinstance(variables, str) else list(variables)
        known = dict.fromkeys(str(name) for result in results.values() for name in result.data_vars)
        if unknown := [name for name in wanted if name not in known]:
            raise InputError(f"{unknown[0]!r} is none of the sweep's results: {', '.join(known)}")
        results = {at: result[[name for name in wanted if name in result]] for at, result in results.items()}

    dimensions = [_dimension(key, axis, results) for axis, key in enumerate(keys)]
    sweep = _combine(results, dict(zip(dimensions, shape, strict=True)))
    statuses = np.array([job.status for job in jobs.values()], object)
    folders = np.array([str(job.folder or "") for job in jobs.values()], object)
    sweep = sweep.assign_coords(
        {name: _values(key.values) for name, key in zip(dimensions, keys, strict=True)}
        | {"job_status": (dimensions, statuses.reshape(shape)), "job_folder": (dimensions, folders.reshape(shape))}
    )
    listed = {status: [str(job) for job in jobs.values() if job.status == status] for status in ("failed", "missing")}
    if unfinished := listed["failed"] + listed["missing"]:
        warnings.warn(f"{len(unfinished)} of {len(jobs)} jobs are NaN, such as {unfinished[0]}", stacklevel=2)
    return sweep.assign_attrs(swept=dimensions, **listed)


def _with_results(job: Job) -> Job:
    """Only a job whose results can be read keeps its folder."""
    if job.status != "finished" or job.folder is None:
        return job._replace(folder=None)
    if not (job.folder / "results.zarr").exists():
        return Job(job.overrides, "missing", "it saved no results")
    return job


def _open(folder: Path) -> xr.Dataset:
    read_record(folder / "results.zarr")  # refuses a newer format
    results: xr.Dataset = xr.open_zarr(folder / "results.zarr", chunks=None, zarr_format=3)
    return results


def _values(values: Sequence[Any]) -> np.ndarray[Any, Any]:
    return np.array(values, object if isinstance(values[0], str) else None)


def _dimension(key: SweptKey, axis: int, results: dict[Position, xr.Dataset]) -> str:
    """The key's name, if the results leave it free. One that only repeats the key's value, as ``snr_db`` may, goes."""
    named = {position: result for position, result in results.items() if key.name in {*result.variables, *result.dims}}
    if not all(
        key.name in result.coords and result[key.name].values.ravel().tolist() == [key.values[position[axis]]]
        for position, result in named.items()
    ):
        return f"swept_{key.name}"
    for position, result in named.items():
        results[position] = (result.squeeze(key.name) if key.name in result.dims else result).drop_vars(key.name)
    return key.name


def _combine(results: dict[Position, xr.Dataset], swept: dict[str, int]) -> xr.Dataset:
    """Each job's values go straight to their place, so that nothing is held twice."""
    indexes: dict[Hashable, Any] = {}
    sizes: dict[Hashable, int] = {}
    parts: dict[Hashable, dict[Position, xr.DataArray]] = {}
    for position, result in results.items():
        for name, index in result.indexes.items():
            indexes[name] = index if index.equals(known := indexes.get(name, index)) else _union(known, index)
        sizes |= {name: max(size, sizes.get(name, 0)) for name, size in result.sizes.items()}
        for name in result.variables:
            if name not in result.indexes:
                parts.setdefault(name, {})[position] = result[name]
    sizes |= {name: len(index) for name, index in indexes.items()}
    firsts = {name: next(iter(arrays.values())) for name, arrays in parts.items()}
    counts = {name: math.prod(swept.values()) * math.prod(sizes[d] for d in a.dims) for name, a in firsts.items()}
    require_memory(
        sum(counts[name] * max(first.dtype.itemsize, 4) for name, first in firsts.items()),
        f"variables: choose some, since all, with {max(counts, key=counts.__getitem__, default='')},",
    )

    attributes = {name: result[name].attrs for result in results.values() for name in result.indexes}
    combined = xr.Dataset(coords={name: (name, index, attributes[name]) for name, index in indexes.items()})
    for name, arrays in parts.items():
        first = firsts[name]
        is_coordinate = any(name in result.coords for result in results.values())
        is_whole = all(size == sizes[dimension] for dimension, size in first.sizes.items())
        if (
            is_coordinate
            and is_whole
            and all(np.array_equal(array.variable, first.variable) for array in arrays.values())
        ):
            combined.coords[name] = first.variable.load()
            continue
        kinds = [array.dtype for array in arrays.values()]
        dtype = np.result_type(*kinds, np.float32) if all(kind.kind in "biufc" for kind in kinds) else np.dtype(object)
        values = np.full((*swept.values(), *(sizes[dimension] for dimension in first.dims)), np.nan, dtype)
        for position, array in arrays.items():
            if set(array.dims) != set(first.dims):
                raise InputError(f"variables: {name} lies over {first.dims} in one job and {array.dims} in another")
            places = [
                np.arange(array.sizes[dimension])
                if dimension not in array.indexes or array.indexes[dimension].equals(indexes[dimension])
                else indexes[dimension].get_indexer(array.indexes[dimension])
                for dimension in first.dims
            ]
            place: Any = (*position, *np.ix_(*places))
            values[place] = array.transpose(*first.dims).compute().values
        (combined.coords if is_coordinate else combined)[name] = ((*swept, *first.dims), values, first.attrs)
    return combined


def _union(first: Any, second: Any) -> Any:
    """Numbers in order, and names as they came."""
    return first.union(second, sort=None if first.dtype.kind in "iuf" else False)
