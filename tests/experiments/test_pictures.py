"""bmode and beam_pattern from the command line."""

import numpy as np
import pytest
import xarray as xr

import simfw


@pytest.mark.parametrize(
    "arguments",
    [
        ["probe=l11_4v", "sequence=focused_lines", "pulse=chirp", "method=[das,dmas]"],
        ["probe=c5_2v", "sequence=diverging_waves", "medium=tissue", "pulse=tone_burst"],
        ["probe=matrix", "probe.elements=20", "probe.rows=20"],
        [
            "probe=piston",
            "probe.radius=1e-3",
            "sequence=synthetic_aperture",
            "probe@receive=flat_128",
            "pulse=sampled",
            "aperture.f_number=null",
        ],
    ],
    ids=lambda arguments: arguments[0],
)
def test_bmode_shows_a_wire_from_a_file(command, tmp_path, arguments):
    (tmp_path / "wire.csv").write_text("x (mm);z (mm)\n1,5;22\n")
    command(tmp_path, "experiment=bmode", "phantom=file", "phantom.path=wire.csv", *arguments, "hydra.run.dir=run")
    assert (tmp_path / "run/bmode.png").stat().st_size > 10_000
    image = xr.open_zarr(tmp_path / "run/results.zarr").envelope[0, 0].load()
    image = simfw.scan_convert(image) if "azimuth" in image.dims else image
    found = image.isel(image.argmax(...))
    assert np.hypot(found.x - 1.5e-3, found.z - 22e-3) < 0.2e-3


def test_bmode_of_moving_tissue(command, tmp_path):
    arguments = ["phantom.per_cell=3", "motion.frames=2", "motion.velocity=[1,0,0]", "hydra.run.dir=run"]
    command(tmp_path, "experiment=bmode", *arguments)
    frames = xr.open_zarr(tmp_path / "run/results.zarr").envelope[:, 0].load()
    cyst, beside = (simfw.Disc(x=x, z=18e-3, radius=2e-3).values(frames[0]) for x in (-7e-3, 0))
    assert simfw.contrast_db(cyst, beside) < -15
    wire = frames.sel(z=slice(23e-3, 25e-3)).max("z").idxmax("x")
    np.testing.assert_allclose(wire, [0, 1e-3], atol=0.1e-3)


def test_beam_pattern_of_a_bowl_has_the_airy_width(command, tmp_path):
    grid = ["z={start:29.9e-3,stop:30.1e-3,points:3}", "x={start:-3e-3,stop:3e-3,points:121}", "pulse.drive.cycles=12"]
    command(tmp_path, "experiment=beam_pattern", "probe=concave", "sequence=plane_waves", *grid, "hydra.run.dir=run")
    _, lateral, elevation, _ = (tmp_path / "run/beam_widths.csv").read_text(encoding="utf-8").splitlines()
    for row in (lateral, elevation):
        assert float(row.split(",")[1]) == pytest.approx(1.41 * 1540 / 3e3 * 30 / 16, rel=0.04)
