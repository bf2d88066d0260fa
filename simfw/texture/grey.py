"""Grey images in the dtype and on the scale that they came in."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from simfw.parameters import Floats, InputError

Grey = NDArray[Any]
Shape = tuple[int, int]


def as_grey(image: ArrayLike, name: str, least_side: int = 1) -> Grey:
    """Checked to be (row, column). An RGB or RGBA image passes if it is grey and opaque throughout."""
    try:
        values = np.asarray(image)
    except ValueError as error:
        raise InputError(f"{name}: its rows differ in length") from error
    if values.dtype.kind == "c":
        raise InputError(f"{name}: it is complex; pass its envelope, abs(image)")
    if values.dtype.kind not in "biuf":
        raise InputError(f"{name}: must be an array of numbers, not {type(image).__name__} of {values.dtype}")
    if values.dtype.kind == "f" and not np.isfinite(values).all():
        raise InputError(f"{name}: it holds NaN or infinity")
    if values.ndim == 3 and values.shape[2] in (1, 3, 4) and values.size:
        if (values[..., :3] != values[..., :1]).any() or (values[..., 3:] != values[0, 0, 3:]).any():
            raise InputError(f"{name}: it has colour or transparency; pass its luminance")
        values = values[..., 0]
    if values.ndim != 2:
        raise InputError(f"{name}: must have rows and columns, not the shape {values.shape}")
    if min(values.shape) < least_side:
        raise InputError(f"{name}: it has {sides(values.shape)} pixels, and needs at least {least_side} each way")
    return values


def with_channels_of(original: ArrayLike, grey: Grey) -> Grey:
    """Undoes ``as_grey``."""
    original = np.asarray(original)
    if original.ndim == 2:
        return grey
    channels = np.tile(original[0, 0], (*grey.shape, 1))
    channels[..., :3] = grey[..., None]
    return channels


def cast(values: Grey, dtype: np.dtype[Any], low: float, high: float) -> Grey:
    """Clipped to the range, and rounded if ``dtype`` is whole."""
    clipped = np.clip(values, low, high)
    return np.asarray(clipped if dtype.kind == "f" else np.rint(clipped), dtype)


def standardised(image: Grey) -> Floats:
    """With mean 0 and variance 1; zero if it is flat."""
    values = image.astype(float)
    if values.min() == values.max():
        return np.zeros(image.shape)
    values -= values.mean()
    values /= np.abs(values).max()  # so that squares neither overflow nor vanish
    return np.asarray(values / values.std())


def on_scale_of(original: Grey, standard: Floats) -> Floats:
    """Undoes ``standardised``."""
    values = original.astype(float)
    return np.asarray(values.mean() + np.mean(values * standardised(values)) * standard.astype(float))


def eight_bit(image: Grey, whole: Grey | None = None) -> Grey:
    """For display. uint8 stays as it is; in any other type, the range of ``whole`` becomes 0 to 255."""
    if image.dtype == np.uint8:
        return image
    whole = image if whole is None else whole
    low, high = float(whole.min()), float(whole.max())
    return cast((image.astype(float) - low) * (255 / (high - low or 1)), np.dtype(np.uint8), 0, 255)


def sides(shape: tuple[int, ...]) -> str:
    return " × ".join(map(str, shape))
