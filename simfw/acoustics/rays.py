"""The physics of one ray, from a point of an element to a scatterer. Both the CPU and the card compile it."""

import math
from typing import NamedTuple

import numpy as np

from simfw.acquisition.medium import Propagation
from simfw.compute.jit import formula
from simfw.compute.lanes import Lanes
from simfw.compute.phasors import cos_sin, exp
from simfw.parameters import Complexes, Floats

_ROUNDING_PER_STEP_SQUARED = 3e-8  # of the recurrence, at worst


class Frequencies(NamedTuple):
    """An even grid, what the medium does at each frequency, and the relative error that the kernel may make."""

    first: float
    step: float
    sound_speed: float
    gamma: Complexes  # γ at each; empty in a lossless medium
    size: int
    precision: float

    @classmethod
    def of(cls, first: float, step: float, size: int, propagation: Propagation, precision: float) -> "Frequencies":
        gamma = propagation.gamma(first + step * np.arange(size)) if propagation.is_lossy else np.empty(0, complex)
        return cls(float(first), float(step), float(propagation.sound_speed), gamma, int(size), float(precision))

    @property
    def values(self) -> Floats:
        return self.first + self.step * np.arange(self.size)


Triple = tuple[Lanes, Lanes, Lanes]
Frame = tuple[np.float32, np.float32, Triple, np.float32]
"""The cosine and sine of an element's tilt, and in its frame the vector to the reference, and R₀."""
Sight = tuple[Triple, Triple, Lanes, Lanes, bool]
"""In an element's frame: the scatterers and the element from the reference, R₀, a further path, a soft baffle."""
Moment = tuple[int, Lanes, Lanes]
"""(k, middle, scale): weigh each node by ((R₀ − R − middle) · scale)^k."""
Wave = tuple[Lanes, Lanes, Lanes, Lanes, Lanes]
"""One node's term at two neighbouring frequencies (real, imaginary, real, imaginary), and 2 cos(phase step)."""


@formula
def element_frame(axes: Floats, tilts: Floats, element: int) -> Frame:
    cos, sin = math.cos(tilts[element]), math.sin(tilts[element])
    x, y, z = axes[element, 0], axes[element, 1], axes[element, 2]
    axis = np.float32(cos * x - sin * z), np.float32(y), np.float32(cos * z + sin * x)
    return np.float32(cos), np.float32(sin), axis, np.float32(math.sqrt(x * x + y * y + z * z))


@formula
def sight_from(frame: Frame, point: Triple, further: Lanes, soft: bool) -> Sight:
    (cos, sin, axis, bulk), (across, up, ahead) = frame, point
    return (across * cos - ahead * sin, up, ahead * cos + across * sin), axis, bulk, further, soft


@formula
def spared_loss(gamma: complex, shorter: Lanes) -> tuple[Lanes, Lanes]:
    """exp(γ (R₀ − R)), as its real and imaginary part."""
    (cos, sin), size = cos_sin(shorter * (gamma.imag / (2 * np.pi))), exp(shorter * gamma.real)
    return size * cos, size * sin


@formula
def steps_between_starts(precision: float) -> int:
    """Rounding builds up in the recurrence, so it starts afresh after so many frequencies."""
    return max(int(math.sqrt(precision / _ROUNDING_PER_STEP_SQUARED)), 24)


@formula
def ray(source: Triple, sight: Sight) -> tuple[Triple, Lanes, Lanes]:
    """From a point of the element to the scatterers: the vector, its length R, and R₀ − R."""
    point, axis, bulk, _, _ = sight
    dx, dy, dz = point[0] - source[0], point[1] - source[1], point[2] - source[2]
    x, y, z = axis[0] + dx, axis[1] + dy, axis[2] + dz
    distance = math.sqrt(x * x + y * y + z * z)
    # R₀ − R as (R₀² − R²)/(R₀ + R): a plain difference would lose the phase of deep scatterers.
    return (x, y, z), distance, (dx * (axis[0] + x) + dy * (axis[1] + y) + dz * (axis[2] + z)) / (-bulk - distance)


@formula
def first_wave(nodes: Floats, node: int, sight: Sight, moment: Moment, first: Lanes, step: Lanes) -> Wave:
    """area · exp(−2πi κ (R − R₀)) / (2πR) at the wavenumbers κ = ``first`` and first + step."""
    (x, y, z), distance, shorter = ray((nodes[node, 0], nodes[node, 1], nodes[node, 2]), sight)
    amplitude, lead = nodes[node, 3] / distance, shorter - (sight[3] + nodes[node, 7])
    if sight[4]:
        amplitude *= (x * nodes[node, 4] + y * nodes[node, 5] + z * nodes[node, 6]) / distance
    for _ in range(moment[0]):
        amplitude *= (shorter - moment[1]) * moment[2]
    cos, sin = cos_sin(lead * first)
    real, imag = amplitude * cos, amplitude * sin
    cos, sin = cos_sin(lead * step)
    return real, imag, real * cos - imag * sin, real * sin + imag * cos, cos + cos


@formula
def advance(wave: Wave) -> Wave:
    """One frequency on: z[k+2] = 2 cos(θ) z[k+1] − z[k], half the work of a complex product."""
    real, imag, next_real, next_imag, twice_cos = wave
    return next_real, next_imag, twice_cos * next_real - real, twice_cos * next_imag - imag, twice_cos
