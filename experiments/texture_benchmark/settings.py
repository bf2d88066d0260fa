"""The settings."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from simfw.parameters import Parameters, Seed


class Settings(Parameters):
    seed: Annotated[Seed, Field(lt=2**32)]
    repeats: Annotated[int, Field(ge=1, le=1000)]
    exemplar: Path | None
    large_size: Annotated[int, Field(ge=0, le=2048)]
    plenoptic_steps: Annotated[int, Field(ge=0, le=1000)]
