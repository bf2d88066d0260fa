"""The tables and the page."""

from dataclasses import replace
from functools import partial

import xarray as xr

from simfw.report.labels import name_of
from simfw.report.page import Plot, Section
from simfw.report.table import Table, number
from simfw.runs.folder import RunFolder

from . import figures
from .settings import Settings

Columns = dict[str, tuple[xr.DataArray, int]]
"""Each heading's values, and their digits."""


def _table(name: str, title: str, columns: Columns) -> Table:
    methods = next(iter(columns.values()))[0]["method"].values
    levels = next((values.snr_db.values for values, _ in columns.values() if "snr_db" in values.dims), [None])
    rows = []
    for level in levels:
        for method in methods:
            cells = [
                number(values.sel({"method": method} | ({"snr_db": level} if "snr_db" in values.dims else {})), digits)
                for values, digits in columns.values()
            ]
            rows.append([name_of(method), *([] if level is None else [f"{level:g}"]), *cells])
    return Table(name, title, ["Method", *([] if levels[0] is None else ["SNR₁ (dB)"]), *columns], rows)


def publish(settings: Settings, results: xr.Dataset, folder: RunFolder) -> None:
    means, baseline = results.mean("realization"), list(settings.baseline)
    methods = [method for method in settings.methods if method not in baseline[1:]]

    def interval(heading: str, bounds: xr.DataArray) -> Columns:
        estimate, low, high = bounds.transpose("bound", ...)
        return {heading: (estimate, 3), f"{heading}, from": (low, 3), f"{heading}, to": (high, 3)}

    summary = _table(
        "scorecard",
        "The scorecard",
        {
            "gCNR": (means.gcnr, 3),
            "Over smoothing": (means.gcnr_over_smoothing.sel(bound="estimate"), 3),
            "Speckle (mm)": (means.speckle_size * 1e3, 2),
            "FWHM (mm)": (means.lateral_fwhm * 1e3, 2),
            "Slope": (means.dynamic_range_slope, 2),
        },
    )
    gains = interval("Over DAS", means.gcnr_over_das) | interval("Over smoothing", means.gcnr_over_smoothing)
    contrast = {
        "C (dB)": (means.contrast_db, 1),
        "Matched C (dB)": (means.matched_contrast_db, 1),
        "CNR": (means.cnr, 2),
        "Matched CNR": (means.matched_cnr, 2),
        "Axial speckle (mm)": (means.axial_speckle_size * 1e3, 2),
        "Lateral speckle (mm)": (means.lateral_speckle_size * 1e3, 2),
    }
    resolution = {
        "Lateral FWHM (mm)": (means.lateral_fwhm * 1e3, 3),
        "Axial FWHM (mm)": (means.axial_fwhm * 1e3, 3),
        "Side lobes (dB)": (means.side_lobe_db, 1),
        "Cells in region I": (means.resolution_cells, 0),
    }
    slopes = {"Lateral": (means.lateral_slope, 2), "Axial": (means.axial_slope, 2)}
    shown = {"method": [*methods, baseline[len(baseline) // 2]]}
    cyst = partial(figures.pictures, results.example.sel(shown).isel(snr_db=-1), by_peak=False)
    point = partial(figures.pictures, results.point.sel(shown).rename(point_z="z", point_x="x"), by_peak=True)
    sections = [
        Section(
            "gCNR and its price",
            "Blurring DAS raises its gCNR, so a method has gained something only if it lies above the grey line. "
            "“Over smoothing” is its gCNR less that of DAS blurred to the same speckle size: the geometric mean of "
            "the axial and the lateral one in region O, taken from the pixels' ranks. A method with finer speckle than "
            "DAS is set against DAS, and one beyond the end of the line has no value. “DAS, 2 λ” is under a Gaussian "
            "that is two wavelengths wide at half its height.",
            [summary, _table("gains", "Differences in gCNR, with 95 % intervals from paired realizations", gains)],
            [
                Plot(
                    "scorecard", "Mean gCNR against its price.", partial(figures.trade_offs, results, methods, baseline)
                )
            ],
        ),
        Section(
            "Contrast at equal dynamic range",
            "C and CNR compare methods only once each image has been given the histogram of DAS.",
            [_table("contrast", "Means over the realizations", contrast)],
            [Plot("cysts", f"The first realization at {settings.snr_db[-1]:g} dB, over 60 dB.", cyst)],
        ),
        Section(
            "A point",
            f"Its SNR₁ is {settings.point.snr_db:g} dB. A lone point flatters methods that adapt to their data, and "
            "coherence stays high wherever its echo is above the noise; speckle size is the safer measure for them. "
            "Where the noise is above the side lobes, the level is that of the noise. A width is missing "
            "where the response does not fall to half within the scan.",
            [_table("resolution", "Widths at −6 dB, and the highest side lobe", resolution)],
            [Plot("points", "Over 60 dB below each peak.", point)],
        ),
        Section(
            "The dynamic range test",
            "Speckle fades along x, and along z. The slope is the decibels shown per true decibel: 1 is faithful, "
            "more stretches contrast, and at 0 brightness says nothing of echogenicity. The scorecard has their mean.",
            [_table("dynamic_range", "Slopes", slopes)],
            [Plot("gradients", "Both levels about their means.", partial(figures.gradients, results, methods))],
        ),
    ]
    introduction = f"The cyst of the gCNR paper. Seed {settings.seed}; {settings.realizations} realizations."
    short = replace(summary, rows=[row for row in summary.rows if row[0] not in baseline[1:]])
    folder.publish("Scorecard", introduction, sections, short)
