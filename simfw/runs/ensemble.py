"""The settings of an experiment on realizations of speckle."""

from typing import TYPE_CHECKING, Annotated

import numpy as np
from pydantic import Field, field_validator

import simfw
from simfw.parameters import Complexes, InputError, Name, Parameters, Seed, load_array
from simfw.phantoms.speckle import Speckle
from simfw.runs.executors import AnyExecutor
from simfw.runs.settings import Acquisition, LinearScanSettings

if TYPE_CHECKING:
    import xarray as xr


class NoiseSettings(Parameters):
    band: tuple[float, float]
    covariance: str | None = None  # a .npy file

    def matrix(self) -> Complexes | None:
        if self.covariance is None:
            return None
        try:
            return np.asarray(load_array(self.covariance), complex)
        except ValueError as error:
            raise InputError(f"noise.covariance: {error}") from error


class Ensemble(Acquisition):
    """Settings of an experiment that images seeded realizations of a phantom, with channel noise."""

    phantom: Speckle
    noise: NoiseSettings
    scan: LinearScanSettings
    seed: Seed
    realizations: Annotated[int, Field(ge=1, le=1_000_000)]
    store: Name | None  # None keeps no channel data
    executor: AnyExecutor

    @field_validator("store")
    @classmethod
    def _none_is_no_folder(cls, store: str | None) -> str | None:
        return None if store in ("none", "None") else store

    def require_speckle(self, setting: str, x: tuple[float, float], z: tuple[float, float]) -> None:
        """Raise unless the phantom covers this area."""
        for name, (low, high), (first, last) in (("x", x, self.phantom.x), ("z", z, self.phantom.z)):
            if low < first or high > last:
                raise InputError(
                    f"{setting}: {name} from {low:g} to {high:g} m reaches outside the phantom, {first:g} to {last:g} m"
                )

    def noise_like(self, data: "xr.DataArray", realization: int) -> "xr.DataArray":
        return simfw.channel_noise(
            data, self.noise.band, seed=self.seed, realization=realization, covariance=self.noise.matrix()
        )
