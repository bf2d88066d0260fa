"""The settings."""

from typing import Literal

from simfw.parameters import Axis, DynamicRangeDb
from simfw.runs.settings import Acquisition


class Settings(Acquisition):
    device: Literal["cpu", "auto"]  # fields have no path on a card
    transmit: int | None
    x: Axis
    y: Axis
    z: Axis
    dynamic_range_db: DynamicRangeDb
