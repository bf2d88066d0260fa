import fcntl
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
import xarray as xr

from simfw.__main__ import main

OWN = Path(__file__).with_name("own")


@pytest.fixture
def simfw_here(tmp_path, monkeypatch, capsys):
    """The command within this process, which is quick, in a folder that has the user's experiments in own/."""
    shutil.copytree(OWN, tmp_path / "own", ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HYDRA_FULL_ERROR", "1")
    monkeypatch.setenv("COLUMNS", "200")

    def run(*arguments, fails=False):
        arguments = [str(argument) for argument in arguments]
        monkeypatch.setattr(sys, "argv", ["simfw", *arguments])
        monkeypatch.setattr(sys, "orig_argv", ["python", "-m", "simfw", *arguments])
        start, path, error = Path.cwd(), list(sys.path), None
        try:
            main(arguments)
        except SystemExit as stop:
            error = stop.code
        finally:
            os.chdir(start)
            sys.path[:] = path
            for name, module in list(sys.modules.items()):
                if str(vars(module).get("__file__")).startswith(str(tmp_path)):
                    del sys.modules[name]
        output = capsys.readouterr().out
        assert bool(error) == fails, (error, output)
        assert not error or "\n" not in error, error
        return SimpleNamespace(out=output, error=error)

    return run


def as_in_a_terminal():
    """A shell's background jobs, such as a test run may be, ignore Ctrl-C."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


class Desk:
    """A folder in which a user runs the experiment echo_power, in processes of its own."""

    def __init__(self, folder):
        self.folder, self.jobs = folder, []
        shutil.copytree(OWN, folder / "own", ignore=shutil.ignore_patterns("__pycache__"))

    def start(self, *arguments, plain=False):
        experiment = [] if plain else ["--config-dir", "own", "experiment=echo_power"]
        command = [sys.executable, "-m", "simfw", *experiment, *map(str, arguments)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
        self.jobs.append(
            psutil.Popen(command, cwd=self.folder, start_new_session=True, preexec_fn=as_in_a_terminal, **pipes)
        )
        return self.jobs[-1]

    def finish(self, job, status=0):
        out, error = job.communicate(timeout=600)
        assert job.returncode == status, out + error
        assert "Traceback" not in out + error, out + error
        return SimpleNamespace(out=out, error=error)

    def run(self, *arguments, status=0, plain=False):
        return self.finish(self.start(*arguments, plain=plain), status)

    def results(self, name):
        return xr.open_zarr(self.folder / name / "results.zarr").load().drop_attrs()

    def work(self):
        log = self.folder / "work.log"
        return [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []

    def until(self, condition, job):
        deadline = time.monotonic() + 600
        while not condition():
            assert job.poll() is None, job.communicate()
            assert time.monotonic() < deadline
            time.sleep(0.02)

    def clear(self):
        for job in self.jobs:
            with suppress(ProcessLookupError):
                os.killpg(job.pid, 9)
            job.wait()


@pytest.fixture
def desk(tmp_path):
    (tmp_path / "my desk").mkdir()  # with a space, which shells and sbatch trip over
    yield (desk := Desk(tmp_path / "my desk"))
    desk.clear()


@pytest.fixture(scope="session")
def undisturbed(tmp_path_factory):
    """Sixteen realizations of seed 0, from one process."""
    desk = Desk(tmp_path_factory.mktemp("undisturbed"))
    desk.run("realizations=16", "executor.workers=1", "hydra.run.dir=run")
    return desk.results("run")


@pytest.fixture
def same_numbers(undisturbed):
    def check(results):
        expected = undisturbed.isel(realization=slice(results.sizes["realization"]))
        xr.testing.assert_allclose(results, expected, rtol=1e-6)

    return check


@pytest.fixture
def slurm():
    if "SIMFW_TEST_SLURM" not in os.environ:
        pytest.skip("it needs a Slurm on loopback, which .ci/cluster starts")

    def queue():
        return subprocess.check_output(["squeue", "--noheader", "--format=%i"], text=True).split()

    with Path(os.environ["SIMFW_TEST_SLURM"]).open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # one test at a time, since each reads the whole queue
        yield queue


@pytest.fixture
def s3(monkeypatch, tmp_path):
    """The URL of an empty bucket. Every client is pointed at the test's server, with dummy credentials."""
    if (endpoint := os.environ.get("SIMFW_TEST_S3")) is None:
        pytest.skip("it needs an S3 server on loopback, which .ci/cluster starts")
    assert endpoint.startswith("http://127.0.0.1:")
    for name in [name for name in os.environ if name.startswith(("AWS_", "FSSPEC_"))]:
        monkeypatch.delenv(name)
    settings = {
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_ACCESS_KEY_ID": "test",
        "AWS_SECRET_ACCESS_KEY": "test",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": str(tmp_path / "none"),
        "AWS_SHARED_CREDENTIALS_FILE": str(tmp_path / "none"),
        "FSSPEC_S3_ENDPOINT_URL": endpoint,
        "NO_PROXY": "127.0.0.1",
        "no_proxy": "127.0.0.1",
    }
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    import s3fs

    files = s3fs.S3FileSystem(endpoint_url=endpoint, key="test", secret="test", use_listings_cache=False)
    files.mkdir(bucket := f"simfw-{time.time_ns()}")
    return SimpleNamespace(url=f"s3://{bucket}/store", files=files)
