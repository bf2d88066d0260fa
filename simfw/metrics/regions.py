"""Regions of interest in the (x, z) plane. Pixels on the border lie outside."""

from abc import abstractmethod
from typing import Annotated, Any, Literal

import numpy as np
import xarray as xr
from numpy.typing import NDArray
from pydantic import Field

from simfw.parameters import Coordinate, Floats, InputError, Length, Parameters


class Region(Parameters):
    x: Coordinate
    z: Coordinate

    @property
    @abstractmethod
    def half_size(self) -> tuple[float, float]:
        """How far the region reaches from its centre, along x and along z."""

    @abstractmethod
    def contains(self, x: xr.DataArray, z: xr.DataArray) -> xr.DataArray: ...

    @abstractmethod
    def outline(self) -> tuple[Floats, Floats]:
        """The x and z of a closed line around the region."""

    def mask(self, image: xr.DataArray | xr.Dataset, name: str = "region") -> xr.DataArray:
        """True on the region's pixels, (z, x). Raises unless it lies whole in the image and has several."""
        for axis, center, half in zip("xz", (self.x, self.z), self.half_size, strict=True):
            low, high = float(image[axis].min()), float(image[axis].max())
            half_pixel = (high - low) / max(image[axis].size - 1, 1) / 2 + 1e-9
            if center - half < low - half_pixel or center + half > high + half_pixel:
                raise InputError(
                    f"{name}: {axis} from {center - half:g} to {center + half:g} m reaches outside the scan, "
                    f"{low:g} to {high:g} m"
                )
        mask = self.contains(image["x"], image["z"]).transpose("z", "x")
        if mask.sum() < 2:
            raise InputError(f"{name}: it holds {int(mask.sum())} pixels, too few to measure")
        return mask

    def values(self, image: xr.DataArray) -> NDArray[Any]:
        """The region's pixels, along the last axis, after any other dimensions of the image."""
        return np.asarray(image.transpose(..., "z", "x").values[..., self.mask(image).values])


class Disc(Region):
    """A disc around (x, z)."""

    kind: Literal["disc"] = "disc"
    radius: Length

    @property
    def half_size(self) -> tuple[float, float]:
        return self.radius, self.radius

    def contains(self, x: xr.DataArray, z: xr.DataArray) -> xr.DataArray:
        return (z - self.z) ** 2 + (x - self.x) ** 2 < self.radius**2

    def outline(self) -> tuple[Floats, Floats]:
        angle = np.linspace(0, 2 * np.pi, 181)
        return self.x + self.radius * np.cos(angle), self.z + self.radius * np.sin(angle)


class Rectangle(Region):
    """A rectangle around (x, z): ``width`` along x and ``height`` along z."""

    kind: Literal["rectangle"] = "rectangle"
    width: Length
    height: Length

    @property
    def half_size(self) -> tuple[float, float]:
        return self.width / 2, self.height / 2

    def contains(self, x: xr.DataArray, z: xr.DataArray) -> xr.DataArray:
        return (abs(z - self.z) < self.height / 2) & (abs(x - self.x) < self.width / 2)

    def outline(self) -> tuple[Floats, Floats]:
        return self.x + np.array([-1, 1, 1, -1, -1]) * self.width / 2, self.z + np.array(
            [-1, -1, 1, 1, -1]
        ) * self.height / 2


ConfiguredRegion = Annotated[Disc | Rectangle, Field(discriminator="kind")]
