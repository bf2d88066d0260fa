"""Rings, polygons and masks."""

import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.path import Path
from PIL import Image
from pydantic import ValidationError

import simfw
from simfw.metrics.regions import Regions

X, Z = np.linspace(-6e-3, 6e-3, 241), np.linspace(15e-3, 25e-3, 101)
IMAGE = xr.DataArray(np.ones((101, 241)), {"z": Z, "x": X}, ("z", "x"))
DISC = simfw.Disc(x=1e-3, z=20e-3, radius=2.01e-3)
RING = simfw.Ring(x=1e-3, z=20e-3, inner_radius=2.01e-3, outer_radius=4.01e-3)
HOOK = simfw.Polygon(vertices=np.array([(0, 16), (5, 16), (5, 17), (1, 17), (1, 21), (0, 21)]) * 1e-3)
PLACE = {"x_range": (X[0], X[-1]), "z_range": (Z[0], Z[-1])}


def test_a_ring_is_one_disc_without_another():
    outer = simfw.Disc(x=1e-3, z=20e-3, radius=4.01e-3)
    assert RING.mask(IMAGE).equals(outer.mask(IMAGE) & ~DISC.mask(IMAGE))
    assert simfw.measure(IMAGE.where(RING.mask(IMAGE), 0.1), DISC, RING).contrast_db == pytest.approx(-20)


@given(st.integers(0, 10**6), st.integers(5, 30), st.booleans())
def test_polygons_against_matplotlib(seed, count, is_reversed):
    random = np.random.default_rng(seed)
    corners = 20e-3j + random.uniform(1e-3, 4e-3, count) * np.exp(2j * np.pi * (np.arange(count) + 0.3) / count)
    vertices = np.column_stack([corners.real, corners.imag])[:: -1 if is_reversed else 1]
    expected = Path(vertices).contains_points(np.dstack(np.meshgrid(X, Z)).reshape(-1, 2))
    np.testing.assert_array_equal(simfw.Polygon(vertices=vertices).mask(IMAGE).values.ravel(), expected)


def test_pixels_count_from_zero_and_the_border_lies_outside():
    closed = simfw.Polygon(vertices=[(2, 1), (6, 1), (6, 4), (2, 4), (2, 1)], units="px")
    for region in (closed, simfw.Rectangle(x=4, z=2.5, width=4, height=3, units="px")):
        assert np.argwhere(region.mask(IMAGE).values).tolist() == [[z, x] for z in (2, 3) for x in (3, 4, 5)]
        assert (region.x, region.z) == (4, 2.5)


@pytest.mark.parametrize("region", [DISC, RING, HOOK, simfw.MaskRegion(image=RING.mask(IMAGE), **PLACE)])
def test_outline_centre_and_anchor(region):
    mask = region.mask(IMAGE)
    for axis, centre, outline, border in zip(
        "xz", (region.x, region.z), region.outline(), region.border(), strict=True
    ):
        held = mask[axis].where(mask)
        assert centre == pytest.approx(float(held.mean()), abs=5e-5)
        for line in (outline, border[~np.isnan(border)]):
            assert (line.min(), line.max()) == pytest.approx((float(held.min()), float(held.max())), abs=1.01e-4)
    assert mask.sel(dict(zip("xz", region.anchor, strict=True)), method="nearest")


def test_mask_files(tmp_path):
    disc, ring = DISC.mask(IMAGE).values, RING.mask(IMAGE).values
    Image.fromarray(disc).save(tmp_path / "a.png")
    Image.fromarray(disc).convert("RGB").save(tmp_path / "a.jpg")
    Image.fromarray(disc).save(tmp_path / "a.tif")
    np.save(tmp_path / "labels.npy", disc + 2 * ring)
    for name in ("a.png", "a.jpg", "a.tif"):
        np.testing.assert_array_equal(simfw.MaskRegion(image=tmp_path / name).mask(IMAGE), disc)
    placed = simfw.MaskRegion(image=tmp_path / "labels.npy", label=2, **PLACE)
    np.testing.assert_array_equal(placed.mask(IMAGE[::-1, 10::2]), ring[::-1, 10::2])


@pytest.mark.parametrize(
    ("outside", "message"),
    [
        (RING.model_dump() | {"inner_radius": 1e-3}, "overlap"),
        (RING.model_dump() | {"inner_radius": 5e-3}, "must be below outer_radius"),
        (RING.model_dump() | {"outer_radius": 4}, "metres"),
        (RING.model_dump() | {"outer_radius": 6e-3}, "regions.outside: x from .* reaches outside"),
        ({"kind": "disc", "x": 9, "z": 9, "radius": 3, "units": "px"}, "must be in metres"),
        ({"kind": "polygon", "vertices": [(0, 0), (1, 1), (1, 0), (0, 2)]}, "edges cross"),
        ({"kind": "polygon", "vertices": [(0, 0), (1, 1), (2, 2)]}, "no area"),
        ({"kind": "polygon", "vertices": [(0, 0.016), (1e-5, 0.016), (0, 0.01601)]}, "holds 0 pixels"),
        ({"kind": "mask", "image": np.eye(3)}, "x_range and z_range"),
        ({"kind": "mask", "image": np.zeros((3, 3)), **PLACE}, "not zero"),
        ({"kind": "mask", "image": np.diag([1, 2]), **PLACE}, "holds 0, 1, 2; choose one"),
        ({"kind": "mask", "image": np.eye(3), "label": 2, **PLACE}, "no pixel is 2"),
        ({"kind": "mask", "image": np.arange(100).reshape(10, 10), **PLACE}, "grey"),
    ],
)
def test_refusals(outside, message):
    with pytest.raises((simfw.InputError, ValidationError), match=message):
        Regions(inside=DISC, outside=outside).masks(IMAGE)


def test_a_mask_with_swapped_axes_is_refused():
    with pytest.raises(simfw.InputError, match="241 rows and 101 columns"):
        simfw.MaskRegion(image=DISC.mask(IMAGE).T).mask(IMAGE)
