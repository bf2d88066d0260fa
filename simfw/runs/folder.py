"""The folder that a run leaves behind."""

import platform
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import xarray as xr

from simfw.acoustics.simulate import SIMULATOR_VERSION
from simfw.report.page import Section, write_report
from simfw.report.table import Table
from simfw.runs import console
from simfw.runs.encoding import write_zarr

RESULTS_FORMAT_VERSION = 1


def versions() -> dict[str, str]:
    packages = ("simfw", "numpy", "scipy", "numba", "xarray", "zarr", "hydra-core", "matplotlib")
    found = {name: version(name) for name in packages}
    return found | {"simulator": str(SIMULATOR_VERSION), "python": platform.python_version()}


@dataclass(frozen=True)
class RunFolder:
    path: Path
    config: str  # resolved, as YAML

    def save_results(self, results: xr.Dataset) -> None:
        record = {"format_version": RESULTS_FORMAT_VERSION, "config": self.config, "versions": versions()}
        write_zarr(results.assign_attrs(record), self.path / "results.zarr")
        (self.path / "config.yaml").write_text(self.config, encoding="utf-8")

    def publish(self, title: str, introduction: str, sections: Sequence[Section], summary: Table) -> None:
        """Write the figures, the tables and report.html, and end the run with ``summary``."""
        write_report(self.path, title, introduction, sections, self.config, versions())
        console.show(summary)
        console.say(f"Report: {self.path / 'report.html'}")
