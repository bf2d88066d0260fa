"""Tasks in processes on this machine."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import closing, contextmanager
from functools import partial
from typing import Annotated, Any, Literal

from pydantic import Field

from simfw.compute.allocation import available_memory
from simfw.compute.devices import cards, choose_device
from simfw.compute.threads import cores
from simfw.runs import console
from simfw.runs.executors.processes import Assignment, Processes
from simfw.runs.executors.tasks import Executor, Needs, Workers


class LocalExecutor(Executor):
    """Processes on this machine. By default, one per core or per GPU, as far as the memory goes."""

    kind: Literal["local"] = "local"
    workers: Annotated[int, Field(ge=1, le=1024)] | None = None

    def worker_count(self, tasks: int, needs: Needs) -> int:
        affordable = max(int(available_memory() / needs.memory), 1)
        if needs.card:
            choose_device("cuda")
        return min(self.workers or affordable, cores(), tasks, len(cards()) if needs.card else tasks)

    @contextmanager
    def start(self, task: Callable[[int], Any], tasks: int, needs: Needs) -> Iterator[Workers]:
        if (self.workers or 0) > cores():
            console.say(f"executor.workers: {self.workers} is cut to {cores()}, the cores that this job was given.")
        if (count := self.worker_count(tasks, needs)) == 1:
            yield Workers(partial(_here, task), lambda: 0)
            return
        with closing(
            Processes(Assignment.of(task), count, cores() // count, cards() if needs.card else ())
        ) as processes:
            yield Workers(processes.submit, lambda: count)


def _here(task: Callable[[int], Any], index: int, pause: float) -> Future[Any]:
    future: Future[Any] = Future()
    time.sleep(pause)
    try:
        future.set_result(task(index))
    except Exception as error:
        future.set_exception(error)
    return future
