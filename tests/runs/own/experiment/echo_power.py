"""A user's experiment, as cheap as one can be that simulates. It notes who worked on what in work.log."""

import json
import os
import time
from pathlib import Path

import numpy as np
import xarray as xr
from threadpoolctl import threadpool_info

import simfw
from simfw.compute.threads import cores

GAIN = 1.0


class Settings(simfw.Ensemble):
    snr_db: tuple[float, ...] | float
    pause: float


def analyse(settings, data, realization):
    start, levels = time.time(), np.atleast_1d(settings.snr_db)
    data, noise = (simfw.to_device(part, "cpu") for part in (data, settings.noise_like(data, realization)))
    power = [GAIN * float(((data / data.std() + noise * 10 ** (-level / 20)) ** 2).mean()) for level in levels]
    time.sleep(settings.pause)
    threads = max([cores()] + [library["num_threads"] for library in threadpool_info()])
    note = {"realization": realization, "process": os.getpid(), "threads": threads, "start": start, "end": time.time()}
    note["card"] = os.environ.get("CUDA_VISIBLE_DEVICES")
    with Path("work.log").open("a") as log:
        log.write(json.dumps(note) + "\n")
    return xr.Dataset({"power": ("snr_db", power), "peak": abs(data).max().item()}, {"snr_db": levels})


def run(settings, folder):
    folder.save_results(simfw.map_realizations(analyse, settings))
