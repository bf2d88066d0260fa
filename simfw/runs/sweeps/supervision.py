"""Watching over a sweep while its launcher waits: progress, jobs that vanish, and Ctrl-C."""

import _thread
import getpass
import logging
import re
import shlex
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from simfw.parameters import InputError
from simfw.runs.sweeps.files import count_ended

_POLL_SECONDS = 2
_QUEUE_POLL_SECONDS = 30  # two of these also give a shared file system time to show the last results


class _Sweep:
    def __init__(self, folder: Path, launcher: str, jobs: int) -> None:
        self.folder, self.launcher, self.jobs = folder, launcher, jobs
        self.is_over, self.has_vanished = threading.Event(), False
        self._earlier: set[str] = set()
        self._earlier = self._slurm_jobs()

    def watch(self) -> None:
        """submitit says nothing while it waits, and without Slurm's accounting it waits for a killed job for ever."""
        shown, absences, next_poll = 0, 0, time.monotonic() + _QUEUE_POLL_SECONDS
        while not self.is_over.wait(_POLL_SECONDS):
            if shown < (ended := count_ended(self.folder)) < self.jobs:
                print(f"{(shown := ended)} of {self.jobs} jobs have ended.", flush=True)
            if self.launcher == "SlurmLauncher" and time.monotonic() > next_poll:
                next_poll = time.monotonic() + _QUEUE_POLL_SECONDS
                absences = absences + 1 if self._have_left_the_queue() else 0
                if absences > 2:
                    self.has_vanished = True
                    _thread.interrupt_main()
                    return

    def stop(self) -> None:
        import psutil

        if self.launcher == "SlurmLauncher" and (jobs := self._slurm_jobs()):
            # submitit's jobs ignore the TERM that a plain scancel begins with.
            for options in (["--state=PENDING"], ["--signal=KILL", "--full"], []):
                subprocess.run(["scancel", "--quiet", *options, *jobs], stderr=subprocess.DEVNULL)
        elif self.launcher == "LocalLauncher":
            for process in psutil.Process().children(recursive=True):
                with suppress(psutil.NoSuchProcess):
                    process.kill()

    def _slurm_jobs(self) -> set[str]:
        """submitit names a folder after each."""
        names = (re.fullmatch(r"(\d+)(_\d+)?", path.name) for path in self.folder.glob(".submitit/*"))
        return {name[1] for name in names if name} - self._earlier

    def _have_left_the_queue(self) -> bool:
        command = ["squeue", "--noheader", "--format=%F", f"--user={getpass.getuser()}"]
        queue, jobs = subprocess.run(command, capture_output=True, text=True), self._slurm_jobs()
        return queue.returncode == 0 and bool(jobs) and jobs.isdisjoint(queue.stdout.split())


_sweeps: list[_Sweep] = []


def launcher_of(hydra: Any) -> str:
    """BasicLauncher, JoblibLauncher, or submitit's LocalLauncher or SlurmLauncher."""
    return str(hydra.launcher._target_).rpartition(".")[2]


def how_to_resume(sweep: Path) -> str:
    return f"go on with: python -m simfw resume {shlex.quote(str(sweep))}"


def require_launcher(launcher: str) -> None:
    if launcher == "SlurmLauncher" and not shutil.which("sbatch"):
        raise InputError("launcher: submitit_slurm needs the command sbatch, which this machine lacks")


def supervise(folder: Path, launcher: str, jobs: int) -> None:
    """Until the end of the ``supervised`` block."""
    _sweeps.append(sweep := _Sweep(folder, launcher, jobs))
    if launcher in ("LocalLauncher", "SlurmLauncher"):
        logging.getLogger("submitit").addFilter(lambda entry: entry.levelno >= logging.ERROR)
        threading.Thread(target=sweep.watch, daemon=True).start()


@contextmanager
def supervised() -> Iterator[None]:
    """Ctrl-C stops a sweep's jobs, wherever they run, and a launcher's failure is one line."""
    try:
        yield
    except (KeyboardInterrupt, Exception) as error:
        if not _sweeps:
            raise
        sweep, source = _sweeps[-1], type(error).__module__.partition(".")[0]
        if isinstance(error, KeyboardInterrupt) and not sweep.has_vanished:
            sweep.stop()
            print(f"Stopped. Finished jobs and realizations are kept; {how_to_resume(sweep.folder)}", file=sys.stderr)
            sys.exit(130)
        if source == "submitit" and "sbatch:" in str(error):
            raise InputError(f"launcher: {error}") from error
        if source not in ("joblib", "submitit") and not sweep.has_vanished:
            raise
        wait = "when the others have ended, " * (source == "submitit")
        raise ChildProcessError(
            f"a job was killed, perhaps for lack of time or memory; {wait}{how_to_resume(sweep.folder)}"
        ) from error
    finally:
        while _sweeps:
            _sweeps.pop().is_over.set()
