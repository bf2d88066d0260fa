"""A group of files, committed by a manifest of checksums that is written last, since object storage cannot rename."""

import hashlib
import json
import posixpath
from contextlib import suppress
from typing import Any

from simfw.parameters import InputError
from simfw.runs.store.locations import each

FORMAT_VERSION = 1
MANIFEST = "manifest.json"


class NewerFormat(InputError):
    pass


class Damaged(Exception):
    """The message names the first file that is not as it was written."""


def read_group(files: Any, group: str) -> dict[str, bytes] | None:
    """The files, or None if the group was never committed."""
    try:
        checksums = read_manifest(files, group)
    except FileNotFoundError:
        return None

    def read(name: str) -> bytes:
        try:
            content: bytes = files.cat_file(f"{group}/{name}")
        except FileNotFoundError:
            raise Damaged(f"{name} is missing") from None
        if hashlib.sha256(content).hexdigest() != checksums[name]:
            raise Damaged(f"{name} fails its checksum")
        return content

    return dict(zip(checksums, each(files, read, checksums), strict=True))


def read_manifest(files: Any, group: str) -> dict[str, str]:
    try:
        manifest = json.loads(files.cat_file(f"{group}/{MANIFEST}"))
        if (version := int(manifest["format_version"])) <= FORMAT_VERSION:
            return dict(manifest["sha256"])
    except (ValueError, KeyError, TypeError):
        raise Damaged(f"{MANIFEST} cannot be read") from None
    raise NewerFormat(f"store: {group} has format {version}, from a newer simfw; this one reads {FORMAT_VERSION}")


def write_group(files: Any, group: str, contents: dict[str, bytes]) -> None:
    def write(name: str) -> None:
        files.pipe_file(f"{group}/{name}", contents[name])

    checksums = {name: hashlib.sha256(content).hexdigest() for name, content in contents.items()}
    manifest = json.dumps({"format_version": FORMAT_VERSION, "sha256": checksums}, indent=1).encode()
    contents = contents | {MANIFEST: manifest}
    # The group's own metadata follows its arrays, so that xarray cannot open half of it either.
    last = ("zarr.json", MANIFEST)
    for name in reversed(last):
        with suppress(FileNotFoundError):
            files.rm_file(f"{group}/{name}")
    folders = {posixpath.dirname(f"{group}/{name}") for name in contents}
    each(files, lambda folder: files.makedirs(folder, exist_ok=True), folders)
    each(files, write, contents.keys() - last)
    for name in last:
        write(name)
