"""A sweep's folder: ``sweep.json`` says what was asked for, and ``jobs/N.json`` how each job ended."""

import hashlib
import json
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import Any, Literal, NamedTuple

from simfw.parameters import InputError
from simfw.runs.record import file_checksum, read_versioned

FORMAT_VERSION = 1
PLAN = "sweep.json"

Status = Literal["finished", "failed", "missing"]


class SweptKey(NamedTuple):
    name: str
    overrides: list[str]  # as Hydra hands them to the jobs
    values: list[Any]  # numbers, or texts


class Job(NamedTuple):
    overrides: tuple[str, ...]  # of the swept keys
    status: Status
    reason: str = ""
    folder: Path | None = None

    def __str__(self) -> str:
        return f"{' '.join(self.overrides) or 'the only job'}: {self.reason}"


def write_plan(sweep: Path, keys: Sequence[SweptKey], arguments: Sequence[str]) -> None:
    """Begin anew: the jobs of an earlier sweep in this folder no longer count."""
    if (sweep / PLAN).exists():
        read_plan(sweep)  # one that is newer, or not simfw's, stays as it is
    (sweep / "jobs").mkdir(parents=True, exist_ok=True)
    for file in _job_files(sweep):
        file.unlink()
    plan = {"keys": [key._asdict() for key in keys], "arguments": arguments, "working_folder": str(Path.cwd())}
    _write(sweep / PLAN, plan)


def read_plan(sweep: Path) -> dict[str, Any]:
    if not (sweep / PLAN).is_file():
        raise InputError(f"{sweep} is not the folder of a sweep: it has no {PLAN}")
    plan = read_versioned(sweep / PLAN, FORMAT_VERSION)
    return plan | {"keys": [SweptKey(**key) for key in plan["keys"]]}


def write_job(sweep: Path, number: int, overrides: Sequence[str], folder: Path, status: Status, reason: str) -> None:
    (sweep / "jobs").mkdir(exist_ok=True)
    job = {"overrides": list(overrides), "folder": os.path.relpath(folder, sweep), "status": status, "reason": reason}
    _write(sweep / "jobs" / f"{number}.json", job | {"sha256": _checksum(folder) if status == "finished" else None})


def read_job(sweep: Path, number: int) -> Job | None:
    """With all its overrides. None if it has left no readable word."""
    file = sweep / "jobs" / f"{number}.json"
    try:
        json.loads(file.read_bytes())
    except (FileNotFoundError, ValueError):
        return None
    stored = read_versioned(file, FORMAT_VERSION)
    overrides, folder = tuple(stored["overrides"]), sweep / stored["folder"]
    if stored["status"] == "finished" and _checksum(folder) != stored["sha256"]:
        if not (folder / "results.zarr").exists():
            return Job(overrides, "missing", f"{folder / 'results.zarr'} is gone")
        return Job(overrides, "failed", f"{folder / 'results.zarr'} is no longer as it was written")
    return Job(overrides, stored["status"], stored["reason"], folder)


def read_jobs(sweep: Path, keys: Sequence[SweptKey]) -> list[Job]:
    """One for each combination of the keys' values; the last key varies fastest."""
    swept = {override for key in keys for override in key.overrides}
    found = [job for file in _job_files(sweep) if (job := read_job(sweep, int(file.stem)))]
    found.sort(key=lambda job: job.status == "finished")  # which wins, if a value was given twice
    by_values = {frozenset(swept.intersection(job.overrides)): job for job in found}
    unknown = Job((), "missing", "it has not started")
    return [
        by_values.get(frozenset(overrides), unknown)._replace(overrides=overrides)
        for overrides in product(*(key.overrides for key in keys))
    ]


def count_ended(sweep: Path) -> int:
    """Quickly, for showing progress."""
    count = 0
    for file in _job_files(sweep):
        with suppress(OSError, ValueError):
            count += json.loads(file.read_bytes())["status"] != "missing"
    return count


def _job_files(sweep: Path) -> list[Path]:
    return [file for file in sweep.glob("jobs/*.json") if re.fullmatch(r"\d+", file.stem)]


def _checksum(folder: Path) -> str:
    """Over results.zarr, where zarr would read a lost chunk as zeros. A file manager's litter does not count."""
    results = folder / "results.zarr"
    files = [file for file in results.rglob("*") if file.is_file() and re.fullmatch(r"zarr\.json|c|\d+", file.name)]
    checksums = sorted((file.relative_to(results).as_posix(), file_checksum(file)) for file in files)
    return hashlib.sha256(json.dumps(checksums).encode()).hexdigest()


def _write(file: Path, content: dict[str, Any]) -> None:
    new = file.with_name(f".{file.name}.{os.getpid()}")
    try:
        new.write_text(json.dumps({"format_version": FORMAT_VERSION, **content}, indent=1), encoding="utf-8")
        new.replace(file)
    finally:
        with suppress(FileNotFoundError):
            new.unlink()
