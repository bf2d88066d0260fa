"""Transmit schemes: each says, for any probe, how its elements fire and which waves result."""

import math
from abc import abstractmethod
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from simfw.acquisition.firing import Firing
from simfw.acquisition.surface import Surface
from simfw.acquisition.waveforms import IMPULSE_AREA
from simfw.acquisition.wavefronts import Wavefronts
from simfw.acquisition.windows import WindowName, window_weights
from simfw.parameters import Axis, Floats, InputError, Length, Numbers, Parameters, SamplingFrequency, within

Angle = Annotated[float, within(-math.radians(80), math.radians(80), "radians")]


def _spelt_out(angles: Any) -> Any:
    """One angle, a list, or in a config {start, stop, points}."""
    return (Axis(**angles).values if isinstance(angles, dict) else np.atleast_1d(angles)).tolist()


Angles = Annotated[tuple[Angle, ...], BeforeValidator(_spelt_out), Field(min_length=1, max_length=100_000)]
Transmits = tuple[Firing | None, Wavefronts]


class Scheme(Parameters):
    @abstractmethod
    def transmits(self, surface: Surface, sound_speed: float) -> Transmits:
        """The firing, which is None if each element fires alone in turn, and the wavefronts."""


class SyntheticAperture(Scheme):
    """Transmit k is element k alone, at time zero."""

    kind: Literal["synthetic_aperture"] = "synthetic_aperture"

    def transmits(self, surface: Surface, sound_speed: float) -> Transmits:
        return None, Wavefronts.along(surface.centers, surface.tilts, 0, 0)


class _Steered(Scheme):
    """The whole array fires, under a ``window``. ``elevations`` is one angle, or one for each of the ``angles``."""

    angles: Angles = (0.0,)
    elevations: Angles = (0.0,)
    window: WindowName = "rectangular"

    @model_validator(mode="after")
    def _angles_pair_up(self) -> Self:
        if len(self.elevations) not in (1, len(self.angles)):
            raise InputError(f"elevations has {len(self.elevations)} values for {len(self.angles)} angles")
        return self

    def _steer(self, surface: Surface, sound_speed: float, focal_distance: float) -> Transmits:
        if any(self.elevations) and np.ptp(surface.centers[:, 1]) == 0:
            raise InputError("sequence.elevations: a single row of elements cannot steer in elevation")
        low, high = surface.boxes[:, 0].min(axis=0), surface.boxes[:, 1].max(axis=0)
        middle = (low + high) / 2
        weights = window_weights(self.window, np.abs(surface.centers - middle), (high - low) / 2 + 1e-12)[:, :2].prod(
            axis=1
        )
        origin = np.append(middle[:2], _face_depth(surface, middle))
        waves = Wavefronts.along(origin, np.array(self.angles), np.array(self.elevations), focal_distance)
        return waves.fired(surface.centers, np.tile(weights, (len(self.angles), 1)), sound_speed)


class PlaneWaves(_Steered):
    """One plane wave per angle."""

    kind: Literal["plane_waves"] = "plane_waves"

    def transmits(self, surface: Surface, sound_speed: float) -> Transmits:
        return self._steer(surface, sound_speed, math.inf)


class DivergingWaves(_Steered):
    """One wave per angle, from a virtual source ``distance`` behind the middle of the face."""

    kind: Literal["diverging_waves"] = "diverging_waves"
    distance: Length

    def transmits(self, surface: Surface, sound_speed: float) -> Transmits:
        return self._steer(surface, sound_speed, -self.distance)


class FocusedBeams(_Steered):
    """One beam per angle, focused at the distance ``focus`` from the middle of the face: a phased array's scan."""

    kind: Literal["focused_beams"] = "focused_beams"
    focus: Length

    def transmits(self, surface: Surface, sound_speed: float) -> Transmits:
        return self._steer(surface, sound_speed, self.focus)


