"""From what a file's pixels mean to the envelope."""

from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray

from simfw.parameters import Floats, InputError, Parameters, within

_MOST_DB = 200


class Scale(Parameters):
    values: Literal["envelope", "power", "db", "grey", "unknown"] | None
    dynamic_range_db: Annotated[float, within(1, _MOST_DB, "dB")] | None
    levels: tuple[float, float] | None

    def check(self, prefix: str = "") -> None:
        if self.values is None:
            raise InputError(
                f"{prefix}values: C and CNR depend on what the pixels are; choose envelope, power, db, "
                "grey (with dynamic_range_db), or unknown for gCNR alone"
            )
        if self.values == "grey" and self.dynamic_range_db is None:
            raise InputError(f"{prefix}dynamic_range_db: grey levels need the decibels from black to white")
        for name in ("dynamic_range_db", "levels"):
            if self.values != "grey" and getattr(self, name) is not None:
                raise InputError(f"{prefix}{name}: it applies only to {prefix}values=grey")
        if self.levels is not None and self.levels[0] >= self.levels[1]:
            raise InputError(f"{prefix}levels: black must be below white")

    def black_and_white(self, of_the_file: tuple[float, float] | None) -> tuple[float, float]:
        if (levels := self.levels or of_the_file) is None:
            raise InputError("its type has no fixed black and white; give levels=[BLACK,WHITE]")
        return levels

    def envelope(self, pixels: NDArray[Any], levels: tuple[float, float] | None) -> Floats:
        """Up to a factor. If the scale is unknown, only the order of the result means anything."""
        if np.iscomplexobj(pixels):
            if self.values not in ("envelope", "unknown"):
                raise InputError(f"it is complex, so values must be envelope, not {self.values}")
            return np.asarray(np.abs(pixels), float)
        values = pixels.astype(float)
        finite = values[np.isfinite(values)]
        least, greatest = (finite.min(), finite.max()) if len(finite) else (0, 0)
        match self.values:
            case "unknown":
                floor = min(least, 0) - np.isneginf(values).any()
                return np.asarray(np.maximum(values, floor) - floor)
            case "grey":
                black, white = self.black_and_white(levels)
                if least < black or greatest > white:
                    raise InputError(
                        f"its pixels reach {least:g} to {greatest:g}, beyond levels {black:g} to {white:g}"
                    )
                return np.asarray(10 ** ((values - white) * ((self.dynamic_range_db or 0) / 20 / (white - black))))
            case "db":
                if greatest - max(least, 0) > _MOST_DB:
                    raise InputError(f"{least:g} to {greatest:g} cannot be decibels; are they values=grey?")
                return np.asarray(10 ** ((values - greatest) / 20))
        if least < 0:
            raise InputError(f"a pixel is {least:g}, but no {self.values} is negative; are they values=db, or RF?")
        return np.sqrt(values) if self.values == "power" else values

    @property
    def description(self) -> str:
        if self.values == "grey":
            return f"grey levels that span {self.dynamic_range_db:g} dB"
        return {"db": "decibels", "unknown": "of unknown scale"}.get(str(self.values), f"the {self.values}")
