"""A user's experiment that simulates nothing, and whose results can be worked out by hand."""

import numpy as np
import xarray as xr

from simfw import Parameters


class Settings(Parameters):
    slope: float
    seed: int
    realizations: int
    snr_db: tuple[float, ...] | float
    estimator: tuple[str, ...]
    table: str | None


def run(settings, folder):
    axes = xr.Dataset(
        coords={
            "estimator": np.array(settings.estimator, object),
            "snr_db": np.atleast_1d(settings.snr_db),
            "realization": np.arange(settings.realizations),
        }
    )
    offset = 0 if settings.table is None else np.load(settings.table).item()
    letters = axes["estimator"].copy(data=[len(name) for name in settings.estimator])
    score = 1000 * letters + settings.slope * axes.snr_db + 100 * settings.seed + axes.realization + offset
    results = xr.Dataset({"score": score, "inverse": 1 / settings.slope}, {"doubled_seed": 2 * settings.seed})
    folder.save_results(results)
