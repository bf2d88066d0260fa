"""Images and DICOM files, as scanners and programs write them."""

import traceback
from pathlib import Path

import imagecodecs
import numpy as np
import pydicom
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps
from pydicom import uid

import simfw
from simfw.formats.images import image_files, open_image, read_grey, read_image

EXAMPLES = Path(pydicom.__file__).parent / "data" / "test_files"
RANDOM = np.random.default_rng(0)
BYTES, WORDS = RANDOM.integers(0, 256, (5, 12, 16), np.uint8), RANDOM.integers(0, 65536, (5, 12, 16), np.uint16)
COLOURS = np.moveaxis(BYTES[:3], 0, -1).copy()
PATIENT = "Roe^Wilhelmina"


def write_dicom(path, values, colours="MONOCHROME2", bits=None, **fields):
    data = pydicom.Dataset()
    data.file_meta = pydicom.FileMetaDataset()
    data.SOPClassUID, data.PatientName, data.PatientID = uid.UltrasoundImageStorage, PATIENT, PATIENT
    data.set_pixel_data(values, colours, bits or 8 * values.itemsize)
    data.update(fields)
    data.save_as(path, enforce_file_format=True)
    return path


@pytest.mark.parametrize(
    ("name", "values", "write"),
    [
        ("8.png", BYTES[0], lambda path, v: Image.fromarray(v).save(path)),
        ("16.png", WORDS[0], lambda path, v: Image.fromarray(v).save(path)),
        ("48.png", WORDS[0], lambda path, v: path.write_bytes(imagecodecs.png_encode(np.dstack([v] * 3)))),
        ("palette.png", BYTES[0], lambda path, v: Image.fromarray(v).convert("P").save(path)),
        ("misnamed.jpg", BYTES[0], lambda path, v: Image.fromarray(v).save(path, "PNG")),
        ("lzw.tif", WORDS[0], lambda path, v: Image.fromarray(v).save(path, compression="tiff_lzw")),
        ("palette.tif", BYTES[0], lambda path, v: Image.fromarray(v).convert("P").save(path)),
        ("pages.tif", WORDS, lambda path, v: tifffile.imwrite(path, v, byteorder=">")),
        ("double.tif", -WORDS.astype(float) / 7, tifffile.imwrite),
        ("planes.tif", WORDS[0], lambda path, v: tifffile.imwrite(path, np.stack([v] * 3), photometric="rgb")),
        ("negative.tif", BYTES, lambda path, v: tifffile.imwrite(path, ~v, photometric="miniswhite")),
        ("complex.npy", WORDS * 1j, np.save),
        ("fortran.npy", np.asfortranarray(WORDS), np.save),
        ("colour.npy", BYTES[0], lambda path, v: np.save(path, np.dstack([v] * 3))),
        ("IM0001", WORDS, write_dicom),
        ("signed.dcm", WORDS.view(np.int16), write_dicom),
        ("negative.dcm", WORDS >> 4, lambda path, v: write_dicom(path, 4095 - v, "MONOCHROME1", 12)),
        ("db.dcm", BYTES / 4 - 60, lambda p, _: write_dicom(p, BYTES, RescaleSlope=0.25, RescaleIntercept=-60)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_values_come_back_in_their_own_type(tmp_path, name, values, write):
    write(tmp_path / name, values)
    frames = read_image(tmp_path / name)
    np.testing.assert_array_equal(frames.values, values.reshape(-1, 12, 16), strict=True)
    assert frames.spacing is None


def test_colour_is_its_luminance_and_transparency_is_black(tmp_path):
    picture = Image.fromarray(COLOURS)
    picture.save(tmp_path / "a.png"), picture.save(tmp_path / "a.tif"), write_dicom(tmp_path / "a.dcm", COLOURS, "RGB")
    for path in image_files(tmp_path):
        np.testing.assert_allclose(read_grey(path), picture.convert("F"), atol=0.501)
    Image.fromarray(np.uint8([[[200, 255], [200, 0], [200, 51]]])).save(tmp_path / "b.png")
    assert read_grey(tmp_path / "b.png").tolist() == [[200, 0, 40]]


@pytest.mark.parametrize("orientation", range(1, 9))
def test_pictures_are_upright(tmp_path, orientation):
    picture = Image.fromarray(BYTES[0])
    picture.getexif()[274] = orientation
    picture.save(tmp_path / "a.png", exif=picture.getexif())
    tifffile.imwrite(tmp_path / "a.tif", BYTES[0], extratags=[(274, "H", 1, orientation)])
    for path in image_files(tmp_path):
        np.testing.assert_array_equal(read_grey(path), ImageOps.exif_transpose(picture))


@pytest.mark.parametrize(
    ("name", "shape", "spacing"),
    [
        ("examples_rgb_color.dcm", (1, 240, 320), None),
        ("examples_palette.dcm", (1, 350, 800), pytest.approx((0.26229e-3,) * 2, rel=1e-4)),
        ("examples_ybr_color.dcm", (30, 240, 320), None),  # shrunk after it was calibrated
        ("examples_jpeg2k.dcm", (1, 480, 640), None),
        ("ExplVR_BigEnd.dcm", (1, 60, 80), None),
        ("SC_rgb_rle_2frame.dcm", (2, 100, 100), (1e-3, 1e-3)),
        ("image_dfl.dcm", (1, 512, 512), None),
    ],
)
def test_real_dicom_files(name, shape, spacing):
    frames, data = read_image(EXAMPLES / name), pydicom.dcmread(EXAMPLES / name)
    assert (frames.values.shape, frames.spacing) == (shape, spacing)
    shown = pydicom.pixels.apply_color_lut(data.pixel_array, data) if "palette" in name else data.pixel_array
    expected = shown if shown.ndim == 2 else shown @ [0.299, 0.587, 0.114]
    np.testing.assert_allclose(frames.values, expected.reshape(shape), atol=0.51)


def test_calibration_is_rows_then_columns_and_a_print_size_is_none(tmp_path):
    region = pydicom.Dataset()
    region.update({"RegionSpatialFormat": 1, "PhysicalUnitsXDirection": 3, "PhysicalUnitsYDirection": 3})
    region.update({"PhysicalDeltaX": 0.03, "PhysicalDeltaY": 0.01})
    write_dicom(tmp_path / "a.dcm", BYTES, SequenceOfUltrasoundRegions=[region])
    write_dicom(tmp_path / "b.dcm", BYTES, PixelSpacing=[0.1, 0.3])
    tifffile.imwrite(tmp_path / "c.tif", BYTES, imagej=True, resolution=(1 / 0.3, 10), metadata={"unit": "mm"})
    for path in image_files(tmp_path):
        assert read_image(path).spacing == pytest.approx((1e-4, 3e-4))
    Image.fromarray(BYTES[0]).save(tmp_path / "d.tif", dpi=(300, 300))
    assert read_image(tmp_path / "d.tif").spacing is None
    assert open_image(write_dicom(tmp_path / "e.dcm", WORDS >> 4, bits=12)).levels == (0, 4095)


def test_a_folder_lists_its_images_in_natural_order(tmp_path):
    for name in ("b10.PNG", "b2.png", "._b2.png", "notes.txt", "Thumbs.db"):
        (tmp_path / name).write_bytes(b"x")
    write_dicom(tmp_path / "1.2.840.7", BYTES), write_dicom(tmp_path / "DICOMDIR", BYTES), (tmp_path / "c.png").mkdir()
    assert [path.name for path in image_files(tmp_path)] == ["1.2.840.7", "b2.png", "b10.PNG"]
    assert image_files(tmp_path / "b2.png") == [tmp_path / "b2.png"]
    for path, message in (("c.png", "no image"), ("absent", "No such file")):
        with pytest.raises(simfw.InputError, match=message):
            image_files(tmp_path / path)


@pytest.fixture(scope="module")
def whole_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole")
    write_dicom(folder / "a.dcm", WORDS), np.save(folder / "a.npy", WORDS), tifffile.imwrite(folder / "a.tif", WORDS)
    for name in ("a.png", "a.jpg"):
        Image.fromarray(BYTES[0]).save(folder / name)
    return image_files(folder)


@given(st.floats(0, 1))
def test_a_truncated_file_is_refused_or_whole_and_names_no_patient(whole_files, share):
    for path in whole_files:
        cut, content = path.with_stem("cut"), path.read_bytes()
        cut.write_bytes(content[: int(share * len(content))])
        try:
            np.testing.assert_array_equal(read_image(cut).values, read_image(path).values, strict=True)
        except simfw.InputError as error:
            message, trace = str(error), "".join(traceback.format_exception(error))
            assert cut.name in message
            assert "\n" not in message
            assert "Wilhelmina" not in trace


def test_arrays_that_are_no_images(tmp_path):
    for values, message in ((np.ones(5), "shape"), (np.ones((2, 5, 5, 5)), "shape"), (np.array([["a"]]), "numbers")):
        np.save(tmp_path / "a.npy", values)
        with pytest.raises(simfw.InputError, match=message):
            read_image(tmp_path / "a.npy")
    np.save(tmp_path / "a.npy", BYTES)
    with pytest.raises(simfw.InputError, match="5 frames"):
        read_grey(tmp_path / "a.npy")


def test_old_dicom_without_a_preamble_and_dicom_without_a_decoder(tmp_path):
    data = pydicom.Dataset(pydicom.dcmread(write_dicom(tmp_path / "a.dcm", WORDS)))
    data.save_as(tmp_path / "a.dcm", implicit_vr=True)
    assert b"DICM" not in (tmp_path / "a.dcm").read_bytes()
    np.testing.assert_array_equal(read_image(tmp_path / "a.dcm").values, WORDS)
    video = pydicom.dcmread(EXAMPLES / "examples_ybr_color.dcm")
    video.file_meta.TransferSyntaxUID = uid.MPEG4HP41
    video.save_as(tmp_path / "b.dcm")
    with pytest.raises(simfw.InputError, match="no decoder is installed for MPEG-4"):
        read_image(tmp_path / "b.dcm")
