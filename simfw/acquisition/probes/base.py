"""What all probes share."""

from abc import abstractmethod
from functools import lru_cache

import numpy as np

from simfw.acquisition.surface import Surface
from simfw.parameters import Floats, Parameters, Point

MOST_ELEMENTS = 16_384


class Probe(Parameters):
    """Elements that face along +z. ``position`` moves them all, as a second aperture may need."""

    position: Point = (0.0, 0.0, 0.0)

    @abstractmethod
    def build(self) -> Surface:
        """The surface around the origin."""

    @property
    def surface(self) -> Surface:
        return _surface(self)

    @property
    def centers(self) -> Floats:
        """The middle of each element's face, (element, 3)."""
        return self.surface.centers.copy()

    def __len__(self) -> int:
        return len(self.surface)


@lru_cache(maxsize=32)
def _surface(probe: Probe) -> Surface:
    return probe.build().moved(np.array(probe.position))
