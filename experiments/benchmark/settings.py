"""The settings."""

from typing import Annotated

from pydantic import BeforeValidator, Field

import simfw
from simfw.parameters import Parameters, Seed, ToleranceDb
from simfw.runs.settings import without_carrier

Count = Annotated[int, Field(ge=1, le=10_000_000)]


class SceneSizes(Parameters):
    dense: Count
    sparse: Count
    line: Count
    others: Annotated[int, Field(ge=0, le=10_000_000)]
    peer: Count


class Pixels(Parameters):
    x: Count
    z: Count


class Settings(Parameters):
    probe: Annotated[simfw.Array, BeforeValidator(without_carrier)]
    pulse: simfw.Pulse
    seed: Seed
    tolerance_db: ToleranceDb
    peers: bool
    methods: bool
    wide: bool
    repeats: Count
    scatterers: SceneSizes
    pixels: Pixels
    frames: Annotated[int, Field(ge=2, le=1000)]
    cyst_sweep_realizations: Annotated[int, Field(ge=0)]
