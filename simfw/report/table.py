"""Tables that go to the terminal, the page and CSV alike."""

import csv
import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import SupportsFloat

_FORMULA = re.compile(r"(?![-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\Z)(\s*[-+=@＝＋－＠]|[\t\r])")


def csv_rows(rows: Iterable[Sequence[str]]) -> list[list[str]]:
    """With an apostrophe before each cell that a spreadsheet would run as a formula. Numbers stay numbers."""
    return [[f"'{cell}" if _FORMULA.match(cell) else cell for cell in row] for row in rows]


def number(value: SupportsFloat, form: int | str) -> str:
    """For a cell, with so many decimals or in a format: empty if it is NaN."""
    return "" if math.isnan(value) else format(float(value), f"z.{form}f" if isinstance(form, int) else form)


@dataclass(frozen=True)
class Table:
    name: str  # of the file
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]

    def write_csv(self, folder: Path) -> None:
        # The byte-order mark makes spreadsheets read it as UTF-8.
        with (folder / f"{self.name}.csv").open("w", encoding="utf-8-sig", newline="") as file:
            csv.writer(file).writerows(csv_rows([self.columns, *self.rows]))
