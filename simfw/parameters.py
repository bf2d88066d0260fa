"""Frozen, validated parameters, and the error that bad input raises."""

from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import AfterValidator, BaseModel, ConfigDict, Field

Floats = NDArray[np.floating[Any]]
Complexes = NDArray[np.complexfloating[Any, Any]]
Integers = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]


class InputError(ValueError):
    """Input that simfw cannot work with. The message is one line and names the cause."""


class Parameters(BaseModel):
    """Immutable, hashable settings. Unknown names, NaN and infinity are refused."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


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
Interval = Annotated[tuple[Coordinate, Coordinate], ascending]
Frequency = Annotated[float, within(1e4, 5e8, "hertz")]
SamplingFrequency = Annotated[float, within(1e4, 1e10, "hertz")]
ToleranceDb = Annotated[float, within(-70, -20, "dB")]
Seed = Annotated[int, Field(ge=0)]
