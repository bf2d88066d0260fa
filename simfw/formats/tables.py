"""Tables of numbers, as people and spreadsheets save them."""

import csv
import math
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from simfw.parameters import Floats, InputError

_NUMBER = re.compile(r"[-+−]?(\d+[.,]?\d*|[.,]\d+)([eE][-+−]?\d+)?")
_COMMENT = re.compile(r"\s*#(?!N/A|[A-Z/0]+[!?]|#+[,;\t])")  # a spreadsheet's #DIV/0! or ##### is none
_QUOTED = re.compile(r'(?<![^,;|\t\n]) *"(?:[^"]++|"")*+"(?![^,;|\t\n])')
_MOST_TITLE_LINES = 100


class Table(NamedTuple):
    header: list[str] | None
    rows: list[tuple[int, list[str]]]  # each with its line number

    def numbers(self, columns: list[int]) -> Floats:
        """(row, column). The decimal mark may be a point or a comma, but one file has one."""
        width = len(self.header or self.rows[0][1])
        marks: dict[str, int] = {}
        values = []
        for line, cells in self.rows:
            if len(cells) > width or max(columns) >= len(cells):
                raise InputError(f"line {line} has {len(cells)} values, and the table {width} columns")
            for cell in map(cells.__getitem__, columns):
                try:
                    value = float(cell.replace(",", ".").replace("−", "-"))
                except ValueError:
                    value = math.nan
                if not math.isfinite(value):
                    raise InputError(f"line {line}: {cell!r:.40} is not a number")
                values.append(value)
                marks.setdefault("," if "," in cell else "." if "." in cell else "", line)
        if {",", "."} <= marks.keys():
            raise InputError(
                f"line {marks[',']} has a comma in a number and line {marks['.']} a point; use one decimal mark"
            )
        return np.reshape(values, (-1, len(columns)))


def _cells(line: str, delimiter: str | None) -> list[str]:
    line = line.lstrip("# ") if _COMMENT.match(line) else line
    try:
        split = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), []) if delimiter else line.split()
    except csv.Error as error:
        raise InputError(f"it is not a table: {error}") from error
    cells = [cell.strip() for cell in split]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def read_table(path: Path, is_header: Callable[[list[str]], bool]) -> Table:
    """Skips empty rows, comments after #, and titles above the header."""
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    if "\0" in text:
        raise InputError("it is not UTF-8 text; save it as CSV UTF-8")
    if '"' in text:  # a quoted cell may span lines
        text = _QUOTED.sub(lambda cell: " ".join(cell[0].splitlines()), text)
    lines = [(k, line) for k, line in enumerate(text.splitlines(), start=1) if line.strip(' \t,;|"\x1a')]
    data = [line for _, line in lines if not _COMMENT.match(line)]
    if not data:
        raise InputError("it is empty")
    # A comma comes late, since it may also be the decimal mark.
    middle = data[(2 * len(data)) // 3]
    guess = next((mark for mark in "\t;|" if mark in middle), None)
    if guess is None and not all(map(_NUMBER.fullmatch, middle.split())):
        guess = ","
    # Text in a cell may hold any of the marks, so the header has the last word.
    top = [line for _, line in lines[:_MOST_TITLE_LINES]]
    marks = guess, *"\t;|,", None
    delimiter = next((mark for mark in marks if any(is_header(_cells(line, mark)) for line in top)), guess)

    header = None
    rows: list[tuple[int, list[str]]] = []
    for number, line in lines:
        row = _cells(line, delimiter)
        if is_header(row) and header in (None, row):
            header, rows = row, rows if header else []
        elif not _COMMENT.match(line):
            rows.append((number, row))
    if not rows:
        raise InputError("it has no rows of numbers")
    return Table(header, rows)
