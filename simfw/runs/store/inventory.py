"""What a store holds, told apart from whatever else lies in its folder."""

import json
import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from simfw.parameters import InputError
from simfw.runs.store.channel_store import LABEL, read_counts
from simfw.runs.store.claims import is_held
from simfw.runs.store.locations import each, is_local, open_location
from simfw.runs.store.manifests import FORMAT_VERSION, MANIFEST, Damaged, NewerFormat, read_manifest
from simfw.runs.store.recipe import digest_of

_IN_A_GROUP = re.compile(r"(\d{5,})(?:\.claim|/(?:manifest\.json|zarr\.json|(\w+)/(?:zarr\.json|c(?:/\d+)*)))")


class File(NamedTuple):
    size: int
    modified: float  # seconds since 1970


@dataclass
class Series:
    """The folder of one recipe. Files are named from there, and are only those that simfw writes."""

    files: Any
    folder: str
    recipe: dict[str, Any]
    is_newer: bool
    groups: dict[str, dict[str, File]] = field(default_factory=lambda: defaultdict(dict))
    label: File | None = None

    @property
    def digest(self) -> str:
        return posixpath.basename(self.folder)

    @property
    def committed(self) -> list[str]:
        return sorted(group for group, files in self.groups.items() if f"{group}/{MANIFEST}" in files)

    @property
    def size(self) -> int:
        return sum(file.size for file in self._every_file())

    @property
    def modified(self) -> float:
        return max((file.modified for file in self._every_file()), default=0)

    def is_committed(self, group: str) -> bool:
        """Now, and not when it was listed."""
        return bool(self.files.exists(f"{self.folder}/{group}/{MANIFEST}"))

    def in_use(self, group: str) -> bool:
        return is_held(self.files, f"{self.folder}/{group}.claim")

    def damage(self, group: str) -> str | None:
        """Reads the whole group."""
        try:
            read_counts(self.files, f"{self.folder}/{group}")
        except Damaged as error:
            return None if self.in_use(group) else str(error)
        except NewerFormat:
            pass
        return None

    def may_remove(self, group: str) -> bool:
        try:
            read_manifest(self.files, f"{self.folder}/{group}")
        except NewerFormat:
            return False
        except (FileNotFoundError, Damaged):
            pass
        return not (self.is_newer or self.in_use(group))

    def remove(self, names: list[str]) -> None:
        """Manifests go first, so that half a removal leaves nothing that counts as stored."""

        def remove(name: str) -> None:
            with suppress(FileNotFoundError):
                self.files.rm_file(f"{self.folder}/{name}")

        each(self.files, remove, [name for name in names if name.endswith(MANIFEST)])
        each(self.files, remove, [name for name in names if not name.endswith(MANIFEST)])
        if is_local(self.files):
            for folder in sorted({parent for name in names for parent in Path(name).parents}, reverse=True):
                if folder != Path() or LABEL in names:
                    with suppress(OSError):  # it holds something else
                        Path(self.folder, folder).rmdir()

    def _every_file(self) -> list[File]:
        label = [self.label] if self.label else []
        return [file for files in self.groups.values() for file in files.values()] + label


def take_inventory(location: str) -> Iterator[Series]:
    files, root = open_location(location)
    if not files.isdir(root):
        raise InputError(f"store: there is none at {location}")
    for entry in sorted(files.ls(root, detail=True), key=lambda entry: entry["name"]):
        folder = entry["name"].rstrip("/")
        is_named_so = re.fullmatch(r"[0-9a-f]{24}", posixpath.basename(folder)) and not entry.get("islink")
        if is_named_so and (series := _series(files, folder)):
            yield series


def _series(files: Any, folder: str) -> Series | None:
    """None unless the folder holds the recipe whose digest is its name, which only simfw's do."""
    listing = dict(_listing(files, folder))
    for name in [LABEL, *(name for name in listing if re.fullmatch(r"\d+/zarr\.json", name))]:
        with suppress(FileNotFoundError, NotADirectoryError, ValueError, KeyError, TypeError):
            stored = json.loads(files.cat_file(f"{folder}/{name}"))
            about = stored if name == LABEL else stored["attributes"]
            is_newer = about["format_version"] > FORMAT_VERSION
            if is_newer or digest_of(about["recipe"]) == posixpath.basename(folder):
                series = Series(files, folder, {} if is_newer else about["recipe"], is_newer)
                if name == LABEL:
                    series.label, arrays = listing.get(LABEL), about.get("arrays", ())
                else:
                    arrays = {file.split("/")[0] for file in _names_in_manifest(files, f"{folder}/{name}")}
                break
    else:
        return None
    for name, file in listing.items():
        if (match := _IN_A_GROUP.fullmatch(name)) and (match[2] is None or match[2] in arrays or is_newer):
            series.groups[match[1]][name] = file
    return series


def _names_in_manifest(files: Any, metadata: str) -> list[str]:
    """Of the group with this zarr.json. Raises ``KeyError`` if there is none to go by."""
    try:
        return list(read_manifest(files, posixpath.dirname(metadata)))
    except Damaged as error:
        raise KeyError(MANIFEST) from error


def _listing(files: Any, folder: str) -> Iterator[tuple[str, File]]:
    """simfw makes no links, so none is listed or followed."""
    if is_local(files):
        for parent, _, names in os.walk(folder):
            for path in (Path(parent, name) for name in names):
                with suppress(FileNotFoundError):
                    if not path.is_symlink():
                        status = path.stat()
                        yield path.relative_to(folder).as_posix(), File(status.st_size, status.st_mtime)
        return
    for path, entry in files.find(folder, detail=True).items():
        # Each back end has its own name for it. Without one, a file is never old.
        stamp = next((entry[key] for key in ("LastModified", "mtime", "updated", "created") if key in entry), None)
        modified = stamp.timestamp() if hasattr(stamp, "timestamp") else stamp  # type: ignore[union-attr]
        if not entry.get("islink"):
            yield (
                posixpath.relpath(path, folder),
                File(entry["size"], modified if isinstance(modified, int | float) else float("inf")),
            )
