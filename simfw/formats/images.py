"""Grey images, from PNG, JPEG, TIFF, DICOM and .npy files."""

import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError
from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError
from pydantic import AfterValidator, BeforeValidator

from simfw.compute.memory import require_memory
from simfw.formats.frame_streams import FrameStream, full_scale, luminance
from simfw.parameters import Floats, InputError, Numbers

_DICOM_SUFFIXES = (".dcm", ".dicom")
SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".gif", ".webp", ".pgm", ".npy", *_DICOM_SUFFIXES)
_TIFF_STARTS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_PNG_DEPTH = 24  # where in the file its bits per sample are, with the colour type next


class Frames(NamedTuple):
    values: NDArray[Any]  # (frame, row, column)
    spacing: tuple[float, float] | None  # between rows and between columns, in metres


def read_image(path: str | Path) -> Frames:
    """All frames, in the file's own type and scale. Colour becomes its luminance, and what is transparent black."""
    stream = open_image(path)
    first = next(stream.frames)
    require_memory(stream.length * first.nbytes, f"{path}: its {stream.length} frames")
    values = np.empty((stream.length, *first.shape), first.dtype)
    values[0] = first
    for k, frame in enumerate(stream.frames, start=1):
        values[k] = frame
    return Frames(values, stream.spacing)


def open_image(path: str | Path, *, only_the_scan: bool = False) -> FrameStream:
    """As ``read_image``, but with one frame in memory at a time.

    Scanners draw the patient's name around the scan. ``only_the_scan`` blackens that, if a DICOM file says where it is.
    """
    path = Path(path).expanduser()
    with _reading(path):
        start = _start(path)
        if not start:
            raise InputError("it is empty")
        if is_dicom(path):
            from simfw.formats.dicom import open_dicom  # slow to import

            stream = open_dicom(path, only_the_scan)
        elif start.startswith(np.lib.format.MAGIC_PREFIX):
            stream = _open_array(path)
        elif start.startswith(_TIFF_STARTS):
            from simfw.formats.tiff import open_tiff  # slow to import

            stream = open_tiff(path)
        elif start.startswith(b"\x89PNG") and start[_PNG_DEPTH] == 16 and start[_PNG_DEPTH + 1]:
            import imagecodecs  # Pillow would keep only 8 bits of each channel

            channels = imagecodecs.png_decode(path.read_bytes())
            stream = FrameStream(iter([luminance(channels)]), 1, channels.shape[:2], None, full_scale(channels.dtype))
        else:
            stream = _open_picture(path)
        if stream.length < 1:
            raise InputError("it has no frames")
    return stream._replace(frames=_checked(stream.frames, path))


def image_files(path: str | Path, suffixes: tuple[str, ...] = SUFFIXES) -> list[Path]:
    """The one file, or the images directly in a folder, with 2 before 10. DICOM files need no suffix."""
    path = Path(path).expanduser()

    def is_image(file: Path) -> bool:
        if file.name.startswith(".") or file.name.upper() == "DICOMDIR" or not file.is_file():
            return False
        return file.suffix.lower() in suffixes or is_dicom(file)

    def natural(file: Path) -> tuple[list[int | str], str]:
        parts = re.split(r"(\d+)", file.name.casefold())
        return [int(part) if k % 2 else part for k, part in enumerate(parts)], file.name

    with _reading(path):
        if not path.is_dir():
            path.stat()
            return [path]
        if not (files := sorted(filter(is_image, path.iterdir()), key=natural)):
            raise InputError("there is no image directly in this folder")
        return files


def is_dicom(path: Path) -> bool:
    return _start(path)[128:] == b"DICM" or path.suffix.lower() in _DICOM_SUFFIXES  # old files have no preamble


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"cannot read {path}: {error}") from error
    except UnidentifiedImageError as error:
        raise InputError(f"cannot read {path}: it is no PNG, JPEG, TIFF, DICOM or .npy file, or is damaged") from error
    except (
        OSError, ValueError, EOFError, LookupError, RuntimeError, SyntaxError, TypeError, struct.error,
        TokenError, MemoryError, Image.DecompressionBombError,
    ) as error:  # fmt: skip
        cause = getattr(error, "strerror", None) or f"it is truncated or damaged ({' '.join(str(error).split())})"
        raise InputError(f"cannot read {path}: {cause}") from error


