"""Regions of interest in the (x, z) plane. Pixels on the border lie outside."""

from __future__ import annotations

from abc import abstractmethod
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import AfterValidator, Field, ValidationInfo, model_validator

from simfw.formats.images import Picture
from simfw.parameters import FARTHEST, Floats, InputError, Interval, Mask, Parameters, within

if TYPE_CHECKING:
    import xarray as xr

_MOST_PIXELS = 1e6
_MOST_LABELS = 16  # a mask with more levels than this has soft edges, or came from a JPEG


def _by_units(metres: tuple[float, float], pixels: tuple[float, float]) -> AfterValidator:
    checks: dict[str, Any] = {"m": within(*metres, "metres").func, "px": within(*pixels, "pixels").func}

    def check(value: float, info: ValidationInfo) -> float:
        return float(checks[info.data.get("units", "m")](value))

    return AfterValidator(check)


Position = Annotated[float, _by_units((-FARTHEST, FARTHEST), (-_MOST_PIXELS, _MOST_PIXELS))]
Size = Annotated[float, _by_units((1e-6, FARTHEST), (0.5, _MOST_PIXELS))]


class Region(Parameters):
    """In metres or, with ``units="px"``, in pixels: x counts columns and z rows, both from 0."""

    units: Literal["m", "px"] = "m"

    if TYPE_CHECKING:  # the centre: fields of some regions, and computed by others

        @property
        def x(self) -> float: ...
        @property
        def z(self) -> float: ...

    @property
    def anchor(self) -> tuple[float, float]:
        """The x and z of a point well inside the region, which its centre need not be."""
        return self.x, self.z

    @abstractmethod
    def contains(self, x: Floats, z: Floats) -> Mask:
        """(z, x), for a row of ``x`` and a column of ``z``."""

    @abstractmethod
    def outline(self) -> tuple[Floats, Floats]:
        """The x and z of a closed line around the region."""

    def border(self) -> tuple[Floats, Floats]:
        """Every edge, those of holes too. NaN separates the pieces."""
        return self.outline()

    def mask(self, image: xr.DataArray | xr.Dataset, name: str = "region") -> xr.DataArray:
        """True on the region's pixels, (z, x). Raises unless it lies whole in the image and has several."""
        import xarray as xr  # slow to import, and checking a config needs none of it

        if not {"z", "x"} <= set(image.dims):
            raise InputError(f"{name}: the image must have the dimensions z and x, not {tuple(image.dims)}")
        if self.units == "m" and not {"z", "x"} <= set(image.coords):
            raise InputError(f"{name}: it is in metres, but the image has no coordinates in metres")
        x, z = (image[axis].values if self.units == "m" else np.arange(float(image.sizes[axis])) for axis in "xz")
        self.require_within(x, z, name)
        mask = self.contains(x, z[:, None])
        if mask.sum() < 2:
            raise InputError(f"{name}: it holds {mask.sum()} pixels, too few to measure")
        return xr.DataArray(mask, {axis: image[axis].variable for axis in "zx" if axis in image.coords}, ("z", "x"))

    def values(self, image: xr.DataArray) -> NDArray[Any]:
        """The region's pixels, along the last axis, after any other dimensions of the image."""
        mask = self.mask(image).values
        return np.asarray(image.transpose(..., "z", "x").values[..., mask])

    def require_within(self, x: Floats, z: Floats, name: str, slack: tuple[float, float] = (0, 0)) -> None:
        for axis, pixels, reach, extra in zip("xz", (x, z), self.outline(), slack, strict=True):
            low, high = pixels.min(), pixels.max()
            margin = (high - low) / max(len(pixels) - 1, 1) / 2 + extra + 1e-9
            if reach.min() < low - margin or reach.max() > high + margin:
                raise InputError(
                    f"{name}: {axis} from {reach.min():g} to {reach.max():g} {self.units} reaches outside the scan, "
                    f"{low:g} to {high:g} {self.units}"
                )


