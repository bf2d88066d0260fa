"""Every executor and launcher, on the real thing, with a user's own experiment."""

import ipaddress
import os
import re
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import psutil
import pytest
import xarray as xr

import simfw
from simfw.compute.allocation import given_cores

pytestmark = pytest.mark.slow


def listening(processes):
    found = set()
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            found |= {link.laddr for link in process.net_connections() if link.status == psutil.CONN_LISTEN}
    return found


def most_threads_at_once(work):
    return max(sum(other["threads"] for other in work if other["start"] <= one["start"] < other["end"]) for one in work)


@contextmanager
def dask_cluster(folder, *worker_options):
    """A scheduler and two workers as processes of their own, over TLS, which know nothing of the user's folder."""
    from distributed import Security

    made = Security.temporary()
    (folder / "cert.pem").write_text(made.tls_ca_file)
    (folder / "key.pem").write_text(made.tls_client_key)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    address = f"tls://127.0.0.1:{port}"
    shared = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0", "--protocol", "tls"]
    shared += ["--tls-ca-file", "cert.pem", "--tls-cert", "cert.pem", "--tls-key", "key.pem"]
    commands = [
        ["scheduler", "--port", str(port)],
        ["worker", address, "--nworkers", "2", "--nthreads", "1", *worker_options],
    ]
    servers = [
        subprocess.Popen([sys.executable, "-m", "dask", *command, *shared], cwd=folder, start_new_session=True)
        for command in commands
    ]
    try:
        while not any(place.port == port for place in listening([psutil.Process(servers[0].pid)])):
            assert servers[0].poll() is None
            time.sleep(0.1)
        files = {"ca_file": "cert.pem", "cert": "cert.pem", "key": "key.pem"}
        yield [
            "executor=dask",
            f"executor.address={address}",
            *(f"executor.tls.{k}={folder / v}" for k, v in files.items()),
        ]
    finally:
        for server in servers:
            os.killpg(server.pid, signal.SIGKILL)
            server.wait()


def test_dask_outlasts_a_killed_worker_and_never_runs_stale_code(desk, same_numbers, tmp_path):
    with dask_cluster(tmp_path) as executor:
        job = desk.start(*executor, "realizations=16", "pause=0.2", "hydra.run.dir=run")
        desk.until(lambda: len(desk.work()) >= 2, job)
        assert not listening([job])
        psutil.Process(desk.work()[-1]["process"]).parent().kill()
        desk.finish(job)
        same_numbers(desk.results("run"))
        assert {note["threads"] for note in desk.work()} == {1}
        assert not any(psutil.pid_exists(note["process"]) and is_alive(note["process"]) for note in desk.work())

        source = desk.folder / "own/experiment/echo_power.py"
        source.write_text(source.read_text().replace("GAIN = 1.0", "GAIN = 10.0"))
        again = desk.run("rerun", "run", "realizations=1", "hydra.run.dir=again", plain=True)
        assert "echo_power.py has changed" in again.out
        np.testing.assert_allclose(desk.results("again").power, 10 * desk.results("run").power[:, :1], rtol=1e-6)


@pytest.mark.skipif(given_cores() < 2, reason="one core has no worker processes")
def test_one_local_worker_for_each_card(desk, stand_in, undisturbed, monkeypatch):
    monkeypatch.setenv("STAND_IN_CARDS", "2")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "5,3")
    desk.run("device=cuda", "pause=0.5", "hydra.run.dir=run")
    assert sorted(card for _, card in {(note["process"], note["card"]) for note in desk.work()}) == ["3", "5"]
    np.testing.assert_allclose(desk.results("run").power, undisturbed.power[:, :8], rtol=1e-3)


def test_dask_takes_workers_that_offer_a_card(desk, stand_in, undisturbed, tmp_path):
    with dask_cluster(tmp_path, "--resources", "GPU=1") as executor:
        desk.run(*executor, "device=cuda", "realizations=1", "hydra.run.dir=run")
    np.testing.assert_allclose(desk.results("run").power, undisturbed.power[:, :1], rtol=1e-3)
    with dask_cluster(tmp_path) as executor:
        assert "--resources GPU=1" in desk.run(*executor, "device=cuda", status=1).error


def test_slurm_is_asked_for_a_card(desk, slurm):
    assert "gres" in desk.run("executor=slurm", "device=cuda", status=1).error.lower()  # this node has none


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(process).status() != psutil.STATUS_ZOMBIE
    return False


def test_slurm_executor_is_private_and_outlasts_its_jobs(desk, slurm, same_numbers):
    from distributed import Client, Security

    job = desk.start(
        "executor=slurm", "executor.jobs=1", "executor.cores=2", "realizations=16", "pause=0.3", "hydra.run.dir=run"
    )
    desk.until(desk.work, job)
    places = listening([job, psutil.Process(desk.work()[0]["process"]).parent()])
    assert len(places) >= 2
    assert all(ipaddress.ip_address(place.ip).is_loopback for place in places)
    (keys,) = desk.folder.glob("run/slurm/keys-*")
    assert keys.stat().st_mode & 0o077 == 0
    first, (log,) = slurm(), desk.folder.glob("run/slurm/*.log")
    address = re.search(r"Registered to:\s+(tls://127\.0\.0\.1:\d+)", log.read_text())[1]
    subprocess.run(["scancel", *first], check=True)  # as when its time runs out

    # Another key is refused, even by a client that trusts the scheduler.
    stranger = Security.temporary()
    stranger.tls_ca_file = (keys / "certificate.pem").read_text()
    with pytest.raises(OSError):  # noqa: PT011
        Client(address, security=stranger, timeout=1, set_as_default=False)

    done = len(desk.work())
    desk.until(lambda: is_alive(desk.work()[-1]["process"]) and len(desk.work()) > done + 2, job)
    workers = [psutil.Process(desk.work()[-1]["process"]).ppid()]
    assert "new ones take over" in desk.finish(job).out
    same_numbers(desk.results("run"))
    assert most_threads_at_once(desk.work()) <= 2
    assert not list(desk.folder.glob("run/slurm/keys-*"))
    wait_for(lambda: not slurm() and not any(map(is_alive, workers)))


