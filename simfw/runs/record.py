"""What a result says about how it was made. Quick to import, and to read back."""

import hashlib
import json
import platform
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from simfw.parameters import InputError

RESULTS_FORMAT_VERSION = 1
_OUR_PACKAGES = ("simfw", "simfw_experiments")


@cache
def versions() -> dict[str, str]:
    from importlib.metadata import version

    from simfw.acoustics.simulate import SIMULATOR_VERSION

    packages = ("simfw", "numpy", "scipy", "numba", "xarray", "zarr", "hydra-core", "matplotlib")
    found = {name: version(name) for name in packages}
    return found | {"simulator": str(SIMULATOR_VERSION), "python": platform.python_version()}


def code_digest() -> str:
    """Of simfw's own source, which in a checkout changes more often than its version."""
    specs = filter(None, map(find_spec, _OUR_PACKAGES))
    folders = [Path(folder) for spec in specs for folder in spec.submodule_search_locations or ()]
    return hashlib.sha256(b"".join(file.read_bytes() for f in folders for file in sorted(f.rglob("*.py")))).hexdigest()


def inputs(settings: dict[str, Any]) -> dict[str, str]:
    """The SHA-256 of each file that the settings name, and of each loaded module that is the user's own."""
    files = {*_named_files({key: value for key, value in settings.items() if key != "executor"}), *_own_modules()}
    return {str(file): checksum for file in sorted(files) if (checksum := file_checksum(file))}


def file_checksum(file: Path) -> str | None:
    with suppress(OSError, ValueError):
        if file.is_file():
            with file.open("rb") as content:
                return hashlib.file_digest(content, "sha256").hexdigest()
    return None


def _named_files(value: Any) -> Iterator[Path]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _named_files(item)
    elif isinstance(value, str) and "." in value:
        with suppress(RuntimeError):
            yield Path(value).expanduser().absolute()


def _own_modules() -> Iterator[Path]:
    installed = tuple(sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "scripts"))
    for name, module in list(sys.modules.items()):
        file = getattr(module, "__dict__", {}).get("__file__")
        is_ours = name.partition(".")[0] in (*_OUR_PACKAGES, "simfw_conf", "__main__", "__mp_main__")
        if isinstance(file, str) and not (is_ours or file.startswith(installed) or "-packages" in file):
            yield Path(file).absolute()


def changes_since(record: dict[str, Any]) -> list[str]:
    """What is no longer as it was when a result was made."""
    then = record["versions"]
    changes = [
        f"{name} was {then[name]} and is {now}" for name, now in versions().items() if then.get(name, now) != now
    ]
    for file, checksum in record.get("inputs", {}).items():
        if (found := file_checksum(Path(file))) != checksum:
            changes.append(f"{file} {'has changed' if found else 'is gone'}")
    return changes


def read_versioned(file: Path, newest: int, inside: str | None = None) -> dict[str, Any]:
    """The object in a JSON file, or its member ``inside``. One of a newer format is refused."""
    try:
        content = json.loads(file.read_bytes())
        found = dict(content if inside is None else content[inside])
        stored_version = int(found["format_version"])
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{file} is damaged, or simfw did not write it") from error
    if stored_version > newest:
        raise InputError(f"{file} has format {stored_version}, from a newer simfw; this one reads {newest}")
    return found


def read_record(results: Path) -> dict[str, Any]:
    """The attributes of a results.zarr."""
    return read_versioned(results / "zarr.json", RESULTS_FORMAT_VERSION, "attributes")
