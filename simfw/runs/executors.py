"""Where independent tasks run."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Annotated, Literal, TypeVar

import psutil
from pydantic import Field

from simfw.compute.threads import cores, use_cores
from simfw.parameters import Parameters

Result = TypeVar("Result")


class LocalExecutor(Parameters):
    """Processes on this machine. By default, one per core as far as the memory goes."""

    kind: Literal["local"] = "local"
    workers: Annotated[int, Field(ge=1, le=1024)] | None = None

    def run(
        self, task: Callable[[int], Result], indices: Sequence[int], task_bytes: float
    ) -> Iterator[tuple[int, Result]]:
        """Each index with its result, as they finish. ``task`` must pickle."""
        affordable = max(int(psutil.virtual_memory().available / task_bytes), 1)
        workers = min(self.workers or min(cores(), affordable), len(indices))
        if workers <= 1:
            yield from ((index, task(index)) for index in indices)
            return
        context = multiprocessing.get_context("spawn")
        lifeline, held = context.Pipe(duplex=False)
        pool = ProcessPoolExecutor(workers, context, _start_worker, (lifeline,))
        try:
            futures = {pool.submit(_on_cores, max(cores() // workers, 1), task, index): index for index in indices}
            for future in as_completed(futures):
                yield futures.pop(future), future.result()
            pool.shutdown()
        except BrokenProcessPool as error:
            raise ChildProcessError(
                "a worker was killed, perhaps for lack of memory; run again to resume, with fewer executor.workers"
            ) from error
        finally:
            held.close()
            pool.shutdown()


def _start_worker(lifeline: Connection) -> None:
    """Leave Ctrl-C to the parent, and end the moment that it lets go or dies."""

    def watch() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


def _on_cores(count: int, task: Callable[[int], Result], index: int) -> Result:
    with use_cores(count):
        return task(index)
