"""Frozen, validated parameters, and the error that bad input raises."""

import hashlib
import importlib.util
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from pydantic_core import core_schema

Floats = NDArray[np.floating[Any]]
Complexes = NDArray[np.complexfloating[Any, Any]]
Integers = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]


class InputError(ValueError):
    """Input that simfw cannot work with. The message is one line and names the cause."""


@contextmanager
def about(place: object) -> Iterator[None]:
    """Put the file, line or setting in front of what is refused in the block, or cannot be read there."""
    try:
        yield
    except (InputError, OSError) as error:
        raise InputError(f"{place}: {getattr(error, 'strerror', None) or error}") from error


def require_extra(extra: str, *modules: str) -> None:
    """Raise, with the install command, unless these modules of an optional extra are there."""
    if missing := [module for module in modules if importlib.util.find_spec(module) is None]:
        raise InputError(f"{missing[0]} is not installed; in simfw's checkout, run pip install '.[{extra}]'")


class Parameters(BaseModel):
    """Immutable, hashable settings. Unknown names, NaN and infinity are refused."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


def describe(error: ValidationError, values: Any) -> str:
    """The first problem, as "dotted.key: what is wrong". An unknown key comes first: it explains a missing one."""
    problem = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
    path, tag = [], None
    for place, key in enumerate(problem["loc"], start=1):
        # pydantic puts the chosen ``kind`` into the path, also one that a validator has supplied.
        is_given = isinstance(key, int) or (isinstance(values, dict) and key in values)
        if key == tag or not (is_given or place == len(problem["loc"])):
            tag = None
            continue
        path.append(str(key))
        with suppress(LookupError, TypeError):
            values = values[key]
        tag = values.get("kind") if isinstance(values, dict) else None
    if problem["type"] == "extra_forbidden":
        message = "there is no such setting"
    elif problem["type"] == "value_error":
        message = str(problem["ctx"]["error"])
    else:
        message = problem["msg"][0].lower() + problem["msg"][1:]
        if not isinstance(problem["input"], dict):
            message += f", not {problem['input']!r:.60}"
    return f"{'.'.join(path)}: {message}" if path else message


def finite_reals(values: ArrayLike, name: str = "values") -> Floats:
    """A read-only float64 copy, with at least one axis."""
    try:
        is_complex = np.iscomplexobj(values)
        array = np.array(np.real(values), dtype=np.float64, order="C", ndmin=1)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be numbers, in rows of equal length") from error
    if is_complex:
        raise InputError(f"{name} must be real")
    if not (finite := np.isfinite(array)).all():
        raise InputError(f"{name} hold NaN or infinity, first at index {np.argwhere(~finite)[0, 0]}")
    array.flags.writeable = False
    return array


def load_array(path: str | Path) -> NDArray[Any]:
    try:
        with Path(path).expanduser().open("rb") as file:
            return np.lib.format.read_array(file, allow_pickle=False)
    except OSError as error:
        raise InputError(str(error)) from error
    except (ValueError, EOFError) as error:
        raise InputError(f"{path} is not an array of numbers written by numpy.save") from error


class Numbers:
    """An array as a parameter, from any array-like or a .npy file. It compares and hashes by content."""

    def __init__(self, values: "ArrayLike | Path | Numbers") -> None:
        values = load_array(values) if isinstance(values, str | Path) else values
        self.values: Floats = values.values if isinstance(values, Numbers) else finite_reals(values)
        self._digest = f"{self.values.shape} sha256 {hashlib.sha256(self.values.data).hexdigest()}"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Numbers) and self._digest == other._digest

    def __hash__(self) -> int:
        return hash(self._digest)

    def __repr__(self) -> str:
        return f"<array {self.values.shape}>"

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: object) -> core_schema.CoreSchema:
        as_json = core_schema.plain_serializer_function_ser_schema(lambda numbers: numbers._digest, when_used="json")
        return core_schema.no_info_plain_validator_function(cls, serialization=as_json)


def within(low: float, high: float, unit: str) -> AfterValidator:
    """A range check whose message names the unit, since a wrong unit is the usual cause."""

    def check(value: float) -> float:
        if not low <= value <= high:
            raise InputError(f"must be between {low:g} and {high:g} {unit}, not {value:g}")
        return value

    return AfterValidator(check)


def _ascending(ends: tuple[float, float]) -> tuple[float, float]:
    if ends[0] > ends[1]:
        raise InputError(f"must run from low to high, not from {ends[0]:g} to {ends[1]:g}")
    return ends


FARTHEST = 2.0
"""No coordinate exceeds this many metres; one that does was typed in another unit."""

ascending = AfterValidator(_ascending)
Coordinate = Annotated[float, within(-FARTHEST, FARTHEST, "metres")]
Length = Annotated[float, within(1e-6, FARTHEST, "metres")]
Point = tuple[Coordinate, Coordinate, Coordinate]
Interval = Annotated[tuple[Coordinate, Coordinate], ascending]
Frequency = Annotated[float, within(1e4, 5e8, "hertz")]
SamplingFrequency = Annotated[float, within(1e4, 1e10, "hertz")]
ToleranceDb = Annotated[float, within(-70, -20, "dB")]
Seed = Annotated[int, Field(ge=0)]
Name = Annotated[str, Field(min_length=1, coerce_numbers_to_str=True)]
# These go into figures, spreadsheets and file names, where anything but a word might be taken for a formula or a path.
Identifier = Annotated[str, Field(pattern=r"^[A-Za-z]\w*$")]
DynamicRangeDb = Annotated[float, within(1, 200, "dB")]
DeviceName = Literal["cpu", "cuda", "auto"]
Bins = Annotated[int, Field(ge=2, le=1_000_000)]
one_or_more = BeforeValidator(lambda values: [values] if isinstance(values, int | float) else values)


class Axis(Parameters):
    """Evenly spaced values, both ends included."""

    start: float
    stop: float
    points: Annotated[int, Field(ge=2, le=100_000)]

    @property
    def values(self) -> Floats:
        return np.linspace(self.start, self.stop, self.points)
