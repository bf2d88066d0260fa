"""The run in progress, for the parts that an experiment calls without passing it on."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from simfw.runs.dry_run import DryRun
    from simfw.runs.journal import Journal


@dataclass
class Run:
    folder: Path = Path("outputs")
    config: str | None = None  # resolved, as YAML. None if the library is used without the command
    dry: "DryRun | None" = None
    journals: "list[Journal]" = field(default_factory=list)


_current: ContextVar[Run] = ContextVar("run")


def current_run() -> Run:
    return _current.get(None) or Run()


@contextmanager
def running(run: Run) -> Iterator[Run]:
    previous = _current.set(run)
    try:
        yield run
    finally:
        _current.reset(previous)
