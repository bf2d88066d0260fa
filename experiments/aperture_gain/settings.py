"""The settings."""

from typing import Annotated

from pydantic import Field

from simfw.runs.ensemble import Ensemble


class Settings(Ensemble):
    transmit_elements: Annotated[int, Field(ge=1)]