class FocusedLines(Scheme):
    """Line by line, at right angles to the face, from an aperture ``elements`` wide that walks along the array.

    The ``lines`` run evenly from the first element to the last; by default there is one per element.
    """

    kind: Literal["focused_lines"] = "focused_lines"
    focus: Length
    elements: Annotated[int, Field(ge=1)]
    lines: Annotated[int, Field(ge=1, le=10_000)] | None = None
    window: WindowName = "rectangular"

    def transmits(self, surface: Surface, sound_speed: float) -> Transmits:
        # Along a convex array the tilt orders the columns, even where rows differ in x.
        order = surface.tilts if surface.tilts.any() else surface.centers[:, 0]
        _, column = np.unique(order.round(9), return_inverse=True)
        if self.elements > (columns := column.max() + 1):
            raise InputError(f"sequence.elements: {self.elements} is more than the array's {columns} in a row")
        lines = self.lines or columns
        places = np.linspace(0, columns - 1, lines) if lines > 1 else np.array([(columns - 1) / 2])

        def at_lines(values: Floats) -> Floats:
            return np.asarray(np.interp(places, np.arange(columns), np.bincount(column, values) / np.bincount(column)))

        origins = np.column_stack([at_lines(axis) for axis in surface.centers.T])
        # An even aperture cannot be centred on an element; the nudge then picks a side.
        weights = window_weights(self.window, np.abs(column - places[:, None] + 1e-6), self.elements / 2)
        return Wavefronts.along(origins, at_lines(surface.tilts), 0, self.focus).fired(
            surface.centers, weights, sound_speed
        )


class CustomTransmits(Scheme):
    """Any ``delays`` and ``weights``, each (transmit, element) or (element,).

    ``waveforms``, (element, sample) or (transmit, element, sample) at ``sampling_frequency``, start at their
    element's delay and act as its drive. They are convolved with the pulse, so give that an impulse drive.
    """

    kind: Literal["custom"] = "custom"
    delays: Numbers
    weights: Numbers | None = None
    waveforms: Numbers | None = None
    sampling_frequency: SamplingFrequency | None = None

    def transmits(self, surface: Surface, sound_speed: float) -> Transmits:
        given = {"delays": self.delays.values[..., None]}
        given["weights"] = np.ones((len(surface), 1)) if self.weights is None else self.weights.values[..., None]
        if self.waveforms is not None:
            given["waveforms"] = self.waveforms.values
        given = {name: values[None] if values.ndim == 2 else values for name, values in given.items()}
        count = max(map(len, given.values()))
        for name, values in given.items():
            if (
                values.ndim != 3
                or values.shape[:2] not in ((1, len(surface)), (count, len(surface)))
                or not values.size
            ):
                raise InputError(f"sequence.{name}: must have {len(surface)} elements, in one transmit or in {count}")
        if (self.waveforms is None) != (self.sampling_frequency is None):
            raise InputError("sequence: waveforms and sampling_frequency go together")
        if np.abs(self.delays.values).max() > 0.01:
            raise InputError("sequence.delays: they are in seconds, and end at 0.01")
        weights, delays = (given[name][..., 0] * np.ones((count, 1)) for name in ("weights", "delays"))
        firing = Firing(weights, delays)
        if self.sampling_frequency is not None:
            # A sample has an area of 1/rate, and scales an impulse drive.
            waveforms = given["waveforms"] / (self.sampling_frequency * IMPULSE_AREA)
            firing = Firing(firing.weights * waveforms.any(axis=-1), firing.delays, waveforms, self.sampling_frequency)
        if not (fires := firing.weights.any(axis=1)).all():
            raise InputError(f"sequence.weights: no element fires in transmit {fires.argmin()}")
        return firing, Wavefronts.fitted(surface.centers, firing, sound_speed)


AnyScheme = Annotated[
    SyntheticAperture | PlaneWaves | DivergingWaves | FocusedBeams | FocusedLines | CustomTransmits,
    Field(discriminator="kind"),
]


def _face_depth(surface: Surface, point: Floats) -> float:
    return float(surface.centers[np.hypot(*(surface.centers - point)[:, :2].T).argmin(), 2])
