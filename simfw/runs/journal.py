"""Without a store, the results of finished realizations are kept here until their run ends."""

import hashlib
import json
import os
import pickle
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from simfw.runs import record

FOLDER = Path("outputs", "unfinished")
FORMAT_VERSION = 1


class Journal:
    """Only a run with the same settings, input files, code and versions finds it again."""

    def __init__(self, config: str, recipe: str, position: int) -> None:
        settings = yaml.safe_load(config) | {"executor": None}
        identity = [FORMAT_VERSION, settings, recipe, position, record.versions(), record.inputs(settings)]
        digest = hashlib.sha256(json.dumps([*identity, record.code_digest()]).encode()).hexdigest()
        self.folder = FOLDER.absolute() / digest[:24]

    def read(self) -> dict[int, Any]:
        results = {}
        for file in self.folder.glob("*.result"):
            with suppress(OSError):
                # A pickle can run code, so trust none that another user wrote.
                if os.name == "nt" or file.stat().st_uid == os.getuid():
                    content = file.read_bytes()
                    if hashlib.sha256(content[32:]).digest() == content[:32]:
                        results[int(file.stem)] = pickle.loads(content[32:])
        return results

    def write(self, realization: int, result: Any) -> None:
        self.folder.parent.mkdir(parents=True, exist_ok=True)
        self.folder.mkdir(mode=0o700, exist_ok=True)
        content = pickle.dumps(result)
        (self.folder / f"{realization:05d}.result").write_bytes(hashlib.sha256(content).digest() + content)

    def discard(self) -> None:
        for file in self.folder.glob("*.result"):
            file.unlink(missing_ok=True)
        with suppress(OSError):
            self.folder.rmdir()
            self.folder.parent.rmdir()
