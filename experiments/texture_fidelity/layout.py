"""Where things are in the image: uniform speckle on the left, and on the right a lesion that holds an exemplar."""

import math
from dataclasses import dataclass

import numpy as np

from simfw.parameters import Floats, Mask
from simfw.texture.exemplars import cut_exemplar
from simfw.texture.grey import Grey

_GUARD = 8  # pixels on either side of the lesion's edge, which the beam blurs


@dataclass(frozen=True)
class Layout:
    exemplar_size: int
    output_size: int

    @property
    def radius(self) -> int:
        return math.ceil(self.exemplar_size / math.sqrt(2)) + _GUARD

    @property
    def shape(self) -> tuple[int, int]:
        diameter = 2 * (self.radius + _GUARD)
        return max(self.output_size, diameter), self.output_size + diameter

    @property
    def lesion_column(self) -> int:
        return self.output_size + self.radius + _GUARD

    def _from_lesion(self) -> Floats:
        rows, columns = np.indices(self.shape)
        return np.asarray(np.hypot(rows - self.shape[0] // 2, columns - self.lesion_column))

    def lesion(self) -> Mask:
        return self._from_lesion() < self.radius

    def inside(self) -> Mask:
        return self._from_lesion() < self.radius - _GUARD

    def outside(self) -> Mask:
        return self._from_lesion() > self.radius + _GUARD

    def uniform(self, image: Grey, size: int) -> Grey:
        return cut_exemplar(image, self.output_size // 2, self.shape[0] // 2, size)

    def in_lesion(self, image: Grey) -> Grey:
        return cut_exemplar(image, self.lesion_column, self.shape[0] // 2, self.exemplar_size)
