"""The simulator's workloads beyond the main scene: one for each other kind of probe, sequence and medium."""

from functools import partial
from typing import Literal, NamedTuple

import numpy as np

import simfw
from simfw.acquisition.sequences import Sequence

Box = tuple[list[float], list[float]]
SHALLOW: Box = [-10e-3, -2.5e-3, 14e-3], [10e-3, 2.5e-3, 26e-3]
DEEP: Box = [-50e-3, -5e-3, 20e-3], [50e-3, 5e-3, 140e-3]
CUBE: Box = [-5e-3, -5e-3, 15e-3], [5e-3, 5e-3, 35e-3]


class Workload(NamedTuple):
    name: str
    simulation: simfw.Simulation
    box: Box
    peer: Literal["PyMUST", "eSDIva", ""]
    scatterers: int | None = None  # None takes the settings' number


def scene(box: Box, count: int, seed: int) -> simfw.Scatterers:
    random = np.random.default_rng(seed)
    return simfw.Scatterers(random.uniform(box[0], box[1], (count, 3)), random.standard_normal(count))


def other_workloads(linear: simfw.Array, tolerance_db: float) -> list[Workload]:
    (convex, _), (phased, _) = simfw.preset("C5-2v"), simfw.preset("P4-2v")
    matrix = simfw.matrix_array(columns=32, rows=32, pitch=300e-6, width=270e-6)
    rows = simfw.multirow_array(elements=64, pitch=300e-6, width=270e-6, heights=[1e-3, 3e-3, 1e-3], row_gap=30e-6)
    delays = np.random.default_rng(0).uniform(0, 1e-6, len(linear))

    def workload(
        name: str,
        sequence: Sequence,
        frequency: float,
        box: Box,
        peer: Literal["PyMUST", "eSDIva"] = "PyMUST",
        loss_db: float = 0,
    ) -> Workload:
        pulse, medium = (
            simfw.gaussian_pulse(frequency=frequency, bandwidth=0.6),
            simfw.Medium(attenuation_db_per_m=loss_db),
        )
        return Workload(
            name, simfw.Simulation(pulse=pulse, sequence=sequence, medium=medium, tolerance_db=tolerance_db), box, peer
        )

    walking = partial(simfw.focused_lines, linear, focus=20e-3, elements=min(32, len(linear)))
    return [
        workload("Linear, 11 plane waves", simfw.plane_waves(linear, np.linspace(-0.2, 0.2, 11)), 5.13e6, SHALLOW),
        workload("Linear, plane wave, attenuation", simfw.plane_waves(linear), 5.13e6, SHALLOW, loss_db=50),
        workload("Linear, one focused line", walking(lines=1), 5.13e6, SHALLOW),
        workload("Linear, all focused lines", walking(), 5.13e6, SHALLOW),
        workload("Linear, random delays", simfw.custom_sequence(linear, delays), 5.13e6, SHALLOW),
        workload("Phased, diverging wave", simfw.diverging_waves(phased, distance=10e-3), 2.72e6, DEEP),
        workload(
            "Phased, 64 focused beams",
            simfw.focused_beams(phased, np.linspace(-0.7, 0.7, 64), focus=70e-3),
            2.72e6,
            DEEP,
        ),
        workload("Convex, diverging wave", simfw.diverging_waves(convex, distance=50e-3), 3.57e6, DEEP),
        workload("Convex, 128 focused lines", simfw.focused_lines(convex, focus=60e-3, elements=48), 3.57e6, DEEP),
        workload("32 × 32 matrix, plane wave", simfw.plane_waves(matrix), 3e6, CUBE),
        workload("64 × 3 rows, plane wave", simfw.plane_waves(rows), 5e6, SHALLOW, "eSDIva"),
        workload("Piston", simfw.plane_waves(simfw.piston(radius=5e-3)), 3e6, CUBE, "eSDIva"),
        workload("Concave element", simfw.plane_waves(simfw.concave(radius=5e-3, focus=25e-3)), 3e6, CUBE, "eSDIva"),
    ]


def wide_workloads(tolerance_db: float) -> list[Workload]:
    """At full size, and unlike the scene that the cost model was fitted on. A peer would take days."""
    (linear, short), (convex, deep), (phased, cardiac) = map(simfw.preset, ("L7-4", "C5-2v", "P4-2v"))
    every, plane, tissue = simfw.synthetic_aperture, simfw.plane_waves, simfw.Medium(attenuation_db_per_m=50)
    response = simfw.Gaussian(frequency=5e6, bandwidth=0.7)
    chirp = simfw.Pulse(impulse_response=response, drive=simfw.Chirp(frequency=5e6, bandwidth=0.8, duration=20e-6))

    def array(elements: int, frequency: float, height: float) -> simfw.Array:
        pitch = 1540 / frequency
        return simfw.linear_array(
            elements=elements, pitch=pitch, width=0.9 * pitch, height=height, elevation_focus=5 * height
        )

    def pulse(frequency: float, bandwidth: float = 0.6) -> simfw.Pulse:
        return simfw.gaussian_pulse(frequency=frequency, bandwidth=bandwidth)

    def mm(x: float, y: float, near: float, far: float) -> Box:
        return [-x / 1e3, -y / 1e3, near / 1e3], [x / 1e3, y / 1e3, far / 1e3]

    usual, lossless = every(array(128, 5e6, 5e-3)), simfw.Medium()
    beams = simfw.focused_beams(phased, np.linspace(-0.7, 0.7, 96), focus=80e-3)
    cases = [
        ("Full matrix, ten wires", every(linear), short, lossless, mm(15, 0, 5, 50), 10),
        (
            "Full matrix, 64 elements, 2.5 MHz",
            every(array(64, 2.5e6, 12e-3)),
            pulse(2.5e6),
            lossless,
            mm(20, 5, 20, 90),
            50_000,
        ),
        (
            "Full matrix, 256 elements, 15 MHz",
            every(array(256, 15e6, 1.5e-3)),
            pulse(15e6),
            lossless,
            mm(10, 0.7, 3, 15),
            100_000,
        ),
        ("Full matrix, planar phantom", every(linear), short, lossless, mm(19, 0, 5, 45), 100_000),
        ("Full matrix, 110 % bandwidth", usual, pulse(5e6, 1.1), lossless, SHALLOW, 84_000),
        ("Full matrix, 20 µs chirp", usual, chirp, lossless, SHALLOW, 84_000),
        ("Full matrix, ten times as dense", usual, pulse(5e6), lossless, SHALLOW, 840_000),
        ("Plane wave, from 0.5 mm", plane(linear), short, lossless, mm(19, 3, 0.5, 10), 10_000),
        (
            "Convex to 170 mm, 128 lines",
            simfw.focused_lines(convex, focus=70e-3, elements=64),
            deep,
            lossless,
            mm(90, 6, 10, 170),
            100_000,
        ),
        ("Phased to 160 mm, 96 beams", beams, cardiac, lossless, mm(80, 6, 10, 160), 200_000),
        (
            "Phased, diverging wave, attenuation",
            simfw.diverging_waves(phased, distance=10e-3),
            cardiac,
            tissue,
            mm(80, 6, 10, 160),
            200_000,
        ),
    ]
    return [
        Workload(
            f"{name}, {count:,}",
            simfw.Simulation(pulse=signal, sequence=sequence, medium=medium, tolerance_db=tolerance_db),
            box,
            "",
            count,
        )
        for name, sequence, signal, medium, box, count in cases
    ]
