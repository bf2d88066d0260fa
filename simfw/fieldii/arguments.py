"""Arguments as ported MATLAB passes them: vectors as rows or columns, and counts as floats."""

from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from pydantic import ValidationError

from simfw.parameters import Floats, InputError, describe, finite_reals

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def named_errors(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Puts the function's name before the message of any bad input."""

    @wraps(function)
    def call(*positional: Arguments.args, **named: Arguments.kwargs) -> Result:
        try:
            return function(*positional, **named)
        except ValidationError as error:
            raise InputError(f"{function.__name__}: {describe(error, None)}") from None
        except InputError as error:
            raise InputError(f"{function.__name__}: {error}") from None

    return call


def vector(values: ArrayLike, name: str, length: int | None = None) -> Floats:
    array = finite_reals(values, name)
    if array.size == 0 or array.size != max(array.shape) or length not in (None, array.size):
        wanted = "a vector" if length is None else "one number" if length == 1 else f"a vector of {length}"
        raise InputError(f"{name} must be {wanted}, not of the shape {array.shape}")
    return array.ravel()


def number(value: ArrayLike, name: str) -> float:
    return float(vector(value, name, 1)[0])


def count(value: ArrayLike, name: str) -> int:
    whole = number(value, name)
    if whole < 1 or whole % 1:
        raise InputError(f"{name} must be a whole number from 1, not {whole:g}")
    return int(whole)


def matrix(values: ArrayLike, name: str, rows: int | None, columns: int | None) -> Floats:
    """A plain vector serves as the only row, or as the only column."""
    array = finite_reals(values, name)
    if array.ndim == 1:
        array = array[:, None] if columns == 1 else array[None]
    if array.ndim != 2 or array.size == 0 or rows not in (None, len(array)) or columns not in (None, array.shape[1]):
        raise InputError(f"{name} must have the shape ({rows or 'n'}, {columns or 'n'}), not {np.shape(values)}")
    return array
