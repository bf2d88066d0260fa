"""What the theory and the paper lead us to expect."""

from typing import NamedTuple

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from simfw import theory

EQUATIONS = {"contrast_db": "eq. (25)", "cnr": "eq. (26)", "gcnr": "eq. (35)"}


class Difference(NamedTuple):
    """A method's gCNR minus that of DAS, at the level where the paper found it largest."""

    snr_db: float
    mean: float
    deviation: float


PAPER = {
    "cf": Difference(6, -0.04, 0.01),
    "pcf": Difference(-6, -0.07, 0.03),
    "gcf": Difference(0, 0.07, 0.02),
    "dmas": Difference(-6, 0.07, 0.03),
    "slsc": Difference(-6, 0.22, 0.03),
}


def das_theory(results: xr.Dataset, snr_db: ArrayLike) -> xr.Dataset:
    levels = np.asarray(snr_db)
    c = theory.contrast(10 ** (levels / 10), float(results.active_elements), float(results.lesion_power))
    values = {"contrast_db": 10 * np.log10(c), "cnr": theory.cnr(c), "gcnr": theory.gcnr(c)}
    return xr.Dataset({name: ("snr_db", value) for name, value in values.items()}, {"snr_db": levels})
