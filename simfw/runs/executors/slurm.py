"""Tasks in Slurm jobs, which dask-jobqueue submits for the run and cancels after it."""

import getpass
import math
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Annotated, Any, Literal

import psutil
from pydantic import Field

from simfw.parameters import InputError, require_extra
from simfw.runs import console
from simfw.runs.current import current_run
from simfw.runs.executors.dask import is_loopback, on_dask, quieten_dask
from simfw.runs.executors.tasks import Executor, Needs, Workers

_LOOPBACK = "127.0.0.1"
_DASK_WORKER_BYTES = 3e8
_QUEUE_POLL_SECONDS = 5

Word = Annotated[str, Field(pattern=r"^[\w.,+-]+$", coerce_numbers_to_str=True)]


class SlurmExecutor(Executor):
    """Up to ``jobs`` jobs of ``cores`` tasks at a time, or of one on a GPU.

    They connect over TLS, with a key made for the run.
    """

    kind: Literal["slurm"] = "slurm"
    jobs: Annotated[int, Field(ge=1, le=10_000)] = 1
    cores: Annotated[int, Field(ge=1, le=1024)] = 1
    memory_gb: Annotated[float, Field(gt=0, le=100_000)] | None = None  # of each job
    minutes: Annotated[int, Field(ge=1)] = 60
    partition: Word | None = None
    account: Word | None = None
    interface: str | None = None  # None is loopback
    directives: tuple[Annotated[str, Field(pattern=r"^-[^\r\n]+$")], ...] = ()
    setup: tuple[str, ...] = ()

    def worker_count(self, tasks: int, needs: Needs) -> int:
        self._job_bytes(needs)
        return min(self.jobs * self._tasks_per_job(needs), tasks)

    @contextmanager
    def start(self, task: Callable[[int], Any], tasks: int, needs: Needs) -> Iterator[Workers]:
        require_extra("cluster", "dask_jobqueue", "cryptography")
        if not shutil.which("sbatch"):
            raise InputError("executor: slurm needs the command sbatch, which this machine lacks")
        host, memory = self._host(), self._job_bytes(needs)
        jobs = min(self.jobs, math.ceil(tasks / self._tasks_per_job(needs)))
        logs = current_run().folder.absolute() / "slurm"
        from distributed import Client

        with ExitStack() as stack:
            logs.mkdir(parents=True, exist_ok=True)
            stack.callback(_remove_if_empty, logs)
            # Only its owner can open this folder, and the nodes find the key there.
            keys = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="keys-", dir=logs)))
            cluster = self._cluster(host, memory, needs, logs, keys)
            stack.callback(_close, cluster)
            _ask("sbatch", "--test-only", script=cluster.job_script())  # Slurm would queue some for ever
            client = stack.enter_context(Client(cluster, set_as_default=False))
            workers = stack.enter_context(on_dask(client, task, needs))
            try:
                cluster.sync(_submit, cluster, jobs)
            except RuntimeError as error:
                raise InputError(f"executor: {str(error).rpartition('stderr:')[2]}") from error
            ids = sorted((job.job_id for job in cluster.workers.values()), key=int)
            console.say(f"Submitted to Slurm: {', '.join(ids)}. The logs go to {logs}")
            yield workers._replace(capacity=_Watch(workers.capacity, ids, logs))

    def _tasks_per_job(self, needs: Needs) -> int:
        return 1 if needs.card else self.cores

    def _job_bytes(self, needs: Needs) -> int:
        needed = _DASK_WORKER_BYTES + self._tasks_per_job(needs) * needs.memory
        if self.memory_gb is not None and self.memory_gb * 1e9 < needed:
            raise InputError(f"executor.memory_gb: a job of {self.cores} cores needs about {needed / 1e9:.2g} GB")
        return int(1.5 * needed if self.memory_gb is None else self.memory_gb * 1e9)

    def _host(self) -> str:
        """The address to listen on."""
        interfaces = {
            name: address.address
            for name, addresses in psutil.net_if_addrs().items()
            for address in addresses
            if address.family == socket.AF_INET
        }
        if self.interface is not None:
            if self.interface not in interfaces:
                raise InputError(f"executor.interface: {self.interface!r} is none of {', '.join(interfaces)}")
            return interfaces[self.interface]
        partition = [f"--partition={self.partition}"] if self.partition else []
        nodes = map(str.split, _ask("sinfo", "--noheader", "--Node", "--format=%n %o", *partition))
        here = socket.gethostname().partition(".")[0]
        if others := [name for name, address in nodes if name.partition(".")[0] != here and not is_loopback(address)]:
            outward = [name for name, address in interfaces.items() if not is_loopback(address)]
            raise InputError(
                f"executor.interface: nodes such as {others[0]} must reach this machine, "
                f"so name the network that they share, from {', '.join(outward)}"
            )
        return _LOOPBACK

    def _cluster(self, host: str, memory: int, needs: Needs, logs: Path, keys: Path) -> Any:
        on_interrupt = signal.getsignal(signal.SIGINT)
        from dask_jobqueue.slurm import SLURMCluster, SLURMJob
        from distributed import Security

        if signal.getsignal(signal.SIGINT) is not on_interrupt:
            signal.signal(signal.SIGINT, on_interrupt)  # that import makes Ctrl-C exit as if all had gone well
        quieten_dask()
        made = Security.temporary()
        certificate, key = keys / "certificate.pem", keys / "key.pem"
        certificate.write_text(made.tls_ca_file)
        key.write_text(made.tls_worker_key)
        files = {
            f"tls_{role}_{part}": str(file)
            for role in ("scheduler", "worker", "client")
            for part, file in (("cert", certificate), ("key", key))
        }
        security = Security(require_encryption=True, tls_ca_file=str(certificate), **files)
        arguments = ["--tls-ca-file", str(certificate), "--tls-cert", str(certificate), "--tls-key", str(key)]
        # Dask's limit would count the worker without its processes, and its status page has no authentication.
        arguments += ["--memory-limit", "0", "--no-dashboard", "--dashboard-address", f"{_LOOPBACK}:0"]
        arguments += ["--host", host] if is_loopback(host) else []
        arguments += ["--resources", "GPU=1"] * needs.card

        class Job(SLURMJob):  # type: ignore[misc]
            def __init__(self, *positional: Any, security: Any, **options: Any) -> None:
                """Without the paths that dask-jobqueue would add, since it does not quote them."""
                super().__init__(*positional, **options)

        output = shlex.quote(str(logs).replace("%", "%%") + "/%j.log")
        return SLURMCluster(
            job_cls=Job,
            job_name="simfw",
            queue=self.partition,
            account=self.account,
            walltime=str(self.minutes),
            cores=self.cores,
            memory=memory,
            job_mem=f"{math.ceil(memory / 2**20)}M",
            processes=1,
            nanny=False,
            python=f"exec {shlex.quote(sys.executable)}",  # so that Slurm's signals reach it, and not a shell
            job_extra_directives=[f"--output={output}", *["--gres=gpu:1"] * needs.card, *self.directives],
            job_script_prologue=list(self.setup),
            worker_extra_args=list(map(shlex.quote, arguments)),
            security=security,
            scheduler_options={"host": host, "dashboard": False, "dashboard_address": f"{_LOOPBACK}:0"},
            silence_logs=False,
        )