def _circle(x: float, z: float, radius: float) -> tuple[Floats, Floats]:
    angle = np.linspace(0, 2 * np.pi, 181)
    return x + radius * np.cos(angle), z + radius * np.sin(angle)


class Disc(Region):
    """A disc around (x, z)."""

    kind: Literal["disc"] = "disc"
    x: Position
    z: Position
    radius: Size

    def contains(self, x: Floats, z: Floats) -> Mask:
        return (z - self.z) ** 2 + (x - self.x) ** 2 < self.radius**2

    def outline(self) -> tuple[Floats, Floats]:
        return _circle(self.x, self.z, self.radius)


class Ring(Region):
    """What lies between two circles around (x, z)."""

    kind: Literal["ring"] = "ring"
    x: Position
    z: Position
    inner_radius: Size
    outer_radius: Size

    @model_validator(mode="after")
    def _has_a_width(self) -> Self:
        if self.inner_radius >= self.outer_radius:
            raise InputError(f"inner_radius, {self.inner_radius:g}, must be below outer_radius, {self.outer_radius:g}")
        return self

    @property
    def anchor(self) -> tuple[float, float]:
        return self.x + (self.inner_radius + self.outer_radius) / 2, self.z

    def contains(self, x: Floats, z: Floats) -> Mask:
        squared = (z - self.z) ** 2 + (x - self.x) ** 2
        return (self.inner_radius**2 < squared) & (squared < self.outer_radius**2)

    def outline(self) -> tuple[Floats, Floats]:
        return _circle(self.x, self.z, self.outer_radius)

    def border(self) -> tuple[Floats, Floats]:
        x, z = np.hstack([self.outline(), [[np.nan]] * 2, _circle(self.x, self.z, self.inner_radius)])
        return x, z


class Rectangle(Region):
    """A rectangle around (x, z): ``width`` along x and ``height`` along z."""

    kind: Literal["rectangle"] = "rectangle"
    x: Position
    z: Position
    width: Size
    height: Size

    def contains(self, x: Floats, z: Floats) -> Mask:
        return (abs(z - self.z) < self.height / 2) & (abs(x - self.x) < self.width / 2)

    def outline(self) -> tuple[Floats, Floats]:
        across, down = np.array([[-1, 1, 1, -1, -1], [-1, -1, 1, 1, -1]]) / 2
        return self.x + across * self.width, self.z + down * self.height


class Polygon(Region):
    """What lies within ``vertices``, each (x, z), in order around it. ``x`` and ``z`` are its centroid."""

    kind: Literal["polygon"] = "polygon"
    vertices: Annotated[tuple[tuple[Position, Position], ...], Field(min_length=3, max_length=2000)]

    @model_validator(mode="after")
    def _is_simple(self) -> Self:
        start, end = self._edges()
        along = (end - start)[:, None]
        sides = [(along.conj() * (points - start[:, None])).imag for points in (start, end)]
        straddles = sides[0] * sides[1] < -((1e-9 * abs(along).max() ** 2) ** 2)
        if (straddles & straddles.T).any():
            raise InputError("vertices: the edges cross; list the vertices in order around the polygon")
        if abs((start.conj() * end).imag.sum()) <= 1e-9 * abs(along).max() ** 2:
            raise InputError("vertices: they enclose no area")
        return self

    def _edges(self) -> tuple[NDArray[Any], NDArray[Any]]:
        """Their starts and ends, as x + jz."""
        x, z = self.outline()
        return (x + 1j * z)[:-1], (x + 1j * z)[1:]

    @property
    def _centroid(self) -> complex:
        start, end = self._edges()
        areas = (start.conj() * end).imag
        return complex((areas * (start + end)).sum() / (3 * areas.sum()))

    @property
    def x(self) -> float:
        return self._centroid.real

    @property
    def z(self) -> float:
        return self._centroid.imag

    @property
    def anchor(self) -> tuple[float, float]:
        x, z = (np.linspace(reach.min(), reach.max(), 201) for reach in self.outline())
        row, column = _deepest(self.contains(x, z[:, None]))
        return float(x[column]), float(z[row])

    def contains(self, x: Floats, z: Floats) -> Mask:
        """A pixel is inside if a ray from it, along its row, crosses an odd number of edges."""
        is_odd, is_on_edge = np.zeros((2, len(z), len(x)), bool)
        for start, end in zip(*self._edges(), strict=True):
            if start != end:
                rows = abs(z[:, 0] - (start + end).imag / 2) < abs((end - start).imag) / 2 + 1e-9 * abs(end - start)
                along = (x + 1j * z[rows] - start) / (end - start)  # the edge becomes 0 to 1
                crosses = (start.imag > z[rows]) != (end.imag > z[rows])
                is_odd[rows] ^= crosses & ((along.imag > 0) == (end.imag > start.imag))
                is_on_edge[rows] |= (abs(along.imag) < 1e-9) & (abs(along.real - 0.5) < 0.5 + 1e-9)
        return np.asarray(is_odd & ~is_on_edge)

    def outline(self) -> tuple[Floats, Floats]:
        x, z = np.transpose([*self.vertices, self.vertices[0]])
        return x, z


