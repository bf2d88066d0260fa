"""A user's own method, named in a config as FILE.py:NAME or MODULE:NAME."""

import importlib
import importlib.util
import inspect
import json
import sys
import traceback
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from types import ModuleType
from typing import Any, Literal

import numpy as np
from pydantic import ConfigDict, ValidationError, field_validator

from simfw.imaging.methods.base import FunctionMethod, Grid, Image, Method
from simfw.parameters import Complexes, Floats, InputError, describe


class UserMethod(Method):
    """``function`` is a plain function or a subclass of ``Method``, and further settings are its keywords.

    ``after`` is a function of the whole frame. Only the names are kept, so each worker loads the code for itself.
    """

    model_config = ConfigDict(extra="allow")

    kind: Literal["own"] = "own"
    function: str
    after: str | None = None

    @field_validator("function", "after")
    @classmethod
    def _can_be_found(cls, reference: str | None) -> str | None:
        if reference is None:
            return None
        source, _, name = reference.rpartition(":")
        if not source or not name.isidentifier():
            raise InputError(f"must be FILE.py:NAME or MODULE:NAME, not {reference!r}")
        if source.endswith(".py"):
            places = [Path(folder, Path(source).expanduser()) for folder in ("", *sys.path)]
            if (file := next(filter(Path.is_file, places), None)) is None:
                raise InputError(f"there is no file {source}")
            reference = f"{file.resolve()}:{name}"
        _load(reference)
        return reference

    def check(self, grid: Grid) -> None:
        """Also tries it on a block of noise, so that a slip shows before anything is simulated."""
        with _blamed(self.function):
            self._method.check(grid)
        noise = np.random.default_rng(0).standard_normal((grid.depths, 3, 2 * min(grid.elements, 64)), np.float32)
        signals = noise.view(np.complex64)
        weights = np.ones(signals.shape, np.float32)
        signals.flags.writeable = weights.flags.writeable = False
        self.combine(signals, weights, grid)

    def combine(self, signals: Complexes, weights: Floats, grid: Grid) -> Image:
        with _blamed(self.function):
            return self._method.combine(signals, weights, grid)

    def finish(self, frame: Image, grid: Grid) -> Image:
        shape = frame.shape[:2]
        with _blamed(self.function):
            frame = self._method.finish(frame, grid)
        with _blamed(self.after or self.function):
            frame = np.asarray(frame if self.after is None else _load(self.after)(frame))
            if frame.shape != shape:
                raise InputError(f"it turns a frame of {shape} into {frame.shape}")
            if not np.isfinite(frame).all():
                raise InputError(
                    "its image holds NaN or infinity; signals are zero outside the aperture and the record"
                )
            if np.isrealobj(frame) and frame.max() <= 0 and frame.min() < 0:
                raise InputError("its image is nowhere positive; return an envelope or complex values, not decibels")
        return frame

    @property
    def _method(self) -> Method:
        return _build(self.function, json.dumps(self.model_extra))


@cache
def _build(reference: str, keywords: str) -> Method:
    target, options = _load(reference), json.loads(keywords)
    if isinstance(target, type) and issubclass(target, Method):
        try:
            return target(**options)
        except ValidationError as error:
            raise InputError(describe(error, options)) from error
    inspect.signature(target).bind_partial(**options)  # names a keyword that it does not take
    return FunctionMethod(function=partial(target, **options))


def _load(reference: str) -> Any:
    source, _, name = reference.rpartition(":")
    with _blamed(reference):
        if not callable(target := getattr(_module(source), name, None)):
            raise InputError(f"it has no function {name}")
    return target


@cache
def _module(source: str) -> ModuleType:
    if not source.endswith(".py"):
        return importlib.import_module(source)
    # Under a name of its own, since the file may be called signal.py. It can import its neighbours.
    spec = importlib.util.spec_from_file_location(f"_user_method_{zlib.crc32(source.encode())}", source)
    assert spec is not None
    assert spec.loader is not None
    sys.path.append(str(Path(source).parent))
    sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@contextmanager
def _blamed(reference: str) -> Iterator[None]:
    """Whatever the user's code raises becomes one line, with the last line of their file that it passed."""
    try:
        yield
    except Exception as error:
        source = reference.rpartition(":")[0]
        file = source if source.endswith(".py") else getattr(sys.modules.get(source), "__file__", None)
        lines = [step.lineno for step in traceback.extract_tb(error.__traceback__) if step.filename == file]
        cause = f"{error}" if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        raise InputError(f"{reference}{f', line {lines[-1]}' if lines else ''}: {cause}") from error
