"""A store's folder or URL as an fsspec file system."""

import errno
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit

import fsspec
from fsspec.implementations.local import LocalFileSystem

from simfw.parameters import InputError, require_extra

Item = TypeVar("Item")
Result = TypeVar("Result")

_REQUESTS_AT_ONCE = 16


def open_location(location: str | Path) -> tuple[Any, str]:
    """The file system, and the path in it."""
    location = str(location)
    if location.startswith("s3://"):
        require_extra("s3", "s3fs")
    with store_errors():
        if "://" in location and any(urlsplit(part).password for part in location.split("::")):
            raise InputError(
                "store: a password in the URL would go into every report; put it in fsspec's configuration"
            )
        files, root = fsspec.url_to_fs(location)
    files.dircache.use_listings_cache = False  # other processes change what is there
    return files, root


def is_local(files: Any) -> bool:
    return isinstance(files, LocalFileSystem)


def each(files: Any, request: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """``request`` of each item, in order. Over a network many wait at once."""
    if is_local(files):
        return list(map(request, items))
    with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as pool:
        return list(pool.map(request, items))


@contextmanager
def store_errors(action: str = "") -> Iterator[None]:
    """Each of fsspec's back ends raises errors of its own, for a refused login or a server that is down."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
            raise InputError("store: its disk is full; make room, and the same command resumes") from error
        raise InputError(f"store: {action}{error or type(error).__name__}") from error
