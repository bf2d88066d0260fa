"""The settings."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, model_validator

from simfw.parameters import InputError, Parameters, Seed

from .sources import Syntheses


class Settings(Parameters):
    synthesis: Syntheses
    seed: Annotated[Seed, Field(lt=2**32)]
    regions: Path | None
    images: Path | None
    exemplar_size: Annotated[int, Field(ge=32, le=512)]
    output_size: Annotated[int, Field(ge=32, le=2048)]
    features: Path | None

    @model_validator(mode="after")
    def _has_regions(self) -> Self:
        if self.images is not None and self.regions is None:
            raise InputError("regions: images need a table with the columns file, x, y and radius")
        return self
