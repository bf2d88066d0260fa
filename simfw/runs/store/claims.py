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

from simfw.runs.store.locations import store_errors

LEASE_SECONDS = 30.0
_GLANCE_SECONDS = 0.2


@contextmanager
def claim(files: Any, path: str, wait: bool = True) -> Iterator[bool]:
    """Hold ``path`` for the block, renewing the lease. Without ``wait``, gives False if another holds it."""
    with store_errors():
        while not (held := _take(files, path)) and wait:
            time.sleep(_GLANCE_SECONDS)
    if not held:
        yield False
        return

    done = threading.Event()

    def renew() -> None:
        while not done.wait(LEASE_SECONDS / 3):
            with suppress(Exception):  # the next renewal may get through
                _write(files, path, "wb")

    heartbeat = threading.Thread(target=renew, daemon=True)
    heartbeat.start()
    try:
        yield True
    finally:
        done.set()
        heartbeat.join()
        with suppress(Exception):  # it expires anyway
            files.rm_file(path)


def is_held(files: Any, path: str) -> bool:
    """Looks twice, since a claim is unreadable for the moment that it takes to write."""
    for pause in (0, _GLANCE_SECONDS):
        time.sleep(pause)
        try:
            holder = json.loads(files.cat_file(path))
            is_here = holder["host"] == socket.gethostname()
            if is_here and psutil.Process(holder["process"]).status() == psutil.STATUS_ZOMBIE:
                return False
            return bool(holder["expires"] > time.time())
        except (FileNotFoundError, psutil.NoSuchProcess):
            return False
        except (ValueError, KeyError, TypeError):
            continue
    return False


def _take(files: Any, path: str) -> bool:
    if files.exists(path):
        if is_held(files, path):
            return False
        with suppress(FileNotFoundError):
            files.rm_file(path)
    try:
        _write(files, path, "xb")
    except FileExistsError:
        return False
    except (NotImplementedError, ValueError):  # this file system cannot create exclusively
        _write(files, path, "wb")
    return True


def _write(files: Any, path: str, mode: str) -> None:
    holder = {"host": socket.gethostname(), "process": os.getpid(), "expires": time.time() + LEASE_SECONDS}
    with files.open(path, mode) as file:
        file.write(json.dumps(holder).encode())
