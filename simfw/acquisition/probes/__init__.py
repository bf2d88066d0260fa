"""Probes: arrays, round elements, and any aperture from polygons."""

from typing import Annotated

from pydantic import Field

from simfw.acquisition.probes.array import Array
from simfw.acquisition.probes.base import Probe
from simfw.acquisition.probes.polygons import Polygons
from simfw.acquisition.probes.round import Round

AnyProbe = Annotated[Array | Round | Polygons, Field(discriminator="kind")]

__all__ = ["AnyProbe", "Array", "Polygons", "Probe", "Round"]
