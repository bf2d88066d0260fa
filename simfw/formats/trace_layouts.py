"""How a bare array holds the traces of a recording."""

from typing import Annotated, Literal, Self

from pydantic import model_validator

from simfw.parameters import Frequency, InputError, Parameters, SamplingFrequency, within


class Pairs(Parameters):
    """The variables that hold each trace's transmit and receiver, counted from ``first``."""

    transmit: str
    receive: str
    first: Literal[0, 1] = 1


class Layout(Parameters):
    """How an array holds its traces."""

    axes: tuple[Literal["frame", "transmit", "receive", "pair", "time"], ...]
    variable: str | None = None
    pairs: Pairs | None = None
    sampling_frequency: SamplingFrequency
    center_frequency: Frequency
    modulation_frequency: Annotated[float, within(0, 5e8, "hertz")] | None = None
    start_time: Annotated[float, within(-1e-3, 1e-2, "seconds")] = 0.0
    sound_speed: Annotated[float, within(100, 20_000, "metres per second")] = 1540.0

    @model_validator(mode="after")
    def _axes_fit(self) -> Self:
        if len(set(self.axes)) < len(self.axes) or "time" not in self.axes:
            raise InputError(f"axes must name time, and nothing twice, not {', '.join(self.axes)}")
        has_pair = "pair" in self.axes
        if has_pair != (self.pairs is not None) or (has_pair and {"transmit", "receive"} & set(self.axes)):
            raise InputError("the axis pair and the setting pairs go together, in place of transmit and receive")
        return self
