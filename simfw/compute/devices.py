"""Where arrays lie and are worked on: the CPU, with NumPy, or an NVIDIA card, with CuPy.

Array steps are written once. They ask ``device_of`` their input wherever the two libraries do not dispatch alike.
"""

import importlib
import os
from collections.abc import Callable, Iterable
from importlib.util import find_spec
from typing import Any, Literal, NamedTuple, TypeVar, get_args

import numpy as np
from numpy.typing import NDArray

from simfw.compute.threads import thread_map
from simfw.parameters import DeviceName, InputError, about, require_extra

Item = TypeVar("Item")
Result = TypeVar("Result")
Values = TypeVar("Values", bound=NDArray[Any])

_SHARE_FOR_ONE_STEP = 0.2  # of a card's free memory; libraries take workspace besides


class Device(NamedTuple):
    name: Literal["cpu", "cuda"]

    @property
    def is_card(self) -> bool:
        return self.name == "cuda"

    @property
    def xp(self) -> Any:
        """NumPy or CuPy."""
        return importlib.import_module("cupy") if self.is_card else np

    @property
    def fft(self) -> Any:
        return importlib.import_module("cupyx.scipy.fft" if self.is_card else "scipy.fft")

    def put(self, values: Values) -> Values:
        """The values on this device; themselves if they are there already."""
        moved: Any = values
        if not device_of(values).is_card:
            moved = self.xp.asarray(np.asarray(values))
        elif not self.is_card:
            moved = moved.get()
        return moved  # type: ignore[no-any-return]

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        """On all cores. A card takes one item after the other, since each fills it."""
        return list(map(function, items)) if self.is_card else thread_map(function, items)

    def at_once(self, in_cache: int, bytes_each: float) -> int:
        """How many items make one step: those that fit the CPU's cache, or those that fit the card."""
        return max(int(_SHARE_FOR_ONE_STEP * self._free_bytes() / bytes_each) if self.is_card else in_cache, 1)

    def require_room(self, size: float, what: str) -> None:
        """Of a card. ``require_memory`` looks after the host."""
        if self.is_card and size > (free := self._free_bytes()):
            raise InputError(f"{what} would need {size / 1e9:,.1f} GB on the GPU, and {free / 1e9:.1f} GB are free")

    def _free_bytes(self) -> int:
        return int(self.xp.cuda.runtime.memGetInfo()[0] + self.xp.get_default_memory_pool().free_bytes())


CPU, CARD = Device("cpu"), Device("cuda")


def device_of(values: object) -> Device:
    """Of an array, or of the array in an ``xarray.Variable``, which is not loaded for it."""
    values = getattr(values, "_data", values)
    return CARD if hasattr(values, "__cuda_array_interface__") else CPU


def choose_device(name: DeviceName) -> Device:
    """``auto`` is the card if there is one. Asking for ``cuda`` without one raises."""
    if name not in get_args(DeviceName):
        raise InputError(f"device: {name!r} is none of cpu, cuda, auto")
    if name == "cpu" or (name == "auto" and not (find_spec("cupy") and find_spec("numba_cuda") and cards())):
        return CPU
    with about("device"):
        require_extra("cuda", "cupy", "numba_cuda")
    if not cards():
        raise InputError("device: cuda needs an NVIDIA GPU and its driver, and this process finds none")
    if os.environ.get("CUPY_TF32", "0") != "0":
        raise InputError("device: CUPY_TF32 rounds products to 10 bits, which breaks the tolerance; unset it")
    return CARD


def cards() -> list[str]:
    """What ``CUDA_VISIBLE_DEVICES`` calls each of this process's cards."""
    try:
        count = CARD.xp.cuda.runtime.getDeviceCount()
    except (ImportError, RuntimeError):
        return []
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    return (visible.split(",") if visible else list(map(str, range(count))))[:count]


def loops(package: str, device: Device) -> Any:
    """The package's module ``on_cpu`` or ``on_card``. They have the same functions; the second needs numba-cuda."""
    return importlib.import_module(f"{package}.on_{'card' if device.is_card else 'cpu'}")
