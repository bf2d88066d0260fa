"""The settings."""

from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from simfw.parameters import Floats, InputError, Length, Seed, within
from simfw.runs.settings import Acquisition
from simfw.texture.grey import Grey, cast

from ..texture_synthesis.sources import Syntheses
from .layout import Layout

YARDSTICK = "independent"
_HEADROOM_DB = 12  # above the stronger RMS envelope, which a Rayleigh variable exceeds once in 8 million
PHANTOM_MARGIN = 3e-3


class Settings(Acquisition):
    synthesis: Syntheses
    seed: Seed
    realizations: Annotated[int, Field(ge=1, le=1000)]
    f_number: Annotated[float, Field(ge=0.25, le=50)]
    pixel: Annotated[float, within(1e-6, 2e-3, "metres")]
    depth: Length
    contrast_db: Annotated[float, within(-30, 30, "dB")]
    per_cell: Annotated[float, Field(gt=0)]
    dynamic_range_db: Annotated[float, within(20, 200, "dB")] | None
    exemplar_size: Annotated[int, Field(ge=16, le=256)]
    output_size: Annotated[int, Field(ge=16, le=512)]

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if self.output_size < self.exemplar_size:
            raise InputError("output_size: must be at least exemplar_size")
        if YARDSTICK in self.synthesis:
            raise InputError(f"synthesis: the name {YARDSTICK} is taken by the yardstick")
        if self.depth <= (least := self.layout.shape[0] / 2 * self.pixel + PHANTOM_MARGIN):
            raise InputError(f"depth: must be above {least:g} metres, for the phantom to lie in front of the probe")
        return self

    @property
    def layout(self) -> Layout:
        return Layout(self.exemplar_size, self.output_size)

    @property
    def white_db(self) -> float:
        return _HEADROOM_DB + max(self.contrast_db, 0)

    def picture(self, envelope: Floats) -> Grey:
        if (span := self.dynamic_range_db) is None:
            return envelope
        level_db = 20 * np.log10(np.maximum(envelope, 1e-12)) - self.white_db
        return cast(255 * (1 + level_db / span), np.dtype(np.uint8), 0, 255)

    def envelope(self, picture: Grey) -> Floats:
        if (span := self.dynamic_range_db) is None:
            return picture
        return np.asarray(10 ** (((picture / 255 - 1) * span + self.white_db) / 20))
