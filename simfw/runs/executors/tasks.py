"""Feeding independent tasks to any engine's workers, and starting those again when they are lost."""

import time
from abc import abstractmethod
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future
from contextlib import AbstractContextManager
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple, TypeVar

from simfw.parameters import Parameters
from simfw.runs import console

Result = TypeVar("Result")

_STARTS_WITHOUT_PROGRESS = 3
_PAUSE_SECONDS = 0.2


class NotNow(Exception):
    """Raised by a task that would have to wait. It runs again after the others."""


class Needs(NamedTuple):
    """Of one task."""

    memory: float  # bytes
    card: bool = False  # a GPU to itself


class Workers(NamedTuple):
    submit: Callable[[int, float], Future[Any]]  # an index, and the seconds to pause before it
    capacity: Callable[[], int]  # of workers to keep supplied. Asked every second, it raises if none will ever come


class Executor(Parameters):
    @abstractmethod
    def worker_count(self, tasks: int, needs: Needs) -> int:
        """How many of the tasks would run at once."""

    @abstractmethod
    def start(self, task: Callable[[int], Any], tasks: int, needs: Needs) -> AbstractContextManager[Workers]:
        """Their loss shows as a ``BrokenExecutor``."""

    def run(
        self, task: Callable[[int], Result], indices: Sequence[int], needs: Needs
    ) -> Generator[tuple[int, Result], None, None]:
        """Each index with its result, as they finish. ``task`` must pickle."""
        remaining, starts = dict.fromkeys(indices), 0
        while remaining:
            starts += 1
            try:
                with self.start(task, len(remaining), needs) as workers:
                    for index, result in _completed(workers, list(remaining)):
                        del remaining[index]
                        starts = 0
                        yield index, result
            except BrokenExecutor as error:
                if starts == _STARTS_WITHOUT_PROGRESS:
                    raise ChildProcessError(
                        f"executor: workers were killed {starts} times in a row, perhaps for lack of memory; "
                        "run again to resume, with fewer workers or more memory"
                    ) from error
                console.say("Workers were lost, and new ones take over.")


def _completed(workers: Workers, indices: list[int]) -> Iterator[tuple[int, Any]]:
    """Only a few tasks for each worker are handed over at a time, so that their number costs no memory."""
    waiting = deque((index, 0.0) for index in indices)
    running: dict[Future[Any], int] = {}
    finished: SimpleQueue[Future[Any]] = SimpleQueue()
    window, next_look = 0, 0.0
    while waiting or running:
        if time.monotonic() >= next_look:
            window, next_look = max(2 * workers.capacity(), 1), time.monotonic() + 1
        while waiting and len(running) < window:
            index, pause = waiting.popleft()
            future = workers.submit(index, pause)
            running[future] = index
            future.add_done_callback(finished.put)
        try:
            future = finished.get(timeout=1)
        except Empty:
            continue
        index = running.pop(future)
        if isinstance(future.exception(), NotNow):
            waiting.append((index, _PAUSE_SECONDS))
        else:
            yield index, future.result()
