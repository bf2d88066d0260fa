"""The settings."""

from typing import Annotated, Any

from pydantic import Field, field_validator

from simfw.parameters import InputError, Name, Parameters, Seed
from simfw.study.scores import Unfinished
from simfw.texture.boosting import Boosting
from simfw.texture.realism import FEATURES, PAPER_FEATURES


class Realism(Parameters):
    features: tuple[str, ...] | None = PAPER_FEATURES  # None selects them
    boosting: Boosting = Boosting()
    seed: Seed = 0

    @field_validator("features", mode="before")
    @classmethod
    def _named(cls, value: Any) -> Any:
        if value in ("paper", "select"):
            return PAPER_FEATURES if value == "paper" else None
        if not isinstance(value, list | tuple) or not value or any(name not in FEATURES for name in value):
            raise InputError(f"must be paper, select or a list from {', '.join(FEATURES)}")
        return tuple(dict.fromkeys(value))


class Settings(Parameters):
    answers: Name
    images: Name | None
    unfinished: Unfinished
    exclude: list[Name]
    alpha: Annotated[float, Field(ge=1e-4, le=0.5)]
    favourite: Name | None
    realism: Realism | None
