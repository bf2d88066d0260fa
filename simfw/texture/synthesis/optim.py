"""OPTIM: Kwatra, Essa, Bobick and Kwatra, Texture optimization for example-based synthesis, 2005."""

from collections.abc import Iterator
from typing import Annotated, Literal

import numpy as np
from pydantic import Field
from scipy import ndimage

from simfw.compute.jit import kernel
from simfw.compute.lanes import LANES, load, lowest, store
from simfw.parameters import Floats, Integers
from simfw.texture.grey import Grey, Shape, on_scale_of, standardised
from simfw.texture.synthesis.base import Synthesis, require_room
from simfw.texture.synthesis.search import Probe, Search, compare, probe_of, search_in, variable

_FINEST_WINDOW = 8
_STEPS_PER_WINDOW = 4
_REWEIGHTINGS = 3
_SETTLED = 0.02  # of the matches still change; waiting for none would take more rounds the larger the output
_LEAST_ERROR = 1e-4  # per pixel, in variances of the exemplar; it keeps the weight of a perfect match finite


class Optim(Synthesis):
    """Minimises Σ |x_p − z_p|^``exponent`` over the output's windows x_p, with z_p the exemplar's nearest window.

    Searching and averaging alternate for at most ``rounds``, with ever smaller windows down to 8, at ever finer
    resolutions. ``window`` is the largest: by default 32, or less for an exemplar under twice that.
    """

    kind: Literal["optim"] = "optim"
    window: Literal[4, 8, 16, 32, 64, 128] | None = None
    exponent: Annotated[float, Field(gt=0, le=2)] = 0.8
    rounds: Annotated[int, Field(ge=1, le=1000)] = 10

    def check(self, exemplar_shape: Shape) -> None:
        if self.window:
            require_room(exemplar_shape, self.window * 5 // 4, f"OPTIM's window of {self.window}")

    def grow(self, exemplar: Grey, shape: Shape, random: np.random.Generator) -> Grey:
        largest = self.window or min(32, 1 << (min(exemplar.shape).bit_length() - 2))
        windows = [largest >> k for k in range(max((largest // _FINEST_WINDOW).bit_length(), 1))]
        levels = [standardised(exemplar)]
        for _ in windows[1:]:
            levels.append(_halved(levels[-1]))

        step = largest // _STEPS_PER_WINDOW
        rows, columns = (max(-(-side // step) * step, largest) >> (len(levels) - 1) for side in shape)
        output = _random_start(levels[-1], (rows, columns), windows[-1], random)
        for level in reversed(range(len(levels))):
            for window in windows[level:]:
                for _ in self.refine(output, levels[level], window, falloff(window)):
                    pass
            if level:
                output = ndimage.zoom(output, 2, order=1, mode="nearest", grid_mode=True)
        return on_scale_of(exemplar, output[: shape[0], : shape[1]])

    def refine(self, output: Floats, exemplar: Floats, window: int, weights: Floats) -> Iterator[Integers]:
        """Improve ``output`` in place, and after each round give the windows that it was averaged from."""
        previous = None
        for _ in range(self.rounds):
            matches = nearest_windows(output, exemplar, window)
            if previous is not None and np.mean(matches != previous) < _SETTLED:
                return
            for _ in range(_REWEIGHTINGS):
                _average(output, exemplar.astype(np.float32), matches, weights, self.exponent)
            yield matches
            previous = matches


def falloff(window: int) -> Floats:
    profile = np.exp(-0.5 * ((np.arange(window) - (window - 1) / 2) / (window / 4)) ** 2)
    return np.outer(profile, profile).astype(np.float32)


def nearest_windows(output: Floats, exemplar: Floats, window: int) -> Integers:
    """For the output's windows at steps of a quarter window, the flat index of the exemplar's nearest."""
    step = window // _STEPS_PER_WINDOW
    strips, whole = search_in(exemplar, step, window), search_in(exemplar, window, window)
    matches = np.zeros([(side - window) // step + 1 for side in output.shape], np.int64)
    costs = np.full((_STEPS_PER_WINDOW, len(whole.costs) + window * whole.width + len(strips.costs)), np.inf, "f4")
    _match(matches, output.astype(np.float32), strips, whole.costs, costs, probe_of(step * window), step)
    return matches


def _halved(image: Floats) -> Floats:
    rows, columns = (side // 2 for side in image.shape)
    return np.asarray(image[: 2 * rows, : 2 * columns].reshape(rows, 2, columns, 2).mean(axis=(1, 3)))


def _random_start(exemplar: Floats, shape: Shape, window: int, random: np.random.Generator) -> Floats:
    grid = [(side - window) // (window // _STEPS_PER_WINDOW) + 1 for side in shape]
    top, left = (random.integers(side - window + 1, size=grid) for side in exemplar.shape)
    output = np.zeros(shape, np.float32)
    _average(output, exemplar.astype(np.float32), top * exemplar.shape[1] + left, falloff(window), 2.0)
    return output


@kernel
def _match(
    matches: Integers, output: Floats, strips: Search, totals: Floats, costs: Floats, probe: Probe, step: int
) -> None:
    """A window is a stack of four strips, and shares three with the one above it. So each strip is compared once."""
    window, below = _STEPS_PER_WINDOW * step, step * strips.width
    for column in range(matches.shape[1]):
        for strip in range(len(matches) + 3):
            for i in range(step):
                for j in range(window):
                    probe.offsets[i * window + j] = i * strips.width + j
                    probe.targets[i * window + j] = output[strip * step + i, column * step + j]
            into = Search(strips.pixels, strips.width, strips.barred, costs[strip % 4], strips.lows)
            compare(into, probe, step * window, step * window, 1.0, variable(0))
            if strip < 3:
                continue
            row, least, best = strip - 3, np.inf, 0
            for start in range(0, len(totals), LANES):
                total = load(costs, (row % 4, start)) + load(costs, ((row + 1) % 4, start + below))
                total += load(costs, ((row + 2) % 4, start + 2 * below)) + load(costs, (strip % 4, start + 3 * below))
                if lowest(total) < least:
                    least, best = lowest(total), start
                    store(totals, (start,), total)
            while totals[best] > least:
                best += 1
            matches[row, column] = best


@kernel
def _average(output: Floats, exemplar: Floats, matches: Integers, weights: Floats, exponent: float) -> None:
    """Each pixel becomes the mean of the matches over it, weighted by weights · |x_p − z_p|^(exponent − 2)."""
    window = len(weights)
    step = window // _STEPS_PER_WINDOW
    sums, shares = np.zeros(output.shape, np.float32), np.zeros(output.shape, np.float32)
    for row in range(matches.shape[0]):
        for column in range(matches.shape[1]):
            top, left = divmod(matches[row, column], exemplar.shape[1])
            # Unsigned, so that numba need not check for indices from the end.
            y, x, v, u = np.uint64(row * step), np.uint64(column * step), np.uint64(top), np.uint64(left)
            error = np.float32(0)
            for i in range(np.uint64(window)):
                for j in range(np.uint64(window)):
                    error += (output[y + i, x + j] - exemplar[v + i, u + j]) ** 2
            robust = np.float32((error / window**2 + _LEAST_ERROR) ** (exponent / 2 - 1))
            for i in range(np.uint64(window)):
                for j in range(np.uint64(window)):
                    sums[y + i, x + j] += robust * weights[i, j] * exemplar[v + i, u + j]
                    shares[y + i, x + j] += robust * weights[i, j]
    for row in range(output.shape[0]):
        for column in range(output.shape[1]):
            output[row, column] = sums[row, column] / shares[row, column]
