"""What a run shows in the terminal."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from rich import box, filesize, progress
from rich.console import Console
from rich.table import Table as RichTable

from simfw.report.table import Table
from simfw.runs.current import current_run

Item = TypeVar("Item")

_WIDEST_NUMBER = 16


def say(text: str) -> None:
    Console().print(text, markup=False, highlight=False, soft_wrap=True)


def size(count: float) -> str:
    """A number of bytes, for reading."""
    return filesize.decimal(round(count))


def track(items: Iterable[Item], total: int, label: str) -> Iterator[Item]:
    """The items, with a bar that shows the time taken and the time left."""
    if (dry := current_run().dry) is not None:
        yield from dry.steps(items, total, label)
        return
    columns = (
        progress.TextColumn(label),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        progress.TextColumn("taken,"),
        progress.TimeRemainingColumn(),
        progress.TextColumn("left"),
    )
    with progress.Progress(*columns, speed_estimate_period=600) as bar:
        yield from bar.track(items, total)


def show(table: Table) -> None:
    shown = RichTable(
        title=table.title, box=box.SIMPLE_HEAD, title_justify="left", collapse_padding=True, pad_edge=False
    )
    terminal, lines = Console(markup=False, highlight=False), [table.columns, *table.rows]
    is_crowded = sum(1 + max(map(len, cells)) + 1 for cells in zip(*lines, strict=True)) > terminal.width
    for position, column in enumerate(table.columns):
        # In a narrow terminal the headings wrap, and the first column; a number never does.
        unbroken = max(map(len, [*column.split(), *(row[position] for row in table.rows if position)]), default=0)
        width = min(unbroken, _WIDEST_NUMBER) if position and is_crowded else None
        shown.add_column(column, justify="right" if position else "left", overflow="fold", width=width)
    for row in table.rows:
        shown.add_row(*row)
    terminal.print(shown)
