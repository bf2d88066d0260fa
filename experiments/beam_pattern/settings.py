"""The settings."""

from simfw.parameters import Axis, DynamicRangeDb
from simfw.runs.settings import Acquisition


class Settings(Acquisition):
    transmit: int | None
    x: Axis
    y: Axis
    z: Axis
    dynamic_range_db: DynamicRangeDb
