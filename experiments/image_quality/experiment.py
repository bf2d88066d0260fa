"""From the files to each frame's metrics."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, repeat
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import xarray as xr
from numpy.typing import NDArray

import simfw
from simfw.compute.threads import cores, thread_map
from simfw.formats.images import SUFFIXES, image_files
from simfw.metrics.confidence import BOUNDS, frame_intervals
from simfw.metrics.measure import UNITS, frame_metrics
from simfw.metrics.speckle import bounding_box
from simfw.parameters import Floats, InputError, Mask
from simfw.runs import console
from simfw.runs.folder import RunFolder

from .settings import Settings
from .sources import UFF, Source, about_file, open_source, printable


@dataclass(frozen=True)
class Layout:
    """The part of a frame that is needed, and the regions within that part."""

    box: tuple[slice, slice]
    inside: Mask
    outside: Mask


class Frame(NamedTuple):
    file: Path
    number: int
    pixels: NDArray[Any]
    levels: tuple[float, float] | None
    layout: Layout
    reference: Floats | None


class Survey:
    """Checks every file against the settings before any is measured."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._layouts: dict[Any, Layout] = {}
        self.files = [file for file in image_files(settings.images, (*SUFFIXES, UFF)) if not settings.is_mask(file)]
        if not self.files:
            raise InputError("images: there is none but the masks")
        _require_uff("location", settings.location, self.files)
        self.reference = self._open_reference()
        self.lengths = [self._open(file)[0].stream.length for file in self.files]

    def frames(self) -> Iterator[Frame]:
        is_paired = self.reference is not None and self.reference.stream.length > 1
        only = None if is_paired else next(self._references(), None)
        for file in self.files:
            source, layout = self._open(file)
            references = self._references() if is_paired else repeat(only)
            for number, (pixels, reference) in enumerate(zip(source.stream.frames, references, strict=False)):
                yield Frame(file, number, pixels[layout.box].copy(), source.stream.levels, layout, reference)

    def _open(self, file: Path) -> tuple[Source, Layout]:
        settings = self.settings
        source = open_source(file, settings.location, settings)
        with about_file(file.name):
            if settings.values == "grey":
                settings.black_and_white(source.stream.levels)
            if self.reference is not None:
                _require_alike(source, self.reference, settings.reference.where)
            return source, self._layout(source)

    def _layout(self, source: Source) -> Layout:
        settings = self.settings
        in_metres = any(region.units == "m" for _, region in settings.regions)
        if in_metres and source.axes is None:
            raise InputError("it has no calibration that can be trusted, so give the regions in pixels, with units=px")
        key = source.stream.shape, in_metres and tuple(axis.tobytes() for axis in (source.axes or {}).values())
        if key not in self._layouts:
            inside, outside = (mask.values for mask in settings.regions.masks(source.grid))
            is_whole = settings.gcnr_bins is not None or settings.reference.where == "image"
            box = np.s_[:, :] if is_whole else bounding_box(inside | outside)
            self._layouts = {key: Layout(box, inside[box], outside[box])}  # one at a time keeps memory flat
        return self._layouts[key]

    def _open_reference(self) -> Source | None:
        reference = self.settings.reference
        if reference.image is None:
            return None
        _require_uff("reference.location", reference.location, [Path(reference.image)])
        with about_file("reference"):
            return open_source(Path(reference.image), reference.location, self.settings.reference_scale)

    def _references(self) -> Iterator[Floats]:
        if (source := self._open_reference()) is not None:
            with about_file("reference"):
                for pixels in source.stream.frames:
                    yield self.settings.reference_scale.envelope(pixels, source.stream.levels)


def _require_uff(setting: str, location: str | None, files: list[Path]) -> None:
    if location is not None and not any(file.suffix.lower() == UFF for file in files):
        raise InputError(f"{setting}: it applies only to UFF files")


def _require_alike(source: Source, reference: Source, where: str) -> None:
    own, other = source.stream, reference.stream
    if other.length not in (1, own.length):
        raise InputError(f"it has {own.length} frames and the reference {other.length}; that needs one, or as many")
    if where != "image" and own.shape != other.shape:
        raise InputError(
            f"it has {own.shape} pixels and the reference {other.shape}; only reference.where=image allows that"
        )


def analyse(settings: Settings, frame: Frame) -> Floats:
    """(as it is or matched, metric, bound)."""
    inside, outside = frame.layout.inside, frame.layout.outside
    with about_file(f"{frame.file.name}, frame {frame.number}"):
        versions = [settings.envelope(frame.pixels, frame.levels)]
        for name, mask in (("inside", inside), ("outside", outside)):
            if blank := np.count_nonzero(~np.isfinite(versions[0][mask])):
                raise InputError(f"regions.{name}: {blank} of its pixels are NaN or infinite; is it within the scan?")
        if frame.reference is not None:
            where = {"outside": outside, "regions": inside | outside, "image": None}[settings.reference.where]
            versions.append(simfw.match_histogram(versions[0], frame.reference[frame.layout.box], where))
        results = np.full((len(versions), len(UNITS), len(BOUNDS)), np.nan)
        for result, envelope in zip(results, versions, strict=True):
            if settings.confidence is None:
                result[:, 0] = frame_metrics(envelope, inside, outside, settings.gcnr_bins)
            else:
                result[:] = frame_intervals(envelope, inside, outside, settings.confidence, settings.gcnr_bins)
    return results


def clipped_shares(settings: Settings, frame: Frame) -> list[float]:
    """Of each region's pixels, those that are black or white, and so have lost their level."""
    if settings.values != "grey":
        return []
    black, white = settings.black_and_white(frame.levels)
    regions = frame.pixels[frame.layout.inside], frame.pixels[frame.layout.outside]
    margin = (white - black) / 250  # some scanners keep the outermost level for their annotations
    return [float(np.mean((pixels <= black + margin) | (pixels >= white - margin))) for pixels in regions]


def measured(settings: Settings, frames: Iterator[Frame]) -> Iterator[tuple[Floats, list[float]]]:
    def facts(frame: Frame) -> tuple[Floats, list[float]]:
        pixels = [frame.layout.inside.sum(), frame.layout.outside.sum()]
        return analyse(settings, frame), [*pixels, *clipped_shares(settings, frame)]

    while batch := list(islice(frames, 8 * cores())):
        yield from thread_map(facts, batch)


def run(settings: Settings, folder: RunFolder) -> None:
    survey = Survey(settings)
    each = list(console.track(measured(settings, survey.frames()), sum(survey.lengths), "Frames"))
    metrics, facts = (np.array(part) for part in zip(*each, strict=True))
    names = np.array([printable(file.name) for file in survey.files], object)
    results = xr.Dataset(
        {"pixels": (("image", "region"), facts[:, :2].astype(int))},
        {
            "file": ("image", np.repeat(names, survey.lengths)),
            "frame": ("image", np.concatenate([np.arange(length) for length in survey.lengths])),
            "bound": np.array(BOUNDS, object),
            "region": np.array(["inside", "outside"], object),
        },
    )
    if settings.values == "grey":
        results["clipped"] = ("image", "region"), facts[:, 2:]
    for prefix, version in zip(("", "matched_"), metrics.swapaxes(0, 1), strict=False):
        for k, (name, unit) in enumerate(UNITS.items()):
            if prefix or name == "gcnr" or settings.values != "unknown":
                results[prefix + name] = ("image", "bound"), version[:, k], {"units": unit}
    folder.save_results(results)

    from .report import publish  # matplotlib is slow to import

    publish(settings, results, survey.files, folder)
