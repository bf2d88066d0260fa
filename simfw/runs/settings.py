"""Parts of the configs that several experiments share.

A config error is quick only while no settings module imports numba or xarray, which ``simfw.NAME`` loads on first use.
"""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

import simfw
from simfw.acquisition.medium import Medium
from simfw.acquisition.probes import AnyProbe
from simfw.acquisition.pulses import Pulse
from simfw.acquisition.schemes import AnyScheme
from simfw.acquisition.sequences import Sequence
from simfw.imaging.methods import ConfiguredMethod
from simfw.imaging.methods.base import Method
from simfw.imaging.methods.das import DAS
from simfw.parameters import Axis, DeviceName, Identifier, Parameters, SamplingFrequency, ToleranceDb


def without_carrier(probe: Any) -> Any:
    """A probe's config also names its carrier, which the pulse configs refer to."""
    return {key: value for key, value in probe.items() if key != "carrier"} if isinstance(probe, dict) else probe


ConfiguredProbe = Annotated[AnyProbe, BeforeValidator(without_carrier)]
ConfiguredMethods = dict[Identifier, ConfiguredMethod]


def with_das(methods: Mapping[str, Method]) -> dict[str, Method]:
    """DAS is always there, since everything is compared with it."""
    return {"das": DAS(), **methods}


class Acquisition(Parameters):
    probe: ConfiguredProbe
    receive: ConfiguredProbe | None
    pulse: Pulse
    sequence: AnyScheme
    medium: Medium
    tolerance_db: ToleranceDb
    sampling_frequency: SamplingFrequency | None
    device: DeviceName

    @property
    def simulation(self) -> "simfw.Simulation":
        # It raises plainly here, where Sequence would wrap the error.
        self.sequence.transmits(self.probe.surface, self.medium.sound_speed)
        return simfw.Simulation(
            pulse=self.pulse,
            sequence=Sequence(probe=self.probe, scheme=self.sequence),
            receive=self.receive,
            medium=self.medium,
            tolerance_db=self.tolerance_db,
            sampling_frequency=self.sampling_frequency,
            device=self.device,
        )


class LinearScanSettings(Parameters):
    kind: Literal["linear"] = "linear"
    x: Axis
    z: Axis
    y: Axis | None = None

    def build(self) -> "simfw.Scan":
        return simfw.linear_scan(self.x.values, self.z.values, 0.0 if self.y is None else self.y.values)


class SectorScanSettings(Parameters):
    kind: Literal["sector"] = "sector"
    azimuth: Axis
    depth: Axis
    elevation: Axis | None = None
    radius: float | None = None  # None is flat

    def build(self) -> "simfw.Scan":
        elevations = None if self.elevation is None else self.elevation.values
        return simfw.sector_scan(self.azimuth.values, self.depth.values, radius=self.radius or 0, elevations=elevations)


class AutoScan(Parameters):
    """The experiment chooses one."""

    kind: Literal["auto"] = "auto"
