"""What Field II keeps between calls: its settings and its apertures."""

import itertools
from dataclasses import dataclass, field
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from simfw.acoustics.zones import DynamicFocus, Timeline, Zones
from simfw.acquisition.medium import NEPERS_PER_DB, Propagation
from simfw.acquisition.surface import Surface
from simfw.fieldii.layout import Layout
from simfw.parameters import Floats, InputError, Parameters, SamplingFrequency, ToleranceDb, within

Form = Literal["rect", "tri", "lin"]


class Settings(Parameters):
    c: Annotated[float, within(100, 20_000, "metres per second")] = 1540.0
    fs: SamplingFrequency = 100e6
    use_att: float = 0
    att: Annotated[float, within(0, 1e5, "dB per metre")] = 0.0
    freq_att: Annotated[float, within(0, 3e-3, "dB per metre and hertz")] = 0.0
    att_f0: Annotated[float, Field(ge=0)] = 0.0
    tau_m: Annotated[float, within(1, 100, "")] = 20.0
    tolerance_db: ToleranceDb = -50.0
    show_times: float = 0
    debug: float = 0
    # Field II's choices of integration. There is only one here, so they are kept just for field_info.
    accurate_time_calc: float = 0
    fast_integration: float = 0
    form: Form = "rect"

    @property
    def propagation(self) -> Propagation:
        if not self.use_att:
            return Propagation(self.c)
        # Field II's minimum-phase filter is a power law of exponent 1, whose group delay vanishes at this frequency.
        reference = np.exp(self.tau_m - 1) / (2 * np.pi)
        flat_db = self.att - self.freq_att * self.att_f0
        return Propagation(self.c, self.freq_att * 1e6 * NEPERS_PER_DB, 1.0, reference, flat_db * NEPERS_PER_DB)


@dataclass
class Aperture:
    layout: Layout
    form: Form
    # In these, ``starts`` are times.
    delays: Timeline = field(init=False)
    weights: Timeline = field(init=False)
    dynamic: tuple[float, Floats] | None = None  # from when, and in which direction
    center_focus: Floats = field(default_factory=lambda: np.zeros(3))
    quantization: float = 0.0
    soft_baffle: bool = False
    impulse: Floats | None = None
    excitation: Floats | None = None
    waveforms: dict[int, Floats] = field(default_factory=dict)
    sub_weights: Floats = field(init=False)
    sub_delays: Floats = field(init=False)
    _surface: Surface | None = None

    def __post_init__(self) -> None:
        self.delays = Timeline(np.zeros(1), np.zeros((1, len(self))))
        self.weights = Timeline(np.zeros(1), np.ones((1, len(self))))
        self.sub_weights, self.sub_delays = np.ones(self.layout.counts.sum()), np.zeros(self.layout.counts.sum())

    def __len__(self) -> int:
        return len(self.layout.counts)

    @property
    def surface(self) -> Surface:
        if self._surface is None:
            plain = (self.sub_weights == 1).all() and not self.sub_delays.any()
            self._surface = (
                self.layout.whole if plain else self.layout.divided(self.sub_weights.copy(), self.sub_delays.copy())
            )
        return self._surface

    def sub_elements_changed(self) -> None:
        self._surface = None

    def zones(self, sound_speed: float) -> Zones:
        weights, delays = (line._replace(starts=line.starts * sound_speed) for line in (self.weights, self.delays))
        dynamic = (
            None
            if self.dynamic is None
            else DynamicFocus(self.dynamic[0] * sound_speed, self.center_focus, self.dynamic[1])
        )
        return Zones(self.layout.centers, weights, delays, dynamic, sound_speed)


class Session:
    def __init__(self) -> None:
        self.settings = Settings()
        self.apertures: dict[int, Aperture] = {}
        self._handles = itertools.count(1)  # never reused, so that a freed one cannot reach a new aperture

    def reset(self) -> None:
        self.settings = Settings()
        self.apertures.clear()

    def add(self, aperture: Aperture) -> int:
        handle = next(self._handles)
        self.apertures[handle] = aperture
        return handle

    def __getitem__(self, handle: int) -> Aperture:
        if not isinstance(handle, int | np.integer):
            raise InputError(f"expected the handle of an aperture, not a {type(handle).__name__}")
        if handle not in self.apertures:
            raise InputError(f"there is no aperture {handle}; xdc_free, field_end and field_init free them")
        return self.apertures[handle]


SESSION = Session()
