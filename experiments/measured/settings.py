"""The settings."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

import simfw
from simfw.acquisition.schemes import AnyScheme
from simfw.acquisition.sequences import Sequence
from simfw.metrics.regions import Regions
from simfw.parameters import Axis, Bins, DeviceName, DynamicRangeDb, Identifier, Interval, Parameters, one_or_more
from simfw.runs.settings import (
    AutoScan,
    ConfiguredMethods,
    ConfiguredProbe,
    LinearScanSettings,
    SectorScanSettings,
    with_das,
)

from .recording import ArrayFile, Recording


class BeamScan(Parameters):
    """``lines`` lines per transmit, from the first beam to the last."""

    kind: Literal["beams"] = "beams"
    lines: Annotated[int, Field(ge=1, le=100)]
    z: Axis


class Levels(Parameters):
    """The file's ``variable`` has each frame's SNR₁ as a power ratio; so many ``frames`` in a row share a level."""

    variable: str
    frames: Annotated[int, Field(ge=1)]


class View(Parameters):
    x: Interval
    z: Interval


class Settings(Parameters):
    recording: Recording
    probe: ConfiguredProbe | None
    sequence: AnyScheme | None
    frames: Annotated[Annotated[tuple[Annotated[int, Field(ge=0)], ...], Field(min_length=1)] | None, one_or_more]
    band: tuple[float, float] | None
    scan: Annotated[AutoScan | BeamScan | LinearScanSettings | SectorScanSettings, Field(discriminator="kind")]
    view: View | None
    aperture: simfw.Aperture
    own_apertures: dict[str, simfw.Aperture]
    method: ConfiguredMethods
    regions: Regions | None
    gcnr_bins: Bins | None
    levels: Levels | None
    dynamic_range_db: DynamicRangeDb
    device: DeviceName
    title: str
    note: str
    figure: Identifier

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        for name, given in (("probe", self.probe), ("sequence", self.sequence)):
            if isinstance(self.recording, ArrayFile) and given is None:
                raise simfw.InputError(f"{name}: an array says nothing of it, so choose one with {name}=NAME")
            if not isinstance(self.recording, ArrayFile) and given is not None:
                raise simfw.InputError(f"{name}: a UFF file has its own; for other files, add recording=array")
        if self.levels is not None and (self.frames is not None or self.regions is None):
            raise simfw.InputError("levels: they need regions, and all the frames")
        if getattr(self.scan, "y", None) or getattr(self.scan, "elevation", None):
            raise simfw.InputError("scan: this experiment measures in the plane y = 0")
        if unknown := self.own_apertures.keys() - self.methods.keys():
            raise simfw.InputError(f"own_apertures: there is no method {min(unknown)}")
        return self

    @property
    def methods(self) -> dict[str, simfw.Method]:
        return with_das(self.method)

    @property
    def described_sequence(self) -> Sequence | None:
        if self.probe is None or self.sequence is None:
            return None
        self.sequence.transmits(self.probe.surface, 1540)  # raises plainly, where Sequence would wrap it
        return Sequence(probe=self.probe, scheme=self.sequence)

    @property
    def by_aperture(self) -> dict[simfw.Aperture, dict[str, simfw.Method]]:
        groups: dict[simfw.Aperture, dict[str, simfw.Method]] = {}
        for name, method in self.methods.items():
            groups.setdefault(self.own_apertures.get(name, self.aperture), {})[name] = method
        return groups
