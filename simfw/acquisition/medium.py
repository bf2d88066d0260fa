"""What the sound travels through."""

import math
from typing import Annotated, Literal, NamedTuple

import numpy as np
from pydantic import Field
from scipy.special import xlogy

from simfw.parameters import Complexes, Floats, Frequency, Parameters, within

NEPERS_PER_DB = math.log(10) / 20


class Propagation(NamedTuple):
    """Over a distance R, a wave is delayed by R/c and multiplied by exp(−γ(f)·R)."""

    sound_speed: float
    loss: float = 0.0  # nepers per metre at 1 MHz
    exponent: float = 1.0
    reference_frequency: float = 1e6  # at which the group velocity is c
    flat_loss: float = 0.0  # nepers per metre at every frequency

    @property
    def is_lossy(self) -> bool:
        return bool(self.loss or self.flat_loss)

    def gamma(self, frequencies: Floats) -> Complexes:
        """The power law α = loss·f^y, and as the imaginary part the dispersion that causality gives it."""
        f, reference, y = np.abs(frequencies) / 1e6, self.reference_frequency / 1e6, self.exponent
        if abs(y - 1) < 1e-6:
            dispersion = -2 / math.pi * (xlogy(f, f / reference) - f)
        else:
            dispersion = math.tan(math.pi * y / 2) * (f**y - y * reference ** (y - 1) * f)
        return np.asarray(self.flat_loss + self.loss * (f**y + 1j * np.sign(frequencies) * dispersion))


class Medium(Parameters):
    """A homogeneous medium, and the baffle around the elements.

    The loss is ``attenuation_db_per_m`` · (f / 1 MHz)^``attenuation_exponent``, so 0.5 dB/(cm MHz) is 50.
    Loss brings dispersion: ``sound_speed`` is the group velocity at ``reference_frequency``, by default the
    pulse's centre frequency. A soft baffle weighs each ray by its cosine to the face's normal.
    """

    sound_speed: Annotated[float, within(100, 20_000, "metres per second")] = 1540.0
    attenuation_db_per_m: Annotated[float, within(0, 3000, "dB per metre at 1 MHz")] = 0.0
    attenuation_exponent: Annotated[float, Field(ge=0.5, le=2)] = 1.0
    reference_frequency: Frequency | None = None
    baffle: Literal["rigid", "soft"] = "rigid"

    def propagation(self, center_frequency: float) -> Propagation:
        loss = self.attenuation_db_per_m * NEPERS_PER_DB
        return Propagation(
            self.sound_speed, loss, self.attenuation_exponent, self.reference_frequency or center_frequency
        )


TISSUE = Medium()
