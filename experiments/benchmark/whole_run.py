"""The main job, as a user runs it: in a process of its own, on all cores, with an empty store."""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil


class Cost(NamedTuple):
    seconds: float
    memory_bytes: int  # the peak, over all its processes
    disk_bytes: int


def cyst_sweep(realizations: int, scratch: Path) -> Cost:
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        command = [sys.executable, "-m", "simfw", "experiment=cyst_sweep", f"realizations={realizations}"]
        start, peak = time.perf_counter(), 0
        with psutil.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as job:
            while job.poll() is None:
                with suppress(psutil.NoSuchProcess):
                    peak = max(peak, sum(p.memory_info().rss for p in (job, *job.children(recursive=True))))
                time.sleep(0.2)
        seconds = time.perf_counter() - start
        if job.returncode:
            raise ChildProcessError(f"cyst_sweep ended with the status {job.returncode}")
        return Cost(seconds, peak, sum(file.stat().st_size for file in Path(folder).rglob("*")))
