"""What the four methods have in common."""

from abc import abstractmethod

import numpy as np

from simfw.parameters import InputError, Parameters
from simfw.texture.grey import Grey, Shape, sides

SMALLEST_EXEMPLAR = 8


class Synthesis(Parameters):
    @abstractmethod
    def check(self, exemplar_shape: Shape) -> None:
        """Raise unless an exemplar of this shape is large enough for the settings."""

    @abstractmethod
    def grow(self, exemplar: Grey, shape: Shape, random: np.random.Generator) -> Grey:
        """An output on the scale of the exemplar, which is not flat: in its dtype if copied from it, else floats."""


def require_room(exemplar_shape: Shape, side: int, setting: str) -> None:
    if min(exemplar_shape) < side:
        raise InputError(f"exemplar: it has {sides(exemplar_shape)} pixels, and {setting} needs {side} each way")