async def _submit(cluster: Any, jobs: int) -> None:
    """Awaited, so that a refusal by sbatch is raised, and not only logged."""
    cluster.scale(jobs=jobs)
    await cluster


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def _close(cluster: Any) -> None:
    with suppress(AssertionError):  # about a job that sbatch refused, after the others are cancelled
        cluster.close()


class _Watch:
    """The workers' capacity, which raises once every job has left the queue."""

    def __init__(self, capacity: Callable[[], int], ids: list[str], logs: Path) -> None:
        self._capacity, self._ids, self._logs = capacity, set(ids), logs
        self._has_worked, self._next_poll = False, time.monotonic() + _QUEUE_POLL_SECONDS

    def __call__(self) -> int:
        if count := self._capacity():
            self._has_worked = True
        elif time.monotonic() > self._next_poll:
            self._next_poll = time.monotonic() + _QUEUE_POLL_SECONDS
            try:
                queued = _ask("squeue", "--noheader", "--format=%i", f"--user={getpass.getuser()}")
            except InputError:  # a busy controller is no reason to give up
                return 0
            if self._ids.isdisjoint(queued):
                if self._has_worked:
                    raise BrokenExecutor  # their time ran out, most likely
                raise ChildProcessError(f"executor: the Slurm jobs ended before they connected; see {self._logs}")
        return count


def _ask(*command: str, script: str = "") -> list[str]:
    answer = subprocess.run(command, input=script, capture_output=True, text=True)
    if answer.returncode:
        raise InputError(f"executor: Slurm says: {answer.stderr}")
    return answer.stdout.splitlines()
