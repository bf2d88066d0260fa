"""A recipe: everything that determines a series of simulated realizations."""

import hashlib
import json
from typing import Any

import xarray as xr

from simfw.acoustics.simulate import SIMULATOR_VERSION, Simulation
from simfw.parameters import Parameters, Seed
from simfw.phantoms.speckle import Speckle


class Recipe(Parameters):
    simulation: Simulation
    phantom: Speckle
    seed: Seed

    def simulate(self, realization: int) -> xr.DataArray:
        setup = self.simulation
        return setup.run(
            self.phantom.scatterers(
                setup.probe, setup.pulse, seed=self.seed, realization=realization, medium=setup.medium
            ),
            stay_on_device=True,
        )

    def description(self) -> dict[str, Any]:
        """As JSON values. Unset settings are left out, so that new optional ones keep old digests."""
        setup = self.simulation
        count = self.phantom.count(setup.probe, setup.pulse, setup.medium)
        phantom = self.phantom.model_dump(mode="json", exclude_none=True, exclude={"density", "per_cell", "f_number"})
        return {
            "simulator_version": SIMULATOR_VERSION,
            "simulation": setup.model_dump(mode="json", exclude_none=True),
            "phantom": phantom | {"count": count},
            "seed": self.seed,
        }

    def digest(self) -> str:
        return digest_of(self.description())


def digest_of(description: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(description, sort_keys=True).encode()).hexdigest()[:24]
