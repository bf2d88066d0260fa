"""report.html, and the figure and table files beside it."""

import base64
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import jinja2
import matplotlib as mpl
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from simfw.report.plots import STYLE
from simfw.report.table import Table


@dataclass(frozen=True)
class Plot:
    name: str  # of the files
    caption: str
    draw: Callable[[], Figure]


@dataclass(frozen=True)
class Section:
    title: str
    text: str
    tables: Sequence[Table] = ()
    plots: Sequence[Plot] = ()


def write_report(
    folder: Path, title: str, introduction: str, sections: Sequence[Section], config: str, versions: Mapping[str, str]
) -> None:
    pictures = {}
    for section in sections:
        for table in section.tables:
            table.write_csv(folder)
        for plot in section.plots:
            pictures[plot.name] = _save(plot, folder)
    pages = jinja2.Environment(loader=jinja2.PackageLoader("simfw.report", ""), autoescape=True)
    page = pages.get_template("report.html.jinja").render(
        title=title, introduction=introduction, sections=sections, pictures=pictures, config=config, versions=versions
    )
    (folder / "report.html").write_text(page, encoding="utf-8")


def _save(plot: Plot, folder: Path) -> tuple[str, float]:
    """Write the PNG and the PDF. Returns the PNG in base 64, and its width in inches."""
    png = folder / f"{plot.name}.png"
    with mpl.rc_context(STYLE):
        figure = plot.draw()
        # Laid out once, here: with a layout engine, each save would draw the figure twice.
        ConstrainedLayoutEngine().execute(figure)
        figure.set_layout_engine(None)
        figure.savefig(png)
        figure.savefig(png.with_suffix(".pdf"))
    return base64.b64encode(png.read_bytes()).decode(), figure.get_figwidth()
