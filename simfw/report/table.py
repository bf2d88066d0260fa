"""Tables that go to the terminal, the page and CSV alike."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Table:
    name: str  # of the file
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]

    def write_csv(self, folder: Path) -> None:
        # The byte-order mark makes spreadsheets read it as UTF-8.
        with (folder / f"{self.name}.csv").open("w", encoding="utf-8-sig", newline="") as file:
            csv.writer(file).writerows([self.columns, *self.rows])
