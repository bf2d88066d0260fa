"""What all phantoms share."""

from abc import abstractmethod

from simfw.acquisition.medium import TISSUE, Medium
from simfw.acquisition.probes import Probe
from simfw.acquisition.pulses import Pulse
from simfw.acquisition.scatterers import Scatterers
from simfw.parameters import Parameters


class Phantom(Parameters):
    @abstractmethod
    def scatterers(
        self, probe: Probe, pulse: Pulse, *, seed: int = 0, realization: int = 0, medium: Medium = TISSUE
    ) -> Scatterers:
        """One realization. The probe, the pulse and the medium decide how dense it has to be."""
