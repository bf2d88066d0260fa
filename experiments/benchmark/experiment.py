"""The order of the workloads, and the table."""

import importlib.util
import itertools
import math
import platform
from collections.abc import Iterator
from functools import partial

import numpy as np
import xarray as xr

import simfw
from simfw.compute.threads import cores
from simfw.report.page import Plot, Section
from simfw.report.table import Table, number
from simfw.runs import console
from simfw.runs.folder import RunFolder

from . import peers, simulation, trade_off, whole_run
from .beamforming import DasWorkload
from .methods import METHODS, method_rows
from .settings import Settings
from .simulation import FullMatrix
from .timing import Measurement, Row, peak_gflops
from .workloads import SHALLOW, Workload, other_workloads, scene, wide_workloads


def main_rows(settings: Settings, dense_matrix: FullMatrix, few: simfw.Scatterers) -> Iterator[Row]:
    sizes, probe, repeats = settings.scatterers, settings.probe, settings.repeats
    matrix, dense, data = dense_matrix.simulation, dense_matrix.scatterers, dense_matrix.data
    plane = matrix.model_copy(update={"sequence": simfw.plane_waves(probe)})
    one_element, one_wave = (
        peers.pymust_transmit(setup, few, with_error=True) if settings.peers else Measurement()
        for setup in (matrix, plane)
    )
    for workload in (FullMatrix(matrix, scene(SHALLOW, sizes.sparse, settings.seed)), dense_matrix):
        ours, count = workload.measure(settings.tolerance_db, repeats), len(workload.scatterers)
        yield Row(f"Full matrix, {count:,}", ours, "PyMUST", one_element.times(len(probe) * count))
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
    setup, count, peer = workload.simulation, workload.scatterers or settings.scatterers.others, Measurement()
    if settings.peers and workload.peer == "PyMUST":
        peer = peers.pymust_transmit(setup, scene(workload.box, settings.scatterers.peer, settings.seed))
    elif settings.peers and workload.peer and importlib.util.find_spec("esdiva"):  # it does not run on every Python
        peer = peers.esdiva_transmit(setup, scene(workload.box, 5 * settings.scatterers.peer, settings.seed))
    ours = simulation.any_sequence(
        setup, scene(workload.box, count, settings.seed), settings.repeats if workload.peer else 1
    )
    return Row(
        workload.name, ours, workload.peer, peer.times(count * len(setup.sequence.transmits(setup.medium)[1].times))
    )


def tabulate(rows: list[Row]) -> Table:
    cells = [
        [
            row.workload, number(row.ours.seconds, ".4f"), number(row.ours.error_db, ".0f"),
            number(100 * row.ours.share_of_peak, 0),
            "" if math.isnan(row.peer.seconds) else row.peer_name, number(row.peer.seconds, ".2f"),
            number(row.peer.error_db, ".0f"), number(row.peer.seconds / row.ours.seconds, ",.0f"),
        ]
        for row in rows
    ]  # fmt: skip
    columns = [
        "Workload",
        "Seconds",
        "Error (dB)",
        "% of peak",
        "Peer",
        "Its seconds",
        "Its error (dB)",
        "Times faster",
    ]
    return Table("benchmark", "CPU time on one core", columns, cells)


def run(settings: Settings, folder: RunFolder) -> None:
    if settings.peers and not all(importlib.util.find_spec(peer) for peer in ("pymust", "ustb", "pyuff_ustb")):
        raise simfw.InputError(
            "peers: install them with pip install '.[benchmark]' in the checkout, or set peers=false"
        )
    if settings.probe.rows > 1 or settings.probe.radius is not None:
        raise simfw.InputError("probe: the main workloads need a linear array")
    others = other_workloads(settings.probe, settings.tolerance_db) if settings.scatterers.others else []
    others += wide_workloads(settings.tolerance_db) if settings.wide else []
    dense, few = (
        scene(SHALLOW, count, settings.seed) for count in (settings.scatterers.dense, settings.scatterers.peer)
    )
    every_pair = simfw.synthetic_aperture(settings.probe)
    matrix = FullMatrix(
        simfw.Simulation(pulse=settings.pulse, sequence=every_pair, tolerance_db=settings.tolerance_db), dense
    )
    every = itertools.chain(main_rows(settings, matrix, few), (other_row(settings, workload) for workload in others))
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
        "from ustb's envelope. The share of the peak counts the arithmetic that the result needs."
    )
    console.say("Timing the full matrix at each accuracy.")
    results = results.merge(points := trade_off.measure(matrix, few if settings.peers else None, settings.repeats))
    caption = (
        "The dense full matrix. The labels are simfw's tolerance, and the parts that a peer divides an element into."
    )
    plot = Plot("error_against_time", caption, partial(trade_off.figure, points))
    sections = [Section("Workloads", method, [table]), Section("Error against time", "", plots=[plot])]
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
