"""What a run would do and cost. It times one realization, and writes nothing."""

import math
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import groupby, islice
from typing import TypeVar

import xarray as xr

from simfw.compute.threads import use_cores
from simfw.runs import console
from simfw.runs.folder import RunFolder
from simfw.runs.store.channel_store import ChannelStore, fresh
from simfw.runs.store.recipe import Recipe

Item = TypeVar("Item")


class Rehearsed(BaseException):
    """Ends a dry run, whatever the experiment catches."""


class UnsavedFolder(RunFolder):
    def save_results(self, *_: object, **__: object) -> None:
        raise Rehearsed

    publish = save_results


@dataclass
class DryRun:
    """The totals over a run's series of realizations, or over all jobs of a sweep."""

    series: int = 0
    tasks: int = 0
    simulations: int = 0
    core_seconds: float = 0.0
    disk_bytes: float = 0.0
    _planned: dict[str, set[int]] = field(default_factory=dict)  # what earlier jobs will have stored

    def plan(
        self,
        recipe: Recipe,
        store: ChannelStore | None,
        analyse: Callable[[xr.DataArray, int], xr.Dataset],
        tasks: Sequence[int],
        workers: int,
        task_bytes: float,
    ) -> xr.Dataset:
        """Print the plan. Returns the result of the realization that was timed."""
        missing = list(tasks) if store is None else store.missing(tasks)
        planned = set() if store is None else self._planned.setdefault(store.folder, set())
        new = [k for k in missing if k not in planned]
        planned.update(new)
        console.say(f"Tasks      {len(tasks):,} realizations, on {workers:,} worker{'s' * (workers > 1)}")
        if store is None:
            console.say("Stored     nothing is, or will be")
        else:
            console.say(f"Stored     {_listed(sorted(set(tasks) - set(missing)))}, in {store.folder}")
        shared = f"; {len(missing) - len(new):,} more come from an earlier job" * (len(new) < len(missing))
        console.say(f"Simulate   {_listed(new)}{shared}")

        with use_cores(1):
            for _ in range(1 if self.series else 2):  # the very first time also loads and compiles
                start = time.perf_counter()
                data = fresh(recipe, 0)
                simulated = time.perf_counter()
                result = analyse(data, 0)
                simulation, analysis = simulated - start, time.perf_counter() - simulated
        seconds = len(new) * simulation + len(tasks) * analysis
        rounds = math.ceil(len(tasks) / workers)
        console.say(
            f"Time       about {duration(seconds * rounds / max(len(tasks), 1))}, apart from starting and queueing: "
            f"a core here takes {simulation:.2g} s to simulate one and {analysis:.2g} s to analyse it"
        )
        console.say(
            f"Memory     about {console.size(task_bytes)} a worker, {console.size(workers * task_bytes)} in all"
        )
        disk = 0.0 if store is None else len(new) * store.realization_bytes
        free = None if store is None else store.free_bytes()
        room = "" if free is None else f", and {'only ' * (disk > free)}{console.size(free)} are free"
        console.say(f"Disk       about {console.size(disk)} more in the store{room}")

        self.series += 1
        self.tasks += len(tasks)
        self.simulations += len(new)
        self.core_seconds += seconds
        self.disk_bytes += disk
        return result

    def steps(self, items: Iterable[Item], total: int, label: str) -> list[Item]:
        """Of work that an experiment does itself, behind a progress bar: the first step stands for all."""
        with use_cores(1):
            start = time.perf_counter()
            first = list(islice(items, 1))
            seconds = total * (time.perf_counter() - start)
        console.say(f"Then       {label}: {total:,} steps in this process, about {duration(seconds)} of one core")
        self.core_seconds += seconds
        return first * total

    def summary(self) -> str:
        return (
            f"In all: {self.tasks:,} tasks, {self.simulations:,} simulations, about {duration(self.core_seconds)} "
            f"of one core and {console.size(self.disk_bytes)} of disk."
        )


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.{1 if seconds < 10 else 0}f} s"
    return f"{seconds / 60:.1f} min" if seconds < 6000 else f"{seconds / 3600:,.1f} h"


def _listed(indices: Sequence[int]) -> str:
    """Such as "5 (0-3, 7)"."""
    runs = [[k for _, k in run] for _, run in groupby(enumerate(indices), lambda pair: pair[1] - pair[0])]
    spans = [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]
    return f"{len(indices):,} ({', '.join(spans[:8])}{', …' * (len(spans) > 8)})" if indices else "none"
