"""What participants say about themselves."""

from typing import Annotated, Literal, get_args

from pydantic import Field, StringConstraints

from simfw.parameters import Parameters

Gender = Literal["", "female", "male", "non-binary"]
Specialization = Literal[
    "obstetrics and gynecology",
    "internal medicine",
    "surgeon",
    "radiologist",
    "anesthetist",
    "medical student",
    "technical expert",
    "other",
]
LifetimeScans = Literal["less than 200", "between 200 and 1000", "more than 1000"]

GENDERS, SPECIALIZATIONS, LIFETIME_SCANS = map(get_args, (Gender, Specialization, LifetimeScans))
LONGEST_DETAIL = 200
MOST_SCANS_PER_WEEK = 2000


class Background(Parameters):
    gender: Gender = ""
    specialization: Specialization
    specialization_detail: Annotated[
        str, StringConstraints(strip_whitespace=True, max_length=LONGEST_DETAIL, pattern=r"^[^\p{Cc}\p{Zl}\p{Zp}]*$")
    ] = ""
    lifetime_scans: LifetimeScans
    scans_per_week: Annotated[float, Field(ge=0, le=MOST_SCANS_PER_WEEK)]
