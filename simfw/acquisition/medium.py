"""What the sound travels through."""

from typing import Annotated

from simfw.parameters import Parameters, within


class Medium(Parameters):
    """A homogeneous, lossless medium in front of a rigid baffle."""

    sound_speed: Annotated[float, within(100, 20_000, "metres per second")] = 1540.0


TISSUE = Medium()
