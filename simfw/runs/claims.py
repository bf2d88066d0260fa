"""Claims keep two processes from simulating the same realization. They save time and guard no data."""

import json
import os
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import psutil

LEASE_SECONDS = 30.0


@contextmanager
def claim(files: Any, path: str) -> Iterator[None]:
    """Wait until ``path`` on the fsspec file system is free, and hold it, renewing the lease, for the block."""

    def write(mode: str) -> None:
        with files.open(path, mode) as file:
            holder = {"host": socket.gethostname(), "process": os.getpid(), "expires": time.time() + LEASE_SECONDS}
            file.write(json.dumps(holder).encode())

    while True:
        try:
            write("xb")
            break
        except FileExistsError:
            # Look twice, since a claim is unreadable for the moment that it takes to write.
            abandoned = not _is_held(files, path)
            time.sleep(0.2)
            if abandoned and not _is_held(files, path):
                with suppress(FileNotFoundError):
                    files.rm_file(path)

    done = threading.Event()

    def renew() -> None:
        while not done.wait(LEASE_SECONDS / 3):
            with suppress(OSError):
                write("wb")

    heartbeat = threading.Thread(target=renew, daemon=True)
    heartbeat.start()
    try:
        yield
    finally:
        done.set()
        heartbeat.join()
        with suppress(FileNotFoundError):
            files.rm_file(path)


def _is_held(files: Any, path: str) -> bool:
    try:
        holder = json.loads(files.cat_file(path))
        if (
            holder["host"] == socket.gethostname()
            and psutil.Process(holder["process"]).status() == psutil.STATUS_ZOMBIE
        ):
            return False
        return bool(holder["expires"] > time.time())
    except (FileNotFoundError, ValueError, KeyError, psutil.NoSuchProcess):
        return False
