"""Grey images."""

from pathlib import Path
from typing import Annotated, Any

import numpy as np
from PIL import Image, ImageOps
from pydantic import AfterValidator, BeforeValidator

from simfw.parameters import Floats, InputError, Numbers, load_array


def read_grey(path: str | Path) -> Floats:
    """(row, column), from a .npy file or any image that Pillow opens. Colour becomes its luminance."""
    path = Path(path).expanduser()
    if path.suffix.lower() == ".npy":
        return load_array(path)
    try:
        with Image.open(path) as image:
            upright = ImageOps.exif_transpose(image)
            if not upright.has_transparency_data:
                return np.asarray(upright.convert("F"), float)
            colours = upright.convert("RGBA")  # what is transparent does not scatter
            return np.asarray(np.asarray(colours.convert("F"), float) * np.asarray(colours)[..., 3] / 255)
    except (OSError, ValueError, EOFError, Image.DecompressionBombError) as error:
        raise InputError(f"cannot read {path} as an image: {error}") from error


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
