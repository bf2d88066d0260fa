"""``python -m simfw store list|verify|prune [STORE]``"""

import argparse
import math
import time
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import datetime
from typing import Any

from simfw.acoustics.simulate import SIMULATOR_VERSION
from simfw.parameters import InputError
from simfw.runs import console
from simfw.runs.store.channel_store import LABEL
from simfw.runs.store.inventory import Series, take_inventory
from simfw.runs.store.locations import store_errors

_MOST_NOTES = 4


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser("python -m simfw store", description="Look after the channel-data store.")
    commands = parser.add_subparsers(required=True, dest="command")
    for name, text in (
        ("list", "each recipe, with its realizations and their size"),
        ("verify", "check every file against its checksum"),
        ("prune", "remove damaged and half-written realizations, or whole recipes; never what simfw did not write"),
    ):
        command = commands.add_parser(name, help=text, description=text)
        command.add_argument("store", metavar="STORE", nargs="?", default="outputs/store", help="a folder or a URL")
    command.add_argument(
        "--recipe", metavar="DIGEST", action="append", default=[], help="this one, or its first digits"
    )
    command.add_argument("--older-than", metavar="DAYS", type=float, help="those last written longer ago")
    command.add_argument("--outdated", action="store_true", help="those of an earlier simulator, which no run reads")
    command.add_argument("--all", action="store_true", help="every recipe")
    command.add_argument("--dry-run", action="store_true", help="only say what would go")
    options = parser.parse_args(arguments)
    with store_errors():
        inventory = list(take_inventory(options.store.removeprefix("store=")))
        if options.command == "list":
            _list(inventory)
        elif options.command == "verify":
            _verify(inventory)
        else:
            _prune(inventory, options)


def _list(inventory: list[Series]) -> None:
    """Each recipe, with the first few settings in which it departs from what is usual in this store."""
    inventory = sorted(inventory, key=lambda series: series.modified)
    settings = [dict(_flat(series.recipe, "")) for series in inventory]
    usual = {key: Counter(one.get(key) for one in settings).most_common(1)[0][0] for key in set().union(*settings)}
    for series, own in zip(inventory, settings, strict=True):
        notes = [f"{key}={value}" for key, value in own.items() if value != usual[key] and key != "seed"]
        notes = [f"seed={own.get('seed')}", *notes[:_MOST_NOTES], *["…"] * (len(notes) > _MOST_NOTES)]
        what = "from a newer simfw" if series.is_newer else " ".join(notes + ["(outdated)"] * _is_outdated(series))
        date = f"{datetime.fromtimestamp(series.modified):%Y-%m-%d}" if math.isfinite(series.modified) else ""
        stored = f"{len(series.committed):>7,} stored"
        console.say(f"{series.digest} {stored} {console.size(series.size):>9}  {date}  {what}")
    count, size = sum(len(series.committed) for series in inventory), sum(series.size for series in inventory)
    console.say(f"{count:,} realizations of {len(inventory):,} recipes, {console.size(size)}")


def _flat(value: Any, name: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _flat(item, f"{name}.{key}" if name and key != "probe" and name != "simulation" else key)
    else:
        yield name, f"{value!s:.30}"


def _is_outdated(series: Series) -> bool:
    return bool(series.recipe.get("simulator_version", SIMULATOR_VERSION) < SIMULATOR_VERSION)


def _damaged(inventory: list[Series]) -> dict[tuple[str, str], str]:
    groups = [(series, group) for series in inventory if not series.is_newer for group in series.committed]
    checked = console.track(groups, len(groups), "Verifying") if groups else ()
    return {(series.digest, group): damage for series, group in checked if (damage := series.damage(group))}


def _verify(inventory: list[Series]) -> None:
    damaged = _damaged(inventory)
    for (digest, group), damage in damaged.items():
        console.say(f"{digest}/{group}: {damage}")
    readable = [series for series in inventory if not series.is_newer]
    count = sum(len(series.committed) for series in readable)
    unfinished = sum(len(series.groups) for series in readable) - count
    console.say(
        f"{count - len(damaged):,} realizations are sound, {len(damaged):,} damaged, {unfinished:,} unfinished."
    )
    if newer := len(inventory) - len(readable):
        console.say(f"{newer} recipes are from a newer simfw, and were not checked.")
    if damaged:
        raise InputError(f"store: {len(damaged):,} damaged; a run simulates them again, and prune removes them")


def _prune(inventory: list[Series], options: argparse.Namespace) -> None:
    for start in options.recipe:
        if (count := sum(series.digest.startswith(start) for series in inventory)) != 1 or not start:
            raise InputError(f"--recipe: {start!r} is the start of {count} digests in this store")
    if options.older_than is not None and not 0 <= options.older_than < math.inf:
        raise InputError(f"--older-than: must be a number of days, not {options.older_than:g}")
    conditions: list[Callable[[Series], bool]] = [lambda series: True] if options.all else []
    if options.outdated:
        conditions.append(_is_outdated)
    if options.recipe:
        conditions.append(lambda series: series.digest.startswith(tuple(options.recipe)))
    if options.older_than is not None:
        conditions.append(lambda series: series.modified < time.time() - 86400 * options.older_than)
    damaged = {} if conditions else _damaged(inventory)

    count = size = spared = 0
    for series in inventory:
        if conditions:
            chosen = set(series.groups) if all(condition(series) for condition in conditions) else None
        else:
            sound = {group for group in series.committed if (series.digest, group) not in damaged}
            chosen = set(series.groups) - sound
        if chosen is None:
            continue
        removed = 0
        for group in sorted(chosen):
            # A run may have finished it since the listing.
            is_sound_now = not conditions and series.is_committed(group) and series.damage(group) is None
            if is_sound_now or not series.may_remove(group):
                spared += 1
                continue
            removed += 1
            size += sum(file.size for file in series.groups[group].values())
            if not options.dry_run:
                series.remove(list(series.groups[group]))
        if removed:
            console.say(f"{series.digest}: {removed:,} of {len(series.groups):,}")
        if removed == len(series.groups) and series.label and not (series.is_newer or options.dry_run):
            series.remove([LABEL])
        count += removed
    console.say(f"{'Would remove' if options.dry_run else 'Removed'} {count:,} realizations, {console.size(size)}.")
    if spared:
        console.say(f"Left {spared:,} that are in use, or from a newer simfw.")
