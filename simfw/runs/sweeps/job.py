"""One job of a sweep, wherever its launcher has put it."""

import multiprocessing
import os
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout, suppress
from itertools import cycle
from pathlib import Path
from typing import Any

from omegaconf import DictConfig, OmegaConf

from simfw.runs import record
from simfw.runs.errors import EXPECTED, one_line
from simfw.runs.experiment import Experiment, resolved
from simfw.runs.sweeps import files as sweep_files
from simfw.runs.sweeps.supervision import launcher_of


def run_sweep_job(config: DictConfig, hydra: Any) -> None:
    """A job that fails says why in the sweep's folder, and lets the others go on."""
    sweep, number, folder = Path(hydra.sweep.dir), hydra.job.num, Path(hydra.runtime.output_dir)
    overrides, options = list(hydra.overrides.task), hydra.callbacks.simfw
    swept = {override for key in sweep_files.read_plan(sweep)["keys"] for override in key.overrides}
    name = " ".join([f"Job {number}", *(override for override in overrides if override in swept)])
    try:
        if options.resume and _is_finished(sweep, number, resolved(config, hydra)):
            return
        sweep_files.write_job(sweep, number, overrides, folder, "missing", "it is still running, or was stopped")
        with ExitStack() as stack:
            if options.turns:
                stack.enter_context(_turn(sweep, options.turns))
            print(name, flush=True)
            if launcher_of(hydra) == "JoblibLauncher":
                _end_with_the_launcher()
                log = stack.enter_context((sweep / "jobs" / f"{number}.log").open("w", 1, encoding="utf-8"))
                stack.enter_context(redirect_stdout(log))  # progress bars side by side would garble the terminal
            Experiment.load(config, hydra).run(folder)
        sweep_files.write_job(sweep, number, overrides, folder, "finished", "")
    except Exception as error:
        if not isinstance(error, EXPECTED):
            traceback.print_exc()
        reason = one_line(error) if isinstance(error, EXPECTED) else f"{type(error).__name__}: {one_line(error)}"
        print(f"{name} failed: {reason}", flush=True)
        with suppress(OSError):  # on a full disk it stays missing
            sweep_files.write_job(sweep, number, overrides, folder, "failed", reason)


@contextmanager
def _turn(sweep: Path, count: int) -> Iterator[None]:
    """submitit's local launcher starts all jobs at once. Hold one of ``count`` locks, which a killed job lets go."""
    import fcntl

    for turn in cycle(range(count)):
        with (sweep / "jobs" / f".turn{turn}").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                time.sleep(0.2 / count)
                continue
            yield
            return


def _end_with_the_launcher() -> None:
    """joblib's workers would carry on after it was killed, beside those of the next attempt."""

    def watch(parent: int) -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    if multiprocessing.parent_process() and all(thread.name != "launcher" for thread in threading.enumerate()):
        threading.Thread(target=watch, args=(os.getppid(),), name="launcher", daemon=True).start()


def _is_finished(sweep: Path, number: int, values: dict[str, Any]) -> bool:
    """With these settings, and the same code and input files."""
    job = sweep_files.read_job(sweep, number)
    if job is None or job.status != "finished" or job.folder is None or not (job.folder / "results.zarr").exists():
        return False
    made = record.read_record(job.folder / "results.zarr")
    then: Any = OmegaConf.to_container(OmegaConf.create(made["config"]))
    where = {"executor": None, "store": None}
    return bool(then | where == values | where) and not record.changes_since(made)
