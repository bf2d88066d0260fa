"""Parts of the configs that several experiments share."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from simfw.acoustics.simulate import Simulation
from simfw.acquisition.medium import Medium
from simfw.acquisition.probes import AnyProbe
from simfw.acquisition.pulses import Pulse
from simfw.acquisition.schemes import AnyScheme
from simfw.acquisition.sequences import Sequence
from simfw.imaging.methods import ConfiguredMethod
from simfw.imaging.scans import Scan, linear_scan, sector_scan
from simfw.parameters import Axis, Parameters, SamplingFrequency, ToleranceDb


def without_carrier(probe: Any) -> Any:
    """A probe's config also names its carrier, which the pulse configs refer to."""
    return {key: value for key, value in probe.items() if key != "carrier"} if isinstance(probe, dict) else probe


ConfiguredProbe = Annotated[AnyProbe, BeforeValidator(without_carrier)]
# Names go into figures and spreadsheets, where anything but a word might be taken for a formula.
ConfiguredMethods = dict[Annotated[str, Field(pattern=r"^[A-Za-z]\w*$")], ConfiguredMethod]


class Acquisition(Parameters):
    probe: ConfiguredProbe
    receive: ConfiguredProbe | None
    pulse: Pulse
    sequence: AnyScheme
    medium: Medium
    tolerance_db: ToleranceDb
    sampling_frequency: SamplingFrequency | None

    @property
    def simulation(self) -> Simulation:
        self.sequence.transmits(
            self.probe.surface, self.medium.sound_speed
        )  # raises plainly, where Sequence would wrap it
        return Simulation(
            pulse=self.pulse,
            sequence=Sequence(probe=self.probe, scheme=self.sequence),
            receive=self.receive,
            medium=self.medium,
            tolerance_db=self.tolerance_db,
            sampling_frequency=self.sampling_frequency,
        )


class LinearScanSettings(Parameters):
    kind: Literal["linear"] = "linear"
    x: Axis
    z: Axis
    y: Axis | None = None

    def build(self) -> Scan:
        return linear_scan(self.x.values, self.z.values, 0.0 if self.y is None else self.y.values)


class SectorScanSettings(Parameters):
    kind: Literal["sector"] = "sector"
    azimuth: Axis
    depth: Axis
    elevation: Axis | None = None
    radius: float | None = None  # None is flat

    def build(self) -> Scan:
        elevations = None if self.elevation is None else self.elevation.values
        return sector_scan(self.azimuth.values, self.depth.values, radius=self.radius or 0, elevations=elevations)