def _checked(frames: Iterator[NDArray[Any]], path: Path) -> Iterator[NDArray[Any]]:
    with _reading(path):
        layout = None
        for k, frame in enumerate(frames):
            frame = frame.astype(frame.dtype.newbyteorder("="), copy=False)
            this = f"{' × '.join(map(str, frame.shape))} of {frame.dtype}"
            if this != (layout := layout or this):
                raise InputError(f"its frames differ: frame 0 is {layout}, and frame {k} is {this}")
            yield frame


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(132)


def _open_array(path: Path) -> FrameStream:
    def mapped() -> NDArray[Any]:
        return np.lib.format.open_memmap(path, "r")

    array = mapped()
    if array.dtype.kind not in "buifc":
        raise InputError(f"it holds {array.dtype}, not numbers")
    is_colour = array.ndim > 2 and array.shape[-1] in (1, 3, 4)  # no image is so narrow
    axes = array.ndim - is_colour
    if axes not in (2, 3) or array.size == 0:
        raise InputError(f"it must be (row, column) or (frame, row, column), not of the shape {array.shape}")

    def frame(k: int) -> NDArray[Any]:
        values = np.array(mapped()[k] if axes == 3 else array)  # a map of its own lets go of the pages read
        return luminance(values) if is_colour else values

    length = len(array) if axes == 3 else 1
    shape = array.shape[axes - 2], array.shape[axes - 1]
    return FrameStream(map(frame, range(length)), length, shape, None, full_scale(array.dtype))


def _open_picture(path: Path) -> FrameStream:
    def frames() -> Iterator[NDArray[Any]]:
        with Image.open(path) as image:
            for k in range(length):
                image.seek(k)
                upright = ImageOps.exif_transpose(image) if orientation != 1 else image
                if upright.mode.startswith(("I", "F")) or (upright.mode == "L" and not upright.has_transparency_data):
                    yield np.array(upright)
                else:
                    yield luminance(np.asarray(upright.convert("RGBA" if upright.has_transparency_data else "RGB")))

    with Image.open(path) as image:
        length = 1 if image.format == "MPO" else getattr(image, "n_frames", 1)  # a JPEG's further pictures are previews
        dtype = np.uint16 if image.mode.startswith("I") else np.float32 if image.mode == "F" else np.uint8
        # Pillow's own getexif would decode a whole PNG, to look for a tag after the pixels.
        orientation = Image.Image.getexif(image).get(ExifTags.Base.Orientation, 1)
        shape = image.size if orientation in (5, 6, 7, 8) else image.size[::-1]
    return FrameStream(frames(), length, shape, None, full_scale(dtype))


def read_grey(path: str | Path) -> Floats:
    """(row, column), from a file of one frame."""
    stream = open_image(path)
    if stream.length > 1:
        raise InputError(f"{path} has {stream.length} frames, where one picture is needed")
    if np.iscomplexobj(frame := next(stream.frames)):
        raise InputError(f"{path} is complex, where a picture is needed")
    return frame.astype(float)


def _from_path(value: Any) -> Any:
    return read_grey(value) if isinstance(value, str | Path) else value


def _is_picture(numbers: Numbers) -> Numbers:
    if numbers.values.ndim != 2 or numbers.values.size == 0:
        raise InputError(f"must have rows and columns, not the shape {numbers.values.shape}")
    if numbers.values.min() < 0 or not numbers.values.any():
        raise InputError("must have no negative pixel, and some that are not zero")
    return numbers


Picture = Annotated[Numbers, BeforeValidator(_from_path), AfterValidator(_is_picture)]
"""As a parameter: an array, or the path of an image."""
