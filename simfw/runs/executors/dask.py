"""Tasks on a Dask scheduler that is already running."""

import ipaddress
import logging
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import field_validator, model_validator

from simfw.parameters import InputError, Parameters, require_extra
from simfw.runs import console
from simfw.runs.executors import dask_worker
from simfw.runs.executors.processes import Assignment
from simfw.runs.executors.tasks import Executor, Needs, Workers

_CONNECT_SECONDS = 10


class Certificates(Parameters):
    ca_file: str | None = None
    cert: str | None = None
    key: str | None = None  # None if it is in ``cert``


class DaskExecutor(Executor):
    """Each thread of the scheduler's workers takes one task, on one core. A task on a GPU takes a whole worker."""

    kind: Literal["dask"] = "dask"
    address: str
    tls: Certificates = Certificates()
    allow_unauthenticated: bool = False

    @field_validator("address")
    @classmethod
    def _in_full(cls, address: str) -> str:
        parts = urlsplit(address if "://" in address else f"tcp://{address}")
        with suppress(ValueError):
            if parts.scheme in ("tcp", "tls") and parts.hostname and parts.port:
                return parts.geturl().rstrip("/")
        raise InputError(f"must be like tls://HOST:8786 or tcp://127.0.0.1:8786, not {address!r}")

    @model_validator(mode="after")
    def _is_safe(self) -> Self:
        parts = urlsplit(self.address)
        if parts.scheme == "tcp" and self.tls != Certificates():
            raise InputError(f"certificates need an address that starts with tls://, not {self.address}")
        if parts.scheme == "tcp" and not (self.allow_unauthenticated or is_loopback(parts.hostname or "")):
            raise InputError(
                f"anyone who reaches {self.address} can run code there; use tls:// with executor.tls, "
                "or on a network that you trust, executor.allow_unauthenticated=true"
            )
        return self

    def worker_count(self, tasks: int, needs: Needs) -> int:
        with self._connect() as client:
            return max(min(capacity(client, needs), tasks), 1)

    @contextmanager
    def start(self, task: Callable[[int], Any], tasks: int, needs: Needs) -> Iterator[Workers]:
        with self._connect() as client:
            if not capacity(client, needs):
                console.say(f"Waiting for workers: the scheduler at {self.address} has none.")
            with on_dask(client, task, needs) as workers:
                yield workers

    def _connect(self) -> Any:
        require_extra("cluster", "distributed")
        from distributed import Client, Security

        files = {name: str(Path(file).expanduser()) for name, file in self.tls if file is not None}
        for name, file in files.items():
            if not Path(file).is_file():
                raise InputError(f"executor.tls.{name}: there is no file {file}")
        # What is not given here comes from Dask's own configuration.
        security = Security(
            **{f"tls_{name}" if name == "ca_file" else f"tls_client_{name}": file for name, file in files.items()}
        )
        if self.address.startswith("tls:") and not (security.tls_ca_file and security.tls_client_cert):
            raise InputError("executor.tls: a tls:// address needs ca_file and cert")
        quieten_dask()
        try:
            return Client(self.address, timeout=_CONNECT_SECONDS, security=security, set_as_default=False)
        except (OSError, RuntimeError) as error:
            reason = str(error.__cause__ or "") or "nothing answers there"
            raise InputError(f"executor.address: cannot connect to {self.address}: {reason}") from error


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def quieten_dask() -> None:
    """It logs each failure with a traceback, besides raising it."""
    for name in ("distributed", "distributed.client", "tornado.application"):
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)


def capacity(client: Any, needs: Needs) -> int:
    """How many tasks the workers take at once."""
    if client.status != "running":
        raise CancelledError
    if not needs.card:
        return int(sum(client.nthreads().values()))
    offered = [worker["resources"].get("GPU", 0) for worker in client.scheduler_info(-1)["workers"].values()]
    if offered and max(offered) != 1:
        raise InputError("executor: for device=cuda, start one worker for each GPU, with --resources GPU=1")
    return offered.count(1)


@contextmanager
def on_dask(client: Any, task: Callable[[int], Any], needs: Needs) -> Iterator[Workers]:
    from distributed import KilledWorker

    run = uuid.uuid4().hex
    engine = client.get_executor(pure=False, resources={"GPU": 1} if needs.card else None)
    try:
        # As a partial, since Dask would take the assignment apart for each task, in search of dependencies.
        call = partial(dask_worker.call, run, Assignment.of(task), needs.card)
        yield Workers(partial(engine.submit, call), partial(capacity, client, needs))
    except KilledWorker as error:
        raise BrokenExecutor from error
    except (CancelledError, OSError) as error:
        if isinstance(error, CancelledError) or "CommClosed" in type(error).__name__:
            raise ConnectionError("executor: the connection to the scheduler was lost; run again to resume") from error
        raise
    finally:
        if client.status == "running":
            with suppress(OSError, TimeoutError):
                engine.shutdown(wait=False)
                client.run(dask_worker.end, run, on_error="ignore")
