"""Stands in for CuPy where there is no GPU, and is as strict: its arrays never mix with NumPy's, or turn into them.

Importing it also reroutes simfw's kernels. They run under numba's CUDA simulator or, for inputs of a real size,
compiled for the CPU as one thread with bounds checks.
"""

import os
import types
from types import SimpleNamespace

import numba
import numpy as np

os.environ["NUMBA_ENABLE_CUDASIM"], numba.config.ENABLE_CUDASIM = "1", 1

from numba.cuda.simulator import kernel as simulator  # noqa: E402

import simfw.compute.cuda as launching  # noqa: E402

__version__ = "14.0.0"
card = SimpleNamespace(count=int(os.environ.get("STAND_IN_CARDS", 1)), free_bytes=1e10, simulated=False)
card.launches, card.fetched_bytes = [], 0

_ATTRIBUTES = {"shape", "dtype", "ndim", "size", "nbytes", "real", "imag", "T"}
_METHODS = {
    "all",
    "any",
    "astype",
    "conj",
    "copy",
    "max",
    "min",
    "ravel",
    "reshape",
    "sum",
    "swapaxes",
    "transpose",
    "view",
}


def _inside(value, host_allowed=False):
    if isinstance(value, tuple | list):
        return type(value)(_inside(item, host_allowed) for item in value)
    if isinstance(value, np.ndarray) and not host_allowed:
        raise TypeError("Unsupported type <class 'numpy.ndarray'>")
    return value._values if isinstance(value, ndarray) else value


def _outside(value):
    if isinstance(value, tuple):
        return tuple(map(_outside, value))
    return ndarray(np.asarray(value)) if isinstance(value, np.ndarray | np.generic) else value


def on_card_only(function):
    def call(*arguments, **options):
        return _outside(function(*_inside(arguments), **{key: _inside(value) for key, value in options.items()}))

    return call


class ndarray(np.lib.mixins.NDArrayOperatorsMixin):
    __cuda_array_interface__ = None

    def __init__(self, values):
        self._values = values

    def __array__(self, *_, **__):
        raise TypeError("Implicit conversion to a NumPy array is not allowed")

    def __array_ufunc__(self, ufunc, method, *inputs, **options):
        assert method == "__call__" and options.keys() <= {"out", "dtype"}, "CuPy's ufuncs lack that"  # noqa: PT018
        return on_card_only(ufunc)(*inputs, **options)

    def __array_function__(self, function, _, arguments, options):
        return on_card_only(function)(*arguments, **options)

    def __getattr__(self, name):
        if name not in _ATTRIBUTES | _METHODS:
            raise AttributeError(name)
        found = getattr(self._values, name)
        return on_card_only(found) if name in _METHODS else _outside(found)

    def __getitem__(self, index):
        return _outside(self._values[_inside(index)])

    def __setitem__(self, index, value):
        self._values[_inside(index)] = _inside(value)

    def __iter__(self):
        return map(_outside, self._values)

    def __len__(self):
        return len(self._values)

    def __bool__(self):
        return bool(self._values)

    def __float__(self):
        return float(self._values)

    def __int__(self):
        return int(self._values)

    def get(self):
        card.fetched_bytes += self.nbytes
        return self._values.copy()

    def tolist(self):
        return self.get().tolist()


def asarray(values):
    return values if isinstance(values, ndarray) else ndarray(np.array(values, order="K"))


def empty(shape, dtype):
    return ndarray(np.full(shape, np.nan if np.dtype(dtype).kind in "fc" else -1, dtype))  # so that a gap shows


zeros, ones, ascontiguousarray = map(on_card_only, (np.zeros, np.ones, np.ascontiguousarray))
cuda = SimpleNamespace(
    runtime=SimpleNamespace(getDeviceCount=lambda: card.count, memGetInfo=lambda: (card.free_bytes, 0))
)


def get_default_memory_pool():
    return SimpleNamespace(free_bytes=lambda: 0)


_one_thread = types.ModuleType("cuda")
_one_thread.grid, _one_thread.gridsize = numba.njit(lambda _: 0), numba.njit(lambda _: 1)


def _both_ways(function, card_kernel=launching.card_kernel):
    alone = types.FunctionType(function.__code__, function.__globals__ | {"cuda": _one_thread})
    return SimpleNamespace(
        source=function, simulated=card_kernel(function), compiled=numba.njit(boundscheck=True)(alone)
    )


def _launch(kernel, items, *arguments, launch=launching.launch):
    arguments = _inside(arguments)
    card.launches.append((kernel.source, tuple(map(numba.typeof, (items, *arguments)))))
    if card.simulated:
        launch(kernel.simulated, items, *arguments)
    else:
        kernel.compiled(items, *arguments)


launching.card_kernel, launching.launch = _both_ways, _launch
launching.THREADS, launching.MOST_BLOCKS = 3, 2  # each is a Python thread, and takes many strides
simulator.FakeWithinKernelCUDAArray = lambda array: array._ary  # which the compiled formulas can read
