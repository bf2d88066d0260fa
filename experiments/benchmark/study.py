"""The settings, the order of the workloads, and the table."""

import importlib.util
import math
import platform
from collections.abc import Iterator
from typing import Annotated

import numpy as np
import xarray as xr
from pydantic import Field

import simfw
from simfw.compute.threads import cores
from simfw.parameters import Parameters, Seed, ToleranceDb
from simfw.report.page import Section
from simfw.report.table import Table
from simfw.runs import console
from simfw.runs.folder import RunFolder

from . import simulation, whole_run
from .beamforming import DasWorkload
from .timing import Measurement, Row, peak_gflops

Count = Annotated[int, Field(ge=1, le=10_000_000)]


class SceneSizes(Parameters):
    dense: Count
    sparse: Count
    peer: Count


class Pixels(Parameters):
    x: Count
    z: Count


class Settings(Parameters):
    probe: simfw.LinearArray
    pulse: simfw.Pulse
    seed: Seed
    tolerance_db: ToleranceDb
    peers: bool
    repeats: Count
    scatterers: SceneSizes
    pixels: Pixels
    frames: Annotated[int, Field(ge=2, le=1000)]
    cyst_sweep_realizations: Annotated[int, Field(ge=0)]


def measure(settings: Settings) -> Iterator[Row]:
    sizes, elements, repeats = settings.scatterers, settings.probe.elements, settings.repeats
    sequence = simfw.synthetic_aperture(settings.probe)
    setup = simfw.Simulation(pulse=settings.pulse, sequence=sequence, tolerance_db=settings.tolerance_db)
    dense, sparse, few = (simulation.scene(count, settings.seed) for count in (sizes.dense, sizes.sparse, sizes.peer))
    single, plane = (
        simulation.pymust_transmit(setup, few, plane=plane) if settings.peers else Measurement()
        for plane in (False, True)
    )

    def scaled(peer: Measurement, factor: int) -> Measurement:
        return peer._replace(seconds=peer.seconds * factor)

    for scatterers in (sparse, dense):
        ours, data = simulation.full_matrix(setup, scatterers, repeats)
        yield Row(
            f"Full matrix, {len(scatterers):,} scatterers", ours, "PyMUST", scaled(single, elements * len(scatterers))
        )
    ours = simulation.plane_wave(setup, dense, repeats)
    yield Row(f"Plane wave, {len(dense):,} scatterers", ours, "PyMUST", scaled(plane, len(dense)))
    for name, frames in (("DAS, one frame", 1), (f"DAS, per frame of {settings.frames}", settings.frames)):
        das = DasWorkload(data, settings.pixels.x, settings.pixels.z, frames)
        yield Row(name, das.ours(repeats), "ustb", das.ustb(settings.probe) if settings.peers else Measurement())


def tabulate(rows: list[Row]) -> Table:
    def text(value: float, form: str) -> str:
        return "" if math.isnan(value) else format(value, form)

    cells = [
        [
            row.workload, text(row.ours.seconds, ".3f"), text(row.ours.error_db, ".0f"),
            "" if math.isnan(row.peer.seconds) else row.peer_name, text(row.peer.seconds, ".1f"),
            text(row.peer.error_db, ".0f"), text(row.peer.seconds / row.ours.seconds, ",.0f"),
        ]
        for row in rows
    ]  # fmt: skip
    columns = ["Workload", "Seconds", "Error (dB)", "Peer", "Its seconds", "Its error (dB)", "Times faster"]
    return Table("benchmark", "CPU time on one core", columns, cells)


def run(settings: Settings, folder: RunFolder) -> None:
    if settings.peers and not all(importlib.util.find_spec(peer) for peer in ("pymust", "ustb", "pyuff_ustb")):
        raise simfw.InputError(
            "peers: install them with pip install '.[benchmark]' in the checkout, or set peers=false"
        )
    rows = list(console.track(measure(settings), 5, "Workloads"))
    table, gflops = tabulate(rows), peak_gflops()
    values = np.array([[row.ours, row.peer] for row in rows])
    results = xr.Dataset(
        {name: (("workload", "tool"), values[..., k]) for k, name in enumerate(Measurement._fields)}
        | {"sgemm_gflops": gflops},
        {"workload": np.array([row.workload for row in rows], object), "tool": np.array(["simfw", "peer"], object)},
    )
    method = (
        f"The fastest of {settings.repeats} runs, without compilation, on {platform.machine()} "
        f"with {gflops:.0f} GFLOP/s "
        f"per core in sgemm. PyMUST runs one transmit on {settings.scatterers.peer} scatterers, "
        "scaled to the workload. "
        "Errors are relative L2 against float64 references; PyMUST's is taken after the best filter common to all "
        "channels, and the plane wave's against the summed full matrix at −70 dB."
    )
    sections = [Section("Workloads", method, [table])]
    if settings.cyst_sweep_realizations:
        console.say(f"Timing cyst_sweep with {settings.cyst_sweep_realizations} realizations.")
        cost = whole_run.cyst_sweep(settings.cyst_sweep_realizations, folder.path)
        results = results.assign({f"cyst_sweep_{name}": value for name, value in cost._asdict().items()})
        text = (
            f"cyst_sweep, {settings.cyst_sweep_realizations} realizations on {cores()} cores from an empty store: "
            f"{cost.seconds:.0f} s, {cost.memory_bytes / 1e9:.1f} GB of memory, {cost.disk_bytes / 1e9:.1f} GB of disk."
        )
        sections.append(Section("The main job", text))
        console.say(text)
    folder.save_results(results)
    folder.publish("Benchmark", "simfw beside its peers, timed in the same run, each with its error.", sections, table)
