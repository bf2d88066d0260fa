"""The settings."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import model_validator

from simfw.metrics.regions import AnyRegion, Regions
from simfw.parameters import Bins, InputError, Name, within

from .scales import Scale


class RegionsInAnyUnits(Regions):
    inside: AnyRegion
    outside: AnyRegion


class Reference(Scale):
    image: Name | None
    location: Name | None
    where: Literal["outside", "regions", "image"]


class Settings(Scale):
    images: Name
    location: Name | None
    units: Literal["px", "m"]
    regions: RegionsInAnyUnits
    confidence: Annotated[float, within(0.5, 0.99, "(a share, such as 0.95)")] | None
    gcnr_bins: Bins | None
    reference: Reference
    show_whole_dicom: bool
    _mask_files: frozenset[Path] = frozenset()

    @model_validator(mode="wrap")
    @classmethod
    def _regions_take_the_units(cls, given: Any, validate: Callable[[Any], Self]) -> Self:
        if not isinstance(given, dict) or not isinstance(given.get("regions"), dict):
            return validate(given)
        regions, masks = dict(given["regions"]), []
        for name, region in regions.items():
            if isinstance(region, dict) and region.get("kind") == "mask":
                masks.append(region.get("image"))
            elif isinstance(region, dict):
                regions[name] = {"units": given.get("units"), **region}
        settings = validate(given | {"regions": regions})
        settings._mask_files = frozenset(Path(mask).expanduser().resolve() for mask in masks if isinstance(mask, str))
        return settings

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        self.check()
        if self.values == "unknown" and self.gcnr_bins is not None:
            raise InputError("gcnr_bins: the histograms are of the envelope, so values cannot be unknown")
        stated = [name for name, value in self.reference if value not in (None, "outside")]
        if self.reference.image is None and stated:
            raise InputError(f"reference.{stated[0]}: it needs reference.image")
        if self.reference.image is not None:
            self.reference_scale.check("reference.")
            if self.reference_scale.values == "unknown":
                raise InputError("reference.values: matching serves C and CNR, so the reference's scale must be known")
        return self

    @property
    def reference_scale(self) -> Scale:
        own = self.reference
        return self if (own.values, own.dynamic_range_db, own.levels) == (None, None, None) else own

    def is_mask(self, file: Path) -> bool:
        return file.resolve() in self._mask_files
