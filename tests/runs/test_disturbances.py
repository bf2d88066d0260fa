"""Whatever happens to a run, the next one gives the numbers of an undisturbed one."""

import os
import shutil
import signal
import subprocess
import sys
import time

import psutil
import pytest

from simfw.compute.allocation import given_cores

pytestmark = pytest.mark.slow

# Each victim is forked from a process that has loaded everything, so that the moments fall into its work.
KILLER = """
import os, random, shutil, signal, sys, time
from pathlib import Path
from simfw.__main__ import main

def attempt(store, run):
    main(["--config-dir", "own", "experiment=echo_power", "realizations=3", "executor.workers=1",
          f"store={store}", f"hydra.run.dir={run}"])

def forked(store, run):
    if (child := os.fork()) == 0:
        attempt(store, run)
        os._exit(0)
    return child

attempt("warm", "warm")
start = time.perf_counter()
os.waitpid(forked("timed", "timed"), 0)
seconds, moments, kills = time.perf_counter() - start, random.Random(0), 0
while kills < 20:
    shutil.rmtree(f"store{kills}", ignore_errors=True)
    child = forked(f"store{kills}", f"run{kills}")
    while not Path(f"store{kills}").exists():
        time.sleep(0.001)
    time.sleep(moments.uniform(0, seconds))
    os.kill(child, signal.SIGKILL)
    if os.waitpid(child, 0)[1]:
        print("left", len(list(Path(f"store{kills}").glob("*/*/manifest.json"))), file=sys.stderr)
        assert os.waitpid(forked(f"store{kills}", f"run{kills}"), 0)[1] == 0
        kills += 1
    else:
        seconds *= 0.7  # it had finished, so the machine is quicker than it was when timed
"""


def test_kill_9_at_twenty_random_moments(desk, same_numbers):
    done = subprocess.run([sys.executable, "-c", KILLER], cwd=desk.folder, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stderr
    assert len({line for line in done.stderr.splitlines() if line.startswith("left")}) >= 3
    for k in range(20):
        same_numbers(desk.results(f"run{k}"))


@pytest.mark.skipif(given_cores() < 2, reason="one core has no worker processes")
def test_killed_worker_is_replaced(desk, same_numbers):
    job = desk.start("realizations=16", "pause=0.2", "executor.workers=2", "hydra.run.dir=run")
    desk.until(desk.work, job)
    os.kill(desk.work()[0]["process"], signal.SIGKILL)
    done = desk.finish(job)
    assert "new ones take over" in done.out
    same_numbers(desk.results("run"))
    assert {note["threads"] for note in desk.work()} == {given_cores() // 2}


def test_four_processes_simulate_each_realization_once(desk, same_numbers):
    source = desk.folder / "own/experiment/echo_power.py"
    counting = """
from simfw.runs.store.recipe import Recipe

def counted(self, realization, simulate=Recipe.simulate):
    with open("simulated.log", "a") as log:
        print(realization, os.getpid(), file=log)
    time.sleep(0.3)
    return simulate(self, realization)

Recipe.simulate = counted
Path(f"ready{os.getpid()}").touch()
while len(list(Path().glob("ready*"))) < 4:
    time.sleep(0.01)
"""
    source.write_text(source.read_text() + counting)
    jobs = [desk.start("realizations=16", "executor.workers=1", f"hydra.run.dir=run{k}") for k in range(4)]
    for k, job in enumerate(jobs):
        desk.finish(job)
        same_numbers(desk.results(f"run{k}"))
    simulated = [line.split() for line in (desk.folder / "simulated.log").read_text().splitlines()]
    assert sorted(int(realization) for realization, _ in simulated) == list(range(16))
    assert len({process for _, process in simulated}) == 4  # none only waited for the others


def test_full_disk(desk, same_numbers):
    disk = desk.folder / "disk"
    disk.mkdir()
    if not shutil.which("mount") or subprocess.run(["mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", disk]).returncode:
        pytest.skip("it takes root to mount a small disk")
    try:
        arguments = ["realizations=16", "executor.workers=1", "store=disk/store", "hydra.run.dir=disk/run"]
        job = desk.start(*arguments, "pause=0.2")
        desk.until(desk.work, job)
        with pytest.raises(OSError, match="No space"):
            (disk / "filler").write_bytes(bytes(8 * 2**20))
        assert desk.finish(job, 1).error == "error: store: its disk is full; make room, and the same command resumes\n"
        (disk / "filler").unlink()
        assert "16 to simulate" not in desk.run(*arguments).out
        same_numbers(desk.results("disk/run"))
    finally:
        desk.clear()
        subprocess.run(["umount", disk], check=True)


def test_ctrl_c_keeps_finished_work_also_without_a_store(desk, same_numbers):
    arguments = ["realizations=16", "pause=0.2", "store=null", "hydra.run.dir=run"]
    job = desk.start(*arguments)
    desk.until(lambda: len(list(desk.folder.glob("outputs/unfinished/*/*"))) >= 3, job)
    workers = job.children()
    os.killpg(job.pid, signal.SIGINT)
    job.wait(5)
    assert desk.finish(job, 130).error == "Stopped. Finished realizations are kept; the same command resumes.\n"
    time.sleep(0.5)
    assert all(worker.status() == psutil.STATUS_ZOMBIE for worker in psutil.wait_procs(workers, timeout=0)[1])

    kept, before = len(list(desk.folder.glob("outputs/unfinished/*/*"))), len(desk.work())
    assert f"{kept} finished earlier" in desk.run(*arguments, "executor.workers=1").out
    assert len(desk.work()) - before == 16 - kept
    same_numbers(desk.results("run"))
    assert not list((desk.folder / "outputs").iterdir())
