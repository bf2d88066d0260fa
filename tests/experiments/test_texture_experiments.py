import numpy as np
import pydicom
import pytest
import xarray as xr
from PIL import Image
from scipy import ndimage

from simfw.formats.circles import read_circles
from simfw.texture import FeatureSet, seam_ratio
from simfw_experiments.texture_synthesis.sources import read_frame

SMALL = "exemplar_size=32", "output_size=40"
SECRET = "Zyxwvu"


@pytest.fixture
def folder(tmp_path):
    """One speckle image in several files, with masks and a label map."""
    smooth = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(100, 140)), (1, 2))
    image = (128 + 25 * smooth / smooth.std()).astype(np.uint8)
    Image.fromarray(image).convert("RGB").save(tmp_path / "rgb.png")
    Image.fromarray(image).save(tmp_path / "lossy.jpg")
    Image.fromarray(image.astype(np.uint16) * 200).save(tmp_path / "deep.tif")
    scan = pydicom.Dataset()
    scan.PatientName = scan.PatientID = scan.InstitutionName = SECRET
    scan.SOPClassUID = pydicom.uid.UltrasoundMultiFrameImageStorage
    scan.set_pixel_data(np.stack([0 * image, image]), "MONOCHROME2", 8)
    scan.save_as(tmp_path / "scan.dcm", enforce_file_format=True)
    y, x = np.indices(image.shape)
    disc = np.hypot(x - 100, y - 50) < 25
    Image.fromarray(disc).save(tmp_path / "mask.png")
    Image.fromarray(disc[1:]).save(tmp_path / "short.png")
    labels = Image.fromarray(2 * disc.astype(np.uint8))
    labels.putpalette([0, 0, 0, 255, 0, 0, 0, 255, 0])
    labels.save(tmp_path / "labels.png")
    return tmp_path


def png(path):
    with Image.open(path) as image:
        return np.array(image)


def test_synthesis_from_files(command, folder):
    (folder / "table.csv").write_text(
        "file;frame;x;y;radius;synthesizability\nscan.dcm;1;40;50;30;good\ndeep;;60;50;30;bad\nrgb.png;;40;50;30\n"
    )
    arguments = "experiment=texture_synthesis", "regions=table.csv", "synthesis=[patch]", *SMALL, "hydra.run.dir=run"
    assert SECRET not in command(folder, *arguments).stdout
    run, image = folder / "run", png(folder / "rgb.png")[..., 0]
    results = xr.open_zarr(run / "results.zarr", chunks=None)
    assert results.distance.sizes == {"image": 3, "method": 1, "feature": 14}
    assert (
        [region.name for region in read_circles(run / "regions.csv")] == list(results.image) == ["scan", "deep", "rgb"]
    )
    assert np.array_equal(png(run / "references/scan.png"), image)
    assert np.array_equal(results.exemplar.sel(image="deep"), 200 * image[34:66, 44:76].astype(int))
    features = FeatureSet.load(run / "features.npz")
    for name, x in (("scan", 40), ("deep", 60)):
        exemplar, candidate = png(run / f"exemplars/{name}.png"), png(run / f"candidates/patch/{name}.png")
        assert np.array_equal(exemplar, png(run / f"references/{name}.png")[34:66, x - 16 : x + 16])
        assert np.isin(candidate, exemplar).all()
        stored = results.distance.sel({"image": name, "method": "patch"})
        assert stored.to_series().to_dict() == pytest.approx(features.distances(exemplar, candidate))
    assert {"fig1.png", "fig2.pdf", "report.html"} <= {path.name for path in run.iterdir()}
    assert not any(SECRET.encode() in path.read_bytes() for path in run.rglob("*") if path.is_file())


def test_the_banner_around_a_dicom_scan_is_blackened(folder):
    scan, region = pydicom.dcmread(folder / "scan.dcm"), pydicom.Dataset()
    region.RegionSpatialFormat, region.RegionLocationMinX0, region.RegionLocationMaxX1 = 1, 5, 129
    region.RegionLocationMinY0, region.RegionLocationMaxY1 = 12, 99
    scan.SequenceOfUltrasoundRegions = [region]
    scan.save_as(folder / "marked.dcm")
    whole, shown = scan.pixel_array[1], read_frame(folder / "marked.dcm", 1, "")
    assert np.array_equal(shown, np.pad(whole[12:, 5:130], ((12, 0), (5, 10)), constant_values=whole.min()))