def wait_for(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def test_ctrl_c_cancels_the_slurm_executors_jobs(desk, slurm):
    job = desk.start("executor=slurm", "executor.jobs=3", "executor.setup=[sleep 600]")
    desk.until(lambda: len(slurm()) == 3, job)
    os.killpg(job.pid, signal.SIGINT)
    job.wait(10)
    assert desk.finish(job, 130).error.startswith("Stopped.")
    wait_for(lambda: not slurm())


def test_a_job_that_slurm_could_never_run_is_refused(desk, slurm):
    done = desk.run("executor=slurm", "executor.cores=64", "executor.memory_gb=50", "hydra.run.dir=run", status=1)
    assert re.fullmatch(r"error: executor: Slurm says: .*\n", done.error)
    assert not slurm()
    assert not (desk.folder / "run").exists()


@pytest.mark.parametrize("launcher", ["joblib", "submitit_local", "submitit_slurm"])
def test_launchers_share_one_store_and_the_cores(desk, launcher, request, undisturbed):
    extra = []
    if launcher == "submitit_slurm":
        request.getfixturevalue("slurm")
        extra = ["hydra.launcher.cpus_per_task=1"]
    sweep = ["-m", "snr_db=0,6,loud", f"launcher={launcher}", "pause=0.1", "hydra.sweep.dir=sweep", *extra]
    assert "2 of 3 jobs finished" in desk.run(*sweep, status=1).out
    with pytest.warns(UserWarning, match="1 of 3 jobs are NaN"):
        results = simfw.open_sweep(desk.folder / "sweep")
    assert results.job_status.values.tolist() == ["finished", "finished", "failed"]
    power = results.power.max("swept_snr_db")
    np.testing.assert_allclose(power, undisturbed.power[:, :8], rtol=1e-6)
    assert len(desk.work()) == 16
    assert most_threads_at_once(desk.work()) <= max(given_cores(), 2)
    assert max(note["threads"] for note in desk.work()) <= max(given_cores() // 2, 1)


@pytest.mark.parametrize("launcher", ["joblib", "submitit_local", "submitit_slurm"])
def test_ctrl_c_stops_a_sweep(desk, launcher, request):
    queue = request.getfixturevalue("slurm") if launcher == "submitit_slurm" else list
    extra = ["hydra.launcher.cpus_per_task=1"] * (launcher != "joblib")
    job = desk.start("-m", "seed=0,1,2", f"launcher={launcher}", "realizations=500", "pause=0.1", *extra)
    desk.until(desk.work, job)
    os.killpg(job.pid, signal.SIGINT)
    job.wait(10)
    assert "python -m simfw resume" in desk.finish(job, 130).error
    wait_for(lambda: not queue() and not any(is_alive(note["process"]) for note in desk.work()), 10)


def test_worker_processes_inside_a_joblib_job(desk, same_numbers):
    """With more cores than jobs. The machine need not have them."""
    pretend = "import os\nos.sched_getaffinity = lambda _: set(range(4))\n"
    (desk.folder / "sitecustomize.py").write_text(pretend)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(desk.folder))
        patch.delenv("NUMBA_NUM_THREADS", raising=False)
        desk.run("-m", "pause=0,0.01", "hydra/launcher=joblib", "realizations=2", "hydra.sweep.dir=sweep")
    same_numbers(desk.results("sweep/1"))
    assert {note["threads"] for note in desk.work()} == {1}


def test_store_on_s3(desk, s3, same_numbers):
    jobs = [desk.start(f"store={s3.url}", "executor.workers=1", f"hydra.run.dir=run{k}") for k in range(2)]
    for k, job in enumerate(jobs):
        desk.finish(job)
        same_numbers(desk.results(f"run{k}"))
    (folder,) = s3.files.ls(s3.url)
    assert xr.open_zarr(s3.files.get_mapper(f"{folder}/00000"), chunks=None).rf.dims == ("transmit", "receive", "time")
    s3.files.rm_file(f"{folder}/00003/rf/c/0/0/0")
    s3.files.pipe_file(f"{folder}/00003/notes.txt", b"mine")
    assert "00003: rf/c/0/0/0 is missing" in desk.run("store", "verify", s3.url, plain=True, status=1).out

    repaired = desk.run(f"store={s3.url}", "executor.workers=1", "hydra.run.dir=repaired").out
    assert "0 to simulate, 8 in" in repaired
    assert "1 stored realizations failed their checksums" in repaired
    same_numbers(desk.results("repaired"))
    assert "Removed 8 realizations" in desk.run("store", "prune", s3.url, "--older-than=0", plain=True).out
    s3.files.invalidate_cache()
    assert [Path(name).name for name in s3.files.find(s3.url)] == ["notes.txt"]
