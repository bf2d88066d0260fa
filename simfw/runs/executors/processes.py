"""Worker processes that never outlive their parent. Nothing here imports NumPy, so that they can limit it first."""

import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache
from multiprocessing import util
from multiprocessing.connection import Connection
from multiprocessing.queues import SimpleQueue
from typing import Any, NamedTuple

from threadpoolctl import threadpool_limits

from simfw.compute.allocation import limit_threads


class Assignment(NamedTuple):
    """A task, with what a process needs to load it: on any machine that shares the folders."""

    pickled: bytes
    working_folder: str
    import_path: tuple[str, ...]

    @classmethod
    def of(cls, task: Callable[[int], Any]) -> "Assignment":
        return cls(pickle.dumps(task), os.getcwd(), tuple(sys.path))  # noqa: PTH109


class Processes:
    def __init__(self, assignment: Assignment, count: int, cores_each: int, cards: Sequence[str] = ()) -> None:
        """With ``cards``, each process sees only one of them."""
        if multiprocessing.get_start_method(allow_none=True) == "loky":
            multiprocessing.set_start_method("spawn", force=True)  # in joblib's workers; ours could not look it up
        context = multiprocessing.get_context("spawn")
        self._lifeline, self._held = context.Pipe(duplex=False)
        free_cards: SimpleQueue[str] | None = context.SimpleQueue() if cards else None
        if free_cards is not None:
            for card in cards:
                free_cards.put(card)
        self._pool = ProcessPoolExecutor(count, context, _start, (self._lifeline, assignment, cores_each, free_cards))

    def submit(self, index: int, pause: float) -> Future[Any]:
        with _interrupts_held():
            return self._pool.submit(_call, index, pause)

    def close(self) -> None:
        """At once, also in the middle of a task."""
        self._held.close()
        self._pool.shutdown()
        self._lifeline.close()


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """A process that starts in here inherits the mask, and so leaves Ctrl-C to its parent from its first moment."""
    if sys.platform == "win32":
        yield
        return
    previous = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, previous)


_assignment: Assignment


def _start(lifeline: Connection, assignment: Assignment, cores: int, free_cards: "SimpleQueue[str] | None") -> None:
    def end_with_the_parent() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        util._run_finalizers(0)  # type: ignore[attr-defined]  # or Python warns of the locks that libraries made
        os._exit(1)

    global _assignment
    _assignment = assignment
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # The platform's default again. On Linux, libraries' locks then have no name that a sudden end would leave behind.
    multiprocessing.set_start_method(None, force=True)
    threading.Thread(target=end_with_the_parent, daemon=True).start()
    if free_cards is not None:
        os.environ["CUDA_VISIBLE_DEVICES"] = free_cards.get()
    limit_threads(cores)
    threadpool_limits(cores)  # for a BLAS that came with the parent's main module, as with Dask's and joblib's
    with suppress(OSError):  # another machine may lack the folder, and a task may not need it
        os.chdir(assignment.working_folder)
    sys.path += [folder for folder in assignment.import_path if folder not in sys.path]


@cache
def _task() -> Any:
    try:
        return pickle.loads(_assignment.pickled)
    except ImportError as error:
        raise ChildProcessError(f"executor: a worker cannot load the experiment: {error}") from error


def _call(index: int, pause: float) -> Any:
    time.sleep(pause)
    return _task()(index)