@pytest.mark.slow
def test_inpainting_from_files(command, folder):
    (folder / "table.csv").write_text("file,x,y,radius,label\n,35,50,30,\nlossy.jpg,35,50,30,2\n")
    files = "image=scan.dcm", "frame=1", "mask=mask.png", "labels=labels.png", "regions=table.csv"
    command(folder, "experiment=inpaint", *files, "exemplar_size=32", "apex=[70,-100]", "hydra.run.dir=run")
    image, mask = png(folder / "rgb.png")[..., 0], png(folder / "mask.png")
    for task in ("mask", "labels"):
        filled = png(folder / f"run/inpainted/{task}_param.png")
        assert np.array_equal(filled[~mask], image[~mask])
        assert np.mean(filled[mask] != image[mask]) > 0.9
        assert seam_ratio(filled, mask) < 1.25
    assert not any(SECRET.encode() in path.read_bytes() for path in (folder / "run").rglob("*") if path.is_file())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "row", "message"),
    [
        (
            "texture_synthesis",
            "rgb.png,500,50,50",
            "regions: rgb: the exemplar of 64 pixels around x = 500, y = 50 lies",
        ),
        ("texture_synthesis", "scan.dcm,70,50,50", "scan.dcm has 2 frames; choose one"),
        ("texture_synthesis", "absent.png,70,50,50", "regions: there is no image 'absent.png'"),
        ("texture_synthesis hydra.run.dir=.", "rgb.png,70,50,50", "hydra.run.dir: the run would overwrite"),
        ("inpaint image=rgb.png mask=short.png", ",35,50,50", "mask: it has 99 × 140 pixels, and the image 100 × 140"),
        ("inpaint image=rgb.png mask=mask.png", ",70,50,50", "regions: the exemplar of region overlaps the mask"),
    ],
)
def test_refusals(command, folder, arguments, row, message):
    (folder / "regions.csv").write_text(f"file,x,y,radius\n{row}\n")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    done = command(folder, *f"experiment={arguments} regions=regions.csv".split(), check=False)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert done.stderr.startswith(f"error: {message}")
    assert {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()} == before


@pytest.mark.slow
def test_with_no_input(command, tmp_path):
    command(tmp_path, "experiment=texture_synthesis", *SMALL, "hydra.run.dir=grown")
    distance = xr.open_zarr(tmp_path / "grown/results.zarr", chunks=None).distance
    assert distance.shape == (3, 4, 13)
    assert 0 < distance.sel(feature="bhattacharyya").max() < 0.1
    command(tmp_path, "experiment=inpaint", "synthesis=[patch]", "hydra.run.dir=filled")
    results = xr.open_zarr(tmp_path / "filled/results.zarr", chunks=None)
    mask, (mended, painted) = results["mask"].values, results.inpainted.values[:, 0]
    assert results.image.values[mask].mean() < 100 < mended[mask].mean()
    assert seam_ratio(mended, mask) < 1.25
    assert (np.diff([painted[results.labels == label].mean() for label in (1, 2, 3)]) < -20).all()


@pytest.mark.slow
def test_fidelity_yardstick_meets_the_theory(command, tmp_path):
    arguments = "realizations=2", "per_cell=20", "tolerance_db=-35", "synthesis=[param,patch]", "hydra.run.dir=run"
    command(tmp_path, "experiment=texture_fidelity", *arguments)
    means = xr.open_zarr(tmp_path / "run/results.zarr", chunks=None).mean("realization")
    independent, param, patch = (means.sel({"method": name}) for name in ("independent", "param", "patch"))
    assert independent.envelope_snr == pytest.approx(1.91, abs=0.08)
    assert independent.contrast_db == pytest.approx(-8, abs=0.7)
    assert independent.gcnr == pytest.approx(0.595, abs=0.04)
    assert independent.near_copy_share < 0.001
    assert param.verbatim_share == 0 < 0.1 < patch.verbatim_share
    for name in ("axial_size", "lateral_size", "gcnr"):
        assert param[name] == pytest.approx(float(independent[name]), rel=0.2)


@pytest.mark.slow
def test_benchmark_says_what_is_quoted(command, folder):
    arguments = "exemplar=rgb.png", "repeats=1", "large_size=32", "plenoptic_steps=0", "hydra.run.dir=run"
    assert "another machine" in command(folder, "experiment=texture_benchmark", *arguments).stdout
    results = xr.open_zarr(folder / "run/results.zarr", chunks=None)
    assert list(results.workload[results.peer_is_quoted]) == ["pixel", "param", "optim", "patch"]
    assert (results.seconds > 0).all()
