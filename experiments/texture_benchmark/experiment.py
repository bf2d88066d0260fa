"""The workloads and the table."""

import importlib.util
import math
import platform
from functools import partial

import numpy as np
import xarray as xr

from simfw import texture
from simfw.parameters import InputError, require_extra
from simfw.report.table import Table, number
from simfw.runs import console
from simfw.runs.folder import RunFolder
from simfw.texture.grey import Grey, eight_bit
from simfw.texture.synthesis import METHODS

from ..benchmark.timing import fastest, peak_gflops
from ..texture_synthesis.sources import read_frame
from .peers import QUOTED, Peer, plenoptic_metamer
from .settings import Settings

_EXEMPLAR, _OUTPUT = 64, 128


def exemplar_of(settings: Settings) -> Grey:
    if settings.exemplar is None:
        from ..texture_synthesis.simulated import linear_picture

        return texture.cut_exemplar(linear_picture(settings.seed), 110, 150, _EXEMPLAR)
    image = eight_bit(read_frame(settings.exemplar, None, "a file of its own"))
    exemplar = texture.cut_exemplar(image, image.shape[1] // 2, image.shape[0] // 2, _EXEMPLAR)
    if exemplar.min() == exemplar.max():
        raise InputError("exemplar: its middle is flat, which takes no time")
    return exemplar


def tabulate(results: xr.Dataset, peers: list[Peer], large_size: int) -> Table:
    rows = []
    times = (results[name].values for name in ("workload", "seconds", "large_seconds"))
    for name, seconds, large, peer in zip(*times, peers, strict=True):
        timed = "" if not peer.name else "quoted" if peer.is_quoted else "this run"
        rows.append(
            [
                name.upper() if name in METHODS else name.title(), f"{seconds:.3g}", number(large, ".3g"),
                number(large / seconds, ".1f"), number(peer.seconds, ".3g"), timed,
                number(peer.seconds / seconds, ",.0f"),
            ]
        )  # fmt: skip
    larger = f"At {large_size}" if large_size else "Larger"
    columns = ["Workload", "Seconds", larger, "Growth", "Peer's seconds", "Timed", "Times faster"]
    return Table("texture_benchmark", "CPU time on one core", columns, rows)


def run(settings: Settings, folder: RunFolder) -> None:
    require_extra("texture", "skimage", "sklearn")
    exemplar, times = exemplar_of(settings), {}

    def timed(method: str, side: int, repeats: int) -> tuple[float, Grey]:
        return fastest(partial(texture.synthesize, exemplar, (side, side), method, seed=settings.seed), repeats)

    for method in console.track(METHODS, len(METHODS), "Methods"):
        seconds, output = timed(method, _OUTPUT, settings.repeats)
        times[method] = seconds, timed(method, settings.large_size, 1)[0] if settings.large_size else math.nan
    features = texture.FeatureSet.learn([exemplar], settings.seed)
    times["features"] = fastest(partial(features.distances, exemplar, output), settings.repeats)[0], math.nan

    known = dict(QUOTED)
    if settings.plenoptic_steps and importlib.util.find_spec("plenoptic"):
        known["param"] = plenoptic_metamer(exemplar, settings.plenoptic_steps, settings.seed)
    elif settings.plenoptic_steps:
        console.say("plenoptic is not installed, so its time is quoted too; pip install plenoptic times it here.")
    peers, gflops = [known.get(name, Peer("", math.nan, False)) for name in times], peak_gflops()
    results = xr.Dataset(
        {
            "seconds": ("workload", [small for small, _ in times.values()]),
            "large_seconds": ("workload", [large for _, large in times.values()]),
            "peer": ("workload", np.array([peer.name for peer in peers], object)),
            "peer_seconds": ("workload", [peer.seconds for peer in peers]),
            "peer_is_quoted": ("workload", [peer.is_quoted for peer in peers]),
            "sgemm_gflops": gflops,
        },
        {"workload": np.array(list(times), object)},
    )
    folder.save_results(results)

    from simfw.report.page import Section  # matplotlib is slow to import

    table = tabulate(results, peers, settings.large_size)
    text = (
        f"From {_EXEMPLAR} × {_EXEMPLAR} to {_OUTPUT} × {_OUTPUT} pixels at the default settings, and all feature "
        f"distances of such a pair. The fastest of {settings.repeats} runs, without compilation, on "
        f"{platform.machine()} with {gflops:.0f} GFLOP/s per core in sgemm. Growth is the larger output's time over "
        "the smaller's. Quoted times were not taken in this run, but on one core of another machine, an AMD EPYC, "
        "with a liver image as the exemplar; those peers are GitHub repositories at the given commits."
    )
    names = [[name.upper(), peer.name] for name, peer in known.items()]
    section = Section("Workloads", text, [table, Table("peers", "The peers", ["Method", "Peer"], names)])
    console.say("Quoted times come from another machine. The peers:")
    console.say("\n".join(f"  {method}: {peer}" for method, peer in names))
    folder.publish("Texture benchmark", "simfw beside its peers.", [section], table)
