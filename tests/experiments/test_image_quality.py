"""experiment=image_quality, on speckle of known contrast in every kind of file."""

import csv
import tracemalloc
from pathlib import Path

import numpy as np
import pydicom
import pytest
import xarray as xr
from hydra import compose, initialize_config_module
from omegaconf import OmegaConf
from PIL import Image
from pydantic import ValidationError

import simfw
from simfw.parameters import describe
from simfw.runs.folder import RunFolder
from simfw_experiments.image_quality import experiment as image_quality

ROWS, COLUMNS = np.ogrid[:120, :160]
SQUARED = (ROWS - 60) ** 2 + (COLUMNS - 70) ** 2
INSIDE, OUTSIDE = SQUARED < 30**2, (SQUARED > 36**2) & (SQUARED < 55**2)
ENVELOPE = np.random.default_rng(0).rayleigh(size=(3, 120, 160)) * np.where(SQUARED < 33**2, 10**-0.5, 1)
LEVEL_DB = 20 * np.log10(ENVELOPE / ENVELOPE.max())
GREY = np.rint(255 * (1 + LEVEL_DB / 70).clip(0)).astype(np.uint8)
REGIONS = [
    "regions.inside={kind:disc,x:70,z:60,radius:30}",
    "regions.outside={kind:ring,x:70,z:60,inner_radius:36,outer_radius:55}",
]
IN_METRES = [
    "units=m",
    "regions.inside={kind:disc,x:0.007,z:0.006,radius:0.0029999}",
    "regions.outside={kind:ring,x:0.007,z:0.006,inner_radius:0.0036001,outer_radius:0.0054999}",
]


def by_hand(envelope):
    inside, outside = envelope[INSIDE] ** 2, envelope[OUTSIDE] ** 2
    cnr = abs(inside.mean() - outside.mean()) / np.sqrt(inside.var(ddof=1) + outside.var(ddof=1))
    return [10 * np.log10(inside.mean() / outside.mean()), cnr, simfw.gcnr(inside, outside)]


EXPECTED = np.array([by_hand(frame) for frame in ENVELOPE])


@pytest.fixture
def measure(tmp_path, monkeypatch):
    """Runs the experiment in this process, and without its report unless that is asked for."""
    monkeypatch.chdir(tmp_path)

    def run(*overrides, regions=REGIONS, report=False):
        with initialize_config_module("simfw_conf", version_base=None):
            config = compose("config", ["experiment=image_quality", *regions, *overrides])
        values = {key: OmegaConf.to_container(config, resolve=True)[key] for key in image_quality.Settings.model_fields}
        try:
            settings = image_quality.Settings.model_validate(values)
        except ValidationError as error:
            raise simfw.InputError(describe(error, values)) from error
        saved = []

        class Folder(RunFolder):
            def save_results(self, results):
                saved.append(results)

            def publish(self, *parts):
                return report and super().publish(*parts)

        image_quality.run(settings, Folder(tmp_path, ""))
        return saved[0]

    return run


def estimates(results, prefix=""):
    return np.transpose([results[prefix + name].sel(bound="estimate") for name in ("contrast_db", "cnr", "gcnr")])


def write_dicom(path, grey):
    data = pydicom.Dataset()
    data.file_meta = pydicom.FileMetaDataset()
    data.SOPClassUID, data.PixelSpacing = pydicom.uid.UltrasoundMultiFrameImageStorage, [0.1, 0.1]
    data.PatientName = data.PatientID = "Wilhelmina"
    data.set_pixel_data(grey, "MONOCHROME2", 8)
    data.save_as(path, enforce_file_format=True)


