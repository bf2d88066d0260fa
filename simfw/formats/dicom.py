"""DICOM's pixels and their spacing, and nothing about the patient.

pydicom's own warnings and errors may quote any part of a file, so none of them is passed on.
"""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pydicom
from numpy.typing import NDArray
from pydicom import uid
from pydicom.pixels.decoders.base import get_decoder
from pydicom.pixels.processing import apply_color_lut, apply_modality_lut
from pydicom.pixels.utils import iter_pixels, pixel_array

from simfw.formats.frame_streams import FrameStream, full_scale, luminance
from simfw.parameters import InputError, Mask

_TWO_DIMENSIONAL, _CENTIMETRES = 1, 3  # codes of an ultrasound region


@contextmanager
def _discreetly(problem: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except (InputError, MemoryError):
        raise
    except Exception:
        raise InputError(problem) from None


def open_dicom(path: Path, only_the_scan: bool) -> FrameStream:
    with _discreetly("its DICOM header is truncated or damaged"):
        header = pydicom.dcmread(path, stop_before_pixels=True, force=True)
        if missing := [name for name in ("Rows", "Columns", "PhotometricInterpretation") if not header.get(name)]:
            raise InputError(f"it holds no DICOM image, or is truncated: the field {missing[0]} is missing")
        syntax = header.file_meta.get("TransferSyntaxUID")
        if syntax and not (syntax in uid.AllTransferSyntaxes and _is_decodable(syntax)):
            name = syntax.name if syntax in uid.AllTransferSyntaxes else "a private format"
            raise InputError(
                f"no decoder is installed for {name}; for JPEG, pip install python-gdcm, or export it uncompressed"
            )
        length = int(header.get("NumberOfFrames") or 1)
        shape = int(header.Rows), int(header.Columns)
        frames, scan = _frames(path, header, length), _scan_area(header) if only_the_scan else None
        if scan is not None:
            frames = (np.where(scan, frame, frame.min()) for frame in frames)
        return FrameStream(frames, length, shape, _spacing(header), _levels(header))


def _is_decodable(syntax: uid.UID) -> bool:
    try:
        return get_decoder(syntax).is_available
    except NotImplementedError:
        return False


def _frames(path: Path, header: pydicom.Dataset, length: int) -> Iterator[NDArray[Any]]:
    syntax, decoded = header.file_meta.get("TransferSyntaxUID"), _decoded(path, header, length)
    problem = "missing, truncated or damaged" + ", or needs another decoder" * bool(syntax and syntax.is_compressed)
    for frame in range(length):
        with _discreetly(f"at frame {frame} of {length}, its DICOM pixel data is {problem}"):
            grey = _grey(next(decoded), header)
        yield grey


def _decoded(path: Path, header: pydicom.Dataset, length: int) -> Iterator[NDArray[Any]]:
    """With YBR as RGB. A loop is streamed, which pydicom can do only for files that keep to the standard."""
    syntax = header.file_meta.get("TransferSyntaxUID")
    if length > 1 and syntax and not syntax.is_deflated and header.preamble is not None:
        yield from iter_pixels(path)
    else:
        whole = pydicom.dcmread(path, force=True)
        whole.file_meta.TransferSyntaxUID = syntax or uid.ImplicitVRLittleEndian
        stored = pixel_array(whole, allow_excess_frames=False)
        yield from stored if length > 1 else [stored]


def _grey(stored: NDArray[Any], header: pydicom.Dataset) -> NDArray[Any]:
    if header.SamplesPerPixel > 1:
        return luminance(stored)
    if header.PhotometricInterpretation == "PALETTE COLOR":
        return np.asarray(_palette(header)[stored])
    if header.PhotometricInterpretation == "MONOCHROME1":  # the least value is white
        stored = -stored if stored.dtype.kind == "f" else sum(_stored_range(header)) - stored
    return _rescaled(stored, header)


def _palette(header: pydicom.Dataset) -> NDArray[Any]:
    """The luminance of each stored value. Negative ones index from the end."""
    low, high = _stored_range(header)
    return np.roll(luminance(apply_color_lut(np.arange(low, high + 1), header)[:, :3]), low)


def _stored_range(header: pydicom.Dataset) -> tuple[int, int]:
    count = 2 ** int(header.BitsStored)
    return (-count // 2, count // 2 - 1) if header.PixelRepresentation else (0, count - 1)


def _shared(header: pydicom.Dataset, group: str) -> pydicom.Dataset:
    """Enhanced multi-frame files keep in a functional group what others keep at the top."""
    shared = (header.get("SharedFunctionalGroupsSequence") or [pydicom.Dataset()])[0]
    found: pydicom.Dataset = (shared.get(group) or [header])[0]
    return found


def _rescaled(stored: NDArray[Any], header: pydicom.Dataset) -> NDArray[Any]:
    if header.get("ModalityLUTSequence"):
        return apply_modality_lut(stored, header)
    rescale = _shared(header, "PixelValueTransformationSequence")
    slope, intercept = float(rescale.get("RescaleSlope") or 1), float(rescale.get("RescaleIntercept") or 0)
    return stored if (slope, intercept) == (1, 0) else stored * slope + intercept


def _levels(header: pydicom.Dataset) -> tuple[float, float] | None:
    if "BitsStored" not in header:  # floating-point pixels
        return None
    if header.PhotometricInterpretation == "PALETTE COLOR":
        return full_scale(_palette(header).dtype)
    black, white = sorted(_rescaled(np.array(_stored_range(header)), header).tolist())
    return black, white


def _scan_regions(header: pydicom.Dataset) -> list[pydicom.Dataset] | None:
    """Those that show a 2-D image. None if the pixels were shrunk after the regions were written."""
    every = header.get("SequenceOfUltrasoundRegions") or ()
    regions = [region for region in every if region.get("RegionSpatialFormat") == _TWO_DIMENSIONAL]
    is_stale = any(
        region.get("RegionLocationMaxX1", 0) > header.Columns and region.get("RegionLocationMaxY1", 0) > header.Rows
        for region in regions
    )
    return None if is_stale else regions


def _scan_area(header: pydicom.Dataset) -> Mask | None:
    area = np.zeros((header.Rows, header.Columns), bool)
    for region in _scan_regions(header) or ():
        rows, columns = (
            slice(region.get(f"RegionLocationMin{axis}0", 0), region.get(f"RegionLocationMax{axis}1", -1) + 1)
            for axis in "YX"
        )
        area[rows, columns] = True
    return area if area.any() else None


def _spacing(header: pydicom.Dataset) -> tuple[float, float] | None:
    if (regions := _scan_regions(header)) is None:
        return None
    regions = [
        region
        for region in regions
        if region.get("PhysicalUnitsXDirection") == region.get("PhysicalUnitsYDirection") == _CENTIMETRES
    ]
    stated = [[abs(region.get(f"PhysicalDelta{axis}") or 0) / 100 for axis in "YX"] for region in regions]
    if not stated and np.size(spacing := _shared(header, "PixelMeasuresSequence").get("PixelSpacing")) == 2:
        stated = [[float(step) / 1000 for step in spacing]]
    if not stated or not np.allclose(stated, stated[0], rtol=1e-3, atol=0) or not min(stated[0]) > 0:
        return None
    return stated[0][0], stated[0][1]
