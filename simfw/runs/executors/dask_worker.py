"""What runs in a Dask worker.

A worker outlives many runs, and would go on using the code, users' methods included, that it loaded for the first. So
each of its threads hands the tasks of a run to a process of that run's own, on one core, in the run's working folder.
A task on a GPU is alone on its worker, and has a core for each of its threads.
"""

import multiprocessing
import os
import threading
from concurrent.futures import BrokenExecutor
from typing import Any

from simfw.runs.executors.processes import Assignment, Processes

_IDLE_SECONDS = 20.0  # after which the process of a run that vanished is let go

_lock = threading.Lock()
_runs: dict[Processes, str] = {}
_idle: dict[Processes, threading.Timer] = {}


def call(run: str, assignment: Assignment, whole_worker: bool, index: int, pause: float) -> Any:
    """A process that was killed is replaced here, once, so that the other workers need not start again."""
    try:
        return _attempt(run, assignment, whole_worker, index, pause)
    except BrokenExecutor:
        return _attempt(run, assignment, whole_worker, index, pause)


def _attempt(run: str, assignment: Assignment, whole_worker: bool, index: int, pause: float) -> Any:
    with _lock:
        if process := next((process for process in _idle if _runs[process] == run), None):
            _idle.pop(process).cancel()
    if process is None:
        # A daemon may start no process, lest it leave an orphan. These end with their parent.
        multiprocessing.current_process().daemon = False
        # Dask sets this to keep its workers small. Inherited, it would have every large array paged in anew.
        os.environ.pop("MALLOC_TRIM_THRESHOLD_", None)
        from distributed import get_worker

        process = Processes(assignment, 1, get_worker().state.nthreads if whole_worker else 1)
        with _lock:
            _runs[process] = run
    try:
        return process.submit(index, pause).result()
    except BrokenExecutor:
        with _lock:
            if process not in _runs:
                return None  # the run has ended, and nobody waits for this
            _close(process)
        raise
    finally:
        with _lock:
            if process in _runs:
                _idle[process] = timer = threading.Timer(_IDLE_SECONDS, _retire, (process,))
                timer.daemon = True
                timer.start()


def end(run: str) -> None:
    """Stop the run's processes, also those in the middle of a task."""
    with _lock:
        for process in [process for process, owner in _runs.items() if owner == run]:
            _close(process)


def _retire(process: Processes) -> None:
    with _lock:
        if process in _idle:
            _close(process)


def _close(process: Processes) -> None:
    del _runs[process]
    if timer := _idle.pop(process, None):
        timer.cancel()
    process.close()