def test_a_folder_from_the_command_line(command, tmp_path):
    (scans := tmp_path / "scans").mkdir()
    names = ["=1+1 $x^$ 2.png", "=1+1 $x^$ 10 <b>肝.png", "IM0001"]
    for name, grey in zip(names[:2], GREY, strict=False):
        Image.fromarray(grey).save(scans / name)
    write_dicom(scans / names[2], GREY)
    Image.fromarray(OUTSIDE).save(scans / "mask.png")
    mask = "regions.outside={kind:mask,image:scans/mask.png}"
    arguments = ["images=scans", "values=grey", "dynamic_range_db=70", REGIONS[0], mask, "hydra.run.dir=run"]
    shown = command(tmp_path, "experiment=image_quality", *arguments).stdout

    results = xr.open_zarr(tmp_path / "run" / "results.zarr", chunks=None)
    assert list(results.file.values) == names + names[2:] * 2
    np.testing.assert_allclose(estimates(results), EXPECTED[[0, 1, 0, 1, 2]], atol=0.01)
    assert (
        (results.contrast_db.sel(bound="low") < -10).sum() >= 4 <= (results.contrast_db.sel(bound="high") > -10).sum()
    )
    with (tmp_path / "run" / "metrics.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert (rows[1]["file"], rows[4]["frame"], rows[0]["inside_pixels"]) == (f"'{names[1]}", "2", str(INSIDE.sum()))
    assert float(rows[4]["gcnr_high"]) == pytest.approx(results.gcnr.values[4, 2], abs=1e-4)
    page = (tmp_path / "run" / "report.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;肝" in page
    assert "<b>" not in page
    assert "Wilhelmina" not in page + shown + str(rows) + str(results.attrs)


@pytest.mark.parametrize(
    ("stored", "scale"),
    [
        (ENVELOPE * 1e-24, ["values=envelope"]),
        (ENVELOPE * np.exp(1j * COLUMNS), ["values=envelope"]),
        (np.where(INSIDE | OUTSIDE, ENVELOPE**2, np.nan), ["values=power"]),
        (LEVEL_DB + 90, ["values=db"]),
        (1 + LEVEL_DB / 150, ["values=grey", "dynamic_range_db=150", "levels=[0,1]"]),
    ],
)
def test_every_scale_gives_the_same_metrics(measure, stored, scale):
    np.save("a.npy", stored)
    np.testing.assert_allclose(estimates(measure("images=a.npy", *scale)), EXPECTED, rtol=1e-9)


def test_an_unknown_scale_gives_gcnr_alone_until_it_is_matched(measure):
    np.save("a.npy", np.tanh(LEVEL_DB / 40)), np.save("das.npy", ENVELOPE)
    matching = ["reference.image=das.npy", "reference.values=envelope", "reference.where=regions"]
    results = measure("images=a.npy", "values=unknown", *matching, report=True)
    assert not {"contrast_db", "cnr"} & set(results)
    np.testing.assert_allclose(results.gcnr.sel(bound="estimate"), EXPECTED[:, 2])
    np.testing.assert_allclose(estimates(results, "matched_"), EXPECTED, rtol=1e-6)


def test_matching_on_the_background_takes_back_a_stretched_contrast(measure):
    np.save("a.npy", ENVELOPE[0] ** 2), np.save("das.npy", ENVELOPE[0])
    results = measure("images=a.npy", "values=envelope", "reference.image=das.npy", "confidence=null")
    assert estimates(results)[0, 0] == pytest.approx(-20, abs=1)
    np.testing.assert_allclose(estimates(results, "matched_")[0], EXPECTED[0], atol=0.002)


def test_calibrated_files_take_regions_in_metres(measure):
    axes = {"z": ROWS.ravel() * 1e-4, "x": COLUMNS.ravel() * 1e-4}
    simfw.write_uff("a.uff", xr.DataArray(ENVELOPE * 1j, axes, ("frame", "z", "x")))
    write_dicom("a.dcm", GREY)
    np.testing.assert_allclose(estimates(measure("images=a.uff", "values=envelope", regions=IN_METRES)), EXPECTED, 1e-5)
    results = measure("images=a.dcm", "values=grey", "dynamic_range_db=70", regions=IN_METRES)
    np.testing.assert_allclose(estimates(results), EXPECTED, atol=0.01)


def test_the_picture_leaves_out_what_a_scanner_draws_around_the_image(measure):
    pictures = []
    for banner in (0, 255):
        write_dicom("a.dcm", np.where(ROWS < 5, banner, GREY[0]).astype(np.uint8))
        measure("images=a.dcm", "values=unknown", report=True)
        pictures.append(Path("regions.png").read_bytes())
    assert pictures[0] == pictures[1]


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ([], "values: C and CNR depend"),
        (["values=grey"], "dynamic_range_db: grey levels need"),
        (["values=db", "dynamic_range_db=60"], "applies only to values=grey"),
        (["values=db"], "a.png, frame 0: .* cannot be decibels"),
        (["values=grey", "dynamic_range_db=60", "levels=[0,100]"], "beyond levels"),
        (["values=grey", "dynamic_range_db=60", "images=db.npy"], "no fixed black and white"),
        (["values=envelope", "images=db.npy"], "no envelope is negative"),
        (["values=envelope", "images=holes.npy"], "regions.inside: .* NaN"),
        (["values=envelope", "images=turned.npy"], "turned.npy: regions.outside: x from 15 to 125 px reaches outside"),
        (["values=envelope", *IN_METRES], "no calibration"),
        (["values=envelope", "location=b"], "only to UFF"),
        (["values=envelope", "reference.where=image"], "needs reference.image"),
        (["values=envelope", "reference.image=holes.npy"], "1 frames and the reference 3"),
        (["values=unknown", "gcnr_bins=100"], "cannot be unknown"),
    ],
)
def test_refusals(measure, overrides, message):
    Image.fromarray(GREY[0]).save("a.png"), np.save("db.npy", LEVEL_DB), np.save("turned.npy", ENVELOPE[0].T)
    np.save("holes.npy", np.where(ROWS == 60, np.nan, ENVELOPE))
    with pytest.raises(simfw.InputError, match=message):
        measure("images=a.png", *overrides, regions=[] if "units=m" in overrides else REGIONS)


@pytest.mark.slow
def test_a_long_loop_is_never_in_memory(measure):
    write_dicom("short.dcm", GREY), write_dicom("long.dcm", np.tile(GREY, (200, 2, 2)))
    measure("images=short.dcm", "values=unknown", "confidence=null")
    tracemalloc.start()
    with simfw.use_cores(1):
        results = measure("images=long.dcm", "values=unknown", "confidence=null")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert results.sizes["image"] == 600
    assert peak < Path("long.dcm").stat().st_size / 5
    assert len(Path("metrics.csv").read_text(encoding="utf-8").splitlines()) == 601
