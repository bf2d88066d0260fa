"""The two ways in which simfw compiles a function."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Everything in fast-math but the promise of no NaN and no infinity.
_FAST_MATH = {"contract", "reassoc", "nsz", "arcp"}


def kernel(function: Function) -> Function:
    """A loop nest called from Python: cached on disk, and free of the GIL so that threads scale."""
    return cast(Function, numba.njit(nogil=True, cache=True, fastmath=_FAST_MATH, error_model="numpy")(function))


def formula(function: Function) -> Function:
    """A small function that kernels call, on scalars or on ``Lanes`` alike."""
    return cast(Function, numba.njit(forceinline=True, fastmath={"contract"}, error_model="numpy")(function))
