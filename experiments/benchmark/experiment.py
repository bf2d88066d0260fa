"""The order of the workloads, and the table."""

import importlib.util
import itertools
import math
import platform
from collections.abc import Iterator

import numpy as np
import xarray as xr

import simfw
from simfw.compute.threads import cores
from simfw.report.page import Section
from simfw.report.table import Table, number
from simfw.runs import console
from simfw.runs.folder import RunFolder

from . import peers, simulation, whole_run
from .beamforming import DasWorkload
from .methods import METHODS, method_rows
from .settings import Settings
from .timing import Measurement, Row, peak_gflops
from .workloads import SHALLOW, Workload, other_workloads, scene


def main_rows(settings: Settings) -> Iterator[Row]:
    sizes, probe, repeats = settings.scatterers, settings.probe, settings.repeats
    dense, sparse, few = (scene(SHALLOW, count, settings.seed) for count in (sizes.dense, sizes.sparse, sizes.peer))
    matrix, plane = (
        simfw.Simulation(pulse=settings.pulse, sequence=sequence(probe), tolerance_db=settings.tolerance_db)
        for sequence in (simfw.synthetic_aperture, simfw.plane_waves)
    )
    one_element, one_wave = (
        peers.pymust_transmit(setup, few, with_error=True) if settings.peers else Measurement()
        for setup in (matrix, plane)
    )
    for scatterers in (sparse, dense):
        ours, data = simulation.full_matrix(matrix, scatterers, repeats)
        yield Row(f"Full matrix, {len(scatterers):,}", ours, "PyMUST", one_element.times(len(probe) * len(scatterers)))
    yield Row(
        f"Plane wave, {len(dense):,}",
        simulation.any_sequence(plane, dense, repeats),
        "PyMUST",
        one_wave.times(len(dense)),
    )
    line = simulation.cyst_line(sizes.line, settings.seed, settings.tolerance_db, repeats)
    yield Row(f"calc_scat line, {sizes.line:,}", line, "", Measurement())
    for name, frames in (("DAS, one frame", 1), (f"DAS, per frame of {settings.frames}", settings.frames)):
        das = DasWorkload(data, settings.pixels.x, settings.pixels.z, frames)
        yield Row(name, das.ours(repeats), "ustb", das.ustb() if settings.peers else Measurement())
    if settings.methods:
        yield from method_rows(data, repeats, peers=settings.peers)


def other_row(settings: Settings, workload: Workload) -> Row:
    setup, count, peer = workload.simulation, settings.scatterers.others, Measurement()
    if settings.peers and workload.peer == "PyMUST":
        peer = peers.pymust_transmit(setup, scene(workload.box, settings.scatterers.peer, settings.seed))
    elif settings.peers and importlib.util.find_spec("esdiva"):  # it does not run on every Python
        peer = peers.esdiva_transmit(setup, scene(workload.box, 5 * settings.scatterers.peer, settings.seed))
    ours = simulation.any_sequence(setup, scene(workload.box, count, settings.seed), settings.repeats)
    return Row(
        workload.name, ours, workload.peer, peer.times(count * len(setup.sequence.transmits(setup.medium)[1].times))
    )


def tabulate(rows: list[Row]) -> Table:
    cells = [
        [
            row.workload, number(row.ours.seconds, ".4f"), number(row.ours.error_db, ".0f"),
            "" if math.isnan(row.peer.seconds) else row.peer_name, number(row.peer.seconds, ".2f"),
            number(row.peer.error_db, ".0f"), number(row.peer.seconds / row.ours.seconds, ",.0f"),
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
    if settings.probe.rows > 1 or settings.probe.radius is not None:
        raise simfw.InputError("probe: the main workloads need a linear array")
    others = other_workloads(settings.probe, settings.tolerance_db) if settings.scatterers.others else []
    every = itertools.chain(main_rows(settings), (other_row(settings, workload) for workload in others))
    rows = list(console.track(every, 6 + 2 * len(METHODS) * settings.methods + len(others), "Workloads"))
    table, gflops = tabulate(rows), peak_gflops()
    values = np.array([[row.ours, row.peer] for row in rows])
    results = xr.Dataset(
        {name: (("workload", "tool"), values[..., k]) for k, name in enumerate(Measurement._fields)}
        | {"sgemm_gflops": gflops},
        {"workload": np.array([row.workload for row in rows], object), "tool": np.array(["simfw", "peer"], object)},
    )
    method = (
        f"The fastest of {settings.repeats} runs, without compilation, on {platform.machine()} with {gflops:.0f} "
        "GFLOP/s per core in sgemm. A number after a workload counts its scatterers; those after the methods have "
        f"{settings.scatterers.others:,}. Simulating peers run one transmit on a few hundred scatterers at their "
        "default accuracy, and are scaled to the workload. Errors are relative L2: against float64 references for "
        "the full matrix, DAS and the peers, and otherwise against simfw at −70 dB. The methods after DAS work on "
        "the gCNR paper's grid, from channel data or alone, from focused data; their error is then the difference "
        "from ustb's envelope."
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
