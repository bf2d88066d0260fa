"""The settings."""

from typing import Annotated

from pydantic import Field

import simfw
from simfw.parameters import DynamicRangeDb, Parameters, Seed, within
from simfw.phantoms import AnyPhantom
from simfw.runs.settings import Acquisition, AutoScan, ConfiguredMethods, LinearScanSettings, SectorScanSettings


class Motion(Parameters):
    frames: Annotated[int, Field(ge=1, le=10_000)]
    interval: Annotated[float, within(1e-7, 100, "seconds")]
    velocity: tuple[float, float, float]


class Settings(Acquisition):
    phantom: AnyPhantom
    scan: Annotated[AutoScan | LinearScanSettings | SectorScanSettings, Field(discriminator="kind")]
    method: Annotated[ConfiguredMethods, Field(min_length=1)]
    seed: Seed
    aperture: simfw.Aperture
    motion: Motion
    dynamic_range_db: DynamicRangeDb
    depth_gain: bool
