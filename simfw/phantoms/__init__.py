"""Clouds of scatterers."""

from typing import Annotated

from pydantic import Field

from simfw.phantoms.points import ScattererFile, Wires
from simfw.phantoms.speckle import Speckle

AnyPhantom = Annotated[Speckle | Wires | ScattererFile, Field(discriminator="kind")]
