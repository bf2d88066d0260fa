"""``python -m simfw resume SWEEP``: run the jobs of a sweep that have not finished."""

import argparse
import os
import re
from pathlib import Path

from simfw.parameters import InputError
from simfw.runs import command, rerun
from simfw.runs.sweeps import files as sweep_files
from simfw.runs.sweeps.launches import quoted

_HOW_AND_WHERE = re.compile(r"[+~]*(launcher|executor|store|dry_run|hydra[./]launcher)\b")


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(
        "python -m simfw resume", description="Run the failed and missing jobs of a sweep, and leave the finished ones."
    )
    parser.add_argument("sweep", metavar="SWEEP", type=Path, help="its folder")
    parser.add_argument("overrides", metavar="KEY=VALUE", nargs="*", help="another launcher, executor or store")
    options = parser.parse_args(arguments)
    sweep = options.sweep.absolute()
    plan, overrides = sweep_files.read_plan(sweep), options.overrides
    swept = {key.name for key in plan["keys"]}
    for override in overrides:
        if not _HOW_AND_WHERE.match(override) or override.partition("=")[0] in swept:
            raise InputError(
                f"{override}: that would be another sweep; only the launcher, executor and store may change"
            )
    # The settings of a launcher or an executor go with it.
    replaced = {group for group in ("launcher", "executor") for o in overrides if re.match(f"(hydra/)?{group}=", o)}
    kept = [a for a in plan["arguments"] if not any(re.match(rf"[+~]*(hydra[./])?{group}\b", a) for group in replaced)]
    if not Path(plan["working_folder"]).is_dir():
        raise InputError(f"the sweep ran in {plan['working_folder']}, which is gone")
    os.chdir(plan["working_folder"])
    overrides += [f"hydra.sweep.dir={quoted(sweep)}", "hydra.callbacks.simfw.resume=true"]
    if kept[:1] == ["rerun"]:
        rerun.main([*kept[1:], *overrides])
    else:
        command.main([*kept, *overrides])
