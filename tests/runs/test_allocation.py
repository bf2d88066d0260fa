"""Cores and memory follow what the job was given, and executors hand out no more."""

import os

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

import simfw
from simfw.compute import allocation
from simfw.compute.memory import require_memory
from simfw.compute.threads import cores, thread_map
from simfw.runs.executors import slurm as slurm_executor
from simfw.runs.executors import tasks
from simfw.runs.executors.dask import DaskExecutor
from simfw.runs.executors.local import LocalExecutor
from simfw.runs.executors.slurm import SlurmExecutor


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """64 cores, with the control groups' files given as text."""
    for name in [name for name in os.environ if name.startswith(("SLURM_CPUS", "SLURM_MEM", "NUMBA_NUM"))]:
        monkeypatch.delenv(name)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(64)), raising=False)
    monkeypatch.setattr(allocation, "_MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(allocation, "_HIERARCHY", tmp_path)

    def write(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        allocation._quota.cache_clear()
        allocation._memory_limits.cache_clear()

    write({})
    yield write
    write({})


VERSION_2 = {
    "membership": "0::/job/step\n",
    "job/step/cpu.max": "max 100000\n",
    "job/step/memory.max": "max\n",
    "job/cpu.max": "350000 100000\n",
    "job/memory.max": "500000000\n",
    "job/memory.current": "400000000\n",
    "job/memory.stat": "anon 250000000\ninactive_file 100000000\nactive_file 50000000\n",
}
VERSION_1_IN_A_CONTAINER = {
    "membership": "4:memory:/docker/a\n2:cpu,cpuacct:/docker/a\n",
    "cpu,cpuacct/cpu.cfs_quota_us": "350000\n",
    "cpu,cpuacct/cpu.cfs_period_us": "100000\n",
    "memory/memory.limit_in_bytes": "500000000\n",
    "memory/memory.usage_in_bytes": "400000000\n",
    "memory/memory.stat": "total_inactive_file 100000000\ntotal_active_file 50000000\n",
}


@pytest.mark.parametrize("files", [VERSION_2, VERSION_1_IN_A_CONTAINER])
def test_control_groups(machine, files):
    assert cores() == 64
    machine(files)
    assert (cores(), allocation.available_memory()) == (3, 250_000_000)
    assert [LocalExecutor().worker_count(100, tasks.Needs(size)) for size in (1e6, 1e8, 1e9)] == [3, 2, 1]
    assert LocalExecutor(workers=50).worker_count(100, tasks.Needs(1e6)) == 3
    with pytest.raises(simfw.InputError, match="this would need"):
        require_memory(3e8, "this")


def test_slurm_without_control_groups(machine, monkeypatch):
    monkeypatch.setenv("SLURM_CPUS_ON_NODE", "8")
    assert cores() == 8
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "4")
    assert cores() == 4
    monkeypatch.setenv("SLURM_MEM_PER_CPU", "100")
    assert allocation.available_memory() < 800 * 2**20
    monkeypatch.setenv("SLURM_MEM_PER_NODE", "1")
    assert allocation.available_memory() == 0


def test_threads_start_no_threads_of_their_own(machine):
    assert thread_map(lambda _: cores(), range(3)) == [1, 1, 1]


@given(st.lists(st.integers(0, 3), max_size=12))
def test_each_task_gives_one_result_however_often_it_is_put_off(delays):
    left = list(delays)

    def task(index):
        left[index] -= 1
        if left[index] >= 0:
            raise tasks.NotNow
        return index**2

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tasks, "_PAUSE_SECONDS", 0)
        results = list(LocalExecutor(workers=1).run(task, range(len(delays)), tasks.Needs(1)))
    assert results == [(k, k**2) for k in sorted(range(len(delays)), key=delays.__getitem__)]


def test_dask_beyond_loopback_must_be_authenticated():
    """Settings alone, which connect to nothing."""
    assert DaskExecutor(address="localhost:8786").address == "tcp://localhost:8786"
    with pytest.raises(ValidationError, match="can run code there"):
        DaskExecutor(address="tcp://scheduler.invalid:8786")
    with pytest.raises(ValidationError, match="starts with tls://"):
        DaskExecutor(address="tcp://127.0.0.1:8786", tls={"cert": "cert.pem"})


def test_slurm_listens_beyond_loopback_only_when_told(monkeypatch):
    monkeypatch.setattr(slurm_executor, "_ask", lambda *_: ["node17 node17"])
    with pytest.raises(simfw.InputError, match=r"executor\.interface: nodes such as node17"):
        SlurmExecutor()._host()
    with pytest.raises(simfw.InputError, match="'absent0' is none of"):
        SlurmExecutor(interface="absent0")._host()