class MaskRegion(Region):
    """The bright pixels of ``image``, a file or an array, or those of the value ``label``.

    ``x_range`` and ``z_range`` place the centres of its first and last columns and rows, in metres.
    Without them it is in pixels, and must have the size of the image that is measured.
    """

    kind: Literal["mask"] = "mask"
    image: Picture
    label: float | None = None
    x_range: Interval | None = None
    z_range: Interval | None = None

    @model_validator(mode="before")
    @classmethod
    def _units_follow_the_ranges(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return {"units": "px" if given.get("x_range") is given.get("z_range") is None else "m", **given}

    @model_validator(mode="after")
    def _selects_pixels(self) -> Self:
        if any((ends is None) == (self.units == "m") for ends in (self.x_range, self.z_range)):
            raise InputError("a mask in metres needs both x_range and z_range, and one in pixels neither")
        if not all(step > 0 for _, step in self._axes()):
            raise InputError("a mask in metres needs several rows and columns, and ranges that are not empty")
        self._pixels()
        return self

    def _pixels(self) -> Mask:
        values = self.image.values
        levels = np.unique(values)
        listed = ", ".join(f"{level:g}" for level in levels[:_MOST_LABELS]) + ", …" * (len(levels) > _MOST_LABELS)
        if self.label is not None:
            if self.label not in levels:
                raise InputError(f"label: no pixel is {self.label:g}; the mask holds {listed}")
            return np.asarray(values == self.label)
        if 2 < len(levels) <= _MOST_LABELS:
            raise InputError(f"label: the mask holds {listed}; choose one")
        share = (values - levels[0]) / (levels[-1] - levels[0]) if len(levels) > 1 else np.ones_like(values)
        if (abs(share - 0.5) < 0.3).sum() > (share >= 0.8).sum():
            raise InputError("image: a mask is white on black, but much of this one is grey")
        return np.asarray(share > 0.5)

    def _axes(self) -> list[tuple[float, float]]:
        """Where the first pixel lies and the step to the next, along x and along z."""
        counts = self.image.values.shape[::-1]
        return [
            (0.0, 1.0) if ends is None else (ends[0], (ends[1] - ends[0]) / (count - 1) if count > 1 else 0.0)
            for ends, count in zip((self.x_range, self.z_range), counts, strict=True)
        ]

    def _place(self, row: Any, column: Any) -> tuple[Any, Any]:
        (left, across), (top, down) = self._axes()
        return left + across * column, top + down * row

    @property
    def x(self) -> float:
        return float(self._place(*np.nonzero(self._pixels()))[0].mean())

    @property
    def z(self) -> float:
        return float(self._place(*np.nonzero(self._pixels()))[1].mean())

    @property
    def anchor(self) -> tuple[float, float]:
        return self._place(*_deepest(self._pixels()))

    def contains(self, x: Floats, z: Floats) -> Mask:
        padded = np.pad(self._pixels(), 1)
        column, row = (
            (np.rint((places - first) / step) + 1).clip(0, count - 1).astype(int)
            for places, (first, step), count in zip((x, z), self._axes(), padded.shape[::-1], strict=True)
        )
        return np.asarray(padded[row, column])

    def outline(self) -> tuple[Floats, Floats]:
        from scipy.spatial import ConvexHull  # slow to import

        corners = np.transpose(self.border())
        hull = ConvexHull(corners[~np.isnan(corners[:, 0])])
        x, z = hull.points[[*hull.vertices, hull.vertices[0]]].T
        return x, z

    def border(self) -> tuple[Floats, Floats]:
        padded, span = np.pad(self._pixels(), 1), np.array([0, 1, np.nan])
        level, upright = (np.argwhere(np.diff(padded, axis=axis))[..., None] for axis in (0, 1))
        rows = np.append(level[:, 0] - 0.5 + 0 * span, upright[:, 0] - 1.5 + span)
        columns = np.append(level[:, 1] - 1.5 + span, upright[:, 1] - 0.5 + 0 * span)
        return self._place(rows, columns)

    def require_within(self, x: Floats, z: Floats, name: str, slack: tuple[float, float] = (0, 0)) -> None:
        rows, columns = self.image.values.shape
        if self.units == "px" and (rows, columns) != (len(z), len(x)):
            raise InputError(
                f"{name}: the mask has {rows} rows and {columns} columns, but the image {len(z)} and {len(x)}"
            )
        (_, across), (_, down) = self._axes()
        super().require_within(x, z, name, (across / 2, down / 2))


def _deepest(mask: Mask) -> tuple[int, int]:
    """The row and column that lie farthest from the mask's edges."""
    from scipy.ndimage import distance_transform_edt  # slow to import

    depth = np.asarray(distance_transform_edt(np.pad(mask, 1)))[1:-1, 1:-1]
    return divmod(int(depth.argmax()), len(mask[0]))


def _in_metres(region: Region) -> Region:
    if region.units != "m":
        is_mask = isinstance(region, MaskRegion)
        raise InputError("give x_range and z_range, in metres" if is_mask else "it must be in metres here")
    return region


AnyRegion = Annotated[Disc | Ring | Rectangle | Polygon | MaskRegion, Field(discriminator="kind")]
ConfiguredRegion = Annotated[AnyRegion, AfterValidator(_in_metres)]


def pixel_mask(region: Region | xr.DataArray | Mask, image: xr.DataArray | xr.Dataset, name: str) -> Mask:
    """(z, x), from a region or from a boolean mask."""
    if isinstance(region, Region):
        return region.mask(image, name).values
    import xarray as xr

    mask = np.asarray(region.transpose("z", "x") if isinstance(region, xr.DataArray) else region)
    if mask.dtype != bool or mask.shape != (image.sizes.get("z"), image.sizes.get("x")):
        raise InputError(f"{name}: must be a region, or a boolean mask with the image's z and x")
    if mask.sum() < 2:
        raise InputError(f"{name}: it holds {mask.sum()} pixels, too few to measure")
    return mask


class Regions(Parameters):
    """The lesion and the background."""

    inside: ConfiguredRegion
    outside: ConfiguredRegion

    def masks(self, image: xr.DataArray | xr.Dataset, name: str = "regions") -> tuple[xr.DataArray, xr.DataArray]:
        """Of ``inside`` and ``outside``. Raises if they share a pixel, or if either does not fit the image."""
        inside, outside = self.inside.mask(image, f"{name}.inside"), self.outside.mask(image, f"{name}.outside")
        if shared := (inside.values & outside.values).sum():
            raise InputError(f"{name}: inside and outside overlap, in {shared} pixels")
        return inside, outside
