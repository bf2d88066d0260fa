"""The settings."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, model_validator

from simfw.parameters import InputError, Parameters, Seed
from simfw.texture.synthesis.base import SMALLEST_EXEMPLAR

from ..texture_synthesis.sources import Syntheses


class Settings(Parameters):
    synthesis: Syntheses
    seed: Seed
    image: Path | None
    frame: Annotated[int, Field(ge=0)] | None
    mask: Path | None
    labels: Path | None
    regions: Path | None
    apex: tuple[float, float] | None
    exemplar_size: Annotated[int, Field(ge=SMALLEST_EXEMPLAR, le=512)]
    match_brightness: bool

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if self.image is None and (self.mask is not None or self.frame is not None):
            raise InputError(f"image: {'a mask' if self.mask else 'frame'} needs one")
        if self.mask is None and self.labels is None:
            if self.image or self.regions or self.apex:
                raise InputError("mask: say what to fill, with mask=FILE or labels=FILE")
        elif self.regions is None:
            raise InputError("regions: say where the exemplars are, in a table with the columns x, y and radius")
        elif self.mask is None and not self.match_brightness:
            raise InputError("match_brightness: it is for a mask; labels always have their exemplars' brightness")
        return self
