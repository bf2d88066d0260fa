"""What the readers of images share."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

_LUMA = (0.299, 0.587, 0.114)  # ITU-R BT.601, which is also the Y of JPEG and of DICOM's YBR


class FrameStream(NamedTuple):
    """An image file whose frames are decoded as they are taken, once."""

    frames: Iterator[NDArray[Any]]  # each (row, column)
    length: int
    shape: tuple[int, int]
    spacing: tuple[float, float] | None  # between rows and between columns, in metres
    levels: tuple[float, float] | None  # of black and white, where the format fixes them


def full_scale(dtype: DTypeLike) -> tuple[float, float] | None:
    """Black and white of 8-bit and 16-bit pixels. Other types have no agreed range."""
    kind, size = np.dtype(dtype).kind, np.dtype(dtype).itemsize
    return (0, 256**size - 1) if kind == "u" and size <= 2 else None


def luminance(channels: NDArray[Any]) -> NDArray[Any]:
    """Of grey or RGB along the last axis, in the same type. A further channel is opacity, over black."""
    count, is_whole = channels.shape[-1], channels.dtype.kind in "ui"
    grey = channels[..., 0]
    if count > 2 and not (np.array_equal(grey, channels[..., 1]) and np.array_equal(grey, channels[..., 2])):
        grey = channels[..., :3] @ np.array(_LUMA, np.result_type(channels.dtype, np.float32))
    if count in (2, 4):
        grey = grey * (channels[..., -1] / (np.iinfo(channels.dtype).max if is_whole else 1))
    return np.ascontiguousarray(np.rint(grey) if is_whole and grey.dtype.kind == "f" else grey, channels.dtype)
