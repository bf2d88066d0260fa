"""How the elements fire."""

from typing import NamedTuple

import numpy as np

from simfw.parameters import Complexes, Floats, Integers


class Firing(NamedTuple):
    """Each element's weight and delay in each transmit, both (transmit, element).

    ``waveforms``, (transmit or 1, element, sample), are filters: each sample is a delayed, weighted firing.
    """

    weights: Floats
    delays: Floats
    waveforms: Floats | None = None
    sampling_frequency: float = np.inf

    @classmethod
    def all_at_once(cls, elements: int) -> "Firing":
        return cls(np.ones((1, elements)), np.zeros((1, elements)))

    @property
    def duration(self) -> float:
        """Of the waveforms."""
        return 0.0 if self.waveforms is None else (self.waveforms.shape[-1] - 1) / self.sampling_frequency

    @property
    def lag(self) -> Floats:
        """How much later than its delay each transmit's energy leaves, on average."""
        if self.waveforms is None:
            return np.zeros(len(self.weights))
        energy = ((self.weights[:, :, None] * self.waveforms) ** 2).sum(axis=1)
        return np.asarray(energy @ np.arange(energy.shape[1]) / energy.sum(axis=1) / self.sampling_frequency)

    def of(self, elements: Integers) -> "Firing":
        waveforms = None if self.waveforms is None else self.waveforms[:, elements]
        return Firing(self.weights[:, elements], self.delays[:, elements], waveforms, self.sampling_frequency)

    def span(self, earliest: Floats, latest: Floats) -> tuple[Floats, Floats]:
        """Each transmit's first and last moment, if its elements take from ``earliest`` to ``latest`` longer."""
        fires = self.weights != 0
        first = np.min(self.delays + earliest, axis=1, where=fires, initial=np.inf)
        return first, np.max(self.delays + latest, axis=1, where=fires, initial=-np.inf) + self.duration

    def gains(self, frequencies: Floats) -> Complexes | Floats:
        """The weights and the waveforms' spectra, without the delays: (transmit, element, frequency or 1)."""
        weights = self.weights[:, :, None].astype(np.float32)
        if self.waveforms is None:
            return weights
        angles = -2 * np.pi / self.sampling_frequency * np.outer(np.arange(self.waveforms.shape[-1]), frequencies)
        transform = np.exp(1j * angles) * (np.abs(frequencies) < self.sampling_frequency / 2)
        return np.asarray(weights * (self.waveforms @ transform.view(float)).view(complex), np.complex64)
