"""TIFF's pages, of any depth."""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from numpy.typing import NDArray
from tifffile import COMPRESSION, PHOTOMETRIC

from simfw.formats.frame_streams import FrameStream, full_scale, luminance
from simfw.parameters import InputError

logging.getLogger("tifffile").addHandler(logging.NullHandler())  # or its complaints go to the terminal

_METRES = {"m": 1, "cm": 1e-2, "mm": 1e-3, "um": 1e-6, "micron": 1e-6, "\\u00B5m": 1e-6}


def open_tiff(path: Path) -> FrameStream:
    with tifffile.TiffFile(path) as file:
        pages = [k for k, page in enumerate(file.pages) if not page.aspage().is_reduced]  # not thumbnails
        _require_whole(file)
        first: Any = file.pages[pages[0]]
        # Only ImageJ's resolution is a calibration. That of other programs is the size of a print.
        unit = _METRES.get((file.imagej_metadata or {}).get("unit", ""))
        across, down = first.resolution
        spacing = (unit / down, unit / across) if unit and across and down else None
        shape = first.imagelength, first.imagewidth
        if first.tags.valueof("Orientation", 1) > 4:
            shape, spacing = shape[::-1], spacing and spacing[::-1]
        if first.photometric == PHOTOMETRIC.PALETTE:
            levels = full_scale(_palette(first).dtype)
        else:
            levels = full_scale(first.dtype) and (0, 2**first.bitspersample - 1)
    return FrameStream(_frames(path, pages), len(pages), shape, spacing, levels)


def _require_whole(file: tifffile.TiffFile) -> None:
    """tifffile ends the list of pages without an error where the file does."""
    file.filehandle.seek(file.pages.next_page_offset or 0)
    is_last = file.filehandle.read(file.tiff.offsetsize) == bytes(file.tiff.offsetsize)
    if not file.pages or not is_last:
        raise InputError(f"it is truncated or damaged after {len(file.pages)} pages")
    if (stated := (file.imagej_metadata or {}).get("images", 1)) > len(file.pages):
        raise InputError(f"it lists only {len(file.pages)} of its {stated} images; save it as an image sequence")


def _frames(path: Path, pages: list[int]) -> Iterator[NDArray[Any]]:
    with tifffile.TiffFile(path) as file:
        for k in pages:
            page = file.pages[k].aspage()
            yield _upright(_grey(page), page.tags.valueof("Orientation", 1))


def _grey(page: tifffile.TiffPage) -> NDArray[Any]:
    stored = page.asarray()
    stored = stored.astype(np.uint8) * np.uint8(255) if stored.dtype == bool else stored
    if page.photometric == PHOTOMETRIC.PALETTE:
        return np.asarray(_palette(page)[stored])
    is_colour = page.photometric == PHOTOMETRIC.RGB or (
        page.photometric == PHOTOMETRIC.YCBCR and page.compression == COMPRESSION.JPEG  # which decodes to RGB
    )
    is_grey = page.photometric in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE)
    if page.axes.replace("S", "") != "YX" or page.samplesperpixel not in ((3, 4) if is_colour else (1, 2) * is_grey):
        raise InputError(f"a page of {page.samplesperpixel} channels is neither grey nor RGB; save it as either")
    grey = luminance(np.moveaxis(stored, page.axes.index("S"), -1)) if "S" in page.axes else stored
    if page.photometric == PHOTOMETRIC.MINISWHITE:
        white = 255 if page.bitspersample == 1 else 2**page.bitspersample - 1
        return np.asarray(white - grey if grey.dtype.kind == "u" else -grey)
    return grey


def _palette(page: tifffile.TiffPage) -> NDArray[Any]:
    """In the depth of the pixels, although TIFF always stores 16 bits."""
    colours = np.asarray(page.colormap).T
    return luminance((colours >> 8 * (colours.max() > 255)).astype(np.uint8) if page.bitspersample <= 8 else colours)


def _upright(grey: NDArray[Any], orientation: int) -> NDArray[Any]:
    flipped = np.flip(grey.T if orientation > 4 else grey, [(), (1,), (0, 1), (0,)][(orientation - 1) % 4])
    return np.ascontiguousarray(flipped)
