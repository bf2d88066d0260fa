"""The folder that a run leaves behind."""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import xarray as xr

from simfw.report.table import Table
from simfw.runs import console
from simfw.runs.record import RESULTS_FORMAT_VERSION, versions
from simfw.runs.zarr_groups import write_zarr

if TYPE_CHECKING:
    from simfw.report.page import Section


@dataclass(frozen=True)
class RunFolder:
    """Where an experiment's ``run`` puts its results and its report."""

    path: Path
    config: str  # resolved, as YAML
    origin: Mapping[str, Any] = field(default_factory=dict)  # what else it takes to run it again

    def save_results(self, results: xr.Dataset) -> None:
        """Whole or not at all, since zarr would read a chunk that is missing as zeros."""
        record = {"format_version": RESULTS_FORMAT_VERSION, "config": self.config, "versions": versions()}
        self.path.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".results-", dir=self.path) as scratch:
            target, new = self.path / "results.zarr", Path(scratch, "new")
            write_zarr(results.assign_attrs({**self.origin, **record}), new)
            if target.exists():
                target.rename(new.with_name("old"))
            new.rename(target)
        (self.path / "config.yaml").write_text(self.config, encoding="utf-8")

    def publish(self, title: str, introduction: str, sections: "Sequence[Section]", summary: Table) -> None:
        """Write the figures, the tables and report.html, and end the run with ``summary``."""
        from simfw.report.page import write_report  # matplotlib is slow to import

        write_report(self.path, title, introduction, sections, self.config, versions())
        console.show(summary)
        console.say(f"Report: {self.path / 'report.html'}")
