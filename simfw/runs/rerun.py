"""``python -m simfw rerun RUN [KEY=VALUE ...]``: the same run again, from the record in its results."""

import argparse
import os
from pathlib import Path
from typing import Any

from hydra.core.config_store import ConfigStore
from omegaconf import OmegaConf

from simfw.parameters import InputError
from simfw.runs import command
from simfw.runs.record import changes_since, read_record
from simfw.runs.sweeps import files as sweep_files
from simfw.runs.sweeps.launches import quoted

_WHERE_TO_WRITE = ("store", "hydra.run.dir", "hydra.sweep.dir")


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(
        "python -m simfw rerun",
        usage="%(prog)s RUN [--config-dir FOLDER] [KEY=VALUE ...]",
        description="Run again what made RUN, from its record. KEY=VALUE changes a setting.",
        allow_abbrev=False,
    )
    parser.add_argument("run", metavar="RUN", type=Path, help="a run's folder, or its results.zarr")
    parser.add_argument("--config-dir", type=Path, help="where your own experiment is now, if it has moved")
    options, overrides = parser.parse_known_args(arguments)
    if (options.run / sweep_files.PLAN).exists():
        raise InputError(f"{options.run} is a sweep: name one job's folder, or finish it with python -m simfw resume")
    results = next(
        (path for path in (options.run / "results.zarr", options.run) if (path / "zarr.json").is_file()), None
    )
    if results is None:
        raise InputError(f"{options.run} holds no results.zarr")
    record = read_record(results)
    if not {"config", "versions"} <= record.keys():
        raise InputError(f"{results} holds no record of a run")
    for change in changes_since(record):
        print(f"The numbers may differ: {change}.")

    config: Any = OmegaConf.to_container(OmegaConf.create(record["config"]))
    if "executor" in config and any(override.startswith("executor=") for override in overrides):
        del config["executor"]
        config["defaults"] = [{"/executor": "local"}, "_self_"]
    ConfigStore.instance().store("rerun", config, group="experiment", package="_global_")

    here = Path.cwd()
    overrides = [
        f"hydra.{kind}.dir=outputs/rerun/${{now:%Y-%m-%d_%H-%M-%S_%f}}" for kind in ("run", "sweep")
    ] + overrides
    overrides = [_anchored(override, here) for override in overrides]
    if options.config_dir is not None:
        overrides += ["--config-dir", str(options.config_dir.absolute())]
    elif Path(folder := record.get("config_folder", "")).is_absolute() and Path(folder).is_dir():
        overrides += ["--config-dir", folder]
    if Path(record.get("working_folder", here)).is_dir():
        os.chdir(record.get("working_folder", here))  # the config's relative paths start there
    command.main(["experiment=rerun", *overrides])


def _anchored(override: str, here: Path) -> str:
    """Output goes where the user stands."""
    key, _, value = override.partition("=")
    path = value.strip("'\"")
    if key not in _WHERE_TO_WRITE or "://" in path or path.lower() in ("null", "none") or path.startswith(("/", "~")):
        return override
    return f"{key}={quoted(here)[:-1]}/{path}'"
